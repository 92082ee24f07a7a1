//! Sizes past which work is refused. `docs/limits.md` lists them for users.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::context::Job;
pub use super::context::proceed;
use super::{Error, Failure, Result, nearest};

/// A size past which work is refused. Each [`Context`](super::Context) has its own value for it.
#[derive(Debug)]
pub struct Limit {
    name: &'static str,
    /// Its place among all limits.
    index: usize,
    default: usize,
    greatest: usize,
}

/// States, rules and edges are numbered in 31 bits.
const NUMBERED: usize = 2_000_000_000;

/// Declares each limit with its name, its default and its greatest value.
macro_rules! limits {
    ($($(#[$doc:meta])* $constant:ident $name:literal = $default:expr, $greatest:expr;)*) => {
        #[expect(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Index {
            $($constant),*
        }
        $(
            $(#[$doc])*
            pub const $constant: Limit =
                Limit { name: $name, index: Index::$constant as usize, default: $default, greatest: $greatest };
        )*
        const ALL: &[Limit] = &[$($constant),*];
    };
}

limits! {
    /// This counts the brackets that are open at once in a script.
    NESTING "nesting" = 20_000, NUMBERED;
    /// This counts the calls in progress.
    CALL_DEPTH "recursion" = 20_000, NUMBERED;
    /// This bounds the n of `X{n}`.
    REPETITIONS "repetition" = 10_000_000, NUMBERED;
    /// This counts the elements of a list, a range or a k-best list.
    LIST_LENGTH "list" = 10_000_000, NUMBERED;
    /// This counts the symbols of a string, or the nodes of the trees that one query returns.
    STRING_LENGTH "string" = 200_000_000, NUMBERED;
    /// This counts the bits in the numerator and denominator of an exact number.
    EXACT_BITS "bits" = 1 << 22, NUMBERED;
    /// This counts the states and transitions of one string machine.
    TRANSDUCER_SIZE "states" = 100_000_000, NUMBERED;
    /// This counts the states of a subset construction, with their members.
    SUBSET_SIZE "subsets" = 30_000_000, NUMBERED;
    /// This counts the coefficients that solving a cycle creates.
    ELIMINATION_SIZE "cycle" = 30_000_000, NUMBERED;
    /// This counts the rules of one tree machine.
    GRAMMAR_SIZE "rules" = 10_000_000, NUMBERED;
    /// This counts the edges of one parse forest.
    FOREST_SIZE "forest" = 150_000_000, NUMBERED;
    /// This counts the feature values that are held for one Gram matrix.
    FEATURE_VALUES "features" = 150_000_000, NUMBERED;
    /// This counts the parts of a kernel that is not a machine, and bounds its degree.
    KERNEL_PARTS "parts" = 2_000, 20_000;
    /// This counts the states and arrows, or the nodes of trees, in a picture.
    PICTURE_SIZE "picture" = 400, 20_000;
    /// This counts the megabytes that the program holds. Zero leaves the choice to the program.
    MEMORY "memory" = 0, NUMBERED;
}

/// The number of limits.
pub const COUNT: usize = ALL.len();

/// Returns the values that a new job starts with.
pub(super) const fn defaults() -> [AtomicUsize; COUNT] {
    let mut values = [const { AtomicUsize::new(0) }; COUNT];
    let mut index = 0;
    while index < COUNT {
        values[index] = AtomicUsize::new(ALL[index].default);
        index += 1;
    }
    values
}

impl Limit {
    /// Lists every limit.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        ALL.iter()
    }

    /// Finds a limit by its name, in any letter case.
    pub fn named(name: &str) -> Result<&'static Self, Error> {
        Self::all().find(|limit| limit.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            let names: Vec<&str> = Self::all().map(Self::name).collect();
            let near =
                nearest(name, names.iter().copied()).map(|near| format!("did you mean `{near}`? "));
            Error::setting(format!("there is no limit `{name}`")).with_hint(format!(
                "{}the limits are {}",
                near.unwrap_or_default(),
                names.join(", ")
            ))
        })
    }

    /// Returns its name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Returns its value in the job that calls this.
    #[inline]
    pub fn get(&self) -> usize {
        Job::with_current(|job| job.limits[self.index].load(Relaxed))
    }

    /// Changes it for the job that calls this or, outside any [`Context`](super::Context), for all
    /// work outside one.
    ///
    /// Fails with the greatest value that it can take.
    pub fn set(&self, value: usize) -> Result<(), usize> {
        Job::with_current(|job| self.set_for(job, value))
    }

    /// Fails if a size is above it in the job that calls this. `what` says what was counted.
    pub fn check(&self, size: usize, what: &'static str) -> Result<(), Error> {
        Ok(within(size, self, what)?)
    }

    /// Changes it for a job, or fails with the greatest value that it can take.
    pub(super) fn set_for(&self, job: &Job, value: usize) -> Result<(), usize> {
        if value > self.greatest {
            return Err(self.greatest);
        }
        job.limits[self.index].store(value, Relaxed);
        Ok(())
    }

    /// Returns its place among all limits.
    pub(super) fn index(&self) -> usize {
        self.index
    }

    /// Returns a multiple of it, which an error still blames on this limit.
    pub(crate) fn times(&self, factor: usize) -> Cap {
        Cap { size: self.get().saturating_mul(factor), name: Some(self.name) }
    }
}

/// The size that one piece of work may reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cap {
    /// The greatest size that is allowed.
    pub size: usize,
    /// The name of the limit that it comes from, if the user can raise it.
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

/// A running count of work against a cap.
#[derive(Clone, Debug)]
pub struct Budget {
    /// What is counted, for the error.
    what: &'static str,
    cap: Cap,
    spent: usize,
}

impl Budget {
    /// Starts with nothing spent.
    pub fn new(what: &'static str, cap: impl Into<Cap>) -> Self {
        Self { what, cap: cap.into(), spent: 0 }
    }

    /// Counts some more work, and fails if that passes the cap.
    #[inline]
    pub fn spend(&mut self, amount: usize) -> Result<()> {
        self.spent = self.spent.saturating_add(amount);
        within(self.spent, self.cap, self.what)
    }

    /// Returns the work so far.
    pub fn spent(&self) -> usize {
        self.spent
    }
}

/// Fails if a size passes a cap, or if the job is to stop. `what` says what was counted.
#[inline]
pub fn within(size: usize, cap: impl Into<Cap>, what: &'static str) -> Result<()> {
    let cap = cap.into();
    if size <= cap.size { proceed() } else { Err(Failure::TooLarge { what, cap }) }
}
