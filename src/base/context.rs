//! What belongs to one job: its limits, its threads, whether it is to stop, and who hears from it.
//!
//! Any loop of any algorithm may have to look at a limit, so passing all this along would put one
//! more argument on nearly every function. Instead each job has threads of its own, and each of
//! those knows its job. Work that is started outside [`Context::run`] belongs to a default job,
//! which has rayon's global threads, is never stopped and is heard by nobody.

use std::cell::{Cell, OnceCell, RefCell};
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicUsize};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::limits::{self, Limit};
use super::{Error, ErrorKind, Failure};

/// The stack of a job's threads is as large as a main thread's usually is.
const STACK_BYTES: usize = 8 << 20;
/// A thread that watches some work looks up this often.
const WATCH_PAUSE: Duration = Duration::from_millis(25);

/// Something that a job tells its user, and that is neither a result nor an error.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notice {
    /// A fact about how the input was taken.
    Note(String),
    /// A reason to look twice at the result.
    Warning(String),
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Note(text) => write!(f, "Note: {text}"),
            Self::Warning(text) => write!(f, "Warning: {text}"),
        }
    }
}

/// How far a long step of a job has come, in rows of a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress {
    /// A step with so many rows begins.
    Started(usize),
    /// So many more rows are done.
    Advanced(usize),
    /// The step has ended, or has failed.
    Ended,
}

/// The program or the library that a job works for. Its methods may be called on any of the job's
/// threads.
pub trait Client: Send + Sync {
    /// Takes a note or a warning. By default it is dropped.
    fn notice(&self, _notice: Notice) {}

    /// Takes news of a long step. By default it is dropped.
    fn progress(&self, _progress: Progress) {}

    /// Spells a setting that a hint names, such as `format` with the value `lines`, as this
    /// client's users write it.
    fn spell_setting(&self, name: &str, value: Option<&str>) -> String {
        match value {
            Some(value) if name == "limit" => format!("the limit `{value}`"),
            Some(value) => format!("`{} = {value}`", name.replace('-', "_")),
            None => format!("`{}`", name.replace('-', "_")),
        }
    }
}

/// The client that listens to nothing.
struct Nobody;

impl Client for Nobody {}

/// Why a job is to stop. A job that is to go on has zero instead.
#[derive(Clone, Copy)]
enum Stop {
    Cancelled = 1,
    Memory = 2,
}

/// The part of a [`Context`] that its threads share.
pub(super) struct Job {
    /// The value of each limit, by its place among [`Limit::all`].
    pub limits: [AtomicUsize; limits::COUNT],
    stop: AtomicU8,
    client: Option<Box<dyn Client>>,
}

/// Some work that a client's own thread does for a job.
struct Visit {
    job: Arc<Job>,
    /// The job is cancelled if the work still goes on then.
    deadline: Instant,
}

static DEFAULT: Job = Job::new(None);

thread_local! {
    /// The job that this thread was started for.
    static CURRENT: OnceCell<Arc<Job>> = const { OnceCell::new() };
    /// The job that a thread of the client works for at the moment.
    static VISITED: RefCell<Option<Visit>> = const { RefCell::new(None) };
    /// The signature of the language's function that this thread is running, if any.
    static FUNCTION: Cell<&'static str> = const { Cell::new("") };
}

impl Job {
    const fn new(client: Option<Box<dyn Client>>) -> Self {
        Self { limits: limits::defaults(), stop: AtomicU8::new(0), client }
    }

    /// Calls a function with the job of this thread.
    #[inline]
    pub fn with_current<T>(read: impl FnOnce(&Self) -> T) -> T {
        CURRENT.with(|current| match current.get() {
            Some(job) => read(job),
            None => Self::with_visited(read),
        })
    }

    /// Calls a function with the job of a thread that was started for none.
    #[inline(never)]
    fn with_visited<T>(read: impl FnOnce(&Self) -> T) -> T {
        VISITED.with_borrow(|visited| {
            let Some(Visit { job, deadline }) = visited else { return read(&DEFAULT) };
            if Instant::now() > *deadline {
                job.stop.store(Stop::Cancelled as u8, Relaxed);
            }
            read(job)
        })
    }

    fn client(&self) -> &dyn Client {
        self.client.as_deref().unwrap_or(&Nobody)
    }
}

/// The limits, threads, cancellation and messages of one job. Clones refer to the same job.
///
/// ```
/// use wfst::{Context, ErrorKind, Machine, Semiring};
///
/// let context = Context::builder().threads(1).limit("states", 1_000).build()?;
/// let states = context.run(|| Machine::regex("a", Semiring::default())?.repeat(5_000, Some(5_000))?.state_count());
/// assert_eq!(states.unwrap_err().kind(), ErrorKind::Limit);
/// # Ok::<(), wfst::Error>(())
/// ```
#[derive(Clone)]
pub struct Context {
    job: Arc<Job>,
    threads: Arc<rayon::ThreadPool>,
}

