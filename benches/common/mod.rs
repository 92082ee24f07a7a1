//! Timing the program as a whole process.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// The program to time: the one that Cargo built, unless the variable `WFST` names another.
pub fn wfst(arguments: &[&str]) -> Command {
    let mut command =
        Command::new(std::env::var("WFST").unwrap_or_else(|_| env!("CARGO_BIN_EXE_wfst").into()));
    command.args(arguments).stderr(Stdio::null());
    command
}

/// The least of up to five runs, in seconds; or `None` if a run fails or passes the limit.
pub fn seconds(arguments: &[&str], limit: f64) -> Option<f64> {
    let mut times = Vec::new();
    while times.len() < 5 && times.iter().sum::<f64>() < if times.len() < 3 { 2.5 } else { 0.6 } {
        let start = Instant::now();
        let mut child = wfst(arguments).stdout(Stdio::null()).spawn().expect("the program starts");
        let status = loop {
            match child.try_wait().expect("the child can be waited for") {
                Some(status) => break status,
                None if start.elapsed().as_secs_f64() > limit => _ = child.kill(),
                None => std::thread::sleep(Duration::from_micros(200)),
            }
        };
        times.push(status.success().then(|| start.elapsed().as_secs_f64())?);
    }
    times.into_iter().reduce(f64::min)
}

/// The arguments after `--`.
pub fn arguments() -> Vec<String> {
    std::env::args().skip(1).filter(|argument| argument != "--bench").collect()
}
