//! `wfst merge`.

use std::cmp::Ordering;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::spec::Context;
use super::{Result, gram, notify};
use crate::format::Fault;
use crate::format::block::Block;
use crate::format::matrix::MatrixFormat;
use crate::syntax::Diagnostic;

#[derive(clap::Args)]
pub struct Arguments {
    /// The .npy files of `wfst gram --block` or `--rows`, in any order
    #[arg(required = true, value_name = "BLOCK")]
    blocks: Vec<PathBuf>,
    /// The file to write: .npy, .tsv, .csv or .libsvm [default: TSV on standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

const BYTES_AT_ONCE: usize = 4 << 20;

pub fn run(arguments: &Arguments, context: &mut Context) -> Result<()> {
    let format = gram::format_of(arguments.output.as_deref());
    context.interpreter.files_read.extend(arguments.blocks.iter().cloned());
    let open = |path: &Path| Block::open(path).map_err(|fault| Diagnostic::from(fault.in_file(path)));
    let mut blocks = arguments.blocks.iter().map(|path| Ok((open(path)?.0, &**path))).collect::<Result<Vec<_>>>()?;
    blocks.sort_by_key(|(block, _)| (block.rows.start, block.rows.end));
    check_cover(&blocks)?;
    let (Block { shape: (height, width), legend, .. }, _) = &blocks[0];
    let labels: Vec<String> = blocks.iter().flat_map(|(block, _)| block.labels.clone()).collect();
    match (format, labels.len() == *height) {
        (MatrixFormat::Libsvm, false) => return Err(Diagnostic::new(legend)),
        (MatrixFormat::Libsvm, true) if !legend.is_empty() => notify(legend),
        _ => {}
    }
    let mut sink = context.sink(arguments.output.as_deref())?;
    gram::write_header(&mut sink, format, (*height, *width), 0)?;
    let (together, mut values, mut text) =
        (BYTES_AT_ONCE.div_ceil(width * size_of::<f64>()), Vec::new(), String::new());
    for (block, path) in &blocks {
        let mut reader = open(path)?.1;
        for first in block.rows.clone().step_by(together) {
            values.resize(together.min(block.rows.end - first) * width, 0.0);
            reader
                .read_exact(bytemuck::cast_slice_mut(&mut values))
                .map_err(|error| Fault::from(error).in_file(path))?;
            format.encode(&mut text, first, &labels, &values, *width);
            sink.write(format.bytes(&values, &text))?;
        }
    }
    sink.finish()
}

/// Fails unless the sorted blocks hold each row of one job once.
fn check_cover(blocks: &[(Block, &Path)]) -> Result<()> {
    let ((first, first_path), mut done) = (&blocks[0], 0);
    for (block, path) in blocks {
        let start = block.rows.start;
        let message = match start.cmp(&done) {
            _ if (block.shape, block.job) != (first.shape, first.job) => {
                format!("its kernel, data or options are not those of {}", first_path.display())
            }
            Ordering::Greater => format!("no block has the rows {}..{start}, which come before this one's", done + 1),
            Ordering::Less => format!("row {} is in this block and also in another", start + 1),
            Ordering::Equal => {
                done = block.rows.end;
                continue;
            }
        };
        return Err(Fault::new(message).in_file(path).into());
    }
    if done < first.shape.0 {
        Err(Diagnostic::new(format!("no block has the rows {}..{}", done + 1, first.shape.0)))
    } else {
        Ok(())
    }
}
