//! Large inputs, limits, and failures of the system.

use std::io::Read;
use std::process::{Command, Stdio};

use crate::support::{Folder, finish, root};

#[test]
fn long_sums_large_blocks_and_deep_trees_work() {
    let folder = Folder::new();
    let run = |script: String| folder.write("s.wfst", script).run(&["run", "s.wfst"]);
    let words = || (0..20_000).map(|at| format!("\"w{at}\"")).collect::<Vec<_>>();
    assert_eq!(
        run(format!(
            "let A = {}\nprint total(A), states(minimize(A)) < 20, {}",
            words().join(" + "),
            vec!["1"; 20_000].join(" + ")
        )),
        "20000 true 20000\n"
    );
    let rules: String = (0..100_000).map(|at| format!("q(\"w{at}\") -> \"v{at}\"\n")).collect();
    assert_eq!(
        run(format!(
            "let M = wtt {{ start q\n{rules}}}\nprint total(M), output(best(yields('w77') ◁ M))"
        )),
        "100000 v77\n"
    );
    let tree = "(S ".repeat(10_000) + "a" + &")".repeat(10_000);
    let script = format!(
        "let t = tree\"{tree}\"\nlet M = wtt {{ start q; q(S(x1)) -> T(q(x1)); q(\"a\") -> \"b\" }}\nprint yield(output(best(t ◁ M))), input(best(t ◁ M)) == t"
    );
    assert_eq!(run(script), "b true\n");
    assert_eq!(
        folder.write("t.ptb", &tree).run(&["gram", "subset_tree(0.1)", "t.ptb", "--normalize"]),
        "1\n"
    );
}

#[test]
fn each_limit_refuses_and_can_be_raised() {
    let cases = [
        ("nesting", "((((((((((((1))))))))))))"),
        ("recursion", "let f(n) = if n == 0 then 0 else f(n - 1); f(20)"),
        ("repetition", "\"a\"{20}"),
        ("list", "1..20"),
        ("string", "\"abcdefgh\" · \"abcdefgh\""),
        ("bits", "semiring exact real; 2^99"),
        ("states", "states(\"abcdefgh\" · Σ)"),
        ("subsets", "determinize(Σ* · \"a\" · Σ{4})"),
        ("cycle", "total(transducer { start 0; final 0; EDGES })"),
        (
            "rules",
            "let G = grammar { start s; s -> A(s, s); s -> B(s); s -> C(s); s -> \"a\" }; states((G + G + G + G) ∩ G)",
        ),
        (
            "forest",
            "semiring exact real; total(yields('a a a a a') ∩ grammar { start s; s -> S(s, s); s -> \"a\" })",
        ),
        ("features", "features(spectrum(2), \"abcdefghijklm\")"),
        ("parts", "polynomial(spectrum(1), 20, 1)"),
        ("picture", "draw(\"abcdefghijklm\")"),
    ];
    let folder = Folder::new();
    let documented = std::fs::read_to_string(root().join("docs/limits.md")).unwrap();
    let edges: String =
        (0..144).map(|at| format!("{} -> {} 'a' @ 0.01;", at / 12, at % 12)).collect();
    for (name, code) in cases.map(|(name, code)| (name, code.replace("EDGES", &edges))) {
        folder.fails(
            &["eval", &code, "--limit", &format!("{name}=10")],
            1,
            &format!("--limit {name}=N"),
        );
        folder.run(&["eval", &code, "--limit", &format!("{name}=1e4")]);
    }
    for limit in wfst::Limit::all() {
        let row = documented
            .lines()
            .find(|line| line.starts_with(&format!("| `{}` |", limit.name())))
            .unwrap()
            .replace(',', "");
        assert!(limit.name() == "memory" || row.contains(&format!("| {} |", limit.get())), "{row}");
    }
    folder.fails(
        &["eval", "[1..1e6 for k in 1..1e3]", "--limit", "memory=100"],
        1,
        "more than 100 MB of memory",
    );
    folder.fails(&["eval", "1", "--limit", "state=5"], 2, "did you mean `states`");
}

#[test]
fn files_count_against_the_limits() {
    let folder = Folder::new();
    let lines = |line: &str| -> String {
        (0..20).map(|at| line.replace('N', &at.to_string()) + "\n").collect()
    };
    folder
        .write("a.txt", lines("N-word-N"))
        .write("a.rtg", format!("q\n{}", lines("q -> wN")))
        .write("a.cfg", lines("S -> 'wN'"))
        .write("a.scfg", lines("[Y] ||| wN ||| vN"));
    folder.run(&["compile", "a.txt", "-o", "a.fst"]);
    let cases = [
        ("a.txt", "states"),
        ("a.fst", "states"),
        ("a.rtg", "rules"),
        ("a.cfg", "rules"),
        ("a.scfg", "rules"),
    ];
    for (file, limit) in cases {
        let code = format!("let M = load(\"{file}\"); 1");
        folder.run(&["eval", &code]);
        let advice = format!("--limit {limit}=N");
        folder.fails(&["eval", &code, "--limit", &format!("{limit}=10")], 1, &advice);
    }
}

