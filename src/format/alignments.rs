//! Word alignments in the form of Pharaoh and Moses: a line for each pair, with links such as `0-1`.

use std::fmt;

use crate::base::{Error, Groups, limits};
use crate::learn::translation::Link;

/// Reads the links of each line, sorted and without repeats.
pub fn read(text: &str) -> Result<Groups<Link>, Error> {
    let mut all = Groups::default();
    let mut links = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        limits::proceed()?;
        let fields =
            line.split(|character: char| character.is_whitespace() || ",;".contains(character));
        for field in fields.filter(|field| !field.is_empty()) {
            let link = field
                .split_once('-')
                .and_then(|(source, target)| Some([source.parse().ok()?, target.parse().ok()?]));
            links.push(link.ok_or_else(|| {
                Error::format(format!("expected a link such as 0-1, but found `{field}`"))
                    .at(number)
            })?);
        }
        links.sort_unstable();
        links.dedup();
        all.push(links.drain(..));
    }
    Ok(all)
}

/// Writes a line for each pair.
pub fn write(alignments: &Groups<Link>, out: &mut dyn fmt::Write) -> fmt::Result {
    for links in alignments.iter() {
        for (at, [source, target]) in links.iter().enumerate() {
            write!(out, "{}{source}-{target}", if at == 0 { "" } else { " " })?;
        }
        out.write_char('\n')?;
    }
    Ok(())
}
