use super::{
    Device,
    bulk::BulkStores,
    coordinates,
    copies::Copies,
    order::Order,
    paths::{Path, Paths, State},
    products::Products,
};
use crate::{
    lanes::{Lanes, Mask, WARP_SIZE},
    program::{MULTIPROCESSORS, Preset, Special},
};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

/// What registers and memory hold before they are written. As a float of any width it is a NaN.
pub const GARBAGE: u64 = 0xfffb_fffb_fffb_fffb;

pub struct Warp {
    pub registers: Vec<Lanes>,
    /// Each lane's local memory, one after another.
    pub local: Vec<u8>,
    /// The lanes that have not exited.
    pub live: Mask,
    pub paths: Paths,
    /// The barrier instruction that it waits at.
    pub blocked_at: Option<usize>,
    pub order: Order,
    pub copies: Copies,
    pub stores: BulkStores,
    pub products: Products,
    /// Digests of the polls in this trip of a loop and in the last. Equal ones mean that the warp spins.
    pub polls: [u64; 2],
}

impl Warp {
    pub fn new(device: &Device, block: [u32; 3], index: usize) -> Self {
        let (program, launch) = (device.program, device.launch);
        let threads = launch.block.iter().product::<u32>() as usize;
        let live = Mask::MAX >> (WARP_SIZE - WARP_SIZE.min(threads - index * WARP_SIZE));
        let special = |special, lane: usize| match special {
            Special::Thread(axis) => coordinates((index * WARP_SIZE + lane) as u64, launch.block)[axis],
            Special::BlockExtent(axis) => launch.block[axis],
            Special::Block(axis) => block[axis],
            Special::GridExtent(axis) => launch.grid[axis],
            Special::Lane => lane as u32,
            Special::Warp => index as u32,
            // A block can move while it runs, so its warps need not agree.
            Special::Multiprocessor => (FxBuildHasher.hash_one((launch.seed, block, index)) % MULTIPROCESSORS) as u32,
            Special::LaneMask([below, equal, above]) => {
                u32::from(below) * ((1 << lane) - 1) + u32::from(equal) * (1 << lane) + u32::from(above) * (!1 << lane)
            }
            Special::DynamicSharedBytes => launch.dynamic_shared_bytes as u32,
        };
        let mut registers = vec![[GARBAGE; WARP_SIZE]; program.register_count];
        for &(register, preset) in &program.presets {
            registers[register as usize] = match preset {
                Preset::Constant(bits) => [bits; WARP_SIZE],
                Preset::DynamicShared(offset) => [program.dynamic_shared_start().wrapping_add(offset); WARP_SIZE],
                Preset::Special(register) => std::array::from_fn(|lane| special(register, lane).into()),
            };
        }
        let mut paths = Paths::default();
        paths.park(Path { pc: 0, lanes: live }, State::Ready);
        let local = vec![0xff; WARP_SIZE * program.local_bytes.len()];
        let (order, products) = (Order::new(index), Products::new(program));
        let (copies, stores) = Default::default();
        Self { registers, local, live, paths, blocked_at: None, order, copies, stores, products, polls: [0; 2] }
    }

    pub fn local_of(&mut self, lane: usize) -> &mut [u8] {
        let bytes = self.local.len() / WARP_SIZE;
        &mut self.local[lane * bytes..][..bytes]
    }
}
