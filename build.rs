use std::error::Error;
use std::path::{Path, PathBuf};

fn main() -> Result<(), Box<dyn Error>> {
    lalrpop::Configuration::new().process_dir("grammar")?;
    println!("cargo::rerun-if-changed=grammar");
    println!("cargo::rerun-if-changed=examples");
    let root = PathBuf::from(std::env::var("CARGO_MANIFEST_DIR")?).join("examples");
    let mut entries = Vec::new();
    for folder in ["", "data", "data/parallel", "cluster", "normalizer", "notebooks"] {
        for entry in root.join(folder).read_dir()? {
            let path = entry?.path();
            let extension =
                path.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
            if [
                "wfst", "fasta", "vcf", "txt", "ptb", "csv", "tsv", "mat", "py", "ipynb", "yaml",
                "md", "en", "de",
            ]
            .contains(&extension)
                || path.ends_with("Snakefile")
            {
                let name = path.strip_prefix(&root)?.to_string_lossy().replace('\\', "/");
                entries.push(format!("({name:?}, include_str!({path:?})),"));
            }
        }
    }
    entries.sort();
    Ok(std::fs::write(
        Path::new(&std::env::var("OUT_DIR")?).join("examples.rs"),
        format!("&[{}]", entries.concat()),
    )?)
}
