//! Loads, stores and atomics, with their checks.

use super::{
    fault::Fault,
    order::{MOST_WARPS, Order},
    shadow::{Conflict, Past, Touch, Visit},
    traffic::Traffic,
    turn::Turn,
};
use crate::{
    address::{FIRST_OFFSET, FIRST_VARIABLE_REGION, Space, region_of},
    lanes::{self, Lanes, Mask, lanes_of},
    number::from_little_endian,
    program::{Access, Address, Ordering, Proxy, Update},
};

const WIDEST_ACCESS: usize = 32;
const ROW_BYTES: usize = 16;

/// One lane's access.
#[derive(Clone, Copy)]
pub struct Place {
    pub lane: usize,
    pub space: Space,
    pub address: u64,
    pub bytes: usize,
}

impl Place {
    #[inline(always)]
    pub fn visit(self, touch: Touch, order: &Order) -> Visit<'_> {
        Visit { address: self.address, bytes: self.bytes, touch, order }
    }

    /// Parts whose sizes are powers of two, largest first, with their offsets.
    #[inline(always)]
    pub fn pieces(self) -> impl Iterator<Item = (Self, usize)> {
        let mut done = 0;
        std::iter::from_fn(move || {
            let (offset, bytes) = (done, 1 << (self.bytes - done).checked_ilog2()?);
            done += bytes;
            Some((Self { address: self.address.wrapping_add(offset as u64), bytes, ..self }, offset))
        })
    }
}

impl Turn<'_, '_> {
    /// From the operand with this index.
    #[inline(always)]
    pub fn place(&self, operand: usize, address: Address, lane: usize, bytes: usize) -> Result<Place, Box<Fault>> {
        let (space, address) = address.resolve(self.operand(operand)[lane]);
        let place = Place { lane, space, address, bytes };
        if address & (bytes as u64 - 1) != 0 {
            return Err(Fault::of_lane(lane, format!("misaligned access to {}", self.describe(place))));
        }
        Ok(place)
    }

    /// All the memory from a place's start to the end of what holds it.
    #[inline(always)]
    fn rest_of_memory(&self, Place { lane, space, address, bytes }: Place) -> Option<&[u8]> {
        let offset = address as usize;
        match space {
            Space::Global | Space::Generic => {
                let (region, offset) = region_of(address)?;
                let (memory, start) = self.region(region)?;
                memory.get((offset as usize).wrapping_sub(start)..)
            }
            Space::Shared => self.block.shared.get(offset..).filter(|_| address >= FIRST_OFFSET),
            Space::Constant => self.program.constants.get(offset..).filter(|_| address >= FIRST_OFFSET),
            Space::Local => {
                let declared = &self.program.local_bytes;
                let is_declared = declared.get(offset..)?.get(..bytes)?.iter().all(|&declared| declared);
                self.warp.local[lane * declared.len()..][..declared.len()].get(offset..).filter(|_| is_declared)
            }
        }
    }

    /// The memory in a region, and the offset at which it starts.
    #[inline(always)]
    fn region(&self, index: usize) -> Option<(&[u8], usize)> {
        match index.checked_sub(FIRST_VARIABLE_REGION) {
            Some(variable) => self.device.globals.get(variable).map(|bytes| (&bytes[..], 0)),
            None => self.device.buffers.get(index).map(|buffer| (&*buffer.bytes, buffer.start)),
        }
    }

    /// Checks the bounds and nothing else.
    #[inline(always)]
    pub fn peek(&self, place: Place) -> Result<&[u8], Box<Fault>> {
        let bytes = self.rest_of_memory(place).and_then(|rest| rest.get(..place.bytes));
        bytes.ok_or_else(|| Fault::of_lane(place.lane, format!("out-of-bounds access to {}", self.describe(place))))
    }

