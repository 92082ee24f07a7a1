//! Choosing one of the machines in a file that may hold several.

use super::LoadOptions;
use crate::base::Error;
use crate::symbol::quote;

/// An error lists at most so many names.
const MOST_LISTED: usize = 40;

/// Returns the machine that the options name, or else the only one. Some tools leave machines
/// without names, or give several the same, so a position from 1 serves as a name too.
pub fn choose<T>(mut machines: Vec<(&str, T)>, options: &LoadOptions) -> Result<T, Error> {
    let names: Vec<&str> = machines.iter().map(|&(name, _)| name).collect();
    let position = position(&names, options.name.as_deref())?;
    Ok(machines.swap_remove(position).1)
}

/// Refuses a name for a file of a format that holds only one machine.
pub fn refuse_name(options: &LoadOptions) -> Result<(), Error> {
    match &options.name {
        Some(name) => Err(Error::setting(format!(
            "this file holds one machine, which has no name, so `{name}` picks nothing"
        ))),
        None => Ok(()),
    }
}

/// Finds the wanted machine among those with some names.
fn position(names: &[&str], wanted: Option<&str>) -> Result<usize, Error> {
    if names.is_empty() {
        return Err(Error::format("this archive holds no machine"));
    }
    let Some(wanted) = wanted else {
        if names.len() == 1 {
            return Ok(0);
        }
        return Err(listing(&format!("this file holds {} machines", names.len()), names));
    };
    let named: Vec<usize> = (0..names.len()).filter(|&at| names[at] == wanted).collect();
    match (&named[..], wanted.parse::<usize>()) {
        (&[only], _) => Ok(only),
        ([], Ok(number)) if (1..=names.len()).contains(&number) => Ok(number - 1),
        ([], _) => Err(listing(&format!("no machine is named `{wanted}`; this file has"), names)),
        _ => Err(listing(&format!("several machines are named `{wanted}`; this file has"), names)),
    }
}

/// Makes an error that lists what picks each machine.
fn listing(message: &str, names: &[&str]) -> Error {
    let mut choices = Vec::new();
    for (at, &name) in names.iter().enumerate().take(MOST_LISTED) {
        // A shell would take quotes, such as those of hfst-twolc's names, for its own.
        let is_plain = !name.is_empty() && !name.contains(['"', '\'']);
        let is_usable = is_plain && names.iter().filter(|&&own| own == name).count() == 1;
        choices.push(if is_usable { name.to_owned() } else { (at + 1).to_string() });
    }
    let more = if names.len() > MOST_LISTED { ", …" } else { "" };
    let first = &choices[0];
    Error::format(format!("{message}: {}{more}", choices.join(", "))).with_hint(format!(
        "pick one with ⟦name {first}⟧, or write load(path, name = {})",
        quote(first, '"')
    ))
}
