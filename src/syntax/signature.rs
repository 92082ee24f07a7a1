//! The names of a function and of its parameters, which say how it can be called.

use std::fmt;

use super::Diagnostic;
use crate::base::{counted, listed};

/// What happens to a parameter that a call leaves out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fallback {
    /// The call is an error.
    Required,
    /// The function does without it.
    Optional,
    /// It gets the value of this code.
    Written(String),
}

/// A parameter of a function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name.
    pub name: String,
    /// What happens if it is left out.
    pub fallback: Fallback,
}

/// A function's name and parameters. It prints as `f(n, λ = 0.5, k?)`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Signature {
    /// The function's name.
    pub name: String,
    /// Its parameters, with those that are required first.
    pub parameters: Vec<Parameter>,
}

impl Signature {
    /// Starts with no parameter.
    pub(crate) fn new(name: &str) -> Self {
        Self { name: name.into(), parameters: Vec::new() }
    }

    /// Reads a signature as it prints. No default in it may hold a comma.
    pub(crate) fn parse(text: &str) -> Self {
        let (name, parameters) = text.trim_end_matches(')').split_once('(').unwrap_or((text, ""));
        let mut signature = Self::new(name);
        for parameter in parameters.split(", ") {
            match (parameter.split_once(" = "), parameter.strip_suffix('?')) {
                (Some((name, default)), _) => {
                    signature.add(name, Fallback::Written(default.into()))
                }
                (None, Some(name)) => signature.add(name, Fallback::Optional),
                (None, None) => signature.add(parameter, Fallback::Required),
            }
        }
        signature
    }

    /// Adds a last parameter.
    pub(crate) fn add(&mut self, name: &str, fallback: Fallback) {
        self.parameters.push(Parameter { name: name.into(), fallback });
    }

    /// Returns the position of a parameter.
    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.parameters.iter().position(|parameter| parameter.name == name)
    }

    /// Returns the number of the parameters that must be given.
    pub(crate) fn required(&self) -> usize {
        self.parameters.iter().take_while(|own| own.fallback == Fallback::Required).count()
    }

    /// Puts each argument of a call in the place of its parameter, and fails if they do not fit.
    pub(crate) fn arrange<'a, T>(
        &self,
        arguments: impl ExactSizeIterator<Item = (Option<&'a str>, T)>,
    ) -> Result<Vec<Option<T>>, Diagnostic> {
        let count = arguments.len();
        let mut places = Vec::with_capacity(self.parameters.len());
        places.resize_with(self.parameters.len(), || None);
        let mut has_names = false;
        for (at, (name, argument)) in arguments.enumerate() {
            let place = match name {
                Some(name) => self.position(name).ok_or_else(|| self.lacks(name))?,
                None if has_names => {
                    return Err(Diagnostic::new("an argument without a name follows a named one"));
                }
                None if at >= places.len() => return Err(self.miscounted(count)),
                None => at,
            };
            has_names |= name.is_some();
            if places[place].replace(argument).is_some() {
                let name = &self.parameters[place].name;
                return Err(Diagnostic::new(format!("`{self}` is given `{name}` twice")));
            }
        }
        match places[..self.required()].iter().position(Option::is_none) {
            None => Ok(places),
            Some(_) if !has_names => Err(self.miscounted(count)),
            Some(at) => {
                Err(Diagnostic::new(format!("`{self}` needs `{}`", self.parameters[at].name)))
            }
        }
    }

    /// Makes the error for an argument whose name is no parameter's.
    fn lacks(&self, name: &str) -> Diagnostic {
        let names: Vec<String> = self.parameters.iter().map(|own| own.name.clone()).collect();
        Diagnostic::new(format!("`{}` has no parameter `{name}`", self.name))
            .with_hint(format!("it takes {}; equality is `==`", listed(&names)))
            .suggesting(name, names.iter().map(String::as_str))
    }

    /// Makes the error for a call with too few or too many arguments.
    fn miscounted(&self, given: usize) -> Diagnostic {
        let mut taken = counted(self.parameters.len(), "argument");
        if self.required() < self.parameters.len() {
            taken = format!("{} to {taken}", self.required());
        }
        Diagnostic::new(format!("`{self}` takes {taken}, but got {given}"))
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = &self.name;
        match &self.fallback {
            Fallback::Required => f.write_str(name),
            Fallback::Optional => write!(f, "{name}?"),
            Fallback::Written(default) => write!(f, "{name} = {default}"),
        }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parameters: Vec<String> = self.parameters.iter().map(Parameter::to_string).collect();
        write!(f, "{}({})", self.name, parameters.join(", "))
    }
}
