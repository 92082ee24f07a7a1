//! Every operator on string machines against its definition, on random machines in exact
//! arithmetic.

use std::collections::BTreeSet;

use fastrand::Rng;
use num_traits::{One, Signed, Zero};

use crate::support::{Folder, Q, Ring, Script, all_strings, float, list, q};

/// Scripts name only a and b, so x and y stand for all other symbols.
const UNIVERSE: &str = "abxy";

/// An input, an output and a weight.
type Path = (String, String, Q);

/// An expression with finitely many paths over the universe, and those paths.
#[derive(Clone)]
struct Finite {
    code: String,
    paths: Vec<Path>,
    /// Whether each side can hold any symbol regardless of the other side.
    free: [bool; 2],
    /// Whether it copies any symbol.
    copies: bool,
}

struct Generator {
    random: Rng,
    ring: Ring,
}

impl Generator {
    fn set(&self, code: &str, members: &str) -> Finite {
        let paths = members.chars().map(|c| (c.into(), c.into(), self.ring.one())).collect();
        Finite { code: code.into(), paths, free: [false; 2], copies: members.contains('x') }
    }

    fn acceptor(&mut self, depth: usize) -> Finite {
        if depth == 0 {
            return match self.random.u8(..7) {
                0 => self.set("Σ", UNIVERSE),
                1 => self.set("re\"[^a]\"", "bxy"),
                2 => self.set("re\"a|b|a\"", "ab"),
                _ => {
                    let text = crate::support::random_string(&mut self.random, "ab", 0..3);
                    Finite {
                        code: format!("{text:?}"),
                        paths: vec![(text.clone(), text, self.ring.one())],
                        ..self.set("", "")
                    }
                }
            };
        }
        let a = self.acceptor(depth - 1);
        let b = self.acceptor(depth - 1);
        match self.random.u8(..6) {
            0 => self.compose(a, "∩", b),
            1 => {
                let paths = a
                    .paths
                    .iter()
                    .filter(|path| b.paths.iter().all(|other| other.0 != path.0))
                    .cloned()
                    .collect();
                Finite { code: format!("({} \\ {})", a.code, b.code), paths, ..a }
            }
            _ => self.rational(a, b),
        }
    }

    fn join(&self, a: &Finite, operator: &str, b: &Finite, paths: Vec<Path>) -> Finite {
        let free = [0, 1].map(|side| a.free[side] || b.free[side]);
        Finite {
            code: format!("({} {operator} {})", a.code, b.code),
            paths,
            free,
            copies: a.copies || b.copies,
        }
    }

    fn pairs(
        &self,
        a: &Finite,
        b: &Finite,
        strings: impl Fn([&str; 4]) -> Option<(String, String)>,
    ) -> Vec<Path> {
        let pairs = a.paths.iter().flat_map(|p| b.paths.iter().map(move |r| (p, r)));
        pairs
            .filter_map(|(p, r)| {
                strings([&p.0, &p.1, &r.0, &r.1]).map(|(x, y)| (x, y, self.ring.times(&p.2, &r.2)))
            })
            .collect()
    }

    fn concat(&self, a: &Finite, b: &Finite) -> Finite {
        self.join(
            a,
            "·",
            b,
            self.pairs(a, b, |[x, y, u, v]| Some((x.to_owned() + u, y.to_owned() + v))),
        )
    }

    fn compose(&self, a: Finite, operator: &str, b: Finite) -> Finite {
        let paths = self.pairs(&a, &b, |[x, y, u, v]| (y == u).then(|| (x.into(), v.into())));
        self.join(&a, operator, &b, paths)
    }

