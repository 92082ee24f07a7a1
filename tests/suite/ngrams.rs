//! Back-off models: their estimate against its definition, and every operation against the
//! ordinary machine that lists each word after each history.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use num_traits::{One, Zero};

use crate::support::{Folder, Q, Ring, Script, all_strings, q, random_string, root};

/// The interpolated modified Kneser–Ney model of some strings, in which `^` and `$` are the ends.
struct KneserNey {
    order: usize,
    counts: BTreeMap<String, i64>,
}

impl KneserNey {
    fn new(sentences: &[String], order: usize) -> Self {
        let mut raw = BTreeMap::new();
        for sentence in sentences {
            let marked = format!("^{sentence}$");
            for end in 2..=marked.len() {
                for start in end.saturating_sub(order)..end {
                    *raw.entry(marked[start..end].to_owned()).or_insert(0) += 1;
                }
            }
        }
        let mut counts = raw.clone();
        for (gram, count) in &mut counts {
            if gram.len() < order && !gram.starts_with('^') {
                *count = raw.keys().filter(|longer| longer[1..] == **gram).count() as i64;
            }
        }
        Self { order, counts }
    }

    /// Returns the discounts of the counts from zero to three, if the text settles them.
    fn estimated(&self, length: usize) -> Option<Vec<Q>> {
        let tally = |count| {
            self.counts.iter().filter(|(gram, own)| gram.len() == length && **own == count).count()
                as i64
        };
        if (1..=3).any(|count| tally(count) == 0) {
            return None;
        }
        let share = q(tally(1), tally(1) + 2 * tally(2));
        let discount =
            |count| q(count, 1) - &share * q((count + 1) * tally(count + 1), tally(count));
        let all = vec![Q::zero(), discount(1), discount(2), discount(3)];
        all[1..].iter().all(|own| *own > Q::zero()).then_some(all)
    }

    fn probability(&self, history: &str, word: char) -> Q {
        let lower = match history.get(1..) {
            Some(shorter) => self.probability(shorter, word),
            None => q(1, 1 + self.counts.keys().filter(|gram| gram.len() == 1).count() as i64),
        };
        let length = history.len() + 1;
        let discounts = self.estimated(length).unwrap_or((0..4).map(|count| q(count, 2)).collect());
        let mut total = 0;
        let mut weight = Q::zero();
        for (gram, &count) in &self.counts {
            if gram.len() == length && gram.starts_with(history) {
                let discount = &discounts[count.min(3) as usize];
                total += count;
                weight += discount * &lower;
                if gram.ends_with(word) {
                    weight += q(count, 1) - discount;
                }
            }
        }
        if total == 0 { lower } else { weight / q(total, 1) }
    }

    fn weigh(&self, sentence: &str) -> Q {
        let marked = format!("^{sentence}$");
        let step = |(at, word): (usize, char)| {
            self.probability(&marked[(at + 1).saturating_sub(self.order)..at], word)
        };
        marked.char_indices().skip(1).map(step).product()
    }

    /// Writes the machine with a transition for each history and word. `?` is the unknown word.
    fn expansion(&self, words: &str) -> String {
        let shortened =
            |history: String| history[(history.len() + 1).saturating_sub(self.order)..].to_owned();
        let mut histories = vec![shortened("^".into())];
        let mut lines = vec!["start 0".to_owned()];
        let mut state = 0;
        while let Some(history) = histories.get(state).cloned() {
            lines.push(format!("final {state} @ {}", self.probability(&history, '$')));
            for word in words.chars().chain(['?']) {
                let longer = shortened(format!("{history}{word}"));
                if !histories.contains(&longer) {
                    histories.push(longer.clone());
                }
                let next = histories.iter().position(|own| *own == longer).unwrap();
                let name = if word == '?' { "<unk>".into() } else { word.to_string() };
                lines.push(format!(
                    "{state} -> {next} '{name}' @ {}",
                    self.probability(&history, word)
                ));
            }
            state += 1;
        }
        format!("transducer {{\n{}\n}}", lines.join("\n"))
    }
}

#[test]
fn an_estimate_follows_the_definition() {
    let mut settled = 0;
    for seed in 0..8 {
        let mut random = Rng::with_seed(seed);
        let sentences: Vec<String> =
            (0..25).map(|_| random_string(&mut random, "aaabbcde", 0..7)).collect();
        let order = 1 + seed as usize % 4;
        let model = KneserNey::new(&sentences, order);
        settled += (1..=order).filter(|&length| model.estimated(length).is_some()).count();
        let mut script =
            Script::new(&format!("semiring exact real\nlet G = ngrams({sentences:?}, {order})"));
        for _ in 0..6 {
            let sentence = random_string(&mut random, "aabcz", 0..6);
            script.expect(&format!("G({sentence:?})"), model.weigh(&sentence));
        }
    }
    assert!(settled >= 4, "{settled}");
}

