//! Each kernel of the library against its formula, through `gram` in exact arithmetic.

use std::collections::BTreeMap;

use fastrand::Rng;
use num_traits::{One, Zero};

use crate::support::{Folder, Q, Script, all_strings, list, matrix, q, random_string};

pub type Formula = Box<dyn Fn(&str, &str) -> Q>;

fn whole(count: usize) -> Q {
    q(count as i64, 1)
}

fn windows(x: &str, length: usize) -> impl Iterator<Item = &[u8]> + Clone {
    (0..(x.len() + 1).saturating_sub(length)).map(move |at| &x.as_bytes()[at..at + length])
}

fn equal_positions(u: &[u8], v: &[u8]) -> usize {
    u.iter().zip(v).filter(|(a, b)| a == b).count()
}

fn over_windows(length: usize, value: impl Fn(&[u8], &[u8]) -> Q + 'static) -> Formula {
    Box::new(move |x, y| {
        windows(x, length)
            .flat_map(|u| windows(y, length).map(move |v| (u, v)))
            .map(|(u, v)| value(u, v))
            .sum()
    })
}

fn spectrum(n: usize) -> Formula {
    over_windows(n, |u, v| whole((u == v).into()))
}

fn by_features(features: impl Fn(&str) -> BTreeMap<String, Q> + 'static) -> Formula {
    Box::new(move |x, y| {
        let theirs = features(y);
        features(x).iter().filter_map(|(u, value)| Some(value * theirs.get(u)?)).sum()
    })
}

fn gappy(n: u32, decay: Q) -> Formula {
    by_features(move |x| {
        let mut features = BTreeMap::new();
        for chosen in (1_u32..1 << x.len()).filter(|chosen| chosen.count_ones() == n) {
            let u = x
                .chars()
                .enumerate()
                .filter(|(at, _)| chosen >> at & 1 == 1)
                .map(|(_, symbol)| symbol)
                .collect();
            *features.entry(u).or_insert_with(Q::zero) +=
                decay.pow((chosen.ilog2() - chosen.trailing_zeros() + 1) as i32);
        }
        features
    })
}

fn over_dna(k: usize, value: impl Fn(&str, &[u8]) -> usize + 'static) -> Formula {
    let words: Vec<String> = all_strings("ACGT", k).into_iter().filter(|u| u.len() == k).collect();
    Box::new(move |x, y| {
        whole(words.iter().map(|u| value(x, u.as_bytes()) * value(y, u.as_bytes())).sum())
    })
}

fn mismatch(k: usize, m: usize) -> Formula {
    over_dna(k, move |x, u| {
        windows(x, k)
            .filter(|v| {
                v.iter().all(|base| b"ACGT".contains(base)) && k - equal_positions(u, v) <= m
            })
            .count()
    })
}

fn gapped_kmer(l: usize, k: usize) -> Formula {
    over_windows(l, move |u, v| whole(num_integer::binomial(equal_positions(u, v), k)))
}

fn aligned(length: usize, x: &str, y: &str, value: impl Fn(&[u8], &[u8]) -> Q) -> Q {
    windows(x, length).zip(windows(y, length)).map(|(u, v)| value(u, v)).sum()
}

fn weighted_degree(d: usize) -> Formula {
    Box::new(move |x, y| {
        (1..=d)
            .map(|k| {
                whole(2 * (d - k + 1)) / whole(d * (d + 1))
                    * aligned(k, x, y, |u, v| whole((u == v).into()))
            })
            .sum()
    })
}

fn shifted_degree(d: usize, shifts: usize) -> Formula {
    Box::new(move |x, y| {
        let plain = weighted_degree(d);
        let shifted = |x: &str, y: &str, shift: usize| plain(x.get(shift..).unwrap_or(""), y);
        let both = |shift| (shifted(x, y, shift) + shifted(y, x, shift)) / whole(2 * (shift + 1));
        (0..=shifts).map(both).sum()
    })
}

