//! Chooses a strategy for each term of a kernel.
//!
//! The planner knows no kernel by name, and no strategy's cost. It puts each term into every form
//! that the term has, collects the offers of the strategies for that form, and takes the cheapest.
//!
//! | form | what the term must be | strategies |
//! | --- | --- | --- |
//! | [`Steps`] | a machine small enough to build, on strings | [`FOR_STEPS`] |
//! | [`WindowTerm`] | the same, and a comparison of windows anywhere, perhaps between margins | [`FOR_WINDOWS`] |
//! | [`Steps`] again | a machine small enough to build, on lattices | [`lattice`] |
//! | [`Survey`] | a composition, whose factors write features | [`FOR_FEATURES`] |
//! | the kernel itself | anything | [`pairs`] |

use std::collections::BTreeMap;
use std::sync::Arc;

use super::agreement::Agreement;
use super::combine::{BothWays, Hadamard, Sum};
use super::corpus::Corpus;
use super::data::Data;
use super::frame::{Frame, Skips};
use super::mapped;
use super::margins::{Places, Weighted};
use super::options::Strategy;
use super::plan::{Build, Offer, Plan};
use super::steps::Steps;
use super::strategies::{
    affine, aligned, band, features, lattice, pairs, program, slide, smoothed, spectra, subtrees,
    unrolled, wavefront,
};
use super::survey::Survey;
use super::windows::{Window, WindowTerm};
use crate::base::{Result, deep};
use crate::kernel::factors::{Factors, terms};
use crate::kernel::{Kernel, KernelShape};
use crate::strings::StringMachine;
use crate::weight::{Real, Weight};

/// The strategies for the windows of one length. Here and below, the earlier one wins a tie.
const FOR_WINDOWS: &[Offer<WindowTerm>] = &[spectra::offer, smoothed::offer, slide::offer];
/// The strategies that work from the states of a core.
const FOR_STEPS: &[Offer<Steps>] =
    &[aligned::offer, band::offer, affine::offer, program::offer, wavefront::offer];
/// The strategies that list each operand's features.
const FOR_FEATURES: &[Offer<Survey>] = &[unrolled::offer, features::offer];

/// Plans a matrix, and fails if the strategy that was asked for has no part in it.
pub fn plan_matrix(kernel: &Kernel<Real>, corpus: &Corpus) -> Result<Plan> {
    let plan = plan(kernel, corpus)?;
    if !plan.is_forced {
        corpus.options.allow_pairs()?;
    }
    Ok(plan)
}

/// Plans a kernel, or any part of one.
fn plan(kernel: &Kernel<Real>, corpus: &Corpus) -> Result<Plan> {
    match kernel.shape() {
        KernelShape::Rational(machine) => plan_machine(machine, corpus),
        KernelShape::Sum(terms) => {
            let mut parts = Vec::new();
            for (coefficient, term) in terms {
                parts.push((*coefficient, deep(|| plan(term, corpus))?));
            }
            Ok(sum_of(parts))
        }
        KernelShape::Hadamard(factors) => plan_product(factors, corpus),
        KernelShape::BothWays(kernel, rewrite) => plan_both_ways(kernel, rewrite, corpus),
        KernelShape::Mapped(body, function) => {
            Ok(mapped::plan(kernel, body, function, deep(|| plan(body, corpus))?))
        }
        KernelShape::Trees(_) | KernelShape::Moments(_)
            if corpus.options.strategy == Some(Strategy::Pairs) =>
        {
            Ok(pairs::offer(kernel.clone(), None, corpus))
        }
        KernelShape::Trees(trees) => subtrees::offer(trees, corpus),
        KernelShape::Moments(moments) => Ok(features::offer_moments(moments.clone(), corpus)),
    }
}

