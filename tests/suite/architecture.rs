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
fn each_module_uses_only_those_before_it_and_only_the_last_prints() {
    let read = |path: &Path| std::fs::read_to_string(root().join(path)).unwrap();
    let (library, page) = (read("src/lib.rs".as_ref()), read("docs/architecture.md".as_ref()));
    let modules: Vec<&str> = library
        .lines()
        .filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';'))
        .collect();
    assert_eq!(
        page.lines()
            .take_while(|line| !line.starts_with("## "))
            .filter_map(|line| line.strip_prefix("| `")?.split('`').next())
            .collect::<Vec<_>>(),
        modules
    );
    assert_eq!(root().join("src").read_dir().unwrap().count(), modules.len() + 2);
    for (at, module) in modules.iter().enumerate() {
        for path in sources(&root().join("src").join(module)) {
            let text = read(&path);
            for used in
                text.split("crate::").skip(1).map(|rest| rest.split(|c: char| !c.is_alphanumeric()).next().unwrap())
            {
                assert!(modules[..=at].contains(&used), "{} uses `{used}`", path.display());
            }
            let is_top = path.parent().unwrap().ends_with("src") || path.ends_with(format!("{module}/mod.rs"));
            assert!(!text.contains(if is_top { "super::" } else { "super::super" }), "{} reaches up", path.display());
            assert!(
                // The path /dev/stdout is written as any other that a user names.
                *module == "cli"
                    || path.ends_with("format/output.rs")
                    || !["stdout()", "stderr()", "println!"].iter().any(|word| text.contains(word)),
                "{} prints",
                path.display()
            );
        }
    }
}
