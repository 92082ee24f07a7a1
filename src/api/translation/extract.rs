//! Word alignments and translation rules.

use std::fmt;
use std::path::Path;

use super::corpus::{Corpus, First, is_blank};
use crate::api::{Item, Result};
use crate::base::{Error, ErrorKind, Groups, context, counted};
use crate::format::{GrammarFormat, MachineFormat, Output, SaveOptions, alignments, file, hiero};
use crate::learn::translation::{Half, LONGEST_ALIGNED, Link, Pair, Pruning, Table, align_words};
use crate::machine::{Machine, Typed};
use crate::trees::Annotations;
use crate::weight::{Semiring, with_weight};

/// Takes the pairs of two texts. A pair that lacks one side has no words at all.
fn pairs(sources: &Corpus, targets: &Corpus) -> Result<Vec<Pair>> {
    let positions = Corpus::in_step(&[sources, targets], First::Sources)?;
    let sources = halves(sources, &positions[0]);
    let targets = halves(targets, &positions[1]);
    sources.zip(targets).map(|(source, target)| Ok([source?, target?])).collect()
}

/// Takes the items at some positions of a text, each as one side of a pair.
fn halves(text: &Corpus, positions: &[usize]) -> impl Iterator<Item = Result<Half>> {
    let has_trees = text.has_trees();
    positions.iter().map(move |&at| match &text.items()[at] {
        Item::Text(sentence) if !has_trees => {
            Ok(Half { words: sentence.symbols.to_vec(), tree: None })
        }
        Item::Tree(tree) => {
            let tree = tree.keeping(Annotations::default()).filter(|own| own.nodes().len() > 1);
            Ok(Half { words: tree.as_ref().map(|own| own.leaves()).unwrap_or_default(), tree })
        }
        item if is_blank(item) => Ok(Half { words: Vec::new(), tree: None }),
        _ => {
            let message = "each side of a parallel text has only sentences, or only trees";
            Err(text.place(at, Error::argument(message)))
        }
    })
}

/// For each pair of a parallel text, which of its words translate each other.
///
/// It prints with a line for each pair, on which `0-1` links the first source word to the second
/// target word.
#[derive(Clone, Debug)]
pub struct WordAlignments {
    links: Groups<Link>,
    /// The file that they were read from.
    path: Option<Box<Path>>,
}

impl WordAlignments {
    /// Aligns the words of a parallel text, with no other knowledge of its languages.
    pub fn learn(sources: &Corpus, targets: &Corpus) -> Result<Self> {
        Self::of_pairs(&pairs(sources, targets)?)
    }

    fn of_pairs(pairs: &[Pair]) -> Result<Self> {
        let long = pairs
            .iter()
            .filter(|pair| pair.iter().any(|half| half.words.len() > LONGEST_ALIGNED))
            .count();
        if long > 0 {
            context::note(format!(
                "leaving out {} with more than {LONGEST_ALIGNED} words on a side",
                counted(long, "pair")
            ));
        }
        Ok(Self { links: align_words(pairs)?, path: None })
    }

    /// Reads them as they print.
    pub fn parse(text: &str) -> Result<Self> {
        Ok(Self { links: alignments::read(text)?, path: None })
    }

    /// Reads them from a file.
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self { path: Some(path.into()), ..file::parse(path, Self::parse)? })
    }

    /// Returns the links of each of some pairs, and fails if they are for another text.
    fn for_pairs(&self, pairs: &[Pair]) -> Result<Groups<Link>> {
        let placed = |error: Error| match &self.path {
            Some(path) => error.in_file(path),
            None => error,
        };
        // An empty line is a pair without links, unless that would make too many pairs. Then those
        // at the end are dropped first, and if that is not enough all are.
        let mut lines: Vec<(usize, &[Link])> = (1..).zip(self.links.iter()).collect();
        while lines.len() > pairs.len() && lines.last().is_some_and(|(_, links)| links.is_empty()) {
            lines.pop();
        }
        if lines.len() > pairs.len() {
            lines.retain(|(_, links)| !links.is_empty());
        }
        if lines.len() != pairs.len() {
            let message = format!(
                "there are alignments for {}, but the text has {}",
                counted(self.links.len(), "pair"),
                pairs.len()
            );
            return Err(placed(Error::format(message)));
        }
        for (&(line, links), pair) in lines.iter().zip(pairs) {
            let lengths = pair.each_ref().map(|half| half.words.len() as u32);
            if let Some([source, target]) =
                links.iter().find(|link| link[0] >= lengths[0] || link[1] >= lengths[1])
            {
                let message = format!(
                    "the link {source}-{target} lies outside this pair, which has {} and {} words",
                    lengths[0], lengths[1]
                );
                return Err(placed(Error::format(message).at(line)).with_hint(
                    "a link has the source word's position first, and both count from 0",
                ));
            }
        }
        Ok(lines.into_iter().map(|(_, links)| links.iter().copied()).collect())
    }
}

impl fmt::Display for WordAlignments {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        alignments::write(&self.links, f)
    }
}