    #[cold]
    pub fn describe(&self, Place { space, address, bytes, .. }: Place) -> String {
        let within = match space {
            Space::Shared => {
                let size = self.block.shared.len() as u64 - FIRST_OFFSET;
                Some((address.wrapping_sub(FIRST_OFFSET) as i64, "shared memory".to_owned(), size as usize))
            }
            Space::Global => region_of(address).and_then(|(index, offset)| {
                let (size, start) = self.region(index).map(|(memory, start)| (memory.len(), start))?;
                Some(match index.checked_sub(FIRST_VARIABLE_REGION) {
                    Some(variable) => (offset, format!("'{}'", self.program.globals[variable].name), size),
                    None => (offset - start as i64, self.device.buffers[index].name.clone(), size),
                })
            }),
            _ => None,
        };
        let bytes = if bytes == 1 { "1 byte".to_owned() } else { format!("{bytes} bytes") };
        match within {
            Some((offset, name, size)) => format!("{bytes} at offset {offset} of {name} ({size} bytes long)"),
            None => format!("{bytes} at {space} address {address:#x}"),
        }
    }

    #[inline(always)]
    pub fn touch(&self, lane: usize, ordering: Ordering) -> Touch {
        let order = &self.warp.order;
        Touch {
            pc: self.pc as u32,
            time: order.time,
            warp: order.warp,
            lane: lane as u8,
            strong: ordering != Ordering::Weak,
            proxy: Proxy::Generic,
        }
    }

    #[cold]
    fn explain(&self, place: Place, verb: &str, proxy: Proxy, conflict: Conflict) -> Box<Fault> {
        let bytes = self.describe(place);
        let (message, other) = match conflict {
            Conflict::Race(other) => {
                let who = match other.warp {
                    warp if warp == self.warp.order.warp => "another lane of this warp",
                    warp if usize::from(warp) < MOST_WARPS => "another warp",
                    _ => "a copy",
                };
                (format!("race: no barrier orders this {verb} of {bytes} with an access by {who}"), Some(other))
            }
            Conflict::InFlight(copy) => (format!("{verb} of {bytes} while a copy to there is in flight"), Some(copy)),
            Conflict::BeingRead(reader) => {
                (format!("{verb} of {bytes} while an asynchronous read of them is in flight"), Some(reader))
            }
            Conflict::Unfenced(other) => {
                let fence = if proxy == Proxy::TensorMap { "tensormap::generic.release" } else { "async" };
                (format!("no fence.proxy.{fence} orders this {verb} of {bytes} after an ordinary access"), Some(other))
            }
            Conflict::Mbarrier(init) => (format!("{verb} of {bytes}, which hold a valid mbarrier"), Some(init)),
            Conflict::Unwritten => (format!("read of unwritten memory: {bytes}"), None),
            Conflict::Stale(store) => {
                (format!("non-coherent read of {bytes}, which the block has written"), Some(store))
            }
        };
        Fault::conflict(place.lane, message, other)
    }

    /// Fills the start of `value`.
    #[inline(always)]
    pub fn read(
        &mut self,
        place: Place,
        ordering: Ordering,
        non_coherent: bool,
        value: &mut [u8],
    ) -> Result<(), Box<Fault>> {
        let past = match place.space {
            Space::Shared => Past::Written,
            Space::Global if non_coherent => Past::Unwritten,
            _ => Past::Any,
        };
        self.read_as(place, self.touch(place.lane, ordering), past, value)?;
        if matches!(ordering, Ordering::Acquire | Ordering::AcquireRelease) {
            self.synchronize_blocks(Some(place), true, false);
        }
        if ordering != Ordering::Weak
            && let Some(released) = self.block.released.get(&place.address)
        {
            self.warp.order.acquire(ordering, released);
        }
        Ok(())
    }

    #[inline(always)]
    pub fn read_as(&mut self, place: Place, touch: Touch, past: Past, value: &mut [u8]) -> Result<(), Box<Fault>> {
        value[..place.bytes].copy_from_slice(self.peek(place)?);
        if !matches!(place.space, Space::Shared | Space::Global) {
            return Ok(());
        }
        if self.device.rivals.is_some() {
            self.check_rivals(place, touch, None)?;
        }
        let visit = place.visit(touch, &self.warp.order);
        self.block.shadow.read(visit, past).map_err(|conflict| self.explain(place, "read", touch.proxy, conflict))
    }

