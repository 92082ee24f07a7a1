//! Tree machines in the files of other tools.

use crate::support::Folder;

#[test]
fn tiburon_files() {
    let (folder, mut script) = (Folder::new(), Script::new("semiring exact real"));
    let load =
        |name: &str, text: &str| format!("let M = load({:?})", folder.write(name, text).path(name).to_str().unwrap());
    script.run(&load(
        "a.rtg",
        "% a title\nq % the start\nq -> S(n \"%\" \"n\") # 0.0000014999 @ 3\nn->dog # 1.5E-1\nn -> q2\nq2 -> *e*\n",
    ));
    script.expect("print M(tree\"(S dog % n)\"), M('% n')", "44997/200000000000 14999/10000000000");
    script.run(&load("a.cfg", "S\nS -> A b # 0.5\nA -> a\nA -> *e*\n"));
    script.expect("print M('a b'), output(best(yields('b') ∩ M))", "1/2 (S (A ε) b)");
    script.run(&load("a.xr", "q\nq.S(x0:A x1:) -> T(q.x1 q.x0) # 0.5\nq.A(a) -> b\nq.B(a) -> \".\"\n"));
    script.expect(
        "print M(tree\"(S (A a) (B a))\", tree\"(T . b)\"), M(tree\"(S (B a) (A a))\", tree\"(T b .)\")",
        "1/2 0",
    );
    script.run(&load("a.xrs", "q\nq.S(x0: x1:) -> q.x1 and q.x0\nq.a -> one\nq.b -> *e*\n"));
    script.expect("output(best(tree\"(S a b)\" ◁ M))", "and one");
    let faults = [
        ("b.xr", "q\nq.a -> a\nq.S(x0:) -> S(q.x0 q.x0)\n", "b.xr:3: this rule copies `x0`"),
        ("c.xr", "q\nq.S(x0: x1:) -> q.x0\n", "c.xr:2: this rule deletes `x1`"),
        ("b.rtg", "q\nq -> S(a # 1\n", "b.rtg:2: a `(` is never closed"),
        ("c.rtg", "q\nq -> a # heavy\n", "c.rtg:2: `heavy` is not a number"),
        ("d.rtg", "s\nq -> a\n", "d.rtg:1: the start state `s` has no rules"),
    ];
    faults.into_iter().for_each(|(name, text, part)| script.expect_error(&load(name, text), part));
}
