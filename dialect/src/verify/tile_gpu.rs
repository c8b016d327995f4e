//! The types and ops of `tile_gpu`. Its ops take tiles of either dialect, so TableGen constrains none.

use super::{
    Check, arithmetic::matrix_shapes, check_attributes, ensure, listed, shape::combiner, types::tile_of, types_of,
};
use crate::{
    cuda_tile::{self, AtomicRMWMode, Number, types::Token},
    ffi,
    ir::prelude::*,
    layout::{LANE_BITS, LinearMap},
    ods::{Arity, Presence},
    tile_gpu::{Element, Op, Shaped, ops, types},
};

/// A block has at most 1,024 threads.
const MAX_THREAD_BITS: usize = 10;

pub fn check_type(checked: Type) -> Check {
    let Some(shaped) = Shaped::of_type(checked) else { return Ok(()) };
    tile_of(shaped.shape, shaped.element_type)?;
    let bits = shaped.index_bits();
    if let Some(threads) = types::Tile::of(checked).map(types::Tile::threads) {
        let count = threads.len();
        ensure!(
            (LANE_BITS..=MAX_THREAD_BITS).contains(&count),
            "a thread's number has {LANE_BITS} to {MAX_THREAD_BITS} bits, not {count}"
        );
        let selects_a_bit = |basis: &i64| (0..1 << bits).contains(basis) && basis.count_ones() <= 1;
        let are_distinct = || threads.iter().sum::<i64>() == threads.iter().fold(0, |all, basis| all | basis);
        ensure!(
            threads.iter().all(selects_a_bit) && are_distinct(),
            "each of {threads:?} must be 0 or an index bit of its own"
        );
    } else if let Some(offsets) = types::Buffer::of(checked).map(types::Buffer::offsets) {
        let is_valid = offsets.len() == bits && offsets.iter().all(|offset| (0..1 << bits).contains(offset));
        ensure!(is_valid, "a buffer needs an offset inside it for each of {bits} index bits, unlike {offsets:?}");
        let map = LinearMap::from_attribute(offsets);
        ensure!(
            map.rank() + map.ignored().count_ones() as usize == bits,
            "the offsets {offsets:?} put two elements in one place"
        );
    }
    Ok(())
}

