//! Rewrite rules against a plain scan of the string, and the library's tools for text.

use std::collections::BTreeMap;

use fastrand::Rng;
use num_traits::{One, Zero};

use crate::support::{Folder, Q, Script, all_strings, q, random_string};

/// In a context, `<` and `>` are the ends of the string.
#[derive(Clone)]
struct Rule {
    patterns: Vec<String>,
    replacement: String,
    contexts: Vec<[Vec<String>; 2]>,
    optional: bool,
    weight: Q,
}

fn reversed(text: &str) -> String {
    text.chars()
        .rev()
        .map(|c| {
            if c == '<' {
                '>'
            } else if c == '>' {
                '<'
            } else {
                c
            }
        })
        .collect()
}

/// Two short strings, which may stand at an end, or else a bounded repeat between two strings.
fn random_set(random: &mut Rng, shortest: usize, [before, after]: [&str; 2]) -> Vec<String> {
    if random.u8(..4) == 0 {
        let first = random_string(random, "ab", shortest..2);
        let last = random_string(random, "ab", 0..2);
        let least = random.usize(..3);
        let middles = all_strings("ab", 3).into_iter().filter(|middle| middle.len() >= least);
        return middles.map(|middle| format!("{first}{middle}{last}")).collect();
    }
    let one = |_| {
        let text = random_string(random, "ab", shortest..3);
        if random.u8(..5) == 0 { format!("{before}{text}{after}") } else { text }
    };
    (0..2).map(one).collect()
}

impl Rule {
    fn random(random: &mut Rng) -> Self {
        let patterns = match random.u8(..8) {
            0 | 1 => vec![String::new()],
            2 => random_set(random, 0, ["", ""]),
            _ => random_set(random, 1, ["", ""]),
        };
        let contexts = (0..random.usize(1..4))
            .map(|_| [random_set(random, 0, ["<", ""]), random_set(random, 0, ["", ">"])])
            .collect();
        let replacement = random_string(random, "ab", 0..3);
        let optional = random.u8(..3) == 0;
        Self { patterns, replacement, contexts, optional, weight: q(random.i64(1..5), 3) }
    }

    fn code(&self) -> String {
        let one = |text: &String| {
            format!("{text:?}").replace("\"<", "BOS · \"").replace(">\"", "\" · EOS")
        };
        let set = |set: &[String]| set.iter().map(one).collect::<Vec<_>>().join(" + ");
        let context = |[left, right]: &[Vec<String>; 2]| format!("{} _ {}", set(left), set(right));
        let contexts = self.contexts.iter().map(context).collect::<Vec<_>>().join(", ");
        let arrow = if self.optional { "->?" } else { "->" };
        let patterns = set(&self.patterns);
        format!("{patterns} {arrow} {:?} @ {} when {contexts}", self.replacement, self.weight)
    }

    fn reversed(&self) -> Self {
        let set = |set: &[String]| set.iter().map(|text| reversed(text)).collect();
        Self {
            patterns: set(&self.patterns),
            contexts: self.contexts.iter().map(|[left, right]| [set(right), set(left)]).collect(),
            replacement: reversed(&self.replacement),
            ..self.clone()
        }
    }

    fn is_insertion(&self) -> bool {
        self.patterns.iter().all(String::is_empty)
    }

    fn matches(&self, before: &str, text: &str, after: &str) -> bool {
        let holds = |[left, right]: &[Vec<String>; 2]| {
            left.iter().any(|side| format!("<{before}").ends_with(side))
                && right.iter().any(|side| format!("{after}>").starts_with(side))
        };
        self.patterns.iter().any(|pattern| pattern == text) && self.contexts.iter().any(holds)
    }
}

/// What a scan does next at a position.
#[derive(Clone, Copy, PartialEq)]
enum Turn {
    Insert { is_after_match: bool },
    Replace { is_after_match: bool },
    Copy,
}

/// The weight of each output when all the rules go over the input once, from the left.
fn scan(rules: &[Rule], input: &str, left_sees_output: bool, way: &str) -> BTreeMap<String, Q> {
    let mut results = BTreeMap::new();
    let mut pending = vec![(0, Turn::Insert { is_after_match: false }, String::new(), Q::one())];
    while let Some((at, turn, output, weight)) = pending.pop() {
        let (ends, next_turn) = match turn {
            Turn::Insert { is_after_match } => (at..=at, Turn::Replace { is_after_match }),
            Turn::Replace { is_after_match } => {
                (at + usize::from(is_after_match)..=input.len(), Turn::Copy)
            }
            Turn::Copy if at == input.len() => {
                *results.entry(output).or_insert_with(Q::zero) += weight;
                continue;
            }
            Turn::Copy => {
                let turn = Turn::Insert { is_after_match: false };
                pending.push((at + 1, turn, output + &input[at..=at], weight));
                continue;
            }
        };
        let before = if left_sees_output { &output } else { &input[..at] };
        let matches: Vec<_> = rules
            .iter()
            .filter(|rule| rule.is_insertion() == matches!(turn, Turn::Insert { .. }))
            .flat_map(|rule| ends.clone().map(move |end| (rule, end)))
            .filter(|&(rule, end)| rule.matches(before, &input[at..end], &input[end..]))
            .collect();
        if matches.iter().all(|(rule, _)| rule.optional) {
            pending.push((at, next_turn, output.clone(), weight.clone()));
        }
        for &(rule, end) in &matches {
            let beats = |&(_, other): &(&Rule, usize)| {
                (way == "longest" && other > end) || (way == "shortest" && other < end)
            };
            if !matches.iter().any(beats) {
                let turn =
                    if end == at { next_turn } else { Turn::Insert { is_after_match: true } };
                pending.push((
                    end,
                    turn,
                    output.clone() + &rule.replacement,
                    &weight * &rule.weight,
                ));
            }
        }
    }
    results
}

