//! The grammar of a treebank, by relative frequency.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::base::{Numbering, Result};
use crate::symbol::Symbol;
use crate::trees::{Grammar, Node, NonterminalId, Rule, Tree};
use crate::weight::{Number, Weight};

/// The word that stands for rare and unseen ones.
const UNKNOWN: &str = "<unk>";

/// A label, and its children with whether each is a leaf.
type Production = (Symbol, SmallVec<[(Symbol, bool); 4]>);

/// Each label is a state. A production with a word that occurs at most `rare` times is counted once
/// more with [`UNKNOWN`] in that word's place, so that unseen words are parsed as the rare ones
/// are. `weight` turns a probability into a weight.
pub fn estimate<W: Weight>(
    trees: &[Tree],
    rare: usize,
    weight: impl Fn(Number) -> Result<W>,
) -> Result<Grammar<W>> {
    let mut frequencies: FxHashMap<Symbol, usize> = FxHashMap::default();
    trees.iter().flat_map(Tree::leaves).for_each(|word| *frequencies.entry(word).or_default() += 1);
    let (unknown, is_rare) = (Symbol::named(UNKNOWN), |word: Symbol| {
        frequencies.get(&word).is_some_and(|&count| count <= rare)
    });
    let (mut productions, mut counts, mut roots) =
        (Numbering::<Production>::default(), Vec::new(), std::collections::BTreeMap::new());
    let mut states = Numbering::default();
    for tree in trees.iter().filter(|tree| tree.nodes().len() > 1) {
        *roots.entry(states.number(tree.nodes()[0].0)).or_insert(0) += 1;
        tree.fold(|label, children: &[(Symbol, bool)]| {
            let masked: SmallVec<_> = children
                .iter()
                .map(|&(child, leaf)| (if leaf && is_rare(child) { unknown } else { child }, leaf))
                .collect();
            let extra = (masked[..] != *children).then_some(masked);
            for children in std::iter::once(children.into())
                .chain(extra)
                .filter(|children| !children.is_empty())
            {
                let production = productions.number((label, children)) as usize;
                counts.resize(productions.len(), 0);
                counts[production] += 1;
            }
            (label, children.is_empty())
        });
    }
    let mut totals: FxHashMap<Symbol, i64> = FxHashMap::default();
    productions
        .keys()
        .iter()
        .zip(&counts)
        .for_each(|((label, _), count)| *totals.entry(*label).or_default() += count);
    let share = |count: i64, total: i64| {
        weight(Number::whole(count, W::SEMIRING.is_exact()).divide(&Number::whole(total, true))?)
    };
    let mut rules = Vec::new();
    for ((label, children), &count) in productions.keys().iter().zip(&counts) {
        let (mut links, mut term) =
            (SmallVec::new(), vec![Node::Label(*label, children.len() as u32)]);
        for &(child, leaf) in children {
            term.push(if leaf { Node::Label(child, 0) } else { Node::Link(links.len() as u32, 0) });
            links.extend((!leaf).then(|| NonterminalId(states.number(child))));
        }
        rules.push(Rule::of_automaton(
            NonterminalId(states.number(*label)),
            share(count, totals[label])?,
            links,
            term.into(),
        ));
    }
    rules.sort_by_key(|rule| rule.head);
    let starts = roots
        .iter()
        .map(|(&state, &count)| Ok((NonterminalId(state), share(count, roots.values().sum())?)))
        .collect::<Result<_>>()?;
    Ok(Grammar::new(states.keys().iter().map(|label| format!("q{label}")).collect(), starts, rules))
}
