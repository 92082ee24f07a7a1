//! The names of a grammar's states, which are spelt only when one is shown.
//!
//! A product may have millions of states, and nobody reads most of them. So it keeps only the
//! numbers of each state's parts, and shares the names of its operands. A name such as
//! `⟨q, p, 2, 7⟩` lists those parts in one flat row, however the products were nested.

use std::sync::Arc;

use super::NonterminalId;
use super::display::label_text;
use crate::base::{Groups, deep};
use crate::symbol::Symbol;

/// A name has at most so many parts and labels. Squaring a machine again and again would otherwise
/// double its names each time.
const MOST_PIECES: usize = 48;

/// The name of each state of a grammar. Names need not differ, and clones share them.
#[derive(Clone, Debug)]
pub struct Names(Arc<Table>);

/// What the names are spelt from.
#[derive(Debug)]
enum Table {
    /// Each name is as its author wrote it.
    Written(Vec<String>),
    /// So many states are known only by their numbers.
    Numbered(usize),
    /// Each state is a node of a given tree. A root has no place.
    Nodes(Vec<Option<NodePlace>>),
    /// An automaton's own states come first, and then those inside its deep rules.
    Subterms(Subterms),
    /// Each state is made of the states of other grammars, and of positions in a sentence.
    Compounds(Compounds),
}

/// Where a node stands in its tree.
#[derive(Clone, Copy, Debug)]
struct NodePlace {
    /// The node above it.
    parent: NonterminalId,
    /// Its position among that node's children, from one.
    child: u32,
}

/// The states inside an automaton's deep rules, each of which is named by the subterm that it reads.
#[derive(Debug)]
pub struct Subterms {
    /// The names of the automaton's own states.
    pub own: Names,
    /// The label that each inner state reads.
    pub labels: Vec<Symbol>,
    /// The states of that label's children.
    pub children: Groups<NonterminalId>,
}

/// One part of a compound name.
#[derive(Clone, Copy, Debug)]
pub enum Part {
    /// A state of the operand with this position.
    State(u32, NonterminalId),
    /// A position in a sentence, or a state of a lattice.
    Position(u32),
}

/// Compound names in the making.
#[derive(Debug)]
pub struct Compounds {
    /// The names that the parts refer to.
    operands: Vec<Names>,
    /// The parts of each name.
    parts: Groups<Part>,
}

impl Compounds {
    /// Starts with no name.
    pub fn new(operands: Vec<Names>) -> Self {
        Self { operands, parts: Groups::default() }
    }

    /// Names the next state.
    pub fn push(&mut self, parts: impl IntoIterator<Item = Part>) {
        self.parts.push(parts);
    }

    /// Returns the number of states that have been named.
    pub fn len(&self) -> usize {
        self.parts.len()
    }
}

impl Drop for Compounds {
    /// Drops the operands on a stack that grows, since products may be nested to any depth.
    fn drop(&mut self) {
        let operands = std::mem::take(&mut self.operands);
        deep(|| drop(operands));
    }
}

impl From<Vec<String>> for Names {
    fn from(names: Vec<String>) -> Self {
        Self(Arc::new(Table::Written(names)))
    }
}

impl From<Subterms> for Names {
    fn from(subterms: Subterms) -> Self {
        Self(Arc::new(Table::Subterms(subterms)))
    }
}

impl From<Compounds> for Names {
    fn from(compounds: Compounds) -> Self {
        Self(Arc::new(Table::Compounds(compounds)))
    }
}

impl Names {
    /// Names some states `q0`, `q1`, ….
    pub fn numbered(count: usize) -> Self {
        Self(Arc::new(Table::Numbered(count)))
    }

    /// Names the nodes of some trees by their addresses, given the children of each. The root is
    /// `⟨ε⟩`, and the first child of its second child `⟨2.1⟩`.
    pub fn of_nodes(children: &mut dyn ExactSizeIterator<Item = &[NonterminalId]>) -> Self {
        let mut places = vec![None; children.len()];
        for (parent, own) in children.enumerate() {
            for (child, node) in (1..).zip(own) {
                places[node.index()] = Some(NodePlace { parent: NonterminalId::at(parent), child });
            }
        }
        Self(Arc::new(Table::Nodes(places)))
    }

