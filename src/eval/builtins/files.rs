//! Machines from files, and from other semirings.

use std::path::Path;

use super::Builtin;
use crate::api::TreebankOptions;
use crate::base::Error;
use crate::eval::call::Call;
use crate::eval::mode::parse_semiring;
use crate::eval::{Result, Value};
use crate::format::{self, GrammarFormat, LoadOptions, MachineFormat, SymbolTable, file, hiero};
use crate::machine::Machine;
use crate::trees::Annotations;

/// The functions of this part of the library.
pub const BUILTINS: &[Builtin] = &[
    Builtin {
        signature: "load(path, option?)",
        help: "The machine in a file, relative to the script. A binary file keeps its own \
               semiring; a text format takes the current one. The options, with spaces between, \
               are a format's name, for a file that lacks its extension; the tool that wrote \
               AT&T text, such as \"hfst\"; \"costs\" or \"probabilities\"; \"bytes\", \
               \"unicode\" or \"symbols=FILE\", for numbered labels; and \"pynini\" or \
               \"plain\", for a string map. For Hiero grammars the option is the path of the \
               feature weights, and the first argument may be a list of files.",
        example: r#"print load("examples/data/words.txt")("the") #=> 1"#,
        run: load,
    },
    Builtin {
        signature: "treebank(path, rare?, keep?)",
        help: "The tree automaton of a file of bracketed trees, by relative frequency. A word \
               that occurs at most `rare` times, 1 if not given, is counted once more as \
               `<unk>`; `wfst parse --unknown '<unk>'` then parses unseen words. Traces, indices \
               and function tags are dropped, unless the last argument is a string that names \
               those to keep: \"traces indices tags\".",
        example: r#"print output(best(yields('dogs bark') ∩ treebank("examples/data/trees.ptb"))) #=> (S (NP dogs) (VP bark))"#,
        run: treebank,
    },
    Builtin {
        signature: "scores(path)",
        help: "The entries `[a, b, score]` of a substitution matrix in the layout of NCBI's \
               BLOSUM and PAM files.",
        example: r#"print scores("examples/data/transitions.mat")[2] #=> ["A", "G", 1]"#,
        run: scores,
    },
    Builtin {
        signature: "convert(X, semiring)",
        help: "The machine in another semiring, such as \"viterbi\" or \"exact real\". Between \
               real or viterbi and log or tropical, p becomes −ln p and back; otherwise the \
               numbers stay. The result is exact if the script is at that point.",
        example: r#"print total(convert(("a" @ 0.5) + ("b" @ 0.25), "viterbi")) #=> 0.5"#,
        run: convert,
    },
];

/// Reads a machine from a file.
fn load(call: &mut Call) -> Result<Value> {
    if names_hiero(call)? {
        return load_hiero(call);
    }
    let path = call.path(0)?;
    let mut options = call.mode.load_options();
    for word in call.optional(1, Call::text)?.unwrap_or_default().split_whitespace() {
        set_option(call, &mut options, word)?;
    }
    // A model keeps its own tokens.
    let machine = Machine::load(&path, &options)?;
    Ok(if machine.tokens.is_some() { machine.into() } else { call.wrap(machine) })
}

/// Applies one word of the second argument of `load`. A symbol table's path is relative to the
/// script.
fn set_option(call: &mut Call, options: &mut LoadOptions, word: &str) -> Result<()> {
    let outcome = match word.split_once('=') {
        Some((key @ ("symbols" | "isymbols" | "osymbols"), name)) => {
            options.set_table(key, name, SymbolTable::load(&call.input_file(name))?)
        }
        _ => options.set(word),
    };
    outcome.map_err(|error| call.blame(1, error))
}

/// Tells whether the arguments of `load` are Hiero rules, and perhaps their weights. The extension
/// or the first line shows that, unless the second argument names a format.
fn names_hiero(call: &Call) -> Result<bool> {
    if matches!(call.value(0), Value::List(_)) {
        return Ok(true);
    }
    let second = call.optional(1, Call::text)?;
    if second.as_ref().is_some_and(|words| words.split_whitespace().any(is_format_name)) {
        return Ok(false);
    }
    let path = call.folder.join(call.text(0)?);
    let has_extension =
        MachineFormat::of(&path) == Some(MachineFormat::Grammar(GrammarFormat::Hiero));
    Ok((has_extension && second.is_some()) || hiero::starts_with_rule(&path))
}

/// Tells whether a word is the extension of a machine's format, and nothing more.
fn is_format_name(word: &str) -> bool {
    let name = word.trim_start_matches('.');
    !name.contains(['.', '/']) && MachineFormat::of(Path::new(&format!("machine.{name}"))).is_some()
}

/// Loads one file of Hiero rules or a list of them, with the weights in the second argument.
fn load_hiero(call: &mut Call) -> Result<Value> {
    let weights = call.optional(1, Call::text)?.map(|name| call.input_file(&name));
    let mut paths = Vec::new();
    for name in call.value(0).clone().members() {
        let Value::Text(name) = name else { return Err(call.blame(0, name.is_not("a string"))) };
        paths.push(call.input_file(&name.to_string()));
    }
    Ok(call.wrap(Machine::load_hiero(&paths, weights.as_deref(), call.mode.semiring)?))
}

/// Estimates a grammar from a treebank.
fn treebank(call: &mut Call) -> Result<Value> {
    let path = call.path(0)?;
    let mut options =
        TreebankOptions { semiring: call.mode.semiring, ..TreebankOptions::default() };
    // The annotations to keep come last, and are told from `rare` by being a string.
    let mut last = call.len() - 1;
    if last == 2 || (last == 1 && matches!(call.value(last), Value::Text(_))) {
        options.keep = annotations(&call.text(last)?).map_err(|error| call.blame(last, error))?;
        last -= 1;
    }
    if last == 1 {
        options.rare = call.count(1)?;
    }
    Ok(call.wrap(Machine::treebank(&path, &options)?))
}

/// Reads the names of the annotations to keep.
fn annotations(words: &str) -> crate::api::Result<Annotations> {
    let mut kept = Annotations::default();
    for word in words.split_whitespace() {
        match word {
            "traces" => kept.traces = true,
            "indices" => kept.indices = true,
            "tags" => kept.function_tags = true,
            _ => {
                let error = Error::argument(format!("unknown option `{word}`"));
                return Err(error.with_hint("what can be kept is any of \"traces indices tags\""));
            }
        }
    }
    Ok(kept)
}

/// Reads a substitution matrix as a list of entries.
fn scores(call: &mut Call) -> Result<Value> {
    let path = call.path(0)?;
    let mut entries = Vec::new();
    for (row, column, score) in
        file::parse(&path, |text| format::scores::read(text, call.mode.semiring.is_exact()))?
    {
        entries.push(Value::list([Value::string([row]), Value::string([column]), score.into()]));
    }
    Ok(Value::list(entries))
}

/// Converts the first argument to the semiring that the second names.
fn convert(call: &mut Call) -> Result<Value> {
    let name = call.text(1)?;
    let words: Vec<&str> = name.split_whitespace().collect();
    let target = parse_semiring(&words, call.mode.semiring.is_exact())
        .map_err(|error| call.blame(1, error))?;
    let converted = call.machine(0)?.convert(target)?;
    Ok(if matches!(call.value(0), Value::Machine(_)) {
        converted.into()
    } else {
        call.wrap(converted)
    })
}
