//! Algorithms that give a machine other states.

use super::Builtin;
use crate::api::case_mapping;
use crate::eval::call::Call;
use crate::eval::{Result, Value};
use crate::strings::boundaries;

/// The functions of this part of the library.
pub const BUILTINS: &[Builtin] = &[
    Builtin {
        signature: "rmepsilon(X)",
        help: "The same weights, with no transition that neither reads nor writes.",
        example: r#"print rmepsilon((ε @ 0.5)* · "a")("a") #=> 2"#,
        run: |call| Ok(call.wrap(call.machine(0)?.remove_epsilon()?)),
    },
    Builtin {
        signature: "determinize(X)",
        help: "The same weights, with one path for each input. X is an acceptor, or a transducer \
               with one output for each input. It is an error if the subset construction cannot \
               end, which for a machine with one path for each input means that there is no such \
               machine. A tree automaton gets one run from the leaves up for each tree.",
        example: r#"print paths(determinize(("a" @ 2) + ("a" @ 3))) #=> ["a" @ 5]"#,
        run: |call| Ok(call.wrap(call.machine(0)?.determinize()?)),
    },
    Builtin {
        signature: "minimize(X)",
        help: "The deterministic machine with the fewest states and the same weights. A string \
               machine that cannot be determinized is optimized; for a tree automaton that is an error.",
        example: r#"print states(minimize("cat" + "bat")) #=> 4"#,
        run: |call| Ok(call.wrap(call.machine(0)?.minimize()?)),
    },
    Builtin {
        signature: "optimize(X)",
        help: "The same weights in a smaller machine, as far as that can be had quickly. A \
               cascade is optimized as it is composed.",
        example: r#"print states(optimize("ab":"x" + "cb":"x")) #=> 3"#,
        run: |call| Ok(call.wrap(call.machine(0)?.optimize()?)),
    },
    Builtin {
        signature: "push(X)",
        help: "The same paths or derivations, with the weights moved towards the start, so that what can follow \
               each state has a total of one.",
        example: r#"print push("a" · ("b" @ 0.5))("ab") #=> 0.5"#,
        run: |call| Ok(call.wrap(call.machine(0)?.push_weights()?)),
    },
    Builtin {
        signature: "flags(X)",
        help: "X, in which each symbol that is named like a flag diacritic is one. A flag reads and \
               writes nothing, but sets or tests a feature, and a path counts only if it passes all \
               its tests.",
        example: r#"print strings(flags(('@P.n.1@' · "a" + "b") · '@R.n@')) #=> ["a"]"#,
        run: |call| Ok(call.wrap(call.machine(0)?.with_flags()?)),
    },
    Builtin {
        signature: "counterexample(A, B)",
        help: "A list with a string or a tree that two acceptors or tree automata weigh differently, \
               or an empty list if they are equivalent. Under `exact` this is decided exactly; \
               floating weights may differ by a share of 10⁻⁹, and 10⁻¹² more for each symbol. It \
               is an error if that can be neither proved for all strings nor refuted. Outside `real`, \
               both must be determinizable.",
        example: r#"print counterexample("a"*, "a"⁺) #=> [""]"#,
        run: |call| Ok(Value::list(call.machine(0)?.counterexample(&call.machine(1)?)?)),
    },
    // This gives the symbol for BOS or for EOS.
    Builtin {
        signature: "_boundary(is_end)",
        help: "",
        example: "",
        run: |call| Ok(Value::string([boundaries()[usize::from(call.condition(0)?)]])),
    },
    Builtin { signature: "_case(is_upper)", help: "", example: "", run: case },
];

/// Makes the transducer that rewrites one symbol to upper or to lower case, by Unicode's mappings.
fn case(call: &mut Call) -> Result<Value> {
    let mapping: fn(char) -> String = if call.condition(0)? {
        |character| character.to_uppercase().collect()
    } else {
        |character| character.to_lowercase().collect()
    };
    Ok(call.wrap(case_mapping(mapping, call.semiring())))
}