/// A pair weighs 2 if it is equal and else 1/3. A gap opens with 1/2 and is extended with 1/5.
fn local_alignments(x: &str, y: &str) -> Q {
    let gap = |length: usize| {
        if length == 0 { Q::one() } else { q(1, 2) * q(1, 5).pow(length as i32 - 1) }
    };
    let mut by_last_pair: Vec<(usize, usize, Q)> = Vec::new();
    for (i, a) in x.bytes().enumerate() {
        for (j, b) in y.bytes().enumerate() {
            let earlier = by_last_pair.iter().filter(|(k, l, _)| *k < i && *l < j);
            let before: Q = earlier.map(|(k, l, sum)| sum * gap(i - k - 1) * gap(j - l - 1)).sum();
            by_last_pair.push((i, j, (before + Q::one()) * if a == b { q(2, 1) } else { q(1, 3) }));
        }
    }
    by_last_pair.into_iter().map(|(_, _, sum)| sum).sum::<Q>() + Q::one()
}

fn locality(weights: Vec<Q>, degree: i32) -> Formula {
    Box::new(move |x, y| {
        aligned(weights.len(), x, y, |u, v| {
            (0..u.len()).filter(|&j| u[j] == v[j]).map(|j| &weights[j]).sum::<Q>().pow(degree)
        })
    })
}

fn splits(x: &str, y: &str) -> impl Iterator<Item = (usize, usize)> + use<> {
    let width = y.len();
    (0..=x.len()).flat_map(move |i| (0..=width).map(move |j| (i, j)))
}

fn convolution(first: Formula, second: Formula) -> Formula {
    Box::new(move |x, y| {
        splits(x, y).map(|(i, j)| first(&x[..i], &y[..j]) * second(&x[i..], &y[j..])).sum()
    })
}

/// The kernel is zero on two empty strings.
fn closure(kernel: Formula) -> Formula {
    Box::new(move |x, y| {
        let mut values: BTreeMap<(usize, usize), Q> = BTreeMap::from([((0, 0), Q::one())]);
        for (i, j) in splits(x, y).skip(1) {
            let value = values
                .iter()
                .filter(|((a, b), value)| *b <= j && *a <= i && !value.is_zero())
                .map(|(&(a, b), value)| value * kernel(&x[a..i], &y[b..j]))
                .sum();
            values.insert((i, j), value);
        }
        values[&(x.len(), y.len())].clone()
    })
}

fn pointwise(first: Formula, second: Formula, combine: fn(Q, Q) -> Q) -> Formula {
    Box::new(move |x, y| combine(first(x, y), second(x, y)))
}

/// Unknown bases become symbols that occur in one of the strings only.
fn known_bases(kernel: Formula) -> Formula {
    let masked = |x: &str, stranger: &str| x.replace(|base| !"ACGT".contains(base), stranger);
    Box::new(move |x, y| kernel(&masked(x, "1"), &masked(y, "2")))
}

fn reverse_complement(kernel: Formula) -> Formula {
    let kernel = known_bases(kernel);
    let both = |x: &str| {
        [
            x.to_owned(),
            x.chars()
                .rev()
                .map(|base| "ACGT".find(base).map_or(base, |at| "TGCA".as_bytes()[at].into()))
                .collect(),
        ]
    };
    Box::new(move |x, y| both(x).iter().flat_map(|x| both(y).map(|y| kernel(x, &y))).sum())
}

fn edit_paths(x: &[u8], y: &[u8]) -> Q {
    let mut row: Vec<Q> = (0..=y.len()).map(|j| q(1, 5).pow(j as i32)).collect();
    for a in x {
        let mut next = vec![&row[0] / whole(4)];
        y.iter().enumerate().for_each(|(j, b)| {
            next.push(
                &next[j] / whole(5)
                    + &row[j + 1] / whole(4)
                    + &row[j] * q(if a == b { 4 } else { 1 }, 3),
            )
        });
        row = next;
    }
    row[y.len()].clone()
}

