//! The two ways to fill a ring of buffers: `cp.async` by every thread, or TMA by one.

use super::stream::Stream;
use crate::{
    analysis::Patterns,
    hardware::{
        VECTOR_BYTES,
        tma::{Boxes, TENSOR_MAP_BYTES},
    },
    kernel::Kernel,
    memory::is_read_by_warpgroups,
    remarks,
    rewrite::{Build, is_loop},
};
use itertools::{Itertools, chain};
use tilec_dialect::{
    cuda_tile::{self, Number},
    ir::prelude::*,
    layout::LinearMap,
    tile_gpu::{Shaped, ops},
};

/// A stream that TMA can copy.
pub struct Tensor<'c> {
    window: ops::Window<'c>,
    boxes: Boxes,
}

impl<'c> Tensor<'c> {
    /// The error says why TMA cannot.
    pub fn of(looping: OpRef<'c>, patterns: &Patterns, stream: &Stream<'c>) -> Result<Self, &'static str> {
        let window = stream.load.pointer().producer().and_then(ops::Window::of);
        let window = window
            .ok_or("TMA takes only views that allow it, with extents assumed to be from 0 to 2^31 - 1, a stride of 1 and steps of 16 bytes")?;
        let boxes = Boxes::of(stream.buffer, window.inner() as usize)
            .filter(|_| stream.old_buffer().is_some_and(is_read_by_warpgroups));
        let tensor = Self {
            window,
            boxes: boxes.ok_or("TMA is used only for factors of wgmma that keep their order in memory")?,
        };
        let (bytes, [_, strides]) = (stream.buffer.element().bytes(), tensor.shape());
        let is_aligned = |value, unit: u32| patterns.is_multiple(value, (VECTOR_BYTES / unit).max(1));
        if !is_aligned(window.base(), 1) || !strides.iter().all(|&stride| is_aligned(stride, bytes)) {
            return Err("TMA needs an array and strides that are known to be multiples of 16 bytes");
        }
        if tensor.description().any(|value| looping.contains(value)) {
            return Err("TMA needs a view that is made outside the loop");
        }
        // Threads' earlier stores would need a fence before another proxy reads them.
        match stream.load.token().producer().and_then(cuda_tile::Op::of) {
            Some(cuda_tile::Op::MakeToken(_)) => Ok(tensor),
            _ => Err("TMA is used only for loads that are ordered after nothing"),
        }
    }

    fn in_box_order(&self, values: Vec<Value<'c>>) -> Vec<Value<'c>> {
        self.boxes.axes.iter().map(|&(axis, _)| values[axis]).collect()
    }

    /// The extents, and the strides but for the first.
    fn shape(&self) -> [Vec<Value<'c>>; 2] {
        [self.in_box_order(self.window.extents()), self.in_box_order(self.window.strides()).split_off(1)]
    }

    fn description(&self) -> impl Iterator<Item = Value<'c>> + use<'c> {
        chain([self.window.base()], self.shape().concat())
    }

    pub fn coordinates(&self) -> Vec<Value<'c>> {
        self.in_box_order(self.window.coordinates())
    }

    /// Builds the tensor map before the outermost loop that does not change it.
    fn map(&self, kernel: Kernel<'c>, looping: OpRef<'c>) -> Value<'c> {
        let unchanged = looping.ancestors().take_while(|outer| !self.description().any(|value| outer.contains(value)));
        let at = kernel.before(unchanged.filter(is_loop).last().unwrap_or(looping));
        let scratch = scratch(&at, Number::I8, &[TENSOR_MAP_BYTES.into()], 1);
        let (base, [extents, strides]) = (self.window.base(), self.shape());
        let lengths = self.boxes.axes.iter().map(|&(_, length)| length).collect_vec();
        let map =
            at.value(ops::TensorMap::build(at.location, base.r#type(), scratch, base, &extents, &strides, &lengths));
        // The scratch memory is free from here on, so no barrier for it ends up inside a loop.
        at.insert(ops::Barrier::build(at.location));
        map
    }
}

fn scratch<'c>(at: &Cursor<'c>, number: Number, shape: &[i64], slots: u32) -> Value<'c> {
    let tile = Shaped::of_type(at.tile_type(shape, number.to_type(at.context))).expect("it is a tile");
    let buffer = tile.in_buffer(at.context, &LinearMap::identity(tile.index_bits()));
    at.value(ops::Alloc::build(at.location, buffer, slots.into(), None))
}

pub struct Engine<'a, 'c> {
    streams: &'a [Stream<'c>],
    pub rings: Vec<Value<'c>>,
    /// For TMA: each stream's tensor and its map, and a signal for each slot.
    tensors: Option<(Vec<(&'a Tensor<'c>, Value<'c>)>, Value<'c>)>,
}