    fn rational(&mut self, a: Finite, b: Finite) -> Finite {
        let changed = |code: String, change: &dyn Fn(&Path) -> Path| Finite {
            code,
            paths: a.paths.iter().map(change).collect(),
            ..a.clone()
        };
        let weight = self.ring.random(&mut self.random);
        let ring = self.ring;
        let backwards = |text: &str| text.chars().rev().collect();
        match self.random.u8(..9) {
            0 | 1 => self.concat(&a, &b),
            2 | 3 => self.join(&a, "+", &b, [&a.paths[..], &b.paths].concat()),
            4 | 5 => changed(format!("({} @ {weight})", a.code), &|(x, y, w)| {
                (x.clone(), y.clone(), ring.times(w, &weight))
            }),
            6 => changed(format!("({}^2)", a.code), &|(x, y, w)| {
                (x.clone(), y.clone(), ring.times(w, w))
            }),
            7 => changed(format!("reverse({})", a.code), &|(x, y, w)| {
                (backwards(x), backwards(y), w.clone())
            }),
            _ if a.paths.len() > 8 => a,
            _ => {
                let paths = [
                    vec![(String::new(), String::new(), ring.one())],
                    a.paths.clone(),
                    self.concat(&a, &a).paths,
                ]
                .concat();
                Finite { code: format!("({}{{0,2}})", a.code), paths, ..a }
            }
        }
    }

    fn transducer(&mut self, depth: usize) -> Finite {
        if depth == 0 {
            let a = self.acceptor(1);
            let b = self.acceptor(0);
            let paths = self.pairs(&a, &b, |[x, _, y, _]| Some((x.into(), y.into())));
            let cross = Finite {
                free: [a.copies, b.copies],
                copies: false,
                ..self.join(&a, ":", &b, paths)
            };
            return if self.random.u8(..4) == 0 { a } else { cross };
        }
        let a = self.transducer(depth - 1);
        let b = self.transducer(depth - 1);
        let acceptor = self.acceptor(1);
        match self.random.u8(..10) {
            0..=2 if !(a.free[1] && b.free[0]) => self.compose(a, "∘", b),
            3 => self.compose(a, "▷", acceptor),
            4 => self.compose(acceptor, "◁", a),
            5 => {
                let paths =
                    a.paths.iter().map(|(x, y, w)| (y.clone(), x.clone(), w.clone())).collect();
                Finite {
                    code: format!("({}⁻¹)", a.code), paths, free: [a.free[1], a.free[0]], ..a
                }
            }
            6 if !a.free[1] => {
                let paths =
                    a.paths.iter().map(|(x, _, w)| (x.clone(), x.clone(), w.clone())).collect();
                Finite {
                    code: format!("domain({})", a.code),
                    paths,
                    free: [false; 2],
                    copies: true,
                }
            }
            7 if !a.free[0] => {
                let paths =
                    a.paths.iter().map(|(_, y, w)| (y.clone(), y.clone(), w.clone())).collect();
                Finite { code: format!("range({})", a.code), paths, free: [false; 2], copies: true }
            }
            _ => self.rational(a, b),
        }
    }
}

#[test]
fn finite_machines_have_the_paths_of_their_definitions() {
    let mut checked = 0;
    for seed in 0..450 {
        let mut generator =
            Generator { random: Rng::with_seed(seed), ring: Ring::ALL[seed as usize % 3] };
        let (ring, Finite { code, paths, .. }) =
            (generator.ring, generator.transducer(1 + seed as usize % 2));
        let mut script = Script::new(&format!("{}\nlet T = {code}", ring.statement()));
        let some_paths = (0..6)
            .filter_map(|_| generator.random.choice(&paths))
            .map(|(x, y, _)| (x.clone(), y.clone()));
        let pairs: BTreeSet<_> = some_paths
            .flat_map(|(x, y)| [(x.replace('x', "y"), y.clone()), (y.clone(), x.clone()), (x, y)])
            .collect();
        for (x, y) in pairs.into_iter().chain([("a".into(), "b".into())]) {
            let wanted = ring.sum(
                paths
                    .iter()
                    .filter(|path| (&path.0, &path.1) == (&x, &y))
                    .map(|path| path.2.clone()),
            );
            script.expect(
                &format!("print T({x:?}, {y:?}), total({x:?} ∘ T ∘ {y:?})"),
                format!("{wanted} {wanted}"),
            );
            checked += 1;
        }
        let weights = || paths.iter().map(|path| path.2.clone());
        if !paths.iter().any(|(x, y, _)| x.contains('x') || y.contains('x')) {
            script.expect("total(T)", ring.sum(weights()));
            script.expect(
                "[weight(d) for d in best(T, 12)]",
                list(ring.best_first(weights()).into_iter().take(12)),
            );
            let is_path =
                |found: &str| paths.iter().any(|(x, y, w)| format!("[{x:?}, {y:?}, {w}]") == found);
            assert!(
                paths.is_empty()
                    || is_path(&script.run("[input(best(T)), output(best(T)), weight(best(T))]")),
                "{code}"
            );
        } else if ring == Ring::Real {
            script.expect_error("total(T)", "name the alphabet");
        } else {
            script.expect("total(T)", ring.sum(weights()));
        }
    }
    assert!(checked > 1_000, "{checked}");
}