/// The settings of a [`Context`] that is being made.
#[derive(Default)]
pub struct ContextBuilder {
    threads: usize,
    limits: Vec<(String, usize)>,
    client: Option<Box<dyn Client>>,
}

impl ContextBuilder {
    /// Sets the number of threads. By default, or with zero, there is one for each core.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Changes the [`Limit`] that has this name.
    pub fn limit(mut self, name: &str, value: usize) -> Self {
        self.limits.push((name.into(), value));
        self
    }

    /// Sets who hears of the job's notices and progress.
    pub fn client(self, client: impl Client + 'static) -> Self {
        Self { client: Some(Box::new(client)), ..self }
    }

    /// Starts the job's threads. They end when the last clone of the context is dropped.
    pub fn build(self) -> Result<Context, Error> {
        let job = Arc::new(Job::new(self.client));
        for (name, value) in self.limits {
            Limit::named(&name)?.set_for(&job, value).map_err(|greatest| {
                Error::setting(format!("the limit `{name}` cannot be above {greatest}"))
            })?;
        }
        let membership = Membership(Some(job.clone()));
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads)
            .stack_size(STACK_BYTES)
            .start_handler(move |_| membership.join())
            .build();
        let threads = pool.map_err(|error| {
            let hint =
                format!("ask for fewer with {}", job.client().spell_setting("threads", None));
            Error::new(ErrorKind::Limit, format!("cannot start the threads: {error}"))
                .with_hint(hint)
        })?;
        Ok(Context { job, threads: Arc::new(threads) })
    }
}

impl Context {
    /// Starts on a context with the default limits, a thread for each core and no client.
    pub fn builder() -> ContextBuilder {
        ContextBuilder::default()
    }

    /// Does some work as part of this job, and waits for it.
    ///
    /// The work runs on the job's own threads. A panic on any of them ends it with an error of the
    /// kind [`ErrorKind::Internal`].
    pub fn run<T: Send, E: From<Error> + Send>(
        &self,
        work: impl FnOnce() -> Result<T, E> + Send,
    ) -> Result<T, E> {
        caught(|| self.threads.install(work))
    }

    /// Does as [`Self::run`] does, and meanwhile calls `watch` on this thread 40 times a second.
    /// That is where a client looks for Ctrl-C, and cancels.
    pub fn run_watched<T: Send, E: From<Error> + Send>(
        &self,
        work: impl FnOnce() -> Result<T, E> + Send,
        mut watch: impl FnMut(),
    ) -> Result<T, E> {
        let (sender, receiver) = mpsc::sync_channel(1);
        self.threads.in_place_scope(|scope| {
            scope.spawn(move |_| _ = sender.send(caught(work)));
            loop {
                match receiver.recv_timeout(WATCH_PAUSE) {
                    Ok(result) => return result,
                    Err(RecvTimeoutError::Timeout) => watch(),
                    Err(RecvTimeoutError::Disconnected) => unreachable!("the work always answers"),
                }
            }
        })
    }

    /// Does as [`Self::run`] does, but on this thread, which saves the microseconds of waking
    /// another. Nobody watches it, so the job is cancelled if the work outlasts `patience`.
    ///
    /// It is for work on one thread, such as [`Rewriter::apply`](crate::Rewriter::apply): parallel
    /// work would go to rayon's global threads, outside the job.
    pub fn run_here<T, E: From<Error>>(
        &self,
        patience: Duration,
        work: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let deadline = Instant::now() + patience;
        let outer = VISITED.replace(Some(Visit { job: self.job.clone(), deadline }));
        let result = caught(work);
        VISITED.set(outer);
        result
    }

    /// Returns its value of a limit.
    pub fn limit(&self, limit: &Limit) -> usize {
        self.job.limits[limit.index()].load(Relaxed)
    }

    /// Returns the number of its threads.
    pub fn threads(&self) -> usize {
        self.threads.current_num_threads()
    }

    /// Makes all of this job's work fail soon, and from then on. Any thread may call this.
    ///
    /// Returns whether the job was already stopping.
    pub fn cancel(&self) -> bool {
        self.job.stop.swap(Stop::Cancelled as u8, Relaxed) != 0
    }

    /// Stops the job as [`Self::cancel`] does, but with the error that it holds more than the limit
    /// `memory`.
    ///
    /// Memory belongs to the whole process, so it is the program that watches it.
    pub fn stop_for_memory(&self, megabytes: usize) -> bool {
        self.job.limits[limits::MEMORY.index()].store(megabytes, Relaxed);
        self.job.stop.swap(Stop::Memory as u8, Relaxed) != 0
    }

