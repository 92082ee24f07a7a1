//! The fast ways to parse and translate against general deduction, and the inputs that a decoder takes.

use fastrand::Rng;

use crate::support::{Folder, Script, near, q};

/// Returns a random grammar with unary cycles and rules that derive nothing, whose sums converge.
fn recursive_grammar(random: &mut Rng) -> String {
    let mut rules = String::from(
        r#"q0 -> S(q0, q1) @ 1/8; q0 -> "a" @ 1/4; q1 -> "b" @ 1/8; q1 -> q0 @ 1/5; q2 -> ε @ 1/3; "#,
    );
    for at in 0..7 {
        let mut children: Vec<&str> = (0..random.usize(..3))
            .map(|_| ["\"a\"", "\"b\"", "q0", "q1", "q2"][random.usize(..5)])
            .collect();
        // With only one state that derives nothing in a rule, the sums stay rational.
        children.insert(random.usize(..=children.len()), ["\"a\"", "q0", "q1"][random.usize(..3)]);
        rules +=
            &format!("q{} -> T({}) @ {}; ", at % 3, children.join(", "), q(random.i64(1..9), 40));
    }
    format!("grammar {{ start q0; start q2 @ 1/2; {rules} q2 -> U(q2) @ 1/7 }}")
}

fn sentence(random: &mut Rng, length: usize) -> String {
    (0..length).map(|_| ["a", "b"][random.usize(..2)]).collect::<Vec<_>>().join(" ")
}

#[test]
fn sums_in_the_chart_are_the_exact_sums() {
    for seed in 0..40 {
        let random = &mut Rng::with_seed(seed);
        let grammar = recursive_grammar(random);
        let [first, second] = [seed as usize % 11, 3].map(|length| sentence(random, length));
        let code =
            format!("let G = {grammar}\nlet L = '{first}' + ('{second}' @ 1/3) · ('a' + 'a' + ε)");
        let totals = ["exact real", "real"].map(|semiring| {
            Script::new(&format!("semiring {semiring}\n{code}")).run("total(yields(L) ∩ G)")
        });
        let exact = crate::support::float(&totals[0].parse().unwrap());
        assert!(near(totals[1].parse().unwrap(), exact), "{code}\n{totals:?}");
        let mut script = Script::new(&code);
        script.expect_near("exp(-total(convert(yields(L) ∩ G, \"log\")))", exact);
    }
}

/// A transducer's examples go to general deduction, so one that writes nothing checks the chart.
#[test]
fn counts_in_the_chart_are_those_of_the_forest() {
    for seed in 0..12 {
        let random = &mut Rng::with_seed(seed);
        let grammar = recursive_grammar(random);
        let sentences: Vec<String> =
            (0..5).map(|at| format!("'{}'", sentence(random, 3 * at))).collect();
        let mut script = Script::new(&format!(
            "let G = {grammar}\nlet xs = [x for x in [{}] if G(x) > 0]",
            sentences.join(", ")
        ));
        script.run("let fitted(examples) = train(G, examples, iterations = 2)\nlet A = fitted(xs)\nlet B = fitted([[x, x] for x in xs])");
        script.expect("[A(x) for x in xs] ≈ [B(x) for x in xs] and equivalent(A, B)", "true");
    }
}

#[test]
fn sums_stay_right_beyond_the_range_of_floating_point() {
    // The reading that loses on the right half wins on the left one, and in all.
    let mut script = Script::new(
        r#"let G = grammar {
  start p; start q
  p -> S(pw, p); p -> "c"; pw -> "a"; pw -> "b" @ 1e-20
  q -> S(qw, q); q -> "c"; qw -> "a" @ 1e-21; qw -> "b"
}
let sentence(n) = words(join([x for x in ["a", "b"] for i in 1..n], " ") · " c")"#,
    );
    for count in [2, 40] {
        script.expect(&format!("G(sentence({count})) ≈ 1e-20^{count} + 1e-21^{count}"), "true");
    }
}

/// A lattice with a cycle goes to general deduction.
#[test]
fn the_relaxation_finds_what_deduction_finds() {
    for seed in 0..30 {
        let random = &mut Rng::with_seed(seed);
        let mut rules = String::from(
            r#"s -> t[1](S("a")) : t[1](S("a")); s -> "b" : "b" @ 1/3; t -> * : * @ 1/2; u -> * : * @ 1/4; "#,
        );
        for at in 0..6 {
            let mut part = |link: u32| {
                ["\"a\"".into(), "\"b\"".into(), "ε".into(), format!("s[{link}]")]
                    [random.usize(..4)]
                .clone()
            };
            let (left, right) = (part(2), part(3));
            let [outer, inner] = [(); 2].map(|()| ["t", "u"][random.usize(..2)]);
            let foot = if at < 2 { format!("{inner}[4](*)") } else { "*".into() };
            let term = format!("{outer}[1](S({left}, {foot}, {right}))");
            rules += &format!(
                "{} -> {term} : {term} @ {}; ",
                ["t", "u"][at % 2],
                q(random.i64(1..10), 11)
            );
        }
        let words = sentence(random, 2 + seed as usize % 4);
        let mut script = Script::new(&format!(
            "semiring exact viterbi\nlet G = stag {{ start s; {rules} }}\nlet s = '{words}'"
        ));
        script.run("let weights(lattice, k) = [weight(d) for d in best(yields(lattice) ◁ G, k)]");
        script.expect("[weights(s, k) == weights(s + 'c'⁺, k) for k in [1, 12]]", "[true, true]");
    }
}