pub fn check(view: Op) -> Check {
    if !matches!(view, Op::Launch(_)) {
        check_attributes(view.schema(), view.operation())?;
    }
    match view {
        // MLIR calls `check_launch` once the entry has been verified.
        Op::Launch(_) => Ok(()),
        Op::Map(op) => map(op),
        Op::Iota(op) => {
            ensure!(
                matches!(tile(op.result())?.element(), Element::Number(number) if !number.is_float()),
                "gives integers"
            );
            Ok(())
        }
        Op::Table(op) => {
            let (given, needed) = (op.values().len(), 1 << tile(op.result())?.index_bits());
            ensure!(given == needed, "has {given} values for {needed} elements");
            Ok(())
        }
        Op::Rearrange(op) => rearrangement(tile(op.source())?, op.result(), op.bits(), op.start(), op.shift()),
        Op::Mma(op) => {
            same_type(op.acc(), op.result())?;
            let shape = |factor| tile(factor).or_else(|_| buffer(factor)).map(|factor| factor.shape);
            match op.scales().as_slice() {
                [] => {}
                &[left, right] => matrix_shapes([tile(left)?.shape, tile(right)?.shape, tile(op.acc())?.shape])?,
                _ => return Err("needs a scale for each factor, or none".into()),
            }
            matrix_shapes([shape(op.lhs())?, shape(op.rhs())?, tile(op.acc())?.shape])
        }
        Op::MmaWait(op) => {
            op.buffers().into_iter().try_for_each(|read| buffer(read).map(drop))?;
            tile(op.sum()).and(same_type(op.sum(), op.result()))
        }
        Op::Multimem(op) => {
            same_type(op.value(), op.result()).and(tokens(&[op.token(), op.done()]))?;
            access(op.pointer(), &op.masks(), op.value())
        }
        Op::Window(op) => {
            let rank = tile(op.pointer())?.shape.len();
            let has_axes = [op.extents(), op.strides(), op.coordinates()].iter().all(|values| values.len() == rank);
            ensure!(has_axes && (0..rank as i64).contains(&op.inner()), "needs to describe each of {rank} axes");
            same_type(op.pointer(), op.result())
        }
        Op::View(op) => fills(buffer(op.buffer())?.index_bits(), buffer(op.buffer())?.element(), op.result()),
        Op::TensorMap(op) => {
            let rank = op.lengths().len();
            ensure!(
                op.extents().len() == rank && op.strides().len() + 1 == rank,
                "needs to describe each of {rank} axes"
            );
            buffer(op.scratch()).and(pointee(op.base(), &[])).and(op.extents().into_iter().try_for_each(index))
        }
        Op::TensorCopy(op) => {
            let rank = buffer(op.buffer())?.shape.len();
            let has_axes = op.axes().iter().all(|axis| (0..rank as i64).contains(axis));
            ensure!(
                has_axes && op.coordinates().len() == op.axes().len(),
                "needs a coordinate for each of {rank} axes"
            );
            buffer(op.signal()).and(booleans(op.active())).and(op.coordinates().into_iter().try_for_each(index))
        }
        Op::OpenSignals(op) => buffer(op.signals()).map(drop),
        Op::CloseSignals(op) => buffer(op.signals()).map(drop),
        Op::Await(op) => buffer(op.signal()).and(index(op.parity())).and(tokens(&[op.token(), op.done()])),
        Op::Reduce(op) => collective(op.operation(), &op.inputs(), op.axis(), op.axis().count_ones()),
        Op::Scan(op) => {
            let (count, seeds) = (op.inputs().len(), op.seeds());
            ensure!(op.identities().len() == count, "needs an identity for each of {count} inputs");
            ensure!(seeds.is_empty() || seeds.len() == count, "needs a seed for each of {count} inputs, or none");
            alike(&seeds).and(collective(op.operation(), &op.inputs(), op.axis(), 0))
        }
        Op::Yield(op) => {
            let parent = op.operation().ancestors().next().and_then(Op::of);
            ensure!(
                matches!(parent, Some(Op::Reduce(_) | Op::Scan(_))),
                "ends only a tile_gpu.reduce or a tile_gpu.scan"
            );
            Ok(())
        }
        Op::Load(op) => {
            same_type(op.fallback(), op.result()).and(tokens(&[op.token(), op.done()]))?;
            access(op.pointer(), &op.masks(), op.result())
        }
        Op::Store(op) => tokens(&[op.token(), op.done()]).and(access(op.pointer(), &op.masks(), op.value())),
        Op::Atomic(op) => {
            let update = op.update();
            ensure!(update == "cas" || AtomicRMWMode::from_keyword(update).is_some(), "knows no update {update:?}");
            same_type(op.value(), op.result()).and(same_type(op.value(), op.fallback()))?;
            tokens(&[op.token(), op.done()]).and(access(op.pointer(), &op.masks(), op.value()))
        }
        Op::Alloc(op) => {
            ensure!(op.slots() > 0 && op.offset().unwrap_or(0) >= 0, "needs one or more slots, at no negative offset");
            buffer(op.result()).map(drop)
        }
        Op::Slot(op) => buffer(op.buffer()).and(same_type(op.buffer(), op.result())).and(index(op.index())),
        Op::Read(op) => {
            op.earlier().into_iter().try_for_each(|earlier| same_type(earlier, op.result()))?;
            rearrangement(buffer(op.buffer())?, op.result(), op.bits(), op.start(), op.shift())
        }
        Op::Write(op) => fills(tile(op.value())?.index_bits(), tile(op.value())?.element(), op.buffer()),
        Op::AsyncCopy(op) => {
            ensure!(
                op.vector() > 0 && op.vector().count_ones() == 1,
                "moves a power of two at a time, not {}",
                op.vector()
            );
            let pointee = pointee(op.pointer(), &op.masks())?;
            tokens(&[op.token()]).and(fills(tile(op.pointer())?.index_bits(), pointee, op.buffer()))
        }
        Op::Wait(op) => {
            ensure!(op.pending() >= 0, "cannot leave {} groups pending", op.pending());
            op.buffers()
                .into_iter()
                .try_for_each(|filled| buffer(filled).map(drop))
                .and(tokens(&[op.token(), op.done()]))
        }
        Op::Assert(op) => booleans(op.condition()),
        Op::Print(op) => {
            op.values().into_iter().try_for_each(|value| tile(value).map(drop)).and(tokens(&[op.token(), op.done()]))
        }
        _ => Ok(()),
    }
}

