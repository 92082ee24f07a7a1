//! The syntax tree. Expressions, patterns and terms live in arenas, so no depth overflows the
//! stack when they are dropped.

use std::ops::Index;
use std::sync::Arc;

use super::comments::HelpTexts;
use super::rules::{BlockKind, Edge, Item, Rewriting, Term, TreeRule};
use super::{Fallback, FileId, Signature, Span};
use crate::base::id;
use crate::symbol::Symbol;
use crate::weight::Number;

id! {
    /// An expression of a script.
    ExpressionId
}
id! {
    /// A pattern of a script.
    PatternId
}
id! {
    /// A node of a term in a tree block.
    TermId
}

/// A parsed file.
pub struct Script {
    /// The file that it was read from.
    pub file: FileId,
    /// Its statements, in order.
    pub statements: Vec<Statement>,
    /// The arena of expressions, each with its place. Operands come before what holds them.
    pub expressions: Vec<(Expression, Span)>,
    /// The arena of patterns.
    patterns: Vec<Pattern>,
    /// The arena of the nodes of tree rules.
    pub terms: Vec<Term>,
    /// The help texts that the parser has not yet given to their definitions.
    pub help_texts: HelpTexts,
}

impl Script {
    /// Returns a script for the parser to fill.
    pub fn new(file: FileId, help_texts: HelpTexts) -> Self {
        Self {
            file,
            statements: Vec::new(),
            expressions: Vec::new(),
            patterns: Vec::new(),
            terms: Vec::new(),
            help_texts,
        }
    }

    /// Returns the place of a range of bytes in this file.
    pub fn place(&self, start: usize, end: usize) -> Span {
        Span { file: self.file, start, end }
    }

    /// Adds an expression that covers a range of bytes.
    pub fn add(&mut self, start: usize, expression: Expression, end: usize) -> ExpressionId {
        self.expressions.push((expression, self.place(start, end)));
        ExpressionId::at(self.expressions.len() - 1)
    }

    /// Adds a node of a tree rule.
    pub fn add_term(&mut self, term: Term) -> TermId {
        self.terms.push(term);
        TermId::at(self.terms.len() - 1)
    }

    /// Adds a pattern.
    pub fn add_pattern(&mut self, pattern: Pattern) -> PatternId {
        self.patterns.push(pattern);
        PatternId::at(self.patterns.len() - 1)
    }

    /// Returns the statement `let name(parameters) = body`, in which the name is given a function.
    pub fn define_function(
        &mut self,
        name: Name,
        parameters: Vec<Parameter>,
        body: ExpressionId,
        help: Option<String>,
        source: &str,
    ) -> Statement {
        let mut signature = Signature::new(&name.text);
        for Parameter { name, default } in &parameters {
            let written = |id| Fallback::Written(self.span(id).of(source).into());
            signature.add(&name.text, default.map_or(Fallback::Required, written));
        }
        let function = FunctionLiteral { signature: Arc::new(signature), parameters, body };
        let value = self.add(name.span.start, Expression::Function(function), name.span.end);
        Statement::Let { pattern: self.add_pattern(Pattern::Name(name)), value, help }
    }

    /// Returns a block of one statement, unless that is a block itself.
    pub fn as_block(&mut self, start: usize, statement: Statement, end: usize) -> ExpressionId {
        match statement {
            Statement::Expression(id) if matches!(self[id], Expression::Block(_)) => id,
            other => self.add(start, Expression::Block(vec![other]), end),
        }
    }

    /// Returns the statements of a loop's body.
    pub fn body(&self, id: ExpressionId) -> &[Statement] {
        if let Expression::Block(statements) = &self[id] { statements } else { &[] }
    }

    /// Lists the names that a pattern binds, from left to right.
    pub fn names(&self, pattern: PatternId) -> Vec<&Name> {
        let mut names = Vec::new();
        let mut pending = vec![pattern];
        while let Some(id) = pending.pop() {
            match &self[id] {
                Pattern::Name(name) => names.push(name),
                Pattern::List(parts, _) => pending.extend(parts.iter().rev()),
            }
        }
        names
    }

