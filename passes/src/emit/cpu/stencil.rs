//! A store that is computed from shifted loads of one array. Several rows go at once, and share what they load.

use super::{index::Index, nest::Source, plane::Survey, worker::Worker};
use crate::{
    analysis::Guess,
    emit::code::{Order, Scalar},
};
use itertools::{Itertools, chain, izip};
use rustc_hash::FxHashMap;
use tilec_dialect::{
    ir::prelude::*,
    layout::{LinearMap, set_bits},
    tile_gpu::{Access, Shaped, ops},
};

const ROW_BITS: usize = 3;
/// Loads that are further apart have nothing to share.
const MAX_ROWS_APART: i64 = 8;
const MAX_BYTES_APART: u64 = 256;

/// An access whose addresses are those of the access `anchor`, moved by some rows and bytes.
struct Tap<'c> {
    op: OpRef<'c>,
    access: Access<'c>,
    anchor: usize,
    rows: i64,
    bytes: i64,
}

pub struct Stencil<'a, 'c> {
    worker: &'a Worker<'a, 'c>,
    store: ops::Store<'c>,
    /// The loads, then the store.
    taps: Vec<Tap<'c>>,
    columns: Vec<u32>,
    rows: Vec<u32>,
}

impl<'a, 'c> Stencil<'a, 'c> {
    /// `None` if no two loads seem to overlap.
    pub fn of(worker: &'a Worker<'a, 'c>, store: ops::Store<'c>, sources: &[Source<'c>]) -> Option<Self> {
        let (tile, columns) = (Shaped::of(store.value()), worker.patterns.likely_run(store.pointer()));
        let above: u32 = LinearMap::identity(tile.index_bits()).support() ^ columns.iter().sum::<u32>();
        let rows = (0..tile.shape.len()).rev().map(|axis| tile.axis_mask(axis) & above).find(|&bits| bits != 0);
        let rows = set_bits(rows.unwrap_or(0)).collect_vec();

        let (mut guess, mut taps) = (Guess::default(), Vec::<Tap>::new());
        for op in chain(worker.waiting_loads(sources).map(|load| load.operation()), [store.operation()]) {
            let access = Access::of(op).filter(|access| worker.patterns.likely_run(access.pointer) == columns)?;
            let start = guess.element(access.pointer, 0);
            let row_step = guess.element(access.pointer, rows.first().copied().unwrap_or(0)).wrapping_sub(start);
            let near = taps.iter().enumerate().filter(|(position, tap)| tap.anchor == *position && !access.writes);
            let shifts = near.cartesian_product((0..=MAX_ROWS_APART).flat_map(|rows| [rows, -rows])).map(
                |((anchor, tap), rows)| {
                    let apart = start.wrapping_sub(guess.element(tap.access.pointer, 0));
                    (anchor, rows, apart.wrapping_sub(row_step.wrapping_mul(rows)))
                },
            );
            let nearest =
                shifts.filter(|shift| shift.2.unsigned_abs() <= MAX_BYTES_APART).min_by_key(|shift| shift.2.abs());
            let (anchor, rows, bytes) = nearest.unwrap_or((taps.len(), 0, 0));
            taps.push(Tap { op, access, anchor, rows, bytes });
        }
        let shares = taps.iter().enumerate().any(|(position, tap)| tap.anchor != position);
        (shares && !columns.is_empty()).then_some(Self { worker, store, taps, columns, rows })
    }

    pub fn emit(&self) {
        let (worker, code, tile) = (self.worker, &self.worker.code, Shaped::of(self.store.value()));
        let column_bits = worker.vectors.patch_column_bits(tile.element().bytes().max(4));
        let (lanes, steps) = self.columns.split_at(column_bits.min(self.columns.len()));
        let (together, groups) = self.rows.split_at(ROW_BITS.min(self.rows.len()));
        let map = |parts: &[&[u32]]| LinearMap::new(parts.concat());
        let whole = map(&[&self.columns, &self.rows]);
        worker.each(tile, !whole.support(), Index::default(), &mut |corner| {
            let (origins, is_regular) = self.survey(&corner.with_lanes(whole.clone()));
            code.for_each(1 << groups.len(), |group| {
                code.for_each(1 << steps.len(), |step| {
                    let first = corner.clone().with_term(group, map(&[groups])).with_term(step, map(&[steps]));
                    let row = |row| first.with_lanes(map(&[lanes])).with_term(row, map(&[together]));
                    let place = [code.times(step, 1 << lanes.len()), code.times(group, 1 << together.len())];
                    let is_inside = self.is_unmasked(&first.with_lanes(map(&[lanes, together])), together.len());
                    let rows = (0..1 << together.len()).map(|number| row(group.like(number)));
                    code.branch(
                        code.likely(code.and(is_regular, is_inside)),
                        || self.patch(&origins, place, rows),
                        || code.for_each(1 << together.len(), |number| worker.store_vector(self.store, &row(number))),
                    );
                })
            });
        });
    }

    /// Each tap's first address and the bytes between its rows, and whether the taps are as was guessed.
    fn survey(&self, whole: &Index<'c>) -> (Vec<[Scalar<'c>; 2]>, Scalar<'c>) {
        let (code, mut survey) = (&self.worker.code, Survey::new(self.worker, whole, self.rows.len()));
        let Some(planes) = self.taps.iter().map(|tap| survey.plane(tap.access.pointer)).collect::<Option<Vec<_>>>()
        else {
            return (Vec::new(), Scalar::FALSE);
        };
        let conditions = izip!(&self.taps, &planes).flat_map(|(tap, plane)| {
            let (anchor, equal) = (planes[tap.anchor], |a, b| code.compare(Order::Equal, a, b));
            let start = code.add(anchor.first, code.times(anchor.steps[1], tap.rows as u64)).plus(tap.bytes as u64);
            let is_dense = code.equals(plane.steps[0], self.worker.kind(tap.access.data).bytes().into());
            [plane.holds, is_dense, equal(plane.first, start), equal(plane.steps[1], anchor.steps[1])]
        });
        (planes.iter().map(|plane| [plane.first, plane.steps[1]]).collect(), code.all(conditions))
    }

