//! Paths of string machines and derivations of tree machines, as one kind of value.

use std::rc::Rc;

use super::Value;
use crate::base::{Result, limits};
use crate::draw::{self, PictureFormat};
use crate::machine::Typed;
use crate::strings::{Path, Side};
use crate::symbol::Symbol;
use crate::trees::{Query, Tree, TreeDerivation};
use crate::weight::Weight;

/// A path or a derivation, such as `best` finds.
#[derive(Clone)]
pub struct Derivation(pub(super) Rc<dyn Details>);

/// The parts of a derivation, which are worked out when asked for.
pub trait Details {
    fn weight(&self) -> Value;
    fn side(&self, side: Side) -> Value;
    fn steps(&self) -> Result<Vec<[Value; 2]>>;
    fn rules(&self) -> Vec<Vec<String>>;
    fn shares(&self) -> Vec<Value>;
    fn picture(&self, format: PictureFormat) -> Result<String>;
}

impl Derivation {
    /// Its weight.
    pub fn weight(&self) -> Value {
        self.0.weight()
    }

    /// The string or tree that it reads.
    pub fn input(&self) -> Value {
        self.0.side(Side::Input)
    }

    /// The string or tree that it writes.
    pub fn output(&self) -> Value {
        self.0.side(Side::Output)
    }

    pub(crate) fn select<W: Weight>(machine: &Typed<W>, query: Query) -> Result<Vec<Self>> {
        fn wrap(all: Vec<impl Details + 'static>) -> Vec<Derivation> {
            all.into_iter().map(|details| Derivation(Rc::new(details))).collect()
        }
        fn wrap_trees<W: Weight>(all: Vec<TreeDerivation<W>>) -> Result<Vec<Derivation>> {
            for derivation in &all {
                derivation.weight.check_range()?;
            }
            Ok(wrap(all))
        }
        limits::within(query.count(), &limits::LIST_LENGTH, "derivations in a list")?;
        Ok(match (machine, query) {
            (Typed::Tree(machine), Query::Distinct { count, side, .. }) if machine.form()?.has_strings(side) => {
                wrap_trees(machine.form()?.select(Query::Distinct { count, side, leaves: true })?)?
            }
            (Typed::Tree(machine), _) => wrap_trees(machine.form()?.select(query)?)?,
            (other, _) => {
                let machine = other.string("a search for derivations")?.build()?;
                wrap(match query {
                    Query::Best(count) => machine.best_paths(count)?,
                    Query::Distinct { count, .. } => machine.best_outputs(count)?,
                    Query::Sample { count, seed } => machine.sample(count, seed)?,
                })
            }
        })
    }

    /// With each model's rules and share.
    pub(crate) fn explanation(&self) -> String {
        let (mut text, shares) = (Value::Derivation(self.clone()).to_string(), self.0.shares());
        for (at, (rules, share)) in self.0.rules().iter().zip(&shares).enumerate() {
            text += &format!(
                "\nmodel {}: {share}{}",
                at + 1,
                rules.iter().map(|rule| format!("\n  {rule}")).collect::<String>()
            );
        }
        text.extend(
            shares.last().filter(|_| shares.len() > 1).map(|rest| format!("\nlattices and coefficients: {rest}")),
        );
        text
    }
}

impl<W: Weight> Details for Path<W> {
    fn side(&self, side: Side) -> Value {
        Value::string(Path::side(self, side))
    }

    fn weight(&self) -> Value {
        Value::weight(&self.weight)
    }

    fn steps(&self) -> Result<Vec<[Value; 2]>> {
        let string = |symbol: Symbol| Value::string(Vec::from_iter((symbol != Symbol::EPSILON).then_some(symbol)));
        Ok(self.steps.iter().map(|step| step.map(string)).collect())
    }

    fn rules(&self) -> Vec<Vec<String>> {
        Vec::new()
    }

    fn shares(&self) -> Vec<Value> {
        vec![self.weight()]
    }

    fn picture(&self, format: PictureFormat) -> Result<String> {
        draw::path(self, format)
    }
}

/// A tree whose root only joins its children is a string.
fn tree_or_string(tree: Tree) -> Value {
    if matches!(tree.nodes(), [(Symbol::EPSILON, 1..), ..]) {
        Value::words(tree.leaves())
    } else {
        Value::Tree(Rc::new(tree))
    }
}

impl<W: Weight> Details for TreeDerivation<W> {
    fn side(&self, side: Side) -> Value {
        tree_or_string(self.tree(side))
    }

    fn weight(&self) -> Value {
        Value::weight(&self.weight)
    }

    fn steps(&self) -> Result<Vec<[Value; 2]>> {
        Ok(TreeDerivation::steps(self)?.into_iter().map(|sides| sides.map(tree_or_string)).collect())
    }

    fn rules(&self) -> Vec<Vec<String>> {
        let texts = TreeDerivation::rules(self).into_iter().map(|(model, rules)| {
            let kind = model.block_kind();
            rules.iter().map(|rule| rule.to_text(&model.names, kind)).collect()
        });
        texts.collect()
    }

    fn shares(&self) -> Vec<Value> {
        TreeDerivation::shares(self).iter().map(Value::weight).collect()
    }

    fn picture(&self, format: PictureFormat) -> Result<String> {
        draw::derivation(self, format)
    }
}
