//! A tree machine applied to sentences: parsing and translation.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

use super::answers::in_parallel;
use super::{Answer, Hypothesis, Result, Wanted};
use crate::base::{Error, Failure};
use crate::machine::{Machine, Typed};
use crate::strings::backoff::Fragments;
use crate::strings::{Beam, Side, StringMachine};
use crate::symbol::{Label, Spelling, Symbol, Tokens, spell};
use crate::trees::{BRACKETS, Compared, Form, Grammar, OTHER_WORD, Query, Tree, TreeDerivation};
use crate::weight::{Weight, with_weight};

/// What a decoder finds for a sentence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Goal {
    /// Its best source tree.
    Parse,
    /// The yield of its best target tree.
    #[default]
    Translate,
}

/// What becomes of a word that the model lacks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Unknown {
    /// Its sentence has no result, unless the model has rules of its own for copying such words.
    #[default]
    Rejected,
    /// It is read as this word, such as `<unk>`.
    ReadAs(String),
    /// It is copied to the result.
    Copied,
}

/// How to decode. The default is an exact translation of sentences that are cut into words.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DecodeOptions {
    /// What to find.
    pub goal: Goal,
    /// What becomes of unknown words.
    pub unknown: Unknown,
    /// With this, a search with a back-off model makes at most so many items for each state and span.
    /// Any other language model only chooses among so many of the best translations without it.
    pub beam: Option<usize>,
    /// How sentences are cut into symbols, if not into words.
    pub tokens: Option<Tokens>,
}

/// A tree machine that is prepared once, and then parses or translates any number of sentences.
///
/// `examples/translate.rs` shows one in use.
pub struct Decoder(Box<dyn Decode>);

/// A prepared machine in some semiring.
trait Decode: Send + Sync {
    fn decode(&self, line: &str, wanted: Wanted) -> Result<Answer>;
}

impl Decoder {
    /// Prepares a tree automaton or transducer.
    pub fn new(machine: &Machine, options: &DecodeOptions) -> Result<Self> {
        with_weight!(machine.semiring(), |W| Ok(Self(Box::new(Prepared::<W>::new(
            machine.typed()?,
            options
        )?))))
    }

    /// Finds the best results for one sentence.
    pub fn decode(&self, sentence: &str, wanted: Wanted) -> Result<Answer> {
        wanted.check()?;
        self.0.decode(sentence, wanted)
    }

    /// Answers many sentences in parallel, in their order. The list ends at the first error.
    pub fn decode_all(&self, sentences: &[&str], wanted: Wanted) -> Vec<Result<Answer>> {
        in_parallel(sentences, 1, &|one| vec![self.decode(one[0], wanted)])
    }
}

struct Prepared<W> {
    options: DecodeOptions,
    form: Form<W>,
    /// The rules of the form.
    grammar: Arc<Grammar<W>>,
    /// The words that those rules read.
    known: FxHashSet<Symbol>,
    /// How they are spelt, which only a sentence outside ASCII asks.
    spelling: OnceLock<Spelling>,
    /// The word that the search sees in place of an unknown one.
    stand_in: Option<Symbol>,
    /// Whether the stand-in's rules copy it.
    copies_unknown: bool,
    has_language_model: bool,
    /// The language model, if there is a beam and cube pruning can use it.
    fragments: Option<Fragments<W>>,
}

/// A sentence as the search sees it.
struct Sentence {
    /// Its words, with the stand-in for unknown ones.
    read: Vec<Symbol>,
    /// The stand-in, or ε if there is none.
    stand_in: Symbol,
    /// The words that the stand-in stands for, in order.
    replaced: Vec<Symbol>,
}

impl Sentence {
    fn new(words: &[Symbol], known: &FxHashSet<Symbol>, stand_in: Option<Symbol>) -> Self {
        let mut sentence = Self {
            read: Vec::new(),
            stand_in: stand_in.unwrap_or(Symbol::EPSILON),
            replaced: Vec::new(),
        };
        for &word in words {
            match stand_in {
                Some(stand_in) if word == stand_in || !known.contains(&word) => {
                    sentence.read.push(stand_in);
                    sentence.replaced.push(word);
                }
                _ => sentence.read.push(word),
            }
        }
        sentence
    }

    fn derivations<W: Weight>(
        &self,
        form: &Form<W>,
        query: Query,
    ) -> Result<Vec<TreeDerivation<W>>, Failure> {
        self.restrict(form)?.select(query)
    }

    /// Returns a form with only the derivations that read it.
    fn restrict<W: Weight>(&self, form: &Form<W>) -> Result<Form<W>, Failure> {
        form.restricted(Side::Input, &StringMachine::string(&self.read))
    }