    /// Returns the names of several grammars, one after the other.
    pub fn joined(operands: Vec<Self>) -> Self {
        let mut joined = Compounds::new(operands.clone());
        for (operand, names) in (0..).zip(&operands) {
            for state in names.states() {
                joined.push([Part::State(operand, state)]);
            }
        }
        joined.into()
    }

    /// Returns the number of states.
    pub fn len(&self) -> usize {
        match &*self.0 {
            Table::Written(names) => names.len(),
            Table::Numbered(count) => *count,
            Table::Nodes(places) => places.len(),
            Table::Subterms(subterms) => subterms.own.len() + subterms.labels.len(),
            Table::Compounds(compounds) => compounds.len(),
        }
    }

    /// Returns the states, in order.
    pub fn states(&self) -> impl Iterator<Item = NonterminalId> + use<> {
        (0..self.len()).map(NonterminalId::at)
    }

    /// Returns the names of some states, which may repeat, as those of a new grammar.
    pub fn select(&self, states: &[NonterminalId]) -> Self {
        // Copying the parts lets go of the states that a product has made in vain.
        if let Table::Compounds(all) = &*self.0 {
            let mut chosen = Compounds::new(all.operands.clone());
            for state in states {
                chosen.push(all.parts[state.index()].iter().copied());
            }
            return chosen.into();
        }
        let mut chosen = Compounds::new(vec![self.clone()]);
        for &state in states {
            chosen.push([Part::State(0, state)]);
        }
        chosen.into()
    }

    /// Spells the name of a state.
    pub fn text(&self, state: NonterminalId) -> String {
        let mut speller = Speller::new(Wanted::AllParts);
        speller.add(self, state);
        speller.finish()
    }

    /// Spells only the parts of a name that are states of some machine, if it has any. A run needs
    /// no more, since the tree shows the nodes and the subterms.
    pub fn states_text(&self, state: NonterminalId) -> Option<String> {
        self.keyed_states_text(state).map(|(text, _)| text)
    }

    /// Returns what [`Self::states_text`] does, with a key that differs between states of one name.
    /// The states of a product that differ only in their nodes and positions share their key.
    pub fn keyed_states_text(&self, state: NonterminalId) -> Option<(String, Vec<u32>)> {
        let mut speller = Speller::new(Wanted::States);
        speller.add(self, state);
        let key = std::mem::take(&mut speller.key);
        if speller.parts.is_empty() { None } else { Some((speller.finish(), key)) }
    }

    /// Spells every name.
    pub fn texts(&self) -> Vec<String> {
        self.states().map(|state| self.text(state)).collect()
    }
}

/// Returns what stands between the angle brackets of a name, if it has those.
pub fn inside_brackets(name: &str) -> Option<&str> {
    name.strip_prefix('⟨')?.strip_suffix('⟩')
}

/// The parts of a name that are to be spelt.
#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    /// All of them are.
    AllParts,
    /// Nodes, subterms and positions are left out.
    States,
}

/// One name that is being spelt.
struct Speller {
    /// The parts that count.
    wanted: Wanted,
    /// The text of each part so far.
    parts: Vec<String>,
    /// The number of parts and labels that may still be looked at.
    room: usize,
    /// The position of each operand on the way to the current part.
    way: Vec<u32>,
    /// The way to each state so far and its number there, if only states are wanted.
    key: Vec<u32>,
}

impl Speller {
    /// Starts with no part.
    fn new(wanted: Wanted) -> Self {
        Self { wanted, parts: Vec::new(), room: MOST_PIECES, way: Vec::new(), key: Vec::new() }
    }

    /// Adds the parts of a state's name.
    fn add(&mut self, names: &Names, state: NonterminalId) {
        let at = state.index();
        match &*names.0 {
            Table::Written(written) => self.add_state(state, written[at].clone()),
            Table::Numbered(_) => self.add_state(state, format!("q{at}")),
            Table::Nodes(places) => self.add_place(|_| address(places, state)),
            Table::Subterms(subterms) if at < subterms.own.len() => self.add(&subterms.own, state),
            Table::Subterms(subterms) => self.add_place(|own| own.subterm(subterms, state)),
            Table::Compounds(compounds) => self.add_all(compounds, &compounds.parts[at]),
        }
    }

