//! The algorithms on tree automata, and rules that copy or delete, against their definitions.

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::support::{Folder, Q, Ring, Script, list};
use crate::trees::{Derivation, Grammar, Term, check};

/// Returns the weights of the derivations of each tree.
fn by_tree(derivations: Vec<Derivation>) -> BTreeMap<Term, Vec<Q>> {
    let mut all: BTreeMap<Term, Vec<Q>> = BTreeMap::new();
    for ([tree, _], weight) in derivations {
        all.entry(tree).or_default().push(weight);
    }
    all
}

#[test]
fn other_states_keep_the_weight_of_each_tree() {
    for seed in 0..90 {
        let random = &mut Rng::with_seed(seed);
        let ring = Ring::ALL[seed as usize % 3];
        let [first, second] = [(); 2].map(|()| Grammar::random(random, "grammar", ring));
        let mut script = Script::new(&format!(
            "{}\nlet A = {}\nlet B = {}",
            ring.statement(),
            first.code(),
            second.code()
        ));
        let both = by_tree([first.derivations(0), second.derivations(0)].concat());
        let summed = both.iter().map(|(tree, weights)| {
            ([tree.clone(), tree.clone()], ring.sum(weights.clone()).parse().unwrap())
        });
        let summed: Vec<Derivation> = summed.collect();
        for machine in ["determinize(A + B)", "minimize(A + B)", "minimize(push(B + A))"] {
            check(&mut script, ring, machine, &summed);
            script.expect(
                "print len(best(X, 10000)), equivalent(X, A + B)",
                format!("{} true", summed.len()),
            );
        }
        script.expect(
            "states(minimize(A + B)) == states(minimize(determinize(B) + minimize(A)))",
            "true",
        );
        check(&mut script, ring, "push(A)", &first.derivations(0));

        let excluded = by_tree(second.derivations(0));
        let mut left = first.derivations(0);
        left.retain(|own| !excluded.contains_key(&own.0[0]));
        check(&mut script, ring, "(A + B) \\ B", &left);
        if let Some(([tree, _], _)) = left.first().cloned() {
            script.expect("[A(t) == B(t) for t in counterexample(A, B)]", "[false]");
            left.retain(|own| own.0[0] != tree);
            check(&mut script, ring, &format!("A \\ (B + tree\"{tree}\")"), &left);
        }
    }
}

#[test]
fn recursive_automata_are_compared_without_being_determinized() {
    let mut script = Script::new(
        r#"semiring exact real
let lists(w) = grammar { start s; s -> f(s) @ w; s -> "a" }
let A = lists(1/2) + lists(1/3)
let chained = grammar { start s; s -> t @ 1/2; t -> s @ 1/2; t -> f(u) @ 3/4; t -> "a" @ 3/2; u -> s }"#,
    );
    script.expect_error("determinize(A)", "does not end");
    script.expect(
        "print equivalent(A, lists(1/3) + chained), equivalent(chained, minimize(lists(1/2)))",
        "true true",
    );
    script.expect("counterexample(A, 2 · lists(5/12))", "[(f (f a))]");
    script.expect("print states(minimize(chained + chained)), total(normalize(A))", "1 1");
    script.expect("[weight(d) for d in best(chained \\ tree\"a\", 1)] == [weight(best(chained ∩ tree\"(f a)\"))]", "true");
    script.expect("total(lists(1/2) \\ yields('a'))", "0");
    script.expect_error("determinize(wtt { start q; q(\"a\") -> \"b\" })", "must be an acceptor");
    script.run("semiring real; let F = lists(0.3) + lists(0.7)");
    script.expect("equivalent(F, push(F))", "true");
}

#[test]
fn excluding_a_tree_costs_no_more_than_its_width() {
    let children = ["n"; 60].join(", ");
    let leaves = ["a"; 60].join(" ");
    let mut script = Script::new(&format!(
        "semiring exact real; let G = grammar {{ start s; s -> S({children}); n -> \"a\" @ 1/2; n -> \"b\" @ 1/2 }}"
    ));
    script.expect(&format!("total(G \\ tree\"(S {leaves})\") == 1 - (1/2)^60"), "true");
}

