//! Tree machines that are made from several files, or estimated from one.

use super::Builtin;
use super::basics::log;
use crate::eval::call::{Call, generic};
use crate::eval::{Result, Value};
use crate::format::grammars::GrammarFormat;
use crate::format::{Fault, MachineFormat, brackets, file, hiero};
use crate::learn;
use crate::machine::Typed;
use crate::trees::{Annotations, Tree};
use crate::weight::{Number, Weight};

/// This is the built-in function `treebank`.
pub const TREEBANK: Builtin = Builtin {
    signature: "treebank(path, rare?, keep?)",
    help: "The tree automaton of a file of bracketed trees, by relative frequency. A word that occurs at most `rare` times, 1 if not \
               given, is counted once more as `<unk>`; `wfst parse --unknown '<unk>'` then parses unseen words. Traces, indices and \
               function tags are dropped, unless the last argument is a string that names those to keep: \"traces indices tags\".",
    example: r#"print output(best(yields('dogs bark') ∩ treebank("examples/data/trees.ptb"))) #=> (S (NP dogs) (VP bark))"#,
    run: generic!(treebank),
};

/// Tells whether the arguments of `load` are Hiero rules, and perhaps their weights. The extension or the first line
/// shows that, unless the second argument names a format.
pub fn names_hiero(call: &Call) -> Result<bool> {
    if matches!(call.value(0), Value::List(_)) {
        return Ok(true);
    }
    if call.len() > 1 && call.text(1)?.split_whitespace().any(is_format_name) {
        return Ok(false);
    }
    let path = call.folder.join(call.text(0)?);
    let has_extension = MachineFormat::of(&path) == Some(MachineFormat::Grammar(GrammarFormat::Hiero));
    Ok((has_extension && call.len() > 1) || hiero::starts_with_rule(&path))
}

/// Tells whether a word is the extension of a machine's format, and nothing more.
fn is_format_name(word: &str) -> bool {
    let name = word.trim_start_matches('.');
    !name.contains(['.', '/']) && MachineFormat::of(format!("machine.{name}").as_ref()).is_some()
}

/// Loads one file of Hiero rules or a list of them, with the weights in the second argument.
pub fn load_hiero<W: Weight>(call: &mut Call) -> Result<Value> {
    let weights_path = if call.len() > 1 { Some(call.path(1)?) } else { None };
    let mut weights = None;
    if let Some(path) = &weights_path {
        weights = Some(hiero::FeatureWeights::read(&file::read_text(path)?).map_err(|fault| fault.in_file(path))?);
    }
    let names = if let Value::List(names) = call.value(0) { names.to_vec() } else { vec![call.value(0).clone()] };
    let mut reader = hiero::Reader::<W>::new(weights);
    for name in names {
        call.arguments[0].0 = name;
        let path = call.path(0)?;
        reader.add(&file::read_text(&path)?).map_err(|fault| fault.in_file(&path))?;
    }
    Ok(call.wrap(Typed::Tree(reader.finish()?.into())))
}

/// Reads the names of the annotations to keep.
fn annotations(words: &str) -> Result<Annotations> {
    let mut kept = Annotations::default();
    for word in words.split_whitespace() {
        match word {
            "traces" => kept.traces = true,
            "indices" => kept.indices = true,
            "tags" => kept.function_tags = true,
            _ => {
                let fault = Fault::new(format!("unknown option `{word}`"));
                return Err(fault.hint("what can be kept is any of \"traces indices tags\"").into());
            }
        }
    }
    Ok(kept)
}

/// Reads the trees of a treebank's file, with only some annotations.
fn read_trees(text: &str, kept: Annotations) -> std::result::Result<Vec<Tree>, Fault> {
    let expected = |line| Fault::new("expected a bracketed tree").at(line);
    let found = brackets::read_treebank(text)?;
    if found.is_empty() {
        return Err(expected(1));
    }
    let mut trees = Vec::new();
    for (line, tree) in found {
        if tree.nodes().len() == 1 {
            return Err(expected(line));
        }
        trees.extend(tree.keeping(kept));
    }
    if trees.is_empty() { Err(Fault::new("these trees hold nothing but traces")) } else { Ok(trees) }
}

/// Estimates a grammar from a treebank.
fn treebank<W: Weight>(call: &mut Call) -> Result<Value> {
    let path = call.path(0)?;
    // The annotations to keep come last, and are told from `rare` by being a string.
    let last = call.len() - 1;
    let has_options = last == 2 || (last == 1 && matches!(call.value(last), Value::Text(_)));
    let mut kept = Annotations::default();
    if has_options {
        let words = call.text(last)?;
        kept = call.read(last, |_| annotations(&words))?;
    }
    let rare = if last > usize::from(has_options) { call.count(1)? } else { 1 };
    let trees = read_trees(&file::read_text(&path)?, kept).map_err(|fault| fault.in_file(&path))?;
    let weight = |chance: Number| {
        if W::SEMIRING.kind().has_costs() {
            W::from_number(&log(&chance, W::SEMIRING.is_exact())?.negated())
        } else {
            W::from_number(&chance)
        }
    };
    Ok(call.wrap(Typed::Tree(learn::estimate(&trees, rare, weight)?.into())))
}
