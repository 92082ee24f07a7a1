//! What every script starts with: the built-in functions and the standard library.

use std::path::PathBuf;

use super::interpreter::{Global, Source};
use super::value::{Callee, Function};
use super::{Interpreter, Value, builtins};
use crate::compile::GlobalId;
use crate::weight::Number;

/// The title, the name and the text of each.
const FILES: [(&str, &str, &str); 3] = [
    ("Constants", "stdlib/core.wfst", include_str!("../../stdlib/core.wfst")),
    ("Text and rules", "stdlib/strings.wfst", include_str!("../../stdlib/strings.wfst")),
    ("Kernels", "stdlib/kernels.wfst", include_str!("../../stdlib/kernels.wfst")),
];

/// What starts a line of a help text that belongs to its example.
const EXAMPLE_MARK: &str = "> ";

/// A defined name, with its help text.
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

impl Interpreter {
    pub(super) fn load_library(&mut self) {
        for (title, builtins) in builtins::ALL {
            self.sections.push((self.globals.len(), title));
            for builtin in builtins {
                let help = builtin
                    .example
                    .lines()
                    .fold(builtin.help.to_owned(), |help, line| help + "\n" + EXAMPLE_MARK + line);
                self.define(
                    builtin.name(),
                    Global::Value(Value::Function(Function(Callee::Builtin(builtin)))),
                    Some(help),
                );
            }
        }
        for (at, (title, name, text)) in FILES.into_iter().enumerate() {
            self.sections.push((self.globals.len(), title));
            if at == 0 {
                let help = "Infinity: the zero of `tropical` and `log`.\n> print min(3, inf) #=> 3";
                self.define("inf", Global::Value(Value::Number(Number::INFINITY)), Some(help.into()));
            }
            let source = Source { name: name.into(), text: text.into(), lines_before: 0, is_library: true };
            self.run_source(source, PathBuf::new()).expect("the library only defines names, and tests run it");
        }
        self.sections.push((self.globals.len(), ""));
        self.scope.retain(|name, _| !name.starts_with('_'));
        self.library = self.scope.clone();
        (self.last_defined, self.bindings) = (None, Vec::new());
    }

    /// The built-in functions and the standard library, in order of definition.
    pub fn library(&self) -> Vec<Entry> {
        let mut names: Vec<_> = self.library.iter().map(|(name, id)| (*id, name)).collect();
        names.sort();
        names.into_iter().map(|(id, name)| self.entry_of(name, id)).collect()
    }

    /// That of a name, or without one that of the last `let`. The help is the `##` text above the `let`.
    pub fn entry(&self, name: Option<&str>) -> Option<Entry> {
        let name = name.or(self.last_defined.as_deref())?;
        Some(self.entry_of(name, *self.scope.get(name)?))
    }

    fn entry_of(&self, name: &str, id: GlobalId) -> Entry {
        let lines = || self.help_texts.get(&id).into_iter().flat_map(|text| text.lines());
        Entry {
            signature: if let Global::Value(Value::Function(function)) = &self.globals[id.index()] {
                function.signature()
            } else {
                name.into()
            },
            help: lines().filter(|line| !line.starts_with(EXAMPLE_MARK)).collect::<Vec<_>>().join("\n"),
            example: lines().filter_map(|line| line.strip_prefix(EXAMPLE_MARK)).collect::<Vec<_>>().join("\n"),
            section: self.sections.iter().rfind(|(first, _)| *first <= id.index()).map_or("", |(_, title)| title),
        }
    }
}
