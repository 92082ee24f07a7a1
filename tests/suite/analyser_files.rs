//! lexc sources, the binary files of foma and HFST, and OpenFst's archives.

use std::io::Read;

use wfst::{LoadOptions, Machine};

use crate::support::{Folder, Script, all_strings, root};

/// These are the files that other tools wrote.
const BINARIES: [&str; 8] = [
    "verbs.foma",
    "verbs.hfst",
    "verbs.hfstol",
    "verbs.plain.hfstol",
    "several.foma",
    "several.hfst",
    "table.far",
    "list.far",
];

/// Returns a folder with copies of the files in `tests/analysers`.
fn analysers() -> Folder {
    let folder = Folder::new();
    for name in BINARIES.into_iter().chain(["verbs.lexc"]) {
        folder.write(name, std::fs::read(root().join("tests/analysers").join(name)).unwrap());
    }
    folder
}

/// Returns the contents of a file, decompressed.
fn plain_bytes(folder: &Folder, name: &str) -> Vec<u8> {
    let bytes = folder.read(name);
    let mut plain = Vec::new();
    match flate2::read::MultiGzDecoder::new(&bytes[..]).read_to_end(&mut plain) {
        Ok(_) => plain,
        Err(_) => bytes,
    }
}

/// Returns a script in which `M` is the machine of a lexc source.
fn lexicon(semiring: &str, source: &str) -> Script {
    let folder = Folder::new();
    let path = folder.write("a.lexc", source).path("a.lexc");
    let mut script = Script::new(semiring);
    script.run(&format!("let M = load({path:?})\nstates(M)"));
    script
}

/// Returns the lines of `apply --all` for some words.
fn lookup(folder: &Folder, words: &str, arguments: &[&str]) -> String {
    folder.write("in.txt", words);
    let outcome = folder.attempt(&[&["apply"], arguments, &["in.txt", "--all"]].concat());
    assert_eq!(outcome.status, 0, "{}", outcome.errors);
    outcome.output
}

