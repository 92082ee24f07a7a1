//! Cores that read both strings in step and care only whether the two symbols are equal.
//!
//! Each step then weighs a·[any pair] + b·[equal pair]. Multiplied out along the paths of an
//! acyclic core, that makes the kernel a signed sum of *masked spectra*, each counting the pairs of
//! windows that agree at chosen positions (Kuksa, Huang and Pavlovic, "Scalable algorithms for
//! string kernels with inexact matching").

use std::collections::BTreeMap;

use super::frame::Frame;
use super::steps::{Step, Steps, uniform};
use crate::base::{Groups, post_order};
use crate::strings::StringMachine;
use crate::symbol::Symbol;
use crate::weight::Real;

/// Steps and masks handled while a core is analysed.
const MOST_WORK: usize = 4_000_000;
/// Masks are words of this many bits.
pub const LONGEST_WINDOW: usize = u128::BITS as usize;

/// A sum of masks may lose this factor of its precision where their coefficients cancel.
const MOST_CANCELLATION: f64 = 1e4;

/// What a core does with a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// No path reads it.
    Unread,
    /// It counts as different from every symbol, itself included.
    Unmatched,
    /// It counts as equal to itself.
    Compared,
}

/// A weighted automaton over the two letters "equal" and "different".
pub struct Agreement {
    pub initial: Vec<f64>,
    pub finals: Vec<f64>,
    /// For each state: a next state, its weight for any pair, and what an equal pair adds to that.
    pub steps: Groups<(usize, f64, f64)>,
    /// For each symbol of the alphabet, what the core does with it.
    pub roles: Vec<Role>,
}

