//! A derivation in detail: as a run with a state on each node, or one rule at a time.
//!
//! The steps are those of the machine's notation. A `wta` replaces subtrees by states, a `grammar`
//! states by subtrees, a `wtt` pushes states down its input, and a synchronous grammar grows two trees.

use std::ops::Range;

use super::derivation::one_tree;
use super::panels::{self, Panel, Piece};
use super::sketch::{Mark, MarkKind, Sketch};
use super::{PictureFormat, at_weight, check_count, check_size, weighed, weight_caption};
use crate::base::{Failure, Result, counted};
use crate::strings::Side;
use crate::trees::{History, Notation, Stop, Visit};
use crate::weight::Number;

/// The colour of what the latest rule has made, among the groups of a sketch.
const LATEST: usize = 1;
/// The colour of the other states.
const WAITING: usize = 0;

/// Draws a derivation with the state and the weight of each rule above the first node that it makes.
pub fn run(history: &History, format: PictureFormat) -> Result<String> {
    let sides: &[Side] =
        if history.notation.is_for_automata() { &[Side::Input] } else { &Side::BOTH };
    let mut groups = vec![0; history.events.len()];
    for (group, user) in history.order().into_iter().enumerate() {
        groups[user] = group;
    }
    let mut is_weighed = vec![false; history.events.len()];
    let mut trees = Vec::new();
    for &side in sides {
        trees.push(run_marks(history, side, &groups, &mut is_weighed));
    }
    check_count(node_count(&trees), "node")?;

    let caption = weight_caption(&history.weight);
    if let [only] = &mut trees[..] {
        return Ok(one_tree(&Sketch::new(std::mem::take(only)), Some(&caption), format));
    }
    Ok(panels::draw(&[Panel(side_by_side(trees))], &caption, format))
}

/// Returns one side of a run, given the colour of each use. A weight counts once, so it is left out
/// where the other side has shown it.
fn run_marks(
    history: &History,
    side: Side,
    groups: &[usize],
    is_weighed: &mut [bool],
) -> Vec<Mark> {
    let group = |user: usize| Some(groups[history.events[user].owner]);
    let mut marks = Vec::new();
    for visit in history.visits(side, 0, &|_| false) {
        match visit {
            Visit::Label(made) => marks.push(Mark::label(made.label, made.arity, group(made.step))),
            Visit::Enter(user) => {
                for stop in &history.events[user].stops {
                    let weight = if is_weighed[user] { None } else { stop.weight.as_ref() };
                    let state = Mark::state(weighed(stop.state.clone(), weight), 1, group(user));
                    marks.push(Mark { kind: MarkKind::Tag, ..state });
                }
                is_weighed[user] = true;
            }
            Visit::Pending { .. } => unreachable!("every rule is applied"),
        }
    }
    marks
}

/// Draws a derivation before its first rule and after each.
pub fn steps(history: &History, format: PictureFormat) -> Result<String> {
    let steps = Steps::new(history);
    let mut nodes = 0;
    let mut panels = Vec::new();
    for applied in 0..=steps.order.len() {
        let trees = steps.trees(applied);
        nodes += node_count(&trees);
        check_size(nodes, || {
            format!("{}, of which one at a time may fit", counted(steps.order.len(), "step"))
        })?;

        let mut pieces = Vec::new();
        if applied > 0 {
            pieces.push(Piece::Text("⇒".into()));
        }
        pieces.extend(side_by_side(trees));
        if let Some(weight) = steps.weight(applied) {
            pieces.push(Piece::Text(at_weight(weight)));
        }
        panels.push(Panel(pieces));
    }
    Ok(panels::draw(&panels, &weight_caption(&history.weight), format))
}

/// Draws a derivation after some of its rules.
pub fn step(history: &History, applied: usize, format: PictureFormat) -> Result<String> {
    let steps = Steps::new(history);
    let last = steps.order.len();
    if applied > last {
        return Err(Failure::NoSuchStep { wanted: applied, last });
    }
    let trees = steps.trees(applied);
    check_count(node_count(&trees), "node")?;
    let caption = weighed(format!("step {applied} of {last}"), steps.weight(applied));
    Ok(panels::draw(&[Panel(side_by_side(trees))], &caption, format))
}

