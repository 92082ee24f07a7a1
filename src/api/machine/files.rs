//! Machines from files, and into them.

use std::path::Path;

use crate::api::Result;
use crate::base::Error;
use crate::format::{self, LoadOptions, MachineFormat, Output, SaveOptions, brackets, file, hiero};
use crate::learn::{self, Refinement};
use crate::machine::{Machine, Typed};
use crate::trees::{Annotations, Tree};
use crate::weight::{Number, Semiring, Weight, with_weight};

/// How to read a grammar off a treebank.
#[derive(Clone, Copy, Debug)]
pub struct TreebankOptions {
    /// The semiring of the grammar.
    pub semiring: Semiring,
    /// A word that occurs at most so many times is counted once more as `<unk>`. The default is
    /// one.
    pub rare: usize,
    /// Whether rare words are told apart by their shape and ending, in classes such as `<unk>-Cap`.
    pub classes: bool,
    /// A state has so many labels: its own, and those above it. The default is one.
    pub vertical: usize,
    /// With this, the children of a node are made one at a time, and a state has so many of the earlier
    /// ones. By default a rule makes them all at once.
    pub horizontal: Option<usize>,
    /// The annotations that stay in the trees. By default none does.
    pub keep: Annotations,
}

impl Default for TreebankOptions {
    fn default() -> Self {
        Self {
            semiring: Semiring::default(),
            rare: 1,
            classes: false,
            vertical: 1,
            horizontal: None,
            keep: Annotations::default(),
        }
    }
}

impl Machine {
    /// Reads the machine in a file. Its first bytes, the options or its extension show the format.
    pub fn load(path: &Path, options: &LoadOptions) -> Result<Self> {
        format::load(path, options).map_err(|error| match format::grammars::tiburon_hint(path) {
            Some(hint) if options.format.is_none() => error.with_hint(hint),
            _ => error,
        })
    }

    /// Reads Hiero rules from some files, which share their nonterminals, and the weights of their
    /// features from another.
    pub fn load_hiero(
        rules: &[impl AsRef<Path>],
        weights: Option<&Path>,
        semiring: Semiring,
    ) -> Result<Self> {
        fn read<W: Weight>(
            rules: &[&Path],
            weights: Option<hiero::FeatureWeights>,
        ) -> Result<Machine> {
            let mut reader = hiero::Reader::<W>::new(weights);
            for path in rules {
                file::parse(path, |text| reader.add(text))?;
            }
            Ok(Machine::new(Typed::Tree(reader.finish()?.into()), None))
        }
        let rules: Vec<&Path> = rules.iter().map(AsRef::as_ref).collect();
        let weights =
            weights.map(|path| file::parse(path, hiero::FeatureWeights::read)).transpose()?;
        with_weight!(semiring, |W| read::<W>(&rules, weights))
    }

    /// Estimates the tree automaton of a file of bracketed trees, by relative frequency.
    pub fn treebank(path: &Path, options: &TreebankOptions) -> Result<Self> {
        fn estimate<W: Weight>(trees: &[Tree], refinement: Refinement) -> Result<Machine> {
            let weight = |chance: Number| {
                if W::SEMIRING.kind().has_costs() {
                    W::from_number(&chance.log(W::SEMIRING.is_exact())?.negated())
                } else {
                    W::from_number(&chance)
                }
            };
            Ok(Machine::new(Typed::Tree(learn::estimate(trees, refinement, weight)?.into()), None))
        }
        let TreebankOptions { rare, classes, vertical, horizontal, .. } = *options;
        if vertical == 0 {
            return Err(Error::setting(
                "⟦vertical⟧ counts a node's own label, so it is at least one",
            ));
        }
        let refinement = Refinement { rare, classes, vertical, horizontal };
        let trees = file::parse(path, |text| read_trees(text, options.keep))?;
        with_weight!(options.semiring, |W| estimate::<W>(&trees, refinement))
    }

    /// Returns its bytes in a format that can hold it.
    pub fn to_bytes(&self, format: MachineFormat, options: &SaveOptions) -> Result<Vec<u8>> {
        let mut all = Vec::new();
        format::encode(self, format, options, &mut |bytes| {
            all.extend_from_slice(bytes);
            Ok(())
        })?;
        Ok(all)
    }

    /// Writes it to a file, whose extension names the format, or its symbol table to a `.syms`
    /// file. An earlier file is replaced only by a complete one.
    pub fn save(&self, path: &Path, options: &SaveOptions) -> Result<()> {
        let placed = |error: Error| error.in_file(path);
        let Some(format) = options.format_for(path)? else {
            return format::write(path, &self.symbol_table().map_err(placed)?);
        };
        let mut output = Output::create(path)?;
        format::encode(self, format, options, &mut |bytes| output.write(bytes)).map_err(placed)?;
        output.finish()
    }

    /// Returns the text of an OpenFst symbol table with every symbol that a string machine names.
    pub fn symbol_table(&self) -> Result<Vec<u8>> {
        format::encode_symbols(self)
    }
}

/// Reads the trees of a treebank, with only some annotations.
fn read_trees(text: &str, kept: Annotations) -> Result<Vec<Tree>> {
    let expected = |line| Error::format("expected a bracketed tree").at(line);
    let found = brackets::read_treebank(text)?;
    if found.is_empty() {
        return Err(expected(1));
    }
    let mut trees = Vec::new();
    for (line, tree) in found {
        if tree.nodes().len() == 1 {
            return Err(expected(line));
        }
        trees.extend(tree.keeping(kept));
    }
    if trees.is_empty() {
        Err(Error::format("these trees hold nothing but traces"))
    } else {
        Ok(trees)
    }
}