impl Agreement {
    pub fn new(steps: &Steps) -> Option<Self> {
        let (states, classes) = (steps.state_count(), steps.class_count());
        let from = Groups::collect(
            states,
            steps.steps.iter().map(|(from, to, step)| (*from, (*to, step))),
        );
        let silent = |state: usize| {
            from[state].iter().filter(|(_, step)| matches!(step, Step::Stay(_))).map(|&(to, _)| to)
        };
        if post_order(states, 0..states, silent).1 || classes.pow(2) > MOST_WORK {
            return None;
        }
        // Between two states in step, a path reads one symbol of each string, at once or one after
        // the other.
        let mut pending: Vec<usize> =
            (0..states).filter(|&state| steps.initial[state] != 0.0).collect();
        let (mut visited, mut finals, mut work) = (vec![false; states], vec![0.0; states], 0);
        let mut tables: BTreeMap<(usize, usize), [Vec<f64>; 2]> = BTreeMap::new();
        while let Some(source) = pending.pop() {
            if std::mem::replace(&mut visited[source], true) {
                continue;
            }
            let mut paths: Vec<(usize, f64, Option<&Step>)> = vec![(source, 1.0, None)];
            while let Some((state, weight, half)) = paths.pop() {
                finals[source] += if half.is_none() || steps.finals[state] == 0.0 {
                    weight * steps.finals[state]
                } else {
                    return None;
                };
                for &(to, step) in &from[state] {
                    work += 1 + classes * classes / 16;
                    let mut add = |which: usize, values: &mut dyn Iterator<Item = f64>| {
                        let table = &mut tables
                            .entry((source, to))
                            .or_insert_with(|| [vec![0.0; classes * classes], vec![0.0; classes]])
                            [which];
                        table
                            .iter_mut()
                            .zip(values)
                            .for_each(|(sum, value)| *sum += weight * value);
                        pending.push(to);
                    };
                    match (half, step) {
                        _ if work > MOST_WORK => return None,
                        (_, Step::Stay(more)) => paths.push((to, weight * more, half)),
                        (None, Step::Left(_) | Step::Right(_)) => {
                            paths.push((to, weight, Some(step)))
                        }
                        (None, Step::Pair(table)) => add(0, &mut table.iter().copied()),
                        (None, Step::Equal(table)) => add(1, &mut table.iter().copied()),
                        (Some(Step::Left(x)), Step::Right(y))
                        | (Some(Step::Right(y)), Step::Left(x)) => {
                            add(0, &mut x.iter().flat_map(|x| y.iter().map(move |y| x * y)));
                        }
                        _ => return None,
                    }
                }
            }
        }
        let is_read = |class: usize| {
            let involves = |[pair, equal]: &[Vec<f64>; 2]| {
                equal[class] != 0.0
                    || (0..classes).any(|other| {
                        pair[class * classes + other] != 0.0 || pair[other * classes + class] != 0.0
                    })
            };
            tables.values().any(involves)
        };
        let live: Vec<usize> = (0..classes).filter(|&class| is_read(class)).collect();
        let mut different_weights = Vec::new();
        for [pair, _] in tables.values() {
            let different = live
                .iter()
                .flat_map(|&x| live.iter().map(move |&y| (x, y)))
                .filter(|&(x, y)| x != y || steps.class_sizes[x] > 1);
            different_weights
                .push(uniform(&different.map(|(x, y)| pair[x * classes + y]).collect::<Vec<_>>())?);
        }
        let against_itself = |[pair, equal]: &[Vec<f64>; 2], class: usize| {
            pair[class * classes + class] + equal[class]
        };
        let mut class_roles = vec![Role::Unread; classes];
        for &class in &live {
            let mut weights = tables.values().zip(&different_weights);
            let is_unmatched = weights.all(|(table, &any)| against_itself(table, class) == any);
            class_roles[class] = if is_unmatched { Role::Unmatched } else { Role::Compared };
        }
        let mut weighed = Vec::new();
        for ((&(source, to), table), &any) in tables.iter().zip(&different_weights) {
            let compared = (0..classes).filter(|&class| class_roles[class] == Role::Compared);
            let weights: Vec<f64> = compared.map(|class| against_itself(table, class)).collect();
            let same = if weights.is_empty() { any } else { uniform(&weights)? };
            // The weight of an equal pair is kept as a difference, which loses it if it is much the
            // smaller.
            if (any + (same - any) - same).abs() > same.abs() * 1e-14 {
                return None;
            }
            weighed.push((source, (to, any, same - any)));
        }
        Some(Self {
            initial: steps.initial.clone(),
            finals,
            steps: Groups::collect(states, weighed.iter().copied()),
            roles: steps.classes.iter().map(|&class| class_roles[class as usize]).collect(),
        })
    }

    /// The greatest factor by which the two parts of an equal pair's weight exceed their sum, where
    /// that is not zero.
    fn cancellation(&self) -> f64 {
        let mut worst: f64 = 1.0;
        for &(_, any, more) in self.steps.items() {
            if any + more != 0.0 {
                worst = worst.max((any.abs() + more.abs()) / (any + more).abs());
            }
        }
        worst
    }
}

/// The kernel's part for windows of one length: a coefficient for each set of positions that must
/// agree.
#[derive(Clone, Debug)]
pub struct Window {
    pub length: usize,
    pub masks: Vec<(u128, f64)>,
}

impl Window {
    /// The parts of a kernel on strings over an alphabet, if it compares windows anywhere, and each
    /// symbol's role.
    pub fn of_kernel(
        kernel: &StringMachine<Real>,
        alphabet: &[Symbol],
    ) -> Option<(Vec<Self>, Vec<Role>)> {
        let frame = Frame::of(kernel, alphabet).filter(|frame| frame.skips == [true; 2])?;
        let core = Agreement::new(&Steps::new(&frame.core, alphabet)?)?;
        Some((Self::all_of(&core)?, core.roles))
    }

