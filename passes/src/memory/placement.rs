use super::aliases::{is_alias, is_read_by_warpgroups, root};
use crate::{
    analysis::{Span, Timeline},
    hardware::{VECTOR_BYTES, banks::LINE_BYTES, wgmma::PANEL_ALIGNMENT},
    kernel::Kernel,
    rewrite::Build,
};
use itertools::Itertools;
use std::{cmp::Reverse, ops::Range};
use tilec_dialect::{
    Error,
    ir::prelude::*,
    tile_gpu::{Shaped, ops},
};

fn bytes(alloc: ops::Alloc) -> u32 {
    (Shaped::of(alloc.result()).bytes() * alloc.slots() as u32).next_multiple_of(VECTOR_BYTES)
}

/// The bytes of the row of buffers that `buffer` belongs to.
pub fn shared_range(buffer: Value) -> Result<Range<u32>, Error> {
    let placed =
        root(buffer).producer().and_then(ops::Alloc::of).and_then(|alloc| Some((alloc.offset()? as u32, bytes(alloc))));
    let (offset, bytes) = placed
        .ok_or_else(|| Error::at(buffer.location(), "this buffer has no place yet; run --allocate-shared first"))?;
    Ok(offset..offset + bytes)
}

pub fn total_bytes(kernel: Kernel) -> Result<u32, Error> {
    let allocs = kernel.ops().into_iter().filter_map(ops::Alloc::of);
    allocs.map(|alloc| shared_range(alloc.result())).fold_ok(0, |most, range| range.end.max(most))
}

pub fn lifetime(timeline: &Timeline, alloc: ops::Alloc) -> Span {
    timeline.value(alloc.result(), is_alias).unwrap_or(timeline.op(alloc.operation()))
}

/// A place for each buffer, largest first, in the lowest gap among those that live at the same time.
fn plan<'c>(kernel: Kernel<'c>, timeline: &Timeline, except: &[Value<'c>]) -> Vec<(ops::Alloc<'c>, Span, Range<u32>)> {
    let mut placed: Vec<(ops::Alloc, Span, Range<u32>)> = Vec::new();
    let allocs = kernel.ops().into_iter().filter_map(ops::Alloc::of).filter(|alloc| !except.contains(&alloc.result()));
    for alloc in allocs.sorted_by_key(|&alloc| Reverse(bytes(alloc))) {
        let (span, size, mut offset) = (lifetime(timeline, alloc), bytes(alloc), 0);
        let alignment = size.next_power_of_two().min(if is_read_by_warpgroups(alloc.result()) {
            PANEL_ALIGNMENT
        } else {
            LINE_BYTES
        });
        let neighbours = placed.iter().filter(|(_, other, _)| other.overlaps(span)).map(|(.., range)| range);
        for taken in neighbours.sorted_by_key(|range| range.start) {
            if offset + size > taken.start {
                offset = offset.max(taken.end.next_multiple_of(alignment));
            }
        }
        placed.push((alloc, span, offset..offset + size));
    }
    placed
}

/// An upper estimate of the shared memory that is in use at some time during `op`, but for some buffers.
pub fn bytes_during<'c>(kernel: Kernel<'c>, op: OpRef<'c>, except: &[Value<'c>]) -> u32 {
    let timeline = Timeline::of(kernel);
    let during = plan(kernel, &timeline, except).into_iter().filter(|(_, span, _)| span.overlaps(timeline.op(op)));
    during.map(|(.., range)| range.end).max().unwrap_or(0)
}

pub fn allocate(kernel: Kernel) -> Result<(), Error> {
    let target = kernel.target;
    for (alloc, _, range) in plan(kernel, &Timeline::of(kernel), &[]) {
        if range.end > target.shared_bytes {
            let (needed, limit) = (range.end, target.shared_bytes);
            let message =
                format!("this needs {needed} bytes of shared memory, and {target} has {limit}; use smaller tiles");
            return Err(Error::at(alloc.location(), message));
        }
        alloc.operation().set("offset", kernel.before(alloc.operation()).integer_attribute(range.start.into()));
    }
    Ok(())
}
