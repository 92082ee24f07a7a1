//! Tree machines of every kind against the enumeration of their derivations, in exact arithmetic.

use std::collections::BTreeSet;
use std::fmt;

use fastrand::Rng;

use crate::support::{Folder, Q, Ring, Script, list, q};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Term {
    Label(&'static str, Vec<Term>),
    Link(usize, Vec<Term>),
    Parameter(usize),
}

impl Term {
    pub fn leaves(&self) -> Vec<&'static str> {
        match self {
            Self::Label(word, children) if children.is_empty() => {
                Vec::from_iter((*word != "ε").then_some(*word))
            }
            Self::Label(_, children) => children.iter().flat_map(Self::leaves).collect(),
            _ => unreachable!(),
        }
    }

    fn replace(&self, change: &dyn Fn(&Self, &[Self]) -> Option<Self>) -> Self {
        let all = |children: &[Self]| {
            children.iter().map(|child| child.replace(change)).collect::<Vec<_>>()
        };
        match self {
            Self::Label(label, children) => Self::Label(label, all(children)),
            Self::Link(link, children) => {
                change(self, &all(children)).unwrap_or_else(|| Self::Link(*link, all(children)))
            }
            Self::Parameter(_) => change(self, &[]).unwrap_or_else(|| self.clone()),
        }
    }

    fn code(&self, link: &dyn Fn(usize) -> String, parameter: &dyn Fn(usize) -> String) -> String {
        let (head, children) = match self {
            Self::Label(word, children) if children.is_empty() && *word != "ε" => {
                (format!("{word:?}"), children)
            }
            Self::Label(label, children) => (label.to_string(), children),
            Self::Link(at, children) => (link(*at), children),
            Self::Parameter(at) => return parameter(*at),
        };
        let inner: Vec<String> = children.iter().map(|child| child.code(link, parameter)).collect();
        if inner.is_empty() { head } else { format!("{head}({})", inner.join(", ")) }
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self::Label(label, children) = self else { unreachable!() };
        if children.is_empty() {
            write!(f, "{label}")
        } else {
            write!(
                f,
                "({label}{})",
                children.iter().map(|child| format!(" {child}")).collect::<String>()
            )
        }
    }
}

struct Rule {
    head: usize,
    links: Vec<usize>,
    terms: [Term; 2],
    weight: Q,
}

/// Rules use only later nonterminals, so derivations are finitely many.
pub struct Grammar {
    kind: &'static str,
    ring: Ring,
    rules: Vec<Rule>,
}

pub type Derivation = ([Term; 2], Q);

/// A term that holds each of the parts once. A part with arguments takes some of the others as
/// those.
fn term(random: &mut Rng, mut all: Vec<Term>) -> Term {
    random.shuffle(&mut all);
    let (link, count) = match all.last() {
        None => return Term::Label(["a", "b", "a", "b", "ε"][random.usize(..5)], Vec::new()),
        Some(Term::Link(link, arguments)) if !arguments.is_empty() && random.bool() => {
            (Some(*link), arguments.len())
        }
        Some(Term::Link(_, arguments)) if !arguments.is_empty() => (None, 2),
        Some(only) if all.len() == 1 && random.u8(..3) > 0 => return only.clone(),
        Some(_) => (None, random.usize(1..4).min(random.usize(2..4))),
    };
    all.truncate(all.len() - usize::from(link.is_some()));
    let mut shares = vec![Vec::new(); count];
    all.into_iter().for_each(|part| shares[random.usize(..count)].push(part));
    let children = shares.into_iter().map(|share| term(random, share)).collect();
    match link {
        Some(link) => Term::Link(link, children),
        None => Term::Label(["S", "T"][random.usize(..2)], children),
    }
}

