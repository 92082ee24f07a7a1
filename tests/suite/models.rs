//! Binary models.

use crate::support::{Folder, Script, root};

/// Each file under `tests/models` was compiled from the script beside it by the release that
/// introduced its version. They are never regenerated.
#[test]
fn released_models_open_with_their_values() {
    let cases = [
        (
            "transducer",
            "print M('the cat', 'le chat'), M('the zebra', 'le zebra'), M('the é', 'le é')",
            "-1.5 inf 2.25",
        ),
        ("kernel", "print M(\"GATTACA\", \"ATTACCA\"), pds(M)", "398893/24576 proved"),
        ("combined", "print M(\"GATTACA\", \"TGTAATC\"), pds(M)", "677 proved"),
        ("tree-kernel", "M(tree\"(S (N a) (V b))\", tree\"(S (N a) (V c))\")", "1.25"),
        ("tree-automaton", "print M(tree\"(S a (S a))\"), total(M)", "1e-400 0.5"),
        (
            "tree-transducer",
            "print yield(input(best(M))), yield(output(best(M))), weight(best(M))",
            "red wine vin rouge 9/20",
        ),
        ("synchronous", "print output(best(M)), total(M)", "(N one end) true"),
        ("cascade", "best(M, 2)", "[c @ 3, (C c) @ 0.75]"),
        ("functions", "print M(\"aab\", \"abb\") ≈ 1.8 + 2 · exp(-1/2), pds(M)", "true proved"),
        ("fragments", "M(tree\"(S (N a) b)\", tree\"(S (N a))\")", "22.5"),
        ("moments", "M('to be to be', 'to be')", "4"),
        (
            "translator",
            "print translate(M, 'red house', beam = 9), lambdas(M)[7], lambdas(M)[9]",
            "maison rouge [\"Glue\", -3] [\"LM\", 0.5]",
        ),
        ("copying", "best(tree\"(S a x (B y))\" ◁ M)", "(S a x (B y)) : (S b b) @ 4/9"),
        ("flags", "print apply(M⁻¹, [\"gesagt\", \"sagt\"], all = true)", "[[\"gesag+Part\"], []]"),
        ("log", "M(\"aa\")", "1"),
    ];
    for (name, code, wanted) in cases {
        let is_new =
            ["functions", "fragments", "moments", "translator", "copying", "flags"].contains(&name);
        let version = if is_new { 2 } else { 1 };
        let path = root().join(format!("tests/models/{name}.v{version}.wfm"));
        Script::new(&format!("let M = load({:?})", path.to_str().unwrap())).expect(code, wanted);
        let folder = Folder::new();
        let source = root().join(format!("tests/models/{name}.wfst"));
        folder.run(&["compile", source.to_str().unwrap(), "-o", "new.wfm"]);
        assert_eq!(folder.read("new.wfm")[8], version, "{name}");
        assert_eq!(
            folder.run(&["eval", &format!("let M = load(\"new.wfm\"); {code}")]).trim_end(),
            wanted
        );
    }
}

#[test]
fn a_released_model_gives_its_probabilities() {
    let path = root().join("tests/models/calibrated-svm.v2.wfm");
    let mut script = Script::new(&format!("let model = load({:?})", path.to_str().unwrap()));
    script.expect("[round(p, 2) for p in probabilities(model, \"b\")]", "[0.1, 0.9]");
}

#[test]
fn a_model_is_as_fast_and_as_provable_as_its_script() {
    let folder = Folder::new();
    folder.write("data.txt", "ACGTTGCAAC\nAACCGGTT\nGATTACAGATTACA\n");
    for (code, _) in crate::kernels::catalogue() {
        for name in ["a.wfm", "b.wfm"] {
            folder.run(&["compile", code, "-o", name]);
        }
        folder.run(&["compile", "a.wfm", "-o", "c.wfm"]);
        assert!(
            folder.read("a.wfm") == folder.read("b.wfm")
                && folder.read("a.wfm") == folder.read("c.wfm"),
            "{code}"
        );
        for more in [&[][..], &["--explain"]] {
            let gram = |spec: &str| folder.run(&[&["gram", spec, "data.txt"], more].concat());
            assert_eq!(gram("a.wfm"), gram(code), "{code}");
        }
    }
    folder.run(&["compile", "tokens words; weighted_degree(2)", "--exact", "-o", "words.wfm"]);
    assert!(folder.run(&["pds", "words.wfm"]).starts_with("proved"));
    assert_eq!(
        folder.write("words.txt", "the cat sat\nthe cat ran\n").run(&[
            "gram",
            "words.wfm",
            "words.txt"
        ]),
        "8/3\t5/3\n5/3\t8/3\n"
    );
    let info = folder.run(&["info", "words.wfm"]);
    assert!(
        ["version 1", "exact real", "tokens     words", "∘"].iter().all(|part| info.contains(part)),
        "{info}"
    );
}

#[test]
fn damage_is_reported() {
    let folder = Folder::new();
    let mut script = Script::new("");
    let load = format!("let M = load({:?})", folder.path("bad.wfm").to_str().unwrap());
    let bytes = std::fs::read(root().join("tests/models/transducer.v1.wfm")).unwrap();
    for at in 0..bytes.len() {
        folder.write("bad.wfm", &bytes[..at]);
        script.expect_error(&load, "truncated");
        let mut changed = bytes.clone();
        changed[at] ^= 1 << (at % 8);
        folder.write("bad.wfm", changed);
        script.expect_error(&load, if at >= 20 { "checksum" } else { "model" });
    }
    folder.write("bad.wfm", [&bytes[..8], &[3, 0, 0, 0], &bytes[12..]].concat());
    script.expect_error(&load, "version 3, which is newer");
    folder.write("bad.wfm", "let K = spectrum(2)");
    script.expect_error(&load, "not a wfst model");
}

/// With the checksum made right again, only validation stands between a changed payload and a
/// crash.
#[test]
fn any_payload_is_refused_or_usable() {
    let folder = Folder::new();
    let random = &mut fastrand::Rng::with_seed(0);
    let mut refused = 0;
    let mut script = Script::new("");
    for name in ["transducer", "tree-automaton", "tree-transducer", "synchronous"] {
        let original = std::fs::read(root().join(format!("tests/models/{name}.v1.wfm"))).unwrap();
        for _ in 0..400 {
            let mut bytes = original.clone();
            bytes[random.usize(24..original.len())] = random.u8(..8);
            let checksum = crc32fast::hash(&bytes[24..]);
            bytes[20..24].copy_from_slice(&checksum.to_le_bytes());
            folder.write("odd.wfm", bytes);
            let outcome = script
                .attempt(&format!("best(load({:?}), 2)", folder.path("odd.wfm").to_str().unwrap()));
            refused += usize::from(outcome.is_err_and(|report| report.contains("damaged")));
        }
    }
    assert!(refused > 800, "{refused}");
}