    #[inline(always)]
    pub fn write(&mut self, place: Place, ordering: Ordering, is_copy: bool, value: &[u8]) -> Result<(), Box<Fault>> {
        self.write_as(place, self.touch(place.lane, ordering), is_copy, value)?;
        if matches!(ordering, Ordering::Release | Ordering::AcquireRelease) {
            self.synchronize_blocks(Some(place), false, true);
        }
        if ordering != Ordering::Weak
            && let Some(clock) = self.warp.order.release(ordering)
        {
            self.block.released.entry(place.address).or_default().join(&clock);
        }
        Ok(())
    }

    #[inline(always)]
    pub fn write_as(&mut self, place: Place, touch: Touch, is_copy: bool, value: &[u8]) -> Result<(), Box<Fault>> {
        self.peek(place)?;
        let value = &value[..place.bytes];
        if self.device.rivals.is_some() {
            self.check_rivals(place, touch, Some(value))?;
        }
        let memory = match (place.space, region_of(place.address)) {
            (Space::Shared, _) => &mut self.block.shared[place.address as usize..],
            (Space::Global, Some((region, offset))) => match region.checked_sub(FIRST_VARIABLE_REGION) {
                Some(variable) => &mut self.device.globals[variable][offset as usize..],
                None => {
                    let buffer = &mut self.device.buffers[region];
                    &mut buffer.bytes[offset as usize - buffer.start..]
                }
            },
            (Space::Local, _) => {
                self.warp.local_of(place.lane)[place.address as usize..][..place.bytes].copy_from_slice(value);
                return Ok(());
            }
            _ => return Err(Fault::of_lane(place.lane, "write to constant memory or to a kernel's parameter")),
        };
        let memory = &mut memory[..place.bytes];
        let visit = place.visit(touch, &self.warp.order);
        if let Err(conflict) = self.block.shadow.write(visit, memory, value, is_copy) {
            return Err(self.explain(place, "write", touch.proxy, conflict));
        }
        if place.space == Space::Global && memory != value {
            self.device.watchdog.note_progress();
        }
        memory.copy_from_slice(value);
        Ok(())
    }

    /// Runs `each` for every active lane, and counts the traffic.
    #[inline(always)]
    fn each_place(
        &mut self,
        access: &Access,
        active: Mask,
        mut each: impl FnMut(&mut Self, Place) -> Result<(), Box<Fault>>,
    ) -> Result<(), Box<Fault>> {
        let (mut traffic, bytes) = (Traffic::default(), access.element.bytes() * access.count);
        for lane in lanes_of(active) {
            let place = self.place(0, access.address, lane, bytes)?;
            traffic.add(place);
            each(self, place)?;
        }
        traffic.count(&mut self.device.tallies[self.pc]);
        Ok(())
    }

    #[inline(always)]
    fn set_results(&mut self, access: &Access, lane: usize, value: &[u8]) {
        for (&register, bytes) in self.instruction().results.iter().zip(value.chunks(access.element.bytes())) {
            let bits = from_little_endian(bytes);
            self.warp.registers[register as usize][lane] =
                if access.element.is_signed() { access.element.extend(bits) } else { bits };
        }
    }

    pub fn load(&mut self, access: &Access, active: Mask) -> Result<(), Box<Fault>> {
        let mut value = [0; WIDEST_ACCESS];
        self.each_place(access, active, |turn, place| {
            if access.unused_bytes == 0 {
                turn.read(place, access.ordering, access.non_coherent, &mut value)?;
            } else {
                turn.read_used_bytes(place, access, &mut value)?;
            }
            turn.set_results(access, place.lane, &value);
            if access.ordering != Ordering::Weak {
                turn.note_poll(place.address);
            }
            Ok(())
        })
    }

    #[inline(never)]
    fn read_used_bytes(&mut self, place: Place, access: &Access, value: &mut [u8]) -> Result<(), Box<Fault>> {
        value.fill(0xff);
        for offset in (0..place.bytes).filter(|offset| access.unused_bytes >> offset & 1 == 0) {
            let byte = Place { address: place.address + offset as u64, bytes: 1, ..place };
            self.read(byte, access.ordering, access.non_coherent, &mut value[offset..])?;
        }
        Ok(())
    }

