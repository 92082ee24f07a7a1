//! Pictures.

use fastrand::Rng;

use crate::support::{Folder, Script, root};

/// Each text of an SVG picture, with the point that it is written at.
pub fn texts(svg: &str) -> Vec<(String, f64, f64)> {
    assert!(!svg.contains("NaN") && !svg.contains("inf\""), "{svg}");
    let text = |line: &str| {
        let (attributes, rest) = line.strip_prefix("<text")?.split_once('>')?;
        let number = |at: usize| attributes.split('"').nth(at).unwrap().parse().unwrap();
        Some((rest.strip_suffix("</text>")?.to_owned(), number(1), number(3)))
    };
    svg.lines().filter_map(text).collect()
}

pub fn words(svg: &str) -> String {
    texts(svg).into_iter().map(|(text, ..)| text).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_machine_is_drawn_in_the_notation_of_the_paper() {
    let folder = Folder::new();
    let figure = root().join("examples/01-transducers.wfst");
    folder.run(&["draw", figure.to_str().unwrap(), "-o", "a.DOT"]);
    let dot = String::from_utf8(folder.read("a.DOT")).unwrap();
    let parts = [
        "0 [label=\"0\", shape=circle, penwidth=3]",
        "3 [label=\"3/0.1\", shape=doublecircle",
        "0 -> 2 [label=\"a:b/0.5\"]",
        "2 -> 2 [label=\"b:a/0.3\"]",
    ];
    assert!(parts.iter().all(|part| dot.contains(part)), "{dot}");
    let mut script = Script::new("");
    assert_eq!(
        words(
            &script.run("draw(transducer { start 0 @ 2; 0 -> 1 re\"[a-z]\" @ 1/3; 1 -> 1 (Σ \\ \" \"):ε; final 1 })")
        ),
        "0 2 1/1 [^␣]:ε/1 [a-z]/0.3333"
    );
    assert_eq!(words(&script.run("draw(nothing)")), "no path");
    script.expect_error("draw(\"a\"{900})", "too large to read as a picture: it has 901 states");
    assert!(folder.run(&["draw", "\"a\"{900}", "--limit", "picture=2000"]).contains(">900<"));
}

#[test]
fn states_and_labels_of_random_machines_never_overlap() {
    let mut script = Script::new("");
    let random = &mut Rng::with_seed(0);
    for _ in 0..100 {
        let count = random.usize(1..9);
        let edges: String = (0..random.usize(..14))
            .map(|at| format!("{} -> {} 'e{at}';", random.usize(..count), random.usize(..count)))
            .collect();
        let found = texts(&script.run(&format!(
            "draw(transducer {{ start 0; {edges} final {} }})",
            random.usize(..count)
        )));
        for (at, (text, x, y)) in found.iter().enumerate() {
            assert!(
                found[..at].iter().all(|(_, u, v)| (x - u).abs() > 24.0 || (y - v).abs() > 15.0),
                "{text} in {edges}"
            );
        }
    }
}

#[test]
fn a_derivation_joins_the_words_of_each_rule() {
    let mut script = Script::new(
        "let M = wtt { start q; q(NP(x1, x2)) -> NP(q(x2), q(x1)) @ 0.5; q(\"red\") -> \"rouge\"; q(\"wine\") -> \"vin\" }",
    );
    let svg = script.run("draw(best(yields('red wine') ◁ M))");
    let dot = script.run("draw(best(yields('red wine') ◁ M), \"dot\")");
    assert_eq!(words(&svg), "NP red wine NP vin rouge weight 0.5");
    assert_eq!(svg.matches("stroke-dasharray").count(), 2);
    assert!(dot.contains("s1 -> t2") && dot.contains("s2 -> t1"), "{dot}");
    assert!(words(&script.run("draw(M)")).contains("q NP x1 x2 → NP q x2 q x1 @ 0.5"));
    let path = texts(&script.run("draw(best(\"ab\":\"c\"))"));
    assert_eq!(
        [0, 1, 2, 3].map(|at| (&*path[at].0, path[at].1 == path[at / 2 * 2].1)),
        ["a", "c", "b", "ε"].map(|text| (text, true))
    );
}

#[test]
fn a_heat_map_is_ordered_by_label() {
    let folder = Folder::new();
    folder.write("a.csv", "label,text\nb,aaa\na,a\nb,aa\n");
    let svg = folder.run(&["draw", "spectrum(1)", "a.csv"]);
    assert!(words(&svg).starts_with("1 3 2 3 9 6 2 6 4 a b a b"), "{}", words(&svg));
    assert_eq!(
        Script::new("").run(
            "draw(gram(spectrum(1), [\"aaa\", \"a\", \"aa\"]), \"svg\", [\"b\", \"a\", \"b\"])"
        ),
        svg.trim_end()
    );
    let many =
        folder.write("many.txt", "ab\nbb\n".repeat(400)).run(&["draw", "spectrum(1)", "many.txt"]);
    assert!(words(&many).contains("800 × 800") && many.len() < 100_000);
    folder.fails(&["draw", "spectrum(1)", "a.csv", "-o", "a.png"], 2, ".svg, .dot, .tex or .tikz");
}

#[test]
fn a_small_heat_map_labels_every_column() {
    let svg = Script::new("").run(r#"draw([[1, 2], [2, 1]], "svg", ["negative", "positive"])"#);
    assert!(words(&svg).contains("negative positive negative positive"), "{}", words(&svg));
}

#[test]
fn text_stays_text() {
    let mut script = Script::new(
        r#"let s = '</text><script> &amp; "\\N\u{1}'; let G = grammar { start s; s -> "<b>"("\"];x[\"") }"#,
    );
    for value in ["s", "best(s · Σ)", "G", "best(G)", "output(best(G))"] {
        let svg = script.run(&format!("draw({value})"));
        let dot = script.run(&format!("draw({value}, \"dot\")"));
        assert!(
            svg.contains("&lt;")
                && !["<script", "<b>", "\u{1}"].iter().any(|part| svg.contains(part)),
            "{svg}"
        );
        let unescaped = dot.replace("\\\\", "").replace("\\\"", "");
        assert!(
            !unescaped.contains("\\N")
                && !unescaped
                    .split('"')
                    .step_by(2)
                    .any(|outside| outside.contains(['<', 'x', '&'])
                        && !outside.contains("plaintext")),
            "{dot}"
        );
    }
    assert!(
        script.run("draw(s)").contains("&amp;amp;")
            && script.run("draw(s, \"dot\")").contains("&amp;amp;")
    );
    assert!(script.run("draw([[1]], \"svg\", [\"<i>\"])").contains("&lt;i&gt;"));
}
