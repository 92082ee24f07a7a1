//! Questions about a machine: sums, weights and derivations.

use std::sync::Arc;

use crate::api::{Derivation, Item, Result, Text};
use crate::base::{Error, ErrorKind, Failure, limits};
use crate::kernel::Operand;
use crate::kernel::gram::Data;
use crate::machine::{Machine, Typed};
use crate::strings::Side;
use crate::symbol::Tokens;
use crate::trees::{Compared, Query, TreeMachine};
use crate::weight::{Number, Real, Weight, with_weight};

/// Returns a weight that was summed or multiplied, unless it has left the range of numbers.
pub(super) fn checked<W: Weight>(weight: &W) -> Result<Number> {
    Ok(weight.to_number().checked()?)
}

impl Machine {
    /// Returns the sum over all paths or derivations. Cycles are solved, and a sum that diverges is
    /// an error.
    pub fn total(&self) -> Result<Number> {
        with_weight!(self.semiring(), |W| checked(&match self.typed::<W>()? {
            Typed::Tree(machine) => machine.form()?.total()?,
            _ => self.string_machine::<W>("`total`")?.build_with_one_unknown()?.total()?,
        }))
    }

    /// Returns the weight `A(x)` that an acceptor gives to a string, a tree or a lattice.
    ///
    /// To a tree automaton, a string stands for all trees with that yield.
    pub fn weigh(&self, item: &Item) -> Result<Number> {
        let item = self.respelt(item, Side::Input);
        with_weight!(self.semiring(), |W| checked(&weigh_one::<W>(self.typed()?, &item)?))
    }

    /// Returns the weight `T(x, y)` of an input and an output, which is also the value of a kernel.
    pub fn weigh_pair(&self, input: &Item, output: &Item) -> Result<Number> {
        let input = self.respelt(input, Side::Input);
        let output = self.respelt(output, Side::Output);
        with_weight!(self.semiring(), |W| checked(&weigh_two::<W>(self.typed()?, &input, &output)?))
    }

    fn respelt(&self, item: &Item, side: Side) -> Item {
        match item {
            Item::Text(text) => self.respell(text, side).into(),
            other => other.clone(),
        }
    }

    /// Lists up to `count` of the best paths or derivations, best first.
    pub fn best(&self, count: usize) -> Result<Vec<Derivation>> {
        self.select(Query::Best(count))
    }

    /// Lists the best derivation of each of the `count` best outputs.
    pub fn best_outputs(&self, count: usize) -> Result<Vec<Derivation>> {
        self.select(Query::Distinct { count, side: Side::Output, compared: Compared::Trees })
    }

    /// Does as [`Self::best_outputs`] does, but counts output trees with the same yield as one.
    pub fn best_yields(&self, count: usize) -> Result<Vec<Derivation>> {
        self.select(Query::Distinct { count, side: Side::Output, compared: Compared::Yields })
    }

    /// Lists all paths of a string machine that has finitely many, best first.
    pub fn paths(&self) -> Result<Vec<Derivation>> {
        let hinted = |error: Error| match error.kind() {
            ErrorKind::NoValue => error.with_hint("best(X, k) lists the first k"),
            _ => error,
        };
        self.best(self.path_count("`paths`").map_err(hinted)?)
    }

    /// Counts the paths of a string machine that has finitely many. `operation` says what needs them.
    pub(super) fn path_count(&self, operation: &'static str) -> Result<usize> {
        let count = with_weight!(self.semiring(), |W| {
            self.built::<W>(operation)?.map_weights(|_| Ok(Real::one()))?
        });
        let count = count.total().map_err(|failure| match failure {
            Failure::Diverges | Failure::OpenSum => Failure::Infinite("paths in this machine"),
            other => other,
        })?;
        Ok(count.to_number().to_f64() as usize)
    }

    /// Draws random derivations, each in proportion to its weight. The same seed gives the same
    /// list.
    pub fn sample(&self, count: usize, seed: u64) -> Result<Vec<Derivation>> {
        let drawn = self.select(Query::Sample { count, seed })?;
        if drawn.len() < count {
            return Err(Error::argument("this machine has no path or derivation to draw"));
        }
        Ok(drawn)
    }

    fn select(&self, query: Query) -> Result<Vec<Derivation>> {
        limits::within(query.count(), &limits::LIST_LENGTH, "derivations in a list")?;
        with_weight!(self.semiring(), |W| select::<W>(self.typed()?, query, self.tokens()))
    }