/// Returns the plan that adds up others, each times its coefficient.
fn sum_of(terms: Vec<(Real, Plan)>) -> Plan {
    let (coefficients, parts): (Vec<f64>, Vec<Plan>) =
        terms.into_iter().map(|(coefficient, plan)| (coefficient.0.to_f64(), plan)).unzip();
    let is_whole = coefficients.iter().all(|coefficient| coefficient.fract() == 0.0);
    let mut sum = Plan::of_parts(parts, |engines| Box::new(Sum { coefficients, terms: engines }));
    sum.is_order_free &= is_whole;
    sum
}

/// Plans a pointwise product of powers.
fn plan_product(factors: &[(Kernel<Real>, u32)], corpus: &Corpus) -> Result<Plan> {
    let mut parts = Vec::new();
    let mut powers = Vec::new();
    for (factor, power) in factors {
        parts.push(deep(|| plan(factor, corpus))?);
        powers.push(*power);
    }
    let title = if parts.is_empty() { "a constant" } else { "the pointwise product of powers of:" };
    let product = Plan::of_parts(parts, |engines| Box::new(Hadamard { factors: engines, powers }));
    Ok(product.titled(title))
}

/// Plans a kernel that sums over both readings of each operand, on data that has them all.
fn plan_both_ways(
    kernel: &Kernel<Real>,
    rewrite: &StringMachine<Real>,
    corpus: &Corpus,
) -> Result<Plan> {
    let symmetric = corpus.symmetric;
    let options = corpus.options;
    let doubled = Data {
        operands: kernel.both_ways(&corpus.data.operands, rewrite)?,
        column_count: 2 * corpus.column_count(),
        rows: 2 * corpus.rows().start..2 * corpus.rows().end,
    };
    let inner = plan(kernel, &Corpus::new(&doubled, symmetric, options))?
        .titled("on each string and its other reading:");

    let kernel = kernel.clone();
    let build_inner = inner.build;
    let build: Build = Box::new(move |_| {
        Ok(Box::new(BothWays {
            doubled: build_inner(&Corpus::new(&doubled, symmetric, options))?,
            operands: doubled.operands,
            engine_for: Box::new(move |corpus| (plan(&kernel, corpus)?.build)(corpus)),
        }))
    });
    Ok(Plan { build, ..inner })
}

/// One summand of a machine.
struct Term {
    /// The factor of its values.
    coefficient: Real,
    /// The summand without that factor.
    machine: StringMachine<Real>,
    /// Its frame, if it has one and the operands are strings.
    frame: Option<Frame>,
}

/// Plans a machine, as a sum over groups of terms that skip alike.
fn plan_machine(machine: &StringMachine<Real>, corpus: &Corpus) -> Result<Plan> {
    let mut groups: BTreeMap<Option<Skips>, Vec<Term>> = BTreeMap::new();
    for (coefficient, machine) in terms(machine) {
        let frame = if corpus.all_strings { Frame::of(&machine, &corpus.alphabet) } else { None };
        let skips = frame.as_ref().map(|frame| frame.skips);
        groups.entry(skips).or_default().push(Term { coefficient, machine, frame });
    }

    let mut parts = Vec::new();
    for group in groups.into_values() {
        parts.push((Real::one(), plan_group(&group, corpus)?));
    }
    Ok(sum_of(parts))
}

/// Plans terms that skip alike: each on its own, or all as one machine in which they share work.
fn plan_group(group: &[Term], corpus: &Corpus) -> Result<Plan> {
    let merged = plan_merged(group, corpus);
    let mut parts = Vec::new();
    for term in group {
        parts.push((term.coefficient, plan_term(term, merged.as_ref(), corpus)?));
    }
    let apart = sum_of(parts);
    Ok(match merged {
        Some(merged) => merged.or_better(apart),
        None => apart,
    })
}

/// Plans several terms as one machine, if they have frames.
fn plan_merged(group: &[Term], corpus: &Corpus) -> Option<Plan> {
    if group.len() < 2 {
        return None;
    }
    let mut frames = Vec::new();
    for term in group {
        frames.push((term.coefficient, term.frame.as_ref()?));
    }
    plan_frame(&Frame::sum(&frames)?, corpus)
}