/// States, with transitions of at most one symbol on each side. State 0 is initial.
struct Graph {
    transitions: Vec<(usize, usize, &'static str, &'static str, Q)>,
    finals: Vec<Q>,
}

impl Graph {
    /// Each state's weights sum to less than one, so every sum converges.
    fn random(random: &mut Rng, writes_unread: bool, signed: bool) -> Self {
        let count = random.usize(1..4);
        let transition = |at: usize| {
            let [input, output] = [(); 2].map(|()| ["", "a", "b"][random.usize(..3)]);
            let sign = if signed && random.bool() { -1 } else { 1 };
            (
                at / 3,
                random.usize(..count),
                input,
                if input.is_empty() && !writes_unread { "" } else { output },
                q(sign * random.i64(1..4), 10),
            )
        };
        Self {
            transitions: (0..3 * count).map(transition).collect(),
            finals: (0..count).map(|_| q(random.i64(1..3), 100)).collect(),
        }
    }

    fn code(&self, number: impl Fn(&Q) -> String) -> String {
        let transitions = self
            .transitions
            .iter()
            .map(|(from, to, x, y, w)| format!("{from} -> {to} {x:?}:{y:?} @ {}; ", number(w)));
        let finals = self
            .finals
            .iter()
            .enumerate()
            .map(|(state, weight)| format!("final {state} @ {}; ", number(weight)));
        format!("transducer {{ start 0; {} }}", transitions.chain(finals).collect::<String>())
    }

    /// The solution of v = Av + constants, with A from the chosen transitions.
    fn solve(&self, chosen: impl Fn(&str, &str) -> bool, constants: Vec<Q>) -> Vec<Q> {
        let size = constants.len();
        let mut rows: Vec<Vec<Q>> = (0..size)
            .map(|i| {
                (0..size).map(|j| q((i == j).into(), 1)).chain([constants[i].clone()]).collect()
            })
            .collect();
        self.transitions
            .iter()
            .filter(|t| chosen(t.2, t.3))
            .for_each(|(from, to, .., weight)| rows[*from][*to] -= weight);
        for pivot in 0..size {
            let unit: Vec<Q> =
                rows[pivot].iter().map(|value| value / &rows[pivot][pivot]).collect();
            rows = rows
                .iter()
                .map(|row| {
                    row.iter()
                        .zip(&unit)
                        .map(|(value, other)| value - &row[pivot] * other)
                        .collect()
                })
                .collect();
            rows[pivot] = unit;
        }
        rows.into_iter().map(|row| row[size].clone()).collect()
    }

    fn weights(&self, x: &str, y: &str) -> Vec<Q> {
        let mut constants = if x.is_empty() && y.is_empty() {
            self.finals.clone()
        } else {
            vec![Q::zero(); self.finals.len()]
        };
        for (input, output) in
            [(x.get(..1), Some("")), (Some(""), y.get(..1)), (x.get(..1), y.get(..1))]
                .into_iter()
                .filter_map(|(a, b)| a.zip(b))
        {
            let own: Vec<_> =
                self.transitions.iter().filter(|t| (t.2, t.3) == (input, output)).collect();
            let rest = if own.is_empty() {
                Vec::new()
            } else {
                self.weights(&x[input.len()..], &y[output.len()..])
            };
            own.into_iter()
                .for_each(|(from, to, .., weight)| constants[*from] += weight * &rest[*to]);
        }
        self.solve(|x, y| x.is_empty() && y.is_empty(), constants)
    }

    fn weight(&self, x: &str, y: &str) -> Q {
        self.weights(x, y).swap_remove(0)
    }

    /// From T* = 1 + T · T*.
    fn closure(&self, x: &str, y: &str) -> Q {
        let longer = splits(x, y)
            .skip(1)
            .map(|(x, y, u, v)| self.weight(x, y) * self.closure(u, v))
            .sum::<Q>();
        (longer + q((x.is_empty() && y.is_empty()).into(), 1)) / (Q::one() - self.weight("", ""))
    }
}