/// Expressions with their formulas, on strings over ACGT and other ASCII symbols.
pub fn catalogue() -> Vec<(&'static str, Formula)> {
    let score = |a: u8, b: u8| match (a, b) {
        (b'A', b'A') | (b'C', b'C') | (b'G', b'G') => q(2, 1),
        (b'A', b'G') | (b'G', b'A') => q(1, 2),
        _ => Q::zero(),
    };
    vec![
        ("spectrum(0)", spectrum(0)),
        ("spectrum(1)", spectrum(1)),
        ("spectrum(3)", spectrum(3)),
        (
            "substrings(1/2)",
            Box::new(|x, y| (1..=x.len()).map(|n| spectrum(n)(x, y) * q(1, 4).pow(n as i32)).sum()),
        ),
        ("gappy(1, 1/2)", gappy(1, q(1, 2))),
        ("gappy(3, 2/3)", gappy(3, q(2, 3))),
        ("gappy(8, 9/10)", gappy(8, q(9, 10))),
        (
            "sum([n · gappy(n, 1/2) for n in 1..3])",
            Box::new(|x, y| (1..4).map(|n| gappy(n, q(1, 2))(x, y) * whole(n as usize)).sum()),
        ),
        ("mismatch(DNA, 3, 1)", mismatch(3, 1)),
        ("mismatch(DNA, 2, 2)", mismatch(2, 2)),
        ("gapped_kmer(4, 2)", gapped_kmer(4, 2)),
        ("gapped_kmer(3, 0)", gapped_kmer(3, 0)),
        ("gapped_kmer(3, 1) / 7", pointwise(gapped_kmer(3, 1), spectrum(0), |a, _| a / whole(7))),
        ("weighted_degree(4)", weighted_degree(4)),
        ("locality_improved([1/2, 1, 2], 3)", locality(vec![q(1, 2), q(1, 1), q(2, 1)], 3)),
        ("moment(DNA, 1, 3)", over_dna(1, |x, u| windows(x, 1).filter(|v| *v == u).count().pow(3))),
        ("moment(DNA, 2, 2)", over_dna(2, |x, u| windows(x, 2).filter(|v| *v == u).count().pow(2))),
        (
            "hadamard(spectrum(1), gappy(2, 1/2))",
            pointwise(spectrum(1), gappy(2, q(1, 2)), |a, b| a * b),
        ),
        (
            "polynomial(spectrum(2), 3, 1/2) + spectrum(1)",
            pointwise(spectrum(2), spectrum(1), |a, b| (a + q(1, 2)).pow(3) + b),
        ),
        (
            "spectrum(1) + 3 · weighted_degree(2)",
            pointwise(spectrum(1), weighted_degree(2), |a, b| a + b * whole(3)),
        ),
        (
            "3 · spectrum(1) - spectrum(2)",
            pointwise(spectrum(1), spectrum(2), |a, b| a * whole(3) - b),
        ),
        ("spectrum(1) · spectrum(2)", convolution(spectrum(1), spectrum(2))),
        ("(spectrum(2) @ 1/3)*", closure(pointwise(spectrum(2), spectrum(0), |a, _| a / whole(3)))),
        ("reverse_complement(spectrum(2))", reverse_complement(spectrum(2))),
        ("reverse_complement(gapped_kmer(3, 2))", reverse_complement(gapped_kmer(3, 2))),
        ("over(DNA, gappy(2, 1/2))", known_bases(gappy(2, q(1, 2)))),
        ("over(DNA, weighted_degree(3))", known_bases(weighted_degree(3))),
        (
            "over(DNA, locality_improved([1, 2], 2))",
            known_bases(locality(vec![q(1, 1), q(2, 1)], 2)),
        ),
        (
            "over(DNA, ((Σ:ε @ 1/4) + (ε:Σ @ 1/5) + (Σ:Σ @ 1/3) + Σ)*)",
            known_bases(Box::new(|x, y| edit_paths(x.as_bytes(), y.as_bytes()))),
        ),
        ("reverse_complement(mismatch(DNA, 2, 1))", reverse_complement(mismatch(2, 1))),
        (
            "substitution(similarity([['A', 'A', 1], ['C', 'C', 1], ['G', 'G', 1], ['A', 'G', -1], ['G', 'A', -1]], 2), 2)",
            over_windows(2, move |u, v| score(u[0], v[0]) * score(u[1], v[1])),
        ),
        // The library's kernels written other ways, and kernels of no special form.
        (
            "kernel(transducer { start 0; 0 -> 0 Σ:ε; 0 -> 1 Σ; 1 -> 2 Σ; 2 -> 2 Σ:ε; final 2 })",
            spectrum(2),
        ),
        ("(Σ:ε)* · (ε:Σ)* · (Σ · (Σ:Σ) + (Σ:ε) · (ε:Σ) · Σ) · (ε:Σ)* · (Σ:ε)*", gapped_kmer(2, 1)),
        ("kernel(Σ:ε)* · Σ · kernel((Σ:ε)*)", weighted_degree(1)),
        ("kernel(count(Σ{1,3}))", Box::new(|x, y| (1..4).map(|n| spectrum(n)(x, y)).sum())),
        (
            "kernel(count(re\"A[^A]\"))",
            over_windows(2, |u, v| whole((u == v && u[0] == b'A' && u[1] != b'A').into())),
        ),
        (
            "count(Σ) ∘ ('A':'C' @ 3) ∘ count(Σ)⁻¹",
            over_windows(1, |u, v| whole(if (u, v) == (b"A", b"C") { 3 } else { 0 })),
        ),
        (
            "((Σ:ε @ 1/4) + (ε:Σ @ 1/5) + (Σ:Σ @ 1/3) + Σ)*",
            Box::new(|x, y| edit_paths(x.as_bytes(), y.as_bytes())),
        ),
        (
            "kernel(((Σ \\ 'A'):ε + ('A':ε @ 1/2))*)",
            Box::new(|x, y| q(1, 2).pow((x.matches('A').count() + y.matches('A').count()) as i32)),
        ),
    ]
}

