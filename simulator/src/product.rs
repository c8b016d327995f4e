//! The arithmetic and the register layouts that `mma` and `wgmma` share.
//!
//! Every fragment that the PTX ISA lays out for these shapes follows one rule. A register is a slab of 8 lines: lanes
//! `4 * g` to `4 * g + 3` hold line `g`, in order, each with as many neighbouring elements as fit its register. A's
//! lines are rows; its registers go down the rows first, then along K. B's lines are columns; its registers go along
//! K. In C and D a lane holds two neighbouring columns of row `g`, then of row `g + 8`.

use crate::{
    lanes::{Lanes, WARP_SIZE},
    number::{Format, Mode, Type},
};

pub const COLUMNS: usize = 8;

/// Eight rows of A or columns of B, indexed first along K.
pub type Lines<const DEPTH: usize> = [[f64; 8]; DEPTH];

/// One warp's D = A * B + C, for 8 columns. Sums are kept in `f64` and rounded once: the ISA leaves their order and
/// rounding open.
pub struct Product {
    pub rows: usize,
    pub depth: usize,
    pub a: Type,
    pub b: Type,
    pub c: Type,
    pub d: Type,
    pub mode: Mode,
    pub saturate: bool,
}

pub fn per_register(element: Type) -> usize {
    (32 / element.bits as usize).max(1)
}

/// How many registers of each lane hold `count` elements.
pub fn registers_for(element: Type, count: usize) -> usize {
    count / WARP_SIZE / per_register(element)
}

impl Product {
    pub fn unpack_a<const DEPTH: usize>(&self, registers: &[&Lanes]) -> [Lines<DEPTH>; 2] {
        let slabs_down = self.rows / 8;
        [0, 1].map(|slab| unpack(registers.iter().skip(slab).step_by(slabs_down), self.a))
    }

    /// An empty `c` stands for zeros. `results` must start as zeros.
    pub fn run<const DEPTH: usize>(
        &self,
        a: &[Lines<DEPTH>; 2],
        b: &Lines<DEPTH>,
        c: &[&Lanes],
        results: &mut [Lanes],
    ) {
        for (slab, a) in a.iter().enumerate().take(self.rows / 8) {
            // By row, then column, which is also by lane, then element.
            let mut sums = [[0.0; COLUMNS]; 8];
            for element in (0..2).filter(|_| !c.is_empty()) {
                let (register, shift) = place(2 * slab + element, self.c);
                for (pair, bits) in sums.as_flattened_mut().chunks_exact_mut(2).zip(c[register]) {
                    pair[element] = value_of(self.c, bits >> shift);
                }
            }
            for (row, sums) in sums.iter_mut().enumerate() {
                let terms = a.iter().zip(b).map(|(a, b)| (a[row], b));
                if self.a.bits == 64 {
                    accumulate(sums, terms, |a, b, sum| self.mode.multiply_add(a, b, sum));
                } else {
                    accumulate(sums, terms, |a, b, sum| a * b + sum);
                }
            }
            for element in 0..2 {
                let (register, shift) = place(2 * slab + element, self.d);
                for (pair, bits) in sums.as_flattened().chunks_exact(2).zip(&mut results[register]) {
                    *bits |= self.encode(pair[element]) << shift;
                }
            }
        }
    }

    fn encode(&self, sum: f64) -> u64 {
        match self.d.format() {
            Some(_) => self.mode.write(sum),
            None if self.saturate => self.d.clamp((sum as i64).into()),
            None => sum as i64 as u64,
        }
    }
}

#[inline(always)]
pub fn value_of(element: Type, bits: u64) -> f64 {
    element.format().map_or(element.extend(bits) as i64 as f64, |format| format.decode(bits))
}

/// The register and bit at which a lane's `index`th element of C or D starts.
fn place(index: usize, element: Type) -> (usize, usize) {
    if per_register(element) == 1 { (index, 0) } else { (index / 2, index % 2 * 16) }
}

#[inline(always)]
fn accumulate<'b>(
    sums: &mut [f64; 8],
    terms: impl Iterator<Item = (f64, &'b [f64; 8])>,
    add: impl Fn(f64, f64, f64) -> f64,
) {
    for (a, b_row) in terms {
        sums.iter_mut().zip(b_row).for_each(|(sum, &b)| *sum = add(a, b, *sum));
    }
}

/// Lays slabs along K.
pub fn unpack<'r, const DEPTH: usize>(registers: impl Iterator<Item = &'r &'r Lanes>, element: Type) -> Lines<DEPTH> {
    let mut lines = [[0.0; 8]; DEPTH];
    for (register, slab) in registers.zip(lines.chunks_exact_mut(4 * per_register(element))) {
        // The common formats get loops of their own.
        match element.format() {
            Some(Format::F16) => unpack_slab(register, 16, slab, |bits| Format::F16.decode(bits)),
            Some(Format::BF16) => unpack_slab(register, 16, slab, |bits| Format::BF16.decode(bits)),
            _ => unpack_slab(register, element.bits, slab, |bits| value_of(element, bits)),
        }
    }
    lines
}

#[inline(always)]
fn unpack_slab(register: &Lanes, bits: u32, slab: &mut [[f64; 8]], value_of: impl Fn(u64) -> f64) {
    let count = (32 / bits as usize).max(1);
    for (lane, &packed) in register.iter().enumerate() {
        for index in 0..count {
            slab[lane % 4 * count + index][lane / 4] = value_of(packed >> (index as u32 * bits));
        }
    }
}