/// A rule over `f(x1, x2)`, which writes the translations of some of its variables in some states.
struct CopyingRule {
    head: usize,
    calls: Vec<(usize, usize)>,
    weight: Q,
}

fn random_tree(random: &mut Rng, depth: u32) -> Term {
    if depth == 0 || random.u8(..4) == 0 {
        return Term::Label("a", Vec::new());
    }
    Term::Label("f", vec![random_tree(random, depth - 1), random_tree(random, depth - 1)])
}

/// Each state writes `b` for `a` at weight one, and `c` at the weight of its first rule.
fn translations(rules: &[CopyingRule], ring: Ring, state: usize, tree: &Term) -> Vec<(Term, Q)> {
    let Term::Label(_, children) = tree else { unreachable!() };
    if children.is_empty() {
        return vec![
            (Term::Label("b", Vec::new()), ring.one()),
            (Term::Label("c", Vec::new()), rules[state].weight.clone()),
        ];
    }
    let mut all = Vec::new();
    for rule in rules.iter().filter(|rule| rule.head == state) {
        let mut partial = vec![(vec![Term::Label("d", Vec::new())], rule.weight.clone())];
        for &(state, variable) in &rule.calls {
            let below = translations(rules, ring, state, &children[variable]);
            let pairs =
                partial.iter().flat_map(|before| below.iter().map(move |after| (before, after)));
            partial = pairs
                .map(|((trees, a), (tree, b))| {
                    ([&trees[..], std::slice::from_ref(tree)].concat(), ring.times(a, b))
                })
                .collect();
        }
        all.extend(partial.into_iter().map(|(trees, weight)| (Term::Label("g", trees), weight)));
    }
    all
}

#[test]
fn each_copy_of_a_subtree_is_translated_on_its_own() {
    let folder = Folder::new();
    for seed in 0..60 {
        let random = &mut Rng::with_seed(seed);
        let ring = Ring::ALL[seed as usize % 3];
        let rule = |at: usize| CopyingRule {
            head: at % 2,
            calls: (0..random.usize(..3) + usize::from(at == 0))
                .map(|_| (random.usize(..2), random.usize(..2)))
                .collect(),
            weight: ring.random(random),
        };
        let rules: Vec<CopyingRule> = (0..3).map(rule).collect();
        let mut code = String::new();
        for CopyingRule { head, calls, weight } in &rules {
            let calls: String = calls
                .iter()
                .map(|(state, variable)| format!(", q{state}(x{})", variable + 1))
                .collect();
            code += &format!("q{head}(f(x1, x2)) -> g(\"d\"{calls}) @ {weight}; ");
        }
        for (state, rule) in rules.iter().take(2).enumerate() {
            code +=
                &format!("q{state}(\"a\") -> \"b\"; q{state}(\"a\") -> \"c\" @ {}; ", rule.weight);
        }
        let tree = random_tree(random, 2);
        let outputs = translations(&rules, ring, 0, &tree);
        let all: Vec<Derivation> = outputs
            .iter()
            .map(|(output, weight)| ([tree.clone(), output.clone()], weight.clone()))
            .collect();
        let mut script = Script::new(&format!(
            "{}\nlet M = wtt {{ start q0; {code} }}\nlet t = tree\"{tree}\"",
            ring.statement()
        ));
        let shown = script.run("show(M)");
        let saved = format!("load(save(M, {:?}))", folder.path(&format!("{seed}.wfm")));
        for machine in [
            "t ◁ M",
            "(M⁻¹ ▷ t)⁻¹",
            "t ◁ (M ▷ yields(Σ*))",
            &format!("t ◁ {shown}"),
            &format!("t ◁ {saved}"),
        ] {
            check(&mut script, ring, machine, &all);
        }
        let output = &outputs[0].0;
        let weights = outputs.iter().filter(|own| own.0 == *output).map(|own| own.1.clone());
        script.expect(
            &format!("[M(t, tree\"{output}\"), range(t ◁ M)(tree\"{output}\")]"),
            list([ring.sum(weights.clone()), ring.sum(weights)]),
        );
    }
}

