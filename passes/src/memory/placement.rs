use super::aliases::{is_alias, is_read_by_warpgroups, root};
use crate::{
    analysis::{Span, Timeline},
    hardware::{VECTOR_BYTES, banks::LINE_BYTES, wgmma::PANEL_ALIGNMENT},
    kernel::Kernel,
    rewrite::Build,
};
use itertools::Itertools;
use smallvec::SmallVec;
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

/// What placing a buffer depends on.
#[derive(Clone, Copy)]
struct Claim<'c> {
    alloc: ops::Alloc<'c>,
    span: Span,
    bytes: u32,
    alignment: u32,
}

impl<'c> Claim<'c> {
    fn new(alloc: ops::Alloc<'c>, span: Span) -> Self {
        let most = if is_read_by_warpgroups(alloc.result()) { PANEL_ALIGNMENT } else { LINE_BYTES };
        Self { alloc, span, bytes: bytes(alloc), alignment: bytes(alloc).next_power_of_two().min(most) }
    }
}

/// A kernel's buffers. It answers without reading the IR, so a stage that changes them says so.
pub struct Buffers<'c>(Vec<(Id, Claim<'c>)>);

impl<'c> Buffers<'c> {
    pub fn of(kernel: Kernel<'c>, timeline: &Timeline) -> Self {
        let mut buffers = Self(Vec::new());
        let allocs = kernel.ops().into_iter().filter_map(ops::Alloc::of);
        allocs.for_each(|alloc| buffers.add(alloc, lifetime(timeline, alloc)));
        buffers
    }

    pub fn add(&mut self, alloc: ops::Alloc<'c>, span: Span) {
        self.0.push((alloc.result().id(), Claim::new(alloc, span)));
    }

    pub fn remove(&mut self, buffers: &[Id]) {
        self.0.retain(|(id, _)| !buffers.contains(id));
    }

    /// An upper estimate of the shared memory that is in use at some time during `span`, but for some buffers.
    pub fn bytes_during(&self, span: Span, except: &[Id]) -> u32 {
        let during = self.placed(except).into_iter().filter(|(claim, _)| claim.span.overlaps(span));
        during.map(|(_, range)| range.end).max().unwrap_or(0)
    }

    /// A place for each buffer, largest first, in the lowest gap among those that live at the same time.
    fn placed(&self, except: &[Id]) -> Vec<(Claim<'c>, Range<u32>)> {
        let claims = self.0.iter().filter(|(id, _)| !except.contains(id)).map(|&(_, claim)| claim).collect_vec();
        // Two buffers meet only if both are live when one of them starts.
        let starts = claims.iter().map(|claim| claim.span.first).sorted_unstable().dedup().collect_vec();
        let mut taken_at = vec![SmallVec::<[Range<u32>; 4]>::new(); starts.len()];
        let place = |claim: Claim<'c>| {
            let [first, end] =
                [claim.span.first, claim.span.last + 1].map(|at| starts.partition_point(|&start| start < at));
            let mut offset = 0;
            for taken in taken_at[first..end].iter().flatten().sorted_unstable_by_key(|range| range.start) {
                if offset + claim.bytes > taken.start {
                    offset = offset.max(taken.end.next_multiple_of(claim.alignment));
                }
            }
            taken_at[first..end].iter_mut().for_each(|taken| taken.push(offset..offset + claim.bytes));
            (claim, offset..offset + claim.bytes)
        };
        claims.into_iter().sorted_by_key(|claim| Reverse(claim.bytes)).map(place).collect()
    }
}

pub fn allocate(kernel: Kernel) -> Result<(), Error> {
    let target = kernel.target;
    for (Claim { alloc, .. }, range) in Buffers::of(kernel, &Timeline::of(kernel)).placed(&[]) {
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