#[test]
fn rules_agree_with_a_scan() {
    let random = &mut Rng::with_seed(1);
    for _ in 0..200 {
        let mut rules: Vec<Rule> = (0..random.usize(1..4)).map(|_| Rule::random(random)).collect();
        // Rules with the same contexts are compiled as one.
        if let [first, .., last] = &mut rules[..]
            && random.bool()
        {
            last.contexts = first.contexts.clone();
        }
        let direction = ["ltr", "rtl", "simultaneous"][random.usize(..3)];
        let way = ["", "longest", "shortest"][random.usize(..3)];
        let block = rules.iter().map(Rule::code).collect::<Vec<_>>().join("\n");
        let mut script = Script::new(&format!(
            "semiring exact real\nlet R = rewrite {direction} parallel {way} {{\n{block}\n}}"
        ));
        for _ in 0..8 {
            let input = random_string(random, "aaabbbx", 0..7);
            let outputs = if direction == "rtl" {
                let rules: Vec<Rule> = rules.iter().map(Rule::reversed).collect();
                let outputs = scan(&rules, &reversed(&input), true, way);
                outputs.into_iter().map(|(output, weight)| (reversed(&output), weight)).collect()
            } else {
                scan(&rules, &input, direction == "ltr", way)
            };
            script.expect(&format!("total({input:?} ∘ R)"), outputs.values().sum::<Q>());
            for (output, weight) in outputs.iter().take(5) {
                script.expect(&format!("R({input:?}, {output:?})"), weight);
            }
        }
    }
}

