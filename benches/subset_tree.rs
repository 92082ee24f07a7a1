//! `subset_tree` against a plain pairwise implementation, with the results compared.
//!
//! `cargo bench --bench subset_tree [-- FILE]` takes a file with one bracketed tree a line, or
//! makes trees up.

mod common;

use std::collections::HashMap;
use std::time::Instant;

use common::{arguments, seconds, wfst};

const DECAY: f64 = 0.4;

/// The inner nodes, children first: each one's production, and its children that are inner nodes.
type Tree = Vec<(usize, Vec<Option<usize>>)>;

fn parse(text: &str, productions: &mut HashMap<String, usize>) -> Tree {
    let spaced = text.replace('(', " ( ").replace(')', " ) ");
    let mut tree = Tree::new();
    let mut open: Vec<Vec<(&str, Option<usize>)>> = vec![Vec::new()];
    for token in spaced.split_whitespace() {
        let child = match token {
            "(" => {
                open.push(Vec::new());
                continue;
            }
            ")" => {
                let parts = open.pop().expect("brackets match");
                let count = productions.len();
                let name = parts.iter().map(|part| part.0).collect::<Vec<_>>().join(" ");
                if parts.len() > 1 {
                    tree.push((
                        *productions.entry(name).or_insert(count),
                        parts[1..].iter().map(|part| part.1).collect(),
                    ));
                }
                (parts[0].0, (parts.len() > 1).then(|| tree.len() - 1))
            }
            word => (word, None),
        };
        open.last_mut().expect("brackets match").push(child);
    }
    tree
}

/// The dynamic program of Collins and Duffy over all pairs of nodes.
fn kernel(x: &Tree, y: &Tree, deltas: &mut Vec<f64>) -> f64 {
    deltas.clear();
    deltas.resize(x.len() * y.len(), 0.0);
    let mut sum = 0.0;
    for (i, (production, children)) in x.iter().enumerate() {
        for (j, (_, others)) in y.iter().enumerate().filter(|(_, node)| node.0 == *production) {
            let below = children
                .iter()
                .zip(others)
                .filter_map(|(a, b)| Some(1.0 + deltas[(*a)? * y.len() + (*b)?]));
            deltas[i * y.len() + j] = DECAY * below.product::<f64>();
            sum += deltas[i * y.len() + j];
        }
    }
    sum
}

fn made_up(random: &mut fastrand::Rng, depth: usize) -> String {
    match depth {
        0 => format!("(T{} w{})", random.u8(..12), 5_000_f64.powf(random.f64()) as usize),
        _ => format!(
            "(N{} {})",
            random.u8(..6),
            (0..random.u8(1..4))
                .map(|_| random.usize(..depth))
                .collect::<Vec<_>>()
                .into_iter()
                .map(|depth| made_up(random, depth))
                .collect::<String>()
        ),
    }
}

fn main() -> std::io::Result<()> {
    let folder = tempfile::tempdir()?;
    let random = &mut fastrand::Rng::with_seed(0);
    let text = match arguments().first() {
        Some(path) => std::fs::read_to_string(path)?,
        None => (0..4_000).map(|_| made_up(random, 6) + "\n").collect(),
    };
    let [input, output] =
        ["trees.ptb", "k.npy"].map(|name| folder.path().join(name).display().to_string());
    std::fs::write(&input, &text)?;

    let start = Instant::now();
    let mut productions = HashMap::new();
    let mut deltas = Vec::new();
    let trees: Vec<Tree> = text.lines().map(|line| parse(line, &mut productions)).collect();
    let lower: Vec<Vec<f64>> = (0..trees.len())
        .map(|i| (0..=i).map(|j| kernel(&trees[i], &trees[j], &mut deltas)).collect())
        .collect();
    let plain = start.elapsed().as_secs_f64();

    let job = ["gram", &format!("subset_tree({DECAY})"), &input, "--threads", "1", "-o", &output];
    assert!(wfst(&job).status()?.success());
    let ours = seconds(&job, 600.0).expect("the job runs");
    let bytes = std::fs::read(&output)?;
    let values = bytes[128..].as_chunks::<8>().0.chunks(trees.len());
    assert!(values.zip(&lower).all(|(row, wanted)| {
        row.iter()
            .zip(wanted)
            .all(|(found, wanted)| (f64::from_ne_bytes(*found) - wanted).abs() <= 1e-9 * wanted)
    }));
    println!(
        "{} trees: pairwise {plain:.3} s without writing, wfst {ours:.3} s as a whole process, {:.1}x",
        trees.len(),
        plain / ours
    );
    Ok(())
}
