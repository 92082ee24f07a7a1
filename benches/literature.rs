//! Kernels from the literature, each written in several ways, against its obvious scalar program.
//!
//! `cargo bench --bench literature [-- PART]` prints a line for each way to write a kernel whose
//! name holds PART, and compares the results.

mod common;

use std::time::Instant;

use common::{arguments, seconds, wfst};

const COUNT: usize = 300;
const PRELUDE: &str = r##"
let skip = (Σ:ε)* · (ε:Σ)*
let bases = strings(DNA)
let by_pair(weight) = sum([sum([a:b @ weight(a, b) for b in bases]) for a in bases])
let odds(a, b) = if a == b then 1 else if [a, b] == ["A", "G"] or [a, b] == ["G", "A"] then 0.5 else 0.125
let differs(a, b) = if a == b then 0 else 1
let wild(k, m) = if k == 0 or m == 0 then Σ{k} else Σ · wild(k - 1, m) + (Σ:"*" @ 0.5) · wild(k - 1, m - 1)
let pick(g, k) = if k == 0 then (Σ:ε){g} else if g == k then Σ{g} else Σ · pick(g - 1, k - 1) + (Σ:ε) · pick(g - 1, k)
let mask(l, k) = if k == 0 then (Σ:"."){l} else if l == k then Σ{l} else Σ · mask(l - 1, k - 1) + (Σ:".") · mask(l - 1, k)
let centre = sum([(Σ:ε){p} · (1 + p · (120 - p) / 100) for p in 0..120])
let stretch = sum([a · (ε:a)* for a in bases])*
"##;

/// A kernel, with its scalar program.
struct Case {
    name: &'static str,
    semiring: &'static str,
    spellings: &'static [&'static str],
    scalar: fn(&[u8], &[u8]) -> f64,
}