    /// Lets new work run after the job was stopped.
    pub fn resume(&self) {
        self.job.stop.store(0, Relaxed);
    }

    /// Fails if the job has been stopped. Printing a huge value ends early then, so its text must
    /// not be used.
    pub fn check(&self) -> Result<(), Error> {
        match self.job.stop.load(Relaxed) {
            0 => Ok(()),
            stop if stop == Stop::Cancelled as u8 => Err(Failure::Interrupted.into()),
            // This error names a limit of the job, so one of the job's threads must make it.
            _ => self.run(|| Ok(proceed()?)),
        }
    }
}

/// Does some work, and turns a panic into an error.
fn caught<T, E: From<Error>>(work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let cause = text.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        Err(Error::new(ErrorKind::Internal, format!("internal error: {cause}")).into())
    })
}

/// The right to work for a job, which a thread that starts other threads hands to them.
#[derive(Clone)]
pub struct Membership(Option<Arc<Job>>);

impl Membership {
    /// Returns that of the job of this thread.
    pub fn current() -> Self {
        Self(CURRENT.with(|current| current.get().cloned()))
    }

    /// Makes this thread, which must be new, work for the job.
    pub fn join(&self) {
        if let Some(job) = &self.0 {
            CURRENT.with(|current| _ = current.set(job.clone()));
        }
    }
}

/// Fails once the job is to stop. Long loops call it.
#[inline]
pub fn proceed() -> Result<(), Failure> {
    #[cold]
    fn stopped(stop: u8) -> Failure {
        if stop == Stop::Cancelled as u8 {
            Failure::Interrupted
        } else {
            Failure::TooLarge { what: "MB of memory", cap: (&limits::MEMORY).into() }
        }
    }
    match Job::with_current(|job| job.stop.load(Relaxed)) {
        0 => Ok(()),
        stop => Err(stopped(stop)),
    }
}

/// Tells the user how some input was taken.
pub fn note(text: impl fmt::Display) {
    let notice = Notice::Note(with_settings_spelt(text.to_string()));
    Job::with_current(|job| job.client().notice(notice));
}

/// Gives the user a reason to look twice at a result.
pub fn warn(text: impl fmt::Display) {
    let notice = Notice::Warning(with_settings_spelt(text.to_string()));
    Job::with_current(|job| job.client().notice(notice));
}

/// Runs a function of the language. Meanwhile, a setting that is among the parameters of its
/// signature is spelt as a named argument.
#[inline]
pub fn in_function<T>(signature: &'static str, run: impl FnOnce() -> T) -> T {
    let outer = FUNCTION.replace(signature);
    let result = run();
    FUNCTION.set(outer);
    result
}

/// Spells a setting as an argument of the function that is running, if that has one for it.
fn as_argument(setting: &str, value: Option<&str>) -> Option<String> {
    let name = if setting == "cost" { "C".into() } else { setting.replace('-', "_") };
    let mut parameters = FUNCTION.get().split(['(', ',', ')', '?']).skip(1).map(str::trim);
    let parameter = parameters.find(|own| own.split(' ').next() == Some(&name))?;
    Some(match value {
        Some(value) => format!("`{name} = \"{value}\"`"),
        None if parameter.ends_with("= false") => format!("`{name} = true`"),
        None => format!("`{name}`"),
    })
}

/// Replaces each `⟦name value⟧` or `⟦name⟧` in a text by the client's spelling of that setting.
pub fn with_settings_spelt(text: String) -> String {
    let mut spelt = String::new();
    let mut rest = text.as_str();
    while let Some((before, marked)) = rest.split_once('⟦')
        && let Some((setting, after)) = marked.split_once('⟧')
    {
        let (name, value) =
            setting.split_once(' ').map_or((setting, None), |(name, value)| (name, Some(value)));
        spelt += before;
        spelt += &as_argument(name, value)
            .unwrap_or_else(|| Job::with_current(|job| job.client().spell_setting(name, value)));
        rest = after;
    }
    if spelt.is_empty() { text } else { spelt + rest }
}

/// Reports the progress of one long step, until it is dropped.
pub struct Meter(());

impl Meter {
    /// Begins a step of so many rows.
    pub fn start(rows: usize) -> Self {
        Self::report(Progress::Started(rows));
        Self(())
    }

    /// Says that so many more rows are done.
    pub fn advance(&self, rows: usize) {
        Self::report(Progress::Advanced(rows));
    }

    fn report(progress: Progress) {
        Job::with_current(|job| job.client().progress(progress));
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        Self::report(Progress::Ended);
    }
}
