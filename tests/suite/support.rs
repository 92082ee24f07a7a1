//! Running scripts and the program, and plain semirings to check them against.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

use num_rational::BigRational;
use num_traits::{One, ToPrimitive, Zero};
use wfst::{Interpreter, Settings};

pub type Q = BigRational;

pub fn q(numerator: i64, denominator: i64) -> Q {
    Q::new(numerator.into(), denominator.into())
}

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

#[derive(Clone, Default)]
struct Printed(Arc<Mutex<Vec<u8>>>);

impl Write for Printed {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

pub struct Script {
    interpreter: Interpreter,
    printed: Printed,
    pub so_far: String,
}

impl Script {
    pub fn new(code: &str) -> Self {
        let printed = Printed::default();
        let mut script = Self {
            interpreter: Interpreter::new(Settings::default(), printed.clone()),
            printed,
            so_far: String::new(),
        };
        script.run(code);
        script
    }

    /// What the code prints, then the value of its last expression; or the report of its error.
    pub fn attempt(&mut self, code: &str) -> Result<String, String> {
        let value =
            self.interpreter.run(code).map_err(|error| self.interpreter.report(&error, false))?;
        let printed =
            String::from_utf8(std::mem::take(&mut *self.printed.0.lock().unwrap())).unwrap();
        if code.contains("let ") || code.contains("semiring ") {
            self.so_far += &format!("{code}\n");
        }
        Ok((printed + &value.map(|value| value.to_string()).unwrap_or_default())
            .trim_end_matches('\n')
            .into())
    }

    #[track_caller]
    pub fn run(&mut self, code: &str) -> String {
        match self.attempt(code) {
            Ok(text) => text,
            Err(report) => panic!("{}{code}\n{report}", self.so_far),
        }
    }

    #[track_caller]
    pub fn expect(&mut self, code: &str, wanted: impl ToString) {
        assert_eq!(self.run(code), wanted.to_string(), "\n{}{code}", self.so_far);
    }

    #[track_caller]
    pub fn expect_near(&mut self, code: &str, wanted: f64) {
        let found: f64 = self.run(code).parse().unwrap();
        assert!(near(found, wanted), "{found} is not {wanted}\n{}{code}", self.so_far);
    }

    #[track_caller]
    pub fn expect_error(&mut self, code: &str, part: &str) {
        let outcome = self.attempt(code);
        assert!(
            outcome.as_ref().is_err_and(|report| report.contains(part)),
            "{}{code}\nwanted {part:?} in {outcome:?}",
            self.so_far
        );
    }
}

pub fn near(found: f64, wanted: f64) -> bool {
    found == wanted || (found - wanted).abs() <= 1e-10 * wanted.abs()
}

pub fn float(value: &Q) -> f64 {
    value.to_f64().unwrap()
}

pub fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    format!("[{}]", items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", "))
}

/// The exact semirings, by their definitions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ring {
    Real,
    Viterbi,
    Tropical,
}

impl Ring {
    pub const ALL: [Self; 3] = [Self::Real, Self::Viterbi, Self::Tropical];

    pub fn statement(self) -> String {
        format!("semiring exact {self:?}").to_lowercase()
    }

    pub fn one(self) -> Q {
        if self == Self::Tropical { Q::zero() } else { Q::one() }
    }

    pub fn times(self, a: &Q, b: &Q) -> Q {
        if self == Self::Tropical { a + b } else { a * b }
    }

    /// Weights on both sides of one, and so costs on both sides of zero.
    pub fn random(self, random: &mut fastrand::Rng) -> Q {
        q(
            if self == Self::Tropical { random.i64(-3..9) } else { random.i64(1..9) },
            random.i64(1..6),
        )
    }

    pub fn best_first(self, weights: impl IntoIterator<Item = Q>) -> Vec<Q> {
        let mut weights: Vec<Q> = weights.into_iter().collect();
        weights.sort_by(|a, b| if self == Self::Tropical { a.cmp(b) } else { b.cmp(a) });
        weights
    }

    /// As it prints.
    pub fn sum(self, weights: impl IntoIterator<Item = Q>) -> String {
        match self {
            Self::Real => weights.into_iter().sum::<Q>().to_string(),
            _ => self
                .best_first(weights)
                .first()
                .map_or(if self == Self::Viterbi { "0" } else { "inf" }.into(), Q::to_string),
        }
    }
}

pub struct Outcome {
    pub status: i32,
    pub output: String,
    pub errors: String,
}

/// A scratch folder to run the program in.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wfst"));
        command.args(arguments).current_dir(self.0.path()).stdin(Stdio::null());
        command
    }

    /// With pipes to its input and from its output.
    pub fn spawn(&self, arguments: &[&str]) -> Child {
        self.command(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
    }

    pub fn attempt(&self, arguments: &[&str]) -> Outcome {
        finish(&mut self.command(arguments))
    }

    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> String {
        let outcome = self.attempt(arguments);
        assert_eq!(outcome.status, 0, "{arguments:?}: {}", outcome.errors);
        outcome.output
    }

    #[track_caller]
    pub fn fails(&self, arguments: &[&str], status: i32, part: &str) {
        let outcome = self.attempt(arguments);
        assert!(
            outcome.status == status && outcome.errors.contains(part),
            "{arguments:?}: status {}, {}",
            outcome.status,
            outcome.errors
        );
    }
}

pub fn finish(command: &mut Command) -> Outcome {
    let finished = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome {
        status: finished.status.code().unwrap(),
        output: text(finished.stdout),
        errors: text(finished.stderr),
    }
}

pub fn matrix(text: &str) -> Vec<Vec<f64>> {
    text.lines()
        .map(|line| line.split('\t').map(|value| value.parse().unwrap()).collect())
        .collect()
}

pub fn random_string(
    random: &mut fastrand::Rng,
    alphabet: &str,
    lengths: std::ops::Range<usize>,
) -> String {
    let alphabet: Vec<char> = alphabet.chars().collect();
    (0..random.usize(lengths)).map(|_| alphabet[random.usize(..alphabet.len())]).collect()
}

/// All strings up to a length.
pub fn all_strings(alphabet: &str, longest: usize) -> Vec<String> {
    let mut strings = vec![String::new()];
    let mut at = 0;
    while strings[at].chars().count() < longest {
        strings.extend(
            alphabet.chars().map(|symbol| format!("{}{symbol}", strings[at])).collect::<Vec<_>>(),
        );
        at += 1;
    }
    strings
}