/// Which rules to keep.
#[derive(Clone, Copy, Debug)]
pub struct ExtractOptions {
    /// A rule with gaps must occur at least so many times. The default is one.
    pub min_count: usize,
    /// Of the rules with one source, so many of the most frequent are kept. The default is 30.
    pub translations: usize,
}

impl Default for ExtractOptions {
    fn default() -> Self {
        Self { min_count: 1, translations: 30 }
    }
}

/// What a file of extracted rules holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum RuleFile {
    /// It holds Hiero's rules as text, without their glue.
    Hiero,
    /// It holds the whole translator, in one of the formats for machines.
    Translator,
}

impl RuleFile {
    /// Returns what a path's extension asks for, and fails if that does not suit the rules.
    fn of(path: &Path, has_trees: bool) -> Result<Self> {
        // Hiero's text shows itself by its first line, so it may also have a name that says nothing.
        if !has_trees && matches!(file::extension(path).as_str(), "scfg" | "txt" | "") {
            return Ok(Self::Hiero);
        }
        let holds_translator = match MachineFormat::of(path) {
            Some(MachineFormat::Model) => true,
            Some(MachineFormat::Grammar(GrammarFormat::Tiburon(_))) => has_trees,
            _ => false,
        };
        if holds_translator && !file::is_gzipped(path) {
            return Ok(Self::Translator);
        }
        let extensions = if has_trees { ".wfm, .xr or .xrs" } else { ".scfg, .scfg.gz or .wfm" };
        Err(Error::setting(format!(
            "cannot write these rules to {}: the extension must be {extensions}",
            path.display()
        )))
    }
}

/// The translation rules of a parallel text: Hiero's, or those of a tree transducer where a side has
/// trees.
///
/// ```
/// use wfst::{Corpus, DecodeOptions, Decoder, ExtractOptions, Rules, Semiring, Wanted, WordAlignments};
///
/// let sources = Corpus::new(["red car", "house"]);
/// let targets = Corpus::new(["voiture rouge", "maison"]);
/// let links = WordAlignments::parse("0-1 1-0\n0-0")?;
/// let rules = Rules::extract(&sources, &targets, Some(&links), ExtractOptions::default())?;
/// let decoder = Decoder::new(&rules.translator(Semiring::default())?, &DecodeOptions::default())?;
/// assert_eq!(decoder.decode("red house", Wanted::default())?.best(), Some("maison rouge"));
/// # Ok::<(), wfst::Error>(())
/// ```
pub struct Rules(Table);

impl Rules {
    /// Extracts the rules that some alignments allow. Without those, the words are aligned first.
    pub fn extract(
        sources: &Corpus,
        targets: &Corpus,
        alignments: Option<&WordAlignments>,
        options: ExtractOptions,
    ) -> Result<Self> {
        if options.translations == 0 {
            return Err(Error::setting("⟦translations⟧ must be at least one"));
        }
        let pairs = pairs(sources, targets)?;
        let links = match alignments {
            Some(given) => given.for_pairs(&pairs)?,
            None => WordAlignments::of_pairs(&pairs)?.links,
        };
        let pruning =
            Pruning { least_count: options.min_count, translations: options.translations };
        let hinted = |error: Error| match error.kind() {
            ErrorKind::Limit => {
                error.with_hint("keep fewer with ⟦min-count 2⟧, or raise ⟦limit rules=N⟧")
            }
            _ => error,
        };
        let table = Table::extract(&pairs, &links, pruning).map_err(Error::from).map_err(hinted)?;
        if table.len() == 0 {
            return Err(Error::argument("the alignments of this text allow no rule"));
        }
        Ok(Self(table))
    }

    /// Returns the number of rules.
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Returns the machine of the rules, with glue and with rules that copy words.
    pub fn translator(&self, semiring: Semiring) -> Result<Machine> {
        with_weight!(semiring, |W| Ok(Machine::new(
            Typed::Tree(self.0.translator::<W>()?.into()),
            None
        )))
    }

    /// Fails if the rules of a parallel text could not be saved under a path, before they are made.
    pub fn check_output(path: &Path, sources: &Corpus, targets: &Corpus) -> Result<()> {
        if RuleFile::of(path, sources.has_trees() || targets.has_trees())? == RuleFile::Translator {
            return Ok(());
        }
        for text in [sources, targets] {
            for (at, item) in text.items().iter().enumerate() {
                let Item::Text(sentence) = item else { continue };
                for word in sentence.symbols.iter() {
                    hiero::check_word(&word.name()).map_err(|error| text.place(at, error))?;
                }
            }
        }
        Ok(())
    }

    /// Writes Hiero's rules as text or, if the extension names another format, the whole translator.
    pub fn save(&self, path: &Path, semiring: Semiring) -> Result<()> {
        if RuleFile::of(path, self.0.has_trees != [false; 2])? == RuleFile::Translator {
            return self.translator(semiring)?.save(path, &SaveOptions::default());
        }
        let mut output = Output::create(path)?;
        hiero::write(&self.0, file::is_gzipped(path), &mut |bytes| output.write(bytes))
            .map_err(|error| error.in_file(path))?;
        output.finish()
    }
}
