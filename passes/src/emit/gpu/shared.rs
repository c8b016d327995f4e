//! Reads, writes and asynchronous copies of shared memory.

use super::{
    global::vectors,
    thread::{Thread, kind_of},
};
use crate::emit::code::{Code, Kind, Scalar};
use crate::{
    analysis::{Masking, affine_offsets},
    hardware::{
        VECTOR_BYTES,
        banks::{Accessor, Matrices, Transfer},
        exchange::Wanted,
    },
};
use itertools::{Itertools, chain};
use rustc_hash::FxHashMap;
use tilec_dialect::{
    cuda_tile::Signedness::Unsigned,
    ir::prelude::*,
    layout::{LANE_BITS, LinearMap},
    tile_gpu::{Shaped, ops},
};

/// Where one thread finds elements in a buffer.
struct Addresses<'a, 'c> {
    code: &'a Code<'a, 'c>,
    start: Scalar<'c>,
    /// The thread's share of each byte offset.
    own: Scalar<'c>,
    to_bytes: LinearMap,
}

impl<'c> Addresses<'_, 'c> {
    /// `index` is the constant share of an element's index.
    fn at(&self, index: u32) -> Scalar<'c> {
        self.code.add(self.start, self.code.xor(self.own, Scalar::int(self.to_bytes.apply(index))))
    }
}

fn offsets(buffer: Value) -> LinearMap {
    Shaped::of(buffer).offsets().unwrap_or_default()
}

fn alignment(kind: Kind, count: usize) -> String {
    format!("alignment = {}", kind.bytes() as usize * count)
}

