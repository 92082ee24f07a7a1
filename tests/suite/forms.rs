//! Blocks, arguments, patterns, loops, slices and imports.

use crate::support::{Folder, Script, list, random_string};

#[test]
fn a_block_keeps_its_names_to_itself() {
    let mut script = Script::new("let x = 1");
    script.expect("{ let x = x + 1; let x = x · 10; x } + x", 21);
    script.expect_error("{ let y = 1; y } + y", "`y`");
    script.expect_error("{ let y = 1 }", "value");
    script.expect_error("{ semiring tropical; 1 }", "block");
    // Braces after a machine are still a repetition.
    script.expect(r#"{ let n = 2; "a"{n} }("aa")"#, 1);
}

#[test]
fn a_function_keeps_the_values_that_it_saw() {
    let mut script = Script::new("let adder(n) = { let add(x) = x + n; add }");
    script.expect("[adder(n)(10) for n in 1..3]", "[11, 12, 13]");
    script.expect("{ let f(n) = if n == 0 then 1 else n · f(n - 1); f(5) }", 120);
    // Two closures of one body share no remembered machine.
    script.run("let power(a) = { let f(n) = if n == 0 then a? else f(n - 1); f }");
    script.expect(r#"{ let g(n) = power("a")(1) · power("b")(1); g(0)("ab") }"#, 1);
}

#[test]
fn arguments_go_by_place_or_by_name() {
    let mut script = Script::new("let f(a, b = a + 1, c = 2 · b) = [a, b, c]");
    script.expect("[f(1), f(1, 5), f(c = 0, a = 2)]", "[[1, 2, 4], [1, 5, 10], [2, 3, 0]]");
    script.expect(r#"join(separator = "-", xs = [1, 2])"#, "1-2");
    script.expect_error("f(1, a = 2)", "`a`");
    script.expect_error("f(b = 2)", "`a`");
    script.expect_error("f(1, d = 2)", "`d`");
    script.expect_error("f(a = 1, 2)", "name");
    script.expect_error(r#""a"(x = "a")"#, "only a function");
}

#[test]
fn patterns_take_lists_and_strings_apart() {
    let mut script = Script::new(r#"let [a, [b, _], [c, _]] = [1, [2, 3], "xy"]"#);
    script.expect("[a, b, c]", r#"[1, 2, "x"]"#);
    script.expect_error("let [a, b] = [1, 2, 3]", "takes 2 elements apart");
    script.expect_error("let [a, a] = [1, 2]", "two elements are named");
    script.expect_error("[a for [a, b] in [1]]", "expected a list");
}

#[test]
fn loops_nest_from_left_to_right() {
    let mut script = Script::new("");
    script.expect("[10 · a + b for a in 1..3 if a != 2 for b in a..3]", "[11, 12, 13, 33]");
    script.expect("for a in 1..2 for b in 1..a do\n  print a, b", "1 1\n2 1\n2 2");
    script.expect("for a in 1..2 do {\n  let b = a · a\n  print b\n}", "1\n4");
    script.expect("let do = [1]; let as = 2; for x in do do print x + as", 3);
    script.expect_error("let n = 0; for a in 1..3 do { let n = n + a }", "changes no name");
    script.expect("concat([[1], concat([[a] for a in []])])", "[1]");
    script.expect_error("for a in 1..3 do assert a < 3", "the left side is 3");
}

#[test]
fn slices_agree_with_indices() {
    let mut script = Script::new(r#"let xs = 10..15; let s = "abcdef""#);
    for first in 0..=6 {
        for last in first - 1..6 {
            script.expect(&format!("xs[{first}..{last}]"), list(10 + first..=10 + last));
            script.expect(
                &format!("s[{first}..{last}]"),
                &"abcdef"[first as usize..(last + 1) as usize],
            );
        }
    }
    script.expect("[xs[4..], xs[[2, 0]], xs[1..][1..][0]]", "[[14, 15], [12, 10], 12]");
    script.expect_error("xs[2..6]", "6");
}

#[test]
fn a_loop_makes_the_rules_that_could_be_written_out() {
    let mut random = fastrand::Rng::with_seed(3);
    for modifier in ["", "parallel", "longest"] {
        let mut word = || format!("{:?}", random_string(&mut random, "ab", 1..3));
        let rows: Vec<[String; 3]> = (0..3).map(|_| [word(), word(), word()]).collect();
        let written: Vec<String> =
            rows.iter().map(|[a, b, c]| format!("{a} -> {b} when _ {c}")).collect();
        let mut script = Script::new(&format!(
            "semiring exact real
             let written = rewrite {modifier} {{ {} }}
             let looped = rewrite {modifier} {{ a -> b when _ c for [a, b, c] in {} }}",
            written.join("; "),
            list(rows.iter().map(list)),
        ));
        script.run(r#"for x in strings(re"[ab]{0,5}") do assert equivalent(range(x ∘ written), range(x ∘ looped))"#);
    }
    Script::new("").expect(r#"rewrite { a -> "b" for a in [] }("xy", "xy")"#, 1);
}

#[test]
fn loops_make_states_and_labels_in_every_block() {
    let mut script = Script::new("semiring exact real");
    script.run(r#"let T = transducer { start 0; i -> j "a" @ j for i in 0..2 for j in i + 1..3; final 3 }"#);
    script.expect(r#"[T("a"), T("aa"), T("aaa")]"#, "[3, 9, 6]");

    // The word "s" stays a label, although a state has that name.
    script.run(r#"let G = grammar { start s; s -> X(w) for w in ["s", tree"(Y a)"] }"#);
    script.expect(r#"[G(tree"(X s)"), G(tree"(X (Y a))"), total(G)]"#, "[1, 1, 2]");
    script.run(r#"let A = wta { final s; "a" -> p; "b" -> r; X(q[1]) -> s for q in ["p", "r"] }"#);
    script.expect(r#"[A(tree"(X b)"), total(A)]"#, "[1, 2]");
    script.run(
        r#"let M = wtt { start q; q(X(x1)) -> X(r(x1)) for r in ["p"]; p(a) -> b for [a, b] in ["12"] }"#,
    );
    script.expect(r#"output(best(tree"(X 1)" ◁ M))"#, "(X 2)");
    script.run(r#"let S = stag { start s; s -> a : b @ 1/2 for [a, b] in [["cat", "chat"]] }"#);
    script.expect("output(best(yields('cat') ◁ S))", "chat");
}

#[test]
fn a_prefix_keeps_a_file_apart() {
    let folder = Folder::new();
    folder.write("lib/f.wfst", "let _k = 2\nlet twice(x) = _k · x\nlet count = 7");
    let run = |code: &str| folder.write("main.wfst", format!("import \"lib/f.wfst\" as f\n{code}"));
    let printed =
        run("print f::twice(f::count), count(\"a\")(\"aa\", \"a\")").run(&["run", "main.wfst"]);
    assert_eq!(printed, "14 2\n");
    for command in ["run", "check"] {
        run("print f::_k").fails(&[command, "main.wfst"], 1, "hidden");
        run("print twice(1)").fails(&[command, "main.wfst"], 1, "`twice`");
        run("print f::twice(y = 1)").fails(&[command, "main.wfst"], 1, "`y`");
    }
}

#[test]
fn text_and_list_functions() {
    let mut script = Script::new("");
    script.expect(r#"split("a<>b<><>", "<>")"#, r#"["a", "b", "", ""]"#);
    script.expect(
        r#"sort([[1, "b"], [1], [0, "z"], [1, "a"]])"#,
        r#"[[0, "z"], [1], [1, "a"], [1, "b"]]"#,
    );
    script.expect(r#"unique([[1, "a"], 2, [1, "a"], "2", 2.0])"#, r#"[[1, "a"], 2, "2"]"#);
    script.expect("[mod(-7, 3), mod(7.5, 2), number(text(1/3)) == 1/3]", "[2, 1.5, true]");
    script.expect_error(r#"number("1,5")"#, "without commas");
    script.expect_error(r#"sort([1, "a"])"#, "a string");
    script.expect_error("mod(1, 0)", "zero");

    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..200 {
        let whole = random_string(&mut random, "aaaaaaab", 0..60);
        let part = random_string(&mut random, "aaaaaaab", 1..24);
        script.expect(&format!("contains({whole:?}, {part:?})"), whole.contains(&part));
        script.expect(&format!("len(split({whole:?}, {part:?}))"), whole.split(&part).count());
    }
}

#[test]
fn a_tree_comes_apart_and_together() {
    let mut script = Script::new("let copy(t) = node(label(t), [copy(c) for c in children(t)])");
    script.run(r#"let t = tree"(S (NP I) (VP saw (NP it)))"; assert copy(t) == t"#);
    script.expect(r#"node("X", ["a", children(t)[0]])"#, "(X a (NP I))");
}

#[test]
fn the_repl_waits_for_the_end_of_a_loop() {
    let folder = Folder::new();
    folder.write(
        "typed",
        "for x in 1..2 do\n  print x\nlet f(n) = {\n  let m = n + 1\n  m\n}\nf(n = 2)\n",
    );
    let typed = std::fs::File::open(folder.path("typed")).unwrap();
    let outcome = crate::support::finish(folder.command(&[]).stdin(typed));
    assert_eq!(outcome.output, "1\n2\n3\n", "{}", outcome.errors);
}