#[test]
fn a_model_agrees_with_its_expansion_under_every_operation() {
    let queries = [
        "total(X)",
        "total(X^2)",
        "total(((\"a\" @ 1/2) + \"bc\")* ∩ X)",
        "total((\"x\":\"ab\" + \"y\":\"c\" + (ε:\"a\" @ 1/3))* ∘ X)",
        "total(X ∘ (\"a\":\"x\" + \"b\":ε)*)",
        "total(X ∩ X)",
        "total(X ∩ ngrams([\"abb\", \"ba\"], 2) ∩ re\"[a-c]*\")",
        "[weight(d) for d in best(X ∩ ngrams([\"abc\", \"cca\"], 4), 9)]",
        "total(\"ab\" ∘ X ∘ reciprocal(X))",
        "[(X + 2 · X)(\"ab\"), (X · X)(\"abc\"), reverse(X)(\"cab\"), (X \\ \"a\")(\"a\")]",
        "[rmepsilon(X)(\"abc\"), push(X)(\"abc\"), minimize(X)(\"abc\")]",
        "[weight(d) for d in best(X, 12)]",
        "[weight(d) for d in best_outputs(X, 12)]",
        "[prune(X, 1/20)(text(output(d))) == weight(d) for d in best(X, 2)]",
        "total(grammar { start s; s -> S(\"a\", t) @ 1/2; t -> \"b\"; t -> T(\"c\", \"a\") } ▷ yields(X))",
        "spectrum(1)(re\"[ab]{0,2}\" ∩ X, \"aab\")",
    ];
    for seed in 0..6 {
        let mut random = Rng::with_seed(seed);
        let mut sentences: Vec<String> =
            (0..4).map(|_| random_string(&mut random, "abc", 0..4)).collect();
        sentences.push("cab".into());
        let order = 1 + seed as usize % 3;
        let ring = if seed < 3 { Ring::Real } else { Ring::Viterbi };
        let expansion = KneserNey::new(&sentences, order).expansion("abc");
        let mut script = Script::new(&format!(
            "{}\nlet G = ngrams({sentences:?}, {order})\nlet E = {expansion}",
            ring.statement()
        ));
        for query in queries {
            let wanted = script.run(&query.replace('X', "E"));
            script.expect(&query.replace('X', "G"), wanted.trim_end());
        }
        script.expect("unique([E(output(d)) == weight(d) for d in sample(G, 20, 1)])", "[true]");
        if ring == Ring::Real {
            script.expect("total(G)", Q::one());
        }
    }
}

#[test]
fn a_model_goes_through_arpa_and_back() {
    let folder = Folder::new();
    folder.write("text.txt", "to be or not to be\nnot to see\nto see or to be\n");
    folder.run(&["compile", "tokens words; let G = ngrams(lines(\"text.txt\"), 3)", "-o", "g.wfm"]);
    folder.run(&["compile", "g.wfm", "-o", "g.arpa"]);
    let [model, text] = ["g.wfm", "g.arpa"].map(|name| folder.path(name));
    let mut script = Script::new(&format!("let G = load({model:?})\nlet A = load({text:?})"));
    script.expect(
        "[abs(G(x) / A(x) - 1) < 1e-5 for x in ['to be', 'or else', 'see to be or']]",
        "[true, true, true]",
    );
}

/// Version 1 held a model as a composition, which no back-off function takes.
#[test]
fn released_models_are_back_off_models() {
    let path = |name: &str| root().join("tests/models").join(name);
    let mut script = Script::new("semiring tropical");
    for (name, version) in [("ngrams", 1), ("ngrams", 2), ("unigrams", 1)] {
        script.run(&format!("let G = load({:?})", path(&format!("{name}.arpa"))));
        script.run(&format!("let M = load({:?})", path(&format!("{name}.v{version}.wfm"))));
        for letters in all_strings("tbnx", 4) {
            let word = |letter| ["to", "be", "not", "other"]["tbnx".find(letter).unwrap()];
            let sentence = letters.chars().map(word).collect::<Vec<_>>().join(" ");
            script.expect(&format!("M('{sentence}') ≈ G('{sentence}')"), true);
        }
        script.expect("equivalent(domain(backoff(M, '#0')), domain(backoff(G, '#0')))", true);
    }
}