    /// Adds the parts of a compound name, as far as there is room.
    fn add_all(&mut self, compounds: &Compounds, parts: &[Part]) {
        for &part in parts {
            if self.room == 0 {
                if self.parts.last().is_some_and(|last| last != "…") {
                    self.parts.push("…".into());
                }
                return;
            }
            match part {
                Part::State(operand, state) => {
                    self.way.push(operand);
                    deep(|| self.add(&compounds.operands[operand as usize], state));
                    self.way.pop();
                }
                Part::Position(position) => self.add_place(|_| position.to_string()),
            }
        }
    }

    /// Adds a part that is the state of a machine.
    fn add_state(&mut self, state: NonterminalId, name: String) {
        self.room = self.room.saturating_sub(1);
        if self.wanted == Wanted::States {
            self.key.extend(&self.way);
            self.key.push(state.0);
        }
        self.parts.push(name);
    }

    /// Adds a part that says where a state stands, if such parts are wanted.
    fn add_place(&mut self, spell: impl FnOnce(&mut Self) -> String) {
        self.room = self.room.saturating_sub(1);
        if self.wanted == Wanted::AllParts {
            let text = spell(self);
            self.parts.push(text);
        }
    }

    /// Returns the subterm that a state reads, as a block writes it.
    fn subterm(&mut self, subterms: &Subterms, state: NonterminalId) -> String {
        let Some(inner) = state.index().checked_sub(subterms.own.len()) else {
            let mut speller = Self { room: self.room, ..Self::new(Wanted::AllParts) };
            deep(|| speller.add(&subterms.own, state));
            self.room = speller.room;
            // Angle brackets do not nest in a name.
            return speller.finish().replace('⟨', "[").replace('⟩', "]");
        };

        let children = &subterms.children[inner];
        let label = label_text(subterms.labels[inner], children.len());
        if children.is_empty() {
            return label;
        }
        let mut texts = Vec::new();
        for &child in children {
            if self.room == 0 {
                texts.push("…".into());
                break;
            }
            self.room -= 1;
            texts.push(self.subterm(subterms, child));
        }
        format!("{label}({})", texts.join(", "))
    }

    /// Returns the whole name. A single part stands without brackets.
    fn finish(mut self) -> String {
        if self.parts.len() == 1 {
            return self.parts.swap_remove(0);
        }
        let mut bare = Vec::new();
        for part in &self.parts {
            bare.push(inside_brackets(part).unwrap_or(part));
        }
        format!("⟨{}⟩", bare.join(", "))
    }
}

/// Returns the address of a node. Of a very deep one, only the last steps are given.
fn address(places: &[Option<NodePlace>], mut node: NonterminalId) -> String {
    let mut steps = Vec::new();
    while let Some(place) = places[node.index()] {
        if steps.len() == MOST_PIECES {
            steps.push("…".into());
            break;
        }
        steps.push(place.child.to_string());
        node = place.parent;
    }
    steps.reverse();
    if steps.is_empty() { "⟨ε⟩".into() } else { format!("⟨{}⟩", steps.join(".")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the names of a product of a grammar of one state with itself.
    fn squared(names: Names) -> Names {
        let mut pairs = Compounds::new(vec![names]);
        pairs.push([Part::State(0, NonterminalId(0)); 2]);
        pairs.into()
    }

    #[test]
    fn a_name_stays_short_however_often_its_machine_is_squared() {
        let mut names = squared(squared(Names::numbered(1)));
        assert_eq!(names.text(NonterminalId(0)), "⟨q0, q0, q0, q0⟩");
        for _ in 0..100_000 {
            names = squared(names);
        }
        assert_eq!(names.text(NonterminalId(0)), format!("⟨{}…⟩", "q0, ".repeat(MOST_PIECES)));
    }
}
