//! Chooses a strategy for each term of a kernel, from its structure and from estimates of cost on
//! the data.
//!
//! Costs are nanoseconds on one thread of a recent processor. Only their ratios matter for the
//! choice.

use super::aligned::Aligned;
use super::combine::{BothWays, Hadamard, Pairs, SharedSubtrees, Sum};
use super::corpus::Corpus;
use super::explicit::from_features;
use super::frame::Frame;
use super::program::Program;
use super::slide::Slide;
use super::smoothed::{self, Smoothed};
use super::steps::Steps;
use super::strategy::COMPOSITION_COST;
use super::windows::{Agreement, Role, Window};
use super::{Data, Engine, Explanation, Strategy, spectra};
use crate::base::{Result, counted, deep};
use crate::kernel::factors::{Factors, terms};
use crate::kernel::subtrees::Subtrees;
use crate::kernel::{Evaluator, Kernel, KernelShape};
use crate::strings::StringMachine;
use crate::weight::{Real, Weight};

pub type Build = Box<dyn FnOnce(&Corpus) -> Result<Box<dyn Engine>>>;

pub struct Plan {
    pub explanation: Explanation,
    /// Whether all sums are of whole numbers, so that K(x, y) and K(y, x) come out with the same
    /// bits.
    pub is_order_free: bool,
    /// Whether some term goes by the strategy that the options ask for.
    pub is_forced: bool,
    pub build: Build,
}

impl Plan {
    pub fn new(
        strategy: Strategy,
        how: String,
        [setup, pairing]: [f64; 2],
        corpus: &Corpus,
        build: Build,
    ) -> Self {
        let explanation =
            Explanation { lines: vec![format!("{}: {how}", strategy.name())], setup, pairing };
        Self {
            explanation,
            is_order_free: false,
            is_forced: corpus.options.strategy == Some(strategy),
            build,
        }
    }

    fn ready(
        strategy: Strategy,
        how: String,
        cost: [f64; 2],
        corpus: &Corpus,
        engine: impl Engine + 'static,
    ) -> Self {
        Self::new(strategy, how, cost, corpus, Box::new(|_| Ok(Box::new(engine))))
    }

    /// Runs several plans, whose engines `join` combines. `title` heads them if it is not empty.
    fn of_parts(
        title: &str,
        parts: Vec<Self>,
        join: impl FnOnce(Vec<Box<dyn Engine>>) -> Box<dyn Engine> + 'static,
    ) -> Self {
        let mut explanation = Explanation {
            lines: Vec::from_iter((!title.is_empty()).then(|| title.to_owned())),
            ..Explanation::default()
        };
        for part in parts.iter().map(|part| &part.explanation) {
            explanation.lines.extend(
                part.lines
                    .iter()
                    .map(|line| format!("{}{line}", if title.is_empty() { "" } else { "  " })),
            );
            (explanation.setup, explanation.pairing) =
                (explanation.setup + part.setup, explanation.pairing + part.pairing);
        }
        let (is_order_free, is_forced) =
            (parts.iter().all(|part| part.is_order_free), parts.iter().any(|part| part.is_forced));
        let build: Build = Box::new(|corpus| {
            Ok(join(parts.into_iter().map(|part| (part.build)(corpus)).collect::<Result<_>>()?))
        });
        Self { explanation, is_order_free, is_forced, build }
    }

    fn sum(terms: Vec<(Real, Self)>) -> Self {
        let (coefficients, parts): (Vec<f64>, Vec<_>) =
            terms.into_iter().map(|(coefficient, plan)| (coefficient.0.to_f64(), plan)).unzip();
        let is_whole = coefficients.iter().all(|coefficient| coefficient.fract() == 0.0);
        let plan = Self::of_parts("", parts, |engines| {
            Box::new(Sum(coefficients.into_iter().zip(engines).collect()))
        });
        Self { is_order_free: plan.is_order_free && is_whole, ..plan }
    }

    fn is_better_than(&self, other: &Self) -> bool {
        (!self.is_forced, self.explanation.cost()) < (!other.is_forced, other.explanation.cost())
    }
}

fn cheapest(plans: impl IntoIterator<Item = Plan>) -> Option<Plan> {
    plans.into_iter().reduce(|best, other| if other.is_better_than(&best) { other } else { best })
}

