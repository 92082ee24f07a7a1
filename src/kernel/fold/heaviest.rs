//! The features that raise a sum most.

/// A feature, with what it adds to a sum.
pub struct WeightedFeature {
    /// The name, as people see it.
    pub name: String,
    /// What each unit of the feature's value adds.
    pub weight: f64,
}

/// Gives up to `count` of the features that have a weight above zero, the heaviest first and equals
/// in the order of their names. `name` spells the feature at some place among the weights.
pub fn heaviest(
    weights: impl Iterator<Item = f64>,
    count: usize,
    name: &dyn Fn(usize) -> String,
) -> Vec<WeightedFeature> {
    let mut raising: Vec<(f64, usize)> =
        weights.zip(0..).filter(|&(weight, _)| weight > 0.0).collect();
    let Some(last) = count.min(raising.len()).checked_sub(1) else { return Vec::new() };
    let (_, &mut (lightest, _), _) =
        raising.select_nth_unstable_by(last, |(one, _), (other, _)| other.total_cmp(one));

    // All that tie with the last one are spelt, since their names decide among them.
    let mut features = Vec::new();
    for &(weight, place) in raising.iter().filter(|&&(weight, _)| weight >= lightest) {
        features.push(WeightedFeature { name: name(place), weight });
    }
    features.sort_by(|one, other| {
        other.weight.total_cmp(&one.weight).then_with(|| one.name.cmp(&other.name))
    });
    features.truncate(count);
    features
}
