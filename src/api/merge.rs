//! Joins the blocks of a Gram matrix.

use std::cmp::Ordering;
use std::io::Read;
use std::path::Path;

use super::Result;
use crate::base::{Error, context};
use crate::format::Output;
use crate::format::block::Block;
use crate::format::matrix::MatrixFormat;

/// About so many bytes of a block are held at once.
const BYTES_AT_ONCE: usize = 4 << 20;

/// Joins blocks of rows, in any order, into the very bytes that writing the whole matrix gives.
///
/// The blocks are NumPy files from [`Gram::write`](super::Gram::write). A missing, repeated or
/// foreign one is an error.
pub fn merge_blocks(
    paths: &[impl AsRef<Path>],
    format: MatrixFormat,
    output: &mut Output,
) -> Result<()> {
    let paths: Vec<&Path> = paths.iter().map(AsRef::as_ref).collect();
    let open = |path: &Path| Block::open(path).map_err(|error| error.in_file(path));
    let mut blocks = Vec::new();
    for path in paths {
        blocks.push((open(path)?.0, path));
    }
    blocks.sort_by_key(|(block, _)| (block.rows.start, block.rows.end));
    let Block { shape, legend, .. } = check_cover(&blocks)?;
    let (height, width) = *shape;
    let labels: Vec<String> = blocks.iter().flat_map(|(block, _)| block.labels.clone()).collect();
    if format == MatrixFormat::Libsvm {
        // Blocks without labels say why they have none.
        if labels.len() != height {
            return Err(Error::format(legend));
        } else if !legend.is_empty() {
            context::note(legend);
        }
    }
    format.begin(output, *shape, 0)?;
    let together = BYTES_AT_ONCE.div_ceil(width * size_of::<f64>());
    let mut values = Vec::new();
    let mut text = String::new();
    for (block, path) in &blocks {
        let mut reader = open(path)?.1;
        for first in block.rows.clone().step_by(together) {
            values.resize(together.min(block.rows.end - first) * width, 0.0);
            reader
                .read_exact(bytemuck::cast_slice_mut(&mut values))
                .map_err(|error| Error::from(error).in_file(path))?;
            format.encode(&mut text, first, &labels, &values, width);
            output.write(format.bytes(&values, &text))?;
        }
    }
    Ok(())
}

/// Returns the first of some sorted blocks, if they hold each row of one job once.
fn check_cover<'a>(blocks: &'a [(Block, &Path)]) -> Result<&'a Block> {
    let (first, first_path) =
        blocks.first().ok_or_else(|| Error::argument("there are no blocks to join"))?;
    let mut done = 0;
    for (block, path) in blocks {
        let start = block.rows.start;
        let message = match start.cmp(&done) {
            _ if block.shape != first.shape || block.job != first.job => {
                format!("its kernel, data or options are not those of {}", first_path.display())
            }
            Ordering::Greater => {
                format!("no block has the rows {}..{start}, which come before this one's", done + 1)
            }
            Ordering::Less => format!("row {} is in this block and also in another", start + 1),
            Ordering::Equal => {
                done = block.rows.end;
                continue;
            }
        };
        return Err(Error::format(message).in_file(path));
    }
    let (height, _) = first.shape;
    if done < height {
        return Err(Error::format(format!("no block has the rows {}..{height}", done + 1)));
    }
    Ok(first)
}
