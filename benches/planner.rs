//! How far the planner's choice is from its best strategy, over a grid of alphabets, lengths and
//! sizes.
//!
//! `cargo bench --bench planner [-- PART]` prints a line for each cell whose name holds PART.

mod common;

use common::{arguments, seconds, wfst};

const STRATEGIES: [&str; 11] = [
    "spectra",
    "smoothed",
    "slide",
    "aligned",
    "features",
    "unrolled",
    "program",
    "band",
    "affine",
    "wavefront",
    "pairs",
];
/// Rows, columns (none for a square matrix) and the length of each string.
const SHAPES: [(usize, Option<usize>, usize); 8] = [
    (10, None, 10),
    (10, None, 10_000),
    (100, None, 1_000),
    (1_000, None, 100),
    (3_000, None, 10),
    (20_000, Some(10), 100),
    (10, Some(20_000), 100),
    (300, Some(20_000), 10),
];
/// A cell whose choice takes longer is left out.
const LIMIT: f64 = 8.0;

/// The small alphabets are uniform, and the large one follows Zipf's law, as words do.
fn strings(random: &mut fastrand::Rng, alphabet: usize, count: usize, length: usize) -> String {
    let mut symbol = || match alphabet {
        ..=20 => "ACGTDEFHIKLMNPQRSVWY"[random.usize(..alphabet)..][..1].to_owned(),
        _ => format!("w{} ", (alphabet as f64).powf(random.f64()) as usize),
    };
    (0..count).map(|_| (0..length).map(|_| symbol()).collect::<String>() + "\n").collect()
}

fn main() -> std::io::Result<()> {
    let folder = tempfile::tempdir()?;
    let random = &mut fastrand::Rng::with_seed(0);
    let filter = arguments().concat();
    let [rows, columns, output] = ["rows.txt", "columns.txt", "k.npy"]
        .map(|name| folder.path().join(name).display().to_string());
    let mut ratios = Vec::new();
    for (alphabet, mismatch) in
        [(4, "mismatch(DNA, 6, 1)"), (20, "mismatch(PROTEIN, 4, 1)"), (50_000, "gapped_kmer(3, 2)")]
    {
        for (height, width, length) in SHAPES {
            std::fs::write(&rows, strings(random, alphabet, height, length))?;
            std::fs::write(&columns, strings(random, alphabet, width.unwrap_or(0), length))?;
            for kernel in [
                "spectrum(4)",
                mismatch,
                "gapped_kmer(8, 5)",
                "gappy(3, 0.5)",
                "weighted_degree(6)",
            ] {
                let name = format!(
                    "{kernel:24} alphabet {alphabet:<6} {height:>5} × {:<5} length {length:<6}",
                    width.unwrap_or(height)
                );
                if !name.contains(&filter) {
                    continue;
                }
                let mut job = vec![
                    "gram",
                    kernel,
                    &rows,
                    "--threads",
                    "1",
                    "-o",
                    &output,
                    "--tokens",
                    if alphabet > 20 { "words" } else { "chars" },
                ];
                job.extend(width.iter().flat_map(|_| ["--against", &columns]));
                let plan = |more: &[&str]| {
                    Ok::<_, std::io::Error>(
                        String::from_utf8_lossy(
                            &wfst(&job).args(more).arg("--explain").output()?.stdout,
                        )
                        .into_owned(),
                    )
                };
                let own_plan = plan(&[])?;
                let (choice, Some(chosen)) =
                    (own_plan.split(':').next().unwrap_or_default(), seconds(&job, LIMIT))
                else {
                    println!("{name} over {LIMIT} s");
                    continue;
                };
                let mut best = (chosen, choice);
                for strategy in STRATEGIES {
                    let other = plan(&["--strategy", strategy])?;
                    if other != own_plan && other.contains(&format!("{strategy}:")) {
                        let time = seconds(&[&job[..], &["--strategy", strategy]].concat(), best.0);
                        best = time
                            .filter(|&time| time < best.0)
                            .map_or(best, |time| (time, strategy));
                    }
                }
                println!(
                    "{name} {choice:9}{chosen:7.3} s   best {:9}{:7.3} s {:5.1}x",
                    best.1,
                    best.0,
                    chosen / best.0
                );
                ratios.push(chosen / best.0);
            }
        }
    }
    println!(
        "the worst of {} cells is {:.1}x its best strategy",
        ratios.len(),
        ratios.iter().copied().fold(1.0, f64::max)
    );
    Ok(())
}