impl<'c> Thread<'_, 'c> {
    fn addresses(&self, buffer: Value<'c>, wanted: &Wanted, shift: Option<Value<'c>>) -> Addresses<'_, 'c> {
        let to_bytes = LinearMap::new(offsets(buffer).bases().iter().map(|offset| offset * kind_of(buffer).bytes()));
        Addresses {
            code: &self.code,
            start: self.scalar(buffer),
            own: self.own_part(wanted, shift, &to_bytes),
            to_bytes,
        }
    }

    /// Whether this thread's elements can be in the part that the buffer holds, and which of them are.
    fn part(
        &self,
        buffer: Value<'c>,
        part: i64,
        wanted: &Wanted,
        shift: Option<Value<'c>>,
    ) -> (Scalar<'c>, impl Fn(u32) -> bool + use<>) {
        let (outside, part) = (offsets(buffer).ignored(), part as u32);
        let own_bits = outside & (wanted.threads.support() | wanted.shifted);
        let kept = LinearMap::new(
            LinearMap::identity(Shaped::of(buffer).index_bits()).bases().iter().map(|bit| bit & own_bits),
        );
        let is_in_part = self.code.equals(self.own_part(wanted, shift, &kept), (part & own_bits).into());
        (is_in_part, move |index| (index ^ part) & outside & !own_bits == 0)
    }

    pub fn write(&self, op: ops::Write<'c>) {
        let (code, kind, buffer) = (&self.code, kind_of(op.value()), op.buffer());
        let (layout, elements) = (self.block.layout(op.value()), self.get(op.value()));
        let writer = Accessor::writer(&layout, kind.bytes(), self.kernel.target).within(!offsets(buffer).ignored());
        let transfer = writer.transfer(&offsets(buffer), kind.bytes());
        let (addresses, members) = self.plan(buffer, &transfer, &writer.wanted, None);
        let (takes_part, is_in_part) = self.part(buffer, op.part(), &Wanted::whole(&layout), None);
        let indices = layout.register_indices();
        code.when(code.and(self.is_owner(&layout), takes_part), || {
            for registers in
                vectors(&layout, members.bases()).into_iter().filter(|registers| is_in_part(indices[registers[0]]))
            {
                let words = code.pack(&registers.iter().map(|&register| elements[register]).collect_vec());
                let address = addresses.at(indices[registers[0]]);
                match &transfer {
                    Transfer::Vector(_) => {
                        _ = code.effect(
                            "llvm.store",
                            &alignment(kind, registers.len()),
                            &[code.vector(&words), address],
                            None,
                        )
                    }
                    Transfer::Matrices(form) => {
                        let (ptx, order) = (code.assembly(), if form.transposed { ".trans" } else { "" });
                        let (count, words) = (words.len(), words.iter().map(|&word| ptx.input(word)).join(", "));
                        ptx.run(&format!(
                            "stmatrix.sync.aligned.m8n8.x{count}{order}.shared.b16 {}, {{{words}}};",
                            ptx.address(address)
                        ));
                    }
                }
            }
        });
        self.publish(&[buffer]);
    }

    /// The addresses that this thread gives to each instruction, and the index bits that one moves for it.
    fn plan(
        &self,
        buffer: Value<'c>,
        transfer: &Transfer,
        wanted: &Wanted,
        shift: Option<Value<'c>>,
    ) -> (Addresses<'_, 'c>, LinearMap) {
        match transfer {
            Transfer::Vector(vector) => (self.addresses(buffer, wanted, shift), LinearMap::new(vector.clone())),
            Transfer::Matrices(form) => (
                self.addresses(buffer, &row_starts(form, wanted), shift),
                LinearMap::new(chain(&form.packed, &form.matrices).copied()),
            ),
        }
    }

    pub fn read(&self, op: ops::Read<'c>) {
        let (kind, buffer) = (kind_of(op.result()), op.buffer());
        let wanted = Wanted::by(self.block, op.operation(), op.bits(), op.start(), op.shift());
        let (layout, bits) = (self.block.layout(op.result()), LinearMap::from_attribute(op.bits()));
        let reader =
            Accessor::reader(wanted.clone(), layout.lanes(), &bits, kind.bytes()).within(!offsets(buffer).ignored());
        let transfer = reader.transfer(&offsets(buffer), kind.bytes());
        let (addresses, members) = self.plan(buffer, &transfer, &wanted, op.shift());
        let fetch = |first: u32| match &transfer {
            Transfer::Vector(vector) => self.load_vector(addresses.at(first), kind, 1 << vector.len()),
            Transfer::Matrices(load) => self.load_matrices(addresses.at(first), kind, load),
        };

        let (takes_part, is_in_part) = self.part(buffer, op.part(), &wanted, op.shift());
        let earlier = op.earlier().map(|earlier| self.get(earlier));
        let mut loaded = FxHashMap::default();
        let element = |(register, index): (usize, u32)| {
            let (index, earlier) = (index ^ wanted.start, earlier.as_ref().map(|earlier| earlier[register]));
            if !is_in_part(index) {
                return earlier.unwrap_or(Scalar::constant(kind, 0));
            }
            if !loaded.contains_key(&index) {
                let first = index & !members.support();
                loaded.extend(members.outputs().into_iter().map(|member| first | member).zip(fetch(first)));
            }
            earlier.map_or(loaded[&index], |earlier| self.code.select(takes_part, loaded[&index], earlier))
        };
        self.set(op.result(), wanted.registers.outputs().into_iter().enumerate().map(element));
    }

    fn load_vector(&self, address: Scalar<'c>, kind: Kind, length: usize) -> Vec<Scalar<'c>> {
        let (word, count) = Code::word_shape(kind, length);
        let words = self.code.effect("llvm.load", &alignment(kind, length), &[address], Some(word.vector(count)));
        self.code.unpack(&self.code.lanes(words.expect("a load has a result"), word, count), kind)
    }

    fn load_matrices(&self, address: Scalar<'c>, kind: Kind, load: &Matrices) -> Vec<Scalar<'c>> {
        let (count, order) = (1 << load.matrices.len(), if load.transposed { "col" } else { "row" });
        let attributes = format!(
            "num = {count} : i32, layout = #nvvm.mma_layout<{order}>, shape = #nvvm.ld_st_matrix_shape<m = 8, n = 8>, \
             eltType = #nvvm.ld_st_matrix_elt_type<b16>"
        );
        let words = self.code.effect("nvvm.ldmatrix", &attributes, &[address], Some(Kind::I32.repeated(count)));
        self.code.unpack(&self.code.members(words.expect("a load has a result"), Kind::I32, count), kind)
    }

    /// A loop would keep the offset of each of many copies in registers. Steps between them take fewer.
    fn pointers(&self, op: ops::AsyncCopy<'c>) -> Vec<Scalar<'c>> {
        const MANY_COPIES: usize = 16;
        let (code, mut pointers) = (&self.code, self.get(op.pointer()).to_vec());
        let Some(offsets) =
            affine_offsets(op.pointer()).filter(|_| pointers.len() >= MANY_COPIES * op.vector() as usize)
        else {
            return pointers;
        };
        let offsets = self.get(offsets);
        for register in 1..pointers.len() {
            let bit = 1 << register.trailing_zeros();
            let step = code.times(code.subtract(offsets[bit], offsets[0]), kind_of(op.buffer()).bytes().into());
            let (from, constant) = pointers[register - bit].parts();
            let moved = if step.known().is_some() {
                code.add(from, step)
            } else {
                code.instruction("add.s64", &[from, step], from.kind)
            };
            pointers[register] = moved.plus(constant);
        }
        pointers
    }

    pub fn async_copy(&self, op: ops::AsyncCopy<'c>) {
        let (code, element_bytes) = (&self.code, kind_of(op.buffer()).bytes());
        let (layout, pointers) = (self.block.layout(op.pointer()), self.pointers(op));
        // What proved these elements adjacent may since have gone through another copy, where no analysis follows.
        let stored = Accessor::plain(Wanted::whole(&layout)).vector(&offsets(op.buffer()), element_bytes).to_vec();
        let vector = stored.into_iter().take(op.vector().ilog2() as usize).collect_vec();
        let (uniform, prefix): (Vec<_>, Vec<_>) =
            op.masks().into_iter().partition(|&mask| self.patterns.masking(mask, &vector) == Masking::Uniform);
        let (uniform, prefix) = (self.conjunction(uniform), self.conjunction(prefix));
        let bytes = element_bytes << vector.len();
        let cache = if bytes == VECTOR_BYTES { "cg" } else { "ca" };
        let (addresses, indices) =
            (self.addresses(op.buffer(), &Wanted::whole(&layout), None), layout.register_indices());
        for registers in vectors(&layout, &vector) {
            let counts = registers.iter().map(|&register| code.resize(prefix(register), Kind::I32, Unsigned));
            let length =
                code.times(counts.fold(Scalar::int(0), |sum, count| code.add(sum, count)), element_bytes.into());
            let (ptx, is_active) = (code.assembly(), uniform(registers[0]));
            // A predicate that turns the whole copy into zeros costs less than a length does.
            let limit = match length.known() {
                Some(known) if known == bytes.into() && is_active == Scalar::TRUE => String::new(),
                Some(known) if known == bytes.into() => format!(", {}", ptx.input(code.not(is_active))),
                _ => format!(", {}", ptx.input(code.select(is_active, length, Scalar::int(0)))),
            };
            let (to, from) = (ptx.address(addresses.at(indices[registers[0]])), ptx.address(pointers[registers[0]]));
            let guard = ptx.guard(code.and(self.is_owner(&layout), self.scalar(op.active())));
            ptx.run(&format!("{guard}cp.async.{cache}.shared.global {to}, {from}, {bytes}{limit};"));
        }
    }
}

/// Each lane gives `ldmatrix` the address of one row of one matrix.
fn row_starts(load: &Matrices, wanted: &Wanted) -> Wanted {
    let lanes = chain(&load.rows, &load.matrices).copied().pad_using(LANE_BITS, |_| 0);
    Wanted { threads: LinearMap::new(lanes.chain(wanted.threads.bases()[LANE_BITS..].to_vec())), ..wanted.clone() }
}
