//! Kernels that are no machines, and questions about kernels.

use super::Builtin;
use crate::api::{Gram, GramOptions};
use crate::base::counted;
use crate::eval::call::Call;
use crate::eval::{Result, Value};
use crate::kernel::Mark;
use crate::machine::Machine;

/// The functions of this part of the library.
pub const BUILTINS: &[Builtin] = &[
    Builtin {
        signature: "gram(K, xs, ys?)",
        help: "The matrix of K(x, y) as a list of rows, for lists of strings, weighted automata \
               or trees. ys is xs if left out.",
        example: r#"print gram(spectrum(2), ["abab", "babb"]) #=> [[5, 3], [3, 3]]"#,
        run: gram,
    },
    Builtin {
        signature: "is_psd(K, xs)",
        help: "Whether `gram(K, xs)` is symmetric and positive semi-definite, decided in \
               rationals. A floating kernel is refuted only beyond a bound on rounding.",
        example: r#"print is_psd("a":"b" + "b":"a", ["a", "b"]) #=> false"#,
        run: |call| Ok(Value::Bool(call.machine(0)?.refute_on(&call.data(1)?)?.is_none())),
    },
    Builtin {
        signature: "pds(K)",
        help: "\"proved\", \"refuted\" or \"unknown\": whether K is positive definite symmetric \
               on all strings. `wfst pds` also shows the proof or the witness.",
        example: "print pds(spectrum(2) + gappy(2, 0.5)) #=> proved",
        run: |call| Ok(Value::text(call.machine(0)?.pds(None)?.name())),
    },
    Builtin {
        signature: "features(K, x)",
        help: "The list of `[u, φᵤ(x)]` with K(x, y) = Σ φᵤ(x) φᵤ(y), term by term. If K has \
               coefficients or a diagonal D, each entry has a third number, the factor of that \
               product.",
        example: r#"print features(spectrum(2), "abab") #=> [["ab", 2], ["ba", 1]]"#,
        run: features,
    },
    Builtin {
        signature: "explain(K, xs?)",
        help: "The strategy that `gram` would use and its estimated cost, for the list xs or for \
               a thousand made-up operands.",
        example: "let plan = explain(gapped_kmer(6, 4))   # print it to see the plan
print len(plan) > 0 #=> true",
        run: explain,
    },
    Builtin {
        signature: "hadamard(K1, K2)",
        help: "The kernel K1(x, y) × K2(x, y). It can be evaluated, added and scaled, but is no \
               machine. `K1 · K2` is the convolution.",
        example: r#"print hadamard(spectrum(1), spectrum(2))("aab", "ab") #=> 3"#,
        run: |call| Ok(call.wrap(call.machine(0)?.hadamard(&call.machine(1)?)?)),
    },
    Builtin {
        signature: "normalize(K)",
        help: "The kernel K(x, y) / √(K(x, x) K(y, y)), which is 0 where either of those is. Like \
               `hadamard`, it is no machine. Of a tree machine, it is the one in which the weights \
               of each state's rules sum to one.",
        example: r#"print normalize(spectrum(1))("aab", "abb") #=> 0.8
print normalize(grammar { start s; s -> "a" @ 3; s -> "b" })(tree"a") #=> 0.75"#,
        run: |call| Ok(call.wrap(call.machine(0)?.normalize()?)),
    },
    Builtin {
        signature: "gaussian(K, σ)",
        help: "The kernel exp(−(K(x, x) − 2 K(x, y) + K(y, y)) / σ²). It is LIBSVM's and \
               scikit-learn's RBF kernel with γ = 1/σ², on the features of K.",
        example: r#"print gaussian(spectrum(1), 2)("aab", "ab") ≈ exp(-1/4) #=> true"#,
        run: |call| Ok(call.wrap(call.machine(0)?.gaussian(call.number(1)?)?)),
    },
    Builtin {
        signature: "constant(c)",
        help: "The kernel whose value is c for any two strings or trees.",
        example: r#"print (spectrum(1) + constant(10))("a", "a") #=> 11"#,
        run: |call| Ok(call.wrap(Machine::constant(&call.weight(0)?, call.semiring())?)),
    },
    Builtin {
        signature: "both_ways(K, R)",
        help: "K summed over each argument as it is and as the transducer R rewrites its \
               reversal: four terms in all.",
        example: r#"print both_ways(spectrum(2), Σ*)("ab", "ba") #=> 2"#,
        run: |call| Ok(call.wrap(call.machine(0)?.both_ways(&call.machine(1)?)?)),
    },
    Builtin {
        signature: "over(A, K)",
        help: "The kernel K with the alphabet A, a set of single symbols such as `DNA`. Any other \
               symbol matches nothing, not even itself, but keeps its place: it may be skipped, \
               or lie in a gap.",
        example: r#"print over(DNA, spectrum(2))("ACNN", "ACNN"), spectrum(2)("ACNN", "ACNN") #=> 1 3"#,
        run: |call| Ok(call.wrap(call.machine(1)?.over(&call.machine(0)?)?)),
    },
    // This gives the symbol that marks a place of a pattern as a "gap" or as "kept".
    Builtin {
        signature: "_mark(name)",
        help: "",
        example: "",
        run: |call| {
            Ok(Value::string(
                [if call.text(0)? == "gap" { Mark::Gap } else { Mark::Kept }.symbol()],
            ))
        },
    },
    // This tells whether `moment` has too many n-grams to build a machine for each.
    Builtin {
        signature: "_has_many_ngrams(A, n)",
        help: "",
        example: "",
        run: |call| {
            let symbols = call.machine(0)?.alphabet()?.map_or(Some(0), |class| class.size());
            let ngrams = symbols.map_or(f64::INFINITY, |count| count as f64).powf(call.float(1)?);
            Ok(Value::Bool(ngrams > 10_000.0))
        },
    },
    // This is the kernel that `moment` then gives.
    Builtin {
        signature: "_moments(A, n, m)",
        help: "",
        example: "",
        run: |call| {
            let length = call.count(1)?.max(1);
            let order = call.count(2)?.max(1);
            Ok(call.wrap(call.machine(0)?.moments(length, order)?))
        },
    },
    Builtin {
        signature: "subset_tree(λ)",
        help: "The tree kernel of Collins and Duffy: Σ Δ(m, n) over pairs of inner nodes, where Δ \
               is 0 if their productions differ and otherwise λ Π(1 + Δ) over their inner \
               children. Leaves are not counted on their own, and fragments may stop at any \
               node, unlike those of the subtree kernel.",
        example: r#"print subset_tree(1)(tree"(S (N a) (V b))", tree"(S (N a) (V c))") #=> 3"#,
        run: |call| Ok(call.wrap(Machine::subset_tree(&call.weight(0)?, call.semiring())?)),
    },
    Builtin {
        signature: "subtree(λ)",
        help: "The subtree kernel: the sum, over pairs of inner nodes with identical subtrees, of λ \
               to the number of inner nodes in that subtree.",
        example: r#"print subtree(1)(tree"(S (N a) (V b))", tree"(S (N a) (V c))") #=> 1"#,
        run: |call| Ok(call.wrap(Machine::subtree(&call.weight(0)?, call.semiring())?)),
    },
    Builtin {
        signature: "partial_tree(λ, μ)",
        help: "The partial tree kernel of Moschitti: Σ Δ(m, n) over pairs of nodes, leaves \
               included, where Δ is 0 if their labels differ and otherwise μ (λ² + S). S sums over \
               the pairs of equally long subsequences of their children: Π Δ, times λ for each \
               child that is skipped between two others, as in KeLP.",
        example: r#"print partial_tree(1, 1)(tree"(S a b c)", tree"(S a c)") #=> 6"#,
        run: |call| {
            Ok(call.wrap(Machine::partial_tree(
                &call.weight(0)?,
                &call.weight(1)?,
                call.semiring(),
            )?))
        },
    },
];

