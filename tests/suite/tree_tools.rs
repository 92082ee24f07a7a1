//! Composition, projections, distinct results, sampling, pruning, printing and decoding of tree
//! machines.

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::support::{Folder, Q, Ring, Script, float, list, q};
use crate::trees::{Derivation, Grammar, KINDS, check};

pub fn cases(
    count: u64,
) -> impl Iterator<Item = (Ring, &'static str, Grammar, Vec<Derivation>, Script)> {
    (0..count).map(|seed| {
        let ring = Ring::ALL[seed as usize % 3];
        let kind = KINDS[seed as usize % 4];
        let grammar = Grammar::random(&mut Rng::with_seed(1_000 + seed), kind, ring);
        let all = grammar.derivations(0);
        let script = Script::new(&format!("{}\nlet M = {}", ring.statement(), grammar.code()));
        (ring, kind, grammar, all, script)
    })
}

#[test]
fn distinct_results_projections_and_pruning_agree_with_enumeration() {
    for (ring, kind, _, all, mut script) in cases(120) {
        let words = all[0].0[0].leaves();
        let parsed: Vec<Derivation> =
            all.iter().filter(|d| d.0[0].leaves() == words).cloned().collect();
        let mut machines = vec![("M".to_owned(), &all)];
        machines.extend(
            (words.len() < 7).then(|| (format!("yields('{}') ◁ M", words.join(" ")), &parsed)),
        );
        for (machine, all) in machines {
            for function in ["best_outputs", "best_yields"] {
                let mut groups: BTreeMap<String, Vec<Q>> = BTreeMap::new();
                let key = |d: &Derivation| {
                    if function == "best_yields" {
                        d.0[1].leaves().join(" ")
                    } else {
                        d.0[1].to_string()
                    }
                };
                all.iter().for_each(|d| groups.entry(key(d)).or_default().push(d.1.clone()));
                let best = ring.best_first(
                    groups.into_values().map(|weights| ring.best_first(weights).remove(0)),
                );
                script.expect(
                    &format!("[weight(d) for d in {function}({machine}, 5)]"),
                    list(best.iter().take(5)),
                );
            }
            let weights = ring.best_first(all.iter().map(|d| d.1.clone()));
            let threshold = if ring == Ring::Tropical { q(2, 1) } else { q(1, 3) };
            let limit = ring.times(&weights[0], &threshold);
            let kept: Vec<_> = weights
                .iter()
                .filter(|weight| ring.best_first([(*weight).clone(), limit.clone()])[0] == **weight)
                .collect();
            script.expect(
                &format!(
                    "[weight(d) for d in best(prune({machine}, {threshold}), {})]",
                    kept.len()
                ),
                list(kept),
            );
            script.expect(
                &format!("weight(best(prune({machine}, {}), 2)[0])", ring.one()),
                &weights[0],
            );
        }
        let side = |side: usize| {
            all.iter()
                .map(|(trees, weight)| ([trees[side].clone(), trees[side].clone()], weight.clone()))
                .collect::<Vec<_>>()
        };
        check(&mut script, ring, "domain(M)", &side(0));
        check(&mut script, ring, "range(M)", &side(1));
        if matches!(kind, "grammar" | "wtt") && all.len() < 40 {
            let pairs = all.iter().flat_map(|a| {
                all.iter()
                    .filter(|b| a.0[1] == b.0[1])
                    .map(|b| (a.0.clone(), ring.times(&a.1, &b.1)))
            });
            check(&mut script, ring, "M ▷ range(M)", &pairs.collect::<Vec<_>>());
        }
    }
}

#[test]
fn compositions_pair_the_derivations_that_fit() {
    let mut composed = 0;
    let mut refused = 0;
    for seed in 0..150 {
        let random = &mut Rng::with_seed(seed);
        let ring = Ring::ALL[seed as usize % 3];
        let first = Grammar::random(random, "wtt", ring);
        let second = Grammar::random(random, "wtt", ring);
        let firsts = first.derivations(0);
        let seconds = second.derivations(0);
        let inverse: Vec<Derivation> = firsts
            .iter()
            .map(|([a, b], weight)| ([b.clone(), a.clone()], weight.clone()))
            .collect();
        let mut script = Script::new(&format!(
            "{}\nlet M = {}\nlet N = {}",
            ring.statement(),
            first.code(),
            second.code()
        ));
        for (code, seconds) in
            [("M ∘ (N + M⁻¹)", [&seconds[..], &inverse].concat()), ("M ∘ M⁻¹", inverse.clone())]
        {
            if let Err(report) = script.attempt(&format!("let C = {code}")) {
                assert!(report.contains("cannot be composed"), "{report}");
                refused += 1;
                continue;
            }
            let pairs = firsts.iter().flat_map(|a| {
                seconds
                    .iter()
                    .filter(|b| a.0[1] == b.0[0])
                    .map(|b| ([a.0[0].clone(), b.0[1].clone()], ring.times(&a.1, &b.1)))
            });
            check(&mut script, ring, code, &pairs.collect::<Vec<_>>());
            composed += 1;
        }
    }
    assert!(composed > 100 && refused > 0, "{composed} {refused}");
    let mut script = Script::new(
        "let M = wtt { start q; q(A(x1)) -> B(B(q(x1))) @ 2; q(\"a\") -> \"b\" }\nlet N = wtt { start p; p(B(x1)) -> C(p(x1), \"c\") @ 3; p(\"b\") -> \"d\" }",
    );
    script.expect(
        "print best(tree\"(A a)\" ∘ M ∘ N), best(range(tree\"(A a)\" ◁ M) ◁ N)",
        "(A a) : (C (C d c) c) @ 18 (B (B b)) : (C (C d c) c) @ 18",
    );
}

