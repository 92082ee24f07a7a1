//! From an expression with flags to one machine that still has them.

use std::collections::BTreeSet;

use super::Flagged;
use crate::base::{Result, deep, limits};
use crate::strings::{Shape, StringMachine, cascade};
use crate::weight::Weight;

impl<W: Weight> From<Flagged<W>> for StringMachine<W> {
    fn from(flagged: Flagged<W>) -> Self {
        if flagged.has_flags() { Shape::Flagged(flagged).into() } else { flagged.machine.into() }
    }
}

impl<W: Weight> StringMachine<W> {
    /// Whether it is built with its flags first. A back-off model is only ever composed with what
    /// is expanded.
    pub fn keeps_flags(&self) -> bool {
        self.has_flags() && !self.has_model()
    }

    /// Builds it as [`Self::build`] does, but leaves its flags in it.
    pub fn build_with_flags(&self) -> Result<Flagged<W>> {
        if !self.keeps_flags() {
            return Ok(self.build()?.into());
        }
        if let Some(built) = self.0.flagged.get() {
            return Ok(built.clone());
        }
        let built = deep(|| match self.shape() {
            Shape::Flagged(flagged) => Ok(flagged.clone()),
            Shape::Compose(..) => self.composed_with_flags(),
            Shape::Inverse(body) => Ok(body.build_with_flags()?.inverse()),
            _ => self.assembled_with_flags(),
        })?;
        Ok(self.0.flagged.get_or_init(|| built).clone())
    }

    /// Composes a cascade from its start or, if it ends in a few strings, from its end.
    fn composed_with_flags(&self) -> Result<Flagged<W>> {
        let mut parts = cascade::built(&cascade::parts(self))?;
        let limit = (&limits::TRANSDUCER_SIZE).into();
        let last = &parts[parts.len() - 1].machine;
        let is_backwards = last.size() < parts[0].machine.size() && last.is_acyclic();
        if is_backwards {
            parts.reverse();
        }
        let mut so_far = parts[0].clone();
        for part in &parts[1..] {
            so_far = if is_backwards {
                part.compose_within(&so_far, limit)?
            } else {
                so_far.compose_within(part, limit)?
            };
        }
        Ok(so_far)
    }

    /// Builds a sum, a concatenation or a closure, with the flags of its parts as symbols.
    fn assembled_with_flags(&self) -> Result<Flagged<W>> {
        let is_sequential = self.fold(&mut |machine, shape: Shape<W, bool>| {
            let is_own = matches!(shape, Shape::Concat(_) | Shape::Star(_)) && machine.has_flags();
            Ok(is_own || shape.operands().any(|&operand| operand))
        })?;
        let is_whole = |part: &Self| {
            !part.has_flags()
                || matches!(
                    part.shape(),
                    Shape::Flagged(_) | Shape::Compose(..) | Shape::Inverse(_)
                )
        };
        let mut flags = BTreeSet::new();
        let plain = self.replace(&is_whole, &mut |part| {
            if !part.has_flags() {
                return Ok(part.clone());
            }
            let mut built = part.build_with_flags()?;
            if is_sequential {
                built = built.starting_afresh()?;
            }
            flags.extend(built.flags.all.iter().cloned());
            Ok(built.machine.into())
        })?;
        Ok(Flagged::with_flags(plain.build()?, flags))
    }
}
