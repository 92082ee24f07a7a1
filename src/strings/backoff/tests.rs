//! Random models against the definition of backing off, in exact arithmetic.

use std::collections::BTreeMap;

use super::*;
use crate::strings::testing::{paths, random_machine, relation};
use crate::strings::{Beam, Side};
use crate::weight::ExactReal;

/// The weight and the back-off weight of each n-gram.
type Table = BTreeMap<Vec<Symbol>, [ExactReal; 2]>;

/// The words of the random models. There are enough of them for trees of three levels.
fn vocabulary() -> Vec<Symbol> {
    ('a'..='t').map(Symbol::of_char).chain([Marks::default().unknown]).collect()
}

/// Makes a model of order three, with some weights of zero and some endings that are not listed.
fn random_model(random: &mut fastrand::Rng) -> (Backoff<ExactReal>, Table) {
    let Marks { begin, end, .. } = Marks::default();
    let mut words = vocabulary();
    words.truncate(words.len() - random.usize(..2));
    words.extend([begin, end]);
    let mut listed: Vec<Vec<Symbol>> = words.iter().map(|&word| vec![word]).collect();
    let likely = [words[0], words[1], words[2], words[words.len() - 3], begin, end];
    listed.extend(
        (0..40).map(|_| (0..random.usize(2..=3)).map(|_| likely[random.usize(..6)]).collect()),
    );

    let mut trie = Trie::with_capacity(0);
    let mut table = Table::new();
    let mut weights = vec![ExactReal::one()];
    let mut back_weights = vec![ExactReal::one()];
    for gram in listed {
        let mut history = ROOT;
        for (at, &word) in gram.iter().enumerate() {
            history = trie.insert(history, word);
            if history.index() == weights.len() {
                let [weight, back] =
                    [7, 4].map(|most| ExactReal::one().repeated(random.usize(..most)));
                table.insert(gram[..=at].into(), [weight.clone(), back.clone()]);
                weights.push(weight);
                back_weights.push(back);
            }
        }
    }
    trie.settle();
    (Backoff { trie: trie.into(), order: 3, weights, back_weights }, table)
}

/// Returns the weight of the last word after the others.
fn conditional(table: &Table, words: &[Symbol]) -> ExactReal {
    match (table.get(words), words.len()) {
        (Some([weight, _]), _) => weight.clone(),
        (None, 1) => ExactReal::zero(),
        (None, length) => {
            let back =
                table.get(&words[..length - 1]).map_or(ExactReal::one(), |[_, own]| own.clone());
            back.times(&conditional(table, &words[1..]))
        }
    }
}

fn weight_by_definition(table: &Table, sentence: &[Symbol]) -> ExactReal {
    let Marks { begin, end, unknown } = Marks::default();
    let known =
        sentence.iter().map(|word| if vocabulary().contains(word) { *word } else { unknown });
    let words: Vec<Symbol> = [begin].into_iter().chain(known).chain([end]).collect();
    let mut product = ExactReal::one();
    for last in 1..words.len() {
        product = product.times(&conditional(table, &words[last.saturating_sub(2)..=last]));
    }
    product
}

#[test]
fn each_sentence_has_one_path_with_the_weight_of_the_definition() {
    let mut random = fastrand::Rng::with_seed(1);
    let symbols = ['a', 'b', 'c', 't', 'z'].map(Symbol::of_char);
    for _ in 0..20 {
        let (model, table) = random_model(&mut random);
        let expanded = model.expand().unwrap();
        for _ in 0..30 {
            let sentence: Vec<Symbol> =
                (0..random.usize(..5)).map(|_| symbols[random.usize(..5)]).collect();
            let wanted = weight_by_definition(&table, &sentence);
            assert_eq!(model.weigh(&sentence).unwrap_or(ExactReal::zero()), wanted);
            let found = paths(&Transducer::string(&sentence).compose(&expanded).unwrap());
            let found: Vec<ExactReal> = found.into_iter().map(|(_, weight)| weight).collect();
            assert_eq!(found, if wanted.is_zero() { vec![] } else { vec![wanted] });
        }
    }
}