#[test]
fn machines_read_back_from_their_text_and_their_files() {
    let folder = Folder::new();
    for (ring, kind, grammar, all, mut script) in cases(48) {
        script.run("let A = wta { final p; \"a\" -> p; \"b\" -> p; ε -> p; S(p) -> p; T(p) -> p; S(p, p) -> p; T(p, p) -> p; S(p, p, p) -> p; T(p, p, p) -> p }");
        let block = script.run("print show(M ▷ A)");
        check(&mut script, ring, &block, &all);
        folder.write("m.wfst", format!("{}\nlet M = {}", ring.statement(), grammar.code()));
        let names = match kind {
            "grammar" => &["m.rtg", "m.cfg", "m.xr"][..],
            "wtt" => &["m.xr", "m.xrs"],
            _ => &[],
        };
        for name in names {
            folder.run(&["compile", "m.wfst", "-o", name]);
            script.run(&format!(
                "let L = load({:?})\nlet d = best(M)",
                folder.path(name).to_str().unwrap()
            ));
            script.expect("print total(L) ≈ total(M), L(yield(input(d)), yield(output(d))) ≈ M(yield(input(d)), yield(output(d)))", "true true");
        }
    }
    folder.run(&[
        "compile",
        "grammar { start s @ 2; s -> \"a.b\"(\"s\", \"%\", \"\\\"\", t) @ 0.0000014999; t -> u @ 1/3; u -> ε }",
        "-o",
        "odd.rtg",
    ]);
    assert_eq!(
        folder.run(&["eval", "best(load(\"odd.rtg\"))"]),
        format!(
            "(a.b s % \" ε) @ {}\n",
            folder.run(&["eval", "2 · (0.0000014999 · (1/3))"]).trim()
        )
    );
    folder.fails(
        &["compile", "wtt { start q; q(\"a\") -> \"b\" }", "-o", "m.rtg"],
        1,
        "it is a transducer",
    );
}

#[test]
fn samples_follow_the_weights() {
    let (_, _, _, all, mut script) = cases(4).last().unwrap();
    let total: Q = all.iter().map(|d| &d.1).sum();
    let first = &all.iter().max_by_key(|d| &d.1).unwrap().0[1];
    let chance = float(&(all.iter().filter(|d| d.0[1] == *first).map(|d| &d.1).sum::<Q>() / total));
    let count: f64 = script
        .run(&format!("len([d for d in sample(M, 4000, 1) if output(d) == tree\"{first}\"])"))
        .parse()
        .unwrap();
    assert!((count - 4000.0 * chance).abs() < 4.0 * (4000.0 * chance).sqrt(), "{count} {chance}");
    script.expect(
        "print sample(M, 9, 1) == sample(M, 9, 1), sample(M, 30, 1) == sample(M, 30, 2)",
        "true false",
    );
    let mean: f64 = script
        .run("semiring real\nsum([len(input(d)) for d in sample(('a' @ 0.75)*, 4000, 0)]) / 4000")
        .parse()
        .unwrap();
    assert!((mean - 3.0).abs() < 0.25, "{mean}");
}

