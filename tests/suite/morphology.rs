//! Lookup, tags and flag diacritics.

use crate::support::{Folder, Script, all_strings};

/// The second half of each string repeats the first, so without flags this has 2⁶⁰ states.
const COPIES: &str = r#"
    tokens longest
    let flag(kind, n, x) = words("@" · kind · ".f" · text(n) · "." · x · "@")
    let half(kind) = concat([sum([flag(kind, n, x) · x for x in ["a", "b"]]) for n in 1..60])
    let M = flags(half("P") · (ε:'+Twice') · half("R"))"#;

#[test]
fn all_outputs_are_listed_once_each_and_the_best_first() {
    let folder = Folder::new();
    folder.write("in.txt", "a\nb\n\nc+X\nb\nc+X\n");
    let code = r#"semiring tropical; tokens longest
        let T = ("a":'+X' @ 3) + ("a":"+X" @ 2) + ("a":"y" @ 1) + ("a":"y" @ 4) + "c" · ('+X':"d")"#;
    let outcome = folder.attempt(&["apply", code, "in.txt", "--all"]);
    assert_eq!(outcome.output, "a\ty\t1\na\t+X\t2\nb\t+?\n\t+?\nc+X\tcd\t0\nb\t+?\nc+X\tcd\t0\n");
    assert_eq!((outcome.status, outcome.errors.trim()), (0, "Lines without an output: 3 of 6"));
    folder.write("out.txt", "cd\n");
    assert_eq!(folder.run(&["apply", code, "out.txt", "--inverse"]), "c+X\n");
    folder.fails(&["apply", code, "in.txt", "--all", "-k", "2"], 2, "cannot be used with");
}

#[test]
fn infinitely_many_outputs_are_cut_short_with_a_warning() {
    let folder = Folder::new();
    folder.write("in.txt", "a\n");
    for endless in [r#""a" · (ε:"x" @ 1)*"#, r#""a":Σ"#] {
        let outcome =
            folder.attempt(&["apply", endless, "in.txt", "--all", "--semiring", "tropical"]);
        assert_eq!(outcome.output.lines().count(), 100, "{endless}");
        assert!(outcome.errors.contains("`a` has infinitely many outputs"), "{}", outcome.errors);
    }
    // A cycle that writes nothing has infinitely many paths, but no more outputs.
    let finite = r#"(ε @ 1)* · ("a":re"[a-z]") · (ε:re"[0-9]")"#;
    let outcome = folder.attempt(&["apply", finite, "in.txt", "--all", "--semiring", "tropical"]);
    assert_eq!((outcome.output.lines().count(), &*outcome.errors), (260, ""));
}

#[test]
fn a_cascade_lists_the_outputs_of_its_composition() {
    let mut script = Script::new(
        r#"semiring exact tropical
        let T = flags(("a" · '@U.f.x@' + "b" · '@U.f.y@' + "a":"b" + "b":ε)*)
            ∘ rewrite { "ab" ->? "c" @ 2; ε ->? "d" when "c" _ }"#,
    );
    for input in all_strings("ab", 4) {
        let listed = format!("sort(apply(T, {input:?}, all = true))");
        script.expect(&format!("{listed} == sort(strings(range({input:?} ∘ T)))"), true);
    }
}

#[test]
fn flags_are_not_expanded_where_that_would_explode() {
    let half = "ab".repeat(30);
    let mut script = Script::new(&format!("{COPIES}; let x = \"{half}\""));
    script.expect("print M(x · x, x · \"+Twice\" · x), domain(M)(x · reverse(x))", "1 0");
    script.expect("len(input(best(M)))", 120);
    script.expect("len(strings(domain(M) ∩ (x · Σ*)))", 1);
    script.expect("len(strings((x · x + x) \\ domain(M)))", 1);
    script.expect("states(minimize(M)) < 1000", true);
    script.expect("len(apply(M* ∘ rewrite { \"a\" -> ε }, x · x · x · x))", 132);
    script.expect("len(apply(transducer { start 0; 0 -> 0 M; final 0 }, x · x))", 126);
    script.expect_error("best(x ∘ M)", "has no path");

    let folder = Folder::new();
    folder.write("m.wfst", format!("{COPIES}\nlet N = optimize(M⁻¹)"));
    folder.write("in.txt", format!("{half}+Twice{half}\n{half}+Twice{}\n", "a".repeat(60)));
    folder.run(&["compile", "m.wfst", "-o", "m.wfm"]);
    assert_eq!(folder.attempt(&["apply", "m.wfm", "in.txt"]).output, format!("{half}{half}\n\n"));
    assert!(folder.run(&["info", "m.wfm"]).contains("240 flags"));
}

#[test]
fn a_flag_that_compares_features_is_refused() {
    Script::new("").expect_error("flags('@E.f.g@')", "compares two features");
}

#[test]
fn a_tag_that_a_machine_only_leaves_out_or_merges_away_is_still_a_tag() {
    let mut script = Script::new("tokens longest");
    script.run(r#"let clean = Σ* \ (Σ* · '+Err' · Σ*)"#);
    script
        .run(r#"let P = rewrite { "a" -> "b" when _ '+N' } ∘ rewrite { "b" -> "a"; "N" -> "n" }"#);
    for algorithm in ["", "optimize", "minimize"] {
        script.expect(&format!(r#"apply({algorithm}(clean), "cat+Err", all = true)"#), "[]");
        script.expect(&format!(r#"apply({algorithm}(P), "Na+N")"#), "na+N");
    }
    script.expect(r#"apply(rewrite { "a" -> "b" when _ (Σ \ '+N') }, "aa+N")"#, "ba+N");
}

#[test]
fn an_analyser_needs_no_flag_for_its_digraphs_or_its_costs() {
    let folder = Folder::new();
    folder.write("in.txt", "chash\n");
    folder.write(
        "a.lexc",
        "Multichar_Symbols ch sh\nLEXICON Root\nchash:shach # \"weight: 2.5e-1\" ;",
    );
    assert_eq!(folder.run(&["apply", "a.lexc", "in.txt", "--all"]), "chash\tshach\t0.25\n");
    let errors = folder.attempt(&["apply", "a.lexc", "in.txt", "--all", "--inverse"]).errors;
    assert!(errors.contains("1 of 1; --inverse"), "{errors}");

    folder.write("in.txt", "a\n").write("a.att", "0\t1\ta\t@0@\t1.500000\n1\t0.000000\n");
    assert_eq!(folder.run(&["apply", "a.att", "in.txt", "--all"]), "a\t\t1.5\n");
    folder.fails(&["apply", "a.hfsto", "in.txt"], 1, "no file has this name");
    folder.write("a.twolc", "! Rules\n").fails(&["apply", "a.twolc", "in.txt"], 1, "hfst-twolc");
}

#[test]
fn a_script_gets_the_best_outputs_with_their_weights() {
    let mut script = Script::new(r#"let T = ("a":"x" @ 3) + ("a":"x" @ 2) + "a":"y""#);
    script.expect(r#"apply(T, ["a", "b"], k = 2)"#, r#"[[["x", 3], ["x", 2]], []]"#);
    script.expect(r#"apply(T, "a", k = 2, distinct = true)"#, r#"[["x", 3], ["y", 1]]"#);
    script.expect_error(r#"apply(T, "a", k = 2, all = true)"#, "give either");
}
