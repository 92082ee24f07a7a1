//! The expected counts of a small acceptor's transitions on a string, by the forward-backward
//! algorithm (Rabiner, "A tutorial on hidden Markov models").
//!
//! Each position has a sum for every state, so no forest is built. A position's sums are scaled to a
//! total of one, which lets them be plain floating numbers. A string of n symbols takes O(n m) time,
//! where m counts the states and the transitions that read one symbol.
//!
//! No weight and no sum may be so small that a product of two would underflow. Otherwise a path
//! could be lost, and the string is left to the forest, whose numbers have a second exponent.

use crate::base::{Groups, Numbering, limits};
use crate::strings::Transducer;
use crate::symbol::Symbol;
use crate::weight::{Real, Weight};

/// The product of three numbers that are at least this does not underflow.
const SMALLEST: f64 = 1e-100;
/// An acceptor with more states than this may well reach few of them at each position.
const MOST_STATES: usize = 256;

/// A transition, with its weight in this pass.
#[derive(Clone, Copy)]
struct Step {
    source: u32,
    next: u32,
    weight: f64,
}

/// An acceptor under the weights of one pass.
pub struct Trellis {
    /// The symbols that it reads.
    symbols: Numbering<Symbol>,
    /// The transitions that read each of them, and then those that read nothing, each before those
    /// that may follow it.
    steps: Groups<Step>,
    /// The parameter of each of the steps, and then of each final and each initial weight.
    parameters: Vec<u32>,
    /// The final weight of each state.
    finals: Vec<f64>,
    /// The initial states, each with its weight.
    initial: Vec<(usize, f64)>,
}

/// What some strings add to the counts, and the memory that is reused for each.
#[derive(Default)]
pub struct Uses {
    /// The expected uses, in the order of [`Trellis::parameters`].
    counts: Vec<f64>,
    /// The forward sums of each position.
    forward: Vec<f64>,
    /// What the sums of each position were divided by.
    scales: Vec<f64>,
}

/// Tells whether a sum can be multiplied without underflow.
fn is_safe(number: f64) -> bool {
    number == 0.0 || number >= SMALLEST
}

/// Tells whether a factor can neither underflow nor overflow a product.
fn is_moderate(factor: f64) -> bool {
    (SMALLEST..=1.0 / SMALLEST).contains(&factor)
}

impl Trellis {
    /// Prepares an acceptor with the weights of its parameters, if it is small and has no cycle of ε.
    /// No class of it may match a symbol of the strings.
    pub fn new(machine: &Transducer<Real>, weights: &[Real]) -> Option<Self> {
        if machine.state_count() > MOST_STATES || !machine.is_acceptor() {
            return None;
        }
        let plain = |weight: &Real| {
            let number = weight.to_number().to_f64();
            (weight.is_zero() || number >= SMALLEST).then_some(number)
        };
        let weights: Vec<f64> = weights.iter().map(plain).collect::<Option<_>>()?;
        let ranks = machine.epsilon_ranks()?;
        let mut symbols = Numbering::default();
        let mut reading = Vec::new();
        let mut silent = Vec::new();
        for (parameter, (state, transition)) in machine.edges().enumerate() {
            let step =
                Step { source: state.0, next: transition.next.0, weight: weights[parameter] };
            if transition.input.is_epsilon() {
                silent.push((step, parameter as u32));
            } else if let Some(symbol) = transition.input.symbol() {
                reading.push((symbols.number(symbol) as usize, (step, parameter as u32)));
            }
        }
        // Along the diagonals of the matrix, no step has to wait for the sum that the last one changed.
        reading.sort_by_key(|(_, (step, _))| step.next.wrapping_sub(step.source));
        silent.sort_by_key(|(step, _)| ranks[step.source as usize]);
        let mut steps = Groups::collect(symbols.len(), reading.into_iter());
        steps.push(silent);

        let first_final = machine.all_transitions().len();
        let (finals, initial) = weights[first_final..].split_at(machine.state_count());
        let of_steps = steps.items().iter().map(|&(_, parameter)| parameter);
        let states = machine.initial().iter().map(|(state, _)| state.index());
        Some(Self {
            symbols,
            parameters: of_steps.chain(first_final as u32..weights.len() as u32).collect(),
            steps: steps.map(|(step, _)| step),
            finals: finals.to_vec(),
            initial: states.zip(initial.iter().copied()).collect(),
        })
    }

