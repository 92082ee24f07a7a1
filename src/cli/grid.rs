//! The kernels that `wfst svm cv` and `wfst align` choose among.

use wfst::{Candidate, Fallback, Limit, Parameter, Value};

use crate::cli::session::Session;
use crate::cli::spec::Spec;
use crate::cli::{Result, failure, usage};

/// A SPEC with names that it leaves open.
#[derive(clap::Args)]
pub struct Grid {
    #[command(flatten)]
    spec: Spec,
    /// A name that SPEC leaves open, and its values: k=3..6, or λ=0.5,0.8. Give it once for each
    /// name, and all combinations are tried
    #[arg(long = "param", value_name = "NAME=VALUES")]
    parameters: Vec<String>,
}

/// One value for each name that a SPEC leaves open.
type Setting<'a> = Vec<(&'a str, Value)>;

impl Grid {
    /// Lists a kernel for each combination of the parameters' values, and for each element if SPEC
    /// is a list.
    pub fn candidates(&self, session: &mut Session) -> Result<Vec<Candidate>> {
        let mut candidates = Vec::new();
        for setting in self.settings(session)? {
            let value = self.value_with(&setting, session)?;
            let members = value.members();
            for (at, member) in members.iter().enumerate() {
                let mut words: Vec<String> = setting
                    .iter()
                    .map(|(name, value)| format!("{name}={}", value.quoted()))
                    .collect();
                if members.len() > 1 {
                    words.push(format!("[{at}]"));
                }
                if words.is_empty() {
                    words.extend(self.spec.spec.split_whitespace().map(String::from));
                }
                candidates.push(Candidate::new(words.join(" "), &session.as_machine(member)?)?);
            }
        }
        Ok(candidates)
    }

    /// Lists each combination of the parameters' values.
    fn settings(&self, session: &mut Session) -> Result<Vec<Setting<'_>>> {
        let mut settings: Vec<Setting> = vec![Vec::new()];
        for parameter in &self.parameters {
            let Some((name, values)) =
                parameter.split_once('=').map(|(name, values)| (name.trim(), values))
            else {
                return Err(usage(format!(
                    "--param takes NAME=VALUES, as in k=3..6, not `{parameter}`"
                )));
            };
            if settings.iter().flatten().any(|(other, _)| *other == name) {
                return Err(usage(format!(
                    "--param names `{name}` twice; list its values once, as in {name}=2,5"
                )));
            }
            // The values are code, and one range or list stands for its elements.
            let mut values = session
                .interpreter
                .run(&format!("[{values}]"))?
                .map_or_else(Vec::new, |list| list.members().to_vec());
            if let [only] = &values[..] {
                values = only.members().to_vec();
            }
            Limit::named("parts")?.check(settings.len() * values.len(), "kernels to try")?;
            let mut extended = Vec::new();
            for setting in &settings {
                for value in &values {
                    extended.push([&setting[..], &[(name, value.clone())]].concat());
                }
            }
            settings = extended;
        }
        Ok(settings)
    }

    /// Evaluates SPEC with some names defined. If it is a function, they are its arguments.
    fn value_with(&self, setting: &Setting, session: &mut Session) -> Result<Value> {
        for (name, value) in setting {
            session.interpreter.set(name, value.clone());
        }
        let mut value = session.value(&self.spec)?;
        if let Value::Function(function) = &value
            && !setting.is_empty()
        {
            let mut arguments = Vec::new();
            for Parameter { name, fallback, .. } in &function.interface().parameters {
                if *fallback == Fallback::Required || setting.iter().any(|(own, _)| own == name) {
                    arguments.push((Some(name.as_str()), session.interpreter.get(Some(name))?));
                }
            }
            value = session.interpreter.call_named(function, arguments)?;
        }
        let Some(name) = session.interpreter.unused_name() else { return Ok(value) };
        let hint = format!(
            "use it without a `let` of its own, as in 'spectrum({name})', or end the script with \
             a function of {name}"
        );
        let message = format!("the kernel does not use the parameter `{name}`");
        Err(failure(message).with_hint(hint))
    }
}
