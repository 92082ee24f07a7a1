//! Our spelling for what people are used to from regular expressions, foma, Thrax and Pynini.

use super::lexer::Token;

/// The hint for other spellings of composition.
const COMPOSITION: &str = "composition is `∘`, or `>>` in ASCII";
/// The hint for a `+` that was meant as a postfix.
pub const PLUS: &str = "`+` is the sum; one or more is `X⁺`, or `X{1,}` in ASCII";
/// The hint for other spellings of a rewrite rule.
const RULE: &str = "a rule is written rewrite { \"a\" -> \"b\" when \"c\" _ \"d\" }";

/// Returns the hint for a character that starts no token.
pub fn of_character(character: char) -> &'static str {
    match character {
        '“' | '”' | '‘' | '’' | '`' => {
            "strings take straight quotes: \"abc\" or 'two words'"
        }
        '×' | '•' | '∙' => "the product is `·`, or `.` in ASCII",
        '○' | '◦' | '°' => COMPOSITION,
        '∪' => "the sum is `+`",
        '!' | '~' => {
            "write `not` for conditions, and Σ* \\ A for a complement; comments start with `#`"
        }
        '$' => "the strings that contain A are Σ* · A · Σ*, and the end of a rule's input is EOS",
        '%' => "the remainder is mod(a, b); comments start with `#`, and symbols go in quotes",
        _ => "if it is meant as a symbol, put it in quotes",
    }
}

/// Returns the hint for a name that is not defined. `follows_dot` is true for the `x` of foma's
/// `.x.`.
pub fn of_name(name: &str, follows_dot: bool) -> Option<&'static str> {
    Some(match (&*name.to_lowercase(), follows_dot) {
        ("o", true) if name == "O" => "lenient composition is lenient(T, C)",
        ("o" | "compose", _) => COMPOSITION,
        ("x", true) | ("cross", _) => "the cross product is `:`, as in (A*):(B*)",
        ("i", true) | ("invert" | "inverse", _) => "the inverse is `X⁻¹`, or `X^-1` in ASCII",
        ("u", true) => "the input side is domain(X)",
        ("l", true) => "the output side is range(X)",
        ("r", true) => "the reversal is reverse(X)",
        ("p", true) => "priority union is prefer(T, U)",
        ("cdrewrite", _) => RULE,
        ("project", _) => "the two sides are domain(X) and range(X)",
        ("union", _) => "the union is `+`, or sum([A, B])",
        ("intersect", _) => "the intersection is `∩`, or `&` in ASCII",
        ("difference", _) => "A without the strings of B is `A \\ B`",
        ("closure", _) | ("star" | "plus" | "ques", true) => {
            "the closure is `X*`, and one or more is `X⁺`"
        }
        ("accep" | "acceptor", _) => "a string in quotes is its own acceptor",
        ("shortestpath", _) => "the best path is best(X)",
        ("shortestdistance", _) => "the sum over all paths is total(X)",
        ("stringfile" | "string_file" | "loadfst", _) => {
            "load(path) reads string maps, word lists and OpenFst files"
        }
        ("arcsort", _) => "nothing needs sorting here; leave it out",
        ("str", _) => "a value as a string is text(x)",
        ("int" | "float", _) => "a string as a number is number(s)",
        ("sorted", _) => "a list in order is sort(xs)",
        ("sigma", _) => "any one symbol is `Σ`, or `any` in ASCII",
        ("epsilon", _) => "the empty string is `ε`, or `eps` in ASCII",
        _ => return None,
    })
}

/// Returns the hint for what stands from an error to the end of its line.
pub fn of_rest_of_line(rest: &str) -> Option<&'static str> {
    rest.contains(".#.")
        .then_some("`#` starts a comment; the ends of a rule's input are BOS and EOS")
}

/// Returns the hint for a token that cannot stand where it does. `last` holds the two tokens before
/// it and then that token, and `expected` the terminals of the grammar that could stand there.
pub fn of_tokens(last: [Option<Token>; 3], expected: &[&str]) -> Option<&'static str> {
    use Token::*;

    let expects = |terminal: &str| expected.contains(&terminal);
    let [.., culprit] = last;
    let begins_operand = culprit.is_some_and(Token::is_atom);
    let wants_operand = expects("regex");
    let wants_operator = expects("·") || expects("or");
    Some(match last {
        [Some(Star), Some(Star), _] if begins_operand => "a power is written `^`",
        [_, Some(Star), _] if begins_operand && wants_operator => {
            "`*` is closure; the product is `·`, or `.` in ASCII"
        }
        [_, Some(Plus), Some(Plus)] => {
            "`+` and `|` are the sum; one or more is `X⁺`, and a rule's context follows `when`"
        }
        [_, Some(Plus), _] if wants_operand => PLUS,
        [_, _, Some(Scope)] => "a prefix is joined to its name without spaces, as in f::name",
        [_, Some(Cross), Some(CloseBracket)] | [_, Some(OpenBracket), Some(Cross | Range)] => {
            "a part of a list is written xs[0..2], with both ends, or xs[1..]"
        }
        [_, _, Some(Cross)] if wants_operator => {
            "`:` binds tightest, so put each side in parentheses: (A*):(B*)"
        }
        [_, _, Some(Assign)] if expects(")") => "equality is `==`",
        [_, Some(Intersect), Some(Intersect)] => "conditions are joined by `and` and `or`",
        [_, Some(OpenBrace), Some(Comma)] => "a repetition needs its least count, as in X{0,3}",
        [_, _, Some(Comma)] if expects("]") => {
            "a call takes round brackets, and Thrax's CDRewrite is a `rewrite` block"
        }
        [_, _, Some(Comma)] if expects(")") => {
            "a list is written [a, b], and `print a, b` has no brackets"
        }
        [_, _, Some(Comma)] if expects("}") => {
            "a block's items end with `;` or a new line; `rewrite parallel` applies its rules \
             together"
        }
        [_, _, Some(Site)] if wants_operator => RULE,
        [_, _, Some(Assign)] if wants_operator => {
            "a binding starts with `let`, and equality is `==`"
        }
        [_, _, Some(Arrow | OptionalArrow)] if wants_operator => RULE,
        [_, _, Some(Greater)] if wants_operator => {
            "a weight is written X @ 1.5, and comparisons do not chain"
        }
        [_, _, Some(Divide)] if wants_operand => {
            "comments start with `#`, and a regular expression is written re\"[a-z]+\""
        }
        [_, _, Some(Optional)] if wants_operand => "any one symbol is `Σ`, or `any` in ASCII",
        [Some(Number(_)), Some(Times), _] => {
            "a number needs digits on both sides of its point, as in 0.5"
        }
        [_, _, Some(Times)] if wants_operand => {
            "`.` is concatenation; any one symbol is `Σ`, and a number needs a digit before its \
             point"
        }
        [_, Some(Name("define" | "regex" | "export" | "var" | "def" | "func")), _]
            if begins_operand =>
        {
            "a binding is written `let name = expression`"
        }
        _ if begins_operand && expects(",") && !expects("or") => {
            "a comma stands between the children of a node"
        }
        _ if begins_operand && wants_operator => "concatenation is written `·`, or `.` in ASCII",
        [_, _, Some(token)] if token.is_reserved_word() && expects("name") && !wants_operand => {
            "this word is reserved"
        }
        _ => return None,
    })
}
