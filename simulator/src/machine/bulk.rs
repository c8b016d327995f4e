//! `cp.async.bulk`, with a tensor map or without. A load lands on an mbarrier, and a store when its group is waited for.

use super::{
    descriptor::{CHUNK_BYTES, swizzle},
    fault::Fault,
    flight::Flight,
    memory::Place,
    shadow::Touch,
    traffic::Traffic,
    turn::Turn,
};
use crate::{
    address::Space,
    lanes::{Mask, WARP_SIZE, lanes_of},
    program::{Bulk, BulkCopy, Ordering},
    tensor_map::{Axis, MapBytes, TensorMap},
};

pub struct BulkFlight {
    pub start: Touch,
    pub bytes: usize,
    pub writes: Flight,
    reads: Flight,
    /// Another block can overwrite it too, so its bytes are compared when the copy lands.
    map: Option<(Place, MapBytes)>,
}

/// A warp's stores.
#[derive(Default)]
pub struct BulkStores {
    committed_groups: [u64; WARP_SIZE],
    /// With their groups: those that may still read shared memory, and those that are known to have read it.
    reading: Vec<(u64, BulkFlight)>,
    writing: Vec<(u64, BulkFlight)>,
}

impl BulkStores {
    pub fn still_reading(&self) -> impl Iterator<Item = &BulkFlight> {
        self.reading.iter().map(|(_, store)| store)
    }
}

impl Turn<'_, '_> {
    pub fn run_bulk(&mut self, action: &Bulk, active: Mask) -> Result<(), Box<Fault>> {
        let mut lanes = lanes_of(active);
        match *action {
            Bulk::Copy(ref copy) => lanes.try_for_each(|lane| self.start_bulk_copy(copy, lane)),
            Bulk::Commit => {
                lanes.for_each(|lane| self.warp.stores.committed_groups[lane] += 1);
                Ok(())
            }
            Bulk::Wait { pending_groups, reads_only } => self.finish_stores(pending_groups, reads_only, active),
            Bulk::ReplaceInMap { address, ref field } => self.replace_in_map(address, field, active),
            Bulk::PublishMap { to, from } => self.publish_map(to, from),
            Bulk::AcquireMap(address) => self.acquire_map(address, active),
        }
    }

    fn start_bulk_copy(&mut self, copy: &BulkCopy, lane: usize) -> Result<(), Box<Fault>> {
        let (start, reads, writes) = (self.touch(lane, Ordering::Weak), self.new_flight(), self.new_flight());
        let mut flight = BulkFlight { start, bytes: 0, writes, reads, map: None };
        let (shared, map, corner) = match copy.rank {
            Some(rank) => {
                let place = self.map_place(1, copy.global, lane)?;
                let (_, bytes) = flight.map.insert((place, self.acquired_map(place)?));
                let refusal = |problem| Fault::of_lane(lane, format!("the tensor map has {problem}"));
                let corner = (0..rank).map(|axis| i64::from(self.operand(2 + axis)[lane] as i32));
                (
                    self.place(0, copy.shared, lane, 128)?,
                    TensorMap::new(bytes, rank).map_err(refusal)?,
                    corner.collect(),
                )
            }
            None => (self.place(0, copy.shared, lane, CHUNK_BYTES)?, self.plain_range(copy, lane)?, vec![0]),
        };
        check_corner(&map, &corner, copy.mbarrier.is_none()).map_err(|problem| Fault::of_lane(lane, problem))?;
        self.move_box(&mut flight, shared, &map, &corner, copy.mbarrier.is_some())?;
        match copy.mbarrier {
            Some(address) => self.track_load(self.place(2 + corner.len(), address, lane, 8)?, flight),
            None => {
                let stores = &mut self.warp.stores;
                stores.reading.push((stores.committed_groups[lane], flight));
                Ok(())
            }
        }
    }

    /// A copy with no map moves the whole of a tensor of bytes.
    fn plain_range(&self, copy: &BulkCopy, lane: usize) -> Result<TensorMap, Box<Fault>> {
        let (address, extent) = (self.place(1, copy.global, lane, CHUNK_BYTES)?.address, self.operand(2)[lane] as u32);
        if extent % 16 != 0 {
            return Err(Fault::of_lane(lane, format!("a bulk copy's size must be a multiple of 16, not {extent}")));
        }
        let axes = vec![Axis { extent: extent.into(), box_extent: extent.into(), stride: 1 }];
        Ok(TensorMap { address, axes, element_bytes: 1, span: CHUNK_BYTES as u64, fill: 0 })
    }

