//! The binary model, `.wfm`. `docs/formats.md` describes it for users.
//!
//! Released models must open for ever. The types in `layout` are the format: their fields and variants are never
//! reordered or removed, and any other change to them needs a new version with a migration from the old.

mod layout;
mod restore;
mod store;

use super::Fault;
use crate::base::Result;
use crate::learn::svm::Svm;
use crate::machine::Machine;
use crate::symbol::Tokens;
use crate::weight::{Number, Semiring, with_weight};
use layout::Model;

pub const MAGIC: &[u8; 8] = b"\x89WFM\r\n\x1a\n";
pub const VERSION: u32 = 1;

const AGAIN: &str = "make it again from its script";

pub fn encode(machine: &Machine) -> Result<Vec<u8>, Fault> {
    seal(&describe(machine)?)
}

pub fn encode_svm(svm: &Svm, tokens: Option<Tokens>) -> Result<Vec<u8>, Fault> {
    seal(&store::describe_svm(svm, tokens)?)
}

pub fn decode(bytes: &[u8]) -> Result<Machine, Fault> {
    let model = open(bytes)?;
    let semiring = model.semiring().ok_or_else(|| damaged("it names no semiring"))?;
    restore(&model, semiring, &Ok).map_err(|fault| damaged(&fault.message))
}

/// With how its data is cut into symbols. `None` if the model holds only a machine.
pub fn decode_svm(bytes: &[u8]) -> Result<Option<(Svm, Tokens)>, Fault> {
    let model = open(bytes)?;
    Ok(restore::svm(&model)
        .map_err(|fault| damaged(&fault.message))?
        .map(|svm| (svm, model.tokens().unwrap_or_default())))
}

fn damaged(cause: &str) -> Fault {
    Fault::new(format!("this model is damaged: {cause}")).hint(AGAIN)
}

fn seal(model: &Model) -> Result<Vec<u8>, Fault> {
    let payload = postcard::to_stdvec(model).map_err(|error| Fault::new(error.to_string()))?;
    let (length, checksum) = (payload.len() as u64, crc32fast::hash(&payload));
    Ok([&MAGIC[..], &VERSION.to_le_bytes(), &length.to_le_bytes(), &checksum.to_le_bytes(), &payload].concat())
}

fn open(bytes: &[u8]) -> Result<Model, Fault> {
    let truncated = || Fault::new("this model is truncated").hint(AGAIN);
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
    let length = u64::from_le_bytes(*length);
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
    Ok(model)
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