impl Grammar {
    pub fn random(random: &mut Rng, kind: &'static str, ring: Ring) -> Self {
        const COUNT: usize = 3;
        let mut rank = |state: usize| match kind {
            "stag" if state > 0 => [random.usize(..2); 2],
            "scftg" if state > 0 => [random.usize(..3), random.usize(..3)],
            _ => [0; 2],
        };
        let ranks: Vec<[usize; 2]> = (0..COUNT).map(&mut rank).collect();
        let rule = |at: usize| {
            let head = at / 2;
            let links: Vec<usize> = (0..if head + 1 < COUNT { random.usize(..3) } else { 0 })
                .map(|_| random.usize(head + 1..COUNT))
                .collect();
            let mut terms = [0, 1].map(|side| {
                let calls = links.iter().enumerate().map(|(link, &state)| {
                    Term::Link(link, vec![Term::Parameter(0); ranks[state][side]])
                });
                term(random, calls.chain((0..ranks[head][side]).map(Term::Parameter)).collect())
            });
            if kind == "grammar" {
                terms[1] = terms[0].clone();
            }
            Rule { head, links, terms, weight: ring.random(random) }
        };
        Self { kind, ring, rules: (0..2 * COUNT).map(rule).collect() }
    }

    pub fn code(&self) -> String {
        let rule = |rule: &Rule| {
            let head = format!("q{}", rule.head);
            let state = |link: usize| format!("q{}", rule.links[link]);
            let parameter =
                |at: usize| if self.kind == "stag" { "*".into() } else { format!("x{}", at + 1) };
            let side = |side: usize, link: &dyn Fn(usize) -> String| {
                rule.terms[side].code(link, &parameter)
            };
            let linked = |link: usize| format!("{}[{}]", state(link), link + 1);
            let text = match self.kind {
                "grammar" => format!("{head} -> {}", side(0, &state)),
                "wtt" => format!(
                    "{head}({}) -> {}",
                    side(0, &parameter),
                    side(1, &|link| format!("{}(x{})", state(link), link + 1))
                ),
                _ => format!("{head} -> {} : {}", side(0, &linked), side(1, &linked)),
            };
            format!("  {text} @ {}\n", rule.weight)
        };
        format!(
            "{} {{\n  start q0\n{}}}",
            self.kind,
            self.rules.iter().map(rule).collect::<String>()
        )
    }

    pub fn derivations(&self, head: usize) -> Vec<Derivation> {
        let mut all = Vec::new();
        for rule in self.rules.iter().filter(|rule| rule.head == head) {
            let mut partial = vec![(rule.terms.clone(), rule.weight.clone())];
            for (link, &state) in rule.links.iter().enumerate() {
                let fill = |outer: &Term, inner: &Term| {
                    let call = |arguments: &[Term]| {
                        inner.replace(&|node, _| {
                            if let Term::Parameter(at) = node {
                                Some(arguments[*at].clone())
                            } else {
                                None
                            }
                        })
                    };
                    outer.replace(&|node, arguments| {
                        matches!(node, Term::Link(at, _) if *at == link).then(|| call(arguments))
                    })
                };
                let below = self.derivations(state);
                let pairs =
                    partial.iter().flat_map(|outer| below.iter().map(move |inner| (outer, inner)));
                partial = pairs
                    .map(|((outer, a), (inner, b))| {
                        ([0, 1].map(|side| fill(&outer[side], &inner[side])), self.ring.times(a, b))
                    })
                    .collect();
            }
            all.extend(partial);
        }
        all
    }
}

/// Two states, and perhaps a chain rule from state 0 down to state 1.
struct Automaton {
    ring: Ring,
    rules: Vec<(&'static str, Vec<usize>, usize, Q)>,
    chain: Option<Q>,
}

impl Automaton {
    fn random(random: &mut Rng, ring: Ring) -> Self {
        let mut rules = Vec::new();
        for (label, arity) in [("a", 0), ("b", 0), ("ε", 0)]
            .into_iter()
            .chain((1..4).flat_map(|arity| [("S", arity), ("T", arity)]))
        {
            for children in 0..1 << arity {
                let heads: &[usize] =
                    [&[0][..], &[1], &[0], &[1], &[0], &[1], &[0, 1]][random.usize(..7)];
                rules.extend(heads.iter().map(|&head| {
                    (
                        label,
                        (0..arity).map(|at| children >> at & 1).collect(),
                        head,
                        ring.random(random),
                    )
                }));
            }
        }
        Self { ring, rules, chain: (random.u8(..3) == 0).then(|| ring.random(random)) }
    }