    /// Returns one side of a derivation, with the sentence's own words back in their places.
    fn tree<W: Weight>(&self, derivation: &TreeDerivation<W>, side: Side) -> Tree {
        let [source, target] = derivation.restored_trees(self.stand_in, &self.replaced);
        if side == Side::Input { source } else { target }
    }
}

impl<W: Weight> Prepared<W> {
    fn new(machine: &Typed<W>, options: &DecodeOptions) -> Result<Self> {
        let Typed::Tree(machine) = machine else {
            let message = format!(
                "decoding needs a tree automaton or transducer, but was given {}",
                machine.kind()
            );
            return Err(Error::argument(message));
        };
        if options.beam == Some(0) {
            return Err(Error::setting("⟦beam⟧ must be at least one"));
        }
        let mut form = machine.form()?.clone();
        // A model may say itself how to copy unknown words, as a Hiero grammar with a pass-through
        // weight does.
        let has_copying_rules = form.grammar()?.copies_other_words();
        if options.unknown == Unknown::Copied && !has_copying_rules {
            form = form.with_grammar(form.grammar()?.copying_other_words());
            if !form.grammar()?.copies_other_words() {
                return Err(Error::argument(
                    "copying unknown words needs a rule that turns one word into one word",
                ));
            }
        }
        let grammar = form.grammar()?.clone();
        let known: FxHashSet<Symbol> = grammar.words(form.side(Side::Input)).collect();
        let stand_in = match &options.unknown {
            Unknown::ReadAs(word) => Some(Symbol::named(word)),
            _ => grammar.copies_other_words().then(|| Symbol::named(OTHER_WORD)),
        };
        if let Some(stand_in) = stand_in
            && !known.contains(&stand_in)
        {
            return Err(Error::argument(format!(
                "the model has no word `{stand_in}` to read unknown words as"
            )));
        }
        let has_language_model = form.split_language_model().is_some();
        if options.beam.is_some() && !has_language_model {
            return Err(Error::argument(
                "a beam needs a string language model, as in M ▷ yields(L)",
            )
            .with_hint("without one the search is exact, so leave out ⟦beam⟧"));
        }
        let copies_unknown = stand_in.is_some() && !matches!(options.unknown, Unknown::ReadAs(_));
        let mut fragments = None;
        if options.beam.is_some()
            && !grammar.has_parameters()
            && let Some((_, language)) = form.split_language_model()
            && let Some(model) = language.as_model().filter(|model| !model.is_signed())
        {
            fragments = Some(Fragments::new(model.clone()));
        }
        let options = options.clone();
        Ok(Self {
            options,
            form,
            grammar,
            known,
            spelling: OnceLock::new(),
            stand_in,
            copies_unknown,
            has_language_model,
            fragments,
        })
    }

    /// Cuts a line into words, each spelt as the model spells it.
    fn words(&self, line: &str) -> Vec<Symbol> {
        let tokens = self.options.tokens.unwrap_or(Tokens::Words);
        let words = if line.is_ascii() {
            tokens.cut_as_written(line)
        } else {
            let spelling = || {
                let mut known: Vec<Label> = self.known.iter().map(|&word| word.into()).collect();
                known.sort_unstable();
                Spelling::new(known)
            };
            self.spelling.get_or_init(spelling).cut(line, tokens)
        };
        words.into_iter().map(|word| self.with_known_brackets(word)).collect()
    }

    /// A treebank spells brackets as printed trees do, so a model may know a word in only one of
    /// its two spellings.
    fn with_known_brackets(&self, word: Symbol) -> Symbol {
        if self.known.contains(&word) {
            return word;
        }
        let mut name = word.to_string();
        let has_brackets = name.contains(['(', ')']);
        for (bracket, escaped) in BRACKETS {
            name = if has_brackets {
                name.replace(bracket, escaped)
            } else {
                name.replace(escaped, bracket)
            };
        }
        let other = Symbol::named(&name);
        if self.known.contains(&other) { other } else { word }
    }

    /// Tells whether the search must see the copied words themselves. Otherwise one stand-in spares
    /// it a grammar for each sentence.
    fn needs_own_words(&self, unknown_count: usize, wanted: Wanted) -> bool {
        let tells_results_apart = self.options.beam.is_some() || wanted.distinct;
        let weighs_words =
            self.has_language_model && (self.options.beam.is_none() || self.fragments.is_some());
        self.copies_unknown
            && ((weighs_words && unknown_count > 0) || (tells_results_apart && unknown_count > 1))
    }

    fn shown_side(&self) -> Side {
        match self.options.goal {
            Goal::Parse => Side::Input,
            Goal::Translate => Side::Output,
        }
    }

