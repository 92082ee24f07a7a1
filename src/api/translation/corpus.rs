//! The sentences or trees of a text, which go with those of another one by one.

use std::path::Path;

use crate::api::places::Places;
use crate::api::{Item, Result, Text};
use crate::base::{Error, counted, file_name};
use crate::format::{brackets, file};
use crate::symbol::Tokens;
use crate::trees::Annotations;

/// Sentences or trees in order. An empty sentence stands for one that is missing.
#[derive(Clone, Debug)]
pub struct Corpus {
    items: Vec<Item>,
    places: Places,
    /// The sorted positions of failed parses. Each is an empty sentence, but never passed over.
    failures: Vec<usize>,
    /// Whether every sentence of its file has a tab.
    has_columns: bool,
}

/// What the first of some texts that go together holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum First {
    /// It holds what is to be translated.
    Sources,
    /// It holds results, any of which may be missing.
    Results,
}

/// Tells whether an item is the empty sentence.
pub(super) fn is_blank(item: &Item) -> bool {
    matches!(item, Item::Text(text) if text.is_empty())
}

impl Corpus {
    /// Takes a list. Plain text is cut into words.
    pub fn new(items: impl IntoIterator<Item: Into<Item>>) -> Self {
        let cut = |item: Item| match item {
            Item::Text(text) if text.is_line() => Text::words(&text.to_string()).into(),
            Item::Text(text) => Text::of_words(text.symbols).into(),
            other => other,
        };
        let items = items.into_iter().map(|item| cut(item.into())).collect();
        Self { items, places: Places::Listed("sentence"), failures: Vec::new(), has_columns: false }
    }

    /// Reads a file of trees if most of its lines look like trees, and else one of sentences.
    pub fn read(path: &Path, tokens: Option<Tokens>) -> Result<Self> {
        file::parse(path, |text| {
            let lines = || file::filled_lines(text).filter(|(_, line)| !brackets::is_header(line));
            let tree_count = lines().filter(|(_, line)| brackets::looks_like_tree(line)).count();
            if 2 * tree_count <= lines().count() {
                return Ok(Self::of_sentences(path, text, tokens));
            }
            Self::of_trees(path, text).map_err(|error| {
                error.with_hint("this file is read as trees; if it holds sentences, pass ⟦strings⟧")
            })
        })
    }

    /// Reads a sentence from each line of a file, cut into words or as `tokens` says.
    pub fn read_sentences(path: &Path, tokens: Option<Tokens>) -> Result<Self> {
        file::parse(path, |text| Ok(Self::of_sentences(path, text, tokens)))
    }

    /// Reads a file of trees, in brackets or in Tiburon's notation.
    pub fn read_trees(path: &Path) -> Result<Self> {
        file::parse(path, |text| Self::of_trees(path, text))
    }

    /// Takes each line as a sentence.
    fn of_sentences(path: &Path, text: &str, tokens: Option<Tokens>) -> Self {
        let tokens = tokens.unwrap_or(Tokens::Words);
        let items: Vec<Item> = text.lines().map(|line| Text::cut(line, tokens).into()).collect();
        let places = Places::InFile { path: path.into(), lines: (1..=items.len()).collect() };
        let has_tab = |line: &str| line.contains('\t') || line.trim().is_empty();
        let has_columns =
            text.lines().all(has_tab) && text.lines().any(|line| line.trim().contains('\t'));
        Self { items, places, failures: Vec::new(), has_columns }
    }

    /// Reads trees. If each has a line of its own, an empty line stands for one that is missing.
    fn of_trees(path: &Path, text: &str) -> Result<Self> {
        let parses = brackets::read_parses(text)?;
        let mut empty_lines = Vec::new();
        if file::filled_lines(text).map(|own| own.0).eq(parses.iter().map(|own| own.0)) {
            let blanks = (1..).zip(text.lines()).filter(|(_, line)| line.trim().is_empty());
            empty_lines.extend(blanks.map(|(line, _)| line));
        }
        let mut entries = parses;
        entries.extend(empty_lines.iter().map(|&line| (line, None)));
        entries.sort_by_key(|&(line, _)| line);

        let mut items = Vec::new();
        let mut lines = Vec::new();
        let mut failures = Vec::new();
        for (line, tree) in entries {
            if tree.is_none() && empty_lines.binary_search(&line).is_err() {
                failures.push(items.len());
            }
            items.push(tree.map_or_else(|| Text::words("").into(), Item::from));
            lines.push(line);
        }
        let places = Places::InFile { path: path.into(), lines };
        Ok(Self { items, places, failures, has_columns: false })
    }

