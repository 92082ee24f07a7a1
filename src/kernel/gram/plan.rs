//! Chooses a strategy for each term of a kernel, from its structure and from estimates of cost on the data.
//!
//! Costs are nanoseconds on one thread of a recent processor. Only their ratios matter for the choice.

use std::fmt;

use super::aligned::Aligned;
use super::combine::{BothWays, Hadamard, Pairs, SharedSubtrees, Sum};
use super::corpus::Corpus;
use super::frame::Frame;
use super::product::Product;
use super::program::Program;
use super::slide::Slide;
use super::smoothed::{self, Smoothed};
use super::steps::Steps;
use super::windows::{Agreement, Window};
use super::{Data, Engine, spectra};
use crate::base::{Budget, Result, counted, deep, limits};
use crate::kernel::factors::{Factors, terms};
use crate::kernel::features::{FORWARD_COST, Forward, Readers, Trie, Unrolled};
use crate::kernel::subtrees::Subtrees;
use crate::kernel::{Evaluator, Kernel, KernelShape, Operand};
use crate::strings::StringMachine;
use crate::weight::{Real, Weight};

/// A way to compute one term of a Gram matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// Counts of windows under masks, multiplied as sparse vectors.
    Spectra,
    /// Counts of windows against counts smoothed over all masks.
    Smoothed,
    /// Windows slid along the diagonals.
    Slide,
    /// An automaton over the positions at which two strings agree.
    Aligned,
    /// Features listed by running the transducer on each string.
    Features,
    /// Features computed by a fixed linear map for each symbol.
    Unrolled,
    /// The product's dynamic program, on several strings at once.
    Program,
    /// One pair at a time.
    Pairs,
}

impl Strategy {
    /// Every strategy.
    pub const ALL: [Self; 8] = [
        Self::Spectra,
        Self::Smoothed,
        Self::Slide,
        Self::Aligned,
        Self::Features,
        Self::Unrolled,
        Self::Program,
        Self::Pairs,
    ];

    /// The name in lower case.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// What will run, and what it should cost.
#[derive(Clone, Debug, Default)]
pub struct Explanation {
    lines: Vec<String>,
    setup: f64,
    pub(super) pairing: f64,
}

/// Nanoseconds for one state at one pair of positions.
const COMPOSITION_COST: f64 = 15.0;
/// Beyond this many distinct features the tables outgrow the cache, and each one more takes so many nanoseconds.
const CACHED_FEATURES: f64 = 250_000.0;
const UNCACHED_FEATURE_COST: f64 = 300.0;

impl Explanation {
    pub(super) fn general(cells: usize, how: &str) -> Self {
        let pairing = 4.0 * COMPOSITION_COST * cells as f64;
        Self { lines: vec![format!("pairs: one pair at a time, {how}")], setup: 0.0, pairing }
    }

    pub fn cost(&self) -> f64 {
        self.setup + self.pairing
    }
}

fn duration(nanoseconds: f64) -> String {
    let units = [(3.6e12, "h"), (6e10, "min"), (1e9, "s"), (1e6, "ms"), (1e3, "µs")];
    let (size, unit) = units.into_iter().find(|&(size, _)| nanoseconds >= size).unwrap_or((1.0, "ns"));
    format!("{:.*} {unit}", usize::from(nanoseconds < 10.0 * size), nanoseconds / size)
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.lines.iter().try_for_each(|line| writeln!(f, "{line}"))?;
        let [all, setup, pairing] = [self.cost(), self.setup, self.pairing].map(duration);
        write!(f, "estimated cost on one thread: {all} ({setup} to prepare, {pairing} for the pairs), without writing")
    }
}

type Build = Box<dyn FnOnce(&Corpus) -> Result<Box<dyn Engine>>>;

pub struct Plan {
    pub explanation: Explanation,
    /// Whether all sums are of whole numbers, so that K(x, y) and K(y, x) come out with the same bits.
    pub is_order_free: bool,
    is_forced: bool,
    pub build: Build,
}

impl Plan {
    fn new(strategy: Strategy, how: String, [setup, pairing]: [f64; 2], corpus: &Corpus, build: Build) -> Self {
        let explanation = Explanation { lines: vec![format!("{}: {how}", strategy.name())], setup, pairing };
        Self { explanation, is_order_free: false, is_forced: corpus.options.strategy == Some(strategy), build }
    }

