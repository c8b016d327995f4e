//! `mma`, `ldmatrix`, `stmatrix` and `movmatrix`.

use super::{
    decoder::{Decoder, Problem, across_lanes},
    memory,
    scales::Scales,
};
use crate::{
    lanes::transpose,
    number::{Format, Kind, Mode, Type},
    product::{COLUMNS, Product, per_register, registers_for, unpack},
    program::{Action, Members},
};

pub fn decode(decoder: &mut Decoder) -> Result<Action, Problem> {
    if !matches!(decoder.name, "mma" | "ldmatrix" | "stmatrix" | "movmatrix") {
        return Err(Problem::OtherFamily);
    }
    decoder.whole_warp()?;
    if decoder.name == "mma" {
        return multiply(decoder);
    }
    decoder.require_all(&["m8n8", "b16"])?;
    if decoder.name == "movmatrix" {
        decoder.require(&["trans"])?;
        decoder.result(Type::U32)?;
        decoder.source(Type::U32)?;
        return Ok(across_lanes(|operands, _, results| results[0] = transpose(operands[0])));
    }
    let count = decoder.require(&["x1", "x2", "x4"])?[1..].parse().map_err(|_| Problem::Unknown)?;
    let (space, transpose) = (memory::space(decoder), decoder.flag("trans"));
    if decoder.name == "ldmatrix" {
        decoder.results(Type::U32, count)?;
        return Ok(Action::LoadMatrices { address: decoder.address(space)?, transpose });
    }
    let address = decoder.address(space)?;
    decoder.sources(Type::U32, count).map(|()| Action::StoreMatrices { address, transpose })
}

impl Decoder<'_, '_> {
    pub fn whole_warp(&mut self) -> Result<(), Problem> {
        self.members = Members::WholeWarp;
        self.require_all(&["sync", "aligned"])
    }

    /// M, N and K.
    pub fn matrix_shape(&mut self) -> Result<[usize; 3], Problem> {
        let shape = self.modifier(|word| {
            let (rows, rest) = word.strip_prefix('m')?.split_once('n')?;
            let (columns, depth) = rest.split_once('k')?;
            Some([rows.parse().ok()?, columns.parse().ok()?, depth.parse().ok()?])
        });
        shape.ok_or(Problem::Unknown)
    }

    pub fn product(&mut self, rows: usize, depth: usize, [d, a, b, c]: [Type; 4]) -> Result<Product, Problem> {
        let is_plain = [a, b, c, d].iter().all(|number| number.count == 1) && c.bits >= 16 && d.bits >= 16;
        if !is_plain || a.bits != b.bits {
            return Err(Problem::Unknown);
        }
        let mode = d.format().map_or(Mode::nearest(Format::F64), |format| self.mode(format));
        Ok(Product { rows, depth, a, b, c, d, mode, saturate: self.flag("satfinite") })
    }
}

/// The type of the registers that hold such elements.
pub fn register_of(element: Type) -> Type {
    if per_register(element) > 1 { Type::U32 } else { element }
}

fn multiply(decoder: &mut Decoder) -> Result<Action, Problem> {
    let [rows, COLUMNS, depth] = decoder.matrix_shape()? else { return Err(Problem::Unknown) };
    let kind = decoder.one_of(&["kind::f8f6f4", "kind::mxf8f6f4", "kind::mxf4", "kind::mxf4nvf4"]);
    let has_byte_elements = kind.is_some_and(|kind| kind.ends_with("f8f6f4"));
    if has_byte_elements {
        // An e2m1 lies in bits 2 to 5 of its byte, where it reads as an e2m3.
        decoder.modifiers.iter_mut().filter(|word| **word == "e2m1").for_each(|word| *word = "e2m3");
    }
    let types @ [d, a, b, c] = [decoder.next_type()?, decoder.next_type()?, decoder.next_type()?, decoder.next_type()?];
    let has_shape = match (a.kind, a.bits) {
        (Kind::Float(_), 8) if has_byte_elements => (rows, depth) == (16, 32),
        _ if kind.is_some() => a.format() == Some(Format::E2M1) && (rows, depth) == (16, 64),
        (Kind::Float(Format::F16 | Format::BF16), _) => matches!((rows, depth), (16, 8 | 16)),
        (Kind::Float(Format::TF32), _) => matches!((rows, depth), (16, 4 | 8)),
        (Kind::Float(Format::F64), _) => matches!((rows, depth), (8, 4) | (16, 4 | 8 | 16)),
        (Kind::Float(Format::E4M3 | Format::E5M2), _) => matches!((rows, depth), (16, 16 | 32)),
        (Kind::Signed | Kind::Unsigned, 8) => matches!((rows, depth), (8, 16) | (16, 16 | 32)),
        _ => false,
    };
    let is_row_by_column = decoder.require(&["row", "col"])? == "row" && decoder.flag("col");
    if !has_shape || !is_row_by_column {
        return Err(Problem::Unknown);
    }
    let (product, scales) = (decoder.product(rows, depth, types)?, Scales::of(decoder, kind)?);
    decoder.results(register_of(d), registers_for(d, rows * COLUMNS))?;
    for (element, count) in [(a, rows * depth), (b, depth * COLUMNS), (c, rows * COLUMNS)] {
        decoder.sources(register_of(element), registers_for(element, count))?;
    }
    if scales.is_some() {
        Scales::take_operands(decoder)?;
    }
    Ok(match depth {
        4 => in_registers::<4>(product, scales),
        8 => in_registers::<8>(product, scales),
        16 => in_registers::<16>(product, scales),
        32 => in_registers::<32>(product, scales),
        _ => in_registers::<64>(product, scales),
    })
}

fn in_registers<const DEPTH: usize>(product: Product, scales: Option<Scales>) -> Action {
    let counts = [(product.a, product.rows * DEPTH), (product.b, DEPTH * COLUMNS), (product.c, product.rows * COLUMNS)];
    let counts = counts.map(|(element, count)| registers_for(element, count));
    across_lanes(move |mut operands, _, results| {
        let [a, b, c] = counts.map(|count| operands.split_off(..count).expect("the decoder took these"));
        let (mut a, mut b) = (product.unpack_a::<DEPTH>(a), [unpack(b.iter(), product.b)]);
        if let Some(scales) = scales {
            scales.apply(&operands[..3], &mut a);
            scales.apply(&operands[3..], &mut b);
        }
        product.run(&a, &b[0], c, results);
    })
}