/// Counts the nodes of some trees.
fn node_count(trees: &[Vec<Mark>]) -> usize {
    trees.iter().map(Vec::len).sum()
}

/// Lays out some trees with a colon between them.
fn side_by_side(trees: Vec<Vec<Mark>>) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for marks in trees {
        if !pieces.is_empty() {
            pieces.push(Piece::Text(":".into()));
        }
        pieces.push(Piece::Tree(Sketch::new(marks)));
    }
    pieces
}

/// The order of a derivation's rules.
struct Steps<'a> {
    /// The derivation.
    history: &'a History<'a>,
    /// The state and the weight of each step's rule.
    order: Vec<&'a Stop>,
    /// For each use, the positions in `order` of its steps. One without a state has none.
    turns: Vec<Range<usize>>,
}

impl<'a> Steps<'a> {
    /// Puts the steps of a derivation in order.
    fn new(history: &'a History<'a>) -> Self {
        let mut order = Vec::new();
        let mut turns = vec![0..0; history.events.len()];
        for user in history.order() {
            let first = order.len();
            order.extend(&history.events[user].stops);
            if history.notation == Notation::Wta {
                order[first..].reverse();
            }
            turns[user] = first..order.len();
        }
        Self { history, order, turns }
    }

    /// Returns the weight of the last of so many rules, unless that is one.
    fn weight(&self, applied: usize) -> Option<&Number> {
        self.order[applied.checked_sub(1)?].weight.as_ref()
    }

    /// Returns the step whose state stands for a use after so many rules, if one does. Going up, that
    /// is the last of its steps so far, and going down the next.
    fn standing_for(&self, user: usize, applied: usize) -> Option<usize> {
        let mut turns = self.turns[user].clone();
        if self.history.notation == Notation::Wta {
            turns.rfind(|&turn| turn < applied)
        } else {
            turns.find(|&turn| turn >= applied)
        }
    }

    /// Returns the tree, or the two trees, after so many rules.
    fn trees(&self, applied: usize) -> Vec<Vec<Mark>> {
        match self.history.notation {
            Notation::Wta | Notation::Grammar | Notation::Wtt => {
                vec![self.tree(Side::Output, applied)]
            }
            Notation::Stag | Notation::Scftg => {
                vec![self.tree(Side::Input, applied), self.tree(Side::Output, applied)]
            }
        }
    }

    /// Returns one side after so many rules.
    fn tree(&self, side: Side, applied: usize) -> Vec<Mark> {
        let shows_as_state = |user| self.standing_for(user, applied).is_some();
        let is_latest = |user: usize| {
            let turns = &self.turns[self.history.events[user].owner];
            turns.start < applied && applied <= turns.end
        };

        let mut marks = Vec::new();
        for visit in self.history.visits(side, 0, &shows_as_state) {
            match visit {
                Visit::Enter(_) => {}
                Visit::Label(made) => {
                    let group = is_latest(made.step).then_some(LATEST);
                    marks.push(Mark::label(made.label, made.arity, group));
                }
                Visit::Pending { user, arity } => {
                    let turn = self.standing_for(user, applied).unwrap_or_default();
                    let group = if is_latest(user) { LATEST } else { WAITING };
                    let state =
                        Mark::state(self.order[turn].state.clone(), arity as usize, Some(group));
                    self.add_state(&mut marks, state, user);
                }
            }
        }
        marks
    }

    /// Adds the state of a use, with what the notation shows beside it or below it.
    fn add_state(&self, marks: &mut Vec<Mark>, mut state: Mark, user: usize) {
        match self.history.notation {
            Notation::Wta | Notation::Grammar => marks.push(state),
            Notation::Stag | Notation::Scftg => {
                // The number links the two sides, and says when the state's turn comes.
                state.link = Some(self.turns[user].start + 1);
                marks.push(state);
            }
            Notation::Wtt => {
                state.arity = 1;
                marks.push(state);
                for visit in self.history.visits(Side::Input, user, &|_| false) {
                    if let Visit::Label(made) = visit {
                        marks.push(Mark::label(made.label, made.arity, Some(WAITING)));
                    }
                }
            }
        }
    }
}
