//! Strings as text.

use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Range;

use smallvec::SmallVec;

use super::Builtin;
use crate::api::Text;
use crate::base::{Error, limits};
use crate::eval::call::Call;
use crate::eval::{List, Result, Value};
use crate::machine::Machine;
use crate::symbol::{Symbol, Tokens, is_space};
use crate::syntax::Diagnostic;
use crate::weight::Number;

/// The functions of this part of the library.
pub const BUILTINS: &[Builtin] = &[
    Builtin {
        signature: "text(x)",
        help: "What `print` would show, as a string of characters.",
        example: r#"print "n" · text(3), len(text('to be')) #=> n3 5"#,
        run: text,
    },
    Builtin {
        signature: "number(s)",
        help: "The number that a string spells, as a decimal or as a fraction such as 1/3.",
        example: r#"print number("2.5") + 1 #=> 3.5"#,
        run: number,
    },
    Builtin {
        signature: "words(s)",
        help: "A text as a string of words, which white space separates.",
        example: r#"print words("to  be") == 'to be' #=> true"#,
        run: |call| Ok(Text::words(&call.text(0)?).into()),
    },
    Builtin {
        signature: "split(s, separator?)",
        help: "The list of the parts of a string between its separators. Without a separator, \
               the parts between runs of white space.",
        example: r#"print split("a,,b", ","), split(" a  b") #=> ["a", "", "b"] ["a", "b"]"#,
        run: split,
    },
    Builtin {
        signature: "join(xs, separator?)",
        help: "The `text` of each element, with a separator between them.",
        example: r#"print join(["x", 1], "-") #=> x-1"#,
        run: join,
    },
    Builtin {
        signature: "regex(pattern)",
        help: "What `re\"…\"` gives, for a pattern that is computed.",
        example: r#"print regex(join(["ab", "c+"], "|"))("cc") #=> 1"#,
        run: |call| Ok(call.wrap(Machine::regex(&call.text(0)?, call.mode.semiring)?)),
    },
    Builtin {
        signature: "error(message)",
        help: "Stops the script with a message.",
        example: r#"let half(n) = if n < 0 then error("n is negative") else n / 2
print half(3) #=> 1.5"#,
        run: |call| Err(Diagnostic::new(call.text(0)?)),
    },
];

fn text(call: &mut Call) -> Result<Value> {
    match call.value(0) {
        Value::Text(text) if !text.has_words() => Ok(text.clone().into()),
        other => spelt(&other.to_string()),
    }
}

/// Makes a string of a text that has been printed, which a stop may have cut short.
fn spelt(text: &str) -> Result<Value> {
    limits::within(text.len(), limits::STRING_LENGTH.times(4), "bytes in a string")?;
    Ok(Value::text(text))
}

fn number(call: &mut Call) -> Result<Value> {
    if let Some(number) = call.value(0).as_number() {
        return Ok(number.clone().into());
    }
    let text = call.text(0)?.replace('−', "-");
    let read = |numeral: &str| {
        let number = Number::parse(numeral.trim(), call.mode.semiring.is_exact())?;
        number.ok_or_else(|| {
            let error = Error::argument(format!("{} is not a number", call.value(0).excerpt()));
            let hint = "write numbers with a decimal point, and without commas";
            call.blame(0, if text.contains(',') { error.with_hint(hint) } else { error })
        })
    };
    match text.split_once('/') {
        Some((numerator, denominator)) => Ok(read(numerator)?.divide(&read(denominator)?)?.into()),
        None => Ok(read(&text)?.into()),
    }
}

/// Returns the symbols of a string that is looked for in another, cut as that one is.
fn cut_like<'a>(part: &'a Text, whole: &Text) -> Cow<'a, [Symbol]> {
    match (whole.has_words(), part.has_words()) {
        (true, false) => {
            // Words of one letter look like characters, so the whole shows which is meant.
            let is_spelt_out = part.len() > 1 && find(&whole.symbols, &part.symbols).is_some();
            if is_spelt_out {
                (*part.symbols).into()
            } else {
                Tokens::Words.cut(&part.to_string()).into()
            }
        }
        (false, true) => Tokens::Chars.cut(&part.to_string()).into(),
        _ => (*part.symbols).into(),
    }
}

