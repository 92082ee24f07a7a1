//! Feeds one parser, which the variable `PARSER` names, and uses what it accepts. See
//! `tests/fuzz/run`.

#![no_main]

use std::cell::RefCell;
use std::path::Path;
use std::sync::LazyLock;

use wfst::{Data, DataOptions, Interpreter, Limit, Machine, Settings};

static PARSER: LazyLock<String> = LazyLock::new(|| {
    // Small limits keep honest work short, so that what remains slow is a fault.
    for limit in Limit::all() {
        let is_depth = matches!(limit.name(), "nesting" | "recursion" | "parts");
        limit.set(if is_depth { 200 } else { 5_000 }).unwrap();
    }
    std::fs::write("genome.fa", ">chr1\nGGCATTACGCCTAACTCATCGGATCC\nGGCTTAATG\n").unwrap();
    std::env::var("PARSER").expect("PARSER names the parser")
});

static KERNEL: LazyLock<Machine> = LazyLock::new(|| interpreter().machine("spectrum(2)").unwrap());

/// An interpreter keeps the code of each failed script, so it is made anew after so many inputs.
const MOST_USES: usize = 500;

thread_local! {
    /// The interpreter, and how many inputs it has had.
    static INTERPRETER: RefCell<(Interpreter, usize)> = RefCell::new((interpreter(), 0));
}

fn interpreter() -> Interpreter {
    Interpreter::new(Settings::default(), std::io::sink())
}

/// Runs code, lays out its value or its error, and tells whether it has run.
fn attempt(wfst: &mut Interpreter, code: &str) -> bool {
    let outcome = wfst.run(code);
    std::hint::black_box(match &outcome {
        Ok(value) => format!("{value:?}"),
        Err(error) => wfst.report(error, false),
    });
    outcome.is_ok()
}

/// Gives a model a header that fits its payload, so that changes reach past the checksum.
fn sealed(model: &[u8]) -> Vec<u8> {
    let version = model.get(8..12).unwrap_or_default();
    let payload = model.get(24..).unwrap_or_default();
    let length = (payload.len() as u64).to_le_bytes();
    let checksum = crc32fast::hash(payload).to_le_bytes();
    [b"\x89WFM\r\n\x1a\n", version, &length, &checksum, payload].concat()
}

/// Reads records. No reader may find more of them than the file has bytes.
fn read_records(path: &Path, size: usize) {
    if let Ok(data) = Data::read(path, &KERNEL, &DataOptions::default()) {
        assert_eq!(data.labels().len(), data.len());
        assert!(data.len() <= size);
    }
}

fn feed(wfst: &mut Interpreter, bytes: &[u8]) {
    let pick = |choices: &[&'static str]| choices[bytes.len() % choices.len()];
    let parser = PARSER.as_str();
    let extension = match parser {
        "tiburon" => pick(&["rtg", "xr", "xrs", "cfg", "scfg"]),
        // Under another extension, the first line picks the format.
        "fasta" => pick(&["fasta", "fastq", "txt"]),
        "table" => pick(&["csv", "tsv", "txt"]),
        "genome" => pick(&["bed", "vcf"]),
        "hiero" => "scfg",
        "nltk" => "pcfg",
        "kaldi" => "lat",
        other => other,
    };
    let path = format!("input.{extension}");
    let contents = if parser == "wfm" { sealed(bytes) } else { bytes.into() };
    std::fs::write(&path, contents).unwrap();
    let load = match parser {
        "fasta" | "table" => return read_records(path.as_ref(), bytes.len()),
        "wfst" => {
            for error in wfst.check_file(path.as_ref()) {
                std::hint::black_box(wfst.report(&error, false));
            }
            return;
        }
        "ptb" => format!("treebank({path:?})"),
        "kaldi" => format!("sequences({path:?})[0]"),
        "scores" => format!("scores({path:?})"),
        "alignments" => format!("extract(['a b c', 'b'], ['x y', 'y z'], {path:?})"),
        "genome" if extension == "bed" => format!("sequences({path:?}, genome = \"genome.fa\")"),
        "genome" => {
            format!(
                "variant_effects(svm(spectrum(2), ['A A', 'T T'], 1..2), {path:?}, \"genome.fa\")"
            )
        }
        "fst" => format!("load({path:?}, {:?})", pick(&["", "bytes", "unicode"])),
        "far" | "foma" | "hfst" => format!("load({path:?}, name = \"1\")"),
        "att" => format!(
            "load({path:?}, {:?})",
            pick(&["", "openfst", "foma", "acceptor", "openfst bytes"])
        ),
        _ => format!("load({path:?})"),
    };
    let sum: usize = bytes.iter().map(|&byte| usize::from(byte)).sum();
    let semiring = ["real", "tropical", "exact real", "viterbi"][sum % 4];
    if attempt(wfst, &format!("semiring {semiring}; let M = {load}; M")) {
        attempt(wfst, "best(M, 2)");
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    INTERPRETER.with_borrow_mut(|(wfst, uses)| {
        *uses += 1;
        if *uses % MOST_USES == 0 {
            *wfst = interpreter();
        }
        feed(wfst, bytes);
    });
});
