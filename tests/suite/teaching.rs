//! What a lecture needs: machines in their author's notation, named states, runs, steps, charts and
//! TikZ.

use fastrand::Rng;

use crate::pictures::{texts, words};
use crate::repl::enter;
use crate::support::{Folder, Ring, Script, float};
use crate::tree_tools::cases;

/// One block of each kind, as `show` prints it.
const BLOCKS: [&str; 5] = [
    "wta {\n  final 0\n  σ(0, q₁) -> 0 @ 0.5\n  q₁ -> 0\n  \"α\" -> q₁\n}",
    "grammar {\n  start S\n  S -> S(⟨NP-SBJ⟩, \"runs\")\n  ⟨NP-SBJ⟩ -> \"she\"\n}",
    "wtt {\n  start q\n  q(S(x1, x2, x3)) -> S(q(x3), q(x1), q(x1))\n  q(\"a\") -> \"a\"\n}",
    "stag {\n  start s\n  s -> v[1](\"a\") : v[1](\"b\")\n  v -> V(\"c\", *) : V(*, \"d\")\n}",
    "scftg {\n  start s\n  s -> v[1](\"a\") : v[1](\"b\")\n  v -> V(\"c\", x1) : V(x1, \"d\")\n}",
];

/// A wta with chain rules, and a tree on which it has one run.
const CHAINS: &str = r#"
    let A = wta { final top; "a" -> low @ 0.1; low -> mid @ 0.5; mid -> top @ 0.25; S(top, low) -> top @ 0.3 }
    let t = tree"(S a a)""#;

/// A transducer that swaps two words, and an automaton for its output.
const SWAP: &str = r#"
    let M = wtt { start q; q(N(x1, x2)) -> N(q(x2), q(x1)) @ 0.5; q("red") -> "rouge"; q("wine") -> "vin" }
    let A = grammar { start p; p -> N(n, "rouge"); n -> "vin" }"#;

#[test]
fn a_machine_is_shown_as_it_was_written() {
    for block in BLOCKS {
        let mut script = Script::new(&format!("let X = {block}"));
        let keyword = block.split(' ').next().unwrap();
        script.expect("show(X)", block);
        script.expect("show(convert(X, \"viterbi\"))", block);
        for made in ["X^2", "X + X", "0.5 · X", "X ▷ yields(Σ*)"] {
            // A side that copies cannot be parsed.
            if keyword != "wtt" || !made.contains("yields") {
                assert!(
                    script.run(&format!("show({made})")).starts_with(keyword),
                    "{made}\n{block}"
                );
            }
        }
    }
}

#[test]
fn a_notation_gives_way_where_it_cannot_hold_the_rules() {
    let mut script = Script::new(SWAP);
    script.run(&format!("let B = {}; let P = {}", BLOCKS[0], BLOCKS[3]));
    // In a wta, the rule `s -> s` would read a leaf.
    script.run("let loop = grammar { start s; s -> s @ 0.5; s -> \"a\" }");
    script
        .run("let two = scftg { start s; s -> w[1](\"a\", \"b\") : w[1]; w -> N(x1, x2) : \"c\" }");
    let cases = [
        ("domain(M)", "grammar"),
        ("B + M", "wtt"),
        ("B + loop", "grammar"),
        ("P + two", "scftg"),
        ("A ◁ M⁻¹", "wtt"),
        ("tree\"α\" ∩ B", "wta"),
        ("minimize(tree\"α\" ∩ B)", "wta"),
    ];
    for (machine, keyword) in cases {
        let block = script.run(&format!("show({machine})"));
        assert!(block.starts_with(keyword), "{machine}\n{block}");
        script.expect(&format!("weight(best({block})) == weight(best({machine}))"), true);
    }
}

#[test]
fn rules_are_drawn_as_they_were_written() {
    let pictures = [
        "final: 0 σ 0 q₁ → 0 @ 0.5 q₁ → 0 α → q₁",
        "start: S S → S ⟨NP-SBJ⟩ runs ⟨NP-SBJ⟩ → she",
        "start: q q S x1 x2 x3 → S q x3 q x1 q x1 q a → a",
        "start: s s → v 1 a : v 1 b v → V c ∗ : V ∗ d",
        "start: s s → v 1 a : v 1 b v → V c x1 : V x1 d",
    ];
    let mut script = Script::new("");
    for (block, picture) in BLOCKS.into_iter().zip(pictures) {
        assert_eq!(words(&script.run(&format!("draw({block})"))), picture);
    }
}