/// Returns a random transducer over `a` and `b`, which may write while it reads nothing.
fn translator(random: &mut Rng, has_cycle: bool) -> String {
    let mut weight = || q(random.i64(1..20), 23);
    let mut rules = format!(
        "q(S(x1, x2)) -> S(q(x1), q(x2)) @ {}; q(S(x1, x2)) -> S(q(x2), \"y\", q(x1)) @ {}; ",
        weight(),
        weight()
    );
    for (source, target) in [("a", "\"x\""), ("a", "T(\"y\", \"z\")"), ("b", "\"z\""), ("b", "ε")]
    {
        rules += &format!("q(\"{source}\") -> {target} @ {}; ", weight());
    }
    if has_cycle {
        rules += &format!("q(x1) -> U(\"x\", q(x1)) @ {}", weight());
    }
    format!("wtt {{ start q; {rules} }}")
}

#[test]
fn an_unbounded_beam_is_exact_under_any_language_model() {
    let models = [
        "N",
        "(1/2 · N) ∩ ngrams(['z z y', 'x'], 2)",
        "range(backoff(N, ε))",
        "(('x' @ 1/2) + ('x' @ 1/3) + 'y' · 'z' + (Σ @ 1/5))*",
        "N ∩ (Σ* · 'z' · Σ*)",
    ];
    for seed in 0..30 {
        let random = &mut Rng::with_seed(seed);
        let model = models[seed as usize % models.len()];
        let mut script = Script::new(&format!(
            "semiring exact viterbi\nlet N = ngrams(['x y z', 'y z x x', 'z', 'x z y z'], 3)\nlet M = {} ▷ yields({model})",
            translator(random, seed % 10 == 0),
        ));
        let words = sentence(random, 3 - usize::from(seed % 10 == 0));
        for input in
            [format!("'{words}'"), format!("'{words}' + ('a' @ 1/9) + ('a' @ 1/9) · (ε + 'b')")]
        {
            let exact =
                |query: &str| format!("[weight(d) for d in {query}(yields({input}) ◁ M, 8)]");
            let beamed = |distinct| {
                format!(
                    "[row[1] for row in translate(M, {input}, 8, beam = 1000000, distinct = {distinct})]"
                )
            };
            script.expect(
                &format!(
                    "print {} == {}, {} == {}",
                    exact("best"),
                    beamed(false),
                    exact("best_yields"),
                    beamed(true)
                ),
                "true true",
            );
        }
        script.expect(
            "translate(M, tree\"(S (S a b) a)\", 1, beam = 1000000)[0][1] == weight(best(tree\"(S (S a b) a)\" ◁ M))",
            "true",
        );
    }
}

#[test]
fn trees_and_lattices_get_their_unknown_words_back() {
    let folder = Folder::new();
    folder.write("m.wfst", r#"let M = wtt { start q; q(S(x1, x2)) -> S(q(x2), q(x1)); q("a") -> "b" @ 0.5; q("<unk>") -> "<unk>" @ 0.25 }"#);
    folder.write("trees", "( (S-TPC new\n  (S a old)) )\n");
    folder.write("lattices", "one\n0 1 new 1,0,\n0 1 worse 2,0,\n1 2 a 0,0,\n2\n");
    for flags in [&["--unknown", "<unk>"][..], &["--pass-unknown"]] {
        assert_eq!(
            folder.run(&[&["translate", "m.wfst", "trees", "--trees"], flags].concat()),
            "old b new\n"
        );
        assert_eq!(
            folder.run(&[&["translate", "m.wfst", "lattices"], flags].concat()),
            "one\tb new\n"
        );
    }
    assert!(
        folder
            .attempt(&["translate", "m.wfst", "trees", "--trees"])
            .errors
            .contains("trees:1: no result: unknown words `new`, `old`")
    );
    folder.write("words", "a a\n").fails(
        &["translate", "m.wfst", "words", "--trees"],
        1,
        "words:1: expected a bracketed tree",
    );
}

#[test]
fn a_markovized_treebank_keeps_the_shape_of_its_trees() {
    let folder = Folder::new();
    folder.write("t.ptb", "(S (D a) (J b) (J b) (N c))\n(S (D a) (J b) (N c))\n(S (D a) (N c))\n");
    let mut script = Script::new(&format!(
        "semiring exact real\nlet G(h) = treebank({:?}, rare = 0, horizontal = h)",
        folder.path("t.ptb")
    ));
    script.run("let long = tree\"(S (D a) (J b) (J b) (J b) (N c))\"");
    script.expect("print G(0)(long), G(1)(long), G(inf)(long), total(G(0))", "4/81 0 0 1");
    script.expect("print parse(G(0), yield(long)) == long, equivalent(G(5), G(inf)), equivalent(G(0), G(inf))", "true true false");
    script.expect("[d for d in counterexample(G(0) \\ long, G(0))] == [long]", "true");
}

#[test]
fn an_unknown_word_is_read_as_its_class() {
    let folder = Folder::new();
    let stems = ["ba", "be", "bi", "bo", "bu"]
        .iter()
        .flat_map(|first| ["d", "f", "g", "k", "l"].map(|last| format!("{first}{last}")));
    let trees: String = stems
        .map(|stem| format!("(S (V {stem}ing))\n(S (N {stem}ness))\n(S (N {stem}ful))\n"))
        .collect();
    folder.write("t.ptb", trees + "(S (X odd))\n").write("words", "zooming\nzooness\n17\n");
    let parse = |classes| {
        folder.run(&[
            "parse",
            &format!("treebank(\"t.ptb\", classes = {classes})"),
            "words",
            "--unknown",
            "<unk>",
        ])
    };
    assert_eq!(parse(true), "(S (V zooming))\n(S (N zooness))\n(S (X 17))\n");
    assert_eq!(parse(false), "(S (N zooming))\n(S (N zooness))\n(S (N 17))\n");
}
