//! Numbers.

use super::Builtin;
use crate::eval::call::Call;
use crate::eval::operators::in_mode;
use crate::eval::{Result, Value};

/// The functions of this part of the library.
pub const BUILTINS: &[Builtin] = &[
    Builtin {
        signature: "abs(x)",
        help: "The magnitude of a number.",
        example: "print abs(-2) #=> 2",
        run: abs,
    },
    Builtin {
        signature: "floor(x)",
        help: "The greatest whole number that is at most x.",
        example: "print floor(7/2) #=> 3",
        run: |call| Ok(Value::Number(call.number(0)?.floor())),
    },
    Builtin {
        signature: "mod(a, b)",
        help: "The remainder of a divided by b, which has the sign of b.",
        example: "print mod(7, 3), mod(-1, 3) #=> 1 2",
        run: |call| {
            let dividend = in_mode(call.number(0)?, call.mode);
            Ok(dividend.remainder(&in_mode(call.number(1)?, call.mode))?.into())
        },
    },
    Builtin {
        signature: "exp(x)",
        help: "e to the power x or, for a kernel, the kernel with e to the power of each value. Under \
               `exact` only exp(0) has a value.",
        example: "print exp(1) ≈ 2.718281828459 #=> true",
        run: |call| match call.value(0) {
            Value::Machine(kernel) => Ok(call.wrap(kernel.exp()?)),
            _ => Ok(call.number(0)?.exp(call.mode.semiring.is_exact())?.into()),
        },
    },
    Builtin {
        signature: "log(x)",
        help: "The natural logarithm. Under `exact` only log(1) has a value.",
        example: "print log(exp(2)) #=> 2",
        run: |call| Ok(call.number(0)?.log(call.mode.semiring.is_exact())?.into()),
    },
];

fn abs(call: &mut Call) -> Result<Value> {
    let number = call.number(0)?;
    Ok(Value::Number(if number.is_negative() { number.negated() } else { number.clone() }))
}