    fn ready(strategy: Strategy, how: String, cost: [f64; 2], corpus: &Corpus, engine: impl Engine + 'static) -> Self {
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
            explanation
                .lines
                .extend(part.lines.iter().map(|line| format!("{}{line}", if title.is_empty() { "" } else { "  " })));
            (explanation.setup, explanation.pairing) =
                (explanation.setup + part.setup, explanation.pairing + part.pairing);
        }
        let (is_order_free, is_forced) =
            (parts.iter().all(|part| part.is_order_free), parts.iter().any(|part| part.is_forced));
        let build: Build =
            Box::new(|corpus| Ok(join(parts.into_iter().map(|part| (part.build)(corpus)).collect::<Result<_>>()?)));
        Self { explanation, is_order_free, is_forced, build }
    }

    fn sum(terms: Vec<(Real, Self)>) -> Self {
        let (coefficients, parts): (Vec<f64>, Vec<_>) =
            terms.into_iter().map(|(coefficient, plan)| (coefficient.0.to_f64(), plan)).unzip();
        let is_whole = coefficients.iter().all(|coefficient| coefficient.fract() == 0.0);
        let plan = Self::of_parts("", parts, |engines| Box::new(Sum(coefficients.into_iter().zip(engines).collect())));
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
            let title = if powers.is_empty() { "a constant" } else { "the pointwise product of powers of:" };
            Plan::of_parts(title, parts, |engines| Box::new(Hadamard(engines.into_iter().zip(powers).collect())))
        }
        KernelShape::BothWays(kernel, rewrite) => both_ways(kernel, rewrite, corpus)?,
        KernelShape::SubsetTree(decay) => {
            let trees =
                corpus.data.operands.iter().map(|operand| operand.tree().cloned()).collect::<Result<Vec<_>>>()?;
            let subtrees = Subtrees::new(&trees, corpus.column_count());
            let lines = vec!["subtrees: each distinct subtree against those with its production".into()];
            let explanation = Explanation {
                lines,
                setup: 60.0 * corpus.size(),
                pairing: 3.0 * corpus.share() * subtrees.matches() as f64 + corpus.pairs(),
            };
            let engine = SharedSubtrees { decay: *decay, subtrees, trees };
            Plan { explanation, is_order_free: false, is_forced: false, build: Box::new(|_| Ok(Box::new(engine))) }
        }
    })
}

fn both_ways(kernel: &Kernel<Real>, rewrite: &StringMachine<Real>, corpus: &Corpus) -> Result<Plan> {
    let (rows, symmetric, options) = (corpus.rows(), corpus.symmetric, corpus.options);
    let operands = kernel.both_ways(&corpus.data.operands, rewrite)?;
    let doubled = Data { operands, column_count: 2 * corpus.column_count(), rows: 2 * rows.start..2 * rows.end };
    let inner = plan(kernel, &Corpus::new(&doubled, symmetric, options))?;
    let mut outer =
        Plan::of_parts("on each string and its other reading:", vec![inner], |mut engines| engines.remove(0));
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
        groups.entry(frame.as_ref().map(|frame| frame.skips)).or_default().push((coefficient, term, frame));
    }
    let mut parts = Vec::new();
    for group in groups.into_values() {
        let frames: Vec<_> =
            group.iter().filter_map(|(coefficient, _, frame)| Some((*coefficient, frame.as_ref()?))).collect();
        let merged = (frames.len() > 1).then(|| from_frame(&Frame::sum(&frames)?, corpus)).flatten();
        let mut apart = Vec::new();
        for (coefficient, term, frame) in &group {
            let direct = [
                Some(pairs(term.clone().into(), frame.as_ref(), corpus)),
                frame.as_ref().and_then(|frame| from_frame(frame, corpus)),
            ];
            let rivals = || direct.iter().flatten().chain(&merged);
            let to_beat = rivals().map(|plan| plan.explanation.cost()).fold(f64::INFINITY, f64::min);
            // Nothing beats a forced plan, so features are not even sampled.
            let factors = if rivals().any(|plan| plan.is_forced) { None } else { Factors::of(term)? };
            let explicit = factors.map(|factors| from_features(&factors, to_beat, corpus));
            apart.extend(
                cheapest(direct.into_iter().flatten().chain(explicit.into_iter().flatten()))
                    .map(|plan| (*coefficient, plan)),
            );
        }
        parts.extend(cheapest(merged.into_iter().chain([Plan::sum(apart)])).map(|plan| (Real::one(), plan)));
    }
    Ok(Plan::sum(parts))
}

