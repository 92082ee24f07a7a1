//! An answer depends on its inputs, and not on what the process has done before.

use fastrand::Rng;

use crate::support::{Folder, Script};

#[test]
fn words_and_classes_met_earlier_change_no_answer() {
    let folder = Folder::new();
    let mut random = Rng::with_seed(1);
    let mut words: Vec<String> = (0..40).map(|at| format!("'w{at}'")).collect();
    let queries = format!(
        "let A = sum([w @ 0.1 for w in [{}]]) + ((Σ \\ 'w1') ∩ re\"[^x]\" ∩ 'w2')
         let B = re\"[^a]\":'first' + re\"[^b]\":'second'
         let G = grammar {{ start s; s -> S(n, n); n -> \"w3\"; n -> \"w4\"; n -> \"w5\" }}
         print best(A · A, 5), sample(A, 9, 1), paths(minimize(A)), total(A{{3}}), best(\"c\" ∘ minimize(B))
         print best(G ∩ yields(A*), 4), sample(G, 4, 2), features(spectrum(1), 'w7 w8 w9'), draw(minimize(A), \"dot\")",
        words.join(", ")
    );
    let alone = folder.run(&["eval", &queries]);
    for _ in 0..3 {
        random.shuffle(&mut words);
        let before = format!("let earlier = [{}, states(re\"[^b]\"), 'second']", words.join(", "));
        assert_eq!(folder.run(&["eval", &format!("{before}\n{queries}")]), alone);
    }
}

#[test]
fn a_machine_that_was_built_before_gives_the_same_answers() {
    let definition = "let X = ((\"a\" + \"b\" @ 0.3):(\"a\" + \"ab\" @ 0.7))* ∘ rewrite { \"a\" ->? \"c\" @ 0.1 } ∘ (Σ + Σ:ε)*";
    let queries = "print X, X(\"abab\", \"cab\"), states(optimize(X)), best(\"abab\" ∘ optimize(X), 3), states(X)";
    let mut used = Script::new(definition);
    used.run("states(X)");
    used.expect(queries, Script::new(definition).run(queries));
}

#[test]
fn a_long_cascade_of_word_rules_gives_what_each_line_gives_alone() {
    let folder = Folder::new();
    let mut random = Rng::with_seed(2);
    let mut word = || format!("w{}", random.usize(..60));
    let mut rules = String::new();
    for at in 0..200 {
        let arrow = if at == 150 { "->?" } else { "->" };
        rules +=
            &format!("'{}' {arrow} '{}' @ {} when _ '{}'\n", word(), word(), 1 + at % 3, word());
    }
    let lines: Vec<String> =
        (0..12).map(|_| (0..40).map(|_| word()).collect::<Vec<_>>().join(" ")).collect();
    let definition = format!("semiring exact viterbi; tokens words; let R = rewrite {{\n{rules}}}");
    folder.write("r.wfst", &definition).write("in.txt", lines.join("\n"));
    let mut script = Script::new(&definition);
    let found = folder.run(&["apply", "r.wfst", "in.txt", "-k", "1"]);
    assert_eq!(found.lines().count(), lines.len());
    for (line, found) in lines.iter().zip(found.lines()) {
        let fields: Vec<&str> = found.split('\t').collect();
        script.expect(&format!("weight(best('{line}' ∘ R))"), fields[1]);
        script.expect(&format!("total('{line}' ∘ R ∘ '{}')", fields[2]), fields[1]);
    }
}