fn splits<'a>(
    x: &'a str,
    y: &'a str,
) -> impl Iterator<Item = (&'a str, &'a str, &'a str, &'a str)> {
    (0..=x.len())
        .flat_map(move |i| (0..=y.len()).map(move |j| (&x[..i], &y[..j], &x[i..], &y[j..])))
}

#[test]
fn cyclic_machines_sum_as_their_linear_systems_do() {
    for seed in 0..60 {
        let random = &mut Rng::with_seed(seed);
        let signed = seed % 2 == 0;
        let t = Graph::random(random, false, signed);
        let u = Graph::random(random, true, signed);
        let define = |number: &dyn Fn(&Q) -> String| {
            format!("let T = {}\nlet U = {}", t.code(number), u.code(number))
        };
        let mut exact = Script::new(&format!("semiring exact real\n{}", define(&Q::to_string)));
        let mut floating = Script::new(&define(&Q::to_string));
        let mut log = (!signed)
            .then(|| Script::new(&format!("semiring log\n{}", define(&|w| format!("-log({w})")))));
        let mut cases =
            vec![("total(U)".to_owned(), u.solve(|_, _| true, u.finals.clone()).swap_remove(0))];
        for _ in 0..3 {
            let [x, y] = [(); 2].map(|()| crate::support::random_string(random, "ab", 0..3));
            let composed =
                all_strings("ab", x.len()).iter().map(|z| t.weight(&x, z) * u.weight(z, &y)).sum();
            let concatenated =
                splits(&x, &y).map(|(x, y, v, w)| t.weight(x, y) * u.weight(v, w)).sum();
            let operations = [
                ("U", u.weight(&x, &y)),
                ("U⁻¹", u.weight(&y, &x)),
                ("(T ∘ U)", composed),
                ("(T · U)", concatenated),
                ("(U*)", u.closure(&x, &y)),
            ];
            cases.extend(
                operations.map(|(machine, value)| (format!("{machine}({x:?}, {y:?})"), value)),
            );
            if signed {
                cases.push((format!("(T - U)({x:?}, {y:?})"), t.weight(&x, &y) - u.weight(&x, &y)));
            }
        }
        for (code, value) in cases {
            exact.expect(&code, &value);
            if !signed || value.abs() > q(1, 1_000_000) {
                floating.expect_near(&code, float(&value));
            }
            log.iter_mut().for_each(|log| log.expect_near(&code, -float(&value).ln()));
        }
    }
}

#[test]
fn best_paths_of_cyclic_machines_with_negative_costs_come_in_order() {
    for seed in 0..100 {
        let random = &mut Rng::with_seed(seed);
        // Every cycle costs at least its length, but potentials make single costs negative.
        let count = random.usize(2..6);
        let potentials: Vec<i64> = (0..count).map(|_| random.i64(0..9)).collect();
        let transition = |at: usize| (at / 2, random.usize(..count), random.i64(1..4));
        let transitions: Vec<_> = (0..2 * count)
            .map(transition)
            .map(|(from, to, cost)| (from, to, cost + potentials[to] - potentials[from]))
            .collect();
        let mut costs = Vec::new();
        let mut walks = vec![(0, 0)];
        while let Some((state, cost)) = walks.pop() {
            costs.extend((state == count - 1).then_some(cost));
            let onward =
                transitions.iter().filter(|t| t.0 == state).map(|&(_, to, more)| (to, cost + more));
            walks.extend(onward.filter(|&(to, cost)| cost - potentials[to] + potentials[0] <= 12));
        }
        costs.sort();
        costs.truncate(25);
        let lines: String = transitions
            .iter()
            .map(|(from, to, cost)| format!("{from} -> {to} \"a\" @ {cost}\n"))
            .collect();
        for semiring in ["exact tropical", "tropical"] {
            let mut script = Script::new(&format!(
                "semiring {semiring}\nlet T = transducer {{ start 0\n{lines} final {} }}",
                count - 1
            ));
            script.expect(&format!("[weight(d) for d in best(T, {})]", costs.len()), list(&costs));
        }
    }
}