/// Makes a transducer of two steps, in each of which it can write any of over a hundred symbols.
fn wide_machine(random: &mut fastrand::Rng) -> Transducer<ExactReal> {
    let mut builder = Builder::with_states(3);
    builder.initial.push((StateId(0), ExactReal::one()));
    builder.add_final(StateId(1), ExactReal::one());
    builder.add_final(StateId(2), ExactReal::one());
    let narrow_step = random.u32(..2);
    for step in 0..2 {
        for _ in 0..if step == narrow_step { 3 } else { 80 } {
            let highest = if random.bool() { 'c' } else { '\u{ff}' };
            let output = Symbol::of_char(random.char('a'..=highest)).into();
            let input = Symbol::of_char(random.char('0'..='9')).into();
            builder.add(
                StateId(step),
                Transition::new(input, output, ExactReal::one(), StateId(step + 1)),
            );
        }
    }
    builder.finish()
}

#[test]
fn a_product_has_one_path_for_each_path_of_the_transducer() {
    let mut random = fastrand::Rng::with_seed(2);
    for round in 0..60 {
        let (model, table) = random_model(&mut random);
        let machine =
            if round % 3 == 0 { wide_machine(&mut random) } else { random_machine(&mut random) };
        let mut wanted = paths(&machine);
        for ((_, output), weight) in &mut wanted {
            *weight = weight.times(&weight_by_definition(&table, output));
        }
        wanted.retain(|(_, weight)| !weight.is_zero());
        let on_input = model.restrict(&machine.inverse(), Side::Input).unwrap().inverse();
        for product in [model.restrict(&machine, Side::Output).unwrap(), on_input] {
            let found = paths(&product);
            assert_eq!(found.len(), wanted.len());
            assert_eq!(relation(found), relation(wanted.clone()));
        }
    }
}

#[test]
fn the_best_path_through_a_lattice_is_that_of_the_product() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut found = 0;
    for round in 0..300 {
        let (model, table) = random_model(&mut random);
        let lattice =
            if round % 10 == 0 { wide_machine(&mut random) } else { random_machine(&mut random) };
        let mut all = paths(&lattice);
        for ((_, output), weight) in &mut all {
            *weight = weight.times(&weight_by_definition(&table, output));
        }
        let wanted = all.iter().map(|(_, weight)| weight.clone()).max_by(ExactReal::rank);
        let best = model.best_after(&lattice, &mut Beam::new(usize::MAX));
        let weight = best.as_ref().map(|(weight, _)| weight.clone());
        assert_eq!(weight.unwrap_or(ExactReal::zero()), wanted.unwrap_or(ExactReal::zero()));
        for (weight, output) in
            best.into_iter().chain(model.best_after(&lattice, &mut Beam::new(1)))
        {
            assert!(
                all.iter().any(|((_, own), own_weight)| *own == output && *own_weight == weight)
            );
            found += 1;
        }
    }
    assert!(found > 300, "{found}");
}

#[test]
fn an_intersection_gives_the_product_of_the_weights() {
    let mut random = fastrand::Rng::with_seed(4);
    let symbols = ['a', 'b', 'c', 't', 'z'].map(Symbol::of_char);
    let mut found = 0;
    for _ in 0..60 {
        let (first, first_table) = random_model(&mut random);
        let (second, second_table) = random_model(&mut random);
        let Some(both) = first.intersection(&second).unwrap() else { continue };
        for _ in 0..40 {
            let sentence: Vec<Symbol> =
                (0..random.usize(..5)).map(|_| symbols[random.usize(..5)]).collect();
            let wanted = weight_by_definition(&first_table, &sentence)
                .times(&weight_by_definition(&second_table, &sentence));
            assert_eq!(both.weigh(&sentence).unwrap_or(ExactReal::zero()), wanted);
            found += usize::from(!wanted.is_zero());
        }
    }
    assert!(found > 50, "{found}");
}

#[test]
fn a_trie_may_grow_after_it_was_searched() {
    let [a, b] = ['a', 'b'].map(Symbol::of_char);
    let mut trie = Trie::with_capacity(0);
    let first = trie.insert(ROOT, a);
    assert!(!trie.links()[first.index()].has_followers());
    assert_eq!(trie.followers(ROOT), [first]);

    let second = trie.insert(ROOT, b);
    let both = trie.insert(first, b);
    assert_eq!(trie.links()[both.index()].shorter, second);
    assert_eq!(trie.followers(ROOT), [first, second]);
}
