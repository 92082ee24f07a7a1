//! Writing OpenFst's `vector` files.

use super::{ArcType, HAS_INPUT_TABLE, HAS_OUTPUT_TABLE, MAGIC, NONE, TABLE_MAGIC};
use crate::base::Error;
use crate::format::SaveOptions;
use crate::format::numbering::SideNumbers;
use crate::format::symbol_table::SymbolTable;
use crate::format::weights::{check_costs, cost};
use crate::strings::{Side, Transducer};
use crate::weight::{Semiring, Weight};

/// This is the version of the `vector` type.
const VERSION: u32 = 2;

/// These are the properties "expanded", "mutable" and "sorted by input label". The last lets the
/// file be the right operand of a composition as it is. All others are left unknown.
const PROPERTIES: u64 = 0x1 | 0x2 | 0x1000_0000;

impl ArcType {
    /// Chooses the type whose sums are those of a semiring. Only files of one type compose, so the
    /// choice must not depend on the weights.
    fn of(semiring: Semiring) -> Self {
        if semiring.is_selective() { Self::Standard } else { Self::Log64 }
    }

    /// Appends a weight.
    fn push_weight<W: Weight>(self, bytes: &mut Vec<u8>, weight: &W) {
        if self == Self::Log64 {
            bytes.extend(cost(weight).to_le_bytes());
        } else {
            bytes.extend((cost(weight) as f32).to_le_bytes());
        }
    }
}

/// Appends a string after its length.
fn push_text(bytes: &mut Vec<u8>, text: &str) {
    bytes.extend((text.len() as u32).to_le_bytes());
    bytes.extend(text.as_bytes());
}

/// Appends a symbol table.
fn push_table(bytes: &mut Vec<u8>, table: &SymbolTable) {
    let next_free_number =
        table.entries().iter().map(|(_, number)| number.saturating_add(1)).max().unwrap_or(0);
    bytes.extend(TABLE_MAGIC);
    push_text(bytes, &table.title);
    bytes.extend(next_free_number.to_le_bytes());
    bytes.extend((table.entries().len() as u64).to_le_bytes());
    for (name, number) in table.entries() {
        push_text(bytes, name);
        bytes.extend(number.to_le_bytes());
    }
}

/// Writes a machine with one plain start and no classes. Probabilities become costs.
pub fn write<W: Weight>(machine: &Transducer<W>, options: &SaveOptions) -> Result<Vec<u8>, Error> {
    check_costs(machine.weights())?;
    let arc_type = ArcType::of(W::SEMIRING);
    let inputs = SideNumbers::new(machine, Side::Input, options)?;
    let outputs = SideNumbers::new(machine, Side::Output, options)?;
    let mut flags = 0;
    if inputs.table.is_some() {
        flags |= HAS_INPUT_TABLE;
    }
    if outputs.table.is_some() {
        flags |= HAS_OUTPUT_TABLE;
    }
    let start = machine.initial().first().map_or(NONE, |(state, _)| state.0.into());

    let mut bytes = Vec::new();
    bytes.extend(MAGIC);
    push_text(&mut bytes, "vector");
    push_text(&mut bytes, arc_type.name());
    bytes.extend(VERSION.to_le_bytes());
    bytes.extend(flags.to_le_bytes());
    bytes.extend(PROPERTIES.to_le_bytes());
    bytes.extend(start.to_le_bytes());
    bytes.extend((machine.state_count() as u64).to_le_bytes());
    // A `vector` file leaves its count of arcs at zero.
    bytes.extend(0_u64.to_le_bytes());
    for table in inputs.table.iter().chain(&outputs.table) {
        push_table(&mut bytes, table);
    }

    let weight_size = arc_type.weight_size();
    bytes.reserve_exact((8 + weight_size) * machine.size() + 4 * machine.all_transitions().len());
    let mut arcs = Vec::new();
    for state in machine.states() {
        for transition in machine.transitions(state) {
            arcs.push((
                inputs.number(transition.input),
                outputs.number(transition.output),
                transition,
            ));
        }
        arcs.sort_by_key(|&(input, output, _)| (input, output));
        arc_type.push_weight(&mut bytes, machine.final_weight(state));
        bytes.extend((arcs.len() as u64).to_le_bytes());
        for (input, output, transition) in arcs.drain(..) {
            bytes.extend(input.to_le_bytes());
            bytes.extend(output.to_le_bytes());
            arc_type.push_weight(&mut bytes, &transition.weight);
            bytes.extend(transition.next.0.to_le_bytes());
        }
    }
    Ok(bytes)
}