fn pairs(kernel: Kernel<Real>, frame: Option<&Frame>, corpus: &Corpus) -> Plan {
    let states = frame.map_or(1_000, |frame| frame.core.state_count() + 4) as f64;
    let pairing = COMPOSITION_COST * states * corpus.share() * corpus.data.cells() as f64;
    let build: Build =
        Box::new(move |corpus| Ok(Box::new(Pairs::new(Evaluator::new(&kernel, corpus.data.operands.clone(), 0)?))));
    Plan::new(Strategy::Pairs, "three-way composition, one pair at a time".into(), [0.0, pairing], corpus, build)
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
                .map(|window| Some((Real::one(), from_window(window, &core.live, corpus)?)));
            Some(Plan::sum(parts.collect::<Option<_>>()?))
        }
        [false, true] => {
            let aligned = Aligned::new(Agreement::new(&steps)?, corpus)?;
            let how = "an automaton over the positions at which two strings agree".into();
            Some(Plan::new(Strategy::Aligned, how, aligned.cost(corpus), corpus, Box::new(|_| Ok(aligned.engine()))))
        }
        _ => None,
    };
    cheapest(special().into_iter().chain(program))
}

fn from_window(window: Window, live: &[bool], corpus: &Corpus) -> Option<Plan> {
    let what = format!("windows of {} under {}", counted(window.length, "symbol"), counted(window.masks.len(), "mask"));
    let slide = Slide::new(&window, live, corpus).map(|slide| {
        Plan::ready(Strategy::Slide, format!("{what}, slid along the diagonals"), slide.cost(corpus), corpus, slide)
    });
    let counting =
        |strategy, how: &str, cost: Option<[f64; 2]>, engine: fn(&Window, &[bool], &Corpus) -> Box<dyn Engine>| {
            let (window, live) = (window.clone(), live.to_vec());
            Some(Plan::new(
                strategy,
                format!("{what}, {how}"),
                cost?,
                corpus,
                Box::new(move |corpus| Ok(engine(&window, &live, corpus))),
            ))
        };
    let spectra = counting(
        Strategy::Spectra,
        "as sparse and dense products of counts",
        spectra::cost(&window, corpus),
        spectra::engine,
    );
    let smooth = |window: &Window, live: &[bool], corpus: &Corpus| {
        Box::new(Smoothed::new(window, live, corpus)) as Box<dyn Engine>
    };
    let smoothed = counting(
        Strategy::Smoothed,
        "as counts against smoothed counts",
        smoothed::cost(&window, live, corpus),
        smooth,
    );
    let best = cheapest([spectra, smoothed, slide].into_iter().flatten())?;
    Some(Plan { is_order_free: window.is_whole(), ..best })
}

/// Among `count` operands, as if each drew its features evenly from a pool so large that two have `shared` in common.
fn distinct_features(features: f64, shared: f64, count: f64) -> f64 {
    let draws = count * shared / features.max(1.0);
    features * count * if draws > 0.0 { -(-draws).exp_m1() / draws } else { 1.0 }
}

