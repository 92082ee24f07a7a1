//! OpenFst's binary files: the `vector` and `const` types, with `standard`, `log` or `log64` arcs.

pub mod far;
mod read;
mod write;

pub use read::{Stored, read, read_table};
pub use write::write;

/// Errors call the tool this.
const TOOL: &str = "OpenFst";

/// A machine's file starts with these bytes.
pub const MAGIC: &[u8; 4] = &2_125_659_606_u32.to_le_bytes();

/// A symbol table starts with these bytes, in a machine's file or in its own.
pub const TABLE_MAGIC: &[u8; 4] = &2_125_658_996_u32.to_le_bytes();

/// This flag of the header says that a table of input symbols follows.
const HAS_INPUT_TABLE: u32 = 1;

/// This flag of the header says that a table of output symbols follows.
const HAS_OUTPUT_TABLE: u32 = 2;

/// This number stands for no state, and for an unknown count of them.
const NONE: u64 = u64::MAX;

/// The type of a machine's arcs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ArcType {
    /// Their weights are tropical, in single precision.
    Standard,
    /// Their weights are those of `log`, in single precision.
    Log,
    /// Their weights are those of `log`, in double precision.
    Log64,
}

impl ArcType {
    /// These are all the types.
    const ALL: [Self; 3] = [Self::Standard, Self::Log, Self::Log64];

    /// Returns OpenFst's name for the type.
    fn name(self) -> &'static str {
        match self {
            Self::Standard => "standard",
            Self::Log => "log",
            Self::Log64 => "log64",
        }
    }

    /// Returns the size of a weight.
    fn weight_size(self) -> usize {
        if self == Self::Log64 { 8 } else { 4 }
    }
}