impl<'a, 'c> Engine<'a, 'c> {
    pub fn new(
        kernel: Kernel<'c>,
        looping: OpRef<'c>,
        streams: &'a [Stream<'c>],
        tensors: Option<&'a [Tensor<'c>]>,
        stages: u32,
    ) -> Self {
        let maps = tensors.map(|tensors| tensors.iter().map(|tensor| (tensor, tensor.map(kernel, looping))).collect());
        let at = kernel.before(looping);
        let ring = |stream: &Stream<'c>| {
            let buffer = stream.buffer.in_buffer(at.context, &stream.buffer.offsets().unwrap_or_default());
            at.value(ops::Alloc::build(at.location, buffer, stages.into(), None))
        };
        Self {
            streams,
            rings: streams.iter().map(ring).collect(),
            tensors: maps.map(|maps| (maps, scratch(&at, Number::I64, &[], stages))),
        }
    }

    /// All the shared memory that it uses.
    pub fn memory(&self) -> Vec<Value<'c>> {
        chain(self.rings.clone(), self.tensors.as_ref().map(|(_, signals)| *signals)).collect()
    }

    /// What a trip's copies need of the loop's body.
    pub fn addresses(&self) -> Vec<Value<'c>> {
        match &self.tensors {
            Some((tensors, _)) => tensors.iter().flat_map(|(tensor, _)| tensor.coordinates()).collect(),
            None => self.streams.iter().flat_map(Stream::address).collect(),
        }
    }

    pub fn open(&self, at: &Cursor<'c>) -> Vec<OpRef<'c>> {
        let Some((tensors, signals)) = &self.tensors else { return Vec::new() };
        let open = ops::OpenSignals::build(at.location, *signals, tensors.len() as i64);
        vec![at.insert(open), at.insert(ops::Barrier::build(at.location))]
    }

    /// Starts one trip's copies, if it `is_reached`. `values` has its addresses.
    pub fn copy(
        &self,
        at: &Cursor<'c>,
        values: &ValueMap<'c>,
        is_reached: Value<'c>,
        slot: Value<'c>,
    ) -> Vec<OpRef<'c>> {
        let buffers = self.memory().into_iter().map(|ring| in_slot(at, ring, slot)).collect_vec();
        let copy = |(index, stream): (usize, &Stream<'c>)| {
            let (buffer, load) = (buffers[index], stream.load);
            let copy = at.insert(match &self.tensors {
                Some((tensors, _)) => {
                    let ((tensor, map), signal) = (tensors[index], buffers[self.rings.len()]);
                    let axes = tensor.boxes.axes.iter().map(|&(axis, _)| axis as i64).collect_vec();
                    let (coordinates, outside) = (values.get_all(&tensor.coordinates()), tensor.boxes.outside.into());
                    ops::TensorCopy::build(
                        load.location(),
                        map,
                        buffer,
                        signal,
                        is_reached,
                        &coordinates,
                        &axes,
                        outside,
                    )
                }
                None => {
                    let (pointer, masks) = (values.get(load.pointer()), values.get_all(&load.masks()));
                    ops::AsyncCopy::build(
                        load.location(),
                        pointer,
                        buffer,
                        is_reached,
                        load.token(),
                        &masks,
                        stream.vector.into(),
                    )
                }
            });
            remarks::noted(load.operation()).into_iter().for_each(|reason| remarks::note(at.context, copy, reason));
            copy
        };
        let copies = self.streams.iter().enumerate().map(copy).collect_vec();
        chain(copies, self.tensors.is_none().then(|| at.insert(ops::Commit::build(at.location)))).collect()
    }

    /// Waits for `slot`, after which `later` trips have started. Gives the token of its loads.
    pub fn wait(&self, at: &Cursor<'c>, slot: Value<'c>, parity: Value<'c>, later: u32) -> Value<'c> {
        let tokens = self.streams.iter().map(|stream| stream.load.token()).unique_by(Identified::id).collect_vec();
        let token = match tokens.as_slice() {
            &[only] => only,
            all => at.value(cuda_tile::ops::JoinTokens::build(at.location, all[0].r#type(), all)),
        };
        at.value(match &self.tensors {
            Some((_, signals)) => {
                ops::Await::build(at.location, token.r#type(), in_slot(at, *signals, slot), parity, token)
            }
            None => ops::Wait::build(at.location, token.r#type(), token, &self.rings, later.into()),
        })
    }

    /// Every copy that was started has been waited for, so only the signals are left.
    pub fn close(&self, at: &Cursor<'c>) {
        self.tensors.iter().for_each(|(_, signals)| _ = at.insert(ops::CloseSignals::build(at.location, *signals)));
    }
}

fn in_slot<'c>(at: &Cursor<'c>, ring: Value<'c>, slot: Value<'c>) -> Value<'c> {
    at.value(ops::Slot::build(at.location, ring.r#type(), ring, slot))
}