    fn move_box(
        &mut self,
        flight: &mut BulkFlight,
        shared: Place,
        map: &TensorMap,
        corner: &[i64],
        is_load: bool,
    ) -> Result<(), Box<Fault>> {
        flight.bytes = map.axes.iter().map(|axis| axis.box_extent as usize).product::<usize>() * map.element_bytes;
        let fill = std::array::from_fn(|byte| map.fill.to_le_bytes()[byte % map.element_bytes]);
        let mut traffic = Traffic::default();
        for offset in (0..flight.bytes as u64).step_by(CHUNK_BYTES) {
            let chunk = Place { address: swizzle(shared.address + offset, map.span), bytes: CHUNK_BYTES, ..shared };
            let (address, bytes) = locate(map, corner, offset);
            let (global, mut value): (_, [u8; CHUNK_BYTES]) =
                (Place { space: Space::Global, address, bytes, ..shared }, fill);
            if is_load {
                for (piece, done) in global.pieces() {
                    self.start_read(&mut flight.reads, piece, &mut value[done..])?;
                }
                self.start_write(&mut flight.writes, chunk, &value)?;
            } else {
                self.start_read(&mut flight.reads, chunk, &mut value)?;
                global
                    .pieces()
                    .try_for_each(|(piece, done)| self.start_write(&mut flight.writes, piece, &value[done..]))?;
            }
            if bytes > 0 {
                traffic.add(global);
            }
        }
        traffic.count(&mut self.device.tallies[self.pc]);
        Ok(())
    }

    /// Ends a copy's reads of its source and its map.
    pub fn land_source(&mut self, flight: &BulkFlight, landing: Touch) -> Result<(), Box<Fault>> {
        if let Some((place, bytes)) = &flight.map
            && self.peek(*place)? != bytes
        {
            let message = "a tensor map changed while a copy that uses it was in flight".to_owned();
            return Err(Fault::conflict(Touch::WHOLE_WARP.into(), message, Some(flight.start)));
        }
        self.land_reads(&flight.reads, landing);
        Ok(())
    }

    fn finish_stores(&mut self, pending_groups: u64, reads_only: bool, active: Mask) -> Result<(), Box<Fault>> {
        let mut stores = std::mem::take(&mut self.warp.stores);
        let is_due = |(group, store): &mut (u64, BulkFlight)| {
            let lane = usize::from(store.start.lane);
            active >> lane & 1 == 1 && *group < stores.committed_groups[lane].saturating_sub(pending_groups)
        };
        for (group, store) in stores.reading.extract_if(.., is_due) {
            self.land_source(&store, self.touch(store.start.lane.into(), Ordering::Weak))?;
            stores.writing.push((group, store));
        }
        if !reads_only {
            for (_, store) in stores.writing.extract_if(.., is_due) {
                self.land_writes(&store.writes, self.touch(store.start.lane.into(), Ordering::Weak));
            }
        }
        self.warp.stores = stores;
        Ok(())
    }
}

fn check_corner(map: &TensorMap, corner: &[i64], is_store: bool) -> Result<(), String> {
    let (Axis { extent, box_extent, .. }, element) = (&map.axes[0], map.element_bytes as i64);
    let (start, line) = (corner[0] * element, *extent as i64 * element);
    if start % 16 != 0 {
        Err(format!("misaligned box: it starts {start} bytes into a line, which is not a multiple of 16"))
    } else if is_store && corner.iter().any(|&coordinate| coordinate < 0) {
        Err(format!("a box cannot be stored at the negative coordinates {corner:?}"))
    } else if is_store && line % 16 != 0 && (start..start + *box_extent as i64 * element).contains(&line) {
        Err(format!("out-of-bounds store: a GPU writes 16 bytes at a time, and the tensor's lines end after {line}"))
    } else {
        Ok(())
    }
}

/// The global address of the chunk at this offset in the box, and how many of its bytes are in bounds.
fn locate(map: &TensorMap, corner: &[i64], offset: u64) -> (u64, usize) {
    let (mut rest, mut address, mut bytes) = (offset / map.element_bytes as u64, map.address, CHUNK_BYTES);
    for (index, (axis, start)) in map.axes.iter().zip(corner).enumerate() {
        let coordinate = (start + (rest % axis.box_extent) as i64) as u64;
        if coordinate >= axis.extent {
            return (0, 0);
        } else if index == 0 {
            bytes = bytes.min((axis.extent - coordinate) as usize * map.element_bytes);
        }
        address = address.wrapping_add(coordinate.wrapping_mul(axis.stride));
        rest /= axis.box_extent;
    }
    (address, bytes)
}
