//! String machines in the files of other tools.

use crate::support::{Folder, Script};

/// Returns a script in which `M` is the machine in a file with this name and contents.
fn loaded(semiring: &str, name: &str, contents: impl AsRef<[u8]>, options: &str) -> Script {
    let folder = Folder::new();
    let path = folder.write(name, contents).path(name);
    let mut script = Script::new(semiring);
    script.run(&format!("let M = load({path:?}, {options:?})\nstates(M)"));
    script
}

/// Checks that a file is refused as a SPEC, with this in the message.
#[track_caller]
fn refused(name: &str, contents: impl AsRef<[u8]>, part: &str) {
    Folder::new().write(name, contents).fails(&["info", name], 1, part);
}

/// An arc of an OpenFst file, as its input and output labels.
type Arc = (u32, u32);

/// Returns an OpenFst file with one path, and perhaps a table of input symbols.
fn openfst_path(arcs: &[Arc], input_table: &[(&str, u64)]) -> Vec<u8> {
    let text = |text: &str| [&(text.len() as u32).to_le_bytes(), text.as_bytes()].concat();
    let mut bytes = 2_125_659_606_u32.to_le_bytes().to_vec();
    bytes.extend(text("vector"));
    bytes.extend(text("standard"));
    bytes.extend([2, u32::from(!input_table.is_empty())].map(u32::to_le_bytes).as_flattened());
    bytes.extend([3, 0, arcs.len() as u64 + 1, 0].map(u64::to_le_bytes).as_flattened());
    if !input_table.is_empty() {
        bytes.extend(2_125_658_996_u32.to_le_bytes());
        bytes.extend(text("words"));
        bytes.extend([99, input_table.len() as u64].map(u64::to_le_bytes).as_flattened());
        for (name, number) in input_table {
            bytes.extend(text(name));
            bytes.extend(number.to_le_bytes());
        }
    }
    for (next, &(input, output)) in (1..).zip(arcs) {
        bytes.extend(f32::INFINITY.to_le_bytes());
        bytes.extend(1_u64.to_le_bytes());
        bytes.extend([input, output, 0, next].map(u32::to_le_bytes).as_flattened());
    }
    bytes.extend([0; 12]);
    bytes
}

/// What `fstcompose` compares in a file with two tables and `standard` arcs.
struct Compared {
    /// These are the bytes of the input table.
    input_table: Vec<u8>,
    /// These are the bytes of the output table.
    output_table: Vec<u8>,
    /// This is the first arc of the file.
    first_arc: Arc,
}

impl Compared {
    /// Compiles a machine in a run of its own, and takes the file apart.
    fn of(folder: &Folder, machine: &str, flags: &[&str]) -> Self {
        folder
            .run(&[&["compile", machine, "--semiring", "tropical", "-o", "m.fst"], flags].concat());
        let bytes = folder.read("m.fst");
        let number = |at: usize| u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap());
        let after_text = |at: usize| at + 4 + number(at) as usize;
        let after_table = |at: usize| {
            let sizes = after_text(at + 4);
            (0..number(sizes + 8)).fold(sizes + 16, |at, _| after_text(at) + 8)
        };
        let version = after_text(after_text(4));
        assert_eq!(number(version + 4), 3, "{machine} lacks a table");
        let input = version + 40;
        let output = after_table(input);
        let states = after_table(output);
        Self {
            input_table: bytes[input..output].into(),
            output_table: bytes[output..states].into(),
            first_arc: (number(states + 12), number(states + 16)),
        }
    }
}

