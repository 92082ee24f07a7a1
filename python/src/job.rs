//! Runs the library's work for Python.
//!
//! Each call is a job of its own, so that Ctrl-C stops just that one. Starting threads takes longer
//! than most calls do, so a job's threads are kept for the next. While they work, the calling thread
//! does not hold the GIL, and takes it only now and then to look for signals and to pass on output.

use std::ffi::CString;
use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use pyo3::prelude::*;
use wfst::{Client, Context, MemoryWatch, Notice};

use crate::errors::{Failure, raised};
use crate::settings::{self, Resources};

/// The threads of so many finished jobs are kept.
const MOST_IDLE: usize = 8;
/// Work may keep the calling thread from looking for Ctrl-C for so long.
const BRIEF: Duration = Duration::from_millis(25);

/// The jobs that no call is using, with the latest last.
static IDLE: Mutex<Vec<Job>> = Mutex::new(Vec::new());
/// What scripts have printed, and `sys.stdout` has not been given yet.
static PRINTED: Mutex<Vec<u8>> = Mutex::new(Vec::new());

/// Locks a value. A panic has already become an exception, and must not fail later calls too.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Where `print` in a script writes.
pub struct Printer;

impl Write for Printer {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        lock(&PRINTED).write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// Writes what scripts have printed to `sys.stdout`, which in a notebook is the cell.
fn pass_on_output(py: Python) -> PyResult<()> {
    let printed = std::mem::take(&mut *lock(&PRINTED));
    if !printed.is_empty() {
        let text = String::from_utf8_lossy(&printed);
        py.import("sys")?.getattr("stdout")?.call_method1("write", (text,))?;
    }
    Ok(())
}

/// The client that keeps a job's notices until the call ends, and spells settings as Python does.
#[derive(Clone, Default)]
struct Listener(Arc<Mutex<Vec<Notice>>>);

impl Client for Listener {
    fn notice(&self, notice: Notice) {
        lock(&self.0).push(notice);
    }

    fn spell_setting(&self, name: &str, value: Option<&str>) -> String {
        let name = name.replace('-', "_");
        match (name.as_str(), value) {
            ("limit", Some(value)) => format!("`wfst.settings(limits=dict({value}))`"),
            ("tokens", Some(value)) => format!("`with_tokens(\"{value}\")`"),
            (_, Some(value)) if value.parse::<f64>().is_ok() => format!("`{name}={value}`"),
            (_, Some(value)) => format!("`{name}=\"{value}\"`"),
            (_, None) => format!("`{name}`"),
        }
    }
}

impl Listener {
    /// Issues each notice so far as a warning.
    fn warn(&self, py: Python) -> PyResult<()> {
        let notices = std::mem::take(&mut *lock(&self.0));
        for notice in notices {
            let (category, text) = match notice {
                Notice::Note(text) => ("Note", text),
                Notice::Warning(text) => ("ResultWarning", text),
                other => ("Note", other.to_string()),
            };
            let category = py.import("wfst._errors")?.getattr(category)?;
            PyErr::warn(py, &category, &CString::new(text.replace('\0', "\\0"))?, 1)?;
        }
        Ok(())
    }
}

/// Some threads, with what they were started with.
struct Job {
    resources: Resources,
    context: Context,
    listener: Listener,
}

impl Job {
    /// Takes an idle job that fits the settings in force, or starts one.
    fn take(py: Python) -> PyResult<Self> {
        let resources = settings::resources(py)?;
        let mut idle = lock(&IDLE);
        if let Some(at) = idle.iter().rposition(|job| job.resources == resources) {
            return Ok(idle.remove(at));
        }
        drop(idle);

        // joblib shares the cores among its processes through this variable.
        let shared = || std::env::var("OMP_NUM_THREADS").ok()?.parse().ok();
        let listener = Listener::default();
        let threads = resources.threads.or_else(shared).unwrap_or(0);
        let mut builder = Context::builder().threads(threads).client(listener.clone());
        for (name, &value) in &resources.limits {
            builder = builder.limit(name, value);
        }
        Ok(Self { resources, context: builder.build().map_err(raised)?, listener })
    }

    /// Passes on what the job has said, and keeps its threads for a later call.
    fn finish(self, py: Python) -> PyResult<()> {
        let printed = pass_on_output(py);
        let warned = self.listener.warn(py);
        self.context.resume();
        let mut idle = lock(&IDLE);
        if idle.len() == MOST_IDLE {
            idle.remove(0);
        }
        idle.push(self);
        printed.and(warned)
    }
}

/// Does some work without the GIL. Ctrl-C stops it, and so does the limit on memory.
pub fn run<T: Send, E: Into<Failure>>(
    py: Python,
    work: impl FnOnce() -> Result<T, E> + Send,
) -> PyResult<T> {
    let job = Job::take(py)?;
    let context = &job.context;
    let mut interruption = None;
    let result = py.detach(|| {
        let mut memory = None;
        let watch = || {
            if let Some(memory) = memory.get_or_insert_with(|| MemoryWatch::new(context)) {
                memory.look();
            }
            let looked =
                Python::try_attach(|py| pass_on_output(py).and_then(|()| py.check_signals()));
            if let Some(Err(error)) = looked {
                context.cancel();
                interruption = Some(error);
            }
        };
        // A text that was being printed when the job stopped is cut short, so it must not be used.
        let checked = || {
            let value = work().map_err(Into::into)?;
            context.check()?;
            Ok::<_, Failure>(value)
        };
        context.run_watched(checked, watch)
    });
    let finished = job.finish(py);
    interruption.map_or(finished, Err)?;
    Ok(result?)
}

/// Does as [`run`] does, for work that uses one thread and is expected to take microseconds. It is
/// tried on this thread first, and starts again on another if it proves long.
pub fn run_briefly<T: Send>(py: Python, work: impl Fn() -> wfst::Result<T> + Sync) -> PyResult<T> {
    let job = Job::take(py)?;
    let (result, is_cut_short) =
        py.detach(|| (job.context.run_here(BRIEF, &work), job.context.check().is_err()));
    job.finish(py)?;
    if is_cut_short { run(py, &work) } else { result.map_err(raised) }
}

/// Forgets the idle jobs, whose threads a child process does not have.
#[pyfunction]
pub fn after_fork() {
    std::mem::forget(std::mem::take(&mut *lock(&IDLE)));
}
