//! What the names of scripts stand for.
//!
//! A function's body is bound to the definitions that were in force at its `let`, so a definition
//! is known by a number and may outlive its name. One that has lost its name is freed, unless a
//! function or an imported file still holds it.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Value;
use crate::compile::{GlobalId, Module, Scope};
use crate::syntax::ast::ExpressionId;

/// What a name stands for.
#[derive(Clone)]
pub enum Global {
    /// A value that its `let` has computed.
    Value(Value),
    /// An expression of the library, which has a value for each mode.
    Constant {
        /// Its name.
        name: Arc<str>,
        /// The file of the library that holds it.
        module: Arc<Module>,
        /// The expression.
        body: ExpressionId,
    },
    /// A value that has been freed, or that is not known because nothing runs.
    Absent,
}

/// One change of what a name stands for.
#[derive(Clone)]
struct Change {
    name: String,
    /// What the name stood for before.
    hidden: Option<GlobalId>,
}

/// How far the definitions had come at some moment.
#[derive(Clone, Copy)]
pub struct Mark {
    changes: usize,
    definitions: usize,
}

/// Every definition, and the names that are in force.
#[derive(Clone, Default)]
pub struct Globals {
    definitions: Vec<Global>,
    help_texts: FxHashMap<GlobalId, Arc<str>>,
    /// The names that are in force.
    pub scope: Scope,
    /// The changes of the scope that may still be undone, oldest first.
    changes: Vec<Change>,
    /// The definitions that can be reached without their names.
    held: FxHashSet<GlobalId>,
}

impl std::ops::Index<GlobalId> for Globals {
    type Output = Global;

    fn index(&self, id: GlobalId) -> &Global {
        &self.definitions[id.index()]
    }
}

impl Globals {
    /// Returns the number that the next definition will get.
    pub fn next_id(&self) -> GlobalId {
        GlobalId::at(self.definitions.len())
    }

    /// Adds a definition under a name.
    pub fn define(&mut self, name: &str, global: Global, help: Option<String>) -> GlobalId {
        let id = self.next_id();
        self.definitions.push(global);
        self.bind(name, id);
        if let Some(help) = help {
            self.help_texts.insert(id, help.into());
        }
        id
    }

    /// Makes a name stand for an earlier definition.
    pub fn bind(&mut self, name: &str, id: GlobalId) {
        let hidden = self.scope.insert(name.into(), id);
        self.changes.push(Change { name: name.into(), hidden });
    }

    /// Makes a name stand for nothing.
    pub fn unbind(&mut self, name: &str) {
        let hidden = self.scope.remove(name);
        self.changes.push(Change { name: name.into(), hidden });
    }

    /// Returns the `##` text of a definition.
    pub fn help(&self, id: GlobalId) -> &str {
        self.help_texts.get(&id).map_or("", Arc::as_ref)
    }

    /// Keeps some definitions even after they have lost their names.
    pub fn hold(&mut self, ids: impl IntoIterator<Item = GlobalId>) {
        self.held.extend(ids);
    }

    /// Returns the present moment.
    pub fn mark(&self) -> Mark {
        Mark { changes: self.changes.len(), definitions: self.definitions.len() }
    }

    /// Lists the names that have been defined since a moment.
    pub fn names_since(&self, mark: Mark) -> Vec<&str> {
        let changed = self.changes.iter().skip(mark.changes).map(|change| &*change.name);
        self.in_order(changed.filter(|name| self.scope.contains_key(*name)).collect())
    }

    /// Puts some names in the order of their definitions, each once.
    pub fn in_order<'a>(&self, mut names: Vec<&'a str>) -> Vec<&'a str> {
        names.sort_by_cached_key(|name| self.scope.get(*name));
        names.dedup();
        names
    }

    /// Gives each name the meaning that it had at a moment.
    pub fn restore_names(&mut self, mark: Mark) {
        for change in self.changes.drain(mark.changes.min(self.changes.len())..).rev() {
            match change.hidden {
                Some(hidden) => self.scope.insert(change.name, hidden),
                None => self.scope.remove(&change.name),
            };
        }
    }

    /// Goes back to a moment, and frees what has been defined since.
    pub fn roll_back(&mut self, mark: Mark) {
        self.restore_names(mark);
        for definition in self.definitions.iter_mut().skip(mark.definitions) {
            *definition = Global::Absent;
        }
    }

    /// Frees the definitions that nothing can reach. No earlier [`Mark`] may be used after this.
    pub fn free_hidden(&mut self) {
        for change in self.changes.drain(..) {
            if let Some(hidden) = change.hidden
                && !self.held.contains(&hidden)
            {
                self.definitions[hidden.index()] = Global::Absent;
                self.help_texts.remove(&hidden);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn define(globals: &mut Globals, name: &str) -> GlobalId {
        globals.define(name, Global::Value(Value::Bool(true)), None)
    }

    fn is_kept(globals: &Globals, id: GlobalId) -> bool {
        matches!(globals[id], Global::Value(Value::Bool(true)))
    }

    #[test]
    fn a_hidden_definition_is_freed_unless_it_is_held() {
        let mut globals = Globals::default();
        let [held, hidden, current] = ["x", "x", "x"].map(|name| define(&mut globals, name));
        globals.hold([held]);
        globals.free_hidden();
        assert_eq!([held, hidden, current].map(|id| is_kept(&globals, id)), [true, false, true]);
    }

    #[test]
    fn rolling_back_brings_back_the_hidden_names() {
        let mut globals = Globals::default();
        let first = define(&mut globals, "x");
        let mark = globals.mark();
        let later = ["y", "x"].map(|name| define(&mut globals, name));
        assert_eq!(globals.names_since(mark), ["y", "x"]);
        globals.roll_back(mark);
        assert_eq!(globals.scope, Scope::from_iter([("x".into(), first)]));
        assert!(is_kept(&globals, first) && !is_kept(&globals, later[1]));
    }
}
