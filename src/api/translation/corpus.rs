//! The sentences or trees of a text, which go with those of another one by one.

use std::path::{Path, PathBuf};

use crate::api::{Item, Result, Text};
use crate::base::{Error, counted, file_name};
use crate::format::{brackets, file};
use crate::symbol::Tokens;
use crate::trees::Annotations;

/// Sentences or trees in order. An empty sentence stands for one that is missing.
#[derive(Clone, Debug)]
pub struct Corpus {
    items: Vec<Item>,
    /// Their file and the line of each, unless they were given as a list.
    places: Option<(PathBuf, Vec<usize>)>,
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
        Self { items: items.into_iter().map(|item| cut(item.into())).collect(), places: None }
    }

    /// Reads a sentence from each line of a file, cut into words or as `tokens` says. If most of its
    /// lines start with a bracket, it holds trees.
    pub fn read(path: &Path, tokens: Option<Tokens>) -> Result<Self> {
        file::parse(path, |text| {
            let lines = || file::filled_lines(text).filter(|(_, line)| !brackets::is_header(line));
            if 2 * lines().filter(|(_, line)| line.starts_with('(')).count() > lines().count() {
                return Self::of_trees(path, text);
            }
            let items: Vec<Item> = text
                .lines()
                .map(|line| Text::cut(line, tokens.unwrap_or(Tokens::Words)).into())
                .collect();
            Ok(Self { places: Some((path.into(), (1..=items.len()).collect())), items })
        })
    }

    /// Reads a file of bracketed trees.
    pub fn read_trees(path: &Path) -> Result<Self> {
        file::parse(path, |text| Self::of_trees(path, text))
    }

    /// Reads trees. If each has a line of its own, an empty line stands for one that is missing.
    fn of_trees(path: &Path, text: &str) -> Result<Self> {
        let trees = brackets::read_treebank(text)?;
        if let Some(pair) =
            trees.windows(2).find(|pair| pair[0].0 == pair[1].0 && pair[1].1.nodes().len() == 1)
        {
            return Err(
                Error::format("expected a bracketed tree, but these are words").at(pair[0].0)
            );
        }
        let mut entries: Vec<(usize, Item)> =
            trees.into_iter().map(|(line, tree)| (line, tree.into())).collect();
        if file::filled_lines(text).map(|own| own.0).eq(entries.iter().map(|own| own.0)) {
            let blanks = (1..).zip(text.lines()).filter(|(_, line)| line.trim().is_empty());
            entries.extend(blanks.map(|(line, _)| (line, Text::words("").into())));
            entries.sort_by_key(|own| own.0);
        }
        let (lines, items) = entries.into_iter().unzip();
        Ok(Self { items, places: Some((path.into(), lines)) })
    }

    /// Returns its sentences or trees.
    pub fn items(&self) -> &[Item] {
        &self.items
    }

    /// Tells whether it has a tree.
    pub fn has_trees(&self) -> bool {
        self.items.iter().any(|item| matches!(item, Item::Tree(_)))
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
        match &self.places {
            Some((path, lines)) => error.at(lines[at]).in_file(path),
            None => {
                let message = format!("sentence {}: {}", at + 1, error.message());
                error.with_message(message)
            }
        }
    }

    /// Returns the positions of the items that go together in some texts, text by text.
    ///
    /// Empty lines count, as a missing result does. If the texts then differ in length, they do not.
    pub(super) fn in_step(texts: &[&Self]) -> Result<Vec<Vec<usize>>> {
        let filled =
            |text: &&Self| (0..text.items.len()).filter(|&at| !is_blank(&text.items[at])).collect();
        let filled: Vec<Vec<usize>> = texts.iter().map(filled).collect();
        let needed = filled.iter().filter_map(|own| own.last()).max().map_or(0, |last| last + 1);
        if needed == 0 {
            return Err(Error::argument("there are no sentences"));
        }
        if texts.iter().all(|text| text.items.len() >= needed) {
            return Ok(vec![(0..needed).collect(); texts.len()]);
        }
        if filled.iter().all(|own| own.len() == filled[0].len()) {
            return Ok(filled);
        }
        let size = |text: &&Self| match &text.places {
            Some((path, _)) => format!("{} in {}", text.items.len(), file_name(path)),
            None => counted(text.items.len(), "item"),
        };
        let sizes: Vec<String> = texts.iter().map(size).collect();
        Err(Error::argument(format!(
            "the texts must have equally many sentences, but have {}",
            sizes.join(" and ")
        )))
    }
}
