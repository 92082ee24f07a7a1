//! A string followed through each machine of a cascade.
//!
//! Going forwards, each machine is applied to all the strings that the one before can write. If
//! none is left, the best string that reached that machine shows where it got stuck. Otherwise the
//! best output is followed backwards: each machine is asked for its best input among the strings
//! that reached it. The strings so found lie on one best path, though a machine on its own might
//! have preferred another. It takes two compositions for each machine.

use std::sync::Arc;

use super::search::{Outcome, Scratch, Search};
use super::{Beam, Flagged, Shape, Side, StringMachine, Transducer};
use crate::base::Result;
use crate::symbol::Symbol;
use crate::weight::Weight;

/// One machine of a cascade, and what it made of the string.
#[derive(Clone, Debug)]
pub struct Stage {
    /// What to call the machine.
    pub title: String,
    /// What it wrote.
    pub output: Vec<Symbol>,
}

/// How a string's way through a cascade ended.
#[derive(Clone, Debug)]
pub enum Course {
    /// It came out of the last machine.
    Through,
    /// The next machine has no path for what the last stage wrote.
    Stuck {
        /// What to call that machine.
        title: String,
        /// The number of symbols that it could read, if that is known.
        read: Option<usize>,
    },
}

/// The way of a string through a cascade.
#[derive(Clone, Debug)]
pub struct Trace {
    /// The machines that it came through, of which the first gave it.
    pub stages: Vec<Stage>,
    /// How it ended.
    pub course: Course,
}

/// A named machine, or the whole cascade, while its parts are counted.
struct Owner {
    /// Its name. The whole cascade may have none.
    name: Option<String>,
    /// The number of its parts so far.
    parts: usize,
}

impl Owner {
    /// Counts one more part, and returns what to call it.
    fn next_title(&mut self, name: Option<String>, rule: Option<&str>) -> String {
        self.parts += 1;
        let of_owner = self.name.as_ref().map(|name| format!(" of {name}")).unwrap_or_default();
        match (name, rule) {
            (Some(name), Some(rule)) => format!("{name}, {rule}"),
            (Some(name), None) => name,
            (None, Some(rule)) => rule.replacen(':', &format!("{of_owner}:"), 1),
            (None, None) => format!("machine {}{of_owner}", self.parts),
        }
    }
}

impl<W: Weight> StringMachine<W> {
    /// Gives it the name that a trace shows, unless it has one.
    pub fn set_name(&self, name: &str) {
        self.0.name.get_or_init(|| name.into());
    }

    /// Marks it as the rule of a block that has this number, from one, and is written so.
    pub fn set_rule(&self, number: usize, text: &str) {
        self.0.rule.get_or_init(|| format!("rule {number}: {text}").into());
    }

    /// Returns its name in quotes, if it has one or is the inverse of a machine that has.
    fn quoted_name(&self) -> Option<String> {
        match (self.0.name.get(), self.shape()) {
            (Some(name), _) => Some(format!("`{name}`")),
            (None, Shape::Inverse(body)) => body.0.name.get().map(|name| format!("`{name}⁻¹`")),
            (None, _) => None,
        }
    }

    /// Takes a machine apart at its compositions, and gives each part a title.
    fn titled_parts(&self) -> Vec<(String, Self)> {
        let mut owners = vec![Owner { name: None, parts: 0 }];
        let mut parts = Vec::new();
        let mut pending = vec![(self.clone(), 0)];
        while let Some((machine, mut owner)) = pending.pop() {
            let name = machine.quoted_name();
            if let Some((left, right)) = machine.factors() {
                if name.is_some() {
                    owners[owner].parts += 1;
                    owner = owners.len();
                    owners.push(Owner { name, parts: 0 });
                }
                pending.extend([(right, owner), (left, owner)]);
                continue;
            }
            let written = if let Shape::Inverse(body) = machine.shape() { body } else { &machine };
            let rule = written.0.rule.get().map(|rule| &**rule);
            parts.push((owners[owner].next_title(name, rule), machine));
        }
        parts
    }

    /// Follows what the first machine of a cascade writes through the others. The way ends in
    /// `output`, if that is given, and else in the best one.
    pub fn trace(&self, output: Option<Vec<Symbol>>) -> Result<Trace> {
        let mut passed: Vec<Passed<W>> = Vec::new();
        for (title, part) in self.titled_parts() {
            let machine = part.build_with_flags()?;
            let paths = match passed.last() {
                Some(before) => machine.restrict(Side::Input, &before.written)?.into(),
                None => machine.expand()?,
            };
            let written = paths.project(Side::Output)?;
            if written.state_count() == 0 {
                let stages = follow_back(passed, None)?;
                let read = stages.last().and_then(|last| symbols_read(&machine, &last.output));
                return Ok(Trace { stages, course: Course::Stuck { title, read } });
            }
            passed.push(Passed { title, paths, written });
        }
        Ok(Trace { stages: follow_back(passed, output)?, course: Course::Through })
    }
}

/// A machine that some string has come through.
struct Passed<W> {
    /// What to call it.
    title: String,
    /// Its paths for all that the machine before it wrote, with the weights so far.
    paths: Arc<Transducer<W>>,
    /// The acceptor of all that it wrote, with the weights so far.
    written: Transducer<W>,
}

/// Returns one side of a machine's best path.
fn best_string<W: Weight>(machine: &Transducer<W>, side: Side) -> Result<Vec<Symbol>> {
    Ok(machine.best_paths(1)?.pop().map(|path| path.side(side)).unwrap_or_default())
}

/// Finds what each machine wrote on the best way to an output, or to the best one.
fn follow_back<W: Weight>(
    mut passed: Vec<Passed<W>>,
    output: Option<Vec<Symbol>>,
) -> Result<Vec<Stage>> {
    let mut output = match (output, passed.last()) {
        (Some(output), _) => output,
        (None, Some(last)) => best_string(&last.written, Side::Output)?,
        (None, None) => Vec::new(),
    };
    let mut stages = Vec::new();
    while let Some(Passed { title, paths, .. }) = passed.pop() {
        let mut input = Vec::new();
        if !passed.is_empty() {
            let ways = paths.compose(&Transducer::string(&output))?;
            input = best_string(&ways, Side::Input)?;
        }
        stages.push(Stage { title, output });
        output = input;
    }
    stages.reverse();
    Ok(stages)
}

/// Counts the symbols of a string that a machine reads before it gets stuck.
fn symbols_read<W: Weight>(machine: &Flagged<W>, string: &[Symbol]) -> Option<usize> {
    let search = Search::new(machine.expand_if_small().ok()??);
    match search.best(string, &mut Scratch::new(Beam::FULL)) {
        Outcome::Stuck(read) => Some(read),
        Outcome::Found { .. } | Outcome::Undecided => None,
    }
}