#[test]
fn what_does_not_exist_for_a_copying_machine_says_why() {
    let mut script = Script::new(
        r#"let M = wtt { start q; q(S(x1)) -> S(q(x1), q(x1)); q("a") -> "b" @ 0.5; q("a") -> "c" @ 0.5 }
let A = grammar { start s; s -> S(s) @ 0.5; s -> "a" }
let N = wtt { start p; p(S(x1, x2)) -> T(p(x2), p(x1)); p("b") -> "b"; p("c") -> "d" }"#,
    );
    script.expect_error("total(A ◁ M)", "would all have to choose the same tree");
    script.expect_error("best(M)", "only for a given tree");
    script.expect_error("best(yields('a') ◁ M)", "cannot be matched with a sentence");
    script.expect_error("show(domain(M))", "has no automaton");
    script.expect_error("N ∘ M", "copies or deletes");
    script.expect(
        "print (M ∘ N)(tree\"(S a)\", tree\"(T d b)\"), total(prune(tree\"(S a)\" ◁ M, 0.5))",
        "0.25 1",
    );
    // One example has three uses of the first word and one of the second.
    script.run("let fitted = train(M, [[tree\"(S (S a))\", 'b b c b']], conditional = true, iterations = 1)");
    script.expect_near("fitted(tree\"a\", tree\"b\")", 0.75);
}

#[test]
fn tiburons_rules_may_copy_and_delete_under_constraints() {
    let folder = Folder::new();
    folder.write("m.xr", "q\nq.S(x0:A x1:B) -> T(i.x0 r.x0) # 0.5\ni.x0: -> new\nr.x0: -> U(w.x0 w.x0)\nw.A(x0:) -> old\n");
    folder.run(&["compile", "m.xr", "-o", "again.xr"]);
    folder
        .write("shown.wfst", format!("let M = {}", folder.run(&["eval", "show(load(\"m.xr\"))"])));
    folder.write("trees", "(S (A x) (B y z))\n(S (A x) (C y))\n(S (B x) B)\n");
    for machine in ["m.xr", "again.xr", "shown.wfst"] {
        assert_eq!(
            folder.run(&["translate", machine, "trees", "--trees", "-k", "2"]),
            "1\t0.5\tnew old old\n"
        );
    }
}

