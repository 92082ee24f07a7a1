//! Feeds one parser, which the variable `PARSER` names by an extension, and uses what it accepts.
//! See `tests/fuzz/run`.

#![no_main]

use std::cell::RefCell;
use std::sync::LazyLock;

use wfst::{Interpreter, Limit, Settings};

static PARSER: LazyLock<String> = LazyLock::new(|| {
    // Small limits keep honest work short, so that what remains slow is a fault.
    for limit in Limit::all() {
        limit.set(if matches!(limit.name(), "nesting" | "recursion" | "parts") { 200 } else { 5_000 }).unwrap();
    }
    std::env::var("PARSER").expect("PARSER names the parser")
});

thread_local! {
    /// Made anew now and then, as it keeps all the code that it has run.
    static INTERPRETER: RefCell<(usize, Option<Interpreter>)> = const { RefCell::new((0, None)) };
}

fn attempt(wfst: &mut Interpreter, code: &str) -> bool {
    wfst.run(code).map(|value| value.map(|value| value.to_string())).map_err(|error| wfst.report(&error, false)).is_ok()
}

/// With a header that fits, so that changes reach past the checksum.
fn sealed(payload: &[u8]) -> Vec<u8> {
    let (length, checksum) = (payload.len() as u64, crc32fast::hash(payload));
    [b"\x89WFM\r\n\x1a\n\x01\0\0\0", &length.to_le_bytes()[..], &checksum.to_le_bytes(), payload].concat()
}

fn feed(wfst: &mut Interpreter, bytes: &[u8]) {
    let (pick, parser) = (|choices: &[&'static str]| choices[bytes.len() % choices.len()], PARSER.as_str());
    let path = format!("input.{}", if parser == "tiburon" { pick(&["rtg", "xr", "xrs", "cfg", "scfg"]) } else { parser });
    std::fs::write(&path, if parser == "wfm" { sealed(bytes.get(24..).unwrap_or_default()) } else { bytes.into() }).unwrap();
    let load = match parser {
        "wfst" => return wfst.check_file(path.as_ref()).iter().for_each(|error| _ = wfst.report(error, false)),
        "ptb" => format!("treebank({path:?})"),
        "fst" => format!("load({path:?}, {:?})", pick(&["", "bytes", "unicode"])),
        "att" => format!("load({path:?}, {:?})", pick(&["", "openfst", "foma", "acceptor", "openfst bytes"])),
        _ => format!("load({path:?})"),
    };
    let semiring = ["real", "tropical", "exact real", "viterbi"][bytes.iter().map(|&byte| usize::from(byte)).sum::<usize>() % 4];
    if attempt(wfst, &format!("semiring {semiring}; let M = {load}; M")) {
        attempt(wfst, "best(M, 2)");
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    INTERPRETER.with_borrow_mut(|(uses, wfst)| {
        *uses += 1;
        wfst.take_if(|_| *uses % 500 == 0);
        feed(wfst.get_or_insert_with(|| Interpreter::new(Settings::default(), std::io::sink())), bytes);
    });
});