#[test]
fn automata_as_arguments_weigh_each_pair_of_their_strings() {
    for seed in 0..60 {
        let mut generator = Generator { random: Rng::with_seed(seed), ring: Ring::Real };
        let (t, [a, b]) = (generator.transducer(1), [(); 2].map(|()| generator.acceptor(2)));
        if a.copies || b.copies {
            continue;
        }
        let code = format!("semiring exact real\n{}({} @ 1, {} @ 1)", t.code, a.code, b.code);
        let all = generator.compose(generator.compose(a, "", t), "", b);
        Script::new("").expect(&code, Ring::Real.sum(all.paths.into_iter().map(|path| path.2)));
    }
}

#[test]
fn large_cycles_are_solved() {
    let mut script = Script::new("");
    // Every state of a chain of probabilities is left with probability one in the end.
    let random = &mut Rng::with_seed(1);
    let lines: String = (0..1_500)
        .map(|at| format!("{} -> {} 'a' @ 0.19\n", at / 5, random.usize(..300)))
        .collect();
    let finals: String = (0..300).map(|state| format!("final {state} @ 0.05\n")).collect();
    script.expect_near(&format!("total(transducer {{ start 0\n{lines}{finals} }})"), 1.0);
    script.expect_near("total(((Σ ∩ 'a'){2000} @ 0.5)*)", 2.0);
    script.expect_error("total((('a' @ 0.1) + ('b' @ 0.2) + ('c' @ 0.7))*)", "diverge");
    script.expect_error("total((('a' @ 0.6) + ('a' @ -0.6))*)", "diverge");
    script.expect("total('a' + (ε @ 2)* · nothing)", 1);
    script.expect("semiring tropical\ntotal((('a' @ 0.3) · ('a' @ -0.1) · ('a' @ -0.2))*)", 0);
    script.expect_error("total(('a' @ -1)*)", "unbounded");
}

#[test]
fn an_ambiguous_machine_without_twins_may_be_determinized() {
    let mut script = Script::new("semiring exact tropical");
    for machine in [
        "(\"a\" @ 1)* + (\"a\" @ 2)*",
        "((\"a\" @ 1)* @ 7) · (\"b\" + \"c\") + (\"a\" @ 2)* · \"b\"",
        "(\"a\" @ 1)* · (\"b\" + (\"a\" @ 3000) · (\"a\" @ 2)* · \"c\") + (\"a\" @ 2)* · \"c\"",
    ] {
        script.run(&format!("let A = {machine}\nlet D = determinize(A)"));
        for string in
            crate::support::all_strings("abc", 3).into_iter().chain([format!("{}b", "a".repeat(9))])
        {
            script.expect(&format!("D({string:?}) == A({string:?})"), true);
        }
    }
    script.expect_error(
        "determinize((\"a\" @ 1)* · (\"b\" + \"d\") + (\"a\" @ 2)* · (\"c\" + \"d\"))",
        "twins",
    );
}

#[test]
fn only_a_hopeless_delay_is_refused_early() {
    let mut script = Script::new(
        "let held(n) = (re\"[0-9]\"{n} · (\"a\":ε)) + (ε:\"-\") · re\"[0-9]\"{n} · (\"b\":ε)",
    );
    script.expect_error("determinize(held(14))", "hold back the outputs of too many inputs");
    script.expect_error("determinize(spell_number)", "hold back the outputs of too many inputs");
    script.expect("output(best(\"0042b\" ∘ determinize(held(4))))", "-0042");
}

#[test]
fn two_long_strings_are_aligned_without_their_product() {
    let mut random = fastrand::Rng::with_seed(3);
    let [x, y] =
        [300, 280].map(|length| (0..length).map(|_| random.char('a'..='d')).collect::<String>());
    let folder = Folder::new();
    let code = format!(
        r#"semiring tropical; let x = "{x}"; let y = "{y}"
        let skip = (Σ:ε)* · (ε:Σ)*
        let gap = ((Σ:ε @ 0.5)⁺ + (ε:Σ @ 0.5)⁺) @ 2.25
        for T in [edits(Σ), skip · ((Σ @ -2) + (Σ:Σ @ 1) + gap)* · skip] do {{
          let d = best(x ∘ T ∘ y)
          print input(d) == x, output(d) == y, weight(d) == T(x, y)
        }}"#
    );
    assert_eq!(
        folder.run(&["eval", &code, "--limit", "states=20000"]),
        "true true true\n".repeat(2)
    );
}
