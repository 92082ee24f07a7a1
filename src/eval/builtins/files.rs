//! Machines from files, and from other semirings.

use super::Builtin;
use super::basics::{exp, log};
use crate::eval::call::{Call, generic};
use crate::eval::interpreter::parse_semiring;
use crate::eval::{Result, Value};
use crate::format::{self, LoadOptions, MachineFormat, file, model};
use crate::machine::Machine;
use crate::syntax::Diagnostic;
use crate::weight::{Number, Semiring, SemiringKind, Weight};

pub const BUILTINS: &[Builtin] = &[
    Builtin {
        signature: "load(path, format?)",
        help: "The machine in a file, relative to the script. The extension names the format unless the second argument does. A model \
               keeps its own semiring; a text format takes the current one.",
        run: load,
    },
    Builtin {
        signature: "scores(path)",
        help: "The entries `[a, b, score]` of a substitution matrix in the layout of NCBI's BLOSUM and PAM files.",
        run: scores,
    },
    Builtin {
        signature: "convert(X, semiring)",
        help: "The machine in another semiring, such as \"viterbi\" or \"exact real\". Between real or viterbi and log or tropical, p \
               becomes −ln p and back; otherwise the numbers stay. The result is exact if the script is at that point.",
        run: generic!(convert_argument),
    },
];

fn load(call: &mut Call) -> Result<Value> {
    let path = call.path(0)?;
    let named = |name: String| {
        let unknown = || {
            Diagnostic::new(format!("unknown format `{name}`"))
                .with_hint(format!("the formats are {}", MachineFormat::names()))
        };
        call.read(1, |_| MachineFormat::named(name.trim_start_matches('.')).ok_or_else(unknown))
    };
    let format = (call.len() > 1).then(|| named(call.text(1)?)).transpose()?;
    let mut machine =
        format::load(&path, LoadOptions { format, semiring: call.mode.semiring, chosen: call.mode.chosen })?;
    machine.tokens = machine.tokens.or(call.mode.tokens);
    Ok(Value::Machine(machine))
}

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

fn convert_argument<W: Weight>(call: &Call) -> Result<Value> {
    let name = call.text(1)?;
    let target =
        call.read(1, |_| parse_semiring(&name.split_whitespace().collect::<Vec<_>>(), call.mode.semiring.is_exact()))?;
    let tokens = if let Value::Machine(machine) = call.value(0) { machine.tokens } else { call.mode.tokens };
    convert(&Machine::new(call.machine::<W>(0)?, tokens), target).map(Value::Machine)
}

pub fn convert(machine: &Machine, target: Semiring) -> Result<Machine> {
    let (from, to, exact) = (machine.semiring().kind(), target.kind(), target.is_exact());
    let weight = |number: Number| match (from.has_costs(), to.has_costs()) {
        _ if to == SemiringKind::Boolean => Ok(Number::whole(1, false)),
        (false, true) => Ok(log(&number, exact)?.negated()),
        (true, false) => exp(&number.negated(), exact),
        _ if exact => number.as_written().map(Number::Exact),
        _ => Ok(number),
    };
    if machine.semiring() == target { Ok(machine.clone()) } else { Ok(model::convert(machine, target, &weight)?) }
}