#[test]
fn a_derivation_shows_each_model() {
    let mut script = Script::new(
        "semiring exact viterbi
        let M = wtt { start q; q(S(x1)) -> T(q(x1)) @ 1/2; q(\"a\") -> \"b\" @ 1/3 }
        let A = wta { final top @ 1/2; T(word) -> low @ 1/5; low -> top @ 1/7; \"b\" -> word }
        let d = best(yields('a' @ 3) ◁ (M^2 ▷ A))",
    );
    script.expect("print shares(d), weight(d)", "[1/36, 1/70, 3] 1/840");
    script.expect("rules(d)[0]", r#"["q(S(x1)) -> T(q(x1)) @ 1/4", "q(\"a\") -> \"b\" @ 1/9"]"#);
    script.expect("shares(best(A ◁ M⁻¹))", "[1/70, 1/6, 1]");
    assert!(script.run("print show(d)").contains("\n  low -> top @ 1/7"));
}

#[test]
fn unknown_words_language_models_and_hiero() {
    let folder = Folder::new();
    folder.write("rules.scfg", "[X] ||| 猫 ||| cat ||| 1\n[X] ||| 猫 ||| kitten ||| 2\n[X] ||| [X,1] 的 [X,2] ||| [2] of [X,1] ||| Swap=1 ||| 0-0\n");
    folder
        .write("glue.scfg", "[S] ||| [X] ||| [1] ||| \n")
        .write("weights", "PhraseModel_0 -1\nSwap -0.5\n")
        .write("in.txt", "猫 的 猫\n猫 的 狗\n");
    let model = "semiring tropical; load([\"rules.scfg\", \"glue.scfg\"], \"weights\")";
    assert_eq!(folder.run(&["translate", model, "in.txt", "-k", "1"]), "1\t2.5\tcat of cat\n");
    assert_eq!(
        folder.run(&["translate", model, "in.txt", "--pass-unknown"]),
        "cat of cat\n狗 of cat\n"
    );
    assert_eq!(
        folder.run(&["parse", model, "in.txt", "--unknown", "猫"]).lines().last(),
        Some("(S (X (X 猫) 的 (X 狗)))")
    );
    let with_model = format!("{model} ▷ yields(((Σ \\ 'cat') + ('cat' @ 3))* · 'cat')");
    for beam in [&[][..], &["--beam", "4"]] {
        assert_eq!(
            folder.run(&[&["translate", &with_model, "in.txt", "-k", "3"], beam].concat()),
            "1\t3.5\tkitten of cat\n1\t5.5\tcat of cat\n"
        );
    }
    assert_eq!(folder.run(&["translate", &with_model, "in.txt", "--beam", "1"]), "cat of cat\n\n");
    folder.fails(&["translate", "rules.scfg", "in.txt"], 1, "rules.scfg:1: this rule has features");
    let ambiguous = "wtt { start q; q(S(x1, x2)) -> S(q(x1), q(x2)) @ 0.5; q(x1) -> U(q(x1)) @ 0.9; q(\"a\") -> \"b\"; q(\"a\") -> \"c\" @ 0.1 }";
    let distinct = folder.write("a.txt", "a a\n").run(&[
        "translate",
        ambiguous,
        "a.txt",
        "-k",
        "9",
        "--distinct",
    ]);
    assert_eq!(
        distinct
            .lines()
            .map(|line| line.rsplit('\t').next().unwrap())
            .collect::<std::collections::BTreeSet<_>>()
            .len(),
        4,
        "{distinct}"
    );
    assert_eq!(distinct.lines().count(), 4);
}

#[test]
fn distinct_results_that_merge_higher_up_hide_no_others() {
    let mut script = Script::new(
        r#"semiring exact viterbi
        let M = wtt { start q; q(S("s", x1, x2)) -> S(q(x1), q(x2)); q("a") -> "x" @ 3/5; q("a") -> X("x", "x") @ 2/5; q(S("s", "a", "a")) -> "bad" @ 1/1000 }
        let E = wtt { start q; q(S("s", x1, x2)) -> S(q(x1), q(x2)); q("a") -> "x" @ 9/10; q("a") -> ε @ 1/10 }
        let G = grammar { start s; s -> S("a", s, s) @ 1/2; s -> t @ 2; t -> s @ 1/2; t -> "a" @ 1/2 }
        let weights(X, k) = [weight(d) for d in best_yields(X, k)]"#,
    );
    script.expect("weights(yields('s a a') ◁ M, 3)", "[9/25, 6/25, 4/25]");
    script.expect("weights(yields('s a a') ◁ E, 3)", "[81/100, 9/100, 1/100]");
    script.expect("weights(G, 5)", "[1, 1/2, 1/4, 1/8, 1/16]");
    script.expect(
        r#"len(best_yields(grammar { start s; s -> S("a", s) @ 1/2; s -> "a" }, 600))"#,
        600,
    );
}

#[test]
fn a_string_side_is_weighed_only_by_yields() {
    let mut script = Script::new(
        r#"let M = wtt { start q; q(A(x1, x2)) -> q(x1) · q(x2) @ 0.25; q("a") -> "b" @ 0.5 }
        let t = tree"(A a a)""#,
    );
    for code in [
        "M ∘ M⁻¹",
        "total(range(t ◁ M) ◁ M⁻¹)",
        r#"total(M ▷ grammar { start s; s -> S("b", "b") })"#,
    ] {
        script.expect_error(code, "yields(L)");
    }
    for (machine, query) in [("range(M)", "('b b')"), ("M⁻¹", "('b b', t)")] {
        let block = script.run(&format!("print show({machine})"));
        script.expect(&format!("let N = {block}\nN{query}"), "0.0625");
    }
    script.run(r#"let P = scftg { start s; s -> S(u[1]("a")) : S(u[1]("b")); u -> U(x1) : V(x1, "c") @ 0.5 }"#);
    script.expect("print total(yields(Σ*) ∩ range(P)), total(range(P) ∩ yields(Σ*))", "0.5 0.5");
}

#[test]
fn a_saved_string_grammar_keeps_its_parse_trees() {
    let folder = Folder::new();
    folder
        .write("g.cfg", "S\nS -> NP-SBJ VP\nNP-SBJ -> \"VP\"\nVP -> runs\n")
        .write("in.txt", "VP runs\n");
    folder.run(&["compile", "g.cfg", "-o", "saved.cfg"]);
    folder.run(&["train", "g.cfg", "in.txt", "-o", "trained.cfg"]);
    for name in ["g.cfg", "saved.cfg", "trained.cfg"] {
        assert_eq!(folder.run(&["parse", name, "in.txt"]), "(S (NP-SBJ VP) (VP runs))\n");
    }
}

#[test]
fn unknown_words_come_back_in_order_and_score_alike_in_a_beam() {
    let folder = Folder::new();
    let translate = |model: &str, line: &str, options: &[&str]| {
        folder.write("in.txt", line).run(&[&["translate", model, "in.txt"], options].concat())
    };
    let phrase = r#"wtt { start q; q(P("<unk>", "de", "<unk>")) -> P("<unk>", "of", "<unk>") }"#;
    folder.fails(
        &["translate", phrase, "--pass-unknown"],
        1,
        "needs a rule that turns one word into one word",
    );
    assert_eq!(translate(phrase, "x de y\n", &["--unknown", "<unk>"]), "x of y\n");
    let swap = r#"wtt { start q; q(S(x1, x2)) -> S(q(x2), q(x1)); q(T(x1, x2)) -> T(q(x1), q(x2)) @ 0.5; q("a") -> "A" @ 0.5; q("<unk>") -> "<unk>" @ 0.5 }"#;
    for (language, line, options, wanted) in [
        ("(\"A\" + '<unk>')*", "x a\n", &["--unknown", "<unk>"][..], "1\t0.25\tA x\n"),
        ("(\"A\" + (\"x\" @ 0.5) + (Σ @ 0.001))*", "x a\n", &["--pass-unknown"], "1\t0.125\tA x\n"),
        ("\"xy\"", "x y\n", &["--pass-unknown"], "1\t0.125\tx y\n"),
    ] {
        for beam in [&["-k", "1"][..], &["-k", "1", "--beam", "10"]] {
            assert_eq!(
                translate(&format!("{swap} ▷ yields({language})"), line, &[options, beam].concat()),
                wanted
            );
        }
    }
}

#[test]
fn sentences_may_spell_brackets_either_way() {
    let folder = Folder::new();
    folder.write("bank.ptb", "(S -LRB- a)\n").write("in.txt", "( a\n-LRB- a\n");
    for model in ["treebank(\"bank.ptb\", 0)", r#"grammar { start s; s -> S("(", "a") }"#] {
        assert_eq!(folder.run(&["parse", model, "in.txt"]), "(S -LRB- a)\n".repeat(2));
    }
}

#[test]
fn faults_in_rule_files_are_named() {
    let folder = Folder::new();
    folder.write("h.scfg", "[X] ||| a ||| A ||| Foo=1 Bar=2\n").write("weights", "Baz 1\n");
    folder.fails(
        &["eval", "load(\"h.scfg\", \"weights\")"],
        1,
        "none of the rules' features: `Bar`, `Foo`",
    );
    folder.write("m.xr", "q\nq.NP(a) -> 3.5\n").fails(
        &["eval", "load(\"m.xr\")"],
        1,
        "write \"3.5\"",
    );
    folder.write("g.rtg", "q\nq -> S(\"\")\n").fails(
        &["eval", "load(\"g.rtg\")"],
        1,
        "a quoted symbol is empty",
    );
}

#[test]
fn linear_grammars_parse_long_strings() {
    for rule in [r#"S("a", s)"#, r#"S(s, "a")"#] {
        Script::new(&format!("let G = grammar {{ start s; s -> {rule}; s -> \"a\" @ 0.5 }}"))
            .expect("G(\"a\"{20000})", "0.5");
    }
}
