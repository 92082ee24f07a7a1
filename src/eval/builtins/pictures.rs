//! Pictures of values.

use super::Builtin;
use crate::draw::PictureFormat;
use crate::eval::call::Call;
use crate::eval::{Result, Value};
use crate::format;

/// The functions of this part of the library.
pub const BUILTINS: &[Builtin] = &[Builtin {
    signature: "draw(X, path?, labels?)",
    help: "A picture of a machine, a tree, a derivation, or a matrix such as `gram` gives, whose \
           rows are ordered by their labels. With a path that ends in .svg or .dot it is written \
           there, relative to the script, and the result is that path. With \"svg\", \"dot\" or \
           no path, the result is the picture's text.",
    example: r#"print draw(("a":"b" @ 0.5)*, "loop.svg") #=> loop.svg"#,
    run: draw,
}];

fn draw(call: &mut Call) -> Result<Value> {
    let name = call.optional(1, Call::text)?.unwrap_or_else(|| "svg".into());
    let labels = call
        .optional(2, Call::list)?
        .map(|labels| labels.iter().map(Value::to_string).collect::<Vec<_>>());
    let picture =
        |format| call.read(0, |value| value.draw(format, labels.as_deref(), call.mode.semiring));
    if let Some(format) = PictureFormat::named(&name) {
        return Ok(Value::text(&picture(format)?));
    }
    let path = call.output_file(1)?;
    let format = PictureFormat::for_output(&path).map_err(|error| call.blame(1, error))?;
    format::write(&path, picture(format)?.as_bytes())?;
    Ok(call.value(1).clone())
}