    pub fn store(&mut self, access: &Access, active: Mask) -> Result<(), Box<Fault>> {
        let mut value = Packed::default();
        self.each_place(access, active, |turn, place| {
            (0..access.count).for_each(|index| value.set(access, index, turn.operand(1 + index)[place.lane]));
            turn.write(place, access.ordering, false, &value.0)
        })
    }

    pub fn atomic(&mut self, access: &Access, update: &Update, active: Mask) -> Result<(), Box<Fault>> {
        let (mut old, mut new) = (Packed::default(), Packed::default());
        let last_operand = self.instruction().operands.len() - 1;
        self.each_place(access, active, |turn, place| {
            turn.read(place, access.ordering, false, &mut old.0)?;
            for (index, bytes) in old.0.chunks(access.element.bytes()).take(access.count).enumerate() {
                let operands = [1 + index, last_operand.min(2)].map(|operand| turn.operand(operand)[place.lane]);
                new.set(access, index, update(place.space, from_little_endian(bytes), operands));
            }
            turn.write(place, access.ordering, false, &new.0)?;
            turn.set_results(access, place.lane, &old.0);
            if old.0[..place.bytes] == new.0[..place.bytes] {
                turn.note_poll(place.address);
            }
            Ok(())
        })
    }

    /// Lanes `8 * m` to `8 * m + 7` name the rows of matrix `m`, and four lanes share each row.
    #[inline(always)]
    fn each_row(
        &mut self,
        address: Address,
        matrices: &mut [[u8; 8 * ROW_BYTES]],
        each: impl Fn(&mut Self, Place, &mut [u8]) -> Result<(), Box<Fault>>,
    ) -> Result<(), Box<Fault>> {
        let mut traffic = Traffic::default();
        for (lane, row) in matrices.as_flattened_mut().chunks_mut(ROW_BYTES).enumerate() {
            let place = self.place(0, address, lane, ROW_BYTES)?;
            if place.space != Space::Shared {
                return Err(Fault::of_lane(lane, format!("a matrix row is {}", self.describe(place))));
            }
            traffic.add(place);
            each(self, Place { lane: Touch::WHOLE_WARP.into(), ..place }, row)?;
        }
        traffic.count(&mut self.device.tallies[self.pc]);
        Ok(())
    }

    pub fn load_matrices(&mut self, address: Address, transpose: bool) -> Result<(), Box<Fault>> {
        let results = &self.instruction().results;
        let matrices = &mut [[0; 8 * ROW_BYTES]; 4][..results.len()];
        self.each_row(address, matrices, |turn, place, row| turn.read(place, Ordering::Weak, false, row))?;
        for (&register, matrix) in results.iter().zip(matrices) {
            let values: Lanes = std::array::from_fn(|lane| from_little_endian(&matrix[4 * lane..][..4]));
            self.warp.registers[register as usize] = if transpose { lanes::transpose(&values) } else { values };
        }
        Ok(())
    }

    pub fn store_matrices(&mut self, address: Address, transpose: bool) -> Result<(), Box<Fault>> {
        let matrices = &mut [[0; 8 * ROW_BYTES]; 4][..self.instruction().operands.len() - 1];
        for (operand, matrix) in (1..).zip(&mut *matrices) {
            let values = if transpose { &lanes::transpose(self.operand(operand)) } else { self.operand(operand) };
            matrix.chunks_mut(4).zip(values).for_each(|(word, bits)| word.copy_from_slice(&bits.to_le_bytes()[..4]));
        }
        self.each_row(address, matrices, |turn, place, row| turn.write(place, Ordering::Weak, false, row))
    }
}

/// The bytes of a vector, with room to write its last element as 8 bytes.
struct Packed([u8; WIDEST_ACCESS + 8]);

impl Default for Packed {
    fn default() -> Self {
        Self([0; WIDEST_ACCESS + 8])
    }
}

impl Packed {
    /// Elements must be set in rising order.
    #[inline(always)]
    fn set(&mut self, access: &Access, index: usize, bits: u64) {
        self.0[index * access.element.bytes()..][..8].copy_from_slice(&bits.to_le_bytes());
    }
}