#[test]
fn a_recognition_graph_can_be_determinized() {
    let folder = Folder::new();
    let dictionary =
        ";;; comment\nto T UW\ntwo  T UW # a number\nto(2)\tT AH\ntune 0.5 T UW N\nnew N UW\n";
    let path = folder.write("words.dict", dictionary).path("words.dict");
    let mut script = Script::new(&format!(
        "let D = load({path:?})
         let G = ngrams(['to tune', 'two new', 'to two'], 2)
         let graph = lexicon(D) ∘ backoff(G, '#0')
         let small = minimize(determinize(graph))"
    ));
    script.expect("[D('to', 'T AH'), D('tune', 'T UW N'), len(paths(D))]", "[1, 0.5, 5]");
    script.expect(
        "unique([small(input(d), output(d)) ≈ weight(d) for d in best(graph, 50)])",
        "[true]",
    );
    script.expect_error("determinize((D⁻¹)*)", "outputs");
    let path = folder.write("p.dict", "a 1 AH\nb 1e-1 2 IY\nc 0.5 1.0 1.0 S IY\n").path("p.dict");
    script.expect(
        &format!("[weight(d) for d in paths(load({path:?}) ▷ ('AH' + '2 IY' + 'S IY'))]"),
        "[1, 0.5, 0.1]",
    );
    let path = folder.write("bad.dict", "to T UW\ntwo\n").path("bad.dict");
    script.expect_error(&format!("load({path:?})"), "bad.dict:2: `two` has no phones");
}

const ARCHIVE: &str = "first \n0\t1\t1\t0.5,0.25,3_4\n0\t1\t2\t1,0,\n1\t2\t0\n2\t0.125,0,7\n\n\
                       second \n5 6 9 2 1,1\n6 7 9 3\n7\n\n";

#[test]
fn kaldi_lattices_are_data_and_input() {
    let folder = Folder::new();
    folder.write("lat.txt", ARCHIVE).write("words.txt", "<eps> 0\nto 1\ntwo 2\nbe 3\n");
    let machine = "semiring tropical; let T = (('to':'TO' @ 1) + 'two' + 'be')*";
    let apply = |more: &[&str]| {
        folder
            .run(&[&["apply", machine, "lat.txt", "--lattice-symbols", "words.txt"], more].concat())
    };
    assert_eq!(apply(&[]), "first\ttwo\nsecond\ttwo be\n");
    assert_eq!(apply(&["-k", "2"]), "first\t1.125\ttwo\nfirst\t1.875\tTO\nsecond\t2\ttwo be\n");

    let mut script = Script::new(&format!("let xs = sequences({:?})", folder.path("lat.txt")));
    script.expect_near("spectrum(1)(xs[0], xs[1])", (-1.125_f64 - 2.0).exp());
    folder.write("odd.txt", format!("empty \n\ndead \n0 1 1\n1 Infinity,Infinity,\n\n{ARCHIVE}"));
    let odd = folder.run(&["apply", "semiring tropical; Σ*", "odd.txt"]);
    assert_eq!(odd, "empty\t\ndead\t\nfirst\t1\nsecond\t2 3\n");
    folder.write("numbers.txt", "42\n10 1,000\n");
    assert_eq!(folder.run(&["apply", "Σ*", "numbers.txt"]), "42\n10 1,000\n");
    folder.write("joined.lat", "100 \n0 1 1\n1\n101 \n0 1 2\n1\n");
    folder.fails(&["gram", "spectrum(1)", "joined.lat"], 1, "joined.lat:4");
    folder.write("cut.lat", &ARCHIVE[..ARCHIVE.len() - 4]);
    folder.fails(&["gram", "spectrum(1)", "cut.lat"], 1, "`second` has no final state");
    folder.write("bad.lat", ARCHIVE.replace("1,0,", "1,x,"));
    folder.fails(&["gram", "spectrum(1)", "bad.lat"], 1, "bad.lat:3");
}

