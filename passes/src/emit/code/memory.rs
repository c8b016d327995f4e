//! A CPU's loads and stores. In memory an element takes whole bytes.

use super::{Code, Kind, Scalar};
use tilec_dialect::cuda_tile::Signedness::Unsigned;

fn in_memory(kind: Kind) -> Kind {
    if kind.bits() < 8 { Kind::I8 } else { kind }
}

/// `more` is empty, or further attributes after a comma.
fn aligned(kind: Kind, more: &str) -> String {
    format!("alignment = {}{more}", kind.bytes())
}

impl<'c> Code<'_, 'c> {
    fn packed_for_memory(&self, value: Scalar<'c>, width: usize) -> Scalar<'c> {
        self.spread(self.resize(value, in_memory(value.kind), Unsigned), width)
    }

    fn read(&self, name: &str, attributes: &str, operands: &[Scalar<'c>], kind: Kind, width: usize) -> Scalar<'c> {
        let loaded = self.effect(name, attributes, operands, Some(in_memory(kind).vector(width)));
        let loaded = loaded.expect("the op has a result").varying();
        if kind == Kind::I1 { self.not(self.equals(loaded, 0)) } else { self.resize(loaded, kind, Unsigned) }
    }

    /// `width` adjacent elements.
    pub fn load(&self, address: Scalar<'c>, kind: Kind, width: usize, more: &str) -> Scalar<'c> {
        self.read("llvm.load", &aligned(kind, more), &[address], kind, width)
    }

    pub fn store(&self, address: Scalar<'c>, value: Scalar<'c>, width: usize, more: &str) {
        self.effect("llvm.store", &aligned(value.kind, more), &[self.packed_for_memory(value, width), address], None);
    }

    /// With AVX2, LLVM 22 can load all of a register's lanes where it knows that the mask has none of them.
    fn lane_mask(&self, mask: Scalar<'c>, width: usize) -> Scalar<'c> {
        let has_mask_registers = self.symbols.processor.cpu().is_some_and(|vectors| vectors.masks(1));
        if has_mask_registers { self.spread(mask, width) } else { self.hidden(self.spread(mask, width)) }
    }

    pub fn load_where(&self, address: Scalar<'c>, mask: Scalar<'c>, fallback: Scalar<'c>, width: usize) -> Scalar<'c> {
        let operands = [address, self.lane_mask(mask, width), self.packed_for_memory(fallback, width)];
        self.read("llvm.intr.masked.load", &aligned(fallback.kind, " : i32"), &operands, fallback.kind, width)
    }

    pub fn store_where(&self, address: Scalar<'c>, mask: Scalar<'c>, value: Scalar<'c>, width: usize) {
        let operands = [self.packed_for_memory(value, width), address, self.lane_mask(mask, width)];
        self.effect("llvm.intr.masked.store", &aligned(value.kind, " : i32"), &operands, None);
    }

    /// Room on the stack, which all users of one kind and width share.
    pub fn local(&self, kind: Kind, width: usize) -> Scalar<'c> {
        let attributes = format!("elem_type = {}", in_memory(kind).vector(width));
        let allocate = || self.at_entry("llvm.alloca", &attributes, &[Scalar::int(1)], Kind::GENERIC);
        *self.locals.borrow_mut().entry((kind, width)).or_insert_with(allocate)
    }

    /// The address of element `index`, an `i64`, of an array of `kind`.
    pub fn element(&self, array: Scalar<'c>, kind: Kind, index: Scalar<'c>) -> Scalar<'c> {
        self.add(array, self.times(index, kind.bytes().into()))
    }
}
