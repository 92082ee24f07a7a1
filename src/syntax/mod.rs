//! From text to a syntax tree.

pub mod ast;
mod diagnostic;
mod layout;
mod lexer;
mod literal;
mod recovery;

pub use diagnostic::{Diagnostic, FileId, Span};

lalrpop_util::lalrpop_mod!(
    #[expect(clippy::all)]
    grammar,
    "/wfst.rs"
);

pub fn parse(file: FileId, text: &str) -> Result<ast::Script, Diagnostic> {
    let (tokens, help_texts) = layout::tokens(file, text)?;
    let mut script = ast::Script::new(file, help_texts);
    match grammar::StatementsParser::new().parse(&mut script, tokens.iter().copied().map(Ok)) {
        Ok(statements) => Ok(ast::Script { statements, ..script }),
        Err(error) => Err(recovery::explain(error, file, text, &tokens)),
    }
}