/// Plans one term on its own. `merged` is the plan for its whole group, which it also has to beat.
fn plan_term(term: &Term, merged: Option<&Plan>, corpus: &Corpus) -> Result<Plan> {
    let mut best = pairs::offer(term.machine.clone().into(), term.frame.as_ref(), corpus);
    if let Some(frame) = &term.frame
        && let Some(plan) = plan_frame(frame, corpus)
    {
        best = best.or_better(plan);
    }

    let skips_both = term.frame.as_ref().is_some_and(|frame| frame.skips == Skips::BOTH);
    if corpus.all_strings
        && !skips_both
        && let Some(plan) = plan_weighted(&term.machine, corpus)
    {
        best = best.or_better(plan);
    }

    if !corpus.all_strings
        && let Some(plan) = plan_on_lattices(&term.machine, corpus)
    {
        best = best.or_better(plan);
    }

    // Features come last, since surveying them takes time. Nothing beats a forced plan.
    if best.is_forced || merged.is_some_and(|merged| merged.is_forced) {
        return Ok(best);
    }
    let merged_cost = merged.map_or(f64::INFINITY, |merged| merged.explanation.cost());
    let to_beat = best.explanation.cost().min(merged_cost);
    if let Some(factors) = Factors::of(&term.machine)?
        && let Some(survey) = Survey::new(&factors, to_beat, corpus)
    {
        for plan in offers(FOR_FEATURES, &survey, corpus) {
            best = best.or_better(plan);
        }
    }
    Ok(best)
}

/// Plans a term from the states of its core.
fn plan_frame(frame: &Frame, corpus: &Corpus) -> Option<Plan> {
    let steps = Steps::new(frame, &corpus.alphabet)?;
    let by_windows = plan_windows(&steps, None, corpus);
    Plan::cheapest(by_windows.into_iter().chain(offers(FOR_STEPS, &steps, corpus)))
}

/// Plans a term from the states of its core, for operands that are not all strings.
fn plan_on_lattices(machine: &StringMachine<Real>, corpus: &Corpus) -> Option<Plan> {
    let lattices = corpus.lattices()?;
    let frame = Frame::of(machine, &lattices.alphabet)?;
    lattice::offer(&Steps::new(&frame, &lattices.alphabet)?, lattices, corpus)
}

/// Plans a term that compares windows, and weighs each by what lies around it.
fn plan_weighted(machine: &StringMachine<Real>, corpus: &Corpus) -> Option<Plan> {
    let weighted = Weighted::of(machine)?;
    plan_windows(&Steps::new(&weighted.frame, &corpus.alphabet)?, Some(&weighted), corpus)
}

/// Plans a core that compares windows anywhere, with a strategy for each length of window.
fn plan_windows(steps: &Steps, margins: Option<&Weighted>, corpus: &Corpus) -> Option<Plan> {
    if steps.skips != Skips::BOTH {
        return None;
    }
    let core = Agreement::new(steps)?;
    let windows = Window::all_of(&core)?;
    let places: Option<Places> = match margins {
        Some(margins) => Some(margins.weigh(corpus)?),
        None => None,
    };
    let mut parts = Vec::new();
    for window in windows {
        let weights = places.as_ref().map(|places| Arc::new(places.of_windows(window.length)));
        let term = WindowTerm { window, roles: core.roles.as_slice().into(), weights };
        let mut best = Plan::cheapest(offers(FOR_WINDOWS, &term, corpus))?;
        best.is_order_free = term.is_whole();
        parts.push((Real::one(), best));
    }
    Some(sum_of(parts))
}

/// Returns the plans of those strategies that fit a term.
fn offers<Form>(strategies: &[Offer<Form>], term: &Form, corpus: &Corpus) -> Vec<Plan> {
    strategies.iter().filter_map(|offer| offer(term, corpus)).collect()
}
