//! Weak loads and stores. Each vector takes the fastest way that its addresses and masks allow.

use super::{
    index::{Index, Pieces},
    nest::Source,
    plane::Survey,
    stencil::Stencil,
    worker::Worker,
};
use crate::emit::code::{Kind, Order, Scalar};
use itertools::{Itertools, izip};
use tilec_dialect::{
    ir::prelude::*,
    tile_gpu::{Access, ops},
};

/// More pieces than this go an element at a time.
const MAX_PIECES: usize = 8;

/// One vector of an access.
struct Request<'a, 'c> {
    worker: &'a Worker<'a, 'c>,
    access: Access<'c>,
    index: &'a Index<'c>,
    kind: Kind,
    pieces: Pieces,
    /// Of each piece.
    addresses: Vec<Scalar<'c>>,
    /// Whether the elements of each piece are indeed adjacent.
    is_adjacent: Scalar<'c>,
}

impl<'a, 'c> Request<'a, 'c> {
    fn new(worker: &'a Worker<'a, 'c>, op: OpRef<'c>, index: &'a Index<'c>) -> Self {
        let access = Access::of(op).expect("the op is an access");
        let (code, kind) = (&worker.code, worker.kind(access.data));
        let pieces = Pieces::new(index.lanes(), &worker.patterns.likely_run(access.pointer));
        let locate = |piece: &Index<'c>| match Survey::new(worker, piece, 0).plane(access.pointer) {
            Some(line) if piece.width() == 1 => (line.first, Scalar::TRUE),
            Some(line) => (line.first, code.and(line.holds, code.equals(line.steps[0], kind.bytes().into()))),
            None => {
                let pointers = worker.evaluate(access.pointer, piece);
                let first = code.lane(pointers, Scalar::int(0));
                let lanes = code.lane_constants(Kind::I64, &(0..piece.width() as u32).collect_vec());
                let adjacent = code.element(code.bits(first), kind, lanes);
                (first, code.in_all_lanes(code.compare(Order::Equal, code.bits(pointers), adjacent)))
            }
        };
        let (addresses, conditions): (Vec<_>, Vec<_>) = match pieces.starts.len() {
            ..=MAX_PIECES => pieces.indices(index).iter().map(locate).unzip(),
            _ => (Vec::new(), vec![Scalar::FALSE]),
        };
        Self { worker, access, index, kind, pieces, addresses, is_adjacent: code.all(conditions) }
    }

    /// Whether plain instructions do.
    fn is_plain(&self) -> Scalar<'c> {
        let code = &self.worker.code;
        let pieces = if self.addresses.is_empty() { Vec::new() } else { self.pieces.indices(self.index) };
        let masks = self.access.masks.iter().cartesian_product(&pieces);
        code.likely(
            code.and(self.is_adjacent, code.all(masks.map(|(&mask, piece)| self.worker.is_all(mask, piece, true)))),
        )
    }

    /// A condition under which there is nothing to do.
    fn is_idle(&self) -> Scalar<'c> {
        let pieces = if self.addresses.is_empty() { vec![self.index.clone()] } else { self.pieces.indices(self.index) };
        self.worker.code.all(pieces.iter().map(|piece| self.worker.is_idle(&self.access.masks, piece)))
    }

    fn prefetch(&self, op: OpRef<'c>) {
        let bytes = self.kind.bytes() * self.pieces.width() as u32;
        self.addresses.iter().for_each(|&address| self.worker.prefetch(op, address, bytes));
    }

    fn takes_masks(&self) -> Scalar<'c> {
        let is_possible = self.pieces.width() > 1 && self.worker.vectors.masks(self.kind.bytes());
        if is_possible { self.is_adjacent } else { Scalar::FALSE }
    }

    fn piece_masks(&self) -> Vec<Scalar<'c>> {
        self.pieces.indices(self.index).iter().map(|piece| self.worker.is_active(&self.access, piece)).collect()
    }

    /// Puts `vector` on the stack, and calls `transfer` with each active lane's address and its place there.
    fn by_lanes(&self, vector: Scalar<'c>, transfer: impl Fn(Scalar<'c>, Scalar<'c>)) -> Scalar<'c> {
        let (code, width) = (&self.worker.code, self.index.width());
        let lanes = code.local(self.kind, width);
        code.store(lanes, vector, width, "");
        code.for_each(width as u64, |lane| {
            let element = self.index.first_lane().with_term(lane, self.index.lanes().clone());
            self.worker
                .if_active(&self.access, &element, |address| transfer(address, code.element(lanes, self.kind, lane)));
        });
        lanes
    }
}

