//! HFST's binary files, `.hfst` and `.hfstol`.
//!
//! A file is one or more machines. Each has a header of keys and values, whose `type` says what
//! follows: a machine of OpenFst with one symbol table for both sides, a net of foma, or the tables
//! of [`optimized`] lookup. This follows HFST's `HfstOutputStream.cc`.

mod optimized;

use super::binary::Reader;
use super::xerox::{Costs, Net};
use super::{LoadOptions, archive, foma, openfst};
use crate::base::Error;
use crate::machine::Machine;
use crate::strings::Disallowing;

/// The header of each machine starts with these bytes.
pub const MAGIC: &[u8; 5] = b"HFST\0";

/// Errors call the tool this.
const TOOL: &str = "HFST";

/// What follows a header.
enum Body<'a> {
    /// It is a machine of OpenFst.
    OpenFst(Box<openfst::Stored<'a>>),
    /// It is a net of foma.
    Foma(foma::Stored<'a>),
    /// It is the tables for optimized lookup.
    Optimized(optimized::Tables<'a>),
}

/// Reads the machine that the options name, or the only one.
pub fn read(bytes: &[u8], options: &LoadOptions) -> Result<Machine, Error> {
    let mut reader = Reader::new(bytes, TOOL);
    let mut machines = Vec::new();
    while machines.is_empty() || !reader.rest.is_empty() {
        machines.push(find(&mut reader)?);
    }
    match archive::choose(machines, options)? {
        Body::OpenFst(stored) => of_openfst(&stored, options),
        Body::Foma(stored) => stored.machine(Disallowing::WhatIsSet, options),
        Body::Optimized(tables) => tables.machine(options),
    }
}

/// Finds the name and the body of the next machine, and moves past it.
fn find<'a>(reader: &mut Reader<'a>) -> Result<(&'a str, Body<'a>), Error> {
    reader.expect(MAGIC, "a header")?;
    let length = reader.number(2)?;
    reader.expect(b"\0", "a header")?;
    let fields: Vec<&[u8]> = reader.take(length, 1)?.split(|&byte| byte == 0).collect();
    let value = |key: &str| {
        let pair = fields.chunks_exact(2).find(|pair| pair[0] == key.as_bytes());
        pair.and_then(|pair| std::str::from_utf8(pair[1]).ok()).unwrap_or_default()
    };
    let body = match value("type") {
        "TROPICAL_OPENFST" | "LOG_OPENFST" => Body::OpenFst(openfst::Stored::find(reader)?.into()),
        "FOMA" => Body::Foma(foma::Stored::find(reader)?),
        "HFST_OL" | "HFST_OLW" => Body::Optimized(optimized::Tables::find(reader)?),
        "" => return Err(reader.damaged("a header names no type")),
        other => {
            return Err(Error::format(format!("HFST's type `{other}` is not supported"))
                .with_hint("convert it with: hfst-fst2fst -t FILE -o a.hfst"));
        }
    };
    Ok((value("name"), body))
}

/// Reads a machine of OpenFst whose labels mean what they do to HFST.
fn of_openfst(stored: &openfst::Stored, options: &LoadOptions) -> Result<Machine, Error> {
    let entries = stored.input_table().map_or(&[][..], |table| table.entries());
    let alphabet: Vec<(&str, u64)> =
        entries.iter().map(|(name, number)| (name.as_str(), *number)).collect();
    let mut net = Net::new(&alphabet, stored.arc_count())?;
    for (final_cost, arcs) in stored.states() {
        for arc in arcs {
            net.add(arc.input, arc.output, arc.cost as f32, arc.next)?;
        }
        net.end_state(final_cost as f32)?;
    }
    let costs = if stored.is_tropical() { Costs::Tropical } else { Costs::Log };
    net.finish(stored.start(), costs, Disallowing::WhatIsSet, options)
}
