//! The REPL on piped input. `tests/python` tries it in a terminal.

use crate::support::{Folder, Outcome, finish};

pub fn enter(folder: &Folder, flags: &[&str], input: &str) -> Outcome {
    finish(
        folder
            .command(flags)
            .stdin(std::fs::File::open(folder.write("typed", input).path("typed")).unwrap()),
    )
}

#[test]
fn values_are_laid_out_without_prompts_or_colour() {
    let shown = |input: &str| enter(&Folder::new(), &[], input).output;
    assert_eq!(shown("1 + 1\n\n\"ab\" · \"c\"\nε\n[1, 2]"), "2\nabc\nε\n[1, 2]\n");
    assert_eq!(shown("gram(spectrum(1) / 3, [\"a\", \"aaaaaa\"])"), "0.333333   2\n       2  12\n");
    assert_eq!(
        shown("tree\"(S (NP I) (VP saw\n(NP it)))\""),
        "S\n├─ NP ─ I\n└─ VP\n   ├─ saw\n   └─ NP ─ it\n"
    );
    assert_eq!(
        shown("(\"a\":\"b\" @ 0.5) + (\"a\":\"c\" @ 0.25)"),
        "transducer in real: 2 states, 2 transitions\n   0.5  \"a\"  \"b\"\n  0.25  \"a\"  \"c\"\n"
    );
    assert!(shown("(\"a\" @ 2)*").contains("no best paths: the best weight is unbounded"));
    assert!(
        shown("[[k] for k in 1..100]")
            .ends_with("40\n… 100 rows of 1 in all; `print` shows them\n")
    );
}

#[test]
fn statements_span_lines_and_errors_change_nothing() {
    let input = "let x = 1\nlet f(n) =\n  if n == 0 then error(\"zero\")\n  # why\n  else n\n    + x\nlet x = 2; semiring tropical; f(0)\n[x,\n f(1), total(ε)]\n(1 +\n";
    let outcome = enter(&Folder::new(), &[], input);
    assert_eq!((outcome.status, &*outcome.output), (1, "[1, 2, 1]\n"));
    assert!(
        ["zero", "in this call of `f`", "unclosed"]
            .iter()
            .all(|part| outcome.errors.contains(part)),
        "{}",
        outcome.errors
    );
    assert!(!outcome.errors.contains('\x1b'));
    let rules: String = (0..3_000).map(|at| format!("s -> \"w{at}\"\n")).collect();
    assert_eq!(
        enter(
            &Folder::new(),
            &[],
            &format!("let G = grammar {{\nstart s\n{rules}}}\ntotal(G)\n:quit\n1")
        )
        .output,
        "3000\n"
    );
}

#[test]
fn what_was_typed_is_saved_as_a_script_that_runs() {
    let folder = Folder::new();
    folder
        .write("lib.wfst", "semiring viterbi\n## Twice X.\nlet twice(X) = X + X")
        .write("old.wfst", "precious");
    let outcome = enter(
        &folder,
        &["--exact"],
        ":load lib.wfst\nlet y = oops\n:time let x = 1/3; (total(twice(ε @ x)))\n:help twice\n:save old.wfst\n:save! lib.wfst\n:save new.wfst\n",
    );
    assert!(
        outcome.output.starts_with("Loaded twice; semiring exact viterbi\n1/3\n")
            && outcome.output.contains("twice(X)\n  Twice X.\n"),
        "{}",
        outcome.output
    );
    assert!(
        outcome.errors.contains("old.wfst exists") && outcome.errors.contains("reads lib.wfst")
    );
    assert_eq!(
        (folder.run(&["run", "new.wfst"]), folder.read("old.wfst")),
        ("1/3\n".into(), "precious".into())
    );
}

#[test]
fn commands_help_explain_and_draw() {
    let folder = Folder::new();
    let outcome = enter(
        &folder,
        &[],
        ":help spectrum\n:help ∘\n:explain spectrum(3)\n:draw \"a\" · \"b\"\n:draw (\"a\" +\n\"b\") my.dot\n:help spectrun\n:drw x\n",
    );
    let parts = [
        "Σᵤ |x|ᵤ |y|ᵤ",
        "spectrum(2)(\"abab\", \"babb\")",
        "\\circ",
        "∘",
        "estimated cost",
        "Wrote picture-1.svg",
        "Wrote my.dot",
    ];
    assert!(parts.iter().all(|part| outcome.output.contains(part)), "{}", outcome.output);
    assert!(
        outcome.errors.contains("did you mean `spectrum`")
            && outcome.errors.contains("did you mean `:draw`")
    );
    assert!(
        folder.read("picture-1.svg").starts_with(b"<svg")
            && folder.read("my.dot").starts_with(b"digraph")
    );
}

#[test]
fn a_broken_statement_takes_no_other_with_it() {
    let outcome = enter(
        &Folder::new(),
        &[],
        "let x = (1\nprint 2\nlet y = 3\n[y,\n# why\n:names\n\n1 + nope\n",
    );
    assert_eq!((outcome.status, &*outcome.output), (1, "2\ny\n"));
    assert!(
        ["input:1:9", "input:4:1", "input:8:5"].iter().all(|place| outcome.errors.contains(place)),
        "{}",
        outcome.errors
    );
}

#[test]
fn an_acceptor_alone_shows_no_outputs() {
    let shown = |input: &str| enter(&Folder::new(), &[], input).output;
    assert!(
        shown("(\"a\":\"a\" @ 2) + \"b\":\"c\"").ends_with("2  \"a\"  \"a\"\n  1  \"b\"  \"c\"\n")
    );
    assert_eq!(shown("best((\"a\" @ 2) + \"b\", 2)"), "2  \"a\"\n1  \"b\"\n");
}

#[test]
fn every_keyword_has_help() {
    let keywords = [
        "let",
        "if",
        "for",
        "semiring",
        "tokens",
        "final",
        "when",
        "transducer",
        "rewrite",
        "wta",
        "wtt",
        "scftg",
    ];
    for keyword in keywords {
        let help = enter(&Folder::new(), &[], &format!(":help {keyword}")).output;
        assert!(help.contains(keyword) && help.lines().count() > 3, "{keyword}: {help}");
    }
}

#[test]
fn piped_statements_end_where_a_script_s_do() {
    let script = "let q = \"b\"\nlet T = \"a\"\n  :q\nlet U = \"a\"\n:ε\nprint T(\"a\", \"b\"), U(\"a\", ε)\nprint tree\"(S\nlet it\n be)\"\n";
    assert_eq!(enter(&Folder::new(), &[], script).output, "1 1\n(S let it be)\n");
}