#[test]
fn the_states_of_a_product_are_named_by_their_parts_and_spans() {
    let mut script = Script::new(SWAP);
    script.run(&format!("let P = {}", BLOCKS[3]));
    // The larger of two automata is looked up in, wherever it stands.
    script.run("let large = grammar { start l; l -> N(w, w); w -> \"rouge\"; w -> \"vin\"; w -> n for n in 1..20 }");
    let cases = [
        ("yields('red wine') ◁ (M ▷ A)", "⟨q, n, 1, 2⟩(\"wine\")"),
        ("prune(yields('red wine') ◁ (M ▷ A), 0.5)", "⟨q, n, 1, 2⟩(\"wine\")"),
        ("M ▷ yields('vin rouge')", "⟨q, 0, 1⟩(\"wine\")"),
        ("yields('red wine') ◁ M ▷ yields('vin rouge')", "⟨q, 1, 2, 0, 1⟩(\"wine\")"),
        ("M ▷ A", "⟨q, \"rouge\"⟩(\"red\")"),
        ("A ◁ M⁻¹", "⟨n, q⟩(\"vin\")"),
        ("large ∩ A", "start ⟨l, p⟩"),
        ("A ∩ large", "start ⟨p, l⟩"),
        ("(M ▷ A) ∘ M⁻¹", "start ⟨q, p, q⟩"),
        ("tree\"(N (N red red) wine)\" ◁ M", "⟨1.2, q⟩(\"red\")"),
        ("yields('c a') ◁ P", "⟨v, 0, 1, 2, 2⟩ -> V(\"c\", *)"),
        ("(M ▷ A) + (M ▷ A)", "start ⟨q, p #2⟩"),
    ];
    for (machine, part) in cases {
        let block = script.run(&format!("show({machine})"));
        assert!(block.contains(part), "{machine}\n{block}");
        script.expect(&format!("show({block})"), &block);
    }
}

#[test]
fn any_name_reads_back() {
    let mut script = Script::new(
        r##"let names = ["a b", "⟨", "⟩ -> x", "x1", "start", "ε", "# \"", "\n", "_", "for", "⟨_⟩"]
        let G = grammar { start s; s -> S(name[1], T("⟩")) for name in names; name -> "a" @ 0.5 for name in names }"##,
    );
    for machine in ["G", "G ∩ G", "tree\"(S a (T ⟩))\" ∩ G"] {
        let block = script.run(&format!("show({machine})"));
        script.expect(&format!("let H = {block}\nprint states(H) == states({machine}), total(H) == total({machine})"), "true true");
    }
}

#[test]
fn files_hold_names_that_their_readers_take() {
    let folder = Folder::new();
    folder.write(
        "m.wfst",
        format!("{SWAP}\nlet X = yields('red wine') ◁ (M ▷ A)\nlet Y = prune(X, 0.5)"),
    );
    folder.run(&["compile", "m.wfst", "--name", "X", "-o", "x.xr"]);
    let rules = String::from_utf8(folder.read("x.xr")).unwrap();
    assert!(rules.is_ascii() && rules.starts_with("q_p_0_2\n"), "{rules}");
    assert_eq!(folder.run(&["eval", "total(load(\"x.xr\"))"]), "0.5\n");

    folder.run(&["compile", "m.wfst", "-o", "y.wfm"]);
    let block = folder.run(&["eval", "show(load(\"y.wfm\") ▷ yields('vin rouge'))"]);
    assert!(block.contains("start ⟨q, p, 0, 2, 0, 2⟩"), "{block}");
}

#[test]
fn a_run_has_each_state_and_each_weight_once() {
    let mut script = Script::new(CHAINS);
    for product in ["t ∩ A", "A ∩ t"] {
        let svg = script.run(&format!("draw(best({product}), view = \"run\")"));
        assert_eq!(
            words(&svg),
            "top @ 0.3 S top @ 0.25 mid @ 0.5 low @ 0.1 a low @ 0.1 a weight 0.000375"
        );
    }
    script.run(SWAP);
    let cases = [
        // A node inside a deep rule has no state.
        ("tree\"(N vin rouge)\" ∩ A", "p N n vin rouge weight 1"),
        ("M ▷ A", "weight 0.5 ⟨q, p⟩ @ 0.5 N q red ⟨q, n⟩ wine : ⟨q, p⟩ N ⟨q, n⟩ vin q rouge"),
        (
            "tree\"(S a)\" ◁ wtt { start q; q(S(x1)) -> S(q(x1), q(x1)); q(\"a\") -> \"b\" @ 0.5 }",
            "weight 0.25 q S q @ 0.5 a : q S q b q @ 0.5 b",
        ),
    ];
    for (machine, picture) in cases {
        assert_eq!(words(&script.run(&format!("draw(best({machine}), view = \"run\")"))), picture);
    }
}

