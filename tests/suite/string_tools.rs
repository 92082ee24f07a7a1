//! Determinization, minimization and their like keep every weight, and so do the string formats.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::support::{Folder, Ring, Script, all_strings, list, q, random_string};

/// A machine without cycles, but with ε and several paths for a string.
fn acyclic(random: &mut Rng, ring: Ring, labels: &[&str]) -> String {
    let transition = |_| {
        let from = random.usize(..4);
        let label = labels[random.usize(..labels.len())];
        format!("{from} -> {} {label} @ {}", random.usize(from + 1..5), ring.random(random))
    };
    let transitions: Vec<String> = (0..10).map(transition).collect();
    format!(
        "transducer {{ start 0; final 4; final 2 @ {}; {} }}",
        ring.random(random),
        transitions.join("; ")
    )
}

const ACCEPTOR: [&str; 5] = ["\"a\"", "\"b\"", "ε", "re\"[^a]\"", "\"a\""];
const TRANSDUCER: [&str; 6] = ["\"a\"", "\"b\":ε", "ε", "Σ", "\"a\":\"ba\"", "ε:\"b\""];

#[test]
fn acceptors_keep_their_weights() {
    let random = &mut Rng::with_seed(1);
    let strings = list(all_strings("abx", 4).iter().map(|x| format!("{x:?}")));
    for ring in Ring::ALL {
        let mut script = Script::new(&format!(
            "{}\nlet weights(X) = [X(x) for x in {strings}]",
            ring.statement()
        ));
        for _ in 0..20 {
            script.run(&format!("let A = {}", acyclic(random, ring, &ACCEPTOR)));
            let wanted = script.run("weights(A)");
            for algorithm in ["rmepsilon", "determinize", "minimize", "optimize"] {
                script.expect(&format!("weights({algorithm}(A))"), &wanted);
            }
            script.expect(r#"weights(push(A ∩ re"[abx]*"))"#, &wanted);
            script.expect(
                &format!("[x for x in {strings} if len(best(x ∩ determinize(A), 2)) > 1]"),
                "[]",
            );
            script.expect("equivalent(A, minimize(A))", true);
            script.run(&format!("let B = {}", acyclic(random, ring, &ACCEPTOR)));
            let same = script.run("weights(B)") == wanted;
            script.expect(
                "[A(x) == B(x) for x in counterexample(A, B)]",
                if same { "[]" } else { "[false]" },
            );
        }
    }
}

#[test]
fn transducers_keep_their_weights() {
    let random = &mut Rng::with_seed(2);
    let strings = list(all_strings("ab", 3).iter().map(|x| format!("{x:?}")));
    for ring in Ring::ALL {
        let weights = format!("let weights(X) = [[X(x, y) for x in {strings}] for y in {strings}]");
        let mut script = Script::new(&format!("{}\n{weights}", ring.statement()));
        for _ in 0..12 {
            script.run(&format!("let T = {}", acyclic(random, ring, &TRANSDUCER)));
            let wanted = script.run("weights(T)");
            for algorithm in ["rmepsilon", "minimize", "optimize"] {
                script.expect(&format!("weights({algorithm}(T))"), &wanted);
            }
            let inputs: BTreeSet<String> =
                (0..6).map(|_| random_string(random, "ab", 0..4)).collect();
            let pair = |x| {
                format!("({x:?}:{:?} @ {})", random_string(random, "ab", 0..4), ring.random(random))
            };
            script.run(&format!("let F = sum({})", list(inputs.iter().map(pair))));
            let wanted = script.run("weights(F)");
            script.expect("weights(determinize(F))", &wanted);
            script.expect("weights(minimize(F))", &wanted);
        }
    }
}

/// A minimal automaton has one state for each distinct set of endings.
#[test]
fn minimal_means_minimal() {
    let random = &mut Rng::with_seed(3);
    let folder = Folder::new();
    for _ in 0..20 {
        let words: BTreeSet<String> = (0..25).map(|_| random_string(random, "ab", 1..7)).collect();
        let endings = |start: &str| {
            words.iter().filter_map(|word| word.strip_prefix(start)).collect::<Vec<_>>()
        };
        let states: BTreeSet<_> =
            words.iter().flat_map(|word| (0..=word.len()).map(|at| endings(&word[..at]))).collect();
        folder.write(
            "words.txt",
            words.iter().rev().map(|word| format!("{word}\r\n\r\n")).collect::<String>(),
        );
        let path = folder.path("words.txt");
        let union = list(words.iter().map(|word| format!("{word:?}")));
        let mut script = Script::new("");
        script.expect(&format!("states(minimize(sum({union})))"), states.len());
        script.expect(
            &format!("print states(load({path:?})), total(load({path:?}))"),
            format!("{} {}", states.len(), words.len()),
        );
    }
}

#[test]
fn what_cannot_be_determinized_is_refused() {
    let mut script = Script::new("semiring tropical");
    script.expect_error(r#"determinize(("a" @ 1)* · "b" + ("a" @ 2)* · "c")"#, "determin");
    script.expect_error(r#"determinize("a":"b" + "a":"c")"#, "output");
    script.expect_error(r#"determinize(("a":"x")* · "b" + ("a":"y")* · "c")"#, "determin");
    script.expect(r#"minimize(("a" @ 1e-9) + ("b" @ 2e-9))("b")"#, "2e-9");
}

#[test]
fn cycles_are_compared_exactly() {
    let mut script = Script::new("semiring exact real");
    script.expect(r#"equivalent(("a" @ 1/2)* · ("a" @ 1/2)*, (("a" @ 1) + ("aa" @ -1/4))*)"#, true);
    script.expect(r#"counterexample("a"*, "a"* + ("a"{7} @ 1e-40))"#, r#"["aaaaaaa"]"#);
}

#[test]
fn files_read_back() {
    let random = &mut Rng::with_seed(4);
    let folder = Folder::new();
    let strings = list(all_strings("ab ", 2).iter().map(|x| format!("{x:?}")));
    let weights = format!(
        "semiring tropical\nlet weights(X) = [[X(x, y) for x in {strings}] for y in {strings}]"
    );
    for (file, dialect) in
        [("t.fst", None), ("t.att", Some("openfst")), ("t.att", Some("hfst"))].repeat(5)
    {
        let class = if dialect == Some("hfst") { "re\"[^a]\"" } else { "re\"[b ]\"" };
        let machine =
            acyclic(random, Ring::Tropical, &["\"a\":\" \"", "\"b\":ε", "ε", class, "ε:\"ab\""]);
        // Quarters are exact in OpenFst's single precision.
        let code =
            format!("{weights}\nlet T = {}", machine.replace("/3", "/4").replace("/5", "/4"));
        let flags = dialect.into_iter().flat_map(|dialect| ["--dialect", dialect]);
        folder
            .write("t.wfst", &code)
            .run(&["compile", "t.wfst", "-o", file].into_iter().chain(flags).collect::<Vec<_>>());
        let mut script = Script::new(&code);
        let wanted = script.run("weights(T)");
        script.expect(&format!("weights(load({:?}))", folder.path(file)), wanted);
    }
    let whole = folder.read("t.fst");
    // The middle of the file is its symbol tables, whose entries are all alike.
    for length in (4..200).chain(whole.len() - 200..whole.len()).step_by(7) {
        let path = folder.write("cut.fst", &whole[..length]).path("cut.fst");
        Script::new("").expect_error(&format!("load({path:?})"), "truncated or damaged");
    }
}

#[test]
fn string_maps() {
    let folder = Folder::new();
    let path = folder
        .write("map.tsv", "St\tStreet\t0.25\n\nSt\tSaint\t0.5\nRd\tRoad\nWay\n")
        .path("map.tsv");
    let mut script = Script::new(&format!("semiring exact real\nlet M = load({path:?})"));
    script.expect(r#"print M("St", "Saint"), M("Rd", "Road"), M("Way", "Way")"#, "1/2 1 1");
    script.expect("total(M)", q(11, 4));
}

/// The listed bigram `a b` is worse than its back-off, and must be used all the same.
#[test]
fn back_off_is_exact() {
    let folder = Folder::new();
    let model = "\\data\\\nngram 1=4\nngram 2=2\n\n\\1-grams:\n-99\t<s>\t-0.5\n-0.4\ta\t-0.25\n-0.6\tb\n-0.7\t</s>\n\n\
                 \\2-grams:\n-0.1\t<s> a\n-3\ta b\n\n\\end\\\n";
    let path = folder.write("lm.arpa", model).path("lm.arpa");
    for semiring in ["real", "viterbi"] {
        let mut script = Script::new(&format!("semiring {semiring}\nlet G = load({path:?})"));
        script.expect_near("G('a b')", 10_f64.powf(-0.1 - 3.0 - 0.7));
        script.expect_near("G('b a a')", 10_f64.powf(-0.5 - 0.6 - 0.4 - 0.25 - 0.4 - 0.25 - 0.7));
        script.expect("G('a c')", 0);
    }
    let open = model.replace("b\n", "<unk>\n");
    let mut script = Script::new(&format!(
        "let G = load({:?})",
        folder.write("open.arpa", open).path("open.arpa")
    ));
    for word in ["other", "<unk>"] {
        script.expect_near(&format!("G('a {word}')"), 10_f64.powf(-0.1 - 3.0 - 0.7));
        script.expect_near(
            &format!("G('{word} a a')"),
            10_f64.powf(-0.5 - 0.6 - 0.4 - 0.25 - 0.4 - 0.25 - 0.7),
        );
    }
    script.expect("output(best('a other' ∘ G))", "a other");
}

#[test]
fn odd_symbols_read_back() {
    let folder = Folder::new();
    for (machine, pair) in [
        ("upper", r#""K", "K""#),
        (r#""a":"\u{a0}""#, r#""a", "\u{a0}""#),
        ("'10':'0'", "'10', '0'"),
        ("'pi':'3.14'", "'pi', '3.14'"),
        ("digit", "'0', '0'"),
    ] {
        folder.run(&["compile", machine, "-o", "t.att"]);
        Script::new("").expect(&format!("load({:?})({pair})", folder.path("t.att")), 1);
    }
}

#[test]
fn many_paths_do_not_stall_determinization() {
    let mut script = Script::new("");
    script.expect(r#"determinize((ε:"x" + ε:"x"){30} · "a")("a", "x"{30} · "a")"#, 1 << 30);
    script.expect_error(r#"determinize("a"* · "a"*)"#, "ever more paths");
    script.expect(r#"minimize(Σ* · "ab" · Σ*)("xabab")"#, 2);
}
