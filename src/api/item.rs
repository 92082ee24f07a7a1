//! What machines read, write and compare: strings, trees and lattices.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use super::Result;
use crate::base::{Error, limits};
use crate::kernel::Operand;
use crate::machine::Machine;
use crate::symbol::{Symbol, Tokens, are_equivalent, composed, has_word, is_space, literal, spell};
use crate::trees::Tree;
use crate::weight::Weight;

/// A string of symbols, each a character or a word. Cloning one copies no symbol.
///
/// ```
/// use wfst::Text;
///
/// assert_eq!(Text::chars("to be").len(), 5);
/// assert_eq!(Text::words("to be").len(), 2);
/// ```
#[derive(Clone)]
pub struct Text {
    /// Its symbols.
    pub(crate) symbols: Arc<[Symbol]>,
    /// Whether it prints with spaces even if all its words are single characters, as a yield does.
    pub(crate) spaced: bool,
    /// Whether it is plain text, whose cutting no script has spelt out. If it holds characters, it
    /// is cut anew where it meets a machine of words.
    pub(crate) is_uncut: bool,
}

impl Text {
    /// Makes a string of the characters of a text, in normal form C.
    pub fn chars(text: &str) -> Self {
        Self::cut(text, Tokens::Chars)
    }

    /// Makes a string of the words of a text, in normal form C.
    pub fn words(text: &str) -> Self {
        Self::cut(text, Tokens::Words)
    }

    /// Makes a string that holds characters until it meets a machine that reads words. It also
    /// equals the words that it spells.
    pub fn plain(text: &str) -> Self {
        Self { is_uncut: true, ..Self::chars(text) }
    }

    /// Makes a string of some words, each of which is one symbol.
    pub fn of_names(names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let symbols = names.into_iter().map(|name| Symbol::named(&composed(name.as_ref())));
        Self::of_words(symbols.filter(|&symbol| symbol != Symbol::EPSILON).collect::<Vec<_>>())
    }

    /// Cuts a text into symbols, in normal form C.
    pub fn cut(text: &str, tokens: Tokens) -> Self {
        // Collecting bytes allocates once, which matters for a chromosome.
        let symbols = if tokens == Tokens::Chars && text.is_ascii() {
            text.bytes().map(|byte| Symbol::of_char(byte.into())).collect()
        } else {
            tokens.cut_as_written(&composed(text)).into()
        };
        Self { symbols, spaced: tokens == Tokens::Words, is_uncut: false }
    }

    /// Returns it cut as a machine cuts its data, if it is plain text.
    pub(crate) fn cut_for(&self, tokens: Tokens) -> Cow<'_, Self> {
        if self.is_uncut && !self.spaced && tokens == Tokens::Words {
            Cow::Owned(Self::words(&self.to_string()))
        } else {
            Cow::Borrowed(self)
        }
    }

    /// Tells whether it is a line that is still to be cut into words, and not the words themselves.
    pub(crate) fn is_line(&self) -> bool {
        !self.has_words()
            && (self.is_uncut || self.symbols.iter().any(|own| own.as_char().is_some_and(is_space)))
    }

    /// Makes a string that prints with spaces only if one of its symbols is a word.
    pub(crate) fn of_symbols(symbols: impl Into<Arc<[Symbol]>>) -> Self {
        Self { symbols: symbols.into(), spaced: false, is_uncut: false }
    }

    /// Returns a machine's string as its users see it. Under longest match, that is the characters
    /// of its text.
    pub(crate) fn shown(self, tokens: Tokens) -> Self {
        if tokens != Tokens::Longest {
            return self;
        }
        Self::of_symbols(tokens.cut_as_written(&tokens.spell(&self.symbols)))
    }

    /// Makes a string that prints with spaces.
    pub(crate) fn of_words(symbols: impl Into<Arc<[Symbol]>>) -> Self {
        Self { symbols: symbols.into(), spaced: true, is_uncut: false }
    }

    /// Returns the number of its symbols.
    pub fn len(&self) -> usize {
        self.symbols.len()
    }

    /// Tells whether it is the empty string.
    pub fn is_empty(&self) -> bool {
        self.symbols.is_empty()
    }

    /// Tells whether it is a string of words, which prints with spaces.
    pub fn has_words(&self) -> bool {
        self.spaced || has_word(&self.symbols)
    }

    /// Tells whether it is plain text, and another string is the same text, cut in the other way.
    fn spells(&self, other: &Self) -> bool {
        let text = |own: &Self| spell(&own.symbols, has_word(&own.symbols));
        self.is_uncut
            && has_word(&self.symbols) != has_word(&other.symbols)
            && text(self) == text(other)
    }

    /// Lists the names of its symbols.
    pub fn symbols(&self) -> impl ExactSizeIterator<Item = String> {
        self.symbols.iter().map(Symbol::to_string)
    }

    /// Returns it in quotes, as a script would write it.
    pub fn quoted(&self) -> String {
        literal(&self.symbols, self.spaced)
    }
}

/// Two strings are equal if their symbols are, or if they are two Unicode spellings of one text.
impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        are_equivalent(&self.symbols, &other.symbols) || self.spells(other) || other.spells(self)
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&spell(&self.symbols, self.spaced))
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.quoted())
    }
}

/// Something that a machine weighs, or that a kernel compares. A `&str` converts to a string that
/// is cut as the machine's [`tokens`](Machine::tokens) say.
#[derive(Clone, Debug)]
pub enum Item {
    /// A string.
    Text(Text),
    /// A tree.
    Tree(Arc<Tree>),
    /// A weighted acceptor, which stands for the sum over its strings or trees.
    Lattice(Machine),
}

