//! `wfst parse` and `wfst translate`.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::spec::Context;
use super::{Result, lines};
use crate::base::Error;
use crate::format::Fault;
use crate::machine::{Machine, Typed};
use crate::strings::{Side, StringMachine};
use crate::symbol::{Symbol, Tokens, spell};
use crate::syntax::Diagnostic;
use crate::trees::{BRACKETS, Form, OTHER_WORD, Query, TreeDerivation};
use crate::weight::{Weight, with_weight};

#[derive(clap::Args)]
// Clap names a group after each struct, and the flattened one has this name too.
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    lines: lines::Arguments,
    /// Read each word that the model lacks as this one, such as '<unk>'
    #[arg(long, value_name = "WORD")]
    unknown: Option<String>,
    /// Copy each word that the model lacks to the result
    #[arg(long, conflicts_with = "unknown")]
    pass_unknown: bool,
    /// Let a string language model choose only among the N best translations without it; the search is then not exact
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    beam: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Job {
    Parse,
    Translate,
}

pub fn run(arguments: &Arguments, job: Job, context: &mut Context) -> Result<()> {
    let machine = context.machine(&arguments.lines.spec)?;
    let tokens = context.common.tokens.unwrap_or(Tokens::Words);
    with_weight!(machine.semiring(), W => decode::<W>(&machine, arguments, job, tokens))
}

fn decode<W: Weight>(machine: &Machine, arguments: &Arguments, job: Job, tokens: Tokens) -> Result<()> {
    let Typed::Tree(machine) = machine.typed::<W>()? else {
        return Err(Diagnostic::new(format!(
            "this command needs a tree automaton or transducer, but was given {}",
            machine.kind()
        )));
    };
    let mut form = machine.form()?.clone();
    let side = form.side(Side::Input);
    let mut grammar = form.grammar()?.clone();
    // A model may say itself how to copy unknown words, as a Hiero grammar with a pass-through weight does.
    let has_copying_rules = grammar.copies_other_words();
    let passes_unknown = arguments.pass_unknown || (has_copying_rules && arguments.unknown.is_none());
    if passes_unknown && !has_copying_rules {
        form = form.with_grammar(grammar.copying_other_words());
        grammar = form.grammar()?.clone();
        if !grammar.copies_other_words() {
            return Err(Diagnostic::new(
                "--pass-unknown needs a rule that turns one word into one word, to copy words as it does",
            ));
        }
    }
    let known = LazyLock::new(|| grammar.words(side).collect::<FxHashSet<Symbol>>());
    let stand_in = arguments.unknown.as_deref().or(passes_unknown.then_some(OTHER_WORD)).map(Symbol::named);
    if let Some(stand_in) = stand_in
        && !known.contains(&stand_in)
    {
        return Err(Diagnostic::new(format!("the model has no word `{stand_in}` to read unknown words as")));
    }
    let has_model = form.split_language_model().is_some();
    if arguments.beam.is_some() && !has_model {
        return Err(Diagnostic::new("--beam needs a string language model, as in M ▷ yields(L)")
            .with_hint("without one the search is exact, and needs no beam"));
    }
    let (count, shown) = (arguments.lines.count(), if job == Job::Parse { Side::Input } else { Side::Output });
    let query = if arguments.lines.distinct {
        Query::Distinct { count, side: shown, leaves: job == Job::Translate }
    } else {
        Query::Best(count)
    };

    let answer = |(): &mut (), line: &str| {
        let words: Vec<Symbol> =
            tokens.cut(line).into_iter().map(|word| as_known(word, |word| known.contains(&word))).collect();
        let unknown = || words.iter().copied().filter(|word| !known.contains(word));
        // One stand-in spares a grammar for each sentence, but not where the search must tell copied words apart.
        let needs_words = passes_unknown
            && match arguments.beam {
                None if has_model => unknown().next().is_some(),
                beam => (beam.is_some() || arguments.lines.distinct) && unknown().nth(1).is_some(),
            };
        let own = needs_words.then(|| form.with_grammar(grammar.passing_through(&unknown().collect::<Vec<_>>())));
        let (form, stand_in) = (own.as_ref().unwrap_or(&form), stand_in.filter(|_| !needs_words));
        let beam = arguments.beam.and_then(|width| Some((width as usize, form.split_language_model()?)));
        let read: Vec<Symbol> =
            words.iter().map(|word| stand_in.filter(|_| !known.contains(word)).unwrap_or(*word)).collect();
        let replaced: Vec<Symbol> =
            words.iter().zip(&read).filter(|(_, read)| Some(**read) == stand_in).map(|(word, _)| *word).collect();
        let trees = |derivation: &TreeDerivation<W>| derivation.restored_trees(stand_in.unwrap_or_default(), &replaced);
        let sentence = |form: &Form<W>| form.restricted(Side::Input, &StringMachine::string(&read));
        let derivations = match &beam {
            None => sentence(form)?.select(query).map_err(|error| match error {
                Error::TooLarge { .. } if has_model => {
                    Fault::from(error).hint("exact search with this language model is too costly; pass --beam 1000")
                }
                _ => error.into(),
            })?,
            Some((width, (rest, model))) => {
                let mut candidates =
                    sentence(rest)?.select(Query::Distinct { count: *width, side: Side::Output, leaves: true })?;
                for candidate in &mut candidates {
                    // As in the exact search, the model sees a copied word, but the stand-in of `--unknown`.
                    let [_, target] =
                        if passes_unknown { trees(candidate) } else { Side::BOTH.map(|side| candidate.tree(side)) };
                    let paths = StringMachine::string(&target.leaves()).compose(model).build()?.best_paths(1)?;
                    candidate.weight =
                        candidate.weight.times(&paths.first().map_or_else(W::zero, |path| path.weight.clone()));
                }
                candidates.retain(|candidate| !candidate.weight.is_zero());
                candidates.sort_by(|a, b| b.weight.rank(&a.weight));
                candidates.into_iter().take(count).collect()
            }
        };
        let result = |derivation: &TreeDerivation<W>| {
            let [source, target] = trees(derivation);
            (
                derivation.weight.clone(),
                if job == Job::Parse { source.to_string() } else { spell(&target.leaves(), true) },
            )
        };
        Ok(if derivations.is_empty() {
            Err(why_not(&words, (stand_in.is_none() && !needs_words).then(|| &*known), beam.is_some()))
        } else {
            Ok(derivations.iter().map(result).collect())
        })
    };
    arguments.lines.answer(1, || (), answer)
}