/// The catalogue, and kernels that not every other test can save, prove or fold.
pub fn full_catalogue() -> Vec<(&'static str, Formula)> {
    let mut kernels = catalogue();
    kernels.extend([
        ("weighted_degree(3, shifts = 2)", shifted_degree(3, 2)),
        ("local_alignment((Σ @ 5/3) + (Σ:Σ @ 1/3), 1/2, 1/5)", Box::new(local_alignments)),
        (
            "over(DNA, moment(Σ, 1, 3))",
            over_dna(1, |x, u| windows(x, 1).filter(|v| *v == u).count().pow(3)),
        ),
        (
            "over(DNA, moment(Σ, 2, 2))",
            over_dna(2, |x, u| windows(x, 2).filter(|v| *v == u).count().pow(2)),
        ),
        ("(Σ:ε)* · (ε:Σ)* · kernel(Σ{2}) · ((ε:Σ)* · (Σ:ε)*)", spectrum(2)),
    ]);
    kernels
}

pub fn sample(random: &mut Rng, count: usize, longest: usize) -> Vec<String> {
    (0..count)
        .map(|at| random_string(random, ["ACGT", "AC", "ACGTN", "AG_=#|"][at % 4], 0..longest + 1))
        .collect()
}

#[test]
fn every_kernel_follows_its_formula() {
    for (seed, (code, formula)) in (0..).zip(full_catalogue()) {
        let strings = sample(&mut Rng::with_seed(seed), 6, 10);
        let mut script =
            Script::new(&format!("semiring exact real\nlet K = {code}\nlet xs = {strings:?}"));
        script.expect(
            "gram(K, xs)",
            list(strings.iter().map(|x| list(strings.iter().map(|y| formula(x, y))))),
        );
        script.expect("K(xs[0], xs[1])", formula(&strings[0], &strings[1]));
        script.expect(
            "gram(K, [xs[2]], [xs[0], xs[4]])",
            list([list([0, 4].map(|at| formula(&strings[2], &strings[at])))]),
        );
    }
}

