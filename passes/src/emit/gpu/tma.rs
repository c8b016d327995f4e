//! Tensor maps, the copies that they describe, and the `mbarrier`s that signal their end. The first
//! warp does all but the waiting.

use super::thread::Thread;
use crate::emit::code::{Kind, Scalar};
use crate::hardware::{VECTOR_BYTES, tma::TENSOR_MAP_BYTES, wgmma::unswizzled};
use crate::memory::is_read_by_threads;
use itertools::Itertools;
use tilec_dialect::{
    ir::prelude::*,
    layout::LinearMap,
    tile_gpu::{Shaped, ops},
};

const SIGNAL_BYTES: u64 = 8;

impl<'c> Thread<'_, 'c> {
    /// The first warp builds the map in shared memory and publishes it in the block's slot of the pool.
    pub fn tensor_map(&self, op: ops::TensorMap<'c>) {
        let (code, scratch, place) = (&self.code, self.scalar(op.scratch()), self.pooled(op.operation()));
        let element_bytes = Shaped::of(op.base()).element().stride();
        let in_first_warp = code.equals(self.warp_number(), 0);
        let synchronize = || code.assembly().run("bar.warp.sync -1;");
        let replace = |field: &str, axis: Option<usize>, value: Scalar<'c>| {
            let ptx = code.assembly();
            let (guard, map, bits) = (ptx.guard(self.is_first()), ptx.address(scratch), value.kind.bits());
            let axis = axis.map(|axis| format!("{axis}, ")).unwrap_or_default();
            let value = value.known().map_or_else(|| ptx.input(value), |known| known.to_string());
            ptx.run(&format!("{guard}tensormap.replace.tile.{field}.shared::cta.b1024.b{bits} {map}, {axis}{value};"));
        };
        code.in_place(|| {
            code.when(in_first_warp, || {
                code.effect("llvm.store", "", &[Scalar::int(0), code.add(scratch, code.times(self.number, 4))], None);
                synchronize();
                replace("global_address", None, code.bits(self.scalar(op.base())));
                replace("rank", None, Scalar::int(op.lengths().len() as u32 - 1));
                for (axis, (&length, extent)) in op.lengths().iter().zip(op.extents()).enumerate() {
                    replace("box_dim", Some(axis), Scalar::int(length as u32));
                    // A map cannot be empty. Copies from an empty tensor start outside it.
                    replace("global_dim", Some(axis), code.binary("llvm.intr.umax", self.scalar(extent), Scalar::int(1)));
                    replace("element_stride", Some(axis), Scalar::int(1));
                }
                for (axis, stride) in op.strides().into_iter().enumerate() {
                    replace("global_stride", Some(axis), code.times(self.scalar(stride), element_bytes.into()));
                }
                let width = op.lengths()[0] as u32 * element_bytes;
                // The unsigned integers of 1, 2 and 4 bytes have the codes 0, 1 and 2.
                replace("elemtype", None, Scalar::int(element_bytes.ilog2()));
                replace("interleave_layout", None, Scalar::int(0));
                replace("swizzle_mode", None, Scalar::int((width / VECTOR_BYTES).ilog2()));
                replace("fill_mode", None, Scalar::int(0));
                synchronize();
                let ptx = code.assembly();
                let (global, shared) = (ptx.address(place), ptx.address(scratch));
                let generic = ptx.address(self.code.generic(place));
                ptx.run(&format!(
                    "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned \
                     {global}, {shared}, {TENSOR_MAP_BYTES};\n\tfence.proxy.tensormap::generic.acquire.gpu {generic}, {TENSOR_MAP_BYTES};\n\t\
                     cp.async.bulk.commit_group;\n\tcp.async.bulk.wait_group.read 0;"
                ));
            })
        });
        self.set(op.result(), [place]);
    }

    /// Copies that are active together share one branch, which only the first warp takes.
    pub fn tensor_copies(&self, copies: &[ops::TensorCopy<'c>]) {
        let code = &self.code;
        code.when(code.and(code.equals(self.warp_number(), 0), self.scalar(copies[0].active())), || {
            if copies.iter().any(|copy| is_read_by_threads(copy.buffer())) {
                self.fence_proxies();
            }
            // After `elect`, ptxas knows that one lane goes on. Otherwise it loops over the lanes.
            let is_elected = code.assembly_for(Kind::I1, 1).run("elect.sync _|$0, -1;")[0];
            code.when(is_elected, || copies.iter().for_each(|&copy| self.tensor_copy(copy)));
        });
    }

    fn tensor_copy(&self, op: ops::TensorCopy<'c>) {
        let (buffer, ptx) = (Shaped::of(op.buffer()), self.code.assembly());
        let to_bytes = unswizzled(&buffer.offsets().unwrap_or_default(), buffer.element().bytes());
        let map = ptx.input(self.code.generic(self.scalar(op.map())));
        let signal = ptx.address(self.scalar(op.signal()));
        let mut text = format!("mbarrier.arrive.expect_tx.shared::cta.b64 _, {signal}, {};", buffer.bytes());
        for corner in LinearMap::onto(op.outside() as u32).outputs() {
            let coordinate = |(&axis, start): (&i64, Value<'c>)| {
                let along = LinearMap::gathering(buffer.axis_mask(axis as usize), buffer.index_bits());
                ptx.input(self.scalar(start).plus(along.apply(corner).into()))
            };
            let (rank, coordinates) =
                (op.axes().len(), op.axes().iter().zip(op.coordinates()).map(coordinate).join(", "));
            let to = ptx.address(self.scalar(op.buffer()).plus(to_bytes.apply(corner).into()));
            text += &format!(
                "\n\tcp.async.bulk.tensor.{rank}d.shared::cluster.global.mbarrier::complete_tx::bytes \
                 {to}, [{map}, {{{coordinates}}}], {signal};"
            );
        }
        ptx.run(&text);
    }

    fn for_each_signal(&self, signals: Value<'c>, instruction: &str, operand: &str) {
        for slot in 0..signals.producer().and_then(ops::Alloc::of).map_or(1, |alloc| alloc.slots() as u64) {
            let ptx = self.code.assembly();
            let (guard, signal) =
                (ptx.guard(self.is_first()), ptx.address(self.scalar(signals).plus(slot * SIGNAL_BYTES)));
            ptx.run(&format!("{guard}mbarrier.{instruction}.shared::cta.b64 {signal}{operand};"));
        }
    }

    pub fn open_signals(&self, op: ops::OpenSignals<'c>) {
        self.for_each_signal(op.signals(), "init", &format!(", {}", op.copies()));
        // This also orders the copies after what threads have written to the same memory.
        self.fence_proxies();
    }

    /// TMA and tensor cores reach shared memory through another proxy than threads do.
    pub fn fence_proxies(&self) {
        self.code.assembly().run("fence.proxy.async.shared::cta;");
    }

    pub fn close_signals(&self, op: ops::CloseSignals<'c>) {
        self.for_each_signal(op.signals(), "inval", "");
    }

    pub fn await_signal(&self, op: ops::Await<'c>) {
        let (code, top, after) = (&self.code, self.code.label([]), self.code.label([]));
        let ptx = code.assembly_for(Kind::I1, 1);
        let (signal, parity) = (ptx.address(self.scalar(op.signal())), ptx.input(self.scalar(op.parity())));
        code.jump(&top, &[]);
        code.enter(&top);
        let is_done = ptx.run(&format!("mbarrier.try_wait.parity.shared::cta.b64 $0, {signal}, {parity};"))[0];
        code.fork(is_done, (&after, &[]), (&top, &[]));
        code.enter(&after);
    }
}