#[test]
fn a_bounded_repeat_makes_few_states() {
    let mut script = Script::new(r#"let p = re"[ab]"; let one(x, R) = strings(range(x ∘ R))"#);
    let run = |count| "b".repeat(count);
    for (rule, matched) in [
        (r#"longest { ("a":"x") · p{0,40} · "c" }"#, "x…c"),
        (r#"shortest { ("a":"x") · p{12,40} · "c" }"#, "x…c"),
        (r#"rtl { ("a":"x") · p{0,40} · "c" }"#, "x…c"),
        (r#"{ "a" -> "x" when _ p{12,40} · "c" }"#, "x…c"),
        (r#"{ "c" -> "x" when "a" · p{12,40} _ }"#, "a…x"),
    ] {
        script.run(&format!("let R = rewrite {rule}"));
        script.expect("states(R) < 20000", true);
        let within = format!("a{}c", run(40));
        script.expect(
            &format!("one({within:?}, R)"),
            format!("[{:?}]", matched.replace('…', &run(40))),
        );
        let beyond = format!("a{}c", run(41));
        script.expect(&format!("one({beyond:?}, R)"), format!("[{beyond:?}]"));
    }
}

#[test]
fn insertions_cascades_and_words() {
    let mut script = Script::new("let all(x, R) = [output(d) for d in best(x ∘ R, 9)]");
    script.expect(r#"all("ab", rewrite { ε -> "-" })"#, r#"["-a-b-"]"#);
    script.expect(r#"all("ab", rewrite { ε -> "!" when _ EOS })"#, r#"["ab!"]"#);
    script.expect(r#"all("ab", rewrite { "a" -> "b"; "b" -> "c" })"#, r#"["cc"]"#);
    script.expect(r#"all("aé", rewrite { Σ -> "x" when Σ _ })"#, r#"["ax"]"#);
    script.expect(
        "output(best('a big apple a apple' ∘ rewrite { 'a' -> 'an' when _ 'apple' }))",
        "a big apple an apple",
    );
    script.expect_error(r#"rewrite { BOS -> "x" }"#, "only stand in a context");
    script.expect(r#"all("aa", rewrite parallel { ε -> "x"; "a" -> "b" })"#, r#"["xbxbx"]"#);
    script.expect(r#"all("cac", rewrite { "a" -> "o" when "c" _, _ "c" })"#, r#"["coc"]"#);
    script.expect_error(r#"rewrite longest shortest { "a" -> "x" }"#, "not both");
    script.expect_error(r#"rewrite rtl ltr { "a" -> "x" }"#, "only one direction");
}

#[test]
fn edits_give_the_levenshtein_distance() {
    fn distance(x: &[u8], y: &[u8]) -> usize {
        let ([a, xs @ ..], [b, ys @ ..]) = (x, y) else { return x.len() + y.len() };
        (distance(xs, ys) + usize::from(a != b)).min(distance(xs, y) + 1).min(distance(x, ys) + 1)
    }
    let mut script = Script::new(
        "semiring tropical\nlet E = edits(Σ, 1, 1, 1)\nlet F = edits(re\"[a-c]\", 1, 1, 1)",
    );
    let random = &mut Rng::with_seed(2);
    for x in all_strings("abc", 3) {
        let y = random_string(random, "abc", 0..6);
        let wanted = distance(x.as_bytes(), y.as_bytes());
        script.expect(
            &format!("print E({x:?}, {y:?}), F({x:?}, {y:?})"),
            format!("{wanted} {wanted}"),
        );
    }
}

#[test]
fn priorities_cases_and_numbers() {
    let mut script = Script::new("let all(x, R) = [output(d) for d in best(x ∘ R, 9)]");
    script.run(r#"let P = prefer("go":"went", Σ* · (ε:"ed")); let L = lenient("a":("b" + "c") + "x":"y", "c")"#);
    script.expect(r#"print all("go", P), all("walk", P)"#, r#"["went"] ["walked"]"#);
    script.expect(r#"print all("a", L), all("x", L)"#, r#"["c"] ["y"]"#);
    script.expect(
        r#"print all("Straße 1", to_upper*), all("ÉA", to_lower*)"#,
        r#"["STRASSE 1"] ["éa"]"#,
    );
    script.expect(r#"all("1000017", spell_number)"#, r#"["one million seventeen"]"#);
    script.expect(r#"all("two hundred forty thousand five", spell_number⁻¹)"#, r#"["240005"]"#);
    script.expect("total(digit{1,6} ∘ spell_number)", 1_000_000);
}

/// `apply` has a search of its own, which must agree with `best`.
#[test]
fn apply_agrees_with_best() {
    let random = &mut Rng::with_seed(3);
    let folder = Folder::new();
    for _ in 0..25 {
        let block = (0..3).map(|_| Rule::random(random).code()).collect::<Vec<_>>().join("\n");
        let code = format!("semiring exact viterbi\nlet R = rewrite {{\n{block}\n}}");
        let inputs: Vec<String> = (0..10).map(|_| random_string(random, "aabbx", 1..9)).collect();
        folder.write("r.wfst", &code).write("in.txt", inputs.join("\n"));
        let mut script = Script::new(&code);
        let printed = folder.run(&["apply", "r.wfst", "in.txt", "-k", "1"]);
        assert_eq!(printed.lines().count(), inputs.len());
        for (input, line) in inputs.iter().zip(printed.lines()) {
            let fields: Vec<&str> = line.split('\t').collect();
            script.expect(&format!("weight(best({input:?} ∘ R))"), fields[1]);
            script.expect(&format!("R({input:?}, {:?})", fields[2]), fields[1]);
        }
    }
}

#[test]
fn apply_says_where_a_line_got_stuck() {
    let folder = Folder::new();
    let outcome = folder.write("in.txt", "ab\nabxb\nb\n").attempt(&[
        "apply",
        r#"("a":"b" + "b")*"#,
        "in.txt",
    ]);
    assert_eq!(outcome.output, "bb\n\nb\n");
    assert!(outcome.errors.contains("stuck at symbol 3, `x`, after `ab`"), "{}", outcome.errors);
}

/// A large word list makes `apply` search within a growing bound.
#[test]
fn a_bounded_search_finds_the_nearest_word() {
    let random = &mut Rng::with_seed(4);
    let folder = Folder::new();
    let mut lines = |count, lengths: std::ops::Range<usize>| {
        (0..count).map(|_| random_string(random, "abcdéf", lengths.clone())).collect::<Vec<_>>()
    };
    let words = lines(3000, 3..11);
    let inputs = lines(30, 1..9);
    let path = folder
        .write("words.txt", words.join("\n"))
        .write("in.txt", inputs.join("\n"))
        .path("words.txt");
    let code = format!("semiring tropical\nlet C = edits(Σ, 1, 0.75, 1.5) ∘ load({path:?})");
    let printed = folder.write("c.wfst", &code).run(&["apply", "c.wfst", "in.txt", "-k", "1"]);
    let mut script = Script::new(&code);
    assert_eq!(printed.lines().count(), inputs.len());
    for (input, line) in inputs.iter().zip(printed.lines()) {
        let fields: Vec<&str> = line.split('\t').collect();
        script.expect(
            &format!("print total({input:?} ∘ C), C({input:?}, {:?})", fields[2]),
            [fields[1]; 2].join(" "),
        );
    }
}