#[test]
fn a_tree_may_spell_brackets_either_way() {
    let mut script = Script::new(r#"let G = grammar { start s; s -> S("(", "a") @ 0.5 }"#);
    script.expect(
        r#"print G(tree"(S -LRB- a)"), total(tree"(S -LRB- a)" ∩ G), total(G \ tree"(S -LRB- a)")"#,
        "0.5 0.5 0",
    );
    script.run(r#"let t = tree"(S -LRB- a)""#);
    script.expect("print total(t \\ G), equivalent(t, 2 · G), equivalent(2 · G, t)", "0 true true");
    script.expect(r#"print total(tree"(S -LRB- b)" \ G), equivalent(t, G)"#, "1 false");
}

/// Returns a recursive automaton in which most trees have many runs.
fn ambiguous(random: &mut Rng, states: usize) -> String {
    let mut code = String::from("grammar { start q0; ");
    for state in 0..states {
        code += &format!("q{state} -> \"a\" @ 1/{}; ", random.u8(2..8));
        for label in ["f", "f", "f", "g", "g", "g"] {
            let [left, right] = [(); 2].map(|()| random.usize(..states));
            code += &format!("q{state} -> {label}(q{left}, q{right}) @ 1/{}; ", random.u8(2..8));
        }
    }
    code + "}"
}

#[test]
fn ambiguous_automata_are_compared_without_their_subsets() {
    let random = &mut Rng::with_seed(2);
    let [first, second] = [(); 2].map(|()| ambiguous(random, 4));
    for semiring in ["viterbi", "exact tropical", "real", "exact real"] {
        let mut script =
            Script::new(&format!("semiring {semiring}\nlet A = {first}\nlet B = {second}"));
        script.expect("equivalent(A + B, B + A)", "true");
        script.expect("[(A + B)(t) == A(t) for t in counterexample(A + B, A)]", "[false]");
    }
    // The same trees at other weights leave no states to pair, so this takes a basis.
    let mut script = Script::new(&format!(
        r#"semiring exact real; let A = {first}; let B = {second}
let scaled(w) = grammar {{ start s; s -> "a" @ w; s -> f(s, s) @ 1/w; s -> g(s, s) @ 1/w }} / w"#
    ));
    script.expect("equivalent(A + B, B + (A ∩ scaled(2)))", "true");
}

#[test]
fn endless_ratios_are_found_before_a_wide_rule_uses_up_the_limit() {
    let code = r#"semiring exact tropical
let A(w) = grammar { start r; r -> g(s, s, s, s); s -> f(s) @ 1/2; s -> "a"
  r -> h(t); t -> f(t) @ 1/3; t -> "a"; r -> h(u); u -> f(u) @ w; u -> "a" }"#;
    for query in ["determinize(A(1))", "equivalent(A(1), A(1) + A(2))"] {
        let code = format!("{code}\n{query}");
        Folder::new().fails(&["eval", &code, "--limit", "rules=100000"], 1, "keep changing");
    }
}

#[test]
fn a_recursive_automaton_with_several_ratios_is_determinized_in_full() {
    let mut script = Script::new(
        r#"semiring exact real
let A = grammar { start r; r -> g(s, s); r -> g(t, t); r -> f(r) @ 1/2
  s -> "a"; t -> "a" @ 2; s -> "b"; t -> "b" @ 3; s -> "c"; t -> "c" @ 5 }"#,
    );
    script.expect(
        "print determinize(A)(tree\"(f (g b c))\"), total(determinize(A)) == total(A)",
        "8 true",
    );
}

#[test]
fn copies_of_copies_are_counted_before_they_are_made() {
    let deep = |depth| format!("tree\"{}a{}\"", "(S ".repeat(depth), ")".repeat(depth));
    let mut script = Script::new(
        r#"semiring viterbi; let M = wtt { start q; q(S(x1)) -> S(q(x1), q(x1)); q("a") -> "b" }"#,
    );
    for depth in [26, 100] {
        let tree = deep(depth);
        script.expect_error(&format!("translate(M, {tree})"), "rules in one derivation");
        script.expect_error(&format!("best_yields({tree} ◁ M, 2)"), "rules in one derivation");
        script.expect(&format!("total({tree} ◁ M)"), "1");
    }
    // Only the derivation that is chosen counts.
    script.run(r#"let N = M @ 0.5 + wtt { start q; q(S(x1)) -> q(x1); q("a") -> "c" }"#);
    script.expect(&format!("translate(N, {})", deep(26)), "c");
}

#[test]
fn a_file_of_tiburons_without_an_extension_is_recognised() {
    let folder = Folder::new();
    for (text, extension) in [
        ("% trees\nq\nq -> A(q b) # 0.5\nq -> a\n", "rtg"),
        ("q\nq -> a\nq -> q b\n", "cfg"),
        ("q\nq.A(x0:) -> B(q.x0)\nq.a -> b\n", "xr"),
        ("q\nq.a -> b\nq.A(x0:) -> b q.x0\n", "xrs"),
    ] {
        let call = format!("load(\"machine\", \"{extension}\")");
        folder.write("machine", text).fails(&["info", "machine"], 1, &call);
        folder.fails(&["eval", "load(\"machine\")"], 1, &call);
        folder.run(&["info", &call]);
    }
}