    fn code(&self) -> String {
        let rule = |(label, children, head, weight): &(&'static str, Vec<usize>, usize, Q)| {
            let left = Term::Label(
                label,
                children.iter().map(|&child| Term::Link(child, Vec::new())).collect(),
            );
            format!(
                "{} -> p{head} @ {weight}; ",
                left.code(&|state| format!("p{state}"), &|_| String::new())
            )
        };
        let chain = self.chain.iter().map(|weight| format!("p1 -> p0 @ {weight}"));
        format!(
            "wta {{ final p0; final p1; {} }}",
            self.rules.iter().map(rule).chain(chain).collect::<String>()
        )
    }

    /// Each run's state at the root, and its weight; unless they are too many.
    fn runs(&self, tree: &Term) -> Option<Vec<(usize, Q)>> {
        let Term::Label(label, children) = tree else { unreachable!() };
        let mut partial = vec![(Vec::new(), self.ring.one())];
        for child in children {
            let below = self.runs(child)?;
            partial = partial
                .iter()
                .flat_map(|(states, a)| {
                    below.iter().map(move |(state, b)| {
                        ([&states[..], &[*state]].concat(), self.ring.times(a, b))
                    })
                })
                .collect();
        }
        let rules = |states: Vec<usize>| {
            self.rules.iter().filter(move |rule| rule.0 == *label && rule.1 == states)
        };
        let mut runs: Vec<_> = partial
            .into_iter()
            .flat_map(|(states, a)| {
                rules(states).map(move |rule| (rule.2, self.ring.times(&a, &rule.3)))
            })
            .collect();
        runs.extend(
            runs.iter()
                .filter(|run| run.0 == 1)
                .filter_map(|run| Some((0, self.ring.times(&run.1, self.chain.as_ref()?))))
                .collect::<Vec<_>>(),
        );
        (runs.len() < 30).then_some(runs)
    }

