//! What a support vector machine makes of each place in a sequence.

use super::Builtin;
use super::learning::{decision_values, model, records};
use crate::api::{DataOptions, Effect, Text, Windows};
use crate::base::limits;
use crate::draw::PictureFormat;
use crate::eval::call::Call;
use crate::eval::{Result, Value};
use crate::format;

/// The functions of this part of the library.
pub const BUILTINS: &[Builtin] = &[
    Builtin {
        signature: "effects(model, x, picture?)",
        help: "What `wfst svm effects` does for one string: a list of `[position, old, new, \
               change]`, with the change in the decision value for every single substitution. \
               Positions count from 1. `picture` is the path of an SVG or TikZ file to draw them in.",
        example: r#"print effects(svm(spectrum(1), ["a", "b"], [1, 2], normalize = false), "ab") #=> [[1, "a", "b", 2], [2, "b", "a", -2]]"#,
        run: effects,
    },
    Builtin {
        signature: "variant_effects(model, path, genome, window?)",
        help: "What `wfst svm effects` does for a VCF file: a list of `[sequence, position, REF, \
               ALT, change]`. `genome` is the path of a FASTA file.",
        example: r#"let model = svm(spectrum(1), ["AA", "TT"], [1, 2], normalize = false)
print variant_effects(model, "examples/data/variants.vcf", "examples/data/genome.fasta")[0] #=> ["chr1", 13, "A", "T", 1]"#,
        run: variant_effects,
    },
    Builtin {
        signature: "scan(model, x, window, step = 1)",
        help: "What `wfst svm scan` does for one string: a list of `[start, end, decision]` for each \
               whole window. As in BED, the start counts from 0.",
        example: r#"print scan(svm(spectrum(1), ["a", "b"], [1, 2], normalize = false), "abb", 2) #=> [[0, 2, 0], [1, 3, 2]]"#,
        run: scan,
    },
];

/// Adds a row to a list, unless that grows too long.
fn push(rows: &mut Vec<Value>, fields: impl IntoIterator<Item = Value>) -> crate::api::Result<()> {
    rows.push(Value::list(fields));
    Ok(limits::within(rows.len(), &limits::LIST_LENGTH, "rows in a list")?)
}

/// Lists the fields of an effect, without the name of its sequence.
fn fields(call: &Call, effect: &Effect) -> [Value; 4] {
    let position = call.whole(effect.position as usize);
    [
        position,
        Text::plain(effect.old).into(),
        Text::plain(effect.new).into(),
        decision_values(effect.changes),
    ]
}

fn effects(call: &mut Call) -> Result<Value> {
    call.string(1)?;
    let data = records(call, 1)?;
    let picture = call.named("picture", Call::output_file)?;
    let mut rows = Vec::new();
    model(call)?.with_predictor(|predictor| {
        if let Some(path) = &picture {
            let picture = predictor.draw_effects(&data, PictureFormat::for_output(path)?)?;
            format::write(path, picture.as_bytes())?;
        }
        predictor.substitutions(&data, &mut |effect| push(&mut rows, fields(call, &effect)))
    })?;
    Ok(Value::list(rows))
}

fn variant_effects(call: &mut Call) -> Result<Value> {
    let path = call.path(1)?;
    let options = DataOptions { genome: Some(call.path(2)?), ..DataOptions::default() };
    let window = call.named("window", Call::count)?;
    let mut rows = Vec::new();
    model(call)?.with_predictor(|predictor| {
        predictor.variants(&path, &options, window, &mut |effect| {
            push(
                &mut rows,
                [Text::plain(effect.name).into()].into_iter().chain(fields(call, &effect)),
            )
        })
    })?;
    Ok(Value::list(rows))
}

fn scan(call: &mut Call) -> Result<Value> {
    call.string(1)?;
    let data = records(call, 1)?;
    let windows = Windows { length: call.count(2)?, step: call.count(3)? };
    let mut rows = Vec::new();
    model(call)?.with_predictor(|predictor| {
        predictor.scan(&data, windows, &mut |window| {
            let [start, end] = [window.start, window.end].map(|place| call.whole(place as usize));
            push(&mut rows, [start, end, decision_values(window.decisions)])
        })
    })?;
    Ok(Value::list(rows))
}