impl Item {
    /// Makes the item for one side of a tree derivation. A tree whose root only joins its children
    /// is a string.
    pub(crate) fn of_tree_or_string(tree: Tree) -> Self {
        if matches!(tree.nodes(), [(Symbol::EPSILON, 1..), ..]) {
            Self::Text(Text::of_words(tree.leaves()))
        } else {
            tree.into()
        }
    }

    /// Returns its symbols, if it is a string.
    pub(crate) fn as_string(&self) -> Option<&[Symbol]> {
        match self {
            Self::Text(text) => Some(&text.symbols),
            Self::Tree(_) | Self::Lattice(_) => None,
        }
    }

    /// Tells whether it is a string of words, or a lattice that has some.
    pub fn has_words(&self) -> bool {
        match self {
            Self::Text(text) => text.has_words(),
            Self::Tree(_) => false,
            Self::Lattice(lattice) => {
                lattice.tokens() == Tokens::Words
                    || lattice.named_symbols().iter().any(|symbol| symbol.is_word())
            }
        }
    }

    /// Returns it with any plain text cut as a machine cuts its data.
    pub(crate) fn cut(&self, tokens: Tokens) -> Cow<'_, Self> {
        match self {
            Self::Text(text) if text.is_uncut && tokens == Tokens::Words => {
                Cow::Owned(text.cut_for(tokens).into_owned().into())
            }
            other => Cow::Borrowed(other),
        }
    }

    /// Returns it as the operand of a kernel.
    pub(crate) fn operand<W: Weight>(&self) -> Result<Operand<W>> {
        Ok(match self {
            Self::Text(text) => Operand::String(text.symbols.clone()),
            Self::Tree(tree) => Operand::Tree(Tree::clone(tree)),
            Self::Lattice(machine) => {
                let machine = machine.typed::<W>()?.string("a kernel or a string machine")?;
                Operand::Automaton(machine.require_acceptor("an argument of a machine")?.build()?)
            }
        })
    }

    /// Returns it as it prints among other things, where a string is in quotes.
    pub fn quoted(&self) -> String {
        match self {
            Self::Text(text) => text.quoted(),
            Self::Tree(_) | Self::Lattice(_) => self.to_string(),
        }
    }
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(text) => text.fmt(f),
            Self::Tree(tree) => tree.fmt(f),
            Self::Lattice(machine) => machine.fmt(f),
        }
    }
}

impl From<&str> for Item {
    fn from(text: &str) -> Self {
        Self::Text(Text::plain(text))
    }
}

impl From<&String> for Item {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl From<String> for Item {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<Text> for Item {
    fn from(text: Text) -> Self {
        Self::Text(text)
    }
}

impl From<Tree> for Item {
    fn from(tree: Tree) -> Self {
        Self::Tree(Arc::new(tree))
    }
}

impl From<Machine> for Item {
    fn from(machine: Machine) -> Self {
        Self::Lattice(machine)
    }
}

impl Tree {
    /// Reads a tree in bracket form, such as `(S (NP I) sleep)`.
    pub fn parse(text: &str) -> Result<Self> {
        crate::format::brackets::read_one(text)
    }

    /// Makes a tree of a label above some others. The empty label is ε.
    pub fn node<'a>(label: &str, children: impl IntoIterator<Item = &'a Self>) -> Result<Self> {
        let mut nodes = vec![(Symbol::named(&composed(label)), 0)];
        for child in children {
            limits::within(nodes.len() + child.0.len(), &limits::STRING_LENGTH, "nodes in a tree")?;
            nodes[0].1 += 1;
            nodes.extend_from_slice(child.nodes());
        }
        Ok(Self(nodes))
    }

    /// Makes a tree of the nodes that [`Self::labels`] lists.
    pub fn of_labels(labels: impl IntoIterator<Item = (String, usize)>) -> Result<Self> {
        let broken = || Error::argument("these nodes are not those of one tree");
        let mut nodes = Vec::new();
        let mut missing: u64 = 1;
        for (label, children) in labels {
            let children = u32::try_from(children).map_err(|_| broken())?;
            missing = missing.checked_sub(1).ok_or_else(broken)? + u64::from(children);
            nodes.push((Symbol::named(&label), children));
        }
        if missing == 0 { Ok(Self(nodes)) } else { Err(broken()) }
    }

    /// Returns the label of its root. That of ε is empty.
    pub fn label(&self) -> String {
        self.nodes()[0].0.name().into_owned()
    }

    /// Lists the trees below its root.
    pub fn children(&self) -> Vec<Self> {
        let mut children = Vec::new();
        let mut start = 1;
        let mut missing = 1;
        for (at, &(_, arity)) in self.nodes().iter().enumerate().skip(1) {
            missing = missing - 1 + arity;
            if missing == 0 {
                children.push(Self(self.nodes()[start..=at].into()));
                start = at + 1;
                missing = 1;
            }
        }
        children
    }

    /// Returns its leaves as a string of words, without those labelled ε.
    pub fn words(&self) -> Text {
        Text::of_words(self.leaves())
    }

    /// Lists its nodes in pre-order, each as its label and the number of its children. The label of
    /// ε is empty.
    pub fn labels(&self) -> impl DoubleEndedIterator<Item = (String, usize)> + ExactSizeIterator {
        self.nodes().iter().map(|&(label, children)| (label.name().into_owned(), children as usize))
    }
}
