//! A decoder in one semiring.

use std::sync::Arc;

use super::input::{Input, with_leaves};
use super::vocabulary::{Vocabulary, restored, unknown_words};
use super::{Decode, DecodeOptions, Goal, Unknown};
use crate::api::{Answer, Hypothesis, Item, Result, Wanted};
use crate::base::limits::{self, Cap};
use crate::base::{Error, Failure};
use crate::strings::{Beam, LanguageModel, Side};
use crate::symbol::{Symbol, Tokens, spell};
use crate::trees::{
    Annotations, Compared, Form, Grammar, LogLinear, OTHER_WORD, Query, TreeDerivation, TreeMachine,
};
use crate::weight::Weight;

/// A search that drops nothing may make this share of the limit on a forest, in a fraction of a second.
const EXACT_SHARE: usize = 256;

/// A machine, with all that does not depend on the input.
pub struct Prepared<W> {
    options: DecodeOptions,
    form: Form<W>,
    /// The rules of the form.
    grammar: Arc<Grammar<W>>,
    vocabulary: Vocabulary,
    /// The word that the search sees in place of an unknown one.
    stand_in: Option<Symbol>,
    has_language_model: bool,
    /// The language model, if the search is to score parts of sentences.
    language_model: Option<LanguageModel<W>>,
    /// The features, if results are to have their values.
    features: Option<LogLinear<W>>,
}

impl<W: Weight> Prepared<W> {
    /// Checks that the options suit a machine, and prepares it.
    pub fn new(machine: &TreeMachine<W>, options: &DecodeOptions) -> Result<Self> {
        let mut form = machine.form()?.clone();
        // A model may say itself how to copy unknown words, as a Hiero grammar with a pass-through
        // weight does.
        let mut can_copy = form.grammar()?.copies_other_words();
        if options.unknown == Unknown::Copied && !can_copy {
            form = form.with_grammar(form.grammar()?.copying_other_words());
            can_copy = form.grammar()?.copies_other_words();
            if !can_copy {
                return Err(Error::argument(
                    "copying unknown words needs a rule that turns one word into one word",
                ));
            }
        }
        let grammar = form.grammar()?.clone();
        let vocabulary = Vocabulary::new(grammar.words(form.side(Side::Input)));
        let stand_in = match &options.unknown {
            Unknown::ReadAs(word) => Some(Symbol::named(word)),
            _ => can_copy.then(|| Symbol::named(OTHER_WORD)),
        };
        if let Some(stand_in) = stand_in
            && (!vocabulary.has(stand_in) || stand_in == Symbol::EPSILON)
        {
            return Err(Error::argument(format!(
                "the model has no word `{stand_in}` to read unknown words as"
            )));
        }

        let acceptor = form.split_language_model().map(|(_, acceptor)| acceptor);
        let language_model = match &acceptor {
            None if options.beam.is_some() => {
                return Err(Error::argument(
                    "a beam needs a string language model, as in M ▷ yields(L)",
                )
                .with_hint("without one the search is exact, so leave out ⟦beam⟧"));
            }
            Some(acceptor) if options.beam.is_some() => Some(LanguageModel::new(acceptor)?),
            // Floating scores could not tell all exact weights apart.
            Some(acceptor) if acceptor.as_model().is_some() && !W::SEMIRING.is_exact() => {
                Some(LanguageModel::new(acceptor)?)
            }
            _ => None,
        };
        Ok(Self {
            options: options.clone(),
            form,
            grammar,
            vocabulary,
            stand_in,
            has_language_model: acceptor.is_some(),
            language_model,
            features: options.features.then(|| LogLinear::of(machine)).transpose()?,
        })
    }

    /// Tells whether the search must see the copied words themselves. Otherwise one stand-in spares
    /// it a grammar for each input.
    fn needs_own_words(&self, input: &Input<W>, unknown_count: usize, wanted: Wanted) -> bool {
        let copies = self.stand_in.is_some() && !matches!(self.options.unknown, Unknown::ReadAs(_));
        let sees_words = self.has_language_model || !matches!(input, Input::Sentence(_));
        copies && ((sees_words && unknown_count > 0) || (wanted.distinct && unknown_count > 1))
    }

    /// Returns the form of the derivations of an input, with rules that copy its unknown words.
    fn copying(&self, input: &Input<W>, words: &[Symbol], unknown: &[Symbol]) -> Result<Form<W>> {
        let side = self.form.side(Side::Input);
        if let Input::Tree(written) = input
            && !self.grammar.copies(side)
        {
            // The product with a tree is small, so the words go into that. The machine's own rules
            // and their indexes then serve every tree.
            let other = Symbol::named(OTHER_WORD);
            let read =
                with_leaves(written, &|word| if self.vocabulary.has(word) { word } else { other });
            let applied = self.form.product(Side::Input, TreeMachine::of_tree(&read).form()?)?;
            return Ok(applied.with_grammar(applied.grammar()?.with_copied_words(written, &read)));
        }
        let needed = (!input.is_open()).then(|| self.grammar.for_words(side, words));
        let grammar = needed.as_ref().unwrap_or(&self.grammar).passing_through(unknown);
        Ok(input.restrict(&self.form.with_grammar(grammar))?)
    }

    fn shown_side(&self) -> Side {
        match self.options.goal {
            Goal::Parse => Side::Input,
            Goal::Translate => Side::Output,
        }
    }

