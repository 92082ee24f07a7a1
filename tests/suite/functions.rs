//! Functions of kernels, like terms, and the tree kernels beside the subset tree kernel.

use fastrand::Rng;
use num_traits::{One, Zero};

use crate::kernels::{catalogue, sample};
use crate::support::{Folder, Q, Script, float, list, matrix, q};

#[test]
fn functions_of_a_kernel_follow_their_formulas() {
    let folder = Folder::new();
    let strings = [sample(&mut Rng::with_seed(0), 6, 8), vec!["A".into()]].concat();
    let strings: Vec<String> = strings.into_iter().filter(|string| !string.is_empty()).collect();
    folder.write("x.txt", strings.join("\n"));
    let body = "reverse_complement(spectrum(2))";
    let formula = catalogue().into_iter().find(|(code, _)| *code == body).unwrap().1;
    let kernel = |x: &str, y: &str| float(&formula(x, y));
    type Function = fn(f64, f64, f64) -> f64;
    let cases: [(&str, Function); 4] = [
        ("normalize(K)", |xy, xx, yy| if xy == 0.0 { 0.0 } else { xy / (xx * yy).sqrt() }),
        ("normalize(1e-400 · K)", |xy, xx, yy| if xy == 0.0 { 0.0 } else { xy / (xx * yy).sqrt() }),
        ("2 · exp(K / 9) + K", |xy, _, _| 2.0 * (xy / 9.0).exp() + xy),
        ("gaussian(K, 3)", |xy, xx, yy| (-(xx - 2.0 * xy + yy) / 9.0).exp()),
    ];
    for (code, function) in cases {
        let code = code.replace('K', body);
        let planned = matrix(&folder.run(&["gram", &code, "x.txt", "--against", "x.txt"]));
        let mut script = Script::new(&format!("let F = {code}"));
        script.expect("pds(F)", "proved");
        for (x, row) in strings.iter().zip(planned) {
            for (y, found) in strings.iter().zip(row) {
                let wanted = function(kernel(x, y), kernel(x, x), kernel(y, y));
                assert!((found - wanted).abs() <= 1e-12 * wanted, "{code} {x} {y}: {found}");
            }
            let wanted = function(kernel(x, "GAT"), kernel(x, x), kernel("GAT", "GAT"));
            script.expect_near(&format!("F({x:?}, \"GAT\")"), wanted);
        }
    }
}

#[test]
fn functions_refuse_what_has_no_value() {
    let mut script = Script::new("let K = spectrum(1)");
    script.expect_error("normalize(-1 · K)(\"a\", \"a\")", "cannot be normalized");
    script.expect_error("gram(normalize(-1 · K), [\"a\"])", "cannot be normalized");
    script.expect_error("gaussian(K, 0)", "above zero");
    script.expect_error("exp(convert(K, \"tropical\"))", "needs the real semiring");
    script.expect_error("normalize(K)(\"a\" + \"b\", \"a\")", "weighted automaton");
    script.expect("pds(exp(-1 · K))", "refuted");
    script.run("semiring exact real");
    script.expect("normalize(spectrum(1))(\"aab\", \"abb\")", "4/5");
    script.expect_error("normalize(spectrum(1))(\"aab\", \"ab\")", "not a rational");
}

#[test]
fn like_terms_are_collected_before_a_proof_is_given_up() {
    let mut script = Script::new("let K = spectrum(2); let N = normalize(K)");
    for code in ["K - 0.5 · K", "K - spectrum(2)", "2 · (N + K) - normalize(spectrum(2)) - K"] {
        script.expect(&format!("pds({code})"), "proved");
    }
    for code in ["K - 2 · K", "K - 0.5 · spectrum(1)", "N - 0.5 · gaussian(K, 1)"] {
        script.expect(&format!("pds({code})"), "refuted");
    }
}

#[derive(PartialEq)]
struct Tree(char, Vec<Tree>);

impl Tree {
    fn random(random: &mut Rng, depth: usize) -> Self {
        let count = if depth == 0 { 0 } else { random.usize(..5) };
        Self(random.char('a'..='b'), (0..count).map(|_| Self::random(random, depth - 1)).collect())
    }

    fn code(&self) -> String {
        let children: Vec<String> = self.1.iter().map(Self::code).collect();
        if children.is_empty() {
            self.0.into()
        } else {
            format!("({} {})", self.0, children.join(" "))
        }
    }

    fn nodes(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.1.iter().flat_map(Self::nodes)).collect()
    }

    /// Δ of the subtree kernel, with λ = 2/5.
    fn whole(&self, other: &Self) -> Q {
        let inner = self.nodes().iter().filter(|node| !node.1.is_empty()).count();
        if self == other && inner > 0 { q(2, 5).pow(inner as i32) } else { Q::zero() }
    }

    /// Δ of the partial tree kernel, with λ = 1/2 and μ = 1/3, by listing the subsequences.
    fn partial(&self, other: &Self) -> Q {
        if self.0 != other.0 {
            return Q::zero();
        }
        let subsequences = |count: usize| {
            (1..1 << count)
                .map(move |set| Vec::from_iter((0..count).filter(|at| set >> at & 1 == 1)))
        };
        let gaps = |kept: &[usize]| (kept[kept.len() - 1] + 1 - kept[0] - kept.len()) as i32;
        let mut sum = q(1, 4);
        for ours in subsequences(self.1.len()) {
            for theirs in subsequences(other.1.len()).filter(|theirs| theirs.len() == ours.len()) {
                let pairs = ours.iter().zip(&theirs);
                let product =
                    pairs.fold(Q::one(), |all, (&a, &b)| all * self.1[a].partial(&other.1[b]));
                sum += product * q(1, 2).pow(gaps(&ours) + gaps(&theirs));
            }
        }
        sum * q(1, 3)
    }
}

#[test]
fn the_tree_kernels_follow_their_definitions() {
    let random = &mut Rng::with_seed(0);
    let mut tree = || {
        Tree('a', vec![Tree::random(random, 1), Tree::random(random, 2), Tree::random(random, 0)])
    };
    let trees: Vec<Tree> = (0..5).map(|_| tree()).collect();
    let folder = Folder::new();
    folder.write("x.ptb", trees.iter().map(Tree::code).collect::<Vec<_>>().join("\n"));
    let code = list(trees.iter().map(|tree| format!("tree\"{}\"", tree.code())));
    type Delta = fn(&Tree, &Tree) -> Q;
    for (kernel, delta) in
        [("subtree(2/5)", Tree::whole as Delta), ("partial_tree(1/2, 1/3)", Tree::partial)]
    {
        let value = |x: &Tree, y: &Tree| -> Q {
            x.nodes().iter().flat_map(|a| y.nodes().into_iter().map(|b| delta(a, b))).sum()
        };
        let wanted: Vec<Vec<Q>> =
            trees.iter().map(|x| trees.iter().map(|y| value(x, y)).collect()).collect();
        let mut script = Script::new("semiring exact real");
        script.expect(&format!("gram({kernel}, {code})"), list(wanted.iter().map(list)));
        script.expect(&format!("pds({kernel})"), "proved");
        for (found, wanted) in
            matrix(&folder.run(&["gram", kernel, "x.ptb"])).concat().iter().zip(wanted.concat())
        {
            assert!((found - float(&wanted)).abs() <= 1e-12 * found, "{kernel}");
        }
    }
}
