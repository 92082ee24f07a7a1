//! The binary model, `.wfm`. `docs/formats.md` describes it for users.
//!
//! Released models must open for ever. The types in `layout` are the format: their fields and variants are never
//! reordered or removed, and any other change to them needs a new version with a migration from the old.

mod layout;
mod restore;
mod store;

use super::Fault;
use crate::base::Result;
use crate::machine::Machine;
use crate::weight::{Number, Semiring, with_weight};
use layout::Model;

pub const MAGIC: &[u8; 8] = b"\x89WFM\r\n\x1a\n";
pub const VERSION: u32 = 1;

pub fn encode(machine: &Machine) -> Result<Vec<u8>, Fault> {
    let payload = postcard::to_stdvec(&describe(machine)?).map_err(|error| Fault::new(error.to_string()))?;
    let (length, checksum) = (payload.len() as u64, crc32fast::hash(&payload));
    Ok([&MAGIC[..], &VERSION.to_le_bytes(), &length.to_le_bytes(), &checksum.to_le_bytes(), &payload].concat())
}

pub fn decode(bytes: &[u8]) -> Result<Machine, Fault> {
    let again = "compile it again from its script";
    let truncated = || Fault::new("this model is truncated").hint(again);
    if !bytes.starts_with(&MAGIC[..bytes.len().min(MAGIC.len())]) {
        return Err(Fault::new("this is not a wfst model: it lacks the magic number"));
    }
    let (version, rest) = bytes.get(MAGIC.len()..).and_then(<[u8]>::split_first_chunk).ok_or_else(truncated)?;
    let version = u32::from_le_bytes(*version);
    if version > VERSION {
        let message = format!("this model has format version {version}, which is newer than this program's {VERSION}");
        return Err(Fault::new(message).hint("upgrade wfst"));
    }
    let (length, rest) = rest.split_first_chunk().ok_or_else(truncated)?;
    let (checksum, payload) = rest.split_first_chunk().ok_or_else(truncated)?;
    let (length, damaged) =
        (u64::from_le_bytes(*length), |cause: &str| Fault::new(format!("this model is damaged: {cause}")).hint(again));
    if (payload.len() as u64) < length {
        return Err(truncated());
    }
    if version == 0 || payload.len() as u64 != length {
        return Err(damaged("its header is wrong"));
    }
    if crc32fast::hash(payload) != u32::from_le_bytes(*checksum) {
        return Err(damaged("its checksum does not match"));
    }
    let Ok((model, [])) = postcard::take_from_bytes::<Model>(payload) else {
        return Err(damaged("its contents cannot be decoded"));
    };
    let semiring = model.semiring().ok_or_else(|| damaged("it names no semiring"))?;
    restore(&model, semiring, &Ok).map_err(|fault| damaged(&fault.message))
}

/// The same expression in another semiring. `convert` is not applied to zero.
pub fn convert(
    machine: &Machine,
    semiring: Semiring,
    convert: &dyn Fn(Number) -> Result<Number>,
) -> Result<Machine, Fault> {
    let mut converted = restore(&describe(machine)?, semiring, convert)?;
    converted.tokens = machine.tokens;
    Ok(converted)
}

fn describe(machine: &Machine) -> Result<Model> {
    with_weight!(machine.semiring(), W => store::describe::<W>(machine.typed()?, machine.tokens))
}

fn restore(model: &Model, semiring: Semiring, convert: &dyn Fn(Number) -> Result<Number>) -> Result<Machine, Fault> {
    with_weight!(semiring, W => Ok(Machine::new(restore::machine::<W>(model, convert)?, model.tokens())))
}
