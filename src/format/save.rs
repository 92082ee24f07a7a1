//! From a machine to the bytes of a file: giving it the form that a format needs, and calling that
//! format's writer.

use std::sync::Arc;

use super::{
    Dialect, GrammarFormat, MachineFormat, SaveOptions, Sink, arpa, att, model, numbering, openfst,
    tiburon,
};
use crate::base::Error;
use crate::machine::{Machine, Typed};
use crate::strings::{Disallowing, Transducer};
use crate::weight::{Weight, with_weight};

/// Writes the bytes of a machine in a writable format.
pub fn encode(
    machine: &Machine,
    format: MachineFormat,
    options: &SaveOptions,
    sink: Sink,
) -> Result<(), Error> {
    if format == MachineFormat::Model {
        return sink(&model::encode(machine)?);
    }
    with_weight!(machine.semiring(), |W| match machine.typed::<W>()? {
        Typed::String(machine) if format == MachineFormat::Arpa => {
            arpa::write(machine.as_model().ok_or_else(no_model)?, sink)
        }
        other => sink(&export(other, format, options)?),
    })
}

fn no_model() -> Error {
    Error::format("only a back-off model can be an ARPA file").with_hint("save it as .wfm")
}

/// Returns the bytes of a machine in another tool's format.
fn export<W: Weight>(
    machine: &Typed<W>,
    format: MachineFormat,
    options: &SaveOptions,
) -> Result<Vec<u8>, Error> {
    if let (Typed::Tree(machine), MachineFormat::Grammar(GrammarFormat::Tiburon(dialect))) =
        (machine, format)
    {
        return Ok(tiburon::write(&*machine.build()?, dialect)?.into());
    }
    if !matches!(format, MachineFormat::OpenFst | MachineFormat::Att) {
        return Err(cannot_hold(machine));
    }
    let is_numbered =
        format == MachineFormat::OpenFst || options.bare_numbers || !options.tables.is_empty();
    let dialect =
        if is_numbered { Dialect::Openfst } else { options.dialect.unwrap_or(Dialect::Hfst) };
    let built = match machine {
        Typed::String(machine) if machine.has_flags() && dialect != Dialect::Openfst => {
            let flagged = machine.build_with_flags()?;
            att::refuse_flag_names(&mut flagged.machine().labels())?;
            // This form means the same to foma and to HFST.
            Arc::new(flagged.to_symbols(Disallowing::WhatIsPossible))
        }
        _ => {
            let built = build_string_machine(machine)?;
            if !is_numbered {
                att::refuse_flag_names(&mut built.labels())?;
            }
            built
        }
    };
    let spelt_out = built.spelt_out()?;
    let plain = spelt_out.as_ref().unwrap_or(&built);
    if dialect == Dialect::Openfst && plain.has_classes() {
        return Err(Error::format(
            "OpenFst has no open alphabet, but this machine takes any symbol",
        )
        .with_hint("name the alphabet, as in re\"[a-z]\"* ◁ X"));
    }
    if format == MachineFormat::OpenFst {
        openfst::write(plain, options)
    } else {
        Ok(att::write(plain, &built.named_symbols(), dialect, options)?.into())
    }
}

/// Returns the text of an OpenFst symbol table with every symbol that a string machine names.
pub fn encode_symbols(machine: &Machine) -> Result<Vec<u8>, Error> {
    let symbols =
        with_weight!(machine.semiring(), |W| build_string_machine::<W>(machine.typed()?)?
            .named_symbols());
    Ok(numbering::table_for(&symbols)?.to_text()?.into())
}

/// Returns the states of a machine that a format for string machines is to hold.
fn build_string_machine<W: Weight>(machine: &Typed<W>) -> Result<Arc<Transducer<W>>, Error> {
    match machine {
        Typed::String(machine) => Ok(machine.build_with_one_unknown()?),
        _ => Err(cannot_hold(machine)),
    }
}

/// Makes the error for a machine of the wrong kind for a format.
fn cannot_hold<W: Weight>(machine: &Typed<W>) -> Error {
    Error::format(format!("this format cannot hold {}", machine.kind()))
        .with_hint("save it as .wfm")
}