impl<'c> Worker<'_, 'c> {
    /// A condition under which `mask` is `value` in all lanes.
    fn is_all(&self, mask: Value<'c>, index: &Index<'c>, value: bool) -> Scalar<'c> {
        Survey::new(self, index, 0).is_all(mask, value).unwrap_or_else(|| {
            let lanes = self.evaluate(mask, index);
            self.code.in_all_lanes(if value { lanes } else { self.code.not(lanes) })
        })
    }

    /// A condition under which `masks` leave no lane active.
    pub fn is_idle(&self, masks: &[Value<'c>], index: &Index<'c>) -> Scalar<'c> {
        self.code.any(masks.iter().map(|&mask| self.is_all(mask, index, false)))
    }

    pub fn is_active(&self, access: &Access<'c>, index: &Index<'c>) -> Scalar<'c> {
        self.code.all(access.masks.iter().map(|&mask| self.evaluate(mask, index)))
    }

    /// Calls `transfer` with the address of one element, where its masks allow.
    pub fn if_active(&self, access: &Access<'c>, element: &Index<'c>, transfer: impl FnOnce(Scalar<'c>)) {
        self.code.when(self.is_active(access, element), || transfer(self.evaluate(access.pointer, element)));
    }

    pub fn load(&self, op: ops::Load<'c>, index: &Index<'c>) -> Scalar<'c> {
        // A broadcast of a load reads a buffer, so each lane has an element of its own.
        let (code, width, request) = (&self.code, index.width(), Request::new(self, op.operation(), index));
        let Request { kind, pieces, addresses, .. } = &request;
        request.prefetch(op.operation());
        let fallback = || self.evaluate(op.fallback(), index);
        let plain =
            || pieces.join(code, addresses.iter().map(|&address| code.load(address, *kind, pieces.width(), "")));
        let masked = || {
            let parts = izip!(addresses, request.piece_masks(), pieces.split(code, fallback()));
            pieces.join(
                code,
                parts.map(|(&address, mask, fallback)| code.load_where(address, mask, fallback, pieces.width())),
            )
        };
        let by_lanes = || {
            let lanes =
                request.by_lanes(fallback(), |address, lane| code.store(lane, code.load(address, *kind, 1, ""), 1, ""));
            code.load(lanes, *kind, width, "")
        };
        let partly = || code.choose(request.takes_masks(), width, masked, by_lanes);
        code.choose(request.is_plain(), width, plain, || match width {
            1 => fallback(),
            _ => code.choose(request.is_idle(), width, fallback, partly),
        })
    }

    /// What `compute` gives for `tiles`. Where all that they come from is padding, as after the end of a row, it works
    /// on one lane.
    pub fn sparing_padding(
        &self,
        tiles: &[Value<'c>],
        sources: &[Source<'c>],
        index: &Index<'c>,
        compute: impl Fn() -> Vec<Scalar<'c>>,
    ) -> Vec<Scalar<'c>> {
        let (code, loads) = (&self.code, self.waiting_loads(sources).collect_vec());
        let varying = sources.iter().filter(|source| index.lanes().then(&source.bits).support() != 0).count();
        if varying == 0 || varying > loads.len() || !tiles.iter().any(|&tile| self.costs.is_high(tile)) {
            return compute();
        }
        let is_padding = code.all(loads.iter().map(|load| self.is_idle(&load.masks(), index)));
        code.either(code.likely(code.not(is_padding)), &compute, || {
            for load in &loads {
                self.evaluated.get_or(code, load.result(), index, || self.evaluate(load.fallback(), index));
            }
            compute()
        })
    }

    pub fn store(&self, op: ops::Store<'c>) {
        let (tile, sources) = (op.value(), self.sources(op.value()));
        if let Some(stencil) = Stencil::of(self, op, &sources) {
            return stencil.emit();
        }
        let lanes = self.lanes(tile, &self.patterns.likely_run(op.pointer()), &sources);
        self.each_vector(tile, &lanes, |index| self.store_vector(op, index));
    }

    pub fn store_vector(&self, op: ops::Store<'c>, index: &Index<'c>) {
        let (code, request) = (&self.code, Request::new(self, op.operation(), index));
        let Request { kind, pieces, addresses, .. } = &request;
        request.prefetch(op.operation());
        code.when(code.likely(code.not(request.is_idle())), || {
            let vector = self.evaluate(op.value(), index);
            let parts = || addresses.iter().copied().zip(pieces.split(code, vector));
            let plain = || parts().for_each(|(address, part)| code.store(address, part, pieces.width(), ""));
            let masked = || {
                let parts = parts().zip(request.piece_masks());
                parts.for_each(|((address, part), mask)| code.store_where(address, mask, part, pieces.width()))
            };
            let transfer = |address, lane| code.store(address, code.load(lane, *kind, 1, ""), 1, "");
            let partly = || code.branch(request.takes_masks(), masked, || _ = request.by_lanes(vector, transfer));
            code.branch(if index.width() == 1 { Scalar::TRUE } else { request.is_plain() }, plain, partly);
        });
    }
}