    /// Adds the counts of a string that was `seen` so often, and returns its total. Gives up, and adds
    /// nothing, if the total is zero or a number gets too small.
    pub fn expect(&self, string: &[Symbol], seen: f64, uses: &mut Uses) -> Option<Real> {
        let group = |symbol| Some(self.symbols.find(symbol)? as usize);
        let groups: Vec<usize> = string.iter().map(group).collect::<Option<_>>()?;
        self.go_forward(&groups, uses)?;
        let last = &uses.forward[groups.len() * self.finals.len()..];
        let ending: f64 = last.iter().zip(&self.finals).map(|(sum, weight)| sum * weight).sum();
        if ending < SMALLEST || !is_moderate(seen) {
            return None;
        }
        self.go_backward(&groups, seen / ending, uses);
        let mut total = Real::of(ending);
        for &scale in &uses.scales {
            total = total.times(&Real::of(scale));
        }
        Some(total)
    }

    /// Lists each parameter with its expected uses.
    pub fn counts<'a>(&'a self, uses: &'a Uses) -> impl Iterator<Item = (u32, Real)> {
        let all = self.parameters.iter().zip(&uses.counts);
        all.filter(|&(_, &count)| count > 0.0)
            .map(|(&parameter, &count)| (parameter, Real::of(count)))
    }

    /// Sums the paths that lead to each state at each position.
    fn go_forward(&self, groups: &[usize], uses: &mut Uses) -> Option<()> {
        let width = self.finals.len();
        uses.forward.clear();
        uses.forward.resize((groups.len() + 1) * width, 0.0);
        uses.scales.clear();
        for &(state, weight) in &self.initial {
            uses.forward[state] += weight;
        }
        limits::proceed().ok()?;
        for position in 0..=groups.len() {
            let (sums, following) = uses.forward[position * width..].split_at_mut(width);
            for step in &self.steps[self.symbols.len()] {
                if !is_safe(sums[step.source as usize]) {
                    return None;
                }
                sums[step.next as usize] += sums[step.source as usize] * step.weight;
            }
            let scale: f64 = sums.iter().sum();
            if !is_moderate(scale) || !sums.iter().all(|&sum| is_safe(sum)) {
                return None;
            }
            for sum in sums.iter_mut() {
                *sum /= scale;
            }
            uses.scales.push(scale);
            let Some(&group) = groups.get(position) else { break };
            for step in &self.steps[group] {
                following[step.next as usize] += sums[step.source as usize] * step.weight;
            }
        }
        Some(())
    }

    /// Sums the paths from each state to the end, times a factor, and counts each transition with them.
    fn go_backward(&self, groups: &[usize], factor: f64, uses: &mut Uses) {
        let width = self.finals.len();
        uses.counts.resize(self.parameters.len(), 0.0);
        let (of_steps, of_ends) = uses.counts.split_at_mut(self.steps.items().len());
        let mut sums: Vec<f64> = self.finals.iter().map(|weight| weight * factor).collect();
        let mut following = vec![0.0; width];
        let last = &uses.forward[groups.len() * width..];
        for state in 0..width {
            of_ends[state] += last[state] * sums[state];
        }
        for position in (0..=groups.len()).rev() {
            let forward = &uses.forward[position * width..][..width];
            if let Some(&group) = groups.get(position) {
                sums.fill(0.0);
                for (step, count) in
                    self.steps[group].iter().zip(&mut of_steps[self.steps.range(group)])
                {
                    let onward = step.weight * following[step.next as usize];
                    sums[step.source as usize] += onward;
                    *count += forward[step.source as usize] * onward;
                }
            }
            let silent = self.steps.range(self.symbols.len());
            for (step, count) in
                self.steps[self.symbols.len()].iter().zip(&mut of_steps[silent]).rev()
            {
                let onward = step.weight * sums[step.next as usize];
                sums[step.source as usize] += onward;
                *count += forward[step.source as usize] * onward;
            }
            // A state that no path has reached counts for nothing, and its sum could overflow.
            for state in 0..width {
                following[state] =
                    if forward[state] > 0.0 { sums[state] / uses.scales[position] } else { 0.0 };
            }
        }
        for (&(state, weight), count) in self.initial.iter().zip(&mut of_ends[width..]) {
            *count += weight * following[state];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::strings::{Builder, StateId, Transition};
    use crate::symbol::Label;
    use crate::weight::ExactReal;

    /// Makes an acceptor of three states, whose ε leads only to later ones.
    fn random_acceptor(random: &mut fastrand::Rng) -> Transducer<Real> {
        let mut builder = Builder::with_states(3);
        for state in (0..3).map(StateId) {
            builder.initial.push((state, Real::one()));
            builder.add_final(state, Real::one());
            for _ in 0..4 {
                let next = StateId(random.u32(..3));
                let is_silent = next > state && random.bool();
                let letter = Label::from(Symbol::of_char(random.char('a'..='b')));
                let label = if is_silent { Label::EPSILON } else { letter };
                builder.add(state, Transition::new(label, label, Real::one(), next));
            }
        }
        builder.finish()
    }

    /// Lists the parameters of each path that reads a string.
    fn paths(machine: &Transducer<Real>, string: &[Symbol]) -> Vec<Vec<usize>> {
        let first_final = machine.all_transitions().len();
        let mut pending = Vec::new();
        for state in machine.states() {
            pending.push((state, 0, vec![first_final + machine.state_count() + state.index()]));
        }
        let mut found = Vec::new();
        while let Some((state, read, used)) = pending.pop() {
            if read == string.len() {
                found.push([&used[..], &[first_final + state.index()]].concat());
            }
            for transition in machine.transitions(state) {
                let reads = !transition.input.is_epsilon();
                if !reads || string.get(read).is_some_and(|&own| transition.input.matches(own)) {
                    let used = [&used[..], &[machine.position(transition)]].concat();
                    pending.push((transition.next, read + usize::from(reads), used));
                }
            }
        }
        found
    }

    #[test]
    fn the_counts_are_the_mean_uses_on_all_paths() {
        let mut random = fastrand::Rng::with_seed(8);
        let mut compared = 0;
        for _ in 0..100 {
            let machine = random_acceptor(&mut random);
            let eighths = (0..machine.size() + 3).map(|_| f64::from(random.u8(..8)) / 8.0);
            let weights: Vec<Real> = eighths.map(Real::of).collect();
            let letters = (0..random.usize(..5)).map(|_| random.char('a'..='b'));
            let string: Vec<Symbol> = letters.map(Symbol::of_char).collect();

            let exact = |at: &usize| ExactReal::from_number(&weights[*at].to_number()).unwrap();
            let mut total = ExactReal::zero();
            let mut sums = vec![ExactReal::zero(); weights.len()];
            for path in paths(&machine, &string) {
                let weight = path.iter().map(exact).fold(ExactReal::one(), |a, b| a.times(&b));
                total.add(&weight);
                path.iter().for_each(|&parameter| sums[parameter].add(&weight));
            }

            let trellis = Trellis::new(&machine, &weights).unwrap();
            let mut uses = Uses::default();
            let found = trellis.expect(&string, 3.0, &mut uses);
            assert_eq!(found.is_none(), total.is_zero());
            let Some(found) = found else { continue };
            let total = total.to_number().to_f64();
            assert!((found.to_number().to_f64() / total - 1.0).abs() < 1e-12);
            let mut counts = vec![0.0; weights.len()];
            for (parameter, count) in trellis.counts(&uses) {
                counts[parameter as usize] += count.to_number().to_f64();
            }
            for (count, sum) in counts.iter().zip(&sums) {
                assert!((count - 3.0 * sum.to_number().to_f64() / total).abs() < 1e-12);
            }
            compared += 1;
        }
        assert!(compared > 50, "{compared}");
    }

    #[test]
    fn a_path_that_falls_far_behind_is_left_to_the_forest() {
        let mut builder = Builder::with_states(2);
        let letter = Symbol::of_char('a');
        for state in (0..2).map(StateId) {
            builder.initial.push((state, Real::one()));
            builder.add(state, Transition::new(letter.into(), letter.into(), Real::one(), state));
        }
        let weights = [1.0, 0.01, 1.0, 1.0, 1.0, 1.0].map(Real::of);
        let trellis = Trellis::new(&builder.finish(), &weights).unwrap();
        assert!(trellis.expect(&[letter; 40], 1.0, &mut Uses::default()).is_some());
        assert!(trellis.expect(&[letter; 60], 1.0, &mut Uses::default()).is_none());
    }
}