    /// Lists the names that some loops bind, outermost first.
    pub fn loop_names(&self, clauses: &[Clause]) -> Vec<&Name> {
        let mut names = Vec::new();
        for clause in clauses {
            if let Clause::For { pattern, .. } = clause {
                names.append(&mut self.names(*pattern));
            }
        }
        names
    }

    /// Returns the place of an expression.
    pub fn span(&self, id: ExpressionId) -> Span {
        self.expressions[id.index()].1
    }
}

impl Index<ExpressionId> for Script {
    type Output = Expression;

    fn index(&self, id: ExpressionId) -> &Expression {
        &self.expressions[id.index()].0
    }
}

impl Index<PatternId> for Script {
    type Output = Pattern;

    fn index(&self, id: PatternId) -> &Pattern {
        &self.patterns[id.index()]
    }
}

/// A word, or the contents of a string, with its place.
#[derive(Clone, Debug)]
pub struct Name {
    /// The text, without quotes or escapes.
    pub text: String,
    /// Where it is written.
    pub span: Span,
}

/// A statement of a script.
pub enum Statement {
    /// A definition, `let pattern = value`.
    Let {
        /// The name defined, or a list of them.
        pattern: PatternId,
        /// The value, which may be a function.
        value: ExpressionId,
        /// The `##` comment above it.
        help: Option<String>,
    },
    /// A loop, `for x in xs do body`.
    For {
        /// What the names run over.
        clauses: Vec<Clause>,
        /// The block that runs on each turn. It need not end with a value.
        body: ExpressionId,
    },
    /// `print`, with the values to show.
    Print(Vec<ExpressionId>),
    /// `assert`, with its condition.
    Assert(ExpressionId),
    /// `import path`, or `import path as prefix`.
    Import {
        /// The file.
        path: Name,
        /// What its names are to start with.
        prefix: Option<Name>,
    },
    /// `semiring`, with the words after it.
    Semiring(Vec<Name>),
    /// `tokens`, with the word after it.
    Tokens(Name),
    /// An expression by itself.
    Expression(ExpressionId),
    /// A definition of this name that has a syntax error.
    Broken(Name),
}

/// What a value is bound to.
pub enum Pattern {
    /// A name takes the whole value.
    Name(Name),
    /// A list in brackets takes each of its elements.
    List(Vec<PatternId>, Span),
}

/// One part of some nested loops.
pub enum Clause {
    /// A loop, `for pattern in list`.
    For {
        /// What takes each element.
        pattern: PatternId,
        /// The list or the string.
        list: ExpressionId,
    },
    /// A test, `if condition`, that leaves out some turns.
    If(ExpressionId),
}

/// A function as a script defines it.
pub struct FunctionLiteral {
    /// How it is called.
    pub signature: Arc<Signature>,
    /// Its parameters, in order.
    pub parameters: Vec<Parameter>,
    /// Its result.
    pub body: ExpressionId,
}

/// A parameter of a function that a script defines.
pub struct Parameter {
    /// Its name.
    pub name: Name,
    /// Its value in a call that leaves it out. That may use the parameters before it.
    pub default: Option<ExpressionId>,
}

/// An argument of a call.
pub struct Argument {
    /// The parameter that it is for, unless its position says that.
    pub name: Option<Name>,
    /// Its value.
    pub value: ExpressionId,
}

impl Argument {
    /// Returns its name and its value.
    pub fn parts(&self) -> (Option<&str>, ExpressionId) {
        (self.name.as_ref().map(|name| name.text.as_str()), self.value)
    }
}

/// A number in a script. Its value depends on whether arithmetic is exact.
pub struct Numeral {
    /// How it is written.
    pub text: String,
    /// Its floating value, unless its exponent is too large.
    pub floating: Option<Number>,
}

impl Numeral {
    /// Reads a numeral.
    pub fn new(text: &str) -> Self {
        Self { text: text.into(), floating: Number::parse(text, false).unwrap_or_default() }
    }
}

