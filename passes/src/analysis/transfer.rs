//! The pattern of an op's result, from those of its operands.

use super::{Patterns, pattern::Pattern, residue::Residue};
use crate::rewrite::constant_bits;
use tilec_dialect::{
    cuda_tile::{self, ComparisonPredicate, RoundingMode, Signedness, attributes},
    ir::prelude::*,
    layout::{LinearMap, set_bits},
    tile_gpu::{Element, Op, Shaped, ops},
};

pub fn result<'c>(known: &Patterns, op: OpRef<'c>) -> Option<(Value<'c>, Pattern)> {
    let moved = |source: Value, bits: &[i64], start: i64, shift: Option<Value>| {
        let bits = LinearMap::from_attribute(bits);
        known.get(source).rearranged(&bits, start as u32, shift.map_or(0, |_| !bits.support()))
    };
    let pattern = match (Op::of(op), cuda_tile::Op::of(op)) {
        (Some(Op::Map(map)), _) => elementwise(known, map),
        (Some(Op::Rearrange(op)), _) => moved(op.source(), op.bits(), op.start(), op.shift()),
        (Some(Op::Read(read)), _) => {
            let write = read.buffer().uses().into_iter().find_map(|(user, _)| ops::Write::of(user))?;
            moved(write.value(), read.bits(), read.start(), read.shift())
        }
        (Some(Op::Window(window)), _) => known.get(window.pointer()),
        (Some(Op::Iota(iota)), _) => {
            Pattern::new(Residue::ZERO, (0..Shaped::of(iota.result()).index_bits()).map(|bit| Residue::exact(1 << bit)))
        }
        (Some(Op::Load(load)), _) if load.semantics().is_none() => {
            let inputs = [load.pointer(), load.fallback()].into_iter().chain(load.masks());
            opaque(&inputs.map(|input| known.get(input)).collect::<Vec<_>>(), Residue::UNKNOWN)
        }
        (_, Some(cuda_tile::Op::Constant(constant))) => {
            let first = Residue::exact(constant_bits(constant.result())? as i64);
            Pattern::opaque(Shaped::of(constant.result()).index_bits(), first, u32::MAX)
        }
        (_, Some(cuda_tile::Op::For(op))) => {
            let counter = known.get(op.lower_bound()).first + known.get(op.step()).first * Residue::UNKNOWN;
            return Some((op.operation().bodies()[0].parameters()[0], Pattern::new(counter, [])));
        }
        _ => return None,
    };
    let width = Shaped::of(op.output()).element().bits();
    let wrapped = pattern.map_steps(pattern.first.wrapped(width), |_, step| step.wrapped(width));
    Some((op.output(), Pattern { falling: pattern.falling, ..wrapped }))
}

/// Any function of `inputs` whose results are all `any`.
fn opaque(inputs: &[Pattern], any: Residue) -> Pattern {
    Pattern::opaque(inputs[0].steps.len(), any, inputs.iter().fold(u32::MAX, |all, input| all & input.constant()))
}

