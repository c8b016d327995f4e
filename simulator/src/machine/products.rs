//! `wgmma`. Each warp computes its own 16 rows, and holds its registers and operands until it waits for them.

use super::{
    claims::{Claim, Role},
    descriptor::{CHUNK_BYTES, Descriptor},
    fault::Fault,
    flight::Flight,
    memory::Place,
    shadow::Touch,
    turn::Turn,
};
use crate::{
    address::Space,
    lanes::{Lanes, WARP_SIZE},
    number::{Type, from_little_endian},
    product::{COLUMNS, Lines, registers_for, value_of},
    program::{Action, Major, Ordering, Program, Register, Warpgroup, WideProduct},
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::VecDeque;

const GROUP_WARPS: usize = 4;
const WHOLE_WARP: usize = Touch::WHOLE_WARP as usize;

#[derive(Default)]
pub struct Products {
    /// For each register. Empty if the program has no `wgmma`.
    pub claims: Vec<Claim>,
    pub fences: u64,
    pub committed_groups: u64,
    pub completed_groups: u64,
    started: u64,
    /// With their groups, oldest first.
    in_flight: VecDeque<(u64, Flight)>,
}

/// By warpgroup and number: each `wgmma` that some but not all of the four warps have started.
pub type Started = FxHashMap<(usize, u64), Start>;

pub struct Start {
    pub first: Touch,
    descriptors: [u64; 2],
    warps: usize,
}

impl Products {
    pub fn new(program: &Program) -> Self {
        let is_used = program.code.iter().any(|instruction| matches!(instruction.action, Action::Warpgroup(_)));
        Self { claims: vec![Claim::default(); if is_used { program.register_count } else { 0 }], ..Self::default() }
    }
}

impl Turn<'_, '_> {
    pub fn run_warpgroup(&mut self, action: &Warpgroup) -> Result<(), Box<Fault>> {
        let products = &mut self.warp.products;
        match action {
            Warpgroup::Fence => products.fences += 1,
            Warpgroup::Commit => products.committed_groups += 1,
            &Warpgroup::Wait { pending_groups } => {
                let last = products.completed_groups.max(products.committed_groups.saturating_sub(pending_groups));
                products.completed_groups = last;
                while let Some((_, flight)) = self.warp.products.in_flight.pop_front_if(|(group, _)| *group <= last) {
                    self.land_reads(&flight, self.touch(WHOLE_WARP, Ordering::Weak));
                }
            }
            Warpgroup::Multiply(wide) => match wide.product.depth {
                8 => self.multiply::<8>(wide)?,
                16 => self.multiply::<16>(wide)?,
                _ => self.multiply::<32>(wide)?,
            },
        }
        Ok(())
    }

    fn multiply<const DEPTH: usize>(&mut self, wide: &WideProduct) -> Result<(), Box<Fault>> {
        let (instruction, product) = (self.instruction(), &wide.product);
        let a_count = instruction.operands.len() - 2;
        let a_registers = if wide.a.is_none() { &instruction.operands[..a_count] } else { &[] };
        let descriptors =
            [if wide.a.is_some() { self.uniform(0, u64::MAX)? } else { 0 }, self.uniform(a_count, u64::MAX)?];
        let adds = self.uniform(a_count + 1, 1)? == 1;
        self.join_warpgroup(descriptors)?;
        self.claim(a_registers, Role::OperandA)?;
        self.claim(&instruction.results, Role::Accumulator)?;

        let mut flight = self.new_flight();
        let mut a = product.unpack_a::<DEPTH>(&self.registers(a_registers));
        if let Some(major) = wide.a {
            let descriptor = Descriptor::new(descriptors[0]).map_err(Fault::of_warp)?;
            let first_row = usize::from(self.warp.order.warp) % GROUP_WARPS * product.rows;
            for (slab, lines) in a.iter_mut().enumerate() {
                *lines = self.read_lines(&mut flight, &descriptor, major, product.a, first_row + 8 * slab)?;
            }
        }
        if wide.negate {
            a.as_flattened_mut().as_flattened_mut().iter_mut().for_each(|value| *value = -*value);
        }
        let descriptor = Descriptor::new(descriptors[1]).map_err(Fault::of_warp)?;
        let each = registers_for(product.d, product.rows * COLUMNS);
        for (first_column, sums) in (0..wide.columns).step_by(COLUMNS).zip(instruction.results.chunks(each)) {
            let b = self.read_lines(&mut flight, &descriptor, wide.b, product.b, first_column)?;
            let mut results = [[0; WARP_SIZE]; 4];
            product.run(&a, &b, &self.registers(if adds { sums } else { &[] }), &mut results);
            sums.iter().zip(results).for_each(|(&register, values)| self.warp.registers[register as usize] = values);
        }
        let products = &mut self.warp.products;
        products.in_flight.push_back((products.committed_groups + 1, flight));
        Ok(())
    }

    fn registers(&self, names: &[Register]) -> SmallVec<[&Lanes; 4]> {
        names.iter().map(|&register| &self.warp.registers[register as usize]).collect()
    }

    fn join_warpgroup(&mut self, descriptors: [u64; 2]) -> Result<(), Box<Fault>> {
        let first = self.touch(WHOLE_WARP, Ordering::Weak);
        self.warp.products.started += 1;
        let key = (usize::from(first.warp) / GROUP_WARPS, self.warp.products.started);
        let start = self.block.started_products.entry(key).or_insert(Start { first, descriptors, warps: 0 });
        if (start.first.pc, start.descriptors) != (first.pc, descriptors) {
            let message = "the warps of a warpgroup differ in a wgmma or its descriptors".to_owned();
            return Err(Fault::conflict(WHOLE_WARP, message, Some(start.first)));
        }
        start.warps += 1;
        if start.warps == GROUP_WARPS {
            self.block.started_products.remove(&key);
        }
        Ok(())
    }

    /// Eight rows of A or columns of B, from `first` on.
    fn read_lines<const DEPTH: usize>(
        &mut self,
        flight: &mut Flight,
        descriptor: &Descriptor,
        major: Major,
        element: Type,
        first: usize,
    ) -> Result<Lines<DEPTH>, Box<Fault>> {
        // A line along K is always two chunks long.
        let (bytes, per_chunk) = (2 * CHUNK_BYTES / DEPTH, DEPTH / 2);
        let (mut lines, mut chunk) = ([[0.0; 8]; DEPTH], [0; CHUNK_BYTES]);
        for index in 0..16 {
            let address = match major {
                Major::K => descriptor.address(major, first + index / 2, index % 2 * CHUNK_BYTES),
                Major::Mn => descriptor.address(major, index, first * bytes),
            };
            let place = Place { lane: WHOLE_WARP, space: Space::Shared, address, bytes: CHUNK_BYTES };
            self.start_read(flight, place, &mut chunk)?;
            for (offset, bits) in chunk.chunks_exact(bytes).enumerate() {
                let (k, line) =
                    if major == Major::K { (index % 2 * per_chunk + offset, index / 2) } else { (index, offset) };
                lines[k][line] = value_of(element, from_little_endian(bits));
            }
        }
        Ok(lines)
    }
}
