//! Builds tensor maps, and checks that each has crossed to the tensor map proxy before a copy uses it.

use super::{
    descriptor::CHUNK_BYTES,
    fault::Fault,
    memory::Place,
    shadow::{Past, Touch},
    turn::Turn,
};
use crate::{
    address::Space,
    lanes::{Mask, lanes_of},
    program::{Address, Ordering, Proxy},
    tensor_map::{MAP_BYTES, MapBytes},
};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// By address: the bytes that fences last acquired, and those fences.
pub type Acquired = FxHashMap<u64, (MapBytes, Vec<Touch>)>;

fn chunks(map: Place) -> impl Iterator<Item = (Place, usize)> {
    let chunk = move |offset| (Place { address: map.address + offset as u64, bytes: CHUNK_BYTES, ..map }, offset);
    (0..MAP_BYTES).step_by(CHUNK_BYTES).map(chunk)
}

impl Turn<'_, '_> {
    pub fn map_place(&self, operand: usize, address: Address, lane: usize) -> Result<Place, Box<Fault>> {
        let place = Place { bytes: MAP_BYTES, ..self.place(operand, address, lane, 64)? };
        if !matches!(place.space, Space::Shared | Space::Global) {
            return Err(Fault::of_lane(lane, format!("a tensor map in {} memory is not simulated", place.space)));
        }
        Ok(place)
    }

    fn read_map(&mut self, map: Place, proxy: Proxy) -> Result<MapBytes, Box<Fault>> {
        let (touch, mut bytes) = (Touch { proxy, ..self.touch(map.lane, Ordering::Weak) }, [0; MAP_BYTES]);
        let past = if map.space == Space::Shared { Past::Written } else { Past::Any };
        chunks(map).try_for_each(|(chunk, offset)| self.read_as(chunk, touch, past, &mut bytes[offset..]))?;
        Ok(bytes)
    }

    fn write_map(&mut self, map: Place, bytes: &MapBytes) -> Result<(), Box<Fault>> {
        chunks(map).try_for_each(|(chunk, offset)| self.write(chunk, Ordering::Weak, false, &bytes[offset..]))
    }

    pub fn replace_in_map(&mut self, address: Address, field: &Range<usize>, active: Mask) -> Result<(), Box<Fault>> {
        lanes_of(active).try_for_each(|lane| {
            let map = self.map_place(0, address, lane)?;
            let mut bytes = self.read_map(map, Proxy::Generic)?;
            bytes[field.clone()].copy_from_slice(&self.operand(1)[lane].to_le_bytes()[..field.len()]);
            self.write_map(map, &bytes)
        })
    }

    pub fn publish_map(&mut self, to: Address, from: Address) -> Result<(), Box<Fault>> {
        let whole_warp = |place| Place { lane: Touch::WHOLE_WARP.into(), ..place };
        self.uniform(0, to.mask).and(self.uniform(1, from.mask))?;
        let (to, from) = (self.map_place(0, to, 0)?, self.map_place(1, from, 0)?);
        let bytes = self.read_map(whole_warp(from), Proxy::Generic)?;
        self.write_map(whole_warp(to), &bytes)?;
        self.warp.order.fence_proxy(Proxy::TensorMap);
        Ok(())
    }

    pub fn acquire_map(&mut self, address: Address, active: Mask) -> Result<(), Box<Fault>> {
        lanes_of(active).try_for_each(|lane| {
            let map = self.map_place(0, address, lane)?;
            if map.space != Space::Global {
                return Err(Fault::of_lane(lane, "a copy's tensor map must be in global memory"));
            }
            let (bytes, fence) = (self.read_map(map, Proxy::TensorMap)?, self.touch(lane, Ordering::Weak));
            let (known, fences) = self.block.acquired_maps.entry(map.address).or_insert((bytes, Vec::new()));
            // A thread's first fence orders all that its later ones would.
            if std::mem::replace(known, bytes) != bytes {
                fences.clear();
            }
            if !fences.iter().any(|earlier| (earlier.warp, earlier.lane) == (fence.warp, fence.lane)) {
                fences.push(fence);
            }
            Ok(())
        })
    }

    /// What a copy sees of a map.
    pub fn acquired_map(&self, map: Place) -> Result<MapBytes, Box<Fault>> {
        let current = self.peek(map)?;
        let is_seen = |fences: &[Touch]| fences.iter().any(|&fence| self.warp.order.follows(fence, map.lane as u8));
        match self.block.acquired_maps.get(&map.address) {
            Some((bytes, fences)) if bytes == current && is_seen(fences) => Ok(*bytes),
            _ => Err(Fault::of_lane(
                map.lane,
                format!(
                    "no fence.proxy.tensormap::generic.acquire lies between this copy and the last write to its map, {}",
                    self.describe(map)
                ),
            )),
        }
    }
}
