//! Tree machines that are made from several files, or estimated from one.

use std::path::PathBuf;

use super::Builtin;
use super::basics::log;
use crate::eval::call::{Call, generic};
use crate::eval::{Result, Value};
use crate::format::grammars::GrammarFormat;
use crate::format::{Fault, MachineFormat, brackets, file, hiero};
use crate::learn;
use crate::machine::Typed;
use crate::weight::{Number, Weight};

pub const TREEBANK: Builtin = Builtin {
    signature: "treebank(path, rare?)",
    help: "The tree automaton of a file of bracketed trees, by relative frequency. A word that occurs at most `rare` times, 1 if not \
               given, is counted once more as `<unk>`; `wfst parse --unknown '<unk>'` then parses unseen words.",
    example: r#"print output(best(yields('dogs bark') ∩ treebank("examples/data/trees.ptb"))) #=> (S (NP dogs) (VP bark))"#,
    run: generic!(treebank),
};

/// Whether the arguments of `load` are Hiero rules and their weights.
pub fn names_hiero(call: &Call) -> Result<bool> {
    let hiero = MachineFormat::Grammar(GrammarFormat::Hiero);
    Ok(matches!(call.value(0), Value::List(_))
        || (call.len() > 1 && MachineFormat::of(call.text(0)?.as_ref()) == Some(hiero)))
}

pub fn load_hiero<W: Weight>(call: &mut Call) -> Result<Value> {
    let read_weights =
        |path: PathBuf| hiero::read_weights(&file::read_text(&path)?).map_err(|fault| fault.in_file(&path));
    let weights = if call.len() > 1 { Some(read_weights(call.path(1)?)?) } else { None };
    let names = if let Value::List(names) = call.value(0) { names.to_vec() } else { vec![call.value(0).clone()] };
    let mut reader = hiero::Reader::<W>::new(weights.as_ref());
    for name in names {
        call.arguments[0].0 = name;
        let path = call.path(0)?;
        reader.add(&file::read_text(&path)?).map_err(|fault| fault.in_file(&path))?;
    }
    Ok(call.wrap(Typed::Tree(reader.finish()?.into())))
}

fn treebank<W: Weight>(call: &mut Call) -> Result<Value> {
    let (path, rare) = (call.path(0)?, if call.len() > 1 { call.count(1)? } else { 1 });
    let found = brackets::read_all(&file::read_text(&path)?).map_err(|fault| fault.in_file(&path))?;
    if let Some(line) =
        found.iter().find(|(_, tree)| tree.nodes().len() == 1).map(|(line, _)| *line).or(found.is_empty().then_some(1))
    {
        return Err(Fault::new("expected a bracketed tree").at(line).in_file(&path).into());
    }
    let weight = |chance: Number| {
        W::from_number(&if W::SEMIRING.kind().has_costs() {
            log(&chance, W::SEMIRING.is_exact())?.negated()
        } else {
            chance
        })
    };
    Ok(call.wrap(Typed::Tree(
        learn::estimate(&found.into_iter().map(|(_, tree)| tree).collect::<Vec<_>>(), rare, weight)?.into(),
    )))
}
