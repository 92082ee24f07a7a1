//! The sections and entries of a lexc file.

use rustc_hash::FxHashMap;

use super::scanner::{Scanner, Written, characters, unescaped};
use super::tokens::Expression;
use super::words::{Multichars, Pair};
use crate::base::Error;
use crate::format::xerox::is_flag;
use crate::strings::StateId;
use crate::symbol::Symbol;

/// This is the lexicon `#`, in which words end.
pub const END: StateId = StateId(0);

/// A lexicon that the file defines or continues in.
pub struct Lexicon {
    /// This is its name.
    pub name: String,
    /// It is first named on this line.
    pub line: usize,
    /// This tells whether the file has its heading.
    pub is_defined: bool,
}

/// A name for a regular expression.
pub struct Definition<'a> {
    /// This is the name.
    pub name: String,
    /// It stands for this.
    pub expression: Expression<'a>,
}

/// What an entry reads and writes.
pub enum Form<'a> {
    /// It is one string of pairs, which may be empty.
    Pairs(Vec<Pair>),
    /// It is a regular expression.
    Expression(Expression<'a>),
}

/// An entry of a lexicon.
pub struct Entry<'a> {
    /// It starts on this line.
    pub line: usize,
    /// It belongs to this lexicon.
    pub lexicon: StateId,
    /// It reads and writes this.
    pub form: Form<'a>,
    /// A word goes on in this lexicon.
    pub continuation: StateId,
    /// Its gloss gives this numeral as its weight.
    pub cost: Option<&'a str>,
}

/// All that a file says.
#[derive(Default)]
pub struct Source<'a> {
    /// These are the lexicons, each at the position of its state.
    pub lexicons: Vec<Lexicon>,
    /// Words start in this lexicon.
    pub root: StateId,
    /// These are the definitions, in order.
    pub definitions: Vec<Definition<'a>>,
    /// These are the entries of all lexicons.
    pub entries: Vec<Entry<'a>>,
    /// These symbols are flag diacritics.
    pub flags: Vec<Symbol>,
}

/// What the text after a heading holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    /// It holds nothing, as no heading has come yet.
    Start,
    /// It holds the symbols of several characters.
    Multichars,
    /// It holds names of lexicons, which matter only to an optimization of HFST's.
    NoFlags,
    /// It holds definitions.
    Definitions,
    /// It holds the entries of this lexicon.
    Lexicon(StateId),
    /// It is not read.
    End,
}

/// Tells whether a character ends a word outside a regular expression.
fn is_reserved(character: char) -> bool {
    matches!(character, '!' | ';' | '"' | '<')
}

/// Reads a file from its start to its end.
struct Parser<'a> {
    /// This is the position in the text.
    scanner: Scanner<'a>,
    /// These symbols have been declared so far.
    multichars: Multichars,
    /// Each name of a lexicon leads to its state.
    states: FxHashMap<String, StateId>,
    /// This is what has been read so far.
    source: Source<'a>,
}

impl<'a> Source<'a> {
    /// Parses a file. Words start in the lexicon `Root`, or else in the first.
    pub fn parse(text: &'a str) -> Result<Self, Error> {
        let mut parser = Parser {
            scanner: Scanner::new(text),
            multichars: Multichars::new(),
            states: FxHashMap::default(),
            source: Self::default(),
        };
        parser.lexicon("#");
        parser.source.lexicons[END.index()].is_defined = true;
        let mut root = None;
        let mut section = Section::Start;
        while section != Section::End && parser.scanner.peek().is_some() {
            let Some(next) = parser.heading(section)? else {
                parser.item(section)?;
                continue;
            };
            section = next;
            if let Section::Lexicon(state) = section
                && (root.is_none() || parser.source.lexicons[state.index()].name == "Root")
            {
                root = Some(state);
            }
        }
        let root = root.ok_or_else(|| Error::format("this file has no LEXICON"))?;
        Ok(Self { root, ..parser.source })
    }
}

impl<'a> Parser<'a> {
    /// Returns the state of the lexicon with a name, as that is written.
    fn lexicon(&mut self, written: &str) -> StateId {
        *self.states.entry(unescaped(written)).or_insert_with_key(|name| {
            let line = self.scanner.line;
            self.source.lexicons.push(Lexicon { name: name.clone(), line, is_defined: false });
            StateId::at(self.source.lexicons.len() - 1)
        })
    }

    /// Reads a heading, if one comes next, and returns the section that it starts.
    fn heading(&mut self, current: Section) -> Result<Option<Section>, Error> {
        let mut ahead = self.scanner.clone();
        let keyword = ahead.word(is_reserved)?;
        let starts_line = self.scanner.is_at_line_start;
        let section = match keyword {
            "LEXICON" | "Lexicon" if keyword == "LEXICON" || starts_line => {
                let line = ahead.line;
                ahead.peek();
                let name = ahead.word(is_reserved)?;
                if name.is_empty() || ahead.line > line {
                    return Err(self.scanner.error("this LEXICON has no name"));
                }
                self.scanner = ahead;
                let state = self.lexicon(name);
                self.source.lexicons[state.index()].is_defined = true;
                return Ok(Some(Section::Lexicon(state)));
            }
            "Multichar_Symbols" | "MULTICHAR_SYMBOLS" | "Alphabets" | "ALPHABETS" => {
                Section::Multichars
            }
            "Definitions" | "DEFINITIONS" | "Declarations" | "DECLARATIONS" => Section::Definitions,
            "NOFLAGS" | "NoFlags" => Section::NoFlags,
            "END" => Section::End,
            _ => return Ok(None),
        };
        // Among entries, a plain word such as `END` may also be a stem or the name of a lexicon.
        let could_be_entry = matches!(current, Section::Lexicon(_))
            && !keyword.contains('_')
            && !ahead.is_at_line_end();
        if !starts_line || could_be_entry {
            return Ok(None);
        }
        self.scanner = ahead;
        Ok(Some(section))
    }