#[test]
fn a_run_tells_states_of_one_name_apart() {
    let mut script = Script::new(
        r#"let A = grammar { start q; q -> S(q, q) @ 0.25; q -> "a" @ 0.25 }
           let B = grammar { start q; q -> S(q, q) @ 0.5; q -> "a" @ 0.5 }"#,
    );
    assert!(script.run("show(A + B)").contains("q_2 -> \"a\" @ 0.5"));
    let pair = "q_2 @ 0.5 S q_2 @ 0.5 a q_2 @ 0.5 a weight 0.125";
    let cases = [
        ("A + B", "q_2 @ 0.5 a weight 0.5"),
        ("yields('a a') ◁ (A + B)", pair),
        ("tree\"(S a a)\" ∩ (A + B)", pair),
    ];
    for (machine, picture) in cases {
        assert_eq!(words(&script.run(&format!("draw(best({machine}), view = \"run\")"))), picture);
    }
}

#[test]
fn steps_follow_the_notation() {
    let mut script = Script::new(CHAINS);
    for product in ["t ∩ A", "A ∩ t"] {
        assert_eq!(
            words(&script.run(&format!("draw(best({product}), view = \"steps\")"))),
            "weight 0.000375 S a a ⇒ S low a @ 0.1 ⇒ S mid a @ 0.5 ⇒ S top a @ 0.25 ⇒ S top low @ 0.1 ⇒ top @ 0.3"
        );
    }
    script.run(SWAP);
    let rewriting = "weight 0.5 q N red wine ⇒ N q wine q red @ 0.5";
    let cases = [
        ("tree\"(N vin rouge)\" ∩ A", "weight 1 p ⇒ N n rouge ⇒ N vin rouge".to_owned()),
        ("yields('red wine') ◁ M", format!("{rewriting} ⇒ N q wine rouge ⇒ N vin rouge")),
        ("M ▷ yields('vin rouge')", format!("{rewriting} ⇒ N vin q red ⇒ N vin rouge")),
        (BLOCKS[3], "weight 1 s 1 : s 1 ⇒ v 2 a : v 2 b ⇒ V c a : V b d".to_owned()),
    ];
    for (machine, picture) in cases {
        assert_eq!(
            words(&script.run(&format!("draw(best({machine}), view = \"steps\")"))),
            picture
        );
    }
    script.run("let d = best(tree\"(N red wine)\" ◁ M)");
    assert_eq!(words(&script.run("draw(d, step = 1)")), "step 1 of 3 @ 0.5 N q wine q red");
    script.expect("steps(d)[1]", "[(N ⟨q⟩ ⟨q⟩), (N ⟨q⟩ ⟨q⟩)]");
}

/// Returns the product of the weights after each `@` in a picture.
fn drawn_weight(svg: &str) -> f64 {
    let mut product = 1.0;
    for (text, ..) in texts(svg) {
        let Some((_, weight)) = text.split_once("@ ") else { continue };
        let weight = weight.trim_matches(['(', ')']);
        let (numerator, denominator) = weight.split_once('/').unwrap_or((weight, "1"));
        product *= numerator.parse::<f64>().unwrap() / denominator.parse::<f64>().unwrap();
    }
    product
}