#[test]
fn on_lattices_a_kernel_is_the_weighted_sum_over_their_strings() {
    for (seed, (code, formula)) in (0..)
        .zip(full_catalogue())
        .filter(|(_, (code, _))| !code.contains("hadamard") && !code.contains("polynomial"))
    {
        let parts = sample(&mut Rng::with_seed(seed), 4, 3);
        let [a, b, c, d] = [0, 1, 2, 3].map(|at| &parts[at]);
        let strings = [
            (format!("{a}{c}"), q(1, 3)),
            (format!("{b}{c}"), q(2, 1)),
            (format!("{a}{d}"), q(1, 6)),
            (format!("{b}{d}"), q(1, 1)),
        ];
        let mut script = Script::new(&format!(
            "semiring exact real\nlet K = {code}\nlet L = (({a:?} @ 1/3) + ({b:?} @ 2)) · ({c:?} + ({d:?} @ 1/2))"
        ));
        let with = |y: &str| strings.iter().map(|(x, weight)| weight * formula(x, y)).sum::<Q>();
        script.expect("K(L, \"ACCA\")", with("ACCA"));
        script.expect(
            "gram(K, [L, L, L, L])[1][0]",
            strings.iter().map(|(y, weight)| weight * with(y)).sum::<Q>(),
        );
    }
    Script::new("")
        .expect_error("hadamard(spectrum(1), spectrum(2))('a' + 'b', 'a')", "weighted automaton");
}

