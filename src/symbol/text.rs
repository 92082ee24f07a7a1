//! What counts as a space, and as the same text.

use std::borrow::Cow;

use unicode_normalization::char::canonical_combining_class;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

/// Whether a character separates words. The no-break spaces do not, since they are typed to keep a
/// word whole.
pub fn is_space(character: char) -> bool {
    character.is_whitespace() && !matches!(character, '\u{A0}' | '\u{2007}' | '\u{202F}')
}

/// The words of a text.
pub fn split_words(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(is_space).filter(|word| !word.is_empty())
}

/// Tells whether a character is in normal form C whatever stands around it, as the Latin, Cyrillic
/// and Chinese letters are. It is much faster than Unicode's tables, and may say no in doubt.
#[inline]
fn is_plainly_composed(character: char) -> bool {
    matches!(character, ..'\u{300}' | '\u{400}'..='\u{482}' | '\u{4E00}'..='\u{9FFF}')
}

/// Tells whether a quick look shows some characters to be in normal form C.
pub fn is_composed(characters: impl Iterator<Item = char> + Clone) -> bool {
    characters.clone().all(is_plainly_composed) || is_nfc_quick(characters) == IsNormalized::Yes
}

/// The text in Unicode normal form C.
pub fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_composed(text.chars()) { text.into() } else { text.nfc().collect() }
}

/// Returns the text in Unicode normal form D.
pub fn decomposed(text: &str) -> String {
    text.nfd().collect()
}

/// Whether a character belongs to the letter before it, as an accent does.
pub fn extends_letter(character: char) -> bool {
    !character.is_ascii()
        && (canonical_combining_class(character) != 0
            || is_nfc_quick(std::iter::once(character)) == IsNormalized::Maybe)
}

/// Cuts a text into letters, each with its marks. Normalizing changes each of them on its own.
pub fn letters(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let next = text.char_indices().skip(1).find(|&(_, character)| !extends_letter(character));
        let (letter, rest) = text.split_at(next.map_or(text.len(), |(start, _)| start));
        text = rest;
        (!letter.is_empty()).then_some(letter)
    })
}

/// The text of a script with its marks joined to their letters, as its author sees them.
///
/// Unlike normal form C, this leaves a single character as it is, so a class keeps its members and
/// a range its ends. It also leaves the letter of an escape alone.
pub fn with_marks_joined(script: &str) -> Cow<'_, str> {
    if composed(script) == script {
        return script.into();
    }
    let mut joined = String::with_capacity(script.len());
    for letter in letters(script) {
        if letter.chars().count() == 1 || joined.ends_with('\\') {
            joined += letter;
        } else {
            joined.extend(letter.nfc());
        }
    }
    joined.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_plainly_composed_characters_are_those_that_normalizing_never_touches() {
        for character in ('\0'..=char::MAX).filter(|&character| is_plainly_composed(character)) {
            assert_eq!(canonical_combining_class(character), 0);
            assert_eq!(is_nfc_quick(std::iter::once(character)), IsNormalized::Yes);
        }
    }
}