    /// The parts of a core that may start and end anywhere, unless it has a cycle or too many
    /// masks, or the masks would cancel so far that a small value is lost.
    pub fn all_of(core: &Agreement) -> Option<Vec<Self>> {
        // Each state and mask has a coefficient, and the sum of the magnitudes that went into it.
        let starts = core.initial.iter().enumerate().filter(|(_, weight)| **weight != 0.0);
        let mut layer: BTreeMap<(usize, u128), [f64; 2]> =
            starts.map(|(state, &weight)| ((state, 0), [weight, weight.abs()])).collect();
        let (mut windows, mut work) = (Vec::new(), 0);
        let add = |sums: &mut [f64; 2], [value, size]: [f64; 2], factor: f64| {
            *sums = [sums[0] + value * factor, sums[1] + size * factor.abs()]
        };
        for length in 0..=LONGEST_WINDOW {
            let (mut masks, mut next) = (BTreeMap::new(), BTreeMap::new());
            for (&(state, mask), &sums) in &layer {
                add(masks.entry(mask).or_default(), sums, core.finals[state]);
                for &(to, any, equal) in &core.steps[state] {
                    let choices = [(mask, any), (mask | 1_u128.checked_shl(length as u32)?, equal)];
                    choices.into_iter().filter(|&(_, weight)| weight != 0.0).for_each(
                        |(mask, weight)| add(next.entry((to, mask)).or_default(), sums, weight),
                    );
                }
                work += core.steps[state].len();
                if work > MOST_WORK {
                    return None;
                }
            }
            // What cancels down to rounding error is zero. Whole numbers have no such error.
            let is_real = |[value, size]: [f64; 2]| {
                value.abs() > size * 1e-14 || (value != 0.0 && value.fract() == 0.0 && size < 9e15)
            };
            let masks: Vec<_> = masks
                .into_iter()
                .filter(|&(_, sums)| is_real(sums))
                .map(|(mask, [value, _])| (mask, value))
                .collect();
            let is_exact =
                masks.iter().all(|(_, value)| value.fract() == 0.0 && value.abs() < 9e15);
            let is_whole_core = core
                .steps
                .items()
                .iter()
                .all(|(_, any, more)| any.fract() == 0.0 && more.fract() == 0.0);
            if !(is_exact && is_whole_core)
                && core.cancellation().powi(length as i32) > MOST_CANCELLATION
            {
                return None;
            }
            windows.extend((!masks.is_empty()).then_some(Self { length, masks }));
            if next.is_empty() {
                return Some(windows);
            }
            layer = next;
        }
        None
    }

    /// The value of a pair of windows for each number of equal positions, if that number is all
    /// that matters.
    pub fn by_count(&self) -> Option<Vec<f64>> {
        let choose = |n: usize, k: usize| {
            if k > n {
                0.0
            } else {
                (0..k).fold(1.0, |product, at| product * (n - at) as f64 / (at + 1) as f64)
            }
        };
        let mut coefficients = vec![Vec::new(); self.length + 1];
        self.masks.iter().for_each(|&(mask, coefficient)| {
            coefficients[mask.count_ones() as usize].push(coefficient)
        });
        let common = |(kept, all): (usize, &Vec<f64>)| match all.first() {
            None => Some(0.0),
            Some(&first) => (all.len() as f64 == choose(self.length, kept)
                && all.iter().all(|other| (other - first).abs() <= first.abs() * 1e-14))
            .then_some(first),
        };
        let coefficients: Vec<f64> =
            coefficients.iter().enumerate().map(common).collect::<Option<_>>()?;
        Some(
            (0..=self.length)
                .map(|equal| {
                    coefficients.iter().enumerate().map(|(kept, c)| c * choose(equal, kept)).sum()
                })
                .collect(),
        )
    }

    pub fn is_whole(&self) -> bool {
        self.masks.iter().all(|(_, coefficient)| coefficient.fract() == 0.0)
    }

    /// For each start in a string, whether the window from there lies inside it and has no unread
    /// symbol.
    pub fn valid_starts(
        length: usize,
        string: &[u32],
        roles: &[Role],
    ) -> impl Iterator<Item = bool> {
        let runs = string.iter().scan(0, |run, &code| {
            *run = if roles[code as usize] == Role::Unread { 0 } else { *run + 1 };
            Some(*run)
        });
        std::iter::once(0).chain(runs).skip(length).map(move |run| run >= length)
    }
}
