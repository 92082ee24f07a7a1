//! `wfst merge`.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::sink::Sink;
use super::spec::Context;
use super::{Result, gram, usage_error};
use crate::format::block::Block;
use crate::format::matrix::MatrixFormat;
use crate::format::{Fault, file};
use crate::syntax::Diagnostic;

#[derive(clap::Args)]
pub struct Arguments {
    /// Files from `wfst gram --block` or `--rows`, in any order: all .npy, or all .libsvm
    #[arg(required = true, value_name = "BLOCK")]
    blocks: Vec<PathBuf>,
    /// The file to write: .npy, .tsv or .csv from .npy blocks, and .libsvm from .libsvm ones [default: TSV on standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

const BYTES_AT_ONCE: usize = 4 << 20;

pub fn run(arguments: &Arguments, context: &mut Context) -> Result<()> {
    let (output, format) = (arguments.output.as_deref(), gram::format_of(arguments.output.as_deref()));
    let wanted = if format == MatrixFormat::Libsvm { "libsvm" } else { "npy" };
    if let Some(other) = arguments.blocks.iter().find(|path| file::extension(path) != wanted) {
        usage_error(format!(
            "this output is merged from .{wanted} blocks, which say which rows they hold, but {} is not one",
            other.display()
        ));
    }
    context.interpreter.files_read.extend(arguments.blocks.iter().cloned());
    let mut sink = context.sink(output)?;
    if format == MatrixFormat::Libsvm {
        libsvm(&arguments.blocks, &mut sink)?
    } else {
        arrays(&arguments.blocks, format, &mut sink)?
    }
    sink.finish()
}

/// Fails unless a block starts where those before it ended.
fn check_start(path: &Path, start: usize, done: usize) -> Result<()> {
    let message = match start.cmp(&done) {
        std::cmp::Ordering::Equal => return Ok(()),
        std::cmp::Ordering::Greater => {
            format!("no block has the rows {}..{start}, which come before this one's", done + 1)
        }
        std::cmp::Ordering::Less => format!("row {} is in this block and also in another", start + 1),
    };
    Err(Fault::new(message).in_file(path).into())
}

fn arrays(paths: &[PathBuf], format: MatrixFormat, sink: &mut Sink) -> Result<()> {
    let open = |path: &Path| Block::open(path).map_err(|fault| Diagnostic::from(fault.in_file(path)));
    let mut blocks = paths.iter().map(|path| Ok((open(path)?.0, path))).collect::<Result<Vec<_>>>()?;
    blocks.sort_by_key(|(block, _)| (block.rows.start, block.rows.end));
    let (&(Block { shape: (height, width), job, .. }, first), mut done) = (&blocks[0], 0);
    for (block, path) in &blocks {
        if (block.shape, block.job) != ((height, width), job) {
            return Err(Fault::new(format!("its kernel, data or options are not those of {}", first.display()))
                .in_file(path)
                .into());
        }
        check_start(path, block.rows.start, std::mem::replace(&mut done, block.rows.end))?;
    }
    if done < height {
        return Err(Diagnostic::new(format!("no block has the rows {}..{height}", done + 1)));
    }
    let header = format.header((height, width));
    if format == MatrixFormat::Npy {
        sink.reserve(header.len() + height * width * size_of::<f64>())?;
    }
    sink.write(&header)?;
    let (together, mut values, mut text) =
        (BYTES_AT_ONCE.div_ceil(width * size_of::<f64>()), Vec::new(), String::new());
    for (block, path) in &blocks {
        let mut reader = open(path)?.1;
        for first in block.rows.clone().step_by(together) {
            values.resize(together.min(block.rows.end - first) * width, 0.0);
            reader
                .read_exact(bytemuck::cast_slice_mut(&mut values))
                .map_err(|error| Fault::from(error).in_file(path))?;
            format.encode(&mut text, first, &[], &values, width);
            sink.write(format.bytes(&values, &text))?;
        }
    }
    Ok(())
}

/// Each line holds its own number.
fn libsvm(paths: &[PathBuf], sink: &mut Sink) -> Result<()> {
    let number = |line: &str, path: &Path| {
        let number =
            line.split(' ').nth(1).and_then(|field| field.strip_prefix("0:")?.parse::<usize>().ok()?.checked_sub(1));
        number.ok_or_else(|| Diagnostic::from(Fault::new("this is not a precomputed kernel for LIBSVM").in_file(path)))
    };
    let mut starts = Vec::new();
    for path in paths {
        starts.extend(
            file::Pieces::open(path)?
                .next_piece()?
                .map(|(_, text)| number(&text, path))
                .transpose()?
                .map(|start| (start, path)),
        );
    }
    starts.sort();
    let (mut done, mut width) = (0, None);
    for (_, path) in starts {
        let mut pieces = file::Pieces::open(path)?;
        while let Some((first, text)) = pieces.next_piece()? {
            for (at, line) in (first..).zip(text.split_inclusive('\n')) {
                check_start(path, number(line, path)?, done)?;
                let own = line.matches(' ').count();
                if *width.get_or_insert(own) != own || !line.ends_with('\n') {
                    return Err(Fault::new("this row is not as long as the first").at(at).in_file(path).into());
                }
                done += 1;
            }
            sink.write(text.as_bytes())?;
        }
    }
    if let Some(columns) = width.map(|width| width - 1).filter(|&columns| columns != done) {
        super::notify(format!(
            "Note: merged {done} rows of {columns} columns; without --against, the last block is missing"
        ));
    }
    Ok(())
}
