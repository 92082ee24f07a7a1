//! Files that stand for classes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::format::file;

/// The characters that end a word of a file's name.
const BREAKS: [char; 5] = ['.', '_', '-', '/', '\\'];

/// One of the data files of a job that has labels.
#[derive(Clone, Debug)]
pub struct Source {
    /// The file, or `-` for standard input.
    pub path: PathBuf,
    /// The class of all its records. Without one, the records or the files' names give the classes.
    pub class: Option<String>,
}

impl<P: AsRef<Path>> From<P> for Source {
    fn from(path: P) -> Self {
        Self { path: path.as_ref().into(), class: None }
    }
}

/// What names the classes, where there are several files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LabelSource {
    /// Each file is one class.
    Files,
    /// Each record has a label of its own.
    Records,
}

/// Returns the class that each file would stand for: the one that it was given, or what tells its
/// name from the others.
pub fn classes_of(sources: &[Source]) -> Vec<Option<String>> {
    let paths: Vec<&Path> = sources.iter().map(|source| source.path.as_path()).collect();
    let names = distinguishing_parts(&paths)
        .map_or_else(|| vec![None; paths.len()], |parts| without_shared_ends(&parts));
    sources.iter().zip(names).map(|(source, name)| source.class.clone().or(name)).collect()
}

/// Returns the first of the paths' stems, folders and extensions that differ.
///
/// There are none if several files share a folder and others do not, since the folders could be the
/// classes.
fn distinguishing_parts(paths: &[&Path]) -> Option<Vec<String>> {
    let mut stems = Vec::new();
    let mut folders = Vec::new();
    let mut extensions = Vec::new();
    for path in paths {
        let plain = if file::is_gzipped(path) { path.with_extension("") } else { path.into() };
        // The dot makes the last word end as the others do.
        stems.push(format!("{}.", plain.file_stem().unwrap_or_default().display()));
        folders.push(format!("{}.", path.parent().unwrap_or(path).display()));
        extensions.push(format!("{}.", plain.extension().unwrap_or_default().display()));
    }
    let distinct = |parts: &[String]| parts.iter().collect::<BTreeSet<_>>().len();
    if (2..paths.len()).contains(&distinct(&folders)) {
        return None;
    }
    [stems, folders, extensions].into_iter().find(|parts| distinct(parts) > 1)
}

/// Drops the words that all names have at either end, so that `train_pos` and `train_neg` give
/// `pos` and `neg`.
fn without_shared_ends(names: &[String]) -> Vec<Option<String>> {
    let words: Vec<Vec<&str>> =
        names.iter().map(|name| name.split_inclusive(BREAKS).collect()).collect();
    let mut rests: Vec<&[&str]> = words.iter().map(Vec::as_slice).collect();
    while rests.iter().all(|rest| rest.len() > 1 && rest.last() == rests[0].last()) {
        rests = rests.iter().map(|rest| &rest[..rest.len() - 1]).collect();
    }
    while rests.iter().all(|rest| rest.len() > 1 && rest.first() == rests[0].first()) {
        rests = rests.iter().map(|rest| &rest[1..]).collect();
    }
    let name = |rest: &&[&str]| {
        Some(rest.concat().trim_end_matches(BREAKS).to_owned()).filter(|name| !name.is_empty())
    };
    rests.iter().map(name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_is_what_tells_a_file_from_the_others() {
        let classes =
            |paths: &[&str]| classes_of(&paths.iter().map(Source::from).collect::<Vec<_>>());
        let named = [Some("pos".to_owned()), Some("neg".to_owned())];
        assert_eq!(classes(&["a_pos.train.fa", "a_neg.train.fa.gz"]), named);
        assert_eq!(classes(&["data/pos/a.fa", "data/neg/a.fa"]), named);
        assert_eq!(classes(&["reads.pos", "reads.neg"]), named);
        assert_eq!(classes(&["pos/a.fa", "pos/b.fa", "neg/a.fa"]), [None, None, None]);
    }
}