    /// Refuses a table, whose names or weights would count as words.
    pub(super) fn refuse_columns(&self) -> Result<()> {
        if !self.has_columns {
            return Ok(());
        }
        let error = Error::format("each line has a tab, so this is a table and not just sentences");
        Err(self.place(0, error.with_hint("keep only the column of sentences, as `cut -f 2` does")))
    }

    /// Returns its sentences or trees.
    pub fn items(&self) -> &[Item] {
        &self.items
    }

    /// Tells whether it has a tree, or a failed parse.
    pub fn has_trees(&self) -> bool {
        !self.failures.is_empty() || self.items.iter().any(|item| matches!(item, Item::Tree(_)))
    }

    /// Returns it with only some kinds of annotation in its trees.
    pub fn keeping(mut self, annotations: Annotations) -> Self {
        for item in &mut self.items {
            if let Item::Tree(tree) = item
                && let Some(kept) = tree.keeping(annotations)
            {
                *item = kept.into();
            }
        }
        self
    }

    /// Gives an error the place of one of its items.
    pub fn place(&self, at: usize, error: Error) -> Error {
        self.places.place(at, error)
    }

    /// Tells whether an item is only an empty line, or an empty sentence of a list.
    fn is_empty_at(&self, at: usize) -> bool {
        is_blank(&self.items[at]) && self.failures.binary_search(&at).is_err()
    }

    /// Tells whether an item is an empty line of a file, as an editor may leave one at the end.
    pub(super) fn has_empty_line(&self, at: usize) -> bool {
        self.places.path().is_some() && self.is_empty_at(at)
    }

    /// Returns the positions of the items that go together in some texts, text by text.
    ///
    /// Empty lines count, as a missing result does. If the texts then differ in length, they do not.
    /// Only results may end with an empty line where another text has a sentence.
    pub(super) fn in_step(texts: &[&Self], first: First) -> Result<Vec<Vec<usize>>> {
        let filled =
            |text: &&Self| (0..text.items.len()).filter(|&at| !text.is_empty_at(at)).collect();
        let filled: Vec<Vec<usize>> = texts.iter().map(filled).collect();
        let needed = filled.iter().filter_map(|own| own.last()).max().map_or(0, |last| last + 1);
        if needed == 0 {
            return Err(Error::argument("there are no sentences"));
        }
        let given = &texts[usize::from(first == First::Results)..];
        if let Some(text) = given.iter().find(|text| text.items.iter().all(is_blank)) {
            return Err(match text.places.path() {
                Some(path) => Error::argument("this file has no sentences").in_file(path),
                None => Error::argument("one of the texts has no sentences"),
            });
        }

        let are_long_enough = texts.iter().all(|text| text.items.len() >= needed);
        let padded = given.iter().find(|text| are_long_enough && text.has_empty_line(needed - 1));
        if are_long_enough && padded.is_none() {
            return Ok(vec![(0..needed).collect(); texts.len()]);
        }
        if filled.iter().all(|own| own.len() == filled[0].len()) {
            return Ok(filled);
        }
        if let Some(text) = padded {
            let error =
                Error::argument("this line is empty, but another text has its last sentence here");
            let hint = "if a line is missing further up, put it back; else delete the last \
                        sentence from all texts";
            return Err(text.place(needed - 1, error.with_hint(hint)));
        }
        let size = |text: &&Self| match text.places.path() {
            Some(path) => format!("{} in {}", text.items.len(), file_name(path)),
            None => counted(text.items.len(), "item"),
        };
        let sizes: Vec<String> = texts.iter().map(size).collect();
        Err(Error::argument(format!(
            "the texts must have equally many sentences, but have {}",
            sizes.join(" and ")
        )))
    }
}