/// Returns where some symbols first stand among others. It takes linear time, by the method of
/// Knuth, Morris and Pratt, unless the part is so short that trying each place is faster.
fn find(whole: &[Symbol], part: &[Symbol]) -> Option<usize> {
    const SHORT: usize = 16;
    let Some(first) = part.first() else { return Some(0) };
    if part.len() == 1 {
        return whole.iter().position(|symbol| symbol == first);
    }
    if part.len() <= SHORT {
        // Testing two symbols without a branch between them makes that branch predictable.
        let is_part =
            |window: &[Symbol]| (window[0] == *first) & (window[1] == part[1]) && window == part;
        return whole.windows(part.len()).position(is_part);
    }
    // For each beginning of the part, this has the longest shorter one that also ends it.
    let mut borders = vec![0; part.len() + 1];
    let advance = |borders: &[usize], mut matched: usize, symbol: Symbol| {
        while matched > 0 && part[matched] != symbol {
            matched = borders[matched];
        }
        matched + usize::from(part[matched] == symbol)
    };
    for at in 1..part.len() {
        borders[at + 1] = advance(&borders, borders[at], part[at]);
    }
    let mut matched = 0;
    for (at, &symbol) in whole.iter().enumerate() {
        matched = advance(&borders, matched, symbol);
        if matched == part.len() {
            return Some(at + 1 - matched);
        }
    }
    None
}

/// Tells whether one string is a part of another.
pub fn holds(whole: &Text, part: &Text) -> bool {
    find(&whole.symbols, &cut_like(part, whole)).is_some()
}

fn split(call: &mut Call) -> Result<Value> {
    let whole = call.string(0)?;
    let separator = if call.has(1) { Some(call.string(1)?) } else { None };
    if separator.is_some_and(Text::is_empty) {
        let error = Error::argument("the separator is empty");
        return Err(call.blame(1, error.with_hint("[a for a in s] lists the symbols of s")));
    }
    let separator = separator.map(|separator| cut_like(separator, whole)).unwrap_or_default();
    let symbols = &*whole.symbols;
    let mut parts: SmallVec<[Range<usize>; 8]> = SmallVec::new();
    let mut start = 0;
    if !separator.is_empty() {
        while let Some(length) = find(&symbols[start..], &separator) {
            parts.push(start..start + length);
            start += length + separator.len();
        }
        parts.push(start..symbols.len());
    } else if whole.has_words() {
        parts.extend((0..symbols.len()).map(|at| at..at + 1));
    } else {
        for word in symbols.split(|symbol| symbol.as_char().is_some_and(is_space)) {
            if !word.is_empty() {
                parts.push(start..start + word.len());
            }
            start += word.len() + 1;
        }
    }
    limits::within(parts.len(), &limits::LIST_LENGTH, "elements in a list")?;

    // Most scripts want only some of the parts, or each only for a moment.
    let whole = whole.clone();
    Ok(Value::List(List::on_demand(parts.len(), move |at| {
        Text { symbols: whole.symbols[parts[at].clone()].into(), ..whole }.into()
    })))
}

fn join(call: &mut Call) -> Result<Value> {
    let separator = call.optional(1, Call::text)?.unwrap_or_default();
    let mut joined = String::new();
    for (at, element) in call.read(0, Value::elements)?.values().enumerate() {
        let _ = write!(joined, "{}{element}", if at == 0 { "" } else { &separator });
        limits::within(joined.len(), limits::STRING_LENGTH.times(4), "bytes in a string")?;
    }
    spelt(&joined)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_is_found_where_it_first_stands() {
        let mut random = fastrand::Rng::with_seed(0);
        for _ in 0..300 {
            let letter = |_| Symbol::of_char(if random.u8(..8) == 0 { 'b' } else { 'a' });
            let whole: Vec<Symbol> = (0..120).map(letter).collect();
            let part = &whole[random.usize(..80)..][..random.usize(1..40)];
            let searched = &whole[random.usize(..60)..];
            assert_eq!(
                find(searched, part),
                searched.windows(part.len()).position(|own| own == part)
            );
        }
    }
}
