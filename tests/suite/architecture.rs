//! The order of the modules.

use std::path::{Path, PathBuf};

use crate::support::root;

fn sources(path: &Path) -> Vec<PathBuf> {
    path.read_dir().map_or_else(
        |_| vec![path.with_extension("rs")],
        |entries| entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
    )
}

#[test]
fn each_module_uses_only_those_before_it_and_none_prints() {
    let library = std::fs::read_to_string(root().join("src/lib.rs")).unwrap();
    let page = std::fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let modules: Vec<&str> =
        library.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect();
    let overview = page.lines().take_while(|line| !line.starts_with("## "));
    let listed: Vec<&str> =
        overview.filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect();
    assert_eq!(listed, [&modules[..], &["cli"]].concat());
    assert_eq!(root().join("src").read_dir().unwrap().count(), listed.len() + 2);

    for (at, module) in modules.iter().enumerate() {
        for path in sources(&root().join("src").join(module)) {
            let name = path.display();
            let text = std::fs::read_to_string(&path).unwrap();
            let code: String =
                text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
            for rest in code.split("crate::").skip(1) {
                let used = rest.split(|letter: char| !letter.is_alphanumeric()).next().unwrap();
                assert!(modules[..=at].contains(&used), "{name} uses `{used}`");
            }
            // A module of tests reaches up only to the file that holds it.
            let code = code.split("#[cfg(test)]").next().unwrap();
            let is_top = path.parent().unwrap().ends_with("src")
                || path.ends_with(format!("{module}/mod.rs"));
            assert!(
                !code.contains(if is_top { "super::" } else { "super::super" }),
                "{name} reaches up"
            );
            // The path /dev/stdout is written as any other that a user names.
            let prints = ["stdout()", "stderr()", "println!", "process::exit"]
                .iter()
                .any(|word| code.contains(word));
            assert!(!prints || path.ends_with("format/output.rs"), "{name} prints or exits");
        }
    }
}
