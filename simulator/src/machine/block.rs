use super::{
    Device, barriers::Barriers, fault::Fault, maps::Acquired, mbarriers::Mbarriers, order::Clock, products::Started,
    shadow::Shadow, turn::Turn, warp::Warp,
};
use crate::{Report, lanes::WARP_SIZE, program::Program};
use rustc_hash::FxHashMap;

pub struct Block {
    warps: Vec<Warp>,
    common: Common,
    /// The watchdog's count of progress when a warp last spun.
    pub spun_at: Option<u64>,
}

/// What a block's warps share.
#[derive(Default)]
pub struct Common {
    pub index: [u32; 3],
    /// Indexed by address.
    pub shared: Vec<u8>,
    pub shadow: Shadow,
    pub barriers: Barriers,
    /// By address: what a load that acquires from there learns.
    pub released: FxHashMap<u64, Clock>,
    pub started_products: Started,
    pub mbarriers: Mbarriers,
    pub acquired_maps: Acquired,
}

impl Block {
    pub fn new(device: &Device, index: [u32; 3]) -> Self {
        let warp_count = (device.launch.block.iter().product::<u32>() as usize).div_ceil(WARP_SIZE);
        let shared = vec![0xff; device.program.dynamic_shared_start() as usize + device.launch.dynamic_shared_bytes];
        Self {
            warps: (0..warp_count).map(|warp| Warp::new(device, index, warp)).collect(),
            common: Common { index, shared, ..Common::default() },
            spun_at: None,
        }
    }

    pub fn is_finished(&self) -> bool {
        self.warps.iter().all(|warp| warp.live == 0)
    }

    /// For a block whose warps have all exited.
    pub fn check_end(&self, program: &Program) -> Result<(), Report> {
        let lone = self.common.started_products.values().map(|start| start.first);
        let stores = self.warps.iter().flat_map(|warp| warp.stores.still_reading());
        let copies = self.common.mbarriers.loads_in_flight().chain(stores).map(|copy| copy.start);
        let problems = (lone.map(|touch| (touch, "not all four warps of the warpgroup ran this wgmma")))
            .chain(copies.map(|touch| (touch, "the block ends while this copy still uses its shared memory")));
        problems.min_by_key(|(touch, _)| touch.pc).map_or(Ok(()), |(touch, message)| {
            let fault = Fault::of_lane(touch.lane.into(), message);
            Err(fault.report(program, touch.pc as usize, self.common.index, touch.warp.into()))
        })
    }

    /// Gives each warp that can run one turn, of a random length.
    pub fn run_round(&mut self, device: &mut Device) -> Result<(), Report> {
        let can_run = |warp: &Warp| warp.live != 0 && warp.blocked_at.is_none();
        let mut runnable: Vec<_> = (0..self.warps.len()).filter(|&index| can_run(&self.warps[index])).collect();
        if runnable.is_empty() {
            return Err(self.deadlock(device.program, "no barrier that a warp waits at can complete"));
        }
        device.random.shuffle(&mut runnable);
        for index in runnable {
            let most = 1 << device.random.u32(1..12);
            let length = device.random.u32(1..=most);
            if Turn::new(device, &mut self.common, &mut self.warps[index]).run(length)? {
                self.spun_at = Some(device.watchdog.progress());
            }
            self.common.barriers.release(device.program, &mut self.warps, &mut device.tallies);
        }
        Ok(())
    }

    pub fn deadlock(&self, program: &Program, reason: &str) -> Report {
        let ([x, y, z], mut lines, mut first_place) = (self.common.index, String::new(), None);
        for (index, warp) in self.warps.iter().enumerate() {
            let Some(pc) = warp.blocked_at.or(warp.paths.all().next().map(|path| path.pc)) else { continue };
            let (place, text) = (program.place_of(pc), program.text_of(pc));
            lines += &format!("\n  warp {index} of block ({x}, {y}, {z}) is at {place}: {text}");
            first_place.get_or_insert(place);
        }
        Report(format!("{}: deadlock: {reason}{lines}", first_place.unwrap_or_default()))
    }
}
