//! Trees taken apart and put together.

use std::sync::Arc;

use super::Builtin;
use crate::api::Text;
use crate::eval::call::Call;
use crate::eval::{Result, Value};
use crate::trees::Tree;

/// The functions of this part of the library.
pub const BUILTINS: &[Builtin] = &[
    Builtin {
        signature: "label(t)",
        help: "The label of a tree's root. It equals both \"NP\" and 'NP'.",
        example: r#"print label(tree"(S (NP I) sleep)") #=> S"#,
        run: |call| Ok(Text::plain(&tree(call)?.label()).into()),
    },
    Builtin {
        signature: "children(t)",
        help: "The list of the trees below a tree's root. A leaf has none.",
        example: r#"print children(tree"(S (NP I) sleep)") #=> [(NP I), sleep]"#,
        run: |call| Ok(Value::list(tree(call)?.children())),
    },
    Builtin {
        signature: "node(label, children?)",
        help: "The tree with a label above a list of trees. A string among them is a leaf.",
        example: r#"print node("S", [node("NP", ["I"]), "sleep"]) #=> (S (NP I) sleep)"#,
        run: node,
    },
    Builtin {
        signature: "yield(t)",
        help: "The leaves of a tree as a string of words, without those labelled ε.",
        example: r#"print yield(tree"(S (NP I) (VP sleep))") #=> I sleep"#,
        run: leaves,
    },
    Builtin {
        signature: "yields(s)",
        help: "The tree automaton of all trees whose yield is the string s, or is in the weighted \
               string automaton s.",
        example: r#"print total(yields('I sleep') ∩ tree"(S (NP I) sleep)") #=> 1"#,
        run: |call| Ok(call.wrap(call.machine(0)?.yields()?)),
    },
];

/// Reads the first argument as a tree.
fn tree<'a>(call: &'a Call) -> Result<&'a Tree> {
    call.read(0, |value| match value {
        Value::Tree(tree) => Ok(&**tree),
        Value::Derivation(_) => Err(value.is_not("a tree").with_hint("take output(d) or input(d)")),
        _ => Err(value.is_not("a tree")),
    })
}

/// Reads a value as a label.
fn label(value: &Value) -> Result<String> {
    match value {
        Value::Text(_) | Value::Number(_) => Ok(value.to_string()),
        _ => Err(value.is_not("a string")),
    }
}

fn node(call: &mut Call) -> Result<Value> {
    let mut children = Vec::new();
    for child in call.optional(1, Call::list)?.iter().flat_map(|list| list.iter()) {
        children.push(match child {
            Value::Tree(tree) => tree.clone(),
            leaf => Arc::new(Tree::node(&label(leaf).map_err(|error| call.blame(1, error))?, [])?),
        });
    }
    Ok(Tree::node(&call.read(0, label)?, children.iter().map(Arc::as_ref))?.into())
}

fn leaves(call: &mut Call) -> Result<Value> {
    call.read(0, |value| match value {
        Value::Tree(tree) => Ok(tree.words().into()),
        Value::Text(text) => Ok(Text::of_words(text.symbols.clone()).into()),
        Value::Derivation(_) => {
            Err(value.is_not("a tree").with_hint("write yield(output(d)) or yield(input(d))"))
        }
        _ => Err(value.is_not("a tree")),
    })
}