/// A treebank spells brackets as printed trees do, so a model may know a word in only one of its two spellings.
fn as_known(word: Symbol, is_known: impl Fn(Symbol) -> bool) -> Symbol {
    let name = word.name();
    let other = BRACKETS.iter().fold(name.to_string(), |other, (bracket, escaped)| {
        if name.contains(['(', ')']) { other.replace(bracket, escaped) } else { other.replace(escaped, bracket) }
    });
    if other == name || is_known(word) {
        return word;
    }
    Some(Symbol::named(&other)).filter(|&other| is_known(other)).unwrap_or(word)
}

fn why_not(words: &[Symbol], known: Option<&FxHashSet<Symbol>>, has_beam: bool) -> String {
    let mut seen = FxHashSet::default();
    let unknown = words.iter().filter(|word| known.is_some_and(|known| !known.contains(word)) && seen.insert(**word));
    let unknown: Vec<String> = unknown.map(|word| format!("`{word}`")).collect();
    match unknown.len() {
        _ if words.is_empty() => "the line is empty".into(),
        0 if has_beam => {
            "no derivation within the beam has these words in this order and suits the language model".into()
        }
        0 => "no derivation has these words in this order".into(),
        count => format!(
            "unknown word{} {} (see --unknown and --pass-unknown)",
            if count == 1 { "" } else { "s" },
            unknown.join(", ")
        ),
    }
}
