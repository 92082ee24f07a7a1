//! Hiero grammars as cdec writes them: `[X] ||| source ||| target ||| features`, and files of feature weights.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Fault;
use crate::base::Numbering;
use crate::symbol::Symbol;
use crate::trees::{Grammar, Node, NonterminalId, Rule};
use crate::weight::Weight;

/// By the feature's name.
pub type FeatureWeights = FxHashMap<String, f64>;

fn number(text: &str) -> Result<f64, Fault> {
    text.parse()
        .ok()
        .filter(|value: &f64| value.is_finite())
        .ok_or_else(|| Fault::new(format!("`{text}` is not a number")))
}

fn uncommented_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    super::file::filled_lines(text).filter(|(_, line)| !line.starts_with('#'))
}

/// A name and a number on each line.
pub fn read_weights(text: &str) -> Result<FeatureWeights, Fault> {
    let entry = |line: &str| match line
        .split(|c: char| c.is_whitespace() || c == '=')
        .filter(|field| !field.is_empty())
        .collect::<Vec<_>>()[..]
    {
        [name, value] => Ok((name.to_owned(), number(value)?)),
        _ => Err(Fault::new("expected a feature's name and its weight")),
    };
    uncommented_lines(text).map(|(at, line)| entry(line).map_err(|fault| fault.at(at))).collect()
}

/// Collects the rules of several files, which share their nonterminals.
pub struct Reader<'a, W> {
    weights: Option<&'a FeatureWeights>,
    nonterminals: Numbering<String>,
    rules: Vec<Rule<W>>,
    /// The features met so far, until one of them has a weight.
    unweighted: Option<BTreeSet<String>>,
}

/// The category and the index in `[X,1]`, `[X]` or `[1]`.
fn nonterminal(token: &str) -> Option<(Option<&str>, Option<usize>)> {
    let inner = token.strip_prefix('[')?.strip_suffix(']').filter(|inner| !inner.is_empty())?;
    let indexed = inner.rsplit_once(',').and_then(|(name, index)| Some((Some(name), Some(index.parse().ok()?))));
    Some(indexed.unwrap_or_else(|| inner.parse().map_or((Some(inner), None), |index| (None, Some(index)))))
}

impl<'a, W: Weight> Reader<'a, W> {
    pub fn new(weights: Option<&'a FeatureWeights>) -> Self {
        Self { weights, nonterminals: Numbering::default(), rules: Vec::new(), unweighted: Some(BTreeSet::new()) }
    }

    pub fn add(&mut self, text: &str) -> Result<(), Fault> {
        uncommented_lines(text).try_for_each(|(at, line)| self.add_rule(line).map_err(|fault| fault.at(at)))
    }

    /// The start is S, or without one the first rule's head.
    pub fn finish(self) -> Result<Grammar<W>, Fault> {
        if let Some(names) = self.unweighted.filter(|names| !names.is_empty()) {
            let shown: Vec<_> = names.iter().take(8).map(|name| format!("`{name}`")).collect();
            let more = if names.len() > shown.len() { ", …" } else { "" };
            return Err(Fault::new(format!(
                "the weights name none of the rules' features: {}{more}",
                shown.join(", ")
            ))
            .hint("each line of the weights holds a feature's name and a number"));
        }
        let start = self.nonterminals.find("S").map(NonterminalId).or(self.rules.first().map(|rule| rule.head));
        let start = start.ok_or_else(|| Fault::new("there are no rules in this file"))?;
        Ok(Grammar::new(self.nonterminals.keys().to_vec(), vec![(start, W::one())], self.rules))
    }

    fn state(&mut self, name: &str) -> NonterminalId {
        NonterminalId(self.nonterminals.find(name).unwrap_or_else(|| self.nonterminals.number(name.into())))
    }

    /// e to the sum of the features times their weights. Features without names are `PhraseModel_0` and so on.
    fn weight(&mut self, features: &str) -> Result<W, Fault> {
        let mut score = 0.0;
        for (at, feature) in features.split([' ', '\t', ';']).filter(|feature| !feature.is_empty()).enumerate() {
            let missing = || {
                Fault::new("this rule has features, but no weights were given for them")
                    .hint("write load(grammar, weights), with the path of each")
            };
            let (weights, unnamed) = (self.weights.ok_or_else(missing)?, format!("PhraseModel_{at}"));
            let (name, value) = feature.rsplit_once('=').unwrap_or((&unnamed, feature));
            let weight = weights.get(name);
            if weight.is_some() {
                self.unweighted = None;
            } else if let Some(names) = &mut self.unweighted {
                names.insert(name.into());
            }
            score += weight.unwrap_or(&0.0) * number(value)?;
        }
        super::from_score(score)
    }

    fn add_rule(&mut self, line: &str) -> Result<(), Fault> {
        let fields: SmallVec<[&str; 5]> = line.split("|||").map(str::trim).collect();
        let (Some((Some(head), None)), [_, source, target, features @ ..]) = (nonterminal(fields[0]), &fields[..])
        else {
            return Err(Fault::new("expected `[X] ||| source ||| target ||| features`"));
        };
        let (mut links, mut indices, mut used) =
            (SmallVec::new(), SmallVec::<[usize; 4]>::new(), SmallVec::<[usize; 4]>::new());
        let mut terms = [source, target]
            .map(|side| vec![Node::Label(Symbol::named(head), side.split_whitespace().count().max(1) as u32)]);
        let word = |token| Node::Label(if token == "<eps>" { Symbol::EPSILON } else { Symbol::named(token) }, 0);
        for token in source.split_whitespace() {
            terms[0].push(if let Some((Some(name), index)) = nonterminal(token) {
                links.push(self.state(name));
                indices.push(index.unwrap_or(links.len()));
                Node::Link(links.len() as u32 - 1, 0)
            } else {
                word(token)
            });
        }
        for token in target.split_whitespace() {
            terms[1].push(if let Some((_, Some(index))) = nonterminal(token) {
                let link = indices.iter().position(|&own| own == index).filter(|link| !used.contains(link));
                used.push(link.ok_or_else(|| Fault::new(format!("`{token}` is repeated, or is not in the source")))?);
                Node::Link(used[used.len() - 1] as u32, 0)
            } else {
                word(token)
            });
        }
        if used.len() < links.len() {
            return Err(Fault::new("a nonterminal of the source is not in the target"));
        }
        terms.iter_mut().filter(|term| term.len() == 1).for_each(|term| term.push(word("<eps>")));
        let ([source, target], weight, head) = (terms, self.weight(features.first().unwrap_or(&""))?, self.state(head));
        self.rules.push(Rule::new(head, weight, links, source.into(), target.into()));
        Ok(())
    }
}