fn elementwise(known: &Patterns, map: ops::Map) -> Pattern {
    use cuda_tile::Op;
    let inputs: Vec<_> = map.inputs().into_iter().map(|input| known.get(input)).collect();
    let element = |position: usize| Shaped::of(map.inputs()[position]).element();
    let constant = || inputs.get(1).and_then(|input| input.any().value());
    let is_integer = !Shaped::of(map.result()).element().is_float();
    let exact = match (map.scalar_op(), inputs.as_slice()) {
        (Some(Op::AddI(_)), [lhs, rhs]) => Some(lhs.zip(rhs, |a, b| a + b)),
        (Some(Op::SubI(_)), [lhs, rhs]) => Some(lhs.zip(rhs, |a, b| a + -b)),
        (Some(Op::MulI(_)), [lhs, rhs]) => Some(product(lhs, rhs)),
        (Some(Op::ShLI(_)), [lhs, _]) => {
            constant().filter(|bits| (0..63).contains(bits)).map(|bits| scaled(lhs, 1 << bits))
        }
        (Some(Op::ShRI(_)), [lhs, _]) => {
            constant().filter(|bits| (0..63).contains(bits)).map(|bits| quotient(lhs, 1 << bits, element(0).bits()))
        }
        (Some(Op::DivI(op)), [lhs, _]) => {
            let rounds_down = match op.signedness() {
                Signedness::Signed => op.rounding() == RoundingMode::NegativeInf,
                Signedness::Unsigned => op.rounding() != RoundingMode::PositiveInf,
            };
            constant()
                .filter(|&divisor| divisor > 0 && rounds_down)
                .map(|divisor| quotient(lhs, divisor, element(0).bits()))
        }
        (Some(Op::RemI(op)), [lhs, rhs]) => Some(remainder(lhs, rhs, op.signedness() == Signedness::Unsigned)),
        (Some(Op::AndI(_)), [lhs, rhs]) => Some(match constant() {
            Some(mask) if mask > 0 && mask & mask.wrapping_add(1) == 0 => {
                remainder(lhs, &rhs.map_steps(Residue::exact(mask.wrapping_add(1)), |_, step| step), true)
            }
            _ => opaque(&inputs, Residue::multiple_of_bits(lhs.any().zeros().max(rhs.any().zeros()))),
        }),
        (Some(Op::MinI(_) | Op::MaxI(_)), [lhs, rhs]) => Some(opaque(&inputs, lhs.any().either(rhs.any()))),
        (Some(Op::Select(_)), [condition, yes, no]) if is_integer => Some(choice(condition, yes, no)),
        (Some(Op::ExtI(op)), [narrow]) => Some(extended(narrow, element(0).bits(), op.signedness())),
        (Some(Op::TruncI(_) | Op::PtrToInt(_) | Op::IntToPtr(_) | Op::PtrToPtr(_)), [same]) => {
            Some(same.map_steps(same.first, |_, step| step))
        }
        (Some(Op::Offset(_)), [pointer, offset]) => {
            let bytes = scaled(&extended(offset, element(1).bits(), Signedness::Signed), element(0).stride().into());
            Some(pointer.zip(&bytes, |a, b| a + b))
        }
        (Some(Op::CmpI(op)), [lhs, rhs]) => Some(comparison(op.comparison_predicate(), lhs, rhs)),
        (Some(Op::Assume(op)), [value]) => Some(assumed(value, op.predicate(), Shaped::of(map.result()))),
        _ => None,
    };
    exact.unwrap_or_else(|| opaque(&inputs, Residue::UNKNOWN))
}

fn scaled(pattern: &Pattern, factor: i64) -> Pattern {
    pattern.map_steps(pattern.first * Residue::exact(factor), |_, step| step * Residue::exact(factor))
}

fn product(lhs: &Pattern, rhs: &Pattern) -> Pattern {
    let (any_lhs, any_rhs) = (lhs.any(), rhs.any());
    Pattern { first: lhs.first * rhs.first, ..lhs.zip(rhs, |a, b| a * any_rhs + any_lhs * b + a * b) }
}

/// A step survives widening if it cannot carry out of the narrow type.
fn extended(narrow: &Pattern, width: u32, sign: Signedness) -> Pattern {
    if width == 64 {
        return narrow.clone();
    }
    let run: u32 = narrow.aligned_run(1).iter().sum();
    let first = match narrow.first.value() {
        Some(value) if value >= 0 || sign == Signedness::Signed => narrow.first,
        _ => narrow.first.low_bits(width),
    };
    narrow
        .map_steps(first, |bit, step| if bit & run != 0 || step == Residue::ZERO { step } else { step.low_bits(width) })
}

/// Division by a positive constant, rounding down.
fn quotient(dividend: &Pattern, divisor: i64, width: u32) -> Pattern {
    let (run, dropped) = (dividend.aligned_run(1), divisor.trailing_zeros());
    let (merged, kept) = run.split_at(run.len().min(dropped as usize));
    let (merged, kept): (u32, u32) = (merged.iter().sum(), kept.iter().sum());
    if divisor.count_ones() > 1 {
        return Pattern::opaque(dividend.steps.len(), Residue::UNKNOWN, dividend.constant() | merged);
    }
    dividend.map_steps(dividend.first.shifted_down(dropped, width), |bit, step| match step.value() {
        _ if bit & merged != 0 || step == Residue::ZERO => Residue::ZERO,
        Some(size) if bit & kept != 0 => Residue::exact(size >> dropped),
        _ if step.zeros() >= dropped => step.shifted_down(dropped, width),
        _ => Residue::UNKNOWN,
    })
}