pub fn plan(kernel: &Kernel<Real>, corpus: &Corpus) -> Result<Plan> {
    let inner = |kernel| deep(|| plan(kernel, corpus));
    Ok(match kernel.shape() {
        KernelShape::Rational(machine) => rational(machine, corpus)?,
        KernelShape::Sum(terms) => {
            Plan::sum(terms.iter().map(|(c, term)| Ok((*c, inner(term)?))).collect::<Result<_>>()?)
        }
        KernelShape::Hadamard(factors) => {
            let powers: Vec<u32> = factors.iter().map(|(_, power)| *power).collect();
            let parts = factors.iter().map(|(factor, _)| inner(factor)).collect::<Result<_>>()?;
            let title = if powers.is_empty() {
                "a constant"
            } else {
                "the pointwise product of powers of:"
            };
            Plan::of_parts(title, parts, |engines| {
                Box::new(Hadamard(engines.into_iter().zip(powers).collect()))
            })
        }
        KernelShape::BothWays(kernel, rewrite) => both_ways(kernel, rewrite, corpus)?,
        KernelShape::SubsetTree(_) if corpus.options.strategy == Some(Strategy::Pairs) => {
            pairs(kernel.clone(), None, corpus)
        }
        KernelShape::SubsetTree(decay) => {
            let trees = corpus
                .data
                .operands
                .iter()
                .map(|operand| operand.tree().cloned())
                .collect::<Result<Vec<_>>>()?;
            let subtrees = Subtrees::new(&trees, corpus.column_count());
            let lines =
                vec!["subtrees: each distinct subtree against those with its production".into()];
            let explanation = Explanation {
                lines,
                setup: 60.0 * corpus.size(),
                pairing: 3.0 * corpus.share() * subtrees.matches() as f64 + corpus.pairs(),
            };
            let engine = SharedSubtrees { decay: *decay, subtrees, trees };
            Plan {
                explanation,
                is_order_free: false,
                is_forced: false,
                build: Box::new(|_| Ok(Box::new(engine))),
            }
        }
    })
}

fn both_ways(
    kernel: &Kernel<Real>,
    rewrite: &StringMachine<Real>,
    corpus: &Corpus,
) -> Result<Plan> {
    let (rows, symmetric, options) = (corpus.rows(), corpus.symmetric, corpus.options);
    let operands = kernel.both_ways(&corpus.data.operands, rewrite)?;
    let doubled = Data {
        operands,
        column_count: 2 * corpus.column_count(),
        rows: 2 * rows.start..2 * rows.end,
    };
    let inner = plan(kernel, &Corpus::new(&doubled, symmetric, options))?;
    let mut outer =
        Plan::of_parts("on each string and its other reading:", vec![inner], |mut engines| {
            engines.remove(0)
        });
    let (build, kernel) = (outer.build, kernel.clone());
    outer.build = Box::new(move |_| {
        let engine = build(&Corpus::new(&doubled, symmetric, options))?;
        Ok(Box::new(BothWays { doubled: engine, kernel, operands: doubled.operands }))
    });
    Ok(outer)
}

/// Terms that skip alike are also tried as one machine, in which they share their work.
fn rational(machine: &StringMachine<Real>, corpus: &Corpus) -> Result<Plan> {
    let mut groups: std::collections::BTreeMap<Option<[bool; 2]>, Vec<_>> = Default::default();
    for (coefficient, term) in terms(machine) {
        let frame = corpus.all_strings.then(|| Frame::of(&term, &corpus.alphabet)).flatten();
        groups.entry(frame.as_ref().map(|frame| frame.skips)).or_default().push((
            coefficient,
            term,
            frame,
        ));
    }
    let mut parts = Vec::new();
    for group in groups.into_values() {
        let frames: Vec<_> = group
            .iter()
            .filter_map(|(coefficient, _, frame)| Some((*coefficient, frame.as_ref()?)))
            .collect();
        let merged =
            (frames.len() > 1).then(|| from_frame(&Frame::sum(&frames)?, corpus)).flatten();
        let mut apart = Vec::new();
        for (coefficient, term, frame) in &group {
            let direct = [
                Some(pairs(term.clone().into(), frame.as_ref(), corpus)),
                frame.as_ref().and_then(|frame| from_frame(frame, corpus)),
            ];
            let rivals = || direct.iter().flatten().chain(&merged);
            let to_beat =
                rivals().map(|plan| plan.explanation.cost()).fold(f64::INFINITY, f64::min);
            // Nothing beats a forced plan, so features are not even sampled.
            let factors =
                if rivals().any(|plan| plan.is_forced) { None } else { Factors::of(term)? };
            let explicit = factors.map(|factors| from_features(&factors, to_beat, corpus));
            apart.extend(
                cheapest(direct.into_iter().flatten().chain(explicit.into_iter().flatten()))
                    .map(|plan| (*coefficient, plan)),
            );
        }
        parts.extend(
            cheapest(merged.into_iter().chain([Plan::sum(apart)])).map(|plan| (Real::one(), plan)),
        );
    }
    Ok(Plan::sum(parts))
}

