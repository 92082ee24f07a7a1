//! The examples and the code in the manual print what they say that they print.

use std::path::PathBuf;
use std::process::Command;

use crate::support::{Folder, Script, finish, root};

fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let all = root().join(folder).read_dir().unwrap().map(|entry| entry.unwrap().path());
    all.filter(|path| path.extension().is_some_and(|own| own == extension)).collect()
}

/// The text after each `#=>`.
fn promised(code: &str) -> String {
    code.lines().filter_map(|line| Some(line.split_once("#=> ")?.1.trim_end())).collect::<Vec<_>>().join("\n")
}

fn blocks(language: &str) -> Vec<String> {
    let pages = files("docs", "md")
        .into_iter()
        .chain([root().join("README.md")])
        .map(|path| std::fs::read_to_string(path).unwrap());
    let inside = |page: String| {
        page.split("```")
            .skip(1)
            .step_by(2)
            .filter_map(|block| Some(block.strip_prefix(language)?.strip_prefix('\n')?.to_owned()))
            .collect::<Vec<_>>()
    };
    pages.flat_map(inside).collect()
}

#[test]
fn examples() {
    let examples = files("examples", "wfst");
    assert!(examples.len() >= 3);
    for path in examples {
        let wanted = promised(&std::fs::read_to_string(&path).unwrap());
        assert_eq!(Folder::new().run(&["run", path.to_str().unwrap()]).trim_end(), wanted, "{}", path.display());
    }
}

#[test]
fn scripts_in_the_manual() {
    let scripts = blocks("wfst");
    assert!(scripts.len() >= 8);
    scripts.iter().for_each(|code| Script::new("").expect(code, promised(code)));
}

/// In a `console` block, each line that starts with `$ ` is a command, and the others are their standard output.
#[cfg(unix)]
#[test]
fn commands_in_the_manual() {
    let program = std::path::Path::new(env!("CARGO_BIN_EXE_wfst"));
    let search_path = format!("{}:{}", program.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let consoles = blocks("console");
    assert!(consoles.len() >= 4);
    for block in consoles {
        let folder = Folder::new();
        std::os::unix::fs::symlink(root().join("examples"), folder.path("examples")).unwrap();
        let (commands, output): (Vec<&str>, Vec<&str>) = block.lines().partition(|line| line.starts_with("$ "));
        let commands: Vec<&str> = commands.iter().map(|line| &line[2..]).collect();
        let outcome = finish(
            Command::new("sh")
                .args(["-c", &commands.join("\n")])
                .current_dir(folder.path(""))
                .env("PATH", &search_path),
        );
        assert_eq!(outcome.output.lines().collect::<Vec<_>>(), output, "{block}{}", outcome.errors);
    }
}

/// `WFST_BLESS=1 cargo test library_reference` writes the page anew.
#[test]
fn the_library_reference_is_current() {
    let mut page = String::from(
        "# Library reference\n\nEvery name that a script starts with. This page is generated from the help texts; `wfst info NAME` prints one.\n",
    );
    for entry in wfst::Interpreter::new(wfst::Settings::default(), std::io::sink()).library() {
        assert!(!entry.help.is_empty(), "{} has no help text", entry.signature);
        page += &format!("\n### `{}`\n{}\n", entry.signature, entry.help);
    }
    let path = root().join("docs/library.md");
    if std::env::var_os("WFST_BLESS").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == page, "docs/library.md is out of date");
}
