//! The examples and the code in the manual print what they say that they print.

use std::path::PathBuf;
use std::process::Command;

use wfst::{Fallback, Interpreter, Settings, Value};

use crate::support::{Folder, Outcome, finish, list, root};

fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let all = root().join(folder).read_dir().unwrap().map(|entry| entry.unwrap().path());
    all.filter(|path| path.extension().is_some_and(|own| own == extension)).collect()
}

/// The text after each `#=>`.
fn promised(code: &str) -> String {
    code.lines()
        .filter_map(|line| Some(line.split_once("#=> ")?.1.trim_end()))
        .collect::<Vec<_>>()
        .join("\n")
}

/// The README first.
fn pages() -> Vec<String> {
    [root().join("README.md")]
        .into_iter()
        .chain(files("docs", "md"))
        .map(|path| std::fs::read_to_string(path).unwrap())
        .collect()
}

fn inside(page: &str, language: &str) -> Vec<String> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| Some(block.strip_prefix(language)?.strip_prefix('\n')?.to_owned()))
        .collect()
}

fn blocks(language: &str) -> Vec<String> {
    pages().iter().flat_map(|page| inside(page, language)).collect()
}

/// A scratch folder that has the examples, as the program writes them.
fn with_examples() -> Folder {
    let folder = Folder::new();
    folder.run(&["examples", "--into", "examples"]);
    folder
}

#[cfg(unix)]
fn shell(folder: &Folder, commands: &str) -> Outcome {
    let program = std::path::Path::new(env!("CARGO_BIN_EXE_wfst"));
    let search_path =
        format!("{}:{}", program.parent().unwrap().display(), std::env::var("PATH").unwrap());
    finish(
        Command::new("sh")
            .args(["-c", commands])
            .current_dir(folder.path(""))
            .env("PATH", search_path),
    )
}

#[cfg(unix)]
#[test]
fn examples() {
    let examples = files("examples", "wfst");
    let folder = with_examples();
    assert!(examples.len() >= 14);
    for path in examples.into_iter().chain([root().join("examples/normalizer/main.wfst")]) {
        let file = path.strip_prefix(root().join("examples")).unwrap().to_str().unwrap();
        let name = file.trim_end_matches(".wfst");
        let code = std::fs::read_to_string(&path).unwrap();
        // A lesson of the course needs no other file.
        let is_lesson = name.starts_with(|first: char| first.is_ascii_digit());
        let outcome = if is_lesson {
            shell(&folder, &format!("wfst examples {} | wfst run -", &name[..2]))
        } else {
            shell(&folder, &format!("wfst run examples/{file}"))
        };
        assert_eq!(outcome.status, 0, "{name}: {}", outcome.errors);
        assert_eq!(outcome.output.trim_end(), promised(&code), "{name}");
        assert!(folder.run(&["examples"]).contains(name));
        assert_eq!(folder.run(&["examples", if is_lesson { &name[3..] } else { name }]), code);
        for command in code.lines().filter_map(|line| line.strip_prefix("#   $ ")) {
            let outcome = shell(&folder, command);
            assert!(
                outcome.status == 0 && !outcome.errors.contains("no result"),
                "{command}: {}",
                outcome.errors
            );
        }
    }
    folder.write("examples/05-semirings.wfst", "mine").fails(
        &["examples", "--into", "examples"],
        1,
        "differs from the example",
    );
}

#[test]
fn scripts_in_the_manual() {
    let scripts = blocks("wfst");
    let folder = with_examples();
    assert!(scripts.len() >= 100);
    let is_wrong = |code: &String| {
        let outcome = folder.write("script.wfst", code).attempt(&["run", "script.wfst"]);
        (outcome.status != 0 || outcome.output.trim_end() != promised(code))
            .then(|| format!("{code}{}{}\n", outcome.output, outcome.errors))
    };
    let wrong: String = scripts.iter().filter_map(is_wrong).collect();
    assert!(wrong.is_empty(), "{wrong}");
}

/// In a `console` block, each line that starts with `$ ` is a command, and the others are its
/// standard output. A page's blocks run in one folder, in which a script whose first line is `#
/// NAME.wfst` has been saved.
#[cfg(unix)]
#[test]
fn commands_in_the_manual() {
    assert!(blocks("console").len() >= 10);
    for page in pages() {
        let folder = with_examples();
        for script in inside(&page, "wfst") {
            script
                .lines()
                .next()
                .and_then(|line| line.strip_prefix("# "))
                .filter(|name| name.ends_with(".wfst"))
                .map(|name| folder.write(name, &script));
        }
        for block in inside(&page, "console") {
            let (commands, output): (Vec<&str>, Vec<&str>) =
                block.lines().partition(|line| line.starts_with("$ "));
            let outcome = shell(
                &folder,
                &commands.iter().map(|line| &line[2..]).collect::<Vec<_>>().join("\n"),
            );
            assert_eq!(
                outcome.output.lines().collect::<Vec<_>>(),
                output,
                "{block}{}",
                outcome.errors
            );
        }
    }
}