fn tile(value: Value<'_>) -> Result<Shaped<'_>, String> {
    let shaped = Shaped::of_type(value.r#type()).filter(|_| types::Buffer::of(value.r#type()).is_none());
    shaped.ok_or_else(|| format!("needs a tile in place of {}", value.r#type()))
}

fn buffer(value: Value<'_>) -> Result<Shaped<'_>, String> {
    types::Buffer::of(value.r#type())
        .map(|_| Shaped::of(value))
        .ok_or_else(|| format!("needs a buffer in place of {}", value.r#type()))
}

fn tokens(values: &[Value]) -> Check {
    for given in types_of(values) {
        ensure!(Token::of(given).is_some(), "needs a token in place of {given}");
    }
    Ok(())
}

fn booleans(value: Value) -> Check {
    ensure!(tile(value)?.element() == Element::Number(Number::I1), "needs a tile of i1 in place of {}", value.r#type());
    Ok(())
}

fn index(value: Value) -> Check {
    let is_index = tile(value)?.index_bits() == 0 && tile(value)?.element() == Element::Number(Number::I32);
    ensure!(is_index, "needs one i32 in place of {}", value.r#type());
    Ok(())
}

fn same_type(first: Value, second: Value) -> Check {
    ensure!(first.r#type() == second.r#type(), "needs one type for {} and {}", first.r#type(), second.r#type());
    Ok(())
}

/// The tiles line up element by element, in each thread.
fn alike(values: &[Value]) -> Check {
    let form = |value| Ok::<_, String>((tile(value)?.shape, types::Tile::of(value.r#type()).map(types::Tile::threads)));
    for &value in values {
        ensure!(form(value)? == form(values[0])?, "needs one shape and layout for {}", listed(&types_of(values)));
    }
    Ok(())
}

fn map(op: ops::Map) -> Check {
    let (function, mut values) = (op.function(), op.inputs());
    let schema = cuda_tile::Op::named(function, op.operation()).map(cuda_tile::Op::schema);
    let schema = schema.filter(|schema| {
        let is_simple = schema.results.iter().chain(schema.operands).all(|field| field.arity == Arity::One);
        is_simple && schema.results.len() == 1 && !schema.operands.is_empty() && schema.regions == 0
    });
    let schema = schema.ok_or_else(|| format!("knows no elementwise op {function:?}"))?;
    ensure!(values.len() == schema.operands.len(), "needs {} inputs for {function}", schema.operands.len());
    for field in schema.attributes.iter().filter(|field| field.presence == Presence::Required) {
        ensure!(ffi::attribute(op.operation(), field.name).is_some(), "needs a {} for {function}", field.name);
    }
    values.push(op.result());
    check_attributes(schema, op.operation()).and(alike(&values))
}

fn rearrangement(source: Shaped, result: Value, bits: &[i64], start: i64, shift: Option<Value>) -> Check {
    let result = tile(result)?;
    ensure!(
        source.element_type == result.element_type,
        "cannot turn {} into {}",
        source.element_type,
        result.element_type
    );
    ensure!(
        bits.len() == result.index_bits(),
        "needs a basis for each of the result's {} index bits",
        result.index_bits()
    );
    let elements = 1 << source.index_bits();
    ensure!(
        bits.iter().chain([&start]).all(|index| (0..elements).contains(index)),
        "reads past the source's {elements} elements"
    );
    shift.map_or(Ok(()), index)
}

/// A reduction or scan whose results lack `dropped` index bits.
fn collective(op: OpRef, inputs: &[Value], axis: i64, dropped: u32) -> Check {
    let results = op.outputs();
    ensure!(
        !inputs.is_empty() && results.len() == inputs.len(),
        "has {} inputs and {} results",
        inputs.len(),
        results.len()
    );
    alike(inputs).and(alike(&results))?;
    let bits = Shaped::of(inputs[0]).index_bits();
    ensure!((0..1 << bits).contains(&axis), "finds no axis {axis} among {bits} index bits");
    let kept = bits - dropped as usize;
    ensure!(Shaped::of(results[0]).index_bits() == kept, "gives {} elements for each input", 1 << kept);
    let [taken, given] =
        [inputs, &results].map(|values| values.iter().map(|&value| Shaped::of(value).element_type).collect::<Vec<_>>());
    ensure!(taken == given, "cannot turn {} into {}", listed(&taken), listed(&given));
    combiner(op.bodies()[0], &taken)
}

fn pointee(pointer: Value, masks: &[Value]) -> Result<Element, String> {
    masks.iter().try_for_each(|&mask| booleans(mask).and(alike(&[pointer, mask])))?;
    match tile(pointer)?.element() {
        Element::Pointer(pointee) => Ok(Element::Number(pointee)),
        Element::Number(_) => Err(format!("needs pointers in place of {}", pointer.r#type())),
    }
}

fn access(pointer: Value, masks: &[Value], data: Value) -> Check {
    ensure!(
        pointee(pointer, masks)? == tile(data)?.element(),
        "cannot reach {} through {}",
        data.r#type(),
        pointer.r#type()
    );
    alike(&[pointer, data])
}

fn fills(index_bits: usize, element: Element, target: Value) -> Check {
    let held = buffer(target)?;
    ensure!(
        (held.index_bits(), held.element()) == (index_bits, element),
        "has elements that do not fill {}",
        target.r#type()
    );
    Ok(())
}
