//! Back-off n-gram models.

use super::Builtin;
use crate::api::Text;
use crate::eval::call::Call;
use crate::eval::{Result, Value};
use crate::machine::Machine;

/// The functions of this part of the library.
pub const BUILTINS: &[Builtin] = &[
    Builtin {
        signature: "ngrams(sentences, n)",
        help: "The back-off model of a list of strings with n-grams of up to n symbols: \
               interpolated modified Kneser-Ney, as KenLM's `lmplz` estimates it. It saves as \
               `.arpa`. For a model of words, write `tokens words` first.",
        example: r#"semiring exact real
print ngrams(['to be', 'not to be'], 2)('to be') #=> 18/125"#,
        run: ngrams,
    },
    Builtin {
        signature: "backoff(G, label)",
        help: "The ordinary machine for a back-off model, in which backing off is a transition \
               that reads `label`, such as ε or '#0', and writes nothing. It is what other tools \
               take, and has more paths: it may back off for a word that is listed.",
        example: r#"print states(backoff(ngrams(['to be', 'not to be'], 2), '#0')) #=> 5"#,
        run: |call| Ok(call.machine(0)?.with_back_transitions(call.string(1)?)?.into()),
    },
    Builtin {
        signature: "lexicon(D)",
        help: "The machine from phones to any number of words, for a dictionary D from words to \
               pronunciations, such as `load` reads from a `.dict` file. A pronunciation that is \
               shared, or that begins another, ends in '#1', '#2' and so on, and '#0' is copied \
               between words. So `lexicon(D) ∘ backoff(G, '#0')` can be determinized.",
        example: r#"let L = lexicon('to':'T UW' + 'two':'T UW' + 'tune':'T UW N')
print output(best('T UW N T UW #2' ∘ L)) #=> tune two"#,
        run: |call| Ok(call.wrap(call.machine(0)?.lexicon()?)),
    },
    Builtin {
        signature: "reciprocal(X)",
        help: "Each path of a string machine with the inverse of its weight. Composing a lattice \
               with that of an old model takes the model's scores off it.",
        example: r#"print reciprocal("a" @ 4)("a") #=> 0.25"#,
        run: |call| Ok(call.wrap(call.machine(0)?.reciprocal()?)),
    },
];

fn ngrams(call: &mut Call) -> Result<Value> {
    let tokens = call.mode.tokens.unwrap_or_default();
    let list = call.list(0)?;
    let mut stray = None;
    // The lines of a file are made one at a time, and never held together.
    let sentences = list.values().map_while(|value| -> Option<Text> {
        let sentence = value.as_text().map(|text| text.cut_for(tokens).into_owned());
        stray = sentence.is_none().then_some(value);
        sentence
    });
    let model = Machine::ngrams(sentences, call.count(1)?, call.mode.semiring);
    match stray {
        Some(value) => Err(call.blame(0, value.is_not("a string as a sentence"))),
        None => Ok(model?.into()),
    }
}
