//! Floating answers at the edges of their range and precision.

use fastrand::Rng;

use crate::support::{Folder, Script, matrix, near, random_string};

/// Checks that there is a counterexample, and that the weights on it are further apart than
/// rounding.
#[track_caller]
fn assert_told_apart(script: &mut Script, left: &str, right: &str) {
    script.run(&format!("let A = {left}\nlet B = {right}"));
    script.expect("[A(x) ≈ B(x) for x in counterexample(A, B)]", "[false]");
}

#[test]
fn machines_that_drift_apart_have_a_counterexample() {
    let mut script = Script::new("");
    for (left, right) in [
        (r#"("a" @ 0.5)* + (("a" @ 0.9)* @ 1e-10)"#, r#"("a" @ 0.5)*"#),
        (r#"("a" @ 0.5)* + (("a" @ 0.9)* @ 1e-200)"#, r#"("a" @ 0.5)*"#),
        (r#"(re"[ab]" @ 0.5)* + (("ab" @ 0.3)* @ 1e-30)"#, r#"(re"[ab]" @ 0.5)*"#),
        (r#"("a" @ 0.5)*"#, r#"("a" @ 0.50000000005)*"#),
        (
            r#"("a" @ 0.5)* · "b"? + ("a" @ 0.9)*"#,
            r#"("a" @ 0.5)* · "b"? + ("a" @ 0.90000000009)*"#,
        ),
        (r#"("a" @ 0.5)* - (("a" @ 0.9)* @ 1e-20)"#, r#"("a" @ 0.5)*"#),
    ] {
        assert_told_apart(&mut script, left, right);
    }
    let mut costs = Script::new("semiring tropical");
    assert_told_apart(&mut costs, r#"("a" @ 1e-12)*"#, r#"("a" @ 2e-12)*"#);
    costs.expect(r#"equivalent(("a" @ 1e-10)* · "b" · ("c" @ 5), "a"* · "b" · ("c" @ 5))"#, false);
}

#[test]
fn a_drift_too_slow_to_find_is_not_called_equivalent() {
    let code = r#"equivalent(("a" @ 0.5)* + (("a" @ 0.50001)* @ 1e-30), ("a" @ 0.5)*)"#;
    Script::new("").expect_error(code, "exact");
}

/// Writes an expression with cycles and ε-transitions whose sums converge.
fn random_acceptor(random: &mut Rng, depth: usize) -> String {
    let weight = 0.02 + 0.2 * random.f64();
    if depth == 0 {
        return format!(
            "({} @ {weight})",
            ["\"a\"", "\"b\"", "ε", "re\"[ab]\""][random.usize(..4)]
        );
    }
    let left = random_acceptor(random, depth - 1);
    let right = random_acceptor(random, depth - 1);
    match random.usize(..3) {
        0 => format!("({left} + {right})"),
        1 => format!("({left} · {right})"),
        _ => format!("(({left} @ {weight})* · {right})"),
    }
}

#[test]
fn rounding_leaves_machines_equivalent() {
    let random = &mut Rng::with_seed(0);
    let mut script = Script::new("");
    for _ in 0..8 {
        script.run(&format!("let X = {}", random_acceptor(random, 3)));
        for other in [
            "push(X)",
            "rmepsilon(X)",
            "minimize(push(X))",
            "reverse(push(reverse(X)))",
            "0.3 · X + 0.7 · X",
        ] {
            script.expect(&format!("equivalent(X, {other})"), true);
        }
        script.expect("equivalent(X, X @ 1.000001)", false);
    }
    script
        .expect(r#"equivalent(("a" @ 1/3)* · ("a" @ 1/3)*, (("a" @ 2/3) + ("aa" @ -1/9))*)"#, true);
    for semiring in ["tropical", "log", "viterbi"] {
        let mut script = Script::new(&format!("semiring {semiring}"));
        script.run(
            r#"let X = (("a" @ 0.7) · ("b" @ 0.9) + ("c" @ 0.8) · ("b" @ 0.6))* · ("d" @ 0.3)"#,
        );
        script.expect("[equivalent(X, push(X)), equivalent(X, minimize(X))]", "[true, true]");
    }
}

#[test]
fn merging_states_does_not_change_what_a_cycle_sums_to() {
    let mut script =
        Script::new(r#"let X = "x" · ("a" @ (1 - 2^-33))* + "y" · ("a" @ (1 - 2^-33 - 2^-43))*"#);
    let total: f64 = script.run("total(X)").parse().unwrap();
    script.expect_near("total(minimize(X))", total);
    // The two loops are read together, so there is no deterministic machine.
    script.expect_error(
        r#"determinize(("a" @ (1 - 2^-33))* + ("a" @ (1 - 2^-33 - 2^-42))*)"#,
        "determinized",
    );
    script.expect(r#"states(minimize("x" · ("a" @ (0.1 · 3))* + "y" · ("a" @ 0.3)*))"#, 2);
}

#[test]
fn small_costs_are_not_taken_for_rounding() {
    let mut script = Script::new("semiring tropical");
    script.expect_near(
        r#"minimize("x" · ("a" + ("b" @ 1e-14)) + "y" · ("a" + ("b" @ 3e-14)))("yb")"#,
        3e-14,
    );
    script.expect(r#"strings(prune("a" + ("b" @ 5e-14), 1e-14))"#, r#"["a"]"#);
    script.expect_error(r#"best(("a" @ -1e-14)*)"#, "unbounded");
    script.expect_error(r#"best(("a" @ -0.01)* · ("b" @ 1e12))"#, "unbounded");
    script.expect(r#"output(best((("a" @ 0.3) · ("b" @ -0.1) · ("c" @ -0.2))* · "d"))"#, "d");
}

#[test]
fn a_critical_grammar_does_not_lose_the_digits_of_one_above_it() {
    let rules = r#"s -> S(s, s) @ 0.5; s -> A(t) @ 0.5; t -> T(t, t) @ 0.5; t -> "a" @ 0.5"#;
    Script::new("").expect_near(&format!("total(grammar {{ start s; {rules} }})"), 1.0);
}

#[test]
fn a_weight_whose_exponent_ran_out_is_an_error() {
    let mut script = Script::new(r#"let X = ("a" @ 1e2000000000){200}"#);
    let back = r#"("a" @ 1e-2000000000){100} · X"#;
    for query in [
        "best(X)",
        "best_outputs(X, 1)",
        "paths(X)",
        &format!("total({back})"),
        &format!("best({back})"),
    ] {
        script.expect_error(query, "exponent");
    }
    script.expect_error(r#"best(grammar { start s; s -> S(t, t, t, t, t, t); t -> T(u, u, u, u, u, u); u -> U(v, v, v, v, v, v); v -> "a" @ 1e2000000000 })"#, "exponent");
    Script::new("semiring tropical").expect_error(r#"best(("a" @ 1e308){2})"#, "exponent");
}

#[test]
fn an_entry_that_underflows_is_never_a_silent_zero() {
    let folder = Folder::new();
    // The last two records have a value of 10⁻⁴⁰⁰, and then one of 10⁻³²⁰, which has only three
    // digits.
    let kernel = "kernel((Σ:ε @ 0.01)* · Σ)";
    for length in [100, 80] {
        folder.write("s.txt", format!("b\nc\n{0}d\n{0}d\n", "a".repeat(length)));
        for strategy in ["features", "unrolled", "program", "pairs"] {
            folder.fails(&["gram", kernel, "s.txt", "--strategy", strategy], 1, "too small");
        }
        folder.fails(&["gram", kernel, "s.txt", "--exact", "-o", "k.npy"], 1, "too small");
        folder.fails(&["draw", kernel, "s.txt", "-o", "k.svg"], 1, "too small");
        let normalized = matrix(&folder.run(&["gram", kernel, "s.txt", "--normalize"]));
        assert!(
            normalized[0] == [1.0, 0.0, 0.0, 0.0] && near(normalized[2][3], 1.0),
            "{normalized:?}"
        );
    }
    Script::new("").expect_error("draw([[1, 1e-400], [0, 1]])", "too small");

    // Each K(x, x) is 10⁻²⁰⁰ and K(x, y) is 10⁻³²⁰, so that the normalized entry fits again.
    let faint = r#"kernel((("a" @ 1e-100) + ("b" @ 1e-100) + (re"[ab]":"c" @ 1e-160)))"#;
    folder.write("ab.txt", "a\nb\n");
    assert!(near(matrix(&folder.run(&["gram", faint, "ab.txt", "--normalize"]))[0][1], 1e-120));

    // Beside a diagonal of ones, an entry too small for `f64` is zero.
    folder.write("uneven.txt", format!("a\n{}\n", "a".repeat(201)));
    let uneven = folder.run(&["gram", "(Σ + (Σ:ε + ε:Σ) / 1e6)*", "uneven.txt", "--normalize"]);
    assert_eq!(matrix(&uneven), [[1.0, 0.0], [0.0, 1.0]]);

    // In a script, the value is there even where most of the matrix is ordinary.
    let long = "a".repeat(200);
    Script::new("")
        .expect(&format!(r#"gram({kernel}, ["b", "{long}", "{long}"])[1][2] ≈ 1e-796"#), true);
}

#[test]
fn an_svm_refuses_values_that_its_solver_would_take_for_zero() {
    let folder = Folder::new();
    folder.write("d.csv", "label,text\ny,aaab\ny,aaba\nn,bbba\nn,bbab\n");
    for kernel in ["gappy(2, 1e-15)", "gappy(2, 1e-100)"] {
        folder.fails(
            &["svm", "train", kernel, "d.csv", "--no-normalize", "-o", "m.wfm"],
            1,
            "too small",
        );
    }
}

#[test]
fn windows_keep_a_weight_far_below_the_others() {
    let folder = Folder::new();
    folder.write("s.txt", "AAAAAA\nCCCCCC\n");
    for (length, weight) in [(1, 1e-20_f64), (6, 1e-3)] {
        let step = format!(r#""A":"C" + "C":"A" + (re"[AC]" @ {weight:e})"#);
        let values =
            matrix(&folder.run(&["gram", &format!("substitution({step}, {length})"), "s.txt"]));
        let pairs = f64::from(7 - length).powi(2);
        assert!(
            near(values[0][0], pairs * weight.powi(length)) && near(values[0][1], pairs),
            "{values:?}"
        );
    }
}

#[test]
fn a_large_constant_does_not_hide_a_kernel_from_alignment() {
    let random = &mut Rng::with_seed(0);
    let folder = Folder::new();
    let record = |at: usize| {
        format!("{},{}\n", at % 2, random_string(random, ["AAAC", "ACCC"][at % 2], 10..11))
    };
    folder.write("d.csv", "label,text\n".to_owned() + &(0..20).map(record).collect::<String>());
    let alignment = |kernel: &str| {
        let table = folder.run(&["align", &format!("[{kernel}]"), "d.csv"]);
        table.lines().nth(1).unwrap().rsplit('\t').next().unwrap().to_owned()
    };
    assert_eq!(alignment("spectrum(1) + constant(1e9)"), alignment("spectrum(1)"));
}