    fn weigh(&self, derivations: &[Derivation], side: usize) -> Option<Vec<Derivation>> {
        let weigh = |(trees, a): &Derivation| {
            Some(
                self.runs(&trees[side])?
                    .into_iter()
                    .map(|(_, b)| (trees.clone(), self.ring.times(a, &b)))
                    .collect::<Vec<_>>(),
            )
        };
        Some(derivations.iter().map(weigh).collect::<Option<Vec<_>>>()?.concat())
    }
}

#[track_caller]
pub fn check(script: &mut Script, ring: Ring, machine: &str, derivations: &[Derivation]) {
    let weights = || derivations.iter().map(|(_, weight)| weight.clone());
    script.run(&format!("let X = {machine}"));
    script.expect("total(X)", ring.sum(weights()));
    for count in [1, 7] {
        script.expect(
            &format!("[weight(d) for d in best(X, {count})]"),
            list(ring.best_first(weights()).into_iter().take(count)),
        );
    }
    let known: BTreeSet<String> = derivations
        .iter()
        .map(|([source, target], weight)| format!("{source}, {target}, {weight}"))
        .collect();
    let found = script.run("[[input(d), output(d), weight(d)] for d in best(X, 7)]");
    for derivation in found.trim_matches(['[', ']']).split("], [").filter(|text| !text.is_empty()) {
        assert!(known.contains(derivation), "{}{derivation}", script.so_far);
    }
}

pub const KINDS: [&str; 4] = ["grammar", "wtt", "stag", "scftg"];

#[test]
fn products_and_yields_agree_with_enumeration() {
    let mut products = 0;
    for seed in 0..240 {
        let random = &mut Rng::with_seed(seed);
        let ring = Ring::ALL[seed as usize % 3];
        let kind = KINDS[seed as usize % 4];
        let grammar = Grammar::random(random, kind, ring);
        let automaton = Automaton::random(random, ring);
        let all = grammar.derivations(0);
        let [source, target] = random.choice(&all).unwrap().0.clone();
        if source.leaves().len().max(target.leaves().len()) > 7 {
            continue;
        }
        let script = &mut Script::new(&format!(
            "{}\nlet M = {}\nlet A = {}",
            ring.statement(),
            grammar.code(),
            automaton.code()
        ));
        let only = |all: &[Derivation], side: usize, tree: &Term| {
            all.iter().filter(|d| d.0[side].leaves() == tree.leaves()).cloned().collect::<Vec<_>>()
        };
        let [s, t] =
            [&source, &target].map(|tree| format!("yields('{}')", tree.leaves().join(" ")));
        check(script, ring, "M", &all);
        check(
            script,
            ring,
            "M⁻¹^2",
            &all.iter()
                .map(|([a, b], w)| ([b.clone(), a.clone()], ring.times(w, w)))
                .collect::<Vec<_>>(),
        );
        check(script, ring, &format!("{s} ◁ M"), &only(&all, 0, &source));
        check(script, ring, &format!("M ▷ {t}"), &only(&all, 1, &target));
        check(script, ring, &format!("{s} ◁ M ▷ {t}"), &only(&only(&all, 0, &source), 1, &target));
        check(
            script,
            ring,
            &format!("({s} ◁ M) + M"),
            &[only(&all, 0, &source), all.clone()].concat(),
        );
        let pair =
            all.iter().filter(|d| d.0 == [source.clone(), target.clone()]).map(|d| d.1.clone());
        script.expect(&format!("M(tree\"{source}\", tree\"{target}\")"), ring.sum(pair));

        // A lattice with two paths for the sentence, one of them through ε, and a path for no
        // sentence.
        let (words, [a, b]) = (source.leaves().join(" "), [(); 2].map(|()| ring.random(random)));
        let twice = only(&all, 0, &source)
            .into_iter()
            .flat_map(|(trees, w)| [&a, &b].map(|c| (trees.clone(), ring.times(&w, c))));
        let twice: Vec<_> = twice.collect();
        for other in ["'c'", "'c'⁺"] {
            check(
                script,
                ring,
                &format!("yields(((ε @ {a}) + (ε @ {b})) · '{words}' + {other}) ◁ M"),
                &twice,
            );
        }

        let Some(output) = automaton.weigh(&all, 1) else { continue };
        check(script, ring, "M ▷ A", &output);
        check(script, ring, &format!("{s} ◁ (M ▷ A)"), &only(&output, 0, &source));
        script.expect(
            &format!("A(tree\"{target}\")"),
            ring.sum(automaton.runs(&target).unwrap().into_iter().map(|run| run.1)),
        );
        if let Some(both) = (output.len() < 200).then(|| automaton.weigh(&output, 0)).flatten() {
            check(script, ring, "A ◁ (M ▷ A)", &both);
            if kind == "grammar" {
                check(script, ring, "M ∩ (A ∩ A)", &both);
            }
        }
        products += 1;
    }
    assert!(products > 100, "{products}");
}

/// Returns an automaton of all the trees that random grammars derive, whose chain rules run in
/// parallel and in a cycle. Each of them weighs less than one, so that there is a best derivation.
fn automaton_with_chains(random: &mut Rng, has_costs: bool) -> String {
    let mut weight = || {
        if has_costs {
            format!("{}", random.u8(1..40))
        } else {
            format!("{}/128", random.u8(1..40))
        }
    };
    let mut rules = String::new();
    for (from, to) in
        [("top", "middle"), ("top", "middle"), ("top", "low"), ("middle", "low"), ("middle", "top")]
    {
        rules += &format!("{from} -> {to} @ {}; ", weight());
    }
    for right in ["\"a\"", "\"b\"", "ε"] {
        rules += &format!("low -> {right} @ {}; ", weight());
    }
    for children in ["top", "low, top", "top, low, middle"] {
        for (head, label) in [("low", "S"), ("low", "T"), ("middle", "T")] {
            rules += &format!("{head} -> {label}({children}) @ {}; ", weight());
        }
    }
    format!("grammar {{ start top; {rules} }}")
}

#[test]
fn expanding_a_product_keeps_its_derivations_apart() {
    let folder = Folder::new();
    let semirings =
        ["exact real", "exact viterbi", "exact tropical", "real", "viterbi", "tropical", "log"];
    let mut checked = 0;
    for seed in 0..28 {
        let random = &mut Rng::with_seed(seed);
        let semiring = semirings[seed as usize % 7];
        let has_costs = semiring.ends_with("tropical") || semiring == "log";
        let kind = KINDS[seed as usize % 4];
        let grammar =
            Grammar::random(random, kind, if has_costs { Ring::Tropical } else { Ring::Real });
        let shortest = grammar
            .derivations(0)
            .into_iter()
            .map(|(trees, _)| trees[0].leaves())
            .min_by_key(Vec::len);
        let sentence = shortest.unwrap().join(" ");
        let setting = format!(
            "semiring {semiring}\nlet M = {}\nlet A = {}\nlet weights(X) = [weight(d) for d in best(X, 12)]",
            grammar.code(),
            automaton_with_chains(random, has_costs)
        );
        let mut script = Script::new(&setting);
        let restricted = format!("yields('{sentence}') ◁ (M ▷ A)");
        let pause = if has_costs { "((ε @ 2) + (ε @ 3))*" } else { "((ε @ 1/4) + (ε @ 1/8))*" };
        let with_cycles = format!("yields({pause} · '{sentence}' · {pause}) ◁ M");
        let mut products = vec!["M ▷ A", restricted.as_str(), with_cycles.as_str()];
        if kind == "grammar" {
            products.push("M ∩ (A ∩ A)");
        } else if kind == "wtt" {
            products.push("range(M ▷ A)");
            products.push(
                r#"(M ▷ A) ∘ wtt { start q; q("a") -> "b"; q("b") -> "a"; q(ε) -> ε; q(S(x1)) -> q(x1); q(T(x1)) -> q(x1)
                q(S(x1, x2)) -> S(q(x2), q(x1)); q(S(x1, x2, x3)) -> U(q(x1), q(x2), q(x3))
                q(T(x1, x2)) -> T(q(x1), q(x2)); q(T(x1, x2, x3)) -> U(q(x1), q(x2), q(x3)) }"#,
            );
        }
        let same = if semiring.starts_with("exact") { "==" } else { "≈" };
        for product in products {
            script.run(&format!("let X = {product}"));
            script.expect("len(weights(X))", 12);
            let block = script.run("print show(X)");
            script.expect(&format!("weights({block}) {same} weights(X)"), true);
            // This threshold keeps the twelfth derivation, with room for rounding.
            let threshold = if has_costs {
                "weights(X)[11] - weights(X)[0] + 1"
            } else {
                "weights(X)[11] / weights(X)[0] / 2"
            };
            let pruned = script.run(&format!("print show(prune(X, {threshold}))"));
            script.expect(&format!("weights({pruned}) {same} weights(X)"), true);
            checked += 1;
        }
        // Files hold floating weights.
        if semiring.starts_with("exact") || !matches!(kind, "grammar" | "wtt") {
            continue;
        }
        folder.write("m.wfst", format!("{setting}\nlet X = M ▷ A"));
        for name in if kind == "grammar" { ["x.rtg", "x.cfg"] } else { ["x.xr", "x.xrs"] } {
            folder.run(&["compile", "m.wfst", "-o", name]);
            script
                .expect(&format!("weights(load({:?})) ≈ weights(M ▷ A)", folder.path(name)), true);
        }
    }
    assert_eq!(checked, 105);
}