#[test]
fn every_form_of_a_lexicon_gives_the_same_analyses() {
    let folder = analysers();
    let words = "gesagt\nhören\nab tuen\nsagt\ngesagen\nxé\n";
    let analyses = |[first, second, third, guess]: [f64; 4]| {
        format!(
            "gesagt\tsag+Part\t{first}\nhören\thör+Inf\t{second}\nab tuen\tab tu+Inf\t{third}\n\
             sagt\t+?\ngesagen\t+?\nxé\txé+Guess\t{guess}\n"
        )
    };
    let weighted = analyses([3.75, 0.0, 0.0, 8.0]);
    let unweighted = analyses([1.0; 4]);
    assert_eq!(lookup(&folder, words, &["verbs.lexc", "--inverse"]), weighted);
    assert_eq!(lookup(&folder, words, &["verbs.hfst", "--inverse"]), weighted);
    assert_eq!(lookup(&folder, words, &["verbs.hfstol"]), weighted);
    assert_eq!(lookup(&folder, words, &["verbs.plain.hfstol"]), unweighted);
    assert_eq!(lookup(&folder, words, &["verbs.foma", "--inverse"]), unweighted);

    // The contents show the format, whatever the name.
    for name in ["verbs.fst", "verbs.bin", "verbs"] {
        folder.write(name, folder.read("verbs.foma"));
        assert_eq!(lookup(&folder, words, &[name, "--inverse"]), unweighted);
    }
    // Flags stay flags in AT&T text, where the open class must not gain them.
    folder.run(&["compile", "verbs.lexc", "-o", "verbs.att"]);
    assert!(String::from_utf8(folder.read("verbs.att")).unwrap().contains("@R.ge@\t@R.ge@"));
    let arguments = ["verbs.att", "--inverse", "--semiring", "tropical"];
    assert_eq!(lookup(&folder, words, &arguments), weighted);
    folder.run(&["compile", r#"flags('@P.f.v@' · Σ)"#, "-o", "any.att"]);
    assert_eq!(lookup(&folder, "\na\n", &["any.att"]), "\t+?\na\ta\t1\n");
}

#[test]
fn openfst_gets_the_expansion_of_flags() {
    let folder = Folder::new();
    let code = r#"flags(('@P.f.v@' · "a" + "b") · '@R.f@')"#;
    folder.run(&["compile", code, "-o", "a.fst"]);
    folder.run(&["compile", code, "-o", "a.att", "--dialect", "openfst"]);
    for name in ["a.fst", "a.att"] {
        assert_eq!(folder.run(&["eval", &format!("strings(load({name:?}))")]), "[\"a\"]\n");
    }
    folder.fails(&["compile", "'@P.f.v@'", "-o", "b.att"], 1, "cannot hold the symbol");
}

#[test]
fn tags_are_joined_unless_the_user_or_the_words_say_otherwise() {
    let folder = analysers();
    assert_eq!(lookup(&folder, "hör+Inf\n", &["verbs.hfst"]), "hör+Inf\thören\t0\n");
    let spaced = lookup(&folder, "hören\n", &["verbs.hfstol", "--tokens", "chars"]);
    assert_eq!(spaced, "hören\th ö r +Inf\t0\n");
    let spaced = lookup(&folder, "hören\n", &[r#"tokens chars; load("verbs.hfstol")"#]);
    assert_eq!(spaced, "hören\th ö r +Inf\t0\n");

    folder.write("tags.att", "0\t1\ta\ta\n1\t2\t@0@\t+N\n2\n");
    assert_eq!(lookup(&folder, "a\n", &["tags.att"]), "a\ta+N\t1\n");
    folder.write("phones.att", "0\t1\ta\tAH\n1\t2\t@0@\tNG\n2\n");
    assert_eq!(lookup(&folder, "a\n", &["phones.att"]), "a\tAH NG\t1\n");
    folder.write("words.att", "0\t1\tthe\t@0@\n1\t2\tcat\tx\n2\n");
    folder.fails(&["apply", "words.att", "in.txt"], 1, "--tokens words");
}

#[test]
fn a_name_or_a_position_picks_a_machine() {
    let folder = analysers();
    let best =
        |file: &str, rest: &str| folder.run(&["eval", &format!("best(load({file:?}, {rest}))")]);
    for file in ["table.far", "list.far"] {
        assert_eq!(best(file, r#"name = "ACUTE""#), "\"1\" : 'é [noun]' @ 0.5\n");
        assert_eq!(best(file, r#"name = "WORDS""#), "'cat' : 'chat' @ 0\n");
        assert_eq!(best(file, r#"name = "LATIN", labels = "unicode""#), "\"2\" : \"é\" @ 0\n");
        folder.fails(&["info", file], 1, "3 machines: ACUTE, LATIN, WORDS");
        folder.fails(&["info", file, "--name", "GRAVE"], 1, "no machine is named `GRAVE`");
        folder.fails(
            &["info", file, "--name", "LATIN"],
            1,
            r#"name = "LATIN", labels = "unicode""#,
        );
    }
    assert_eq!(best("several.foma", r#"name = "Lines""#), "\"a\" : \"\\n\" @ 1\n");
    assert_eq!(lookup(&folder, "a\n", &["several.foma", "--name", "Empty"]), "a\t+?\n");
    let swap =
        r#"let M = load("several.foma", name = "Swap"); [M("x", "x"), M("x", "y"), M("a", "b")]"#;
    assert_eq!(folder.run(&["eval", swap]), "[1, 1, 1]\n");

    assert_eq!(lookup(&folder, "a\n", &["several.hfst", "--name", "1"]), "a\tb\t1.5\n");
    assert!(folder.run(&["info", "several.hfst", "--name", "3"]).contains("semiring   log"));
    folder.fails(&["info", "several.hfst", "--name", "First"], 1, "1, Second, 3");
    folder.run(&["compile", "verbs.hfst", "--name", "verbs", "-o", "verbs.wfm"]);
    for file in ["verbs.wfm", "verbs.lexc"] {
        let outcome = folder.attempt(&["info", file, "--name", "verbs"]);
        assert!(outcome.status != 0 && outcome.errors.contains("holds one machine"), "{file}");
    }
}

#[test]
fn a_file_keeps_what_its_tool_means_by_flags() {
    let folder = analysers();
    let passes = |arguments: &[&str]| lookup(&folder, "a\n", arguments) != "a\t+?\n";
    for (file, name, is_passed) in
        [("several.foma", "Negative", false), ("several.hfst", "Second", true)]
    {
        assert_eq!(passes(&[file, "--name", name]), is_passed);
        for dialect in ["foma", "hfst"] {
            folder.run(&["compile", file, "--name", name, "--dialect", dialect, "-o", "a.att"]);
            for tool in ["", "foma", "hfst"] {
                assert_eq!(passes(&[&format!("load(\"a.att\", {tool:?})")]), is_passed);
            }
        }
    }
    let text = "0\t1\t@N.f.x@\t@N.f.x@\n1\t2\t@D.f.y@\t@D.f.y@\n2\t3\ta\ta\n3\n";
    folder.write("foma.att", text).write("hfst.att", text.replace('\n', "\t0.000000\n"));
    assert!(!passes(&["foma.att"]) && passes(&["hfst.att"]));
}

#[test]
fn foma_may_list_its_states_in_any_order() {
    let folder = Folder::new();
    folder.write(
        "a.foma",
        "##foma-net 1.0##\n##props##\n2 2 3 4 1 1 1 1 1 1 1 2 A\n##sigma##\n3 a\n4 #\n##states##\n\
         2 -1 -1 1\n0 3 4 1 0\n1 4 0 2 0\n-1 -1 -1 -1 -1\n##cmatrix##\n0\n##end##\n",
    );
    assert_eq!(lookup(&folder, "a#\n", &["a.foma"]), "a#\t#\t1\n");
}

#[test]
fn damaged_files_are_refused_or_read_without_a_panic() {
    let folder = analysers();
    let mut random = fastrand::Rng::with_seed(1);
    let mut first = LoadOptions::default();
    first.name = Some("1".into());
    for name in BINARIES.into_iter().chain(["verbs.lexc"]) {
        let whole = plain_bytes(&folder, name);
        let load = |bytes: &[u8]| Machine::load(&folder.write(name, bytes).path(name), &first);
        let is_source = name.ends_with("lexc");
        assert_eq!(load(&whole).is_ok(), !is_source, "{name}");
        for _ in 0..150 {
            let mut bytes = whole.clone();
            bytes[random.usize(..whole.len())] = random.u8(..);
            let _ = Machine::load(&folder.write(name, &bytes).path(name), &LoadOptions::default());
            let _ = load(&bytes);
            if !is_source && !name.starts_with("several") {
                let length = random.usize(..whole.len());
                assert!(load(&whole[..length]).is_err(), "{name} cut to {length}");
            }
        }
    }
}

#[test]
fn entries_of_lexc() {
    let source = "
        NOFLAGS Root ;
        Multichar_Symbols +Sg1 +Sg10 %<n%> ! A comment.
        LEXICON Unused
        never # ;
        Lexicon Root
        a0b:xy%0 # \"a gloss; no weight\" ;
        c+Sg10+Sg1%<n%>: #;
        :d # ;
        e : f
          END ;
        %!%;%:%% # ;
        lost Missing ;
        Multichar_Symbols +Late
        LEXICON END
        +Late:0 # ;
        LEXICON Root
        twice # ;
        twice # ;
        END
        This is not read <";
    let mut script = lexicon("", source);
    script.expect("total(M)", 6);
    let pairs = [
        (r#""ab""#, "xy0"),
        ("'c +Sg10 +Sg1 <n>'", ""),
        ("ε", "d"),
        ("'e +Late'", "f"),
        (r#""!;:%""#, "!;:%"),
        (r#""twice""#, "twice"),
    ];
    for (upper, lower) in pairs {
        script.expect(&format!("total({upper} ∘ M ∘ {lower:?})"), 1);
    }
    lexicon("", "LEXICON First\na # ;\nLEXICON Second\nb # ;").expect("strings(M)", r#"["a"]"#);
    let outcome = Folder::new().write("a.lexc", source).attempt(&["info", "a.lexc"]);
    assert!(outcome.errors.contains("`Missing` (line 13)"), "{}", outcome.errors);
}

#[test]
fn flags_of_both_sides_are_aligned() {
    let folder = Folder::new();
    folder.write("a.lexc", "Multichar_Symbols @P.f.v@\nLEXICON Root\nabc@P.f.v@:@P.f.v@x # ;");
    folder.run(&["compile", "a.lexc", "-o", "a.att"]);
    let text = String::from_utf8(folder.read("a.att")).unwrap();
    assert_eq!(text.lines().filter(|line| line.contains("@P.f")).count(), 1, "{text}");
    assert_eq!(lookup(&folder, "abc\n", &["a.lexc"]), "abc\tx\t1\n");
}

#[test]
fn weights_of_lexc_are_costs() {
    let source =
        "LEXICON Root\na # \"weight: 0.1\" ;\na # \"weight: 3\" ;\n< b::0.2 > # \"weight:-1\";";
    lexicon("", source).expect_near(r#"M("a", "a")"#, 0.1);
    lexicon("semiring log", source).expect_near(r#"M("a", "a")"#, 0.1);
    lexicon("semiring real", source).expect_near(r#"M("a", "a")"#, (-0.1_f64).exp());
    lexicon("semiring exact tropical", source).expect(r#"M("b", "b") == -4 / 5"#, true);
}

#[test]
fn regular_expressions_of_lexc() {
    /// An expression, and what it says of a string.
    type Case = (&'static str, fn(&str) -> bool);
    let cases: [Case; 12] = [
        ("a b* | c+", |own| {
            let rest = own.strip_prefix('a').map(|rest| rest.trim_matches('b'));
            rest == Some("") || (!own.is_empty() && own.trim_matches('c').is_empty())
        }),
        ("~$[a b]", |own| !own.contains("ab")),
        ("~a*", |own| own.contains(['b', 'c'])),
        ("\\V (?)", |own| own.starts_with('c') && own.len() <= 2),
        ("?^{1,2} - [?* a]", |own| (1..=2).contains(&own.len()) && !own.ends_with('a')),
        ("a^<3 | b^>2 | c^2", |own| ["", "a", "aa", "bbb", "cc"].contains(&own)),
        ("a | b & b | c", |own| ["b", "c"].contains(&own)),
        ("{ab}.r 0 [] \"\\u0063\"", |own| own == "bac"),
        ("[{ab}:c].i", |own| own == "c"),
        ("[a b .x. c].l [a:b].u", |own| own == "ca"),
        ("V+ .o. [a:c]*", |own| !own.is_empty() && own.trim_matches('a').is_empty()),
        ("xy | \"V\" | %0", |_| false),
    ];
    for (expression, accepts) in cases {
        let source = format!("Definitions\nV = a ! Or\n | b ;\nLEXICON Root\n< {expression} > # ;");
        let mut script = lexicon("semiring tropical", &source);
        for string in all_strings("abc", 3) {
            script.expect(&format!("total({string:?} ∘ M) == 0"), accepts(&string));
        }
    }
}

#[test]
fn faults_of_lexc_have_their_line() {
    let faults = [
        ("cat N\ndog N ;", "a.lexc:2: an entry is written"),
        ("cat # ;\ndog #", "a.lexc:3: an entry is written"),
        ("a<n> # ;", "a.lexc:2: `<` cannot stand here"),
        ("a # \"weight: heavy\" ;", "a.lexc:2: `weight:` must be followed"),
        ("a # \"gloss ;", "a.lexc:2: this `\"` is not closed"),
        ("a%\n # ;", "a.lexc:2: this `%`"),
        ("< a\n -> b > # ;", "a.lexc:3: the operator `->` is not supported"),
        ("< [a | > # ;", "a.lexc:2: this regular expression has its end where it needs an operand"),
        ("< (a ] > # ;", "a.lexc:2: this regular expression has `]` where it needs `)`"),
        ("< a ;", "a.lexc:2: this regular expression lacks its closing `>`"),
        ("< a^{3,1} > # ;", "a.lexc:2: a power is written"),
        ("< a:b & a > # ;", "a.lexc:2: each side of `&` and `-`"),
        ("LEXICON\na # ;", "a.lexc:2: this LEXICON has no name"),
    ];
    let folder = Folder::new();
    for (entries, part) in faults {
        folder.write("a.lexc", format!("LEXICON Root\n{entries}"));
        folder.fails(&["info", "a.lexc"], 1, part);
    }
    folder.write("a.lexc", "cat # ;").fails(&["info", "a.lexc"], 1, "a.lexc:1: a lexc file starts");
    folder.write("a.foma", "regex a;").fails(&["info", "a.foma"], 1, "save stack");
}

#[test]
fn the_lexicon_of_the_manual_is_read() {
    let page = std::fs::read_to_string(root().join("docs/formats.md")).unwrap();
    let (_, after) = page.split_once("```lexc\n").unwrap();
    let (source, _) = after.split_once("```").unwrap();
    let folder = Folder::new();
    folder.write("a.lexc", source);
    let analyses = lookup(&folder, "ice creams\n20\n", &["a.lexc", "--inverse"]);
    assert_eq!(analyses, "ice creams\tice cream+N+Pl\t0\n20\t20\t2.5\n");
}
