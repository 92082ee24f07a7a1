//! What every script starts with: the built-in functions and the standard library.

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use super::globals::{Global, Globals};
use super::interpreter::Source;
use super::{Function, Interpreter, Settings, Value, builtins};
use crate::compile::{GlobalId, Scope};
use crate::weight::Number;

/// A file of the standard library.
struct LibraryFile {
    /// The title of its part of the manual.
    title: &'static str,
    name: &'static str,
    text: &'static str,
}

/// The files of the standard library, each of which uses only those before it.
const FILES: [LibraryFile; 4] = [
    LibraryFile {
        title: "Constants",
        name: "stdlib/core.wfst",
        text: include_str!("../../stdlib/core.wfst"),
    },
    LibraryFile {
        title: "More on lists",
        name: "stdlib/lists.wfst",
        text: include_str!("../../stdlib/lists.wfst"),
    },
    LibraryFile {
        title: "Text and rules",
        name: "stdlib/strings.wfst",
        text: include_str!("../../stdlib/strings.wfst"),
    },
    LibraryFile {
        title: "Kernels",
        name: "stdlib/kernels.wfst",
        text: include_str!("../../stdlib/kernels.wfst"),
    },
];

/// What starts a line of a help text that belongs to its example.
const EXAMPLE_MARK: &str = "> ";

/// A defined name, with its help text. It prints as `:help` shows it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Entry {
    /// The name and, for a function, its parameters.
    pub signature: String,
    /// What it is or does.
    pub help: String,
    /// Code that uses it, in which `#=>` comes before what is printed.
    pub example: String,
    /// The title of its part of the library; empty for a script's own name.
    pub section: &'static str,
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.signature)?;
        for line in self.help.lines() {
            write!(f, "\n  {line}")?;
        }
        if !self.example.is_empty() {
            f.write_str("\n  Example:")?;
        }
        for line in self.example.lines() {
            write!(f, "\n    {line}")?;
        }
        Ok(())
    }
}

/// The built-in functions and the standard library. They are read once for the process, so a new
/// interpreter costs microseconds.
#[derive(Default)]
pub struct Library {
    /// The files of the standard library.
    pub(super) sources: Vec<Arc<Source>>,
    /// The definitions.
    pub(super) globals: Globals,
    /// The first definition of each part, and its title.
    sections: Vec<(GlobalId, &'static str)>,
}

impl Library {
    /// The number of the interpreter that defines the library. Every other starts as a copy of it,
    /// and so can call its functions.
    pub const OWNER: usize = 0;

    /// Returns the one library.
    pub fn shared() -> Arc<Self> {
        static SHARED: LazyLock<Arc<Library>> = LazyLock::new(|| {
            let output = Box::new(std::io::sink());
            let empty = Interpreter::starting_with(
                Arc::default(),
                Library::OWNER,
                Settings::default(),
                output,
            );
            Arc::new(empty.into_library())
        });
        SHARED.clone()
    }

    /// Returns the names that every script starts with.
    pub fn names(&self) -> &Scope {
        &self.globals.scope
    }
}

impl Interpreter {
    /// Defines all that a script starts with.
    fn into_library(mut self) -> Library {
        let mut sections = Vec::new();
        for (title, builtins) in builtins::ALL {
            sections.push((self.globals.next_id(), title));
            for builtin in builtins {
                let mut help = builtin.help.to_owned();
                for line in builtin.example.lines() {
                    help.extend(["\n", EXAMPLE_MARK, line]);
                }
                let function = Function::builtin(builtin);
                let name = function.interface().name.clone();
                self.globals.define(&name, Global::Value(Value::Function(function)), Some(help));
            }
        }
        for (at, file) in FILES.iter().enumerate() {
            sections.push((self.globals.next_id(), file.title));
            // No expression gives this constant.
            if at == 0 {
                let help = "Infinity: the zero of `tropical` and `log`.\n> print min(3, inf) #=> 3";
                self.globals.define(
                    "inf",
                    Global::Value(Number::INFINITY.into()),
                    Some(help.into()),
                );
            }
            let source = Source {
                name: file.name.into(),
                text: file.text.into(),
                lines_before: 0,
                is_library: true,
            };
            self.run_source(source, PathBuf::new())
                .expect("the library only defines names, and tests run it");
        }
        sections.push((self.globals.next_id(), ""));
        self.globals.scope.retain(|name, _| !name.starts_with('_'));
        self.globals.hold(self.globals.scope.clone().into_values());
        Library { sources: self.sources, globals: self.globals, sections }
    }

    /// Lists the built-in functions and the standard library, in order of definition.
    pub fn library(&self) -> Vec<Entry> {
        let mut names: Vec<_> = self.library.names().iter().map(|(name, id)| (*id, name)).collect();
        names.sort();
        names.into_iter().map(|(id, name)| self.entry_of(name, id)).collect()
    }

    /// Returns the entry of a name, or without one that of the last `let`. The help is the `##`
    /// text above the `let`.
    pub fn entry(&self, name: Option<&str>) -> Option<Entry> {
        let name = name.or(self.last_defined.as_deref())?;
        Some(self.entry_of(name, *self.globals.scope.get(name)?))
    }

    /// Returns the entry of a definition, under some name.
    pub(super) fn entry_of(&self, name: &str, id: GlobalId) -> Entry {
        let mut help = Vec::new();
        let mut example = Vec::new();
        for line in self.globals.help(id).lines() {
            match line.strip_prefix(EXAMPLE_MARK) {
                Some(code) => example.push(code),
                None => help.push(line),
            }
        }
        let signature = match &self.globals[id] {
            Global::Value(Value::Function(function)) => function.signature(),
            _ => name.into(),
        };
        let section = self
            .library
            .sections
            .iter()
            .rfind(|(first, _)| *first <= id)
            .map_or("", |(_, title)| title);
        Entry { signature, help: help.join("\n"), example: example.join("\n"), section }
    }
}