#[test]
fn features_multiply_out_to_the_kernel() {
    let mut script = Script::new("semiring exact real");
    script.expect("features(spectrum(2), \"abab\")", r#"[["ab", 2], ["ba", 1]]"#);
    script.run("let times(f, g) = f[1] · g[1] · (if len(f) == 3 then f[2] else 1)");
    script
        .run("let dot(fs, gs) = sum([sum([times(f, g) for g in gs if g[0] == f[0]]) for f in fs])");
    for kernel in [
        "gappy(2, 1/2)",
        "mismatch(DNA, 2, 1)",
        "weighted_degree(3)",
        "locality_improved([1, 2], 2)",
        "spectrum(1) · spectrum(2)",
        "reverse_complement(spectrum(2))",
    ] {
        script.expect(&format!("let K = {kernel}\ndot(features(K, \"GATTACA\"), features(K, \"GTTTCCA\")) == K(\"GATTACA\", \"GTTTCCA\")"), true);
    }
    script.expect_error("features('a':'b', 'a')", "no features");
}

#[test]
fn an_alphabet_keeps_a_kernel_provably_definite() {
    let mut script = Script::new("");
    for kernel in [
        "spectrum(3)",
        "gapped_kmer(4, 2)",
        "mismatch(DNA, 3, 1)",
        "gappy(2, 0.5)",
        "weighted_degree(3)",
        "locality_improved([1, 2], 2)",
        "substitution(DNA + ('A':'G' @ 0.5) + ('G':'A' @ 0.5), 2)",
        "polynomial(spectrum(1) · spectrum(2), 2, 1)",
    ] {
        script.expect(&format!("pds(reverse_complement({kernel}))"), "proved");
    }
    script.expect(r#"reverse_complement(gapped_kmer(4, 2))("NNNNNN", "NNNNNN")"#, 0);
    // A pair of unknown symbols is still a pair, where the kernel takes any.
    script.expect(r#"over(DNA, substitution((Σ:Σ) + Σ, 1))("AN", "AN")"#, 5);
    script.expect(r#"over(DNA, count(Σ) ∘ (Σ:ε)* ∘ (ε:Σ)* + kernel(count("N")))("ANN", "N")"#, 3);
    script.expect_error(r#"over("AC", spectrum(2))"#, "single symbols");
    script.expect_error("over(DNA, subset_tree(1))", "tree kernel");
}

#[test]
fn a_feature_is_named_by_what_the_kernel_wrote() {
    let folder = Folder::new();
    folder.write("d.csv", "label,text\ny,#|=_\nn,abab\n");
    for (kernel, wanted) in [
        (r##"kernel(count(re"[ab#|=_]{4}"))"##, "#|=_"),
        (r##"kernel(count("#|" + "=" + ("_" @ 0.1) + "ab"))"##, "#|"),
        ("gapped_kmer(4, 3)", "#.=_"),
        ("kernel(positional(Σ{3}))", "#|= at 1"),
        ("over(re\"[ab=]\", weighted_degree(1))", "= at 3"),
    ] {
        folder.run(&["svm", "train", kernel, "d.csv", "-o", "m.wfm"]);
        let listed = folder.run(&["svm", "features", "m.wfm", "-n", "1"]);
        let line = listed.lines().find(|line| line.starts_with("y\t")).unwrap();
        assert_eq!(line.split('\t').nth(2), Some(wanted), "{kernel}");
    }
    Script::new("").expect(r#"features(gapped_kmer(2, 1), "._")"#, r#"[["=._", 1], ["_=_", 1]]"#);
}

#[test]
fn a_long_record_is_predicted_in_pieces_to_the_same_value() {
    let folder = Folder::new();
    let random = &mut Rng::with_seed(0);
    let [first, second] = ["AACGT", "ACGGTN"].map(|bases| random_string(random, bases, 20..21));
    let long = random_string(random, "AACCGGTTTN", 270_000..270_001);
    folder.write("d.csv", format!("label,text\n0,{first}\n1,{second}\n"));
    folder.write("all.txt", format!("{first}\n{second}\n{long}\nNNNN\n"));
    for kernel in [
        "reverse_complement(gapped_kmer(3, 2))",
        "spectrum(9) + mismatch(DNA, 2, 1) / 999 + constant(2)",
    ] {
        folder.run(&["svm", "train", kernel, "d.csv", "-o", "m.wfm"]);
        let decisions = matrix(&folder.run(&["svm", "predict", "m.wfm", "all.txt", "--decision"]));
        let values = matrix(&folder.run(&["gram", kernel, "all.txt", "--normalize"]));
        // With one record of each class, both coefficients are at the bound of one, and there is no
        // bias.
        for (decision, row) in decisions.iter().zip(&values) {
            assert!(
                (decision[1] - (row[1] - row[0])).abs() < 1e-6,
                "{kernel}: {decision:?} against {row:?}"
            );
        }
    }
}

#[derive(Clone)]
pub struct Tree(char, Vec<Tree>);

impl Tree {
    pub fn random(random: &mut Rng, depth: usize) -> Self {
        let children = if depth == 0 {
            Vec::new()
        } else {
            (0..random.usize(1..3)).map(|_| random.usize(..depth)).collect()
        };
        Self(
            ['a', 'b'][random.usize(..2)],
            children.into_iter().map(|depth| Self::random(random, depth)).collect(),
        )
    }

    pub fn code(&self) -> String {
        if self.1.is_empty() {
            self.0.into()
        } else {
            format!("({} {})", self.0, self.1.iter().map(Self::code).collect::<Vec<_>>().join(" "))
        }
    }

    fn nodes(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.1.iter().flat_map(Self::nodes)).collect()
    }

    fn delta(&self, other: &Self, decay: &Q) -> Q {
        let production =
            |tree: &Self| (tree.0, tree.1.iter().map(|child| child.0).collect::<String>());
        if self.1.is_empty() || production(self) != production(other) {
            return Q::zero();
        }
        self.1.iter().zip(&other.1).map(|(a, b)| Q::one() + a.delta(b, decay)).product::<Q>()
            * decay
    }

    pub fn kernel(&self, other: &Self, decay: &Q) -> Q {
        self.nodes().iter().flat_map(|a| other.nodes().into_iter().map(|b| a.delta(b, decay))).sum()
    }
}

#[test]
fn the_tree_kernel_follows_its_recursion() {
    let random = &mut Rng::with_seed(0);
    let trees: Vec<Tree> = (0..14).map(|_| Tree::random(random, 6)).collect();
    let code = list(trees.iter().map(|tree| format!("tree\"{}\"", tree.code())));
    let wanted = list(trees.iter().map(|a| list(trees.iter().map(|b| a.kernel(b, &q(2, 5))))));
    Script::new("semiring exact real").expect(&format!("gram(subset_tree(2/5), {code})"), wanted);
}