    fn query(&self, wanted: Wanted) -> Query {
        if wanted.distinct {
            Query::Distinct {
                count: wanted.count,
                side: self.shown_side(),
                compared: match self.options.goal {
                    Goal::Parse => Compared::Trees,
                    Goal::Translate => Compared::Yields,
                },
            }
        } else {
            Query::Best(wanted.count)
        }
    }

    /// Finds the best derivations of a sentence, within the beam if there is one.
    fn search(
        &self,
        form: &Form<W>,
        sentence: &Sentence,
        wanted: Wanted,
    ) -> Result<Vec<TreeDerivation<W>>> {
        let query = self.query(wanted);
        if let Some(width) = self.options.beam
            && let Some((rest, model)) = form.split_language_model()
        {
            let Some(fragments) = &self.fragments else {
                return self.rerank(&rest, &model, sentence, width);
            };
            return Ok(sentence.restrict(&rest)?.select_in_beam(
                query,
                fragments,
                Beam::new(width),
            )?);
        }
        sentence.derivations(form, query).map_err(|failure| match failure {
            Failure::TooLarge { .. } if self.has_language_model => Error::from(failure)
                .with_hint("exact search with this language model is too costly; pass ⟦beam 200⟧"),
            other => other.into(),
        })
    }

    /// Takes the best distinct translations without the language model, and ranks them with it.
    fn rerank(
        &self,
        rest: &Form<W>,
        model: &StringMachine<W>,
        sentence: &Sentence,
        width: usize,
    ) -> Result<Vec<TreeDerivation<W>>> {
        let mut candidates = Vec::new();
        for mut candidate in sentence.derivations(
            rest,
            Query::Distinct { count: width, side: Side::Output, compared: Compared::Yields },
        )? {
            // As in the exact search, the model sees a copied word, but the word that an unknown
            // one is read as.
            let target = if self.copies_unknown {
                sentence.tree(&candidate, Side::Output)
            } else {
                candidate.tree(Side::Output)
            };
            if let Some(path) = StringMachine::string(&target.leaves())
                .compose(model)
                .build()?
                .best_paths(1)?
                .first()
            {
                candidate.weight = candidate.weight.times(&path.weight);
                candidates.push(candidate);
            }
        }
        candidates.sort_by(|first, second| second.weight.rank(&first.weight));
        Ok(candidates)
    }

    fn why_not(&self, words: &[Symbol], unknown: &[Symbol]) -> String {
        if words.is_empty() {
            return "the line is empty".into();
        }
        if unknown.is_empty() || self.stand_in.is_some() {
            return match self.options.beam {
                Some(_) => {
                    "no derivation within the beam has these words in this order and suits \
                            the language model"
                }
                None => "no derivation has these words in this order",
            }
            .into();
        }
        let mut seen = FxHashSet::default();
        let names: Vec<String> = unknown
            .iter()
            .filter(|word| seen.insert(**word))
            .map(|word| format!("`{word}`"))
            .collect();
        let plural = if names.len() == 1 { "" } else { "s" };
        let advice =
            crate::base::context::with_settings_spelt("see ⟦unknown⟧ and ⟦pass-unknown⟧".into());
        format!("unknown word{plural} {} ({advice})", names.join(", "))
    }
}

impl<W: Weight> Decode for Prepared<W> {
    fn decode(&self, line: &str, wanted: Wanted) -> Result<Answer> {
        let words = self.words(line);
        let unknown: Vec<Symbol> =
            words.iter().copied().filter(|word| !self.known.contains(word)).collect();
        let mut own_form = None;
        let mut stand_in = self.stand_in;
        if self.needs_own_words(unknown.len(), wanted) {
            own_form = Some(self.form.with_grammar(self.grammar.passing_through(&unknown)));
            stand_in = None;
        }
        let form = own_form.as_ref().unwrap_or(&self.form);
        let sentence = Sentence::new(&words, &self.known, stand_in);
        let derivations = self.search(form, &sentence, wanted)?;
        if derivations.is_empty() {
            return Ok(Answer::Rejected(self.why_not(&words, &unknown)));
        }
        let mut hypotheses = Vec::new();
        for derivation in derivations.iter().take(wanted.count) {
            derivation.weight.check_range()?;
            let tree = sentence.tree(derivation, self.shown_side());
            let text = match self.options.goal {
                Goal::Parse => tree.to_string(),
                Goal::Translate => spell(&tree.leaves(), true),
            };
            hypotheses.push(Hypothesis {
                weight: derivation.weight.to_number(),
                text,
                tree: Some(tree),
            });
        }
        Ok(Answer::Found(hypotheses))
    }
}