const CASES: &[Case] = &[
    Case {
        name: "wildcard",
        semiring: "real",
        spellings: &[
            "kernel(count(wild(5, 2)))",
            r#"kernel(count((Σ + (Σ:"*" @ 0.5)){5} ∘ (DNA* · ("*" · DNA*){0,2})))"#,
            "skip · kernel(wild(5, 2)) · skip",
        ],
        scalar: |x, y| by_mismatches(x, y, 5, &[2.875, 0.5, 0.0625], |_| 1.0),
    },
    Case {
        name: "restricted gappy",
        semiring: "real",
        spellings: &[
            "kernel(count(pick(6, 4)))",
            "kernel(count(Σ{6} ∘ (Σ + Σ:ε)* ∘ Σ{4}))",
            "skip · kernel(pick(6, 4)) · skip",
        ],
        scalar: restricted_gappy,
    },
    Case {
        name: "all subsequences",
        semiring: "real",
        spellings: &["kernel((Σ + Σ:ε)*)", "(skip · Σ)* · skip", "kernel((Σ:ε)* · (Σ · (Σ:ε)*)*)"],
        scalar: all_subsequences,
    },
    Case {
        name: "soft subsequences",
        semiring: "real",
        spellings: &[
            "skip · by_pair(odds) · ((Σ:ε @ 0.5)* · (ε:Σ @ 0.5)* · by_pair(odds)){2} · skip",
            "count(Σ · ((Σ:ε @ 0.5)* · Σ){2}) ∘ by_pair(odds)* ∘ count(Σ · ((Σ:ε @ 0.5)* · Σ){2})⁻¹",
        ],
        scalar: soft_subsequences,
    },
    Case {
        name: "spatial sample",
        semiring: "real",
        spellings: &[
            r##"kernel(count(Σ · (Σ:"#"){0,4} · (ε:"|") · Σ))"##,
            "sum([kernel(count(Σ · (Σ:ε){d} · Σ)) for d in 0..4])",
            "skip · Σ · (Σ:Σ){0,4} · Σ · skip",
        ],
        scalar: spatial_sample,
    },
    Case {
        name: "gapped k-mers",
        semiring: "real",
        spellings: &["gapped_kmer(11, 7)", "kernel(count(mask(11, 7)))"],
        scalar: |x, y| by_mismatches(x, y, 11, &[330.0, 120.0, 36.0, 8.0, 1.0], |_| 1.0),
    },
    Case {
        name: "gapped k-mers by position",
        semiring: "real",
        spellings: &[
            "kernel(centre · mask(11, 7) · (Σ:ε)*)",
            "centre · centre⁻¹ · kernel(mask(11, 7)) · skip",
            "(centre · Σ{11} · (Σ:ε)*) ∘ gapped_kmer(11, 7) ∘ (centre · Σ{11} · (Σ:ε)*)⁻¹",
        ],
        scalar: |x, y| {
            let weight = |at: usize| 1.0 + (at * (120 - at)) as f64 / 100.0;
            by_mismatches(x, y, 11, &[330.0, 120.0, 36.0, 8.0, 1.0], weight)
        },
    },
    Case {
        name: "pair HMM",
        semiring: "real",
        spellings: &[
            "((ε + (Σ:ε @ 0.1) · (Σ:ε @ 0.4)* + (ε:Σ @ 0.1) · (ε:Σ @ 0.4)*) · by_pair(odds))*",
            "transducer { start m; final m; m -> m Σ @ 0.875; m -> m Σ:Σ @ 0.125
               m -> m 'A':'G' @ 0.375; m -> m 'G':'A' @ 0.375
               m -> x Σ:ε @ 0.1; x -> x Σ:ε @ 0.4; m -> y ε:Σ @ 0.1; y -> y ε:Σ @ 0.4
               x -> n ε; y -> n ε; n -> m Σ @ 0.875; n -> m Σ:Σ @ 0.125
               n -> m 'A':'G' @ 0.375; n -> m 'G':'A' @ 0.375 }",
        ],
        scalar: |x, y| pair_hmm(x, y, |a, b| a + b),
    },
    Case {
        name: "pair HMM, best path",
        semiring: "viterbi",
        spellings: &[
            "((ε + (Σ:ε @ 0.1) · (Σ:ε @ 0.4)* + (ε:Σ @ 0.1) · (ε:Σ @ 0.4)*) · by_pair(odds))*",
        ],
        scalar: |x, y| pair_hmm(x, y, greatest),
    },
    Case {
        name: "affine gaps",
        semiring: "tropical",
        spellings: &[
            "(Σ + (Σ:Σ @ 4) + ((Σ:ε @ 1)⁺ @ 5) + ((ε:Σ @ 1)⁺ @ 5))*",
            "(((Σ:ε @ 1)⁺ @ 5)? · ((ε:Σ @ 1)⁺ @ 5)? · (Σ + (Σ:Σ @ 4))?)*",
        ],
        scalar: affine_gaps,
    },
    Case {
        name: "common subsequence",
        semiring: "tropical",
        spellings: &[
            "((Σ @ -1) + Σ:ε + ε:Σ)*",
            "(skip · (Σ @ -1))* · skip",
            "kernel(((Σ @ -0.5) + Σ:ε)*)",
        ],
        scalar: common_subsequence,
    },
    Case {
        name: "common substring",
        semiring: "tropical",
        spellings: &["skip · (Σ @ -1)* · skip", "kernel(count((Σ @ -0.5)*))"],
        scalar: common_substring,
    },
    Case {
        name: "transpositions",
        semiring: "tropical",
        spellings: &[
            "(Σ + edit(Σ, 1, 1, 1) + sum([sum([(a · b):(b · a) @ 1 for b in bases]) for a in bases]))*",
            "(Σ + edit(Σ, 1, 1, 1) + sum([(a:ε) · Σ · (ε:a) @ 1 for a in bases]))*",
        ],
        scalar: transpositions,
    },
    Case {
        name: "time warping",
        semiring: "tropical",
        spellings: &[
            "stretch ∘ by_pair(differs)* ∘ stretch⁻¹",
            "stretch ∘ (Σ + (Σ:Σ @ 1))* ∘ stretch⁻¹",
        ],
        scalar: time_warping,
    },
    Case {
        name: "Hamming distance",
        semiring: "tropical",
        spellings: &["(Σ + (Σ:Σ @ 1))* · ((Σ:ε @ 1)* + (ε:Σ @ 1)*)"],
        scalar: |x, y| (mismatches(x, y) + x.len().abs_diff(y.len())) as f64,
    },
    Case {
        name: "diffusion",
        semiring: "real",
        spellings: &["((Σ @ 0.25) + (Σ:Σ @ 0.75))* · ((Σ:ε)* + (ε:Σ)⁺)"],
        scalar: |x, y| 0.75_f64.powi(mismatches(x, y) as i32),
    },
];