#[cfg(target_os = "linux")]
fn under(folder: &Folder, limit: &str, arguments: &[&str]) -> crate::support::Outcome {
    let script = format!("trap '' XFSZ; ulimit {limit}; exec \"$@\"");
    finish(
        Command::new("sh")
            .args(["-c", &script, "sh", env!("CARGO_BIN_EXE_wfst"), "--threads", "2"])
            .args(arguments)
            .current_dir(folder.path("")),
    )
}

#[cfg(target_os = "linux")]
#[test]
fn a_system_that_runs_out_leaves_no_partial_file() {
    let folder = Folder::new();
    folder.write("data.txt", "ACGTTGCA\n".repeat(3_000)).write("k.tsv", "earlier");
    let starved = under(&folder, "-v 600000", &["eval", "[1..1e6 for k in 1..1e3]"]);
    assert!(starved.status == 1 && starved.errors.contains("out of memory"), "{}", starved.errors);
    let full = under(&folder, "-f 100", &["gram", "spectrum(2)", "data.txt", "-o", "k.tsv"]);
    assert!(full.status == 1 && full.errors.contains("k.tsv: file too large"), "{}", full.errors);

    let mut killed = folder
        .command(&["gram", "gappy(4, 0.5)", "data.txt", "--strategy", "pairs", "-o", "k.tsv"])
        .spawn()
        .unwrap();
    let is_writing = |entry: std::io::Result<std::fs::DirEntry>| {
        entry
            .and_then(|entry| entry.path().read_link())
            .is_ok_and(|path| path.to_string_lossy().contains("deleted"))
    };
    let id = killed.id();
    assert!((0..2_000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(5));
        std::fs::read_dir(format!("/proc/{id}/fd")).unwrap().any(is_writing)
    }));
    killed.kill().unwrap();
    killed.wait().unwrap();
    assert_eq!(
        (folder.read("k.tsv"), folder.path("").read_dir().unwrap().count()),
        ("earlier".into(), 2)
    );
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = Folder::new();
    let mut child = folder
        .write("data.txt", "ACGT\n".repeat(2_000))
        .command(&["gram", "spectrum(2)", "data.txt"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let finished = child.wait_with_output().unwrap();
    assert!(finished.status.success() && finished.stderr.is_empty());
}

#[test]
fn long_sums_of_grammars_and_long_rewrite_blocks_work() {
    let folder = Folder::new();
    let terms: Vec<_> =
        (0..20_000).map(|at| format!("grammar {{ start s; s -> S(\"w{at}\") }}")).collect();
    assert_eq!(
        folder
            .write("s.wfst", format!("print total({})", terms.join(" + ")))
            .run(&["run", "s.wfst"]),
        "20000\n"
    );
    assert_eq!(
        folder.run(&["eval", &format!("total(sum([]) + sum([{}, sum([])]))", terms[0])]),
        "1\n"
    );
    let doubled = "let twice(X) = X ∩ X; let f(n) = if n == 0 then grammar { start s; s -> \"a\" } else twice(f(n - 1))";
    assert_eq!(folder.run(&["eval", &format!("{doubled}; let Y = f(40)^2; 1")]), "1\n");
    let rules: String = (0..300).map(|at| format!("\"<{at}>\" -> \"<{}>\"\n", at + 1)).collect();
    folder.write("in.txt", "<7> <299>\n");
    for (way, expected) in [("", "<300> <300>\n"), ("parallel", "<8> <300>\n")] {
        folder.write("r.wfst", format!("let R = rewrite {way} {{\n{rules}}}"));
        assert_eq!(folder.run(&["apply", "r.wfst", "in.txt"]), expected);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn what_the_system_refuses_is_reported_and_costs_no_file() {
    let folder = Folder::new();
    folder
        .write("d.txt", "ab\n".repeat(300))
        .write("old.wfm", "precious")
        .write("d.tsv", "text\nab\n");
    let shell = |line: &str| {
        let mut shell = Command::new("bash");
        finish(
            shell
                .args(["-o", "pipefail", "-c", line])
                .env("W", env!("CARGO_BIN_EXE_wfst"))
                .current_dir(folder.path("")),
        )
    };
    let cases = [
        ("ulimit -f 4; $W gram 'spectrum(1)' d.txt -o old.npy", "old.npy: file too large"),
        ("$W gram 'spectrum(1)' -o d.tsv < d.tsv", "also an input"),
        ("$W train 'Σ*' d.txt -o old.wfm > /dev/full", "cannot write the output"),
        ("$W eval '[[1]]' --limit nesting=1", "more than 1 brackets"),
    ];
    for (line, cause) in cases {
        let outcome = shell(line);
        assert!(
            outcome.status == 1 && outcome.errors.to_lowercase().contains(cause),
            "{line}: {}",
            outcome.errors
        );
    }
    assert_eq!(folder.read("old.wfm"), b"precious");
    for kilobytes in (200_000..=500_000).step_by(50_000) {
        let outcome = shell(&format!(
            "ulimit -v {kilobytes}; $W eval 'let f(n) = if n == 0 then 0 else 1 + f(n - 1); f(19000)'"
        ));
        assert!(
            outcome.output == "19000\n"
                || (outcome.status == 1 && outcome.errors.starts_with("Error:")),
            "{}",
            outcome.errors
        );
    }
    assert_eq!(
        shell("$W train 're\"[ab]\"*' d.txt --iterations 3000 -o old.wfm | head -1").status,
        0
    );
    assert!(folder.run(&["info", "old.wfm"]).contains("acceptor"));
}