#[test]
fn a_saved_product_has_the_same_best_derivation() {
    let folder = Folder::new();
    let grammar =
        r#"grammar { start s; s -> n @ 0.3; s -> n @ 0.3; s -> B("a") @ 0.5; n -> A("a") }"#;
    folder.write("in.txt", "a\n").run(&[
        "compile",
        &format!("let G = {grammar}; G ∘ G"),
        "-o",
        "m.rtg",
    ]);
    let best = folder.run(&["parse", "m.rtg", "in.txt", "-k", "9"]);
    assert_eq!(best, "1\t0.25\t(B a)\n".to_owned() + &"1\t0.09\t(A a)\n".repeat(4));
}

/// The chart takes plain sentences, and general deduction takes lattices with a cycle, so each
/// checks the other.
#[test]
fn the_chart_agrees_with_deduction_on_recursive_grammars() {
    for seed in 0..48 {
        let random = &mut Rng::with_seed(seed);
        let (length, count) =
            if seed < 4 { (15 + 18 * seed as usize, 1) } else { (random.usize(0..9), 3) };
        let weight =
            |random: &mut Rng| if seed % 4 == 3 { q(1, 1) } else { q(random.i64(1..10), 10) };
        let mut rules = String::from("q0 -> S(q0, q0) @ 1/2; q0 -> \"a\" @ 7; q0 -> \"b\"; ");
        for at in 0..3 * count {
            let child = |random: &mut Rng| {
                [
                    "\"a\"".into(),
                    "\"b\"".into(),
                    format!("q{}", random.usize(..count)),
                    format!("q{}", random.usize(..count)),
                ][random.usize(..4)]
                .clone()
            };
            let children: Vec<String> = (0..random.usize(seed as usize % 2..4))
                .map(|_| child(random))
                .chain(["ε".into()])
                .collect();
            rules +=
                &format!("q{} -> T({}) @ {}; ", at % count, children.join(", "), weight(random));
        }
        let words =
            (0..length).map(|_| ["a", "b"][random.usize(..2)]).collect::<Vec<_>>().join(" ");
        let semiring = if seed < 4 {
            "viterbi"
        } else {
            ["exact viterbi", "exact tropical"][seed as usize / 4 % 2]
        };
        let mut script = Script::new(&format!(
            "semiring {semiring}\nlet G = grammar {{ start q0; {rules} }}\nlet s = '{words}'"
        ));
        script.run("let weights(lattice, k) = [weight(d) for d in best(yields(lattice) ∩ G, k)]");
        script.expect(
            "print weights(s, 1) ≈ weights(s + 'c'⁺, 1), weights(s, 20) ≈ weights(s + 'c'⁺, 20)",
            "true true",
        );
        script.expect("[d for d in best(yields(s) ∩ G, 5) if yield(input(d)) != s]", "[]");
    }
}

