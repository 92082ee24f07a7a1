//! What every script starts with: the built-in functions and the standard library.

use std::path::PathBuf;

use super::interpreter::{Global, Source};
use super::value::{Callee, Function};
use super::{Interpreter, Value, builtins};
use crate::weight::Number;

const FILES: [(&str, &str); 3] = [
    ("stdlib/core.wfst", include_str!("../../stdlib/core.wfst")),
    ("stdlib/strings.wfst", include_str!("../../stdlib/strings.wfst")),
    ("stdlib/kernels.wfst", include_str!("../../stdlib/kernels.wfst")),
];

/// A name of the library.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The name and, for a function, its parameters.
    pub signature: String,
    /// What it is or does.
    pub help: String,
}

impl Interpreter {
    pub(super) fn load_library(&mut self) {
        for builtin in builtins::all() {
            let function = Value::Function(Function(Callee::Builtin(builtin)));
            self.define(builtin.name(), Global::Value(function), Some(builtin.help.into()));
        }
        self.define(
            "inf",
            Global::Value(Value::Number(Number::INFINITY)),
            Some("Infinity: the zero of `tropical` and `log`.".into()),
        );
        for (name, text) in FILES {
            let source = Source { name: name.into(), text: text.into(), is_library: true };
            self.run_source(source, PathBuf::new()).expect("the library only defines names, and tests run it");
        }
        self.scope.retain(|name, _| !name.starts_with('_'));
        self.library = self.scope.clone();
        self.forget_last_definition();
    }

    /// The built-in functions and the standard library, in order of definition.
    pub fn library(&self) -> Vec<Entry> {
        let mut names: Vec<_> = self.library.iter().map(|(name, id)| (*id, name)).collect();
        names.sort();
        let entry = |(id, name): (crate::compile::GlobalId, &String)| Entry {
            signature: if let Global::Value(Value::Function(function)) = &self.globals[id.index()] {
                function.signature()
            } else {
                name.clone()
            },
            help: self.help_texts.get(&id).cloned().unwrap_or_default(),
        };
        names.into_iter().map(entry).collect()
    }
}
