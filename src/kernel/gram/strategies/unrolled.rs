//! Explicit features, computed by a fixed linear map for each symbol.
//!
//! **Idea.** As in [`super::features`], a value is a dot product of what two transducers write.
//! While a transducer reads a string, the forward algorithm holds a weight for each pair of a state
//! and an output so far. If few such pairs are possible, they can be numbered beforehand. Reading a
//! symbol is then a sparse linear map on one vector of weights, with nothing to look up, and
//! several strings go through it at once. [`Unrolled`](crate::kernel::features::Unrolled) is that
//! map.
//!
//! **Fits** a composition with few possible outputs over the data's alphabet, such as gappy
//! trigrams of DNA, on strings.
//!
//! **Costs** the size of the map for each symbol. The vectors are nearly full, so a pair then costs
//! a dense dot product.

use crate::kernel::gram::corpus::Corpus;
use crate::kernel::gram::options::Strategy;
use crate::kernel::gram::plan::{Build, Cost, Plan};
use crate::kernel::gram::product::Product;
use crate::kernel::gram::survey::Survey;

/// Offers to apply the linear maps, if the survey could make them.
pub fn offer(survey: &Survey, corpus: &Corpus) -> Option<Plan> {
    let unrolling = survey.unrolling.clone()?;
    let cost = Cost { setup: survey.products.setup + unrolling.time, ..survey.products };
    let build: Build = Box::new(move |corpus| {
        let sides = unrolling.sides.try_map(|side| side.extract(&corpus.codes))?;
        Ok(Box::new(Product::new(sides, unrolling.feature_count, corpus)))
    });
    let how = survey.describe("from a fixed linear map");
    Some(Plan::new(Strategy::Unrolled, &how, cost, corpus, build))
}