    /// Reads one of the things that a section holds.
    fn item(&mut self, section: Section) -> Result<(), Error> {
        match section {
            Section::Start | Section::End => {
                let message = "a lexc file starts with Multichar_Symbols, Definitions or LEXICON";
                return Err(self.scanner.error(message));
            }
            Section::Multichars => {
                let name = unescaped(self.word()?);
                self.multichars.declare(&name);
                self.note_flag(&name);
            }
            Section::NoFlags => {
                if !self.scanner.skip(";") {
                    self.word()?;
                }
            }
            Section::Definitions => self.definition()?,
            Section::Lexicon(lexicon) => self.entry(lexicon)?,
        }
        Ok(())
    }

    /// Remembers a symbol if it is a flag.
    fn note_flag(&mut self, name: &str) {
        if is_flag(name) {
            self.source.flags.push(Symbol::named(name));
        }
    }

    /// Reads a word, which must come next.
    fn word(&mut self) -> Result<&'a str, Error> {
        let word = self.scanner.word(is_reserved)?;
        match self.scanner.rest.chars().next() {
            Some(next) if word.is_empty() || next == '<' => Err(self
                .scanner
                .error(format!("`{next}` cannot stand here"))
                .with_hint(format!("write %{next} for the character itself"))),
            _ => Ok(word),
        }
    }

    /// Reads a regular expression and the character that ends it.
    fn expression(&mut self, end: char) -> Result<Expression<'a>, Error> {
        let expression = Expression::read(&mut self.scanner, end)?;
        for name in expression.names() {
            self.note_flag(name);
        }
        Ok(expression)
    }

    /// Reads `name = expression ;`.
    fn definition(&mut self) -> Result<(), Error> {
        let line = self.scanner.line;
        let name = unescaped(self.scanner.word(|next| next == '=' || is_reserved(next))?);
        if self.scanner.peek() != Some('=') || name.is_empty() {
            return Err(Error::format("a definition is written `name = expression ;`").at(line));
        }
        self.scanner.take(1);
        let expression = self.expression(';')?;
        self.source.definitions.push(Definition { name, expression });
        Ok(())
    }

    /// Reads an entry: perhaps a form, a continuation, perhaps a gloss, and a semicolon.
    fn entry(&mut self, lexicon: StateId) -> Result<(), Error> {
        let line = self.scanner.line;
        let malformed = || {
            Error::format("an entry is written `upper:lower Continuation ;`")
                .at(line)
                .with_hint("end each entry with `;`, and write `% ` for a space within a word")
        };
        let expression = if self.scanner.skip("<") { Some(self.expression('>')?) } else { None };
        let mut words = Vec::new();
        while !matches!(self.scanner.peek(), None | Some(';' | '"')) {
            // The two sides may stand apart from their colon.
            if words.len() == 4 {
                return Err(malformed());
            }
            words.push(self.word()?);
        }
        let mut cost = None;
        if self.scanner.peek() == Some('"') {
            cost = cost_in(self.scanner.enclosed('"')?).map_err(|error| error.at(line))?;
        }
        if self.scanner.peek() != Some(';') {
            return Err(malformed());
        }
        let continuation = words.pop().ok_or_else(malformed)?;
        let continuation = self.lexicon(continuation);
        self.scanner.take(1);
        let form = match expression {
            Some(expression) if words.is_empty() => Form::Expression(expression),
            Some(_) => return Err(malformed()),
            None => Form::Pairs(self.pairs(&words).ok_or_else(malformed)?),
        };
        self.source.entries.push(Entry { line, lexicon, form, continuation, cost });
        Ok(())
    }

    /// Returns the pairs of a form, unless its words are not one string or two around a colon.
    fn pairs(&self, words: &[&str]) -> Option<Vec<Pair>> {
        let mut form: Vec<Written> = Vec::new();
        for word in words {
            if form.last().is_some_and(|last| !last.is_bare(':')) && !word.starts_with(':') {
                return None;
            }
            form.extend(characters(word));
        }
        Some(match form.iter().position(|written| written.is_bare(':')) {
            Some(colon) => self.multichars.pairs(&form[..colon], &form[colon + 1..]),
            None => self.multichars.pairs(&form, &form),
        })
    }
}

/// Returns the numeral after `weight:` in a gloss, if that has one.
fn cost_in(gloss: &str) -> Result<Option<&str>, Error> {
    let Some((_, after)) = gloss.split_once("weight:") else { return Ok(None) };
    let after = after.trim_start();
    let is_numeric = |character: char| "0123456789.,-+eE".contains(character);
    let end = after.find(|character| !is_numeric(character)).unwrap_or(after.len());
    // A comma may follow the numeral. HFST would silently stop at one inside it.
    let numeral = after[..end].trim_end_matches(',');
    if numeral.parse::<f64>().is_err() {
        return Err(Error::format("`weight:` must be followed by a number, such as 2.5"));
    }
    Ok(Some(numeral))
}
