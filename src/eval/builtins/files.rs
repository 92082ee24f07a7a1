//! Machines from files, and from other semirings.

use super::Builtin;
use super::basics::{exp, log};
use super::grammars::{self, load_hiero};
use crate::eval::call::{Call, generic};
use crate::eval::mode::parse_semiring;
use crate::eval::{Result, Value};
use crate::format::{self, LoadOptions, SymbolTable, file, model};
use crate::machine::Machine;
use crate::weight::{Number, Semiring, SemiringKind, Weight};

/// These are the functions that read files or change a semiring.
pub const BUILTINS: &[Builtin] = &[
    Builtin {
        signature: "load(path, option?)",
        help: "The machine in a file, relative to the script. A binary file keeps its own semiring; a text format takes the current one. \
               The options, with spaces between, are a format's name, for a file that lacks its extension; the tool that wrote AT&T \
               text, such as \"hfst\"; \"costs\" or \"probabilities\"; \"bytes\", \"unicode\" or \"symbols=FILE\", for numbered labels; \
               and \"pynini\" or \"plain\", for a string map. \
               For Hiero grammars the option is the path of the feature weights, and the first argument may be a list of files.",
        example: r#"print load("examples/data/words.txt")("the") #=> 1"#,
        run: load,
    },
    grammars::TREEBANK,
    Builtin {
        signature: "scores(path)",
        help: "The entries `[a, b, score]` of a substitution matrix in the layout of NCBI's BLOSUM and PAM files.",
        example: r#"print scores("examples/data/transitions.mat")[2] #=> ["A", "G", 1]"#,
        run: scores,
    },
    Builtin {
        signature: "convert(X, semiring)",
        help: "The machine in another semiring, such as \"viterbi\" or \"exact real\". Between real or viterbi and log or tropical, p \
               becomes −ln p and back; otherwise the numbers stay. The result is exact if the script is at that point.",
        example: r#"print total(convert(("a" @ 0.5) + ("b" @ 0.25), "viterbi")) #=> 0.5"#,
        run: generic!(convert_argument),
    },
];

/// Reads a machine from a file.
fn load(call: &mut Call) -> Result<Value> {
    if grammars::names_hiero(call)? {
        return generic!(load_hiero)(call);
    }
    let path = call.path(0)?;
    let mut options = LoadOptions::new(call.mode.semiring, call.mode.chosen, call.mode.tokens);
    if call.len() > 1 {
        for word in call.text(1)?.split_whitespace() {
            set_option(call, &mut options, word)?;
        }
    }
    let mut machine = format::load(&path, &options)?;
    machine.tokens = machine.tokens.or(call.mode.tokens);
    Ok(Value::Machine(machine))
}

/// Applies one word of the second argument of `load`. A symbol table's path is relative to the script.
fn set_option(call: &mut Call, options: &mut LoadOptions, word: &str) -> Result<()> {
    let Some((key @ ("symbols" | "isymbols" | "osymbols"), name)) = word.split_once('=') else {
        return call.read(1, |_| Ok(options.set(word)?));
    };
    let path = call.folder.join(name);
    let table = SymbolTable::load(&path)?;
    call.files_read.push(path);
    call.read(1, |_| Ok(options.set_table(key, name, table)?))
}

/// Reads a substitution matrix as a list of entries.
fn scores(call: &mut Call) -> Result<Value> {
    let path = call.path(0)?;
    let entries = format::scores::read(&file::read_text(&path)?, call.mode.semiring.is_exact())
        .map_err(|fault| fault.in_file(&path))?;
    Ok(Value::list(
        entries
            .into_iter()
            .map(|(a, b, score)| Value::list([Value::string([a]), Value::string([b]), Value::Number(score)])),
    ))
}

/// Converts the first argument to the semiring that the second names.
fn convert_argument<W: Weight>(call: &Call) -> Result<Value> {
    let name = call.text(1)?;
    let target =
        call.read(1, |_| parse_semiring(&name.split_whitespace().collect::<Vec<_>>(), call.mode.semiring.is_exact()))?;
    let tokens = if let Value::Machine(machine) = call.value(0) { machine.tokens } else { call.mode.tokens };
    convert(&Machine::new(call.machine::<W>(0)?, tokens), target).map(Value::Machine)
}

/// Returns the machine in another semiring.
pub fn convert(machine: &Machine, target: Semiring) -> Result<Machine> {
    let from = machine.semiring().kind();
    let to = target.kind();
    let exact = target.is_exact();
    let weight = |number: Number| match (from.has_costs(), to.has_costs()) {
        _ if to == SemiringKind::Boolean => Ok(Number::whole(1, false)),
        (false, true) => Ok(log(&number, exact)?.negated()),
        (true, false) => exp(&number.negated(), exact),
        _ if exact => number.as_written().map(Number::Exact),
        _ => Ok(number),
    };
    if machine.semiring() == target { Ok(machine.clone()) } else { Ok(model::convert(machine, target, &weight)?) }
}