#[test]
fn recursive_sums_are_solved() {
    let branching =
        |p: &str| format!("total(grammar {{ start s; s -> S(s, s) @ {p}; s -> \"a\" @ 1 - {p} }})");
    let mut script = Script::new("");
    script.expect_near(&branching("0.3"), 1.0);
    script.expect_near(&branching("0.8"), 0.25);
    assert!((script.run(&branching("0.5")).parse::<f64>().unwrap() - 1.0).abs() < 1e-7);
    script.expect_error(
        "total(grammar { start s; s -> S(s, s) @ 0.5; s -> \"a\" @ 0.51 })",
        "diverge",
    );
    script.run("semiring exact real");
    ["3/10", "1/2", "3/5"]
        .into_iter()
        .zip(["1", "1", "2/3"])
        .for_each(|(p, total)| script.expect(&branching(p), total));
    script.expect_error(
        "total(grammar { start s; s -> S(s, s) @ 1/4; s -> \"a\" @ 1/2 })",
        "rational",
    );
    script.expect("total(grammar { start s; s -> S(t) @ 2; t -> \"a\" @ 8 }^(1/2))", 4);
    script.run("semiring viterbi");
    script.expect_error(
        "best(yields('a') ∩ grammar { start s; s -> S(s) @ 2; s -> \"a\" })",
        "unbounded",
    );
    script.expect(
        "weight(best(yields('b') ∩ grammar { start s; s -> t; t -> T(t) @ 2; t -> \"a\"; s -> \"b\" @ 0.5 }))",
        0.5,
    );
}

#[test]
fn long_rules_and_deep_trees_cost_what_they_must() {
    let children = ["w"; 39].join(", ");
    let words = ["a"; 45].join(" ");
    let mut script = Script::new(&format!(
        "let G = grammar {{ start s; s -> S({children}); w -> \"a\"; w -> W(\"a\", \"a\") }}"
    ));
    script.expect(&format!("total(yields('{words}') ∩ G ∩ G) == choose(39, 6)"), true);
    let deep = format!("{}a{}", "(S ".repeat(10_000), ")".repeat(10_000));
    script.expect(&format!("let t = tree\"{deep}\"\nlet D = grammar {{ start s; s -> S(s); s -> \"a\" }}\nprint D(t), output(best(D ∩ t)) == t"), "1 true");
}
