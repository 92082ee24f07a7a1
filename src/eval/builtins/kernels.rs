//! Kernels that are no machines, and questions about kernels.

use super::Builtin;
use crate::base::{Error, counted, limits};
use crate::eval::call::{Call, generic};
use crate::eval::{Result, Value};
use crate::kernel::gram::{Data, Gram, Options};
use crate::kernel::pds::Verdict;
use crate::kernel::{Evaluator, Kernel, KernelShape, Mark, Operand, alphabet_of};
use crate::machine::Typed;
use crate::weight::Weight;

pub const BUILTINS: &[Builtin] = &[
    Builtin {
        signature: "gram(K, xs, ys?)",
        help: "The matrix of K(x, y) as a list of rows, for lists of strings, weighted automata or trees. ys is xs if left out.",
        example: r#"print gram(spectrum(2), ["abab", "babb"]) #=> [[5, 3], [3, 3]]"#,
        run: generic!(gram),
    },
    Builtin {
        signature: "is_psd(K, xs)",
        help: "Whether `gram(K, xs)` is symmetric and positive semi-definite, decided in rationals. A floating kernel is refuted only \
               beyond a bound on rounding.",
        example: r#"print is_psd("a":"b" + "b":"a", ["a", "b"]) #=> false"#,
        run: generic!(is_psd),
    },
    Builtin {
        signature: "pds(K)",
        help: "\"proved\", \"refuted\" or \"unknown\": whether K is positive definite symmetric on all strings. `wfst pds` also shows the \
               proof or the witness.",
        example: "print pds(spectrum(2) + gappy(2, 0.5)) #=> proved",
        run: generic!(pds),
    },
    Builtin {
        signature: "features(K, x)",
        help: "The list of `[u, φᵤ(x)]` with K(x, y) = Σ φᵤ(x) φᵤ(y), term by term. If K has coefficients or a diagonal D, each entry has \
               a third number, the factor of that product.",
        example: r#"print features(spectrum(2), "abab") #=> [["ab", 2], ["ba", 1]]"#,
        run: generic!(features),
    },
    Builtin {
        signature: "explain(K, xs?)",
        help: "The strategy that `gram` would use and its estimated cost, for the list xs or for a thousand made-up operands.",
        example: "let plan = explain(gapped_kmer(6, 4))   # print it to see the plan
print len(plan) > 0 #=> true",
        run: generic!(explain),
    },
    Builtin {
        signature: "hadamard(K1, K2)",
        help: "The kernel K1(x, y) × K2(x, y). It can be evaluated, added and scaled, but is no machine. `K1 · K2` is the convolution.",
        example: r#"print hadamard(spectrum(1), spectrum(2))("aab", "ab") #=> 3"#,
        run: generic!(hadamard),
    },
    Builtin {
        signature: "constant(c)",
        help: "The kernel whose value is c for any two strings or trees.",
        example: r#"print (spectrum(1) + constant(10))("a", "a") #=> 11"#,
        run: generic!(constant),
    },
    Builtin {
        signature: "both_ways(K, R)",
        help: "K summed over each argument as it is and as the transducer R rewrites its reversal: four terms in all.",
        example: r#"print both_ways(spectrum(2), Σ*)("ab", "ba") #=> 2"#,
        run: generic!(both_ways),
    },
    Builtin {
        signature: "over(A, K)",
        help: "The kernel K with the alphabet A, a set of single symbols such as `DNA`. Any other symbol matches nothing, not even \
               itself, but keeps its place: it may be skipped, or lie in a gap.",
        example: r#"print over(DNA, spectrum(2))("ACNN", "ACNN"), spectrum(2)("ACNN", "ACNN") #=> 1 3"#,
        run: generic!(over),
    },
    Builtin {
        signature: "_mark(name)",
        help: "",
        example: "",
        run: |call| Ok(Value::string([if call.text(0)? == "gap" { Mark::Gap } else { Mark::Kept }.symbol()])),
    },
    Builtin {
        signature: "subset_tree(λ)",
        help: "The tree kernel of Collins and Duffy: Σ Δ(m, n) over pairs of inner nodes, where Δ is 0 if their productions differ and \
               otherwise λ Π(1 + Δ) over their inner children. Leaves are not counted on their own, and fragments may stop at any \
               node, unlike those of the subtree kernel.",
        example: r#"print subset_tree(1)(tree"(S (N a) (V b))", tree"(S (N a) (V c))") #=> 3"#,
        run: generic!(subset_tree),
    },
];

fn kernel<W: Weight>(call: &Call, at: usize) -> Result<Kernel<W>> {
    call.read(at, |value| Ok(value.typed()?.kernel("a function of kernels")?))
}