/// An expression, whose operands are in the script's arena.
pub enum Expression {
    /// A number.
    Number(Numeral),
    /// `true` or `false`.
    Bool(bool),
    /// A string, cut into its characters or words.
    String(Arc<[Symbol]>),
    /// The pattern in `re"…"`.
    Regex(String),
    /// The text in `tree"…"`.
    Tree(String),
    /// A use of a name.
    Name(String),
    /// A list, `[a, b]`.
    List(Vec<ExpressionId>),
    /// A list written `[element for x in xs if condition]`.
    Comprehension {
        /// The expression that gives each element.
        element: ExpressionId,
        /// The loops.
        clauses: Vec<Clause>,
    },
    /// A part of a list or a string, `list[first..last]`.
    Slice {
        /// The whole.
        list: ExpressionId,
        /// The first index.
        first: ExpressionId,
        /// The last index, unless the part runs to the end.
        last: Option<ExpressionId>,
    },
    /// Statements in braces, the last of which gives the value.
    Block(Vec<Statement>),
    /// The function that a `let` with parameters defines.
    Function(FunctionLiteral),
    /// A function and its arguments.
    Call(ExpressionId, Vec<Argument>),
    /// A prefix or postfix operator and its operand.
    Unary(Unary, ExpressionId),
    /// An infix operator, its place, and its left and right operand.
    Binary(Binary, Span, ExpressionId, ExpressionId),
    /// A repetition: `body{n}`, `body{min,}` or `body{min,max}`.
    Repeat {
        /// What is repeated.
        body: ExpressionId,
        /// The least count.
        min: ExpressionId,
        /// The greatest count, if there is one. In `body{n}` it is the same expression as the
        /// least.
        max: Option<ExpressionId>,
    },
    /// A choice, `if … then … else …`.
    If {
        /// The test.
        condition: ExpressionId,
        /// The value if it holds.
        then: ExpressionId,
        /// The value if it does not.
        otherwise: ExpressionId,
    },
    /// A `transducer` block.
    Transducer(Vec<Item<Edge>>),
    /// A block of tree rules.
    TreeBlock(BlockKind, Vec<Item<TreeRule>>),
    /// A `rewrite` block, with the modifiers before its brace.
    Rewrite(Vec<Name>, Vec<Item<Rewriting>>),
}

/// An operator with one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    /// The negation `-x`.
    Negate,
    /// The logical `not x`.
    Not,
    /// The closure `X*`.
    Star,
    /// The closure `X⁺`.
    OneOrMore,
    /// The option `X?`.
    Optional,
    /// The inverse `X⁻¹`.
    Inverse,
}

/// An operator with two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    /// The element `list[index]`.
    Index,
    /// The cross product `A:B`.
    Cross,
    /// The power `X^n`.
    Power,
    /// The product or concatenation `A · B`.
    Times,
    /// The quotient `a / b`.
    Divide,
    /// The weighting `X @ w`.
    Weigh,
    /// The composition `T ∘ U`.
    Compose,
    /// The intersection `A ∩ B`.
    Intersect,
    /// The difference of languages `A \ B`.
    Without,
    /// The product on the output side, written `▷`.
    OutputProduct,
    /// The product on the input side, written `◁`.
    InputProduct,
    /// The sum `A + B`.
    Plus,
    /// The difference `a - b`.
    Minus,
    /// The range `a..b`.
    Range,
    /// A comparison.
    Compare(Comparison),
    /// The logical `a and b`.
    And,
    /// The logical `a or b`.
    Or,
}

/// An operator that compares two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    /// The test `a == b`.
    Equal,
    /// The test `a != b`.
    NotEqual,
    /// The test `a ≈ b`.
    Approximately,
    /// The test `a < b`.
    Less,
    /// The test `a <= b`.
    LessOrEqual,
    /// The test `a > b`.
    Greater,
    /// The test `a >= b`.
    GreaterOrEqual,
}
