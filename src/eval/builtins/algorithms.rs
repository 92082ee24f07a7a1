//! Algorithms on string machines.

use super::Builtin;
use crate::base::{self, Error, limits};
use crate::eval::call::{Call, generic};
use crate::eval::{Result, Value};
use crate::machine::Typed;
use crate::strings::{Builder, StateId, Transducer, Transition, boundaries};
use crate::symbol::{Class, Label, Symbol};
use crate::weight::Weight;

pub const BUILTINS: &[Builtin] = &[
    Builtin {
        signature: "rmepsilon(X)",
        help: "The same weights, with no transition that neither reads nor writes.",
        example: r#"print rmepsilon((ε @ 0.5)* · "a")("a") #=> 2"#,
        run: generic!(transform, |machine| machine.remove_epsilon(&limits::TRANSDUCER_SIZE)),
    },
    Builtin {
        signature: "determinize(X)",
        help: "The same weights, with one path for each input. X is an acceptor, or a transducer with one output for each input. It is an \
               error if the subset construction cannot end, which for a machine with one path for each input \
               means that there is no such machine.",
        example: r#"print paths(determinize(("a" @ 2) + ("a" @ 3))) #=> ["a" @ 5]"#,
        run: generic!(transform, |machine| machine.deterministic(&limits::SUBSET_SIZE)),
    },
    Builtin {
        signature: "minimize(X)",
        help: "The deterministic machine with the fewest states and the same weights. One that cannot be determinized is optimized.",
        example: r#"print states(minimize("cat" + "bat")) #=> 4"#,
        run: generic!(transform, Transducer::minimize),
    },
    Builtin {
        signature: "optimize(X)",
        help: "The same weights in a smaller machine, as far as that can be had quickly. A cascade is optimized as it is composed.",
        example: r#"print states(optimize("ab":"x" + "cb":"x")) #=> 3"#,
        run: generic!(optimize),
    },
    Builtin {
        signature: "push(X)",
        help: "The same paths, with the weights moved towards the start, so that what can follow each state has a total of one.",
        example: r#"print push("a" · ("b" @ 0.5))("ab") #=> 0.5"#,
        run: generic!(transform, Transducer::push_weights),
    },
    Builtin {
        signature: "counterexample(A, B)",
        help: "A list with a string that the two acceptors weigh differently, or an empty list if they are equivalent. Under `exact` \
               this is decided exactly; floating weights may differ by a share of 10⁻⁹, and 10⁻¹² more for each symbol. It is an \
               error if that can be neither proved for all strings nor refuted. Outside `real`, both must be determinizable.",
        example: r#"print counterexample("a"*, "a"⁺) #=> [""]"#,
        run: generic!(counterexample),
    },
    Builtin {
        signature: "_boundary(end)",
        help: "",
        example: "",
        run: |call| Ok(Value::string([boundaries()[call.count(0)?]])),
    },
    Builtin { signature: "_case(upper)", help: "", example: "", run: generic!(case) },
];

fn transform<W: Weight>(algorithm: fn(&Transducer<W>) -> base::Result<Transducer<W>>, call: &Call) -> Result<Value> {
    Ok(call.wrap(Typed::String(algorithm(&*call.string::<W>(0, "this algorithm")?.build()?)?.into())))
}

fn optimize<W: Weight>(call: &Call) -> Result<Value> {
    Ok(call.wrap(Typed::String(call.string::<W>(0, "`optimize`")?.optimize()?.into())))
}

fn counterexample<W: Weight>(call: &Call) -> Result<Value> {
    let acceptor = |at| {
        call.read(at, |value| {
            Ok(value
                .typed::<W>()?
                .string("an equivalence test")?
                .require_acceptor("each side of an equivalence test")?
                .build()?)
        })
    };
    Ok(Value::list(acceptor(0)?.counterexample(&*acceptor(1)?)?.map(Value::string)))
}

/// Rewrites one symbol to upper or to lower case, by Unicode's mappings.
fn case<W: Weight>(call: &Call) -> Result<Value> {
    let (mut builder, mut changed, upper) = (Builder::with_states(2), Vec::new(), call.count(0)? == 1);
    builder.initial.push((StateId(0), W::one()));
    builder.add_final(StateId(1), W::one());
    // No character beyond the first two planes has a case.
    for character in '\0'..'\u{20000}' {
        let mapped: smallvec::SmallVec<[Symbol; 3]> = if upper {
            character.to_uppercase().map(Symbol::of_char).collect()
        } else {
            character.to_lowercase().map(Symbol::of_char).collect()
        };
        if mapped[..] != [Symbol::of_char(character)] {
            changed.push(Symbol::of_char(character));
            builder.add_path(StateId(0), &[Symbol::of_char(character).into()], &mapped, W::one(), StateId(1));
        }
    }
    let others = Label::of_class(Class::any().difference(&Class::of_symbols(changed))).ok_or(Error::OpenSum)?;
    builder.add(StateId(0), Transition::new(others, Label::COPY, W::one(), StateId(1)));
    Ok(call.wrap(Typed::String(builder.finish().into())))
}
