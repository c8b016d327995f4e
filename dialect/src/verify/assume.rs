use super::{Check, ensure};
use crate::{
    cuda_tile::{Number, attributes::*, types::*},
    ir::prelude::*,
};

pub fn is_predicate(attribute: Attribute) -> bool {
    DivBy::of(attribute).is_some() || SameElements::of(attribute).is_some() || Bounded::of(attribute).is_some()
}

pub fn check(predicate: Attribute, subject: Type) -> Check {
    let whole_numbers = Tile::of(subject).filter(|tile| !Number::of(tile.element()).is_some_and(Number::is_float));
    if let Some(div_by) = DivBy::of(predicate) {
        let divisor = div_by.divisor();
        ensure!(divisor > 0 && divisor.count_ones() == 1, "needs a power of two as its divisor, not {divisor}");
        ensure!(whole_numbers.is_some() || TensorView::of(subject).is_some(), "cannot say what divides {subject}");
        match (div_by.every(), div_by.along()) {
            (None, None) => Ok(()),
            (Some(every), Some(along)) => run(every, along, whole_numbers.map_or(&[], Tile::shape)),
            _ => Err("needs both of `every` and `along`, or neither".to_owned()),
        }
    } else if let Some(same) = SameElements::of(predicate) {
        let shape = whole_numbers.ok_or_else(|| format!("cannot say which elements of {subject} are equal"))?.shape();
        ensure!(same.values().len() == shape.len(), "needs a run's length for each of {} axes", shape.len());
        same.values().iter().zip(0..).try_for_each(|(&length, axis)| run(length, axis, shape))
    } else if let Some(bounded) = Bounded::of(predicate) {
        let integer = whole_numbers.and_then(|tile| Number::of(tile.element()));
        bounds(bounded, integer.ok_or_else(|| format!("cannot bound {subject}"))?)
    } else {
        Ok(())
    }
}

fn run(length: i64, axis: i64, shape: &[i64]) -> Check {
    let extent = shape.get(axis as usize).ok_or_else(|| format!("finds no axis {axis} to run along"))?;
    ensure!((1..=*extent).contains(&length), "cannot have runs of {length} on an axis of {extent}");
    Ok(())
}

fn bounds(bounded: Bounded, integer: Number) -> Check {
    let largest = i64::MAX >> (64 - integer.bits());
    for bound in bounded.lb().into_iter().chain(bounded.ub()) {
        ensure!((!largest..=largest).contains(&bound), "has the bound {bound}, which no signed {integer} reaches");
    }
    if let (Some(lower), Some(upper)) = (bounded.lb(), bounded.ub()) {
        ensure!(lower <= upper, "has the lower bound {lower} above the upper bound {upper}");
    }
    Ok(())
}
