//! The fields of one row of a table.
//!
//! A field is quoted only if its quotes are its first and last characters, as RFC 4180 has it. Any
//! other quote is text, so a stray one never swallows the fields or the rows after it.

/// What stands between the fields of a row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Separator {
    Tab,
    Comma,
    Semicolon,
    Bar,
}

impl Separator {
    /// Every separator, in the order in which they are tried on a header.
    pub const ALL: [Self; 4] = [Self::Tab, Self::Comma, Self::Semicolon, Self::Bar];

    /// Returns its character.
    pub fn character(self) -> char {
        match self {
            Self::Tab => '\t',
            Self::Comma => ',',
            Self::Semicolon => ';',
            Self::Bar => '|',
        }
    }

    /// Whether files with this separator are CSV, whose writers quote each field that needs it.
    pub fn is_csv(self) -> bool {
        matches!(self, Self::Comma | Self::Semicolon)
    }
}

/// Whether a space follows a separator somewhere in a line.
pub fn is_spaced(line: &str, separator: Option<Separator>) -> bool {
    separator.is_some_and(|separator| {
        separator.is_csv() && line.contains(&format!("{} ", separator.character()))
    })
}

/// A row, cut into fields.
pub struct Row {
    /// The fields, without their quotes.
    pub fields: Vec<String>,
    /// Whether a field starts with a quote that the text does not close.
    pub is_open: bool,
}

/// The fields of some text. Without a separator there is one.
pub fn fields(text: &str, separator: Option<Separator>) -> Vec<String> {
    split(text, separator).fields
}

/// Cuts text at the separators that stand outside quoted fields.
pub fn split(text: &str, separator: Option<Separator>) -> Row {
    let mut row = Row { fields: Vec::new(), is_open: false };
    let mut rest = Some(text);
    while let Some(text) = rest {
        let cut = |text| match separator
            .and_then(|separator| str::split_once(text, separator.character()))
        {
            Some((field, after)) => (field, Some(after)),
            None => (text, None),
        };
        let quoted = text.trim_start_matches(' ').strip_prefix('"');
        let closed = quoted.and_then(|inner| inner.split_at_checked(closing_quote(inner)?));
        row.is_open |= quoted.is_some() && closed.is_none();
        match closed.map(|(inner, after)| (inner, cut(&after[1..]))) {
            Some((inner, (trailing, after))) if trailing.trim().is_empty() => {
                row.fields.push(inner.replace("\"\"", "\""));
                rest = after;
            }
            _ => {
                let (field, after) = cut(text);
                row.fields.push(field.into());
                rest = after;
            }
        }
    }
    row
}

/// The number of fields without the empty ones at the end.
pub fn filled_length(fields: &[String]) -> usize {
    fields.iter().rposition(|field| !field.trim().is_empty()).map_or(0, |last| last + 1)
}

/// The position of the first quote that is not doubled.
pub fn closing_quote(text: &str) -> Option<usize> {
    let mut from = 0;
    loop {
        let at = from + text[from..].find('"')?;
        if !text[at + 1..].starts_with('"') {
            return Some(at);
        }
        from = at + 2;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_quotes_around_a_whole_field_are_quotes() {
        let cases: [(&str, &[&str]); 5] = [
            ("a,\"b,c\",d", &["a", "b,c", "d"]),
            ("a, \"b \"\"c\"\"\" ,", &["a", "b \"c\"", ""]),
            ("5\" nail,\"Hi\" she said", &["5\" nail", "\"Hi\" she said"]),
            ("\"\",\"\"\"\"", &["", "\""]),
            ("\"a\nb\",c", &["a\nb", "c"]),
        ];
        for (text, wanted) in cases {
            let row = split(text, Some(Separator::Comma));
            assert_eq!(row.fields, wanted);
            assert!(!row.is_open, "{text}");
        }
        assert!(split("a,\"b,c", Some(Separator::Comma)).is_open);
    }
}
