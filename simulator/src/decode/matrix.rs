//! `mma`, `ldmatrix` and `movmatrix`.
//!
//! Every fragment that the PTX ISA lays out for these shapes follows one rule. A register is a slab of 8 lines: lanes
//! `4 * g` to `4 * g + 3` hold line `g`, in order, each with as many neighbouring elements as fit its register. A's
//! lines are rows; its registers go down the rows first, then along K. B's lines are columns; its registers go along
//! K. In C and D a lane holds two neighbouring columns of row `g`, then of row `g + 8`.

use super::{
    decoder::{Decoder, Problem, across_lanes},
    memory,
};
use crate::{
    lanes::{Lanes, WARP_SIZE, transpose},
    number::{Format, Kind, Mode, Type},
    program::{Action, Members},
};

const COLUMNS: usize = 8;
const MOST_DEPTH: usize = 32;

/// Eight rows of A or columns of B, indexed first along K.
type Lines = [[f64; 8]; MOST_DEPTH];

pub fn decode(decoder: &mut Decoder) -> Result<Action, Problem> {
    if !matches!(decoder.name, "mma" | "ldmatrix" | "movmatrix") {
        return Err(Problem::OtherFamily);
    }
    decoder.members = Members::WholeWarp;
    decoder.require(&["sync"])?;
    decoder.require(&["aligned"])?;
    if decoder.name == "mma" {
        let product = Product::of(decoder)?;
        return Ok(across_lanes(move |operands, _, results| product.run(operands, results)));
    }
    decoder.require(&["m8n8"])?;
    decoder.require(&["b16"])?;
    if decoder.name == "ldmatrix" {
        let count = decoder.require(&["x1", "x2", "x4"])?[1..].parse().map_err(|_| Problem::Unknown)?;
        decoder.results(Type::U32, count)?;
        let space = memory::space(decoder);
        return Ok(Action::LoadMatrices { address: decoder.address(space)?, transpose: decoder.flag("trans") });
    }
    decoder.require(&["trans"])?;
    decoder.result(Type::U32)?;
    decoder.source(Type::U32)?;
    Ok(across_lanes(|operands, _, results| results[0] = transpose(operands[0])))
}

/// D = A * B + C. Sums are kept in `f64` and rounded once: the ISA leaves their order and rounding open.
struct Product {
    rows: usize,
    depth: usize,
    a: Type,
    b: Type,
    c: Type,
    d: Type,
    mode: Mode,
    saturate: bool,
}

fn per_register(element: Type) -> usize {
    (32 / element.bits as usize).max(1)
}

impl Product {
    fn of(decoder: &mut Decoder) -> Result<Self, Problem> {
        let (rows, depth) = decoder
            .modifier(|word| word.strip_prefix('m')?.split_once("n8k"))
            .and_then(|(rows, depth)| Some((rows.parse().ok()?, depth.parse().ok()?)))
            .ok_or(Problem::Unknown)?;
        let [d, a, b, c] = [decoder.next_type()?, decoder.next_type()?, decoder.next_type()?, decoder.next_type()?];
        let has_shape = match (a.kind, a.bits) {
            (Kind::Float(Format::F16 | Format::BF16), _) => matches!((rows, depth), (16, 8 | 16)),
            (Kind::Float(Format::TF32), _) => matches!((rows, depth), (16, 4 | 8)),
            (Kind::Float(Format::F64), _) => matches!((rows, depth), (8, 4) | (16, 4 | 8 | 16)),
            (Kind::Float(_), 8) => matches!((rows, depth), (16, 16 | 32)),
            (_, 8) => matches!((rows, depth), (8, 16) | (16, 16 | 32)),
            _ => false,
        };
        let is_plain = [a, b, c, d].iter().all(|number| number.count == 1) && c.bits >= 16 && d.bits >= 16;
        let is_row_by_column = decoder.require(&["row", "col"])? == "row" && decoder.flag("col");
        if !has_shape || !is_plain || !is_row_by_column || a.bits != b.bits {
            return Err(Problem::Unknown);
        }
        let mode = d.format().map_or(Mode::nearest(Format::F64), |format| decoder.mode(format));
        let product = Self { rows, depth, a, b, c, d, mode, saturate: decoder.flag("satfinite") };
        let register = |element: Type| if per_register(element) > 1 { Type::U32 } else { element };
        decoder.results(register(d), rows * COLUMNS / WARP_SIZE / per_register(d))?;
        for (element, count) in [(a, rows * depth), (b, depth * COLUMNS), (c, rows * COLUMNS)] {
            decoder.sources(register(element), count / WARP_SIZE / per_register(element))?;
        }
        Ok(product)
    }

    fn run(&self, operands: &[&Lanes], results: &mut [Lanes]) {
        let slabs_down = self.rows / 8;
        let slabs_along = self.depth / (4 * per_register(self.a));
        let (a_registers, rest) = operands.split_at(slabs_down * slabs_along);
        let (b_registers, c_registers) = rest.split_at(slabs_along);
        let mut b = [[0.0; 8]; MOST_DEPTH];
        unpack(b_registers.iter(), self.b, &mut b);
        for slab in 0..slabs_down {
            let mut a = [[0.0; 8]; MOST_DEPTH];
            unpack(a_registers[slab..].iter().step_by(slabs_down), self.a, &mut a);
            // By row, then column, which is also by lane, then element.
            let mut sums = [[0.0; COLUMNS]; 8];
            for element in 0..2 {
                let (register, shift) = place(2 * slab + element, self.c);
                for (pair, bits) in sums.as_flattened_mut().chunks_exact_mut(2).zip(c_registers[register]) {
                    pair[element] = value_of(self.c, bits >> shift);
                }
            }
            for (row, sums) in sums.iter_mut().enumerate() {
                let terms = a.iter().zip(&b).take(self.depth).map(|(a, b)| (a[row], b));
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
fn value_of(element: Type, bits: u64) -> f64 {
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
fn unpack<'r>(registers: impl Iterator<Item = &'r &'r Lanes>, element: Type, lines: &mut Lines) {
    for (register, slab) in registers.zip(lines.chunks_exact_mut(4 * per_register(element))) {
        // The common formats get loops of their own.
        match element.format() {
            Some(Format::F16) => unpack_slab(register, 16, slab, |bits| Format::F16.decode(bits)),
            Some(Format::BF16) => unpack_slab(register, 16, slab, |bits| Format::BF16.decode(bits)),
            _ => unpack_slab(register, element.bits, slab, |bits| value_of(element, bits)),
        }
    }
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
