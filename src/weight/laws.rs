//! The laws that the algorithms assume of every semiring.

use super::{Number, Rational, Semiring, SemiringKind, Weight, with_weight};

/// Lists zero, one, and those of some fractions that are weights of a semiring.
fn samples<W: Weight>() -> Vec<W> {
    let mut weights = vec![W::zero(), W::one()];
    for (top, bottom) in [(1, 2), (1, 3), (7, 10), (5, 1), (22, 7), (-1, 5), (-4, 1)] {
        let fraction = Number::Exact(Rational::new(top.into(), bottom.into()));
        weights.extend(W::from_number(&fraction));
    }
    weights
}

/// Exact weights must be equal, and floating ones may differ by rounding.
#[track_caller]
fn assert_same<W: Weight>(left: &W, right: &W) {
    assert!(left.nearly(right), "{left:?} is not {right:?} in {}", W::SEMIRING);
}

fn check_one<W: Weight>(x: &W) {
    assert_same(&x.plus(&W::zero()), x);
    assert_same(&x.times(&W::one()), x);
    assert!(x.times(&W::zero()).is_zero());
    assert_same(&x.repeated(3), &x.plus(x).plus(x));
    assert_same(&x.power(&Number::whole(2, true)).unwrap(), &x.times(x));
    assert_eq!(W::from_number(&x.to_number()).as_ref(), Ok(x));
    match x.star() {
        Some(star) => assert_same(&star, &W::one().plus(&x.times(&star))),
        None => assert!(x.magnitude().rank(&W::one()).is_ge()),
    }
}

fn check_two<W: Weight>(x: &W, y: &W) {
    assert_same(&x.plus(y), &y.plus(x));
    assert_same(&x.times(y), &y.times(x));
    assert_eq!(x.rank(y), y.rank(x).reverse());
    if !y.is_zero() {
        assert_same(&x.times(y).divide(y), x);
    }
    if W::SEMIRING.is_selective() {
        assert_eq!(&x.plus(y), if x.rank(y).is_ge() { x } else { y });
    }
    if !x.is_negative() && !y.is_negative() {
        assert_eq!(Some(x.rank(y)), x.score().partial_cmp(&y.score()));
    }
}

fn check_three<W: Weight>(x: &W, y: &W, z: &W) {
    assert_same(&x.plus(y).plus(z), &x.plus(&y.plus(z)));
    assert_same(&x.times(y).times(z), &x.times(&y.times(z)));
    assert_same(&x.times(&y.plus(z)), &x.times(y).plus(&x.times(z)));
}

fn check_all<W: Weight>() {
    let weights = samples::<W>();
    for x in &weights {
        check_one(x);
        for y in &weights {
            check_two(x, y);
            for z in &weights {
                check_three(x, y, z);
            }
        }
    }
}

#[test]
fn every_semiring_keeps_the_laws() {
    for kind in SemiringKind::ALL {
        for exact in [false, true] {
            with_weight!(Semiring::new(kind, exact), |W| check_all::<W>());
        }
    }
}
