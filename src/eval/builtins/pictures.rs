//! Pictures of values.

use super::Builtin;
use crate::api::View;
use crate::base::Error;
use crate::draw::PictureFormat;
use crate::eval::call::Call;
use crate::eval::{Result, Value};
use crate::format;

/// The functions of this part of the library.
pub const BUILTINS: &[Builtin] = &[Builtin {
    signature: "draw(X, path?, labels?, view?, step?)",
    help: "A picture of a machine, a tree, a derivation, or a matrix such as `gram` gives, whose \
           rows are ordered by their labels. With a path that ends in .svg, .dot, or .tex or .tikz \
           for TikZ, it is written there, relative to the script, and the result is that path. \
           With \"svg\", \"dot\", \"tikz\" or no path, the result is the picture's text. `view` is \
           \"run\" or \"steps\" for a tree derivation, and \"chart\" for a product such as \
           `yields(s) ◁ G`. `step` draws a tree derivation after just so many rules.",
    example: r#"print draw(("a":"b" @ 0.5)*, "loop.svg") #=> loop.svg"#,
    run: draw,
}];

/// Reads the arguments `view` and `step`.
fn view(call: &Call) -> Result<Option<View>> {
    let view = call.choice("view", &View::NAMED)?;
    let Some(applied) = call.named("step", Call::count)? else { return Ok(view) };
    if view.is_some() {
        return Err(call.blame(call.at("step"), Error::argument("give `view` or `step`, not both")));
    }
    Ok(Some(View::Step(applied)))
}

fn draw(call: &mut Call) -> Result<Value> {
    let name = call.optional(1, Call::text)?.unwrap_or_else(|| "svg".into());
    let labels = call
        .optional(2, Call::list)?
        .map(|labels| labels.iter().map(Value::to_string).collect::<Vec<_>>());
    let view = view(call)?;
    if view.is_some() && labels.is_some() {
        return Err(
            call.blame(2, Error::argument("only a matrix takes labels, and it has no view"))
        );
    }
    let picture = |format| {
        call.read(0, |value| match &labels {
            Some(labels) => value.draw_labelled(labels, format),
            None => value.draw(view, format, call.mode.semiring),
        })
    };
    if let Some(format) = PictureFormat::named(&name) {
        return Ok(Value::text(&picture(format)?));
    }
    let path = call.output_file(1)?;
    let format = PictureFormat::for_output(&path).map_err(|error| call.blame(1, error))?;
    format::write(&path, picture(format)?.as_bytes())?;
    Ok(call.value(1).clone())
}