fn checked<W: Weight>(call: &Call, kernel: &Kernel<W>, at: usize) -> Result<Vec<Operand<W>>> {
    let operands = call.operands(at)?;
    kernel.check(&operands)?;
    Ok(operands)
}

fn gram<W: Weight>(call: &Call) -> Result<Value> {
    let kernel = kernel::<W>(call, 0)?;
    let (rows, columns) =
        (checked(call, &kernel, 1)?, (call.len() > 2).then(|| checked(call, &kernel, 2)).transpose()?);
    let (height, width) = (rows.len(), columns.as_ref().map_or(rows.len(), Vec::len));
    limits::within(height * width, limits::LIST_LENGTH.times(5), "entries in a matrix held as a list")?;
    if let Some(values) = kernel.planned_matrix(&Data::new(rows.clone(), columns.clone()))? {
        return Ok(Value::list(
            values.chunks(width).map(|row| Value::list(row.iter().map(|&value| Value::Number(value.into())))),
        ));
    }
    let matrix = match columns {
        None => kernel.matrix(rows)?,
        Some(columns) => {
            let evaluator = Evaluator::for_all(&kernel, [rows, columns].concat())?;
            (0..height)
                .map(|row| (0..width).map(|column| evaluator.value(row, height + column)).collect())
                .collect::<std::result::Result<_, Error>>()?
        }
    };
    let row = |row: &Vec<W>| Ok(Value::List(row.iter().map(Value::total).collect::<crate::base::Result<_>>()?));
    Ok(Value::List(matrix.iter().map(row).collect::<Result<_>>()?))
}

fn is_psd<W: Weight>(call: &Call) -> Result<Value> {
    let kernel = kernel::<W>(call, 0)?;
    Ok(Value::Bool(kernel.refute_on(&checked(call, &kernel, 1)?)?.is_none()))
}

fn pds<W: Weight>(call: &Call) -> Result<Value> {
    Ok(Value::text(match kernel::<W>(call, 0)?.pds() {
        Verdict::Proved(_) => "proved",
        Verdict::Refuted(_) => "refuted",
        Verdict::Unknown(_) => "unknown",
    }))
}

fn features<W: Weight>(call: &Call) -> Result<Value> {
    let features = kernel::<W>(call, 0)?.features(&call.read(1, Value::operand)?)?;
    for feature in &features {
        feature.value.check_range()?;
        feature.factor.check_range()?;
    }
    let fields = if features.iter().all(|feature| feature.factor == W::one()) { 2 } else { 3 };
    let entry = |feature: crate::kernel::Feature<W>| {
        [Value::string(feature.name), Value::weight(&feature.value), Value::weight(&feature.factor)]
    };
    Ok(Value::list(features.into_iter().map(|feature| Value::list(entry(feature).into_iter().take(fields)))))
}

fn explain<W: Weight>(call: &Call) -> Result<Value> {
    let kernel = kernel::<W>(call, 0)?;
    if call.len() == 1 {
        return Ok(Value::text(&Gram::explain_made_up(&kernel)?));
    }
    let data = Data::new(checked(call, &kernel, 1)?, None);
    Ok(Value::text(&format!(
        "for {}\n{}",
        counted(data.shape().0, "operand"),
        Gram::explain(&kernel, &data, Options::default())?
    )))
}

fn hadamard<W: Weight>(call: &Call) -> Result<Value> {
    Ok(call.wrap(Typed::Kernel(Kernel::hadamard(&[kernel::<W>(call, 0)?, kernel(call, 1)?])?)))
}

fn constant<W: Weight>(call: &Call) -> Result<Value> {
    Ok(call.wrap(Typed::Kernel(Kernel::constant(call.weight::<W>(0)?)?)))
}

fn both_ways<W: Weight>(call: &Call) -> Result<Value> {
    Ok(call.wrap(Typed::Kernel(Kernel::new(KernelShape::BothWays(
        kernel::<W>(call, 0)?,
        call.string(1, "`both_ways`")?,
    ))?)))
}

fn over<W: Weight>(call: &Call) -> Result<Value> {
    const ROLE: &str = "the alphabet of `over`";
    let alphabet = call.read(0, |value| {
        let acceptor = value.typed::<W>()?.string("`over`")?.require_acceptor(ROLE)?.build()?;
        Ok(alphabet_of(&acceptor)?.ok_or(Error::NotAlphabet(ROLE))?)
    })?;
    let restricted = kernel::<W>(call, 1)?.over(&alphabet)?;
    Ok(call.wrap(match restricted.shape() {
        KernelShape::Rational(machine) => Typed::String(machine.clone()),
        _ => Typed::Kernel(restricted),
    }))
}

fn subset_tree<W: Weight>(call: &Call) -> Result<Value> {
    Ok(call.wrap(Typed::Kernel(Kernel::new(KernelShape::SubsetTree(call.weight::<W>(0)?))?)))
}
