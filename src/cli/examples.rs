//! `wfst examples`.

use std::path::{Path, PathBuf};

use super::{Result, print};
use crate::format::{self, Fault};
use crate::syntax::Diagnostic;

/// Each file under `examples/`, with its text.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/examples.rs"));

#[derive(clap::Args)]
pub struct Arguments {
    /// The example to print: its number, or its name
    name: Option<String>,
    /// Write all the examples and their data into this folder
    #[arg(long, value_name = "FOLDER", conflicts_with = "name")]
    into: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    match (&arguments.name, &arguments.into) {
        (_, Some(folder)) => copy(folder),
        (Some(name), _) => print(find(name)?.trim_end()),
        _ => {
            for (name, text) in FILES.iter().filter(|(name, _)| name.ends_with(".wfst")) {
                print(format!(
                    "{:26} {}",
                    name.trim_end_matches(".wfst"),
                    text.lines().next().unwrap_or_default().trim_start_matches("# ")
                ))?;
            }
            print(
                "\nPrint one with `wfst examples 1`, run it with `wfst examples 1 | wfst run -`, or copy all with `wfst examples --into FOLDER`.",
            )
        }
    }
}

fn find(wanted: &str) -> Result<&'static str> {
    let names = |file: &'static str| {
        let stem = file.trim_end_matches(".wfst");
        let (number, words) = stem.split_once('-').unwrap_or((stem, stem));
        [file, stem, number, number.trim_start_matches('0'), words]
    };
    let found = FILES.iter().find(|(file, _)| names(file).iter().any(|name| name.eq_ignore_ascii_case(wanted)));
    found.map(|(_, text)| *text).ok_or_else(|| {
        Diagnostic::new(format!("there is no example `{wanted}`"))
            .with_hint("`wfst examples` lists them")
            .suggesting(wanted, FILES.iter().map(|(file, _)| names(file)[4]))
    })
}

/// A file that the user has changed is never replaced.
fn copy(folder: &Path) -> Result<()> {
    let files = || FILES.iter().map(|(name, text)| (folder.join(name), text.as_bytes()));
    if let Some((path, _)) =
        files().find(|(path, text)| path.exists() && std::fs::read(path).ok().as_deref() != Some(text))
    {
        return Err(Fault::new("this exists, and differs from the example")
            .hint("choose another folder")
            .in_file(&path)
            .into());
    }
    for (path, text) in files() {
        std::fs::create_dir_all(path.parent().unwrap_or(folder)).map_err(|error| Fault::from(error).in_file(&path))?;
        format::write(&path, text)?;
    }
    Ok(())
}