    /// Counts the states that some path or derivation uses.
    pub fn state_count(&self) -> Result<usize> {
        with_weight!(self.semiring(), |W| Ok(match self.typed::<W>()? {
            // The first node of the forest stands for the start, and is no state.
            Typed::Tree(machine) => {
                machine
                    .build()?
                    .forest()
                    .useful_edges()
                    .iter()
                    .skip(1)
                    .filter(|edges| !edges.is_empty())
                    .count()
            }
            _ => self.built_with_flags::<W>("`states`")?.machine().state_count(),
        }))
    }

    /// Lists the distinct strings of an acceptor that has finitely many, in order.
    pub fn strings(&self) -> Result<Vec<Text>> {
        let strings = with_weight!(self.semiring(), |W| {
            self.built_acceptor::<W>("`strings`", "the argument of `strings`")?
                .strings(Side::Input, &limits::LIST_LENGTH)?
        });
        Ok(strings
            .into_iter()
            .map(|string| Text::of_symbols(string).shown(self.tokens()))
            .collect())
    }
}

fn select<W: Weight>(machine: &Typed<W>, query: Query, tokens: Tokens) -> Result<Vec<Derivation>> {
    if let Typed::Tree(machine) = machine {
        let form = machine.form()?;
        let query = match query {
            Query::Distinct { count, side, .. } if form.has_strings(side) => {
                Query::Distinct { count, side, compared: Compared::Yields }
            }
            other => other,
        };
        let mut derivations = Vec::new();
        for derivation in form.select(query)? {
            derivation.weight.check_range()?;
            derivations.push(Derivation::new(derivation, tokens));
        }
        return Ok(derivations);
    }
    let machine = machine.string("a search for derivations")?;
    let aligned = if matches!(query, Query::Best(1)) { machine.best_alignment()? } else { None };
    let built = if let Some(path) = aligned {
        Arc::new(path).into()
    } else if machine.keeps_flags() {
        machine.build_with_flags()?
    } else {
        machine.build_with_one_unknown()?.into()
    };
    let paths = match query {
        Query::Best(count) => built.best(count, &|part| part.best_paths(count))?,
        Query::Distinct { count, .. } => built.best(count, &|part| part.best_outputs(count))?,
        Query::Sample { count, seed } => built.expand()?.sample(count, seed)?,
    };
    Ok(paths.into_iter().map(|path| Derivation::new(path, tokens)).collect())
}

fn weigh_one<W: Weight>(machine: &Typed<W>, item: &Item) -> Result<W> {
    let needs_two = || {
        Error::argument(format!(
            "this is {} whose input and output differ, so it takes two arguments",
            machine.kind()
        ))
    };
    match machine {
        Typed::Tree(machine) if machine.is_automaton() => {
            Ok(machine.product(Side::Input, &tree_automaton(item)?)?.form()?.total()?)
        }
        Typed::Tree(_) => Err(needs_two()),
        Typed::String(machine) if machine.is_acceptor()? => Ok(match item.operand()? {
            Operand::String(string) => machine.weigh_strings(&string, &string)?,
            other => machine.restrict(Side::Input, &*other.automaton()?)?.total()?,
        }),
        _ => Err(needs_two().with_hint(
            "T(x, y) weighs a pair, domain(T)(x) sums over the outputs, and best(x ∘ T) finds one",
        )),
    }
}

fn weigh_two<W: Weight>(machine: &Typed<W>, input: &Item, output: &Item) -> Result<W> {
    if let Typed::Tree(machine) = machine {
        let restricted = machine.product(Side::Input, &tree_automaton(input)?)?;
        return Ok(restricted.product(Side::Output, &tree_automaton(output)?)?.form()?.total()?);
    }
    let data = Data::new(vec![input.operand()?], Some(vec![output.operand()?]));
    let kernel = machine.kernel("weighing a pair")?;
    kernel.check(data.operands())?;
    Ok(kernel.values(&data)?.swap_remove(0))
}

/// Returns the automaton of the trees that an item stands for.
fn tree_automaton<W: Weight>(item: &Item) -> Result<TreeMachine<W>> {
    let machine = match item {
        Item::Tree(tree) => return Ok(TreeMachine::of_tree(tree)),
        Item::Text(text) => &Machine::string(text, W::SEMIRING),
        Item::Lattice(machine) => machine,
    };
    match machine.typed::<W>()? {
        Typed::Tree(automaton) => Ok(automaton.clone()),
        other => Ok(TreeMachine::yields(&other.string("a tree machine")?)?),
    }
}