fn pairs(kernel: Kernel<Real>, frame: Option<&Frame>, corpus: &Corpus) -> Plan {
    let states = frame.map_or(1_000, |frame| frame.core.state_count() + 4) as f64;
    let pairing = COMPOSITION_COST * states * corpus.share() * corpus.data.cells() as f64;
    let build: Build = Box::new(move |corpus| {
        Ok(Box::new(Pairs::new(Evaluator::new(&kernel, corpus.data.operands.clone(), 0)?)))
    });
    Plan::new(
        Strategy::Pairs,
        "three-way composition, one pair at a time".into(),
        [0.0, pairing],
        corpus,
        build,
    )
}

fn from_frame(frame: &Frame, corpus: &Corpus) -> Option<Plan> {
    let steps = Steps::new(&frame.core, &corpus.alphabet)?;
    let program = Program::new(&steps, frame.skips, corpus).map(|program| {
        let how = format!(
            "a dynamic program of {}, with vector lanes across strings",
            counted(program.chains.concat().len(), "node")
        );
        Plan::ready(Strategy::Program, how, program.cost(corpus), corpus, program)
    });
    let special = || match frame.skips {
        [true, true] => {
            let core = Agreement::new(&steps)?;
            let parts = Window::all_of(&core)?
                .into_iter()
                .map(|window| Some((Real::one(), from_window(window, &core.roles, corpus)?)));
            Some(Plan::sum(parts.collect::<Option<_>>()?))
        }
        [false, true] => {
            let aligned = Aligned::new(Agreement::new(&steps)?, corpus)?;
            let how = "an automaton over the positions at which two strings agree".into();
            Some(Plan::new(
                Strategy::Aligned,
                how,
                aligned.cost(corpus),
                corpus,
                Box::new(|_| Ok(aligned.engine())),
            ))
        }
        _ => None,
    };
    cheapest(special().into_iter().chain(program))
}

fn from_window(window: Window, roles: &[Role], corpus: &Corpus) -> Option<Plan> {
    let what = format!(
        "windows of {} under {}",
        counted(window.length, "symbol"),
        counted(window.masks.len(), "mask")
    );
    let slide = Slide::new(&window, roles, corpus).map(|slide| {
        Plan::ready(
            Strategy::Slide,
            format!("{what}, slid along the diagonals"),
            slide.cost(corpus),
            corpus,
            slide,
        )
    });
    let counting = |strategy,
                    how: &str,
                    cost: Option<[f64; 2]>,
                    engine: fn(&Window, &[Role], &Corpus) -> Box<dyn Engine>| {
        let (window, roles) = (window.clone(), roles.to_vec());
        Some(Plan::new(
            strategy,
            format!("{what}, {how}"),
            cost?,
            corpus,
            Box::new(move |corpus| Ok(engine(&window, &roles, corpus))),
        ))
    };
    let spectra = counting(
        Strategy::Spectra,
        "as sparse and dense products of counts",
        spectra::cost(&window, corpus),
        spectra::engine,
    );
    let smooth = |window: &Window, roles: &[Role], corpus: &Corpus| {
        Box::new(Smoothed::new(window, roles, corpus)) as Box<dyn Engine>
    };
    let smoothed = counting(
        Strategy::Smoothed,
        "as counts against smoothed counts",
        smoothed::cost(&window, roles, corpus),
        smooth,
    );
    let best = cheapest([spectra, smoothed, slide].into_iter().flatten())?;
    Some(Plan { is_order_free: window.is_whole(), ..best })
}
