//! Machines from files and into them, and from other semirings.

use std::path::Path;

use super::Builtin;
use crate::api::{Model, TreebankOptions};
use crate::base::Error;
use crate::eval::call::Call;
use crate::eval::mode::parse_semiring;
use crate::eval::{Result, Value};
use crate::format::{
    Dialect, GrammarFormat, LoadOptions, MachineFormat, SaveOptions, SymbolTable, Tables, hiero,
};
use crate::machine::Machine;
use crate::trees::Annotations;

/// The functions of this part of the library.
pub const BUILTINS: &[Builtin] = &[
    Builtin {
        signature: "load(path, format?, tool?, weights?, labels?, markup?, acceptor = false, \
                    symbols?, isymbols?, osymbols?, name?)",
        help: "The machine or the SVM in a file, relative to the script. A binary file keeps its \
               own semiring; a text format takes the current one. The other arguments settle what \
               the file does not show. `format` is an extension, such as \"att\". `tool` is what \
               wrote AT&T text: \"openfst\", \"foma\", \"hfst\", \"lttoolbox\" or \"k2\". \
               `weights` is \"costs\" or \"probabilities\". `labels` says what numerals are: \
               \"names\", \"numbers\", \"bytes\" or \"unicode\". `markup` is \"plain\" or \
               \"pynini\", for a string map. `symbols`, `isymbols` and `osymbols` are paths of \
               symbol tables. `name` picks one machine of a file of several, such as a `.far`. For \
               Hiero rules, `path` may be a list, and `weights` is the path of the feature weights.",
        example: r#"print load("examples/data/words.txt")("the") #=> 1"#,
        run: load,
    },
    Builtin {
        signature: "save(X, path, dialect?, symbols?, isymbols?, osymbols?, numbers = false)",
        help: "What `wfst compile` does: writes a machine in the format that the extension names, \
               or an SVM as a `.wfm` file, and gives the path. An earlier file is replaced only by \
               a complete one, and never if the script has read it.",
        example: r#"print load(save("a":"b", "ab.wfm"))("a", "b") #=> 1"#,
        run: save,
    },
    Builtin {
        signature: "treebank(path, rare = 1, vertical = 1, horizontal = inf, classes = false, keep?)",
        help: "The tree automaton of a file of bracketed trees, by relative frequency. A word \
               that occurs at most `rare` times is counted once more as `<unk>`; `wfst parse \
               --unknown '<unk>'` then parses unseen words. With `classes`, those are told apart by shape and \
               ending. A state has `vertical` labels, its own and those above it, and `horizontal` \
               earlier siblings; the trees keep their labels. Traces, indices and function tags are \
               dropped, unless `keep` names them: \"traces indices tags\".",
        example: r#"print output(best(yields('dogs bark') ∩ treebank("examples/data/trees.ptb"))) #=> (S (NP dogs) (VP bark))"#,
        run: treebank,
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
    let options = load_options(call)?;
    if options.name.is_none() && Model::is_file(&path) && path.is_file() {
        match Model::load(&path) {
            Ok(Model::Svm(svm)) => return Ok(svm.into()),
            Ok(Model::Machine(machine)) => return Ok(loaded(call, machine)),
            // The file may be of another format, and else the same error comes again.
            Err(_) => {}
        }
    }
    Ok(loaded(call, Machine::load(&path, &options)?))
}

/// Makes the value of a machine from a file. A model keeps its own tokens.
fn loaded(call: &Call, machine: Machine) -> Value {
    if machine.tokens.is_some() { machine.into() } else { call.wrap(machine) }
}

/// The arguments that are paths of symbol tables.
const TABLES: [&str; 3] = ["symbols", "isymbols", "osymbols"];

/// Reads the arguments of `load` after the path.
fn load_options(call: &mut Call) -> Result<LoadOptions> {
    let mut options = call.mode.load_options();
    options.name = call.named("name", Call::text)?;
    let mut tables = Vec::new();
    // The format may be followed by the values of the other arguments, with spaces between.
    for word in call.optional(1, Call::text)?.unwrap_or_default().split_whitespace() {
        match word.split_once('=') {
            Some((key, name)) if TABLES.contains(&key) => {
                tables.push((key.to_owned(), name.to_owned()))
            }
            _ => options.set(word).map_err(|error| call.blame(1, error))?,
        }
    }
    for (name, words) in LoadOptions::CHOICES {
        let choices: Vec<(&str, &str)> = words.iter().map(|&word| (word, word)).collect();
        if let Some(word) = call.choice(name, &choices)? {
            options.set(word)?;
        }
    }
    if call.condition(call.at("acceptor"))? {
        options.set("acceptor")?;
    }
    for key in TABLES {
        tables.extend(call.named(key, Call::text)?.map(|name| (key.to_owned(), name)));
    }
    for (key, name) in tables {
        options.set_table(&key, &name, SymbolTable::load(&call.input_file(&name))?)?;
    }
    Ok(options)
}

/// Writes a machine or an SVM to a file.
fn save(call: &mut Call) -> Result<Value> {
    let both = call.named_path("symbols")?;
    let input = call.named_path("isymbols")?;
    let output = call.named_path("osymbols")?;
    let dialects =
        [("openfst", Dialect::Openfst), ("foma", Dialect::Foma), ("hfst", Dialect::Hfst)];
    let options = SaveOptions {
        dialect: call.choice("dialect", &dialects)?,
        tables: Tables::load(both.as_deref(), input.as_deref(), output.as_deref())?,
        bare_numbers: call.condition(call.at("numbers"))?,
    };
    let path = call.output_file(1)?;
    match call.value(0) {
        Value::Svm(svm) => svm.save(&path)?,
        Value::Machine(machine) => machine.save(&path, &options)?,
        list @ Value::List(_) => {
            let error = list.is_not("a machine or an SVM");
            return Err(call.blame(0, error.with_hint("`for x in xs do print x` writes a list")));
        }
        _ => call.mode.mark(call.machine(0)?).save(&path, &options)?,
    }
    Ok(call.value(1).clone())
}

/// Tells whether the arguments of `load` are Hiero rules, and perhaps their weights. The extension
/// or the first line shows that, unless the second argument names a format.
fn names_hiero(call: &Call) -> Result<bool> {
    if call.has(call.at("name")) {
        return Ok(false);
    }
    if matches!(call.value(0), Value::List(_)) {
        return Ok(true);
    }
    let second = call.optional(1, Call::text)?;
    let has_weights = call.has(call.at("weights"));
    if let Some(words) = &second
        && words.split_whitespace().any(is_format_name)
    {
        return Ok(has_weights && words.trim_start_matches('.') == "scfg");
    }
    let path = call.folder.join(call.text(0)?);
    let has_extension =
        MachineFormat::of(&path) == Some(MachineFormat::Grammar(GrammarFormat::Hiero));
    Ok((has_extension && (has_weights || second.is_some())) || hiero::starts_with_rule(&path))
}

/// Tells whether a word is the extension of a machine's format, and nothing more.
fn is_format_name(word: &str) -> bool {
    let name = word.trim_start_matches('.');
    !name.contains(['.', '/']) && MachineFormat::of(Path::new(&format!("machine.{name}"))).is_some()
}

/// Loads one file of Hiero rules or a list of them, with their weights. Those may also be the
/// second argument.
fn load_hiero(call: &mut Call) -> Result<Value> {
    let name = call.named("weights", Call::text)?.or(call.optional(1, Call::text)?);
    let weights = name.map(|name| call.input_file(&name));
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
    for at in 1..=call.at("keep") {
        match call.given(at) {
            None => {}
            // Being a string tells the annotations to keep from the others, so they may stand anywhere.
            Some(value) if matches!(value, Value::Text(_)) || at == call.at("keep") => {
                options.keep =
                    annotations(&call.text(at)?).map_err(|error| call.blame(at, error))?
            }
            Some(_) if at == call.at("rare") => options.rare = call.count(at)?,
            Some(_) if at == call.at("vertical") => options.vertical = call.count(at)?,
            Some(_) if at == call.at("classes") => options.classes = call.condition(at)?,
            Some(_) if call.float(at)? == f64::INFINITY => {}
            Some(_) => options.horizontal = Some(call.count(at)?),
        }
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