#[test]
fn a_beam_may_miss_the_best_output_but_not_all() {
    let mut script = Script::new(
        "semiring tropical
         let T = (\"a\":\"y\") · (\"b\":ε @ 9) + (\"a\":\"x\" @ 5) · (\"b\":ε + \"c\":ε)",
    );
    for input in ["\"ab\"", "\"ab\" + \"zz\""] {
        script.expect(&format!("[apply(T, {input}, beam = n) for n in [1, 2]]"), r#"["y", "x"]"#);
    }
    script.expect("apply(T, [\"ac\", \"ac\" + \"zz\"], beam = 1)", r#"["x", "x"]"#);
    script.expect_error("apply(T, \"ab\", beam = 0)", "at least one path");
}

#[test]
fn alignments_are_the_best_paths_in_pieces() {
    let mut random = Rng::with_seed(4);
    let mut aligned = 0;
    for _ in 0..10 {
        let mut units = BTreeSet::new();
        for _ in 0..12 {
            units.insert((
                random_string(&mut random, "ab", 1..3),
                random_string(&mut random, "xy", 0..3),
            ));
        }
        let terms: Vec<String> = units
            .iter()
            .map(|(from, to)| format!("({from:?}:{to:?} @ {})", random.u8(1..30)))
            .collect();
        let mut script = Script::new(&format!("semiring tropical\nlet U = {}", terms.join(" + ")));
        for _ in 0..8 {
            let pair =
                [random_string(&mut random, "ab", 1..6), random_string(&mut random, "xy", 0..6)];
            let wanted = script.run(&format!("(U*)({:?}, {:?})", pair[0], pair[1]));
            script.run(&format!(
                "let pieces = alignments(U*, [{pair:?}], otherwise = [[\"z\", \"z\"]])[0]"
            ));
            script.expect("sum([U(x, y) for [x, y] in pieces])", wanted.trim_end());
            aligned += usize::from(wanted.trim_end() != "inf");
        }
    }
    assert!(aligned > 20, "{aligned}");
}

/// The rules reorder, insert and drop words, and in half of the grammars they form cycles.
#[test]
fn an_unbounded_beam_is_exact_search() {
    let folder = Folder::new();
    folder.write("in.txt", "p\nq p\np q q\n");
    let mut narrow_misses = 0;
    for seed in 0..8 {
        let mut random = Rng::with_seed(seed);
        let text: Vec<String> = (0..12).map(|_| random_string(&mut random, "abc", 0..6)).collect();
        let mut rules = vec![
            "s(S(x1, x2)) -> S(s(x1), t(x2))",
            "s(S(x1, x2)) -> S(t(x2), \"a\", s(x1))",
            "t(T(x1, \"q\")) -> T(\"c\", s(x1))",
            "s(\"p\") -> \"a\"",
            "s(\"p\") -> S(\"b\", \"c\")",
            "s(\"q\") -> \"z\"",
            "t(\"p\") -> ε",
            "t(\"q\") -> \"b\"",
            "t(\"q\") -> T(\"c\", \"a\", \"b\")",
        ];
        if seed % 2 == 1 {
            rules.extend(["s(U(x1)) -> U(t(x1), \"b\")", "t(U(x1)) -> U(s(x1))"]);
        }
        let rules: Vec<String> =
            rules.iter().map(|rule| format!("{rule} @ {}/20", random.u8(1..20))).collect();
        let order = 1 + seed / 2 % 3;
        let spec = format!(
            "semiring exact viterbi; let M = wtt {{ start s; {} }} ▷ yields(ngrams({text:?}, {order}))",
            rules.join("; ")
        );
        let weights = |more: &[&str]| -> Vec<String> {
            let output = folder.run(&[&["translate", &spec, "in.txt", "-k", "6"], more].concat());
            output.lines().map(|line| line.rsplit_once('\t').unwrap().0.to_owned()).collect()
        };
        let exact = weights(&[]);
        assert!(exact.len() >= 8, "{exact:?}");
        assert_eq!(weights(&["--beam", "1000000"]), exact, "{spec}");
        narrow_misses += usize::from(weights(&["--beam", "1"]) != exact);
    }
    assert_eq!(narrow_misses, 8);
}

#[test]
fn no_part_of_a_word_or_its_probability_becomes_a_phone() {
    let folder = Folder::new();
    let query = ["eval", r#"let D = load("a.dict"); [D('be', 'B IY'), D('to', 'T UW')]"#];
    folder.write("a.dict", "to 0.5\tT UW\nbe 1 B IY\t# common\na AH\t# weak\n");
    assert_eq!(folder.run(&query), "[1, 0.5]\n");
    folder.write("a.dict", "to\tT UW\nnew york\tN UW Y\n").fails(
        &query,
        1,
        "`new york` has a space",
    );
    folder.write("a.dict", "to 0,5 T UW\n").fails(&query, 1, "decimal comma");
}
