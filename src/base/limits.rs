//! Sizes past which work is refused, and the flag that stops work early. `docs/limits.md` lists them for users.
//!
//! Both belong to the process, since any thread of any algorithm must see them.

use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering::Relaxed};

use super::{Error, Result};

/// A size past which work is refused. It holds for the whole process.
#[derive(Debug)]
pub struct Limit {
    name: &'static str,
    greatest: usize,
    value: AtomicUsize,
}

/// States, rules and edges are numbered in 31 bits.
const NUMBERED: usize = 2_000_000_000;

macro_rules! limits {
    ($($(#[$doc:meta])* $constant:ident $name:literal = $default:expr, $greatest:expr;)*) => {
        $($(#[$doc])* pub static $constant: Limit = Limit { name: $name, greatest: $greatest, value: AtomicUsize::new($default) };)*
        static ALL: &[&Limit] = &[$(&$constant),*];
    };
}

limits! {
    /// Brackets open at once in a script.
    NESTING "nesting" = 20_000, NUMBERED;
    /// Calls in progress.
    CALL_DEPTH "recursion" = 20_000, NUMBERED;
    /// The count in `X{n}`.
    REPETITIONS "repetition" = 10_000_000, NUMBERED;
    /// Elements of a list, a range or a k-best list.
    LIST_LENGTH "list" = 10_000_000, NUMBERED;
    /// Symbols of a string, or nodes of the trees that one query returns.
    STRING_LENGTH "string" = 200_000_000, NUMBERED;
    /// Bits in the numerator and denominator of an exact number.
    EXACT_BITS "bits" = 1 << 22, NUMBERED;
    /// States plus transitions of one string machine.
    TRANSDUCER_SIZE "states" = 100_000_000, NUMBERED;
    /// States of a subset construction, counted with their members.
    SUBSET_SIZE "subsets" = 30_000_000, NUMBERED;
    /// Coefficients that solving a cycle may create.
    ELIMINATION_SIZE "cycle" = 30_000_000, NUMBERED;
    /// Rules of one tree machine.
    GRAMMAR_SIZE "rules" = 10_000_000, NUMBERED;
    /// Edges of one parse forest.
    FOREST_SIZE "forest" = 150_000_000, NUMBERED;
    /// Non-zero feature values held for one Gram matrix.
    FEATURE_VALUES "features" = 150_000_000, NUMBERED;
    /// Parts of a kernel that is not a machine, and its degree.
    KERNEL_PARTS "parts" = 2_000, 20_000;
    /// States plus arrows, or nodes of trees, in a picture.
    PICTURE_SIZE "picture" = 400, 20_000;
    /// Megabytes that the program may hold; zero stands for a share of the machine's.
    MEMORY "memory" = 0, NUMBERED;
}

impl Limit {
    /// Every limit.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        ALL.iter().copied()
    }

    /// The name that `--limit` takes.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Its present value.
    #[inline]
    pub fn get(&self) -> usize {
        self.value.load(Relaxed)
    }

    /// Changes it, or returns the greatest value that it can take.
    pub fn set(&self, value: usize) -> Result<(), usize> {
        (value <= self.greatest).then(|| self.value.store(value, Relaxed)).ok_or(self.greatest)
    }

    pub(crate) fn times(&self, factor: usize) -> Cap {
        Cap { size: self.get().saturating_mul(factor), name: Some(self.name) }
    }
}

/// The size that one piece of work may reach, and the limit that it comes from if there is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cap {
    pub size: usize,
    pub name: Option<&'static str>,
}

impl From<&Limit> for Cap {
    #[inline]
    fn from(limit: &Limit) -> Self {
        Self { size: limit.get(), name: Some(limit.name) }
    }
}

impl From<usize> for Cap {
    #[inline]
    fn from(size: usize) -> Self {
        Self { size, name: None }
    }
}

/// Counts work against a limit.
#[derive(Clone, Debug)]
pub struct Budget {
    what: &'static str,
    cap: Cap,
    spent: usize,
}

impl Budget {
    pub fn new(what: &'static str, cap: impl Into<Cap>) -> Self {
        Self { what, cap: cap.into(), spent: 0 }
    }

    #[inline]
    pub fn spend(&mut self, amount: usize) -> Result<()> {
        self.spent = self.spent.saturating_add(amount);
        within(self.spent, self.cap, self.what)
    }

    pub fn spent(&self) -> usize {
        self.spent
    }
}

/// Also a place at which work can stop.
#[inline]
pub fn within(size: usize, cap: impl Into<Cap>, what: &'static str) -> Result<()> {
    let cap = cap.into();
    if size <= cap.size { proceed() } else { Err(Error::TooLarge { what, cap }) }
}

/// Why work should end early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Interrupt = 1,
    Memory = 2,
}

static STOP: AtomicU8 = AtomicU8::new(0);

/// Makes all work fail until this is called with `None`. Returns whether a stop was already pending.
pub fn set_stop(stop: Option<Stop>) -> bool {
    STOP.swap(stop.map_or(0, |stop| stop as u8), Relaxed) != 0
}

/// Fails once a stop is pending. Long loops call it.
#[inline]
pub fn proceed() -> Result<()> {
    #[cold]
    fn stopped(stop: u8) -> Error {
        if stop == Stop::Interrupt as u8 {
            Error::Interrupted
        } else {
            Error::TooLarge { what: "MB of memory", cap: (&MEMORY).into() }
        }
    }
    match STOP.load(Relaxed) {
        0 => Ok(()),
        stop => Err(stopped(stop)),
    }
}