#[test]
fn lttoolbox_text() {
    let text = "0\t1\tg\t \t0.000000\t\n1\t2\tε\t<v>\t1.500000\t\n2\t0.000000\n--\n0\t1\t\t\th\t0.000000\t\n1\t0.250000\n";
    let mut script = loaded("semiring tropical", "a.att", text, "");
    script.expect(r#"print M("g", " " · '<v>'), M("\t", "h"), len(paths(M))"#, "1.5 0.25 2");
    loaded("", "a.att", "0\t1\tab\t<n>\n1\n", "lttoolbox").expect(r#"M("ab", '<n>')"#, 1);

    let either = "0\t1\tε\te\t0.000000\n1\t0.000000\n";
    refused(
        "a.att",
        either,
        r#"load("a.att", tool = "lttoolbox") or load("a.att", tool = "hfst")"#,
    );
    loaded("", "a.att", either, "lttoolbox").expect(r#"M("", "e")"#, 1);
    loaded("", "a.att", either, "hfst").expect(r#"M("ε", "e")"#, 1);
    loaded("", "a.att", "0\t1\tε\te\n1\n", "").expect(r#"M("ε", "e")"#, 1);
}

#[test]
fn each_machine_of_a_file_has_its_own_alphabet() {
    let text = "0 1 a b\n1\n--\n--\n0 1 @_IDENTITY_SYMBOL_@ @_IDENTITY_SYMBOL_@\n0 2 c c\n1\n--\n";
    loaded("", "a.att", text, "").expect(r#"print M("a", "b"), M("a", "a"), M("c", "c")"#, "1 1 0");
}

#[test]
fn the_start_depends_on_the_tool() {
    let text = "1\t2\tb\tb\n0\t1\ta\ta\n2\n";
    refused("a.att", text, "a.att:1: OpenFst would start at state 1");
    for (options, wanted) in [("hfst", r#"["ab"]"#), ("foma", r#"["ab"]"#), ("openfst", r#"["b"]"#)]
    {
        loaded("", "a.att", text, options).expect("strings(M)", wanted);
    }
    loaded("", "a.att", format!("{text}2\t3\t@0@\t@0@\n"), "").expect("strings(M)", r#"["ab"]"#);
    loaded("", "a.att", format!("{text}2\t3\t<eps>\t<eps>\n"), "").expect("strings(M)", r#"["b"]"#);
    loaded("", "a.att", "7 8 b b\n8\n", "").expect("strings(M)", r#"["b"]"#);
}

#[test]
fn zero_is_a_digit_or_epsilon() {
    for either in ["0 1 1 0\n1\n", "0\t1\t10\t0\n1\n"] {
        refused("a.att", either, "`0` is ε to OpenFst");
        loaded("", "a.att", either, "foma").expect("strings(range(M))", r#"["0"]"#);
        loaded("", "a.att", either, "openfst").expect("strings(range(M))", r#"[""]"#);
    }
    loaded("", "a.att", "0 1 10 0\n1\n", "").expect("M('10', ε)", 1);
    loaded("", "a.att", "0\t1\t1\t0\t0.000000\n1\t0.000000\n", "").expect("M('1', '0')", 1);
    loaded("", "a.att", "0 1 007 0\n1\n", "").expect("M('007', '0')", 1);

    let one_table = "0\t1\t12\tword\n1\t2\t0\t<eps>\n2\n";
    refused("a.att", one_table, "printed without its symbol table");
    loaded("", "a.att", one_table, "numbers").expect("M('12', 'word')", 1);
    loaded("", "a.att", one_table, "names").expect("M('12 0', 'word')", 1);
}

#[test]
fn k2_has_scores_and_an_end_label() {
    let acceptor = "0 1 5 -0.5\n1 2 0 -1\n2 3 -1 0\n3\n";
    refused("a.att", acceptor, "no semiring");
    loaded("semiring log", "a.att", acceptor, "").expect("M('5')", 1.5);
    loaded("semiring log", "a.att", acceptor, "costs").expect("M('5')", -1.5);
    loaded("", "a.att", "0 1 5 16 0\n1 2 -1 -1 0\n2\n", "").expect("M('5', '16')", 1);
    loaded("", "a.att", "0 1 5 6\n1 2 -1 -1\n2\n", "").expect("M('5', '6')", 1);
    loaded("", "a.att", "0 1 -1 a\n1 2 5 b\n2\n", "").expect("M('-1 5', 'a b')", 1);
}

#[test]
fn labels_stay_as_written() {
    let text = "0\t1\te\u{301}\tNew York\n1\t2\t<eps>\t@0@\n2\t3\t<space>\t \n3\n";
    let mut script = loaded("tokens chars", "a.att", text, "");
    script.expect("print len(input(best(M))), len(output(best(M)))", "3 2");
    script.expect("M('\u{e9} <eps> <space>', output(best(M)))", 0);
    refused("a.att", "0\t1\ta\tb 0.5\n1\n", "part of a symbol to foma");
    refused("a.att", "0 1 a b\n1 2 c\n2\n", "a.att:2: this transition has one label");
    refused("a.att", "0 1 @U.case.nom@ <eps>\n1\n", "flag diacritic");
    refused("G.fst.txt", "0 1 a b\n1\n", r#"load("G.fst.txt", format = "att")"#);
}

#[test]
fn what_the_numbers_mean() {
    for name in ["a.att", "a.tsv"] {
        let file = |x: &str, y: &str| match name {
            "a.att" => format!("0 1 a x {x}\n0 1 a y {y}\n1\n"),
            _ => format!("a\tx\t{x}\na\ty\t{y}\n"),
        };
        for semiring in ["", "semiring exact real"] {
            loaded(semiring, name, file("0.000000", "0"), "").expect("total(M)", 2);
        }
        refused(name, file("0.5", "2"), "no semiring was chosen");
        loaded("semiring tropical", name, file("0.5", "2"), "").expect("total(M)", 0.5);
        loaded("semiring real", name, file("0.5", "2"), "").expect("total(M)", 2.5);
        loaded("", name, file("0", "2"), "costs").expect_near("total(M)", 1.0 + (-2_f64).exp());
        loaded("semiring log", name, file("0", "2"), "probabilities")
            .expect_near("total(M)", -(2_f64.ln()));
        Folder::new().write(name, file("0", "2")).fails(
            &["info", name, "--semiring", "real"],
            1,
            "\"costs\"",
        );
    }
}

#[test]
fn text_holds_costs_and_reads_back_in_each_semiring() {
    let folder = Folder::new();
    let path = folder.path("p.att");
    let machine = r#"("a":"x" @ 0.1) + ("a":"y" @ 0.75)"#;
    for semiring in [
        "real",
        "viterbi",
        "tropical",
        "log",
        "exact real",
        "exact viterbi",
        "exact tropical",
        "boolean",
    ] {
        let code = format!("semiring {semiring}\nlet X = {machine}");
        let mut script = Script::new(&code);
        let wanted = script.run("paths(X)");
        for dialect in ["hfst", "openfst"] {
            folder.write("x.wfst", &code).run(&[
                "compile",
                "x.wfst",
                "--dialect",
                dialect,
                "-o",
                "p.att",
            ]);
            script.expect(&format!("paths(load({path:?}))"), &wanted);
        }
    }
    folder.run(&["compile", machine, "-o", "p.att"]);
    Script::new("").expect(&format!(r#"load({path:?})("a", "x")"#), 0.1);
    Script::new("semiring tropical")
        .expect_near(&format!(r#"load({path:?})("a", "x")"#), 10_f64.ln());
    folder.fails(&["compile", r#""a" @ -1"#, "-o", "p.att"], 1, "holds costs");
}

#[test]
fn text_keeps_every_path() {
    let folder = Folder::new();
    let path = folder.path("s.att");
    let pairs = r#"[[X(x, y) for x in ["a", "y"]] for y in ["a", "y", "z"]]"#;
    for machine in ["Σ + Σ:Σ", "Σ + Σ + Σ:Σ + Σ:Σ", r#"(Σ @ 0.5) + (Σ:Σ @ 0.25) + re"[^a]":Σ"#]
    {
        folder.run(&["compile", machine, "-o", "s.att"]);
        let wanted = Script::new(&format!("let X = {machine}")).run(pairs);
        Script::new(&format!("let X = load({path:?})")).expect(pairs, wanted);
    }
}

#[test]
fn names_that_other_dialects_reserve_read_back() {
    let folder = Folder::new();
    let path = folder.path("s.att");
    let cases = [
        (r#""ε":" " @ 2"#, &["hfst", "openfst"][..]),
        ("'<eps>':'<space>'", &["hfst", "foma"]),
        ("'-1':'-1'", &["hfst", "foma", "openfst"]),
        ("'0 12':'1.5 2.5'", &["hfst", "foma", "openfst"]),
        ("'0 12':'a'", &["hfst", "foma", "openfst"]),
        ("'12 13':'5'", &["hfst", "foma", "openfst"]),
    ];
    for (machine, dialects) in cases {
        let mut script = Script::new("semiring tropical; tokens chars");
        let wanted = script.run(&format!("paths({machine})"));
        for dialect in dialects {
            folder.run(&[
                "compile",
                machine,
                "--semiring",
                "tropical",
                "--dialect",
                dialect,
                "-o",
                "s.att",
            ]);
            script.expect(&format!("paths(load({path:?}))"), &wanted);
        }
    }
    folder.fails(&["compile", "'@0@'", "-o", "s.att"], 1, "cannot hold the symbol");
    folder.fails(&["compile", "'<eps>'", "-o", "s.fst"], 1, "would stand for something else");
    folder.run(&["compile", r#"" ""#, "-o", "s.att"]);
    assert_eq!(folder.read("s.att"), b"0\t1\t@_SPACE_@\t@_SPACE_@\n1\n");
}

#[test]
fn symbol_tables_in_both_directions() {
    let folder = Folder::new();
    folder.write("in.syms", "EPS 0\nto 1\nbe 2\n").write("out.syms", "-\t0\nsein\t1\n");
    let wanted = Script::new("").run("paths('to be':'sein')") + "\n";
    let read = |name: &str| {
        folder.run(&[
            "eval",
            &format!(r#"paths(load("{name}", "isymbols=in.syms osymbols=out.syms"))"#),
        ])
    };
    folder.write("names.att", "0 1 to sein\n1 2 be -\n2\n");
    assert_eq!(read("names.att"), wanted);
    folder.write("numbers.att", "0 1 1 1\n1 2 2 0\n2\n");
    assert_eq!(read("numbers.att"), wanted);

    let machine = r#"load("numbers.att", "isymbols=in.syms osymbols=out.syms")"#;
    folder.run(&[
        "compile",
        machine,
        "--isymbols",
        "in.syms",
        "--osymbols",
        "out.syms",
        "-o",
        "a.att",
    ]);
    assert_eq!(folder.read("a.att"), folder.read("numbers.att"));
    folder.fails(
        &["compile", machine, "--symbols", "in.syms", "-o", "a.fst"],
        1,
        "no number above 0 for `sein`",
    );
    folder.run(&["compile", r#"'to be':" ""#, "-o", "all.syms"]);
    assert_eq!(folder.read("all.syms"), b"<eps>\t0\n<space>\t32\nbe\t1114112\nto\t1114113\n");

    folder.write("digits.syms", "<eps> 0\n2 1\n1 2\n").write("digits.att", "0 1 1 2\n1\n");
    folder.fails(
        &["info", r#"load("digits.att", "symbols=digits.syms")"#],
        1,
        r#"symbols = "digits.syms", labels = "numbers""#,
    );
    folder.write("twice.syms", "a 1\nb 1\n");
    folder.fails(&["compile", "'a'", "--symbols", "twice.syms", "-o", "a.fst"], 1, "twice.syms:2:");
}

#[test]
fn our_files_agree_on_numbers_and_tables() {
    let folder = Folder::new();
    let pairs = [
        (r#""x":"1""#, r#""1":"2""#),
        (r#""é":"日""#, r#""日":"y""#),
        ("'the':'le'", "'le':'x'"),
        ("'x':'12'", "'12':'3'"),
    ];
    for (left, right) in pairs {
        let first = Compared::of(&folder, left, &[]);
        let second = Compared::of(&folder, right, &[]);
        assert_eq!(first.first_arc.1, second.first_arc.0, "{left} ∘ {right}");
        assert!(first.output_table == second.input_table, "{left} ∘ {right}");
    }
    folder.run(&["compile", "'the':'le' + 'le la':'x'", "-o", "both.syms"]);
    let first = Compared::of(&folder, "'the':'le'", &["--symbols", "both.syms"]);
    let second = Compared::of(&folder, "'le la':'x'", &["--symbols", "both.syms"]);
    assert_eq!(first.first_arc.1, second.first_arc.0);
    assert_eq!(first.output_table, second.input_table);

    assert_eq!(Compared::of(&folder, "'12':'3'", &[]).first_arc, (12, 3));
    folder.run(&["compile", "'1':'2'", "--numbers", "--semiring", "tropical", "-o", "m.fst"]);
    loaded("semiring tropical", "m.fst", folder.read("m.fst"), "unicode")
        .expect(r#"M("\u{1}", "\u{2}")"#, 0);
    folder.run(&["compile", r#""é":"日""#, "--semiring", "tropical", "-o", "m.fst"]);
    loaded("semiring tropical", "m.fst", folder.read("m.fst"), "").expect(r#"M("é", "日")"#, 0);
}

#[test]
fn the_arc_type_does_not_depend_on_the_weights() {
    let folder = Folder::new();
    for machine in [r#""a""#, r#""a" @ 0.3"#] {
        folder.run(&["compile", machine, "-o", "m.fst"]);
        assert_eq!(&folder.read("m.fst")[18..23], b"log64", "{machine}");
    }
}

#[test]
fn one_table_names_both_sides_of_an_acceptor() {
    let table = [("<eps>", 0), ("to", 1), ("be", 2)];
    loaded("semiring tropical", "a.fst", openfst_path(&[(1, 1), (2, 2)], &table), "")
        .expect("M('to be')", 0);
    loaded("semiring tropical", "a.fst", openfst_path(&[(1, 1), (2, 7)], &table), "")
        .expect("M('to be', '1 7')", 0);
}

#[test]
fn bracketed_symbols_among_bytes() {
    // The tag is written in the middle of the two bytes of é.
    let arcs = [(0xC3, 0xF_0000), (0xA9, 0), (0xF_0001, 0xC3), (0xF8FF, 0xA9)];
    let mut script = loaded("semiring tropical", "a.fst", openfst_path(&arcs, &[]), "bytes");
    script.expect("M('é [983041] [EOS]', '[983040] é')", 0);
    let named = openfst_path(&[(0x61, 0x61), (0xF_0000, 0x73)], &[("pl", 0xF_0000)]);
    loaded("semiring tropical", "a.fst", named, "bytes").expect("M('a [pl]', 'a s')", 0);
    let folder = Folder::new();
    folder.write("a.fst", openfst_path(&[(945, 945)], &[]));
    folder.fails(&["info", r#"load("a.fst", "bytes")"#], 1, "945 is not a byte");
}

#[test]
fn string_maps_from_spreadsheets() {
    let clean = [
        "a b\tx\t0.5\nc\t\n",
        "# Two entries.\na b\tx\t0.5\nc\t\n",
        "\"a b\"\t\"x\"\t\"0.5\"\t\n\"c\"\t\"\"\t\"\"\n",
        "My map\t\t\n\t\t\nInput\tOUTPUT\tweight\na b\tx\t0.5\nc\t\t\n",
    ];
    for text in clean {
        loaded("semiring real", "m.tsv", text, "")
            .expect("paths(M)", r#"["c" : "" @ 1, "a b" : "x" @ 0.5]"#);
    }
    refused("m.tsv", "My map\na\tx\n", "m.tsv:1: `My map` may be a title");
    loaded("", "m.tsv", "My map\na\tx\n", "plain").expect(r#"M("My map", "My map")"#, 1);
    refused("m.tsv", "a;x\nb;y\n", "m.tsv:1: every line has a `;`");
}

#[test]
fn string_maps_for_pynini() {
    let text = "#a\tb\nc\\#\t[pl][32][0x41 z]\\[\\q # note\n";
    let mut script = loaded("", "m.tsv", text, "pynini");
    script.expect(r#"print M("c#", '[pl]' · " Az[\\q"), total(M)"#, "1 1");
    loaded("", "m.tsv", text, "plain").expect(r##"print M("#a", "b"), total(M)"##, "1 2");
    for line in ["C#\tx", "a\t[pl]", "a\t\\["] {
        refused(
            "m.tsv",
            line,
            r#"load("m.tsv", markup = "pynini") or load("m.tsv", markup = "plain")"#,
        );
    }
    loaded("", "m.tsv", "input\toutput\nC#\tx\n", "").expect(r#"M("C#", "x")"#, 1);
}

#[test]
fn arpa_words_stay_apart() {
    let model = |words: &str| format!("\\data\\\nngram 1=4\n\n\\1-grams:\n{words}\n\\end\\\n");
    let text = model("-1\t\u{e9}\n-2\te\u{301}\n-3\t1\u{a0}000\n-4\tform\u{c}feed\n");
    let mut script = loaded("", "m.arpa", &text, "");
    script.expect_near("total(M ∩ Σ)", 0.1111);
    script.expect_near("M('\u{e9}')", 0.1);
    refused("m.arpa", model("-1\ta\n-1\tb\n-2\ta\n-1\tc\n"), "m.arpa:7: `a` is listed twice");
    refused("m.arpa", format!("iARPA\n\n{text}"), "iARPA");
    refused("m.lm", format!("qARPA 1 256\n\n{text}"), "qARPA");
}

#[test]
fn binary_files_are_called_that() {
    let kinds: [(&[u8], &str); 7] = [
        (b"HFST\0\x2e\0\0version", "HFST file is truncated"),
        (b"LTTB\0\0\0\0", "lt-print"),
        (b"##foma-net 1.0##\n##props##\n", "foma file is truncated"),
        (b"\x5c\xf3\xb2\x7e\x01\0\0\0", "OpenFst file is truncated"),
        (b"mmap lm http://kheafield.com/code format version 5\n\0", "KenLM"),
        (b"\x7fELF\x02\x01\0", "binary file of an unknown kind"),
        (b"\xfe\x03\x81\x02", "binary file of an unknown kind"),
    ];
    for (bytes, part) in kinds {
        for name in ["m.bin", "m.att", "m.fst"] {
            refused(name, bytes, part);
            Folder::new().write(name, bytes).fails(&["eval", &format!("load({name:?})")], 1, part);
        }
    }
    refused("latin.txt", b"caf\xe9\n", "UTF-8");
    loaded("", "a.txt", "LTTB\niARPA\n", "").expect("total(M)", 2);
}
