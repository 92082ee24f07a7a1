//! `wfst examples`.

use std::path::{Path, PathBuf};

use wfst::files::EXAMPLES;
use wfst::{Error, ErrorKind};

use crate::cli::terminal::print;
use crate::cli::{Result, failure};

#[derive(clap::Args)]
pub struct Arguments {
    /// The example to print: its number, or its name
    name: Option<String>,
    /// Write all the examples and their data into this folder
    #[arg(long, value_name = "FOLDER", conflicts_with = "name")]
    into: Option<PathBuf>,
}

/// Lists the examples, prints one, or copies all.
pub fn run(arguments: &Arguments) -> Result<()> {
    match (&arguments.name, &arguments.into) {
        (_, Some(folder)) => copy(folder),
        (Some(name), None) => Ok(print(find(name)?.trim_end())?),
        (None, None) => list(),
    }
}

fn list() -> Result<()> {
    for (file, text) in EXAMPLES {
        // Of a job in several files, only the main one is listed.
        if let Some(name) = file.strip_suffix(".wfst")
            && (!name.contains('/') || name.ends_with("/main"))
        {
            let title = text.lines().next().unwrap_or_default().trim_start_matches("# ");
            print(format!("{name:26} {title}"))?;
        }
    }
    Ok(print(
        "\nPrint one with `wfst examples 1`, run it with `wfst examples 1 | wfst run -`, or copy \
         all with `wfst examples --into FOLDER`. Those without a number read files, so run them \
         from such a copy.",
    )?)
}

/// Returns the text of the example with this file name, number or title.
fn find(wanted: &str) -> Result<&'static str> {
    let mut titles = Vec::new();
    for &(file, text) in EXAMPLES {
        let stem = file.trim_end_matches(".wfst");
        let (number, title) = stem.split_once('-').unwrap_or((stem, stem));
        let names = [file, stem, number, number.trim_start_matches('0'), title];
        if names.iter().any(|name| name.eq_ignore_ascii_case(wanted)) {
            return Ok(text);
        }
        titles.push(title);
    }
    Err(failure(format!("there is no example `{wanted}`"))
        .with_hint("`wfst examples` lists them")
        .suggesting(wanted, titles))
}

/// Writes all the files into a folder. One that the user has changed is never replaced.
fn copy(folder: &Path) -> Result<()> {
    for (name, text) in EXAMPLES {
        let path = folder.join(name);
        if path.exists() && !std::fs::read(&path).is_ok_and(|held| held == text.as_bytes()) {
            let error = Error::new(ErrorKind::Io, "this exists, and differs from the example");
            return Err(error.with_hint("choose another folder").in_file(&path).into());
        }
    }
    for (name, text) in EXAMPLES {
        let path = folder.join(name);
        std::fs::create_dir_all(path.parent().unwrap_or(folder))
            .map_err(|error| Error::from(error).in_file(&path))?;
        wfst::files::write(&path, text.as_bytes())?;
    }
    Ok(())
}
