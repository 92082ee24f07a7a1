//! The binary model, `.wfm`. `docs/formats.md` describes it for users.
//!
//! Released models must open for ever. The types in `layout` are the format: their fields and
//! variants are never reordered or removed, and any other change to them needs a new version with a
//! migration from the old.

mod layout;
mod repeated;
mod restore;
mod store;

use postcard::ser_flavors::Size;

use crate::base::{Error, ErrorKind, Result};
use crate::learn::svm::Svm;
use crate::machine::{Machine, Typed};
use crate::symbol::Tokens;
use crate::weight::{Number, Semiring, with_weight};
use layout::Model;

/// A model starts with these bytes.
pub const MAGIC: &[u8; 8] = b"\x89WFM\r\n\x1a\n";
/// The latest version of the format. A model is written in the first version that can hold it.
pub const VERSION: u32 = 2;

const AGAIN: &str = "make it again from its script";

/// Returns the bytes of a machine's model.
pub fn encode(machine: &Machine) -> Result<Vec<u8>, Error> {
    seal(&describe(machine)?)
}

/// Returns the bytes of a support vector machine's model.
pub fn encode_svm(svm: &Svm, tokens: Option<Tokens>) -> Result<Vec<u8>, Error> {
    seal(&store::describe_svm(svm, tokens)?)
}

/// Returns the version of the format that a machine's model has.
pub fn version_of(machine: &Machine) -> Result<u32, Error> {
    if machine.tokens == Some(Tokens::Longest) {
        return Ok(2);
    }
    // A string machine has the later nodes only for back-off and flags, and describing takes long.
    with_weight!(machine.semiring(), |W| Ok(match machine.typed::<W>()? {
        Typed::String(machine) => 1 + u32::from(machine.has_model() || machine.has_flags()),
        _ => describe(machine)?.version(),
    }))
}

/// Returns the version of the format that a support vector machine's model has.
pub fn version_of_svm(svm: &Svm) -> Result<u32, Error> {
    Ok(store::describe_svm(svm, None)?.version())
}

/// What a model holds.
pub enum Contents {
    /// A machine or a kernel.
    Machine(Machine),
    /// A support vector machine, and how its data is cut into symbols.
    Svm(Svm, Tokens),
}

/// Reads a model as a machine. An SVM stands for its kernel.
pub fn decode(bytes: &[u8]) -> Result<Machine, Error> {
    machine_of(&open(bytes)?)
}

/// Reads a model as whatever it holds.
pub fn decode_contents(bytes: &[u8]) -> Result<Contents, Error> {
    let model = open(bytes)?;
    match restore::svm(&model).map_err(unsound)? {
        Some(svm) => Ok(Contents::Svm(svm, model.tokens().unwrap_or_default())),
        None => machine_of(&model).map(Contents::Machine),
    }
}

fn machine_of(model: &Model) -> Result<Machine, Error> {
    let semiring = model.semiring().ok_or_else(|| damaged("it names no semiring"))?;
    restore(model, semiring, &Ok).map_err(unsound)
}

/// A model whose parts do not fit together is damaged, but one that meets a limit or a stop is not.
fn unsound(error: Error) -> Error {
    if matches!(error.kind(), ErrorKind::Limit | ErrorKind::Cancelled) {
        error
    } else {
        damaged(error.message())
    }
}

fn damaged(cause: &str) -> Error {
    Error::format(format!("this model is damaged: {cause}")).with_hint(AGAIN)
}

fn seal(model: &Model) -> Result<Vec<u8>, Error> {
    let failed = |error: postcard::Error| Error::format(error.to_string());
    // Measuring first spares a large model the copies of a growing array.
    let length: usize = postcard::serialize_with_flavor(model, Size::default()).map_err(failed)?;
    let version = model.version().to_le_bytes();
    let mut bytes = [&MAGIC[..], &version, &(length as u64).to_le_bytes(), &[0; 4]].concat();
    let header_length = bytes.len();
    bytes.resize(header_length + length, 0);
    let (header, payload) = bytes.split_at_mut(header_length);
    let checksum = crc32fast::hash(postcard::to_slice(model, payload).map_err(failed)?);
    header[header_length - 4..].copy_from_slice(&checksum.to_le_bytes());
    Ok(bytes)
}

fn open(bytes: &[u8]) -> Result<Model, Error> {
    let truncated = || Error::format("this model is truncated").with_hint(AGAIN);
    if !bytes.starts_with(&MAGIC[..bytes.len().min(MAGIC.len())]) {
        return Err(Error::format("this is not a wfst model: it lacks the magic number"));
    }
    let (version, rest) =
        bytes.get(MAGIC.len()..).and_then(<[u8]>::split_first_chunk).ok_or_else(truncated)?;
    let version = u32::from_le_bytes(*version);
    if version > VERSION {
        let message = format!(
            "this model has format version {version}, which is newer than this program's {VERSION}"
        );
        return Err(Error::format(message).with_hint("upgrade wfst"));
    }
    let (length, rest) = rest.split_first_chunk().ok_or_else(truncated)?;
    let (checksum, payload) = rest.split_first_chunk().ok_or_else(truncated)?;
    let length = u64::from_le_bytes(*length);
    if (payload.len() as u64) < length {
        return Err(truncated());
    }
    if payload.len() as u64 != length {
        return Err(damaged("its header is wrong"));
    }
    if crc32fast::hash(payload) != u32::from_le_bytes(*checksum) {
        return Err(damaged("its checksum does not match"));
    }
    let Ok((model, [])) = postcard::take_from_bytes::<Model>(payload) else {
        return Err(damaged("its contents cannot be decoded"));
    };
    if version != model.version() {
        return Err(damaged("its header is wrong"));
    }
    Ok(model)
}

/// The same expression in another semiring. `convert` is not applied to zero.
pub fn convert(
    machine: &Machine,
    semiring: Semiring,
    convert: &dyn Fn(Number) -> Result<Number>,
) -> Result<Machine, Error> {
    let mut converted = restore(&describe(machine)?, semiring, convert)?;
    converted.tokens = machine.tokens;
    Ok(converted)
}

fn describe(machine: &Machine) -> Result<Model> {
    with_weight!(machine.semiring(), |W| store::describe::<W>(machine.typed()?, machine.tokens))
}

fn restore(
    model: &Model,
    semiring: Semiring,
    convert: &dyn Fn(Number) -> Result<Number>,
) -> Result<Machine, Error> {
    with_weight!(semiring, |W| Ok(Machine::new(
        restore::machine::<W>(model, convert)?,
        model.tokens()
    )))
}
