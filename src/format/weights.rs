//! The weights of text formats, which name no semiring.

use super::LoadOptions;
use super::fields::not_a_number;
use crate::base::{Error, Failure};
use crate::weight::{Number, Weight, from_score};

/// This spelling of −ln 1 marks the costs of a file that was written from probabilities. Other
/// tools read it as zero, and nobody writes a probability so.
pub const COSTS_MARK: &str = "-0";

/// What the numbers in a file stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    /// They are weights of `tropical` or `log`, that is −ln p.
    Costs,
    /// They are weights of `real` or `viterbi`.
    Probabilities,
    /// They are ln p, as in k2.
    Scores,
}

impl Scale {
    /// Settles the scale of a file from its numbers, each with its line. `native` is that of the
    /// tool which wrote the file, if that tool does not use costs.
    pub fn of_file<'a>(
        numbers: impl Iterator<Item = (usize, &'a str)>,
        native: Option<Self>,
        options: &LoadOptions,
    ) -> Result<Self, Error> {
        if let Some(scale) = options.scale {
            return Ok(scale);
        }
        if options.chosen && options.semiring.kind().has_costs() {
            return Ok(native.unwrap_or(Self::Costs));
        }
        let mut first_zero = None;
        let mut first_weighted = None;
        for (line, text) in numbers {
            if text == COSTS_MARK && native.is_none() {
                return Ok(Self::Costs);
            }
            let number = parse(text, false).map_err(|error| error.at(line))?;
            if number.is_zero() {
                first_zero.get_or_insert(line);
            } else if number.is_finite() {
                first_weighted.get_or_insert(line);
            }
        }
        let Some(first_weighted) = first_weighted else {
            return Ok(native.unwrap_or(Self::Costs));
        };
        if !options.chosen {
            let setting = options.semiring_setting.unwrap_or("semiring");
            let hint = format!(
                "for costs, as most tools write, put `semiring tropical` or `semiring log` first, \
                 or pass ⟦{setting}⟧; for probabilities, choose `real` or `viterbi`"
            );
            let fault = Error::format("this file has weights, but no semiring was chosen for them");
            return Err(fault.at(first_weighted).with_hint(hint));
        }
        if let Some(scale) = native {
            return Ok(scale);
        }
        let Some(line) = first_zero else {
            return Ok(Self::Probabilities);
        };
        let message = format!(
            "a weight of 0 is usual for a cost, but in the semiring {} it would remove this line",
            options.semiring
        );
        Err(Error::format(message).at(line).with_hint(
            "write load(path, weights = \"costs\") or load(path, weights = \"probabilities\")",
        ))
    }

    /// Reads a number of this scale as a weight.
    pub fn weight<W: Weight>(self, text: &str) -> Result<W, Error> {
        let has_costs = W::SEMIRING.kind().has_costs();
        let number = parse(text, W::SEMIRING.is_exact())?;
        match self {
            Self::Probabilities if has_costs => cost_of_probability(&number),
            Self::Probabilities => Ok(W::from_number(&number)?),
            _ if number.is_zero() => Ok(W::one()),
            Self::Costs if has_costs => Ok(W::from_number(&number)?),
            Self::Scores if has_costs => Ok(W::from_number(&number.negated())?),
            Self::Costs => probability_of_cost(number.to_f64()),
            Self::Scores => probability_of_cost(-number.to_f64()),
        }
    }
}

/// Reads a numeral.
pub fn parse(text: &str, exact: bool) -> Result<Number, Error> {
    Number::parse(text, exact)?.ok_or_else(|| not_a_number(text))
}

/// Converts a probability to a weight of a semiring of costs.
fn cost_of_probability<W: Weight>(probability: &Number) -> Result<W, Error> {
    if probability.is_negative() {
        return Err(Failure::Undefined(format!("log({probability})")).into());
    }
    if probability.to_integer() == Some(1) {
        return Ok(W::one());
    }
    if W::SEMIRING.is_exact() && !probability.is_zero() {
        return Err(Failure::Irrational(format!("log({probability})")).into());
    }
    Ok(from_score(probability.to_wide().ln())?)
}

/// Converts a cost to a weight of a semiring of probabilities. Several probabilities round to one
/// cost, and if a short decimal is among them it is chosen, so that 0.1 is written and read back as
/// 0.1.
fn probability_of_cost<W: Weight>(cost: f64) -> Result<W, Error> {
    let short = format!("{:.11e}", (-cost).exp());
    if short
        .parse()
        .is_ok_and(|probability: f64| probability.is_normal() && -probability.ln() == cost)
    {
        return weight(&short);
    }
    Ok(from_score(-cost)?)
}

/// Reads a number as the weight that it is in the semiring.
pub fn weight<W: Weight>(text: &str) -> Result<W, Error> {
    Ok(W::from_number(&parse(text, W::SEMIRING.is_exact())?)?)
}

/// Writes a weight as a decimal. Other tools read no fractions, so an exact weight becomes the
/// nearest floating one.
pub fn decimal_weight<W: Weight>(weight: &W) -> String {
    weight.to_number().to_wide().to_string()
}

/// Returns the cost that stands for a weight in the files of OpenFst and HFST.
pub fn cost<W: Weight>(weight: &W) -> f64 {
    // Subtracting from zero, unlike negating, never gives −0.
    0.0 - weight.score()
}

/// Refuses weights that have no cost in single precision, which is what those tools compute in.
pub fn check_costs<'a, W: Weight>(weights: impl Iterator<Item = &'a W>) -> Result<(), Error> {
    for weight in weights {
        if weight.is_negative() || (cost(weight) as f32).is_infinite() {
            let message = format!(
                "this format holds costs up to 10³⁸, and the weight {} has none",
                weight.to_number()
            );
            return Err(Error::format(message).with_hint("save it as .wfm"));
        }
    }
    Ok(())
}