fn gram(call: &mut Call) -> Result<Value> {
    let kernel = call.machine(0)?;
    let rows = call.data(1)?;
    let columns = call.optional(2, Call::data)?;
    let gram = Gram::new(&kernel, &rows, columns.as_ref(), GramOptions::default())?;
    let mut entries =
        gram.entries()?.into_iter().map(|entry| Value::weight(entry, kernel.semiring()));
    let mut matrix = Vec::new();
    for _ in 0..gram.height() {
        matrix.push(Value::list(entries.by_ref().take(gram.width())));
    }
    Ok(Value::list(matrix))
}

fn features(call: &mut Call) -> Result<Value> {
    let kernel = call.machine(0)?;
    let semiring = kernel.semiring();
    let features = kernel.features(&call.item(1)?)?;
    let has_factors =
        features.iter().any(|feature| feature.factor.compare(&semiring.one()).is_ne());
    let mut entries = Vec::new();
    for feature in features {
        let mut fields = vec![feature.name.into(), Value::weight(feature.value, semiring)];
        if has_factors {
            fields.push(Value::weight(feature.factor, semiring));
        }
        entries.push(Value::list(fields));
    }
    Ok(Value::list(entries))
}

fn explain(call: &mut Call) -> Result<Value> {
    let kernel = call.machine(0)?;
    let Some(data) = call.optional(1, Call::data)? else {
        return Ok(Value::text(&kernel.explain_gram()?));
    };
    let plan = Gram::new(&kernel, &data, None, GramOptions::default())?.explain()?;
    Ok(Value::text(&format!("for {}\n{plan}", counted(data.len(), "operand"))))
}