    fn query(&self, wanted: Wanted) -> Query {
        if !wanted.distinct {
            return Query::Best(wanted.count);
        }
        let compared = match self.options.goal {
            Goal::Parse => Compared::Trees,
            Goal::Translate => Compared::Yields,
        };
        Query::Distinct { count: wanted.count, side: self.shown_side(), compared }
    }

    /// Finds the best derivations of a form that has its input, within the beam if there is one.
    fn search(&self, form: &Form<W>, query: Query) -> Result<Vec<TreeDerivation<W>>> {
        if let Some(model) = &self.language_model
            && let Some((rest, _)) = form.split_language_model()
        {
            let most = Cap::from(&limits::FOREST_SIZE);
            match self.options.beam {
                Some(count) if self.grammar.has_parameters() => {
                    let distinct =
                        Query::Distinct { count, side: Side::Output, compared: Compared::Yields };
                    return Ok(model.rerank(rest.select(distinct)?, query)?);
                }
                Some(width) => {
                    return Ok(rest.select_in_beam(query, model, Beam::new(width), most)?);
                }
                None if self.grammar.has_parameters() => {}
                // Boundaries are far fewer than pairs of states, unless the model is tiny.
                None => match rest.select_in_beam(
                    query,
                    model,
                    Beam::FULL,
                    Cap { size: most.size / EXACT_SHARE, ..most },
                ) {
                    Err(Failure::TooLarge { .. }) => {}
                    found => return Ok(found?),
                },
            }
        }
        form.select(query).map_err(|failure| match failure {
            Failure::TooLarge { .. } if self.has_language_model => Error::from(failure)
                .with_hint("exact search with this language model is too costly; pass ⟦beam 200⟧"),
            other => other.into(),
        })
    }

    fn why_not(&self, input: &Input<W>, unknown: &[Symbol]) -> String {
        let reason = match input {
            _ if !unknown.is_empty() && self.stand_in.is_none() => return unknown_words(unknown),
            Input::Sentence(words) if words.is_empty() => return "the line is empty".into(),
            Input::Sentence(_) => "has these words in this order",
            Input::Tree(_) => "reads this tree",
            Input::Lattice(_) => "reads a sentence of this lattice",
        };
        let also = if self.options.beam.is_some() { " and suits the language model" } else { "" };
        format!("no derivation {reason}{also}")
    }

    fn answer(&self, input: &Input<W>, wanted: Wanted) -> Result<Answer> {
        let words = input.words();
        let unknown: Vec<Symbol> =
            words.iter().copied().filter(|&word| !self.vocabulary.has(word)).collect();
        let has_own_words = self.needs_own_words(input, unknown.len(), wanted);
        let stand_in = if has_own_words { None } else { self.stand_in };
        let read_as = |word| self.vocabulary.read_as(word, stand_in);
        let form = if has_own_words {
            self.copying(input, &words, &unknown)?
        } else {
            input.replaced(&read_as)?.restrict(&self.form)?
        };
        let derivations = self.search(&form, self.query(wanted))?;
        if derivations.is_empty() {
            return Ok(Answer::Rejected(self.why_not(input, &unknown)));
        }

        let mut hypotheses = Vec::new();
        for derivation in &derivations {
            derivation.weight.check_range()?;
            let tree = if unknown.is_empty() || stand_in.is_none() {
                derivation.tree(self.shown_side())
            } else {
                let written = input.words_of(derivation, &read_as)?;
                let read: Vec<Symbol> = written.iter().copied().map(read_as).collect();
                restored(derivation, self.shown_side(), &written, &read)
            };
            let text = match self.options.goal {
                Goal::Parse => tree.to_string(),
                Goal::Translate => spell(&tree.leaves(), true),
            };
            let features = self.features.as_ref().map(|own| own.values(derivation)).transpose()?;
            hypotheses.push(Hypothesis {
                weight: derivation.weight.to_number(),
                text,
                tree: Some(tree),
                features: features.unwrap_or_default().into(),
            });
        }
        Ok(Answer::Found(hypotheses))
    }
}

impl<W: Weight> Decode for Prepared<W> {
    fn decode(&self, line: &str, wanted: Wanted) -> Result<Answer> {
        let tokens = self.options.tokens.unwrap_or(Tokens::Words);
        self.answer(&Input::Sentence(self.vocabulary.cut(line, tokens)), wanted)
    }

    fn decode_item(&self, item: &Item, wanted: Wanted) -> Result<Answer> {
        let input = match item {
            Item::Text(text) if text.is_line() => return self.decode(&text.to_string(), wanted),
            Item::Text(text) => Input::Sentence(text.symbols.to_vec()),
            Item::Tree(tree) if self.options.goal == Goal::Parse => Input::Sentence(tree.leaves()),
            Item::Tree(tree) => Input::Tree((**tree).clone()),
            Item::Lattice(lattice) => Input::lattice(
                lattice.convert(W::SEMIRING)?.built_acceptor::<W>("a lattice", "a lattice")?,
            )?,
        };
        self.answer(&input.replaced(&|word| self.vocabulary.respelt(word))?, wanted)
    }

    fn feature_names(&self) -> &[String] {
        self.features.as_ref().map_or(&[], |own| &own.names)
    }

    fn knows(&self, word: Symbol) -> bool {
        self.vocabulary.has(self.vocabulary.respelt(word))
    }

    fn annotations(&self) -> Annotations {
        Annotations::among(self.grammar.inner_labels(self.form.side(Side::Input)))
    }
}