/// The start of an aligned run of `pattern` along which `bound` is one multiple of the run's length.
fn run_below(pattern: &Pattern, bound: &Pattern, any_bound: Residue) -> Vec<u32> {
    let run = pattern.aligned_run(1).into_iter().take_while(|bit| bit & bound.constant() != 0);
    run.take(any_bound.zeros() as usize).collect()
}

/// A remainder differs from its dividend by a multiple of the divisor.
fn remainder(dividend: &Pattern, divisor: &Pattern, is_unsigned: bool) -> Pattern {
    let multiple = divisor.any() * Residue::UNKNOWN;
    let run: u32 = if is_unsigned { run_below(dividend, divisor, divisor.any()).iter().sum() } else { 0 };
    let kept = run | (dividend.constant() & divisor.constant());
    dividend.map_steps(dividend.first + multiple, |bit, step| if bit & kept != 0 { step } else { step + multiple })
}

fn choice(condition: &Pattern, yes: &Pattern, no: &Pattern) -> Pattern {
    let jump = Residue::multiple_of_bits(yes.zip(no, |a, b| a + -b).any().zeros());
    let either = yes.either(no);
    either.map_steps(either.first, |bit, step| if bit & condition.constant() != 0 { step } else { step + jump })
}

fn comparison(predicate: ComparisonPredicate, lhs: &Pattern, rhs: &Pattern) -> Pattern {
    use ComparisonPredicate::*;
    let constant = lhs.constant() & rhs.constant();
    // Each order is `low < high + slack`.
    let (low, high, slack) = match predicate {
        Equal | NotEqual => return Pattern::opaque(lhs.steps.len(), Residue::UNKNOWN, constant),
        LessThan => (lhs, rhs, 0),
        LessThanOrEqual => (lhs, rhs, 1),
        GreaterThan => (rhs, lhs, 0),
        GreaterThanOrEqual => (rhs, lhs, 1),
    };
    let rising_low = run_below(low, high, high.any() + Residue::exact(slack));
    let rising_high = run_below(high, low, low.any() + Residue::exact(1 - slack));
    let constant = rising_low.iter().chain(&rising_high).fold(constant, |all, bit| all | bit);
    Pattern {
        falling: run_below(low, high, Residue::ZERO),
        ..Pattern::opaque(lhs.steps.len(), Residue::UNKNOWN, constant)
    }
}

fn assumed(value: &Pattern, predicate: Attribute, tile: Shaped) -> Pattern {
    let leading = |axis: usize, length: i64| set_bits(tile.axis_mask(axis)).take(length.trailing_zeros() as usize);
    if let Some(same) = attributes::SameElements::of(predicate) {
        let constant: u32 = same.values().iter().enumerate().flat_map(|(axis, &length)| leading(axis, length)).sum();
        return value.map_steps(value.first, |bit, step| if bit & constant != 0 { Residue::ZERO } else { step });
    }
    let Some(divisible) = attributes::DivBy::of(predicate) else { return value.clone() };
    let run: Vec<_> = match divisible.every().zip(divisible.along()) {
        Some((every, _)) if every.count_ones() != 1 => return value.clone(),
        Some((every, axis)) => leading(axis as usize, every).collect(),
        None => Vec::new(),
    };
    let unit = if let Element::Pointer(_) = tile.element() { tile.element().stride() } else { 1 };
    let multiple = Residue::multiple_of_bits(divisible.divisor().trailing_zeros());
    value.map_steps(value.first.also(multiple), |bit, step| match run.iter().position(|&member| member == bit) {
        Some(position) => Residue::exact(i64::from(unit) << position),
        None => step.also(multiple),
    })
}