#[test]
fn the_weights_in_a_run_and_in_its_steps_multiply_to_the_whole() {
    let mut drawn = 0;
    for (ring, _, _, _, mut script) in cases(72) {
        if ring == Ring::Tropical {
            continue;
        }
        script.run("let words = yield(node(\"S\", [output(best(M))]))");
        script.run(
            "let A = wta { final p; r -> p @ 1/2; w -> r for w in [\"a\", \"b\"]; ε -> p
                           X(p) -> r for X in [\"S\", \"T\"]; X(p, p) -> p @ 1/3 for X in [\"S\", \"T\"]
                           X(p, p, p) -> p for X in [\"S\", \"T\"] }",
        );
        for machine in ["M", "M⁻¹", "range(M)", "M ▷ A", "A ◁ M", "M ▷ yields(words)"] {
            script.run(&format!("let d = best({machine})"));
            let exact = script.run("weight(d)");
            let wanted = float(&exact.parse().unwrap());
            for view in ["run", "steps"] {
                match script.attempt(&format!("draw(d, view = \"{view}\")")) {
                    Ok(svg) => {
                        let ratio = drawn_weight(&svg) / wanted;
                        assert!((ratio - 1.0).abs() < 1e-9, "{}{}", script.so_far, words(&svg));
                        drawn += 1;
                    }
                    Err(report) => assert!(report.contains("too large"), "{report}"),
                }
            }
        }
    }
    assert!(drawn > 400, "{drawn}");
}

#[test]
fn a_chart_has_the_total_of_each_state_over_each_span() {
    let random = &mut Rng::with_seed(0);
    let mut script = Script::new("semiring exact real");
    let mut item_count = 0;
    for _ in 0..25 {
        // The start `s` stands in no rule, so a parser would look for it only over the whole.
        let mut rules = String::from("s -> S(u, v); u -> \"a\" @ 1/2; v -> \"b\" @ 1/3");
        for _ in 0..random.usize(2..7) {
            let mut pick = |choices: &[&'static str]| choices[random.usize(..choices.len())];
            let head = pick(&["s", "u", "v"]);
            let left = pick(&["u", "v", "\"a\"", "\"b\""]);
            let right = pick(&["u", "v", "T(u, \"a\")"]);
            rules += &format!("; {head} -> S({left}, {right}) @ 1/{}", random.usize(2..9));
        }
        let sentence: Vec<&str> = (0..5).map(|_| if random.bool() { "a" } else { "b" }).collect();

        let mut items = Vec::new();
        for length in 1..=sentence.len() {
            for (from, span) in sentence.windows(length).enumerate() {
                for state in ["s", "u", "v"] {
                    let total = script.run(&format!(
                        "grammar {{ start {state}; {rules} }}('{}')",
                        span.join(" ")
                    ));
                    if total != "0" {
                        items.push(format!("[\"{state}\", {from}, {}, {total}]", from + length));
                    }
                }
            }
        }
        item_count += items.len();
        let code =
            format!("chart(yields('{}') ◁ grammar {{ start s; {rules} }})", sentence.join(" "));
        script.expect(&code, format!("[{}]", items.join(", ")));
    }
    assert!(item_count > 200);
    script.expect(
        &format!("[item for item in chart({} ▷ yields('b d')) if item[1] == 0]", BLOCKS[3]),
        r#"[["s", 0, 2, 1], ["v", 0, 2, 1, [0, 1]]]"#,
    );
}

#[test]
fn a_drawn_chart_tells_the_best_parse_from_others_and_from_dead_ends() {
    let mut script = Script::new(
        r#"let G = grammar { start s; s -> S(x, "b") @ 0.75; s -> S(y, "b") @ 0.25; x -> "a"; y -> "a"; y -> "b" @ 0.5 }"#,
    );
    let svg = script.run("draw(yields('a b') ◁ G, view = \"chart\")");
    let line = |text: &str| svg.lines().find(|line| line.contains(&format!(">{text}<"))).unwrap();
    assert!(line("s @ 1").contains("bold") && line("x @ 1").contains("bold"));
    assert!(!line("y @ 1").contains("fill") && line("y @ 0.5").contains("#888888"));

    let found = texts(&svg);
    let place =
        |text: &str| found.iter().find(|own| own.0 == text).map(|own| [own.1, own.2]).unwrap();
    assert_eq!(place("x @ 1")[0], place("a")[0]);
    assert!((place("s @ 1")[0] - (place("a")[0] + place("b")[0]) / 2.0).abs() < 0.2);
    assert!(place("s @ 1")[1] < place("x @ 1")[1]);
    assert!(!svg.contains("no parse"));
    assert!(script.run("draw(yields('b a') ◁ G, view = \"chart\")").contains("no parse"));
}

#[test]
fn a_dead_end_of_a_chart_may_diverge() {
    let rules = r#"s -> S("a") @ 0.5; s -> S(y, "b"); y -> Y(x); x -> x @ 2; x -> "a"; z -> z @ 0.5; z -> "a""#;
    let mut script = Script::new(&format!("let G = grammar {{ start s; {rules} }}"));
    script.expect(
        "chart(yields('a') ◁ G)",
        r#"[["s", 0, 1, 0.5], ["x", 0, 1, inf], ["y", 0, 1, inf], ["z", 0, 1, 2]]"#,
    );
    assert!(script.run("draw(yields('a') ◁ G, view = \"chart\")").contains(">x @ inf<"));
    script.expect_error("chart(yields('a b') ◁ G)", "diverges");
}

#[test]
fn a_view_that_does_not_apply_is_an_error() {
    let mut script = Script::new(CHAINS);
    script.run("let d = best(t ∩ A); let long = best(yields('a'{60}) ◁ A)");
    let cases = [
        ("draw(A, view = \"run\")", "only the derivation of a tree machine"),
        ("draw(best(\"a\"), step = 0)", "only the derivation of a tree machine"),
        ("draw(d, view = \"runs\")", "one of \"run\", \"steps\", \"chart\""),
        ("draw(d, view = \"run\", step = 1)", "not both"),
        ("draw(d, step = 6)", "from 0 to 5"),
        ("draw(d, view = \"chart\")", "one sentence"),
        ("chart(A)", "one sentence"),
        ("chart(\"a\")", "one sentence"),
        ("chart(yields('a'*) ◁ A)", "one sentence"),
        ("chart(yields(Σ) ◁ A)", "one sentence"),
        ("draw(yields('a') ◁ A, \"dot\", view = \"chart\")", "SVG or TikZ"),
        ("draw(yields('a'{5000}) ◁ A, view = \"chart\")", "12502500 cells"),
        ("draw(long, view = \"steps\")", "121 steps"),
    ];
    for (code, message) in cases {
        script.expect_error(code, message);
    }
    assert!(script.run("draw(long, step = 100)").contains("step 100 of 121"));
}

#[test]
fn every_picture_can_be_tikz() {
    let folder = Folder::new();
    folder.write("m.wfst", format!("{SWAP}\nlet X = yields('red wine') ◁ M\nlet d = best(X)"));
    folder.write("data.txt", "ab\nbb\n");
    let pictures: [&[&str]; 9] = [
        &["(\"a\":\"b\" @ 0.5)*"],
        &["best(\"ab\":\"c\")"],
        &["m.wfst"],
        &["m.wfst", "--name", "M"],
        &["m.wfst", "--view", "run"],
        &["m.wfst", "--view", "steps"],
        &["m.wfst", "--step", "2"],
        &["m.wfst", "--name", "X", "--view", "chart"],
        &["spectrum(1)", "data.txt"],
    ];
    for arguments in pictures {
        let svg = folder.run(&[&["draw"], arguments].concat());
        folder.run(&[&["draw", "-o", "a.tex"], arguments].concat());
        let tikz = String::from_utf8(folder.read("a.tex")).unwrap();
        assert_eq!(tikz.matches("\\node[anchor").count(), texts(&svg).len(), "{tikz}");
        assert!(tikz.is_ascii() && tikz.ends_with("\\end{tikzpicture}%\n"), "{tikz}");
        for colour in tikz.split("=wfst").skip(1) {
            assert!(tikz.contains(&format!("\\definecolor{{wfst{}}}", &colour[..6])), "{tikz}");
        }
    }
    let model = "svm(spectrum(1), [\"a\", \"b\"], [1, 2])";
    folder.run(&["eval", &format!("effects({model}, \"ab\", picture = \"e.tikz\")")]);
    assert!(String::from_utf8(folder.read("e.tikz")).unwrap().contains("\\begin{tikzpicture}"));
}

#[test]
fn text_stays_text_in_tikz() {
    let mut script = Script::new("");
    let tikz = script.run(r#"draw(node("\\input{x}%$#&_^^5c~--σ\n"), "tikz")"#);
    let label = concat!(
        r"\ensuremath{\backslash}input\ensuremath{\lbrace}x\ensuremath{\rbrace}\%\$\#\&\_",
        r"{\ttfamily\char94}{\ttfamily\char94}5c{\ttfamily\char126}-\kern0pt{}-\kern0pt{}",
        r"\ensuremath{\sigma}\ensuremath{\backslash}n};"
    );
    assert!(tikz.contains(label), "{tikz}");

    // TeX has no length above 16,384 points.
    let wide = script.run("draw(node(\"S\", [\"wwwwwwwwwwww\" for i in 1..390]), \"tikz\")");
    assert!(wide.contains("rectangle (8000.00,") && wide.contains("scale=0."));
}

#[test]
fn the_prompt_draws_each_view() {
    let folder = Folder::new();
    let typed = format!(
        "{SWAP}\nlet X = yields('red wine') ◁ M\n:draw X as chart c.svg\n:draw best(X) as step 1 s.tex\n:draw best(X) as run\n"
    );
    let outcome = enter(&folder, &[], &typed);
    assert_eq!(outcome.errors, "");
    for (file, part) in
        [("c.svg", "0–2"), ("s.tex", "step\\ 1\\ of\\ 3"), ("picture-1.svg", "q @ 0.5")]
    {
        assert!(String::from_utf8(folder.read(file)).unwrap().contains(part), "{file}");
    }
}