/// `WFST_BLESS=1 cargo test is_current` writes these files anew.
fn assert_current(name: &str, contents: &str) {
    if std::env::var_os("WFST_BLESS").is_some() {
        std::fs::write(root().join(name), contents).unwrap();
    }
    assert!(
        std::fs::read_to_string(root().join(name)).unwrap() == contents,
        "{name} is out of date"
    );
}

#[test]
fn the_library_reference_is_current() {
    let mut page = String::from(
        "# Library reference\n\nEvery name that a script starts with. This page is generated from the help texts, which `wfst info NAME` and the REPL's\n`:help NAME` also print. `?` marks an argument that may be left out. The examples' files come from `wfst examples --into examples`.\n",
    );
    for section in Interpreter::new(Settings::default(), std::io::sink())
        .library()
        .chunk_by(|a, b| a.section == b.section)
    {
        page += &format!("\n## {}\n", section[0].section);
        for entry in section {
            assert!(
                !entry.help.is_empty() && entry.example.contains("#=>"),
                "{} lacks a help text or an example",
                entry.signature
            );
            page += &format!(
                "\n### `{}`\n{}\n```wfst\n{}\n```\n",
                entry.signature, entry.help, entry.example
            );
        }
    }
    assert_current("docs/library.md", &page);
}

/// Returns the Python type of a constant of the library.
fn python_type(value: &Value) -> &'static str {
    match value {
        Value::Machine(_) => "Machine",
        Value::Text(text) if text.has_words() => "tuple[str, ...]",
        Value::Text(_) => "str",
        Value::Number(_) => "float",
        _ => "Any",
    }
}

#[test]
fn the_python_stub_is_current() {
    let mut stub = String::from(
        "# The library's names, for type checkers and editors. `WFST_BLESS=1 cargo test is_current` \
         writes this file.\nfrom typing import Any\n\nfrom ._native import Machine\n\
         from ._types import Value\n",
    );
    let package = std::fs::read_to_string(root().join("python/wfst/__init__.py")).unwrap();
    let mut interpreter = Interpreter::new(Settings::default(), std::io::sink());
    for entry in interpreter.library() {
        let name = entry.signature.split('(').next().unwrap();
        // The package has its own form of a few functions.
        if package.contains(&format!(" as {name}\n")) {
            continue;
        }
        let help = entry.help.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\n    ");
        let value = interpreter.get(Some(name)).unwrap();
        // Python reserves this word.
        let name = if name == "yield" { "yield_" } else { name };
        let Value::Function(function) = &value else {
            stub += &format!("\n{name}: {}\n\"\"\"{help}\"\"\"\n", python_type(&value));
            continue;
        };
        let parameters =
            list(function.interface().parameters.iter().map(|own| match own.fallback {
                Fallback::Required => format!("{}: Value", own.name),
                _ => format!("{}: Value | None = ...", own.name),
            }));
        let parameters = &parameters[1..parameters.len() - 1];
        stub += &format!("\ndef {name}({parameters}) -> Any:\n    \"\"\"{help}\"\"\"\n");
    }
    assert_current("python/wfst/_library.pyi", &stub);
}

#[test]
fn each_picture_of_the_manual_is_current() {
    let folder = with_examples();
    folder.write("readme.wfst", &inside(&pages()[0], "wfst")[0]);
    let pictures: [(&str, &[&str]); 9] = [
        ("bigrams", &["readme.wfst", "--name", "T"]),
        ("transducer", &["examples/01-transducers.wfst"]),
        ("derivation", &["examples/09-telescope.wfst", "--name", "d"]),
        ("rewrite-rules", &["examples/09-telescope.wfst", "--name", "M"]),
        ("adjunction", &["examples/11-adjunction.wfst", "--name", "G"]),
        ("run", &["examples/16-pcfg.wfst", "--name", "d", "--view", "run"]),
        ("steps", &["examples/14-runs.wfst", "--name", "r", "--view", "steps"]),
        ("chart", &["examples/16-pcfg.wfst", "--name", "parses", "--view", "chart"]),
        ("heat-map", &["spectrum(5)", "examples/data/motif.train.fasta"]),
    ];
    for (name, arguments) in pictures {
        assert_current(
            &format!("docs/pictures/{name}.svg"),
            &folder.run(&[&["draw"], arguments].concat()),
        );
    }
}

#[test]
fn links_lead_somewhere() {
    let anchor = |heading: &str| {
        heading
            .trim_start_matches(['#', ' '])
            .to_lowercase()
            .replace(' ', "-")
            .replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    for path in files("docs", "md").into_iter().chain([root().join("README.md")]) {
        let prose: String = std::fs::read_to_string(&path).unwrap().split('`').step_by(2).collect();
        for link in prose
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next())
            .filter(|link| !link.starts_with("http"))
        {
            let (file, part) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_part = || {
                std::fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == part)
            };
            assert!(
                target.exists() && (part.is_empty() || has_part()),
                "{}: {link}",
                path.display()
            );
        }
    }
}
