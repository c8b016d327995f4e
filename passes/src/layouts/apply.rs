//! Writes the chosen layouts into types, and gives each user its operands in the layouts that it needs.

use super::{
    derived::{Derived, is_wide},
    graph::{Graph, Need},
};
use crate::{
    kernel::Kernel,
    rewrite::{Build, erase_dead_ops},
};
use rustc_hash::FxHashMap;
use tilec_dialect::{
    Error,
    ir::prelude::*,
    layout::{Layout, LinearMap},
    tile_gpu::{Shaped, ops},
};

/// Each thread's part of a tile is unrolled, so this bounds the size of the code.
const MAX_THREAD_ELEMENTS: usize = 2048;

pub fn layouts<'c>(
    kernel: Kernel<'c>,
    derived: &Derived<'c>,
    graph: &Graph<'c>,
    layouts: &[Layout],
) -> Result<(), Error> {
    if let Some(need) = graph.needs.iter().find(|need| layouts[need.node].register_count() > MAX_THREAD_ELEMENTS) {
        let count = layouts[need.node].register_count();
        let message = format!(
            "each thread would hold {count} elements of this tile, and the limit is {MAX_THREAD_ELEMENTS}; use smaller tiles"
        );
        return Err(Error::at(need.user.location(), message));
    }
    for (value, home) in graph.homes.values() {
        value.set_type(Shaped::of(*value).in_layout(kernel.context, &home.layout(&layouts[home.node])));
    }
    let operands: Vec<_> = graph.needs.iter().map(|need| need.user.inputs()[need.position]).collect();
    let mut supplier = Supplier { context: kernel.context, derived, made: FxHashMap::default() };
    for (&Need { user, position, node }, operand) in graph.needs.iter().zip(operands) {
        user.set_input(position, supplier.get(operand, &layouts[node]));
    }
    erase_dead_ops(kernel.entry.operation());
    Ok(())
}

struct Supplier<'a, 'c> {
    context: &'c Context,
    derived: &'a Derived<'c>,
    made: FxHashMap<(Id, Layout), Value<'c>>,
}

impl<'c> Supplier<'_, 'c> {
    fn get(&mut self, value: Value<'c>, layout: &Layout) -> Value<'c> {
        if !is_wide(&value) {
            return value;
        }
        let key = (value.id(), layout.clone());
        if let Some(&known) = self.made.get(&key) {
            return known;
        }
        let wanted = Shaped::of(value).in_layout(self.context, layout);
        let made = match value.producer().filter(|_| self.derived.contains(value)) {
            Some(op) => self.remake(op, layout, wanted),
            None => Cursor::after_value(self.context, value).rearrange(
                value,
                &LinearMap::identity(layout.index_bits),
                0,
                wanted,
            ),
        };
        self.made.insert(key, made);
        made
    }

    fn remake(&mut self, op: OpRef<'c>, layout: &Layout, wanted: Type<'c>) -> Value<'c> {
        let input_layout = match ops::Rearrange::of(op) {
            Some(op) => layout.mapped(&LinearMap::from_attribute(op.bits()), Shaped::of(op.source()).index_bits()),
            None => layout.clone(),
        };
        let inputs: Vec<_> = op.inputs().into_iter().map(|input| self.get(input, &input_layout)).collect();
        let mut replaced = ValueMap::default();
        replaced.extend(&op.inputs(), &inputs);
        let copy = Cursor::before(self.context, op).copy(op, &mut replaced).output();
        copy.set_type(wanted);
        copy
    }
}