/// Tries the features of a sample, giving up once they cost more than the best other plan would.
fn from_features(factors: &Factors<Real>, to_beat: f64, corpus: &Corpus) -> Vec<Plan> {
    const SAMPLE: usize = 24;
    // An operand may add this many nodes to the trie, and so many more for each symbol. That bounds the sample's
    // memory where features grow faster than the strings.
    const NODES: usize = 1_000_000;
    const NODES_FOR_SYMBOL: usize = 32;
    let forced = matches!(corpus.options.strategy, Some(Strategy::Features | Strategy::Unrolled));
    let (to_beat, operands) = (if forced { f64::INFINITY } else { to_beat }, &corpus.data.operands);
    let Ok(readers) = Readers::new(factors) else { return Vec::new() };
    let (count, size) = (operands.len() as f64, corpus.size() + operands.len() as f64);

    let mut trie = Trie::default();
    // A step takes some tens of nanoseconds, so a failure wastes a few hundredths of the time to beat.
    let work = (to_beat / 1_000.0).clamp(2e3, 3e6) as usize;
    let unroll = |reader| corpus.all_strings.then(|| Unrolled::new(reader, &corpus.alphabet, &mut trie, work))?;
    let unrolled: Option<Vec<Unrolled>> = readers.0.iter().map(unroll).collect();
    let unrolling = unrolled.as_ref().map(|sides| size * sides.iter().map(Unrolled::symbol_cost).sum::<f64>());
    let to_beat = unrolling.filter(|_| !forced).map_or(to_beat, |cost| to_beat.min(cost));

    // The sample stops early once it has taken a small share of the time to beat.
    let (mut forward, mut frequencies) =
        (Forward::new(Budget::new("", 0)), rustc_hash::FxHashMap::<u32, f64>::default());
    let (mut steps, mut symbols, mut sampled, mut features, mut whole) = (0.0, 0.0, 0.0, 0.0, true);
    for operand in operands.iter().step_by(operands.len() / SAMPLE + 1) {
        let length = operand.size() as f64 + 1.0;
        forward.budget = Budget::new("", (1.5 * to_beat / FORWARD_COST * length / size).min(3e7) as usize);
        forward.most_features = forward.trie.len() + NODES + NODES_FOR_SYMBOL * operand.size();
        let Ok(found) = forward.run(&readers.0[0], operand) else {
            steps = f64::INFINITY;
            break;
        };
        for (feature, value) in found {
            *frequencies.entry(feature).or_default() += 1.0;
            (features, whole) = (features + 1.0, whole && value.0.to_f64().fract() == 0.0);
        }
        (steps, symbols, sampled) = (steps + forward.budget.spent() as f64, symbols + length, sampled + 1.0);
        if (steps * FORWARD_COST > (to_beat / 50.0).min(3e8) || forward.trie.len() > NODES) && sampled >= 2.0 {
            break;
        }
    }
    let sides = readers.0.len() as f64;
    let (features, shared) = match &unrolled {
        _ if sampled >= 2.0 => {
            (features / sampled, frequencies.values().map(|n| n * (n - 1.0)).sum::<f64>() / (sampled * (sampled - 1.0)))
        }
        Some(unrolled) => (unrolled[0].feature_count() as f64, unrolled[0].feature_count() as f64),
        None => (features, features),
    };
    if sides * features * count > limits::FEATURE_VALUES.get() as f64 {
        return Vec::new();
    }
    let (setup, pairing) =
        (12.0 * sides * features * count, corpus.pairs() * Product::pair_cost(features, shared, whole));
    let how = |method: &str| {
        format!("about {features:.0} features for each operand, {method}, then sparse and dense products")
    };
    let mut plans = Vec::new();
    if let Some((unrolled, unrolling)) = unrolled.zip(unrolling) {
        let cost = [setup + unrolling, pairing];
        let build: Build = Box::new(move |corpus| {
            Ok(Box::new(Product::new(
                unrolled.iter().map(|side| side.extract(&corpus.codes)).collect(),
                trie.len(),
                corpus,
            )))
        });
        plans.push(Plan::new(Strategy::Unrolled, how("from a fixed linear map"), cost, corpus, build));
    }
    if steps.is_finite() {
        // New features miss the cache, in the trie and again in the lists.
        let uncached = (distinct_features(features, shared, count) - CACHED_FEATURES).max(0.0);
        let novelty = (features - shared).max(0.0) * count * 60.0 + uncached * UNCACHED_FEATURE_COST;
        let cost = [setup + novelty + sides * FORWARD_COST * size * steps / symbols.max(1.0), pairing];
        let build: Build = Box::new(move |corpus| {
            let (sides, trie) = readers.extract(&corpus.data.operands, usize::MAX, |value| value.0.to_f64())?;
            Ok(Box::new(Product::new(sides, trie.len(), corpus)))
        });
        let is_listable = |operand: &Operand<Real>| {
            matches!(operand, Operand::String(_)) || operand.automaton().is_ok_and(|lattice| lattice.is_plain_lattice())
        };
        plans.extend(
            operands
                .iter()
                .all(is_listable)
                .then(|| Plan::new(Strategy::Features, how("from running the transducer"), cost, corpus, build)),
        );
    }
    plans
}
