//! Probabilities from decision values.
//!
//! Each decision gets a sigmoid, which is fitted to held-out values by Newton's method (Lin, Lin and
//! Weng, "A note on Platt's probabilistic outputs for support vector machines", 2007). With more than
//! two classes, the pairs' probabilities are joined by the second method of Wu, Lin and Weng,
//! "Probability estimates for multi-class classification by pairwise coupling" (2004).

use crate::learn::targets::class_pairs;

/// The most steps of either iteration.
const MOST_STEPS: usize = 200;
/// No pair is taken to be surer than this from one, when pairs are joined.
const LEAST_DOUBT: f64 = 1e-7;

/// The probability 1 / (1 + exp(−(slope · value + offset))) of a decision's later class.
#[derive(Clone, Copy, Debug)]
pub struct Sigmoid {
    /// The factor of the decision value.
    pub slope: f64,
    /// The constant term.
    pub offset: f64,
}

impl Sigmoid {
    /// Fits one to the decision values of examples of the earlier and of the later class.
    pub fn fit(earlier: &[f64], later: &[f64]) -> Self {
        // The targets stop short of 0 and 1, so that separable values give a finite slope.
        let low = 1.0 / (earlier.len() as f64 + 2.0);
        let high = 1.0 - 1.0 / (later.len() as f64 + 2.0);
        let mut points: Vec<(f64, f64)> = earlier.iter().map(|&value| (value, low)).collect();
        points.extend(later.iter().map(|&value| (value, high)));

        let odds = (later.len() as f64 + 1.0) / (earlier.len() as f64 + 1.0);
        let mut sigmoid = Self { slope: 0.0, offset: odds.ln() };
        for _ in 0..MOST_STEPS {
            let step = sigmoid.newton_step(&points);
            let loss = sigmoid.loss(&points);
            let shortened = |halvings| Self {
                slope: sigmoid.slope + step.slope * 0.5_f64.powi(halvings),
                offset: sigmoid.offset + step.offset * 0.5_f64.powi(halvings),
            };
            match (0..30).map(shortened).find(|next| next.loss(&points) < loss) {
                Some(next) => sigmoid = next,
                None => break,
            }
        }
        sigmoid
    }

    /// Returns the probability of the later class.
    pub fn probability(&self, value: f64) -> f64 {
        1.0 / (1.0 + (-(self.slope * value + self.offset)).exp())
    }

    /// Returns the cross-entropy on some values, each with its target.
    fn loss(&self, points: &[(f64, f64)]) -> f64 {
        let loss = |&(value, target): &(f64, f64)| {
            let logit = self.slope * value + self.offset;
            logit.max(0.0) + (-logit.abs()).exp().ln_1p() - target * logit
        };
        points.iter().map(loss).sum()
    }

    /// Returns the change in both parameters that minimizes the loss to second order.
    fn newton_step(&self, points: &[(f64, f64)]) -> Self {
        let mut gradient = Self { slope: 0.0, offset: 0.0 };
        // A little is added, since all values may be equal.
        let mut curvature = Self { slope: 1e-12, offset: 1e-12 };
        let mut mixed = 0.0;
        for &(value, target) in points {
            let probability = self.probability(value);
            let variance = probability * (1.0 - probability);
            gradient.slope += (probability - target) * value;
            gradient.offset += probability - target;
            curvature.slope += variance * value * value;
            curvature.offset += variance;
            mixed += variance * value;
        }
        let determinant = curvature.slope * curvature.offset - mixed * mixed;
        Self {
            slope: (mixed * gradient.offset - curvature.offset * gradient.slope) / determinant,
            offset: (mixed * gradient.slope - curvature.slope * gradient.offset) / determinant,
        }
    }
}

/// Returns the probability of each class, given the sigmoid and the value of each decision.
pub fn probabilities(class_count: usize, sigmoids: &[Sigmoid], values: &[f64]) -> Vec<f64> {
    if let ([sigmoid], [value]) = (sigmoids, values) {
        let later = sigmoid.probability(*value);
        return vec![1.0 - later, later];
    }
    // The result minimizes pᵀQp, which sums (r(j | i, j) pᵢ − r(i | i, j) pⱼ)² over the pairs.
    let mut form = vec![vec![0.0; class_count]; class_count];
    for (((first, second), sigmoid), &value) in class_pairs(class_count).zip(sigmoids).zip(values) {
        let later = sigmoid.probability(value).clamp(LEAST_DOUBT, 1.0 - LEAST_DOUBT);
        form[first.index()][first.index()] += later * later;
        form[second.index()][second.index()] += (1.0 - later) * (1.0 - later);
        form[first.index()][second.index()] = -later * (1.0 - later);
        form[second.index()][first.index()] = -later * (1.0 - later);
    }

    let dot = |left: &[f64], right: &[f64]| left.iter().zip(right).map(|(x, y)| x * y).sum::<f64>();
    let mut shares = vec![1.0 / class_count as f64; class_count];
    for _ in 0..MOST_STEPS {
        // At the minimum, every entry of Qp equals pᵀQp.
        let mut products: Vec<f64> = form.iter().map(|row| dot(row, &shares)).collect();
        let mut largest: f64 = 0.0;
        for (class, row) in form.iter().enumerate() {
            let change = (dot(&products, &shares) - products[class]) / row[class];
            largest = largest.max(change.abs());
            shares[class] += change;
            for ((share, product), entry) in shares.iter_mut().zip(&mut products).zip(row) {
                *share /= 1.0 + change;
                *product = (*product + change * entry) / (1.0 + change);
            }
        }
        if largest < 1e-10 {
            break;
        }
    }
    shares.into_iter().map(|share| share.clamp(0.0, 1.0)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_distinct_values_get_their_targets() {
        let sigmoid = Sigmoid::fit(&[-2.0; 8], &[1.0; 3]);
        assert!((sigmoid.probability(-2.0) - 0.1).abs() < 1e-7);
        assert!((sigmoid.probability(1.0) - 0.8).abs() < 1e-7);
    }

    #[test]
    fn pairs_that_agree_give_back_their_probabilities() {
        let wanted: [f64; 4] = [0.5, 0.05, 0.15, 0.3];
        let values: Vec<f64> = class_pairs(4)
            .map(|(first, second)| (wanted[second.index()] / wanted[first.index()]).ln())
            .collect();
        let found = probabilities(4, &[Sigmoid { slope: 1.0, offset: 0.0 }; 6], &values);
        assert!(found.iter().zip(wanted).all(|(found, wanted)| (found - wanted).abs() < 1e-8));
    }
}