    fn is_unmasked(&self, patch: &Index<'c>, row_bits: usize) -> Scalar<'c> {
        let mut survey = Survey::new(self.worker, patch, row_bits);
        let masks = self.taps.iter().flat_map(|tap| &tap.access.masks).unique_by(|mask| mask.id());
        self.worker.code.all(masks.map(|&mask| survey.is_all(mask, true).unwrap_or(Scalar::FALSE)))
    }

    /// The vectors `rows`, from a column and a row of the tile on, with no test between them.
    fn patch(
        &self,
        origins: &[[Scalar<'c>; 2]],
        [column, first_row]: [Scalar<'c>; 2],
        rows: impl Iterator<Item = Index<'c>>,
    ) {
        let (worker, code, mut loaded) = (self.worker, &self.worker.code, FxHashMap::default());
        for (index, row) in rows.zip(0..) {
            for (position, tap) in self.taps.iter().enumerate() {
                let ([origin, row_step], kind, width) =
                    (origins[tap.anchor], worker.kind(tap.access.data), index.width());
                let row_start = code.add(origin, code.multiply(first_row.plus((row + tap.rows) as u64), row_step));
                let address = code.element(row_start, kind, column).plus(tap.bytes as u64);
                if tap.anchor == position {
                    worker.prefetch(tap.op, address, kind.bytes() * width as u32);
                }
                if tap.access.writes {
                    code.store(address, worker.evaluate(tap.access.data, &index), width, "");
                } else {
                    let vector = *loaded.entry((address, kind)).or_insert_with(|| code.load(address, kind, width, ""));
                    worker.evaluated.get_or(code, tap.access.data, &index, || vector);
                }
            }
        }
    }
}
