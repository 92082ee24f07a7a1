//! Runs two jobs in one process, and cancels one of them while the other goes on.
//!
//! Run it with `cargo run --example two_jobs`.

use std::io::Write;
use std::sync::Barrier;

use wfst::{Context, Data, Gram, GramOptions, Interpreter, Machine, Settings};

type Failure = Box<dyn std::error::Error>;

fn main() -> Result<(), Failure> {
    report(&mut std::io::stdout())
}

/// Adds up a Gram matrix. Once its first rows are there, it waits twice for the other threads.
fn sum_matrix(kernel: &Machine, data: &Data, meeting: &Barrier) -> wfst::Result<f64> {
    let gram = Gram::new(kernel, data, None, GramOptions::default())?;
    let mut sum = 0.0;
    let mut has_met = false;
    gram.stream(0..gram.height(), |rows| {
        if !has_met {
            meeting.wait();
            meeting.wait();
            has_met = true;
        }
        sum += rows.iter().sum::<f64>();
        Ok(())
    })?;
    Ok(sum)
}

/// Starts both jobs, cancels the first when both are under way, and writes how each ended.
pub fn report(output: &mut impl Write) -> Result<(), Failure> {
    let kernel = Interpreter::new(Settings::default(), std::io::sink()).machine("spectrum(2)")?;
    let data = Data::new(vec!["abab"; 4_000]);
    let jobs = [Context::builder().threads(1).build()?, Context::builder().threads(1).build()?];
    let meeting = Barrier::new(jobs.len() + 1);

    std::thread::scope(|scope| {
        let mut threads = Vec::new();
        for job in &jobs {
            threads.push(scope.spawn(|| job.run(|| sum_matrix(&kernel, &data, &meeting))));
        }
        meeting.wait();
        jobs[0].cancel();
        meeting.wait();
        for thread in threads {
            match thread.join().map_err(|_| "a job has panicked")? {
                Ok(sum) => writeln!(output, "the sum is {sum}")?,
                Err(error) => writeln!(output, "{:?}", error.kind())?,
            }
        }
        Ok(())
    })
}
