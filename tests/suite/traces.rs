//! What says why a string has no path, or a machine no deterministic form.

use crate::support::{Folder, Script};

#[test]
fn best_says_where_the_input_got_stuck() {
    let mut script = Script::new(r#"let R = rewrite { "a" -> "b" }; let known = "bbc" + "bd""#);
    script.expect_error(
        r#"best("aax" ∘ R ∘ known)"#,
        r#"`known` has no path for "bbx": stuck at symbol 3, `x`"#,
    );
    script.expect_error(r#"best("aa" ∘ R ∘ known)"#, "the input ends where");
}

#[test]
fn apply_traces_each_rule_beside_its_usual_output() {
    let folder = Folder::new();
    folder
        .write("r.wfst", r#"let R = rewrite { "a" -> "b"; "x" -> "y"; "bb" -> "c" }"#)
        .write("in", "ab\n");
    let outcome = folder.attempt(&["apply", "r.wfst", "in", "--trace"]);
    assert_eq!(outcome.output, "c\n");
    let strings: Vec<&str> =
        outcome.errors.lines().filter_map(|line| line.split_whitespace().next()).collect();
    assert_eq!(strings, ["\"ab\"", "\"bb\"", "unchanged", "\"c\""], "{}", outcome.errors);
}

#[test]
fn a_refusal_to_determinize_has_a_witness() {
    let mut script = Script::new("semiring tropical");
    let report = script.attempt(r#"determinize("q"* · ("ab":"x" + "ab":"y" + "b"))"#).unwrap_err();
    assert!(["\"ab\"", "\"x\"", "\"y\""].iter().all(|part| report.contains(part)), "{report}");
    let report = script
        .attempt(r#"determinize("s" · ("lo" @ 1)* · "c" + "s" · ("lo" @ 2)* · "d")"#)
        .unwrap_err();
    assert!(report.contains("\"lo\"") || report.contains("\"ol\""), "{report}");
}