fn least(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

fn greatest(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

fn mismatches(x: &[u8], y: &[u8]) -> usize {
    x.iter().zip(y).filter(|(a, b)| a != b).count()
}

fn odds(a: u8, b: u8) -> f64 {
    const ODDS: [[f64; 4]; 4] = [
        [1.0, 0.125, 0.5, 0.125],
        [0.125, 1.0, 0.125, 0.125],
        [0.5, 0.125, 1.0, 0.125],
        [0.125, 0.125, 0.125, 1.0],
    ];
    ODDS[usize::from(a)][usize::from(b)]
}

/// Sums, over all pairs of windows, their two weights times the value of their mismatches.
fn by_mismatches(
    x: &[u8],
    y: &[u8],
    length: usize,
    values: &[f64],
    weight: fn(usize) -> f64,
) -> f64 {
    let mut total = 0.0;
    for (i, u) in x.windows(length).enumerate() {
        for (j, v) in y.windows(length).enumerate() {
            if let Some(value) = values.get(mismatches(u, v)) {
                total += value * weight(i) * weight(j);
            }
        }
    }
    total
}

fn restricted_gappy(x: &[u8], y: &[u8]) -> f64 {
    let counts = |string: &[u8]| {
        let mut counts = [0.0; 256];
        for window in string.windows(6) {
            for first in 0..6 {
                for second in first + 1..6 {
                    let kept = (0..6).filter(|&at| at != first && at != second);
                    counts[kept.fold(0, |code, at| 4 * code + usize::from(window[at]))] += 1.0;
                }
            }
        }
        counts
    };
    counts(x).iter().zip(counts(y)).map(|(a, b)| a * b).sum()
}

fn all_subsequences(x: &[u8], y: &[u8]) -> f64 {
    let mut row = vec![1.0; y.len() + 1];
    for a in x {
        let mut ending_in_a = 0.0;
        let mut corner = row[0];
        for (cell, b) in row[1..].iter_mut().zip(y) {
            ending_in_a += f64::from(a == b) * corner;
            corner = *cell;
            *cell += ending_in_a;
        }
    }
    row[y.len()]
}

fn soft_subsequences(x: &[u8], y: &[u8]) -> f64 {
    let mut row = vec![[0.0; 2]; y.len()];
    let mut total = 0.0;
    for &a in x {
        let mut corner = [0.0; 2];
        let mut running = [0.0; 2];
        for (cell, &b) in row.iter_mut().zip(y) {
            total += odds(a, b) * corner[1];
            running = [0.5 * running[0] + odds(a, b), 0.5 * running[1] + odds(a, b) * corner[0]];
            corner = *cell;
            *cell = [0.5 * cell[0] + running[0], 0.5 * cell[1] + running[1]];
        }
    }
    total
}

fn spatial_sample(x: &[u8], y: &[u8]) -> f64 {
    let counts = |string: &[u8]| {
        let mut counts = [0.0; 80];
        for gap in 0..5 {
            for window in string.windows(gap + 2) {
                counts[16 * gap + usize::from(4 * window[0] + window[gap + 1])] += 1.0;
            }
        }
        counts
    };
    counts(x).iter().zip(counts(y)).map(|(a, b)| a * b).sum()
}

fn pair_hmm(x: &[u8], y: &[u8], plus: impl Fn(f64, f64) -> f64) -> f64 {
    let mut above = vec![[0.0; 3]; y.len() + 1];
    above[0][0] = 1.0;
    for j in 1..=y.len() {
        above[j][2] = plus(0.1 * above[j - 1][0], 0.4 * above[j - 1][2]);
    }
    let mut row = above.clone();
    for &a in x {
        row[0] = [0.0, plus(0.1 * above[0][0], 0.4 * above[0][1]), 0.0];
        for j in 1..=y.len() {
            let [matched, deleted, inserted] = above[j - 1];
            row[j] = [
                odds(a, y[j - 1]) * plus(plus(matched, deleted), inserted),
                plus(0.1 * above[j][0], 0.4 * above[j][1]),
                plus(0.1 * row[j - 1][0], 0.4 * row[j - 1][2]),
            ];
        }
        std::mem::swap(&mut above, &mut row);
    }
    above[y.len()][0]
}

fn affine_gaps(x: &[u8], y: &[u8]) -> f64 {
    let gap = |length: usize| if length == 0 { 0 } else { 5 + length as i32 };
    let mut best: Vec<i32> = (0..=y.len()).map(gap).collect();
    let mut deleting = vec![1 << 20; y.len() + 1];
    for (i, a) in x.iter().enumerate() {
        let mut corner = std::mem::replace(&mut best[0], gap(i + 1));
        let mut inserting = 1 << 20;
        for j in 1..=y.len() {
            deleting[j] = (deleting[j] + 1).min(best[j] + 6);
            inserting = (inserting + 1).min(best[j - 1] + 6);
            let paired = corner + 4 * i32::from(*a != y[j - 1]);
            corner = std::mem::replace(&mut best[j], paired.min(deleting[j]).min(inserting));
        }
    }
    best[y.len()].into()
}

fn common_subsequence(x: &[u8], y: &[u8]) -> f64 {
    let mut row = vec![0; y.len()];
    for a in x {
        let mut corner = 0;
        let mut left = 0;
        for (cell, b) in row.iter_mut().zip(y) {
            left = (corner + i32::from(a == b)).max(*cell).max(left);
            corner = std::mem::replace(cell, left);
        }
    }
    f64::from(-row[y.len() - 1])
}

fn common_substring(x: &[u8], y: &[u8]) -> f64 {
    let mut above = vec![0; y.len() + 1];
    let mut row = above.clone();
    let mut longest = 0;
    for a in x {
        for j in 1..=y.len() {
            row[j] = if *a == y[j - 1] { above[j - 1] + 1 } else { 0 };
            longest = longest.max(row[j]);
        }
        std::mem::swap(&mut above, &mut row);
    }
    f64::from(-longest)
}

fn transpositions(x: &[u8], y: &[u8]) -> f64 {
    let mut above: Vec<u32> = (0..=y.len() as u32).collect();
    let mut earlier = above.clone();
    let mut row = above.clone();
    for i in 1..=x.len() {
        row[0] = i as u32;
        for j in 1..=y.len() {
            let paired = above[j - 1] + u32::from(x[i - 1] != y[j - 1]);
            row[j] = paired.min(above[j] + 1).min(row[j - 1] + 1);
            if i > 1 && j > 1 && x[i - 1] == y[j - 2] && x[i - 2] == y[j - 1] {
                row[j] = row[j].min(earlier[j - 2] + 1);
            }
        }
        std::mem::swap(&mut earlier, &mut above);
        std::mem::swap(&mut above, &mut row);
    }
    above[y.len()].into()
}

fn time_warping(x: &[u8], y: &[u8]) -> f64 {
    let mut row = vec![f64::INFINITY; y.len()];
    for (i, a) in x.iter().enumerate() {
        let mut corner = if i == 0 { 0.0 } else { f64::INFINITY };
        let mut left = f64::INFINITY;
        for (cell, b) in row.iter_mut().zip(y) {
            left = f64::from(a != b) + least(least(corner, *cell), left);
            corner = std::mem::replace(cell, left);
        }
    }
    row[y.len() - 1]
}

/// Returns whether the end of a `.npy` file holds a symmetric matrix with some lower triangle.
fn holds(file: &[u8], triangle: &[Vec<f64>]) -> bool {
    let (entries, _) = file[file.len() - 8 * COUNT * COUNT..].as_chunks::<8>();
    entries.iter().enumerate().all(|(at, &bytes)| {
        let wanted = triangle[(at / COUNT).max(at % COUNT)][(at / COUNT).min(at % COUNT)];
        (f64::from_le_bytes(bytes) - wanted).abs() <= 1e-9 * wanted.abs()
    })
}

fn main() -> std::io::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = |name: &str| folder.path().join(name).display().to_string();
    let random = &mut fastrand::Rng::with_seed(0);
    let mut strings: Vec<Vec<u8>> = Vec::new();
    let mut text = String::new();
    for _ in 0..COUNT {
        let string: Vec<u8> = (0..random.usize(100..=120)).map(|_| random.u8(..4)).collect();
        text.extend(string.iter().map(|&base| char::from(b"ACGT"[usize::from(base)])));
        text.push('\n');
        strings.push(string);
    }
    std::fs::write(path("data.txt"), text)?;

    let filter = arguments().concat();
    for case in CASES.iter().filter(|case| case.name.contains(&filter)) {
        let start = Instant::now();
        let row = |i: usize| strings[..=i].iter().map(|y| (case.scalar)(&strings[i], y)).collect();
        let triangle: Vec<Vec<f64>> = (0..COUNT).map(row).collect();
        let scalar = start.elapsed().as_secs_f64();

        for spelling in case.spellings {
            let script = format!("semiring {}{PRELUDE}let K = {spelling}\n", case.semiring);
            std::fs::write(path("k.wfst"), script)?;
            let job = [
                "gram",
                &path("k.wfst"),
                &path("data.txt"),
                "--threads",
                "1",
                "-o",
                &path("k.npy"),
            ];
            let plan = wfst(&job).arg("--explain").output()?.stdout;
            let plan = String::from_utf8_lossy(&plan);
            let strategy = plan.split(':').next().unwrap_or_default();
            print!("{:26}{scalar:7.3} s   {strategy:10}", case.name);
            match seconds(&job, 4.0) {
                None => println!("failed, or took over 4 s"),
                Some(_) if !holds(&std::fs::read(path("k.npy"))?, &triangle) => println!("WRONG"),
                Some(time) => println!("{time:7.3} s {:7.1}x", scalar / time),
            }
        }
    }
    Ok(())
}
