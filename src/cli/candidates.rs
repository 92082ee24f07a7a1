//! The kernels that a command learns with: one, a list, or one for each value of some parameters.

use super::data::{Case, Sample};
use super::spec::{Context, Spec};
use super::{Result, mismatch, notify, usage_error};
use crate::base::{Error, limits};
use crate::eval::{Value, convert};
use crate::kernel::Kernel;
use crate::kernel::pds::{Verdict, Witness};
use crate::machine::Machine;
use crate::syntax::Diagnostic;
use crate::weight::{Real, Weight};

#[derive(clap::Args)]
pub struct Grid {
    #[command(flatten)]
    spec: Spec,
    /// A name that SPEC uses, and its values: k=3..6, or λ=0.5,0.8. All combinations of several are tried
    #[arg(long = "param", value_name = "NAME=VALUES")]
    parameters: Vec<String>,
}

pub struct Candidate {
    /// Its parameters, or its place in the list.
    pub name: String,
    pub machine: Machine,
    pub kernel: Kernel<Real>,
}

impl Candidate {
    pub fn new(name: String, machine: &Machine) -> Result<Self> {
        if !machine.semiring().is_real() {
            let error = Error::NeedsReal { operation: "learning", semiring: machine.semiring().to_string() };
            return Err(Diagnostic::from(error).with_hint("convert(K, \"real\") changes a kernel's semiring"));
        }
        let machine = convert(machine, Real::SEMIRING)?;
        Ok(Self { name, kernel: machine.typed::<Real>()?.kernel("learning")?, machine })
    }

    /// Refuses a kernel that cannot match the data or is not symmetric. Returns whether it is known not to be PDS.
    pub fn check(&self, sample: &Sample<Real>, case: Option<Case>) -> Result<bool> {
        self.kernel.check(&sample.operands)?;
        mismatch::check(&self.kernel, self.machine.tokens, case, std::slice::from_ref(sample))?;
        match self.kernel.pds() {
            Verdict::Refuted(Witness::Asymmetric(..)) => Err(Error::Asymmetric.into()),
            verdict => Ok(matches!(verdict, Verdict::Refuted(_))),
        }
    }

    /// Like [`Self::check`], with a warning for a kernel that is not PDS.
    pub fn check_for_svm(&self, sample: &Sample<Real>, case: Option<Case>) -> Result<()> {
        if self.check(sample, case)? {
            notify(format!(
                "Warning: {} is not PDS, so the solver may stop at a poor solution; `wfst pds` shows why",
                self.name
            ));
        }
        Ok(())
    }
}

impl Grid {
    /// At least one, and all cut data alike.
    pub fn candidates(&self, context: &mut Context) -> Result<Vec<Candidate>> {
        let mut settings: Vec<Vec<(&str, Value)>> = vec![Vec::new()];
        for parameter in &self.parameters {
            let (name, values) = parameter
                .split_once('=')
                .unwrap_or_else(|| usage_error(format!("--param takes NAME=VALUES, as in k=3..6, not `{parameter}`")));
            if settings.iter().flatten().any(|(other, _)| *other == name.trim()) {
                usage_error(format!("--param names `{name}` twice; list its values once, as in {name}=2,5"));
            }
            let values = context.interpreter.run(&format!("[{values}]"))?.map_or_else(Vec::new, |list| list.members());
            let values = if let [only] = &values[..] { only.members() } else { values };
            limits::within(settings.len() * values.len(), &limits::KERNEL_PARTS, "kernels to try")?;
            let extended = |setting: &Vec<_>| {
                values
                    .iter()
                    .map(|value| [setting.clone(), vec![(name.trim(), value.clone())]].concat())
                    .collect::<Vec<_>>()
            };
            settings = settings.iter().flat_map(extended).collect();
        }
        let mut candidates = Vec::new();
        for setting in settings {
            let described: Vec<String> =
                setting.iter().map(|(name, value)| format!("{name}={}", value.quoted())).collect();
            let members = context.value_with(&self.spec, &setting)?.members();
            for (at, member) in members.iter().enumerate() {
                let words = described.iter().cloned().chain((members.len() > 1).then(|| format!("[{at}]")));
                let name = Some(words.collect::<Vec<_>>().join(" ")).filter(|name| !name.is_empty());
                let name = name.unwrap_or_else(|| self.spec.spec.split_whitespace().collect::<Vec<_>>().join(" "));
                candidates.push(Candidate::new(name, &context.as_machine(member.clone())?)?);
            }
        }
        let first = candidates.first().ok_or_else(|| Diagnostic::new("the list of kernels is empty"))?;
        if candidates.iter().any(|other| other.machine.tokens() != first.machine.tokens()) {
            return Err(Diagnostic::new("some of these kernels read characters, and some words")
                .with_hint("choose one with --tokens"));
        }
        Ok(candidates)
    }
}
