use super::{LinearMap, set_bits};

/// The low bits of a thread's number, which select its lane in the warp.
pub const LANE_BITS: usize = 5;

/// How a tile is spread over a block's threads.
///
/// Each bit of the thread's number selects one bit of the element index, or none, and then the
/// threads that differ in it hold copies. The remaining index bits, in order, select the register.
/// Renaming registers is free, so two layouts that need no data movement are equal.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    pub index_bits: usize,
    pub threads: LinearMap,
}

impl Layout {
    pub fn new(index_bits: usize, threads: impl IntoIterator<Item = u32>) -> Self {
        Self { index_bits, threads: LinearMap::new(threads) }
    }

    /// Every thread holds the whole tile.
    pub fn replicated(index_bits: usize, thread_bits: usize) -> Self {
        Self::new(index_bits, vec![0; thread_bits])
    }

    pub fn lanes(&self) -> &[u32] {
        &self.threads.bases()[..LANE_BITS]
    }

    pub fn warps(&self) -> &[u32] {
        &self.threads.bases()[LANE_BITS..]
    }

    pub fn index_mask(&self) -> u32 {
        (1 << self.index_bits) - 1
    }

    pub fn register_mask(&self) -> u32 {
        self.index_mask() & !self.threads.support()
    }

    pub fn lane_mask(&self) -> u32 {
        self.threads.support() & !self.warp_mask()
    }

    pub fn warp_mask(&self) -> u32 {
        self.warps().iter().fold(0, |all, basis| all | basis)
    }

    pub fn register_count(&self) -> usize {
        1 << self.register_mask().count_ones()
    }

    /// The index of the element that thread 0 holds in each register.
    pub fn register_indices(&self) -> Vec<u32> {
        LinearMap::onto(self.register_mask()).outputs()
    }

    /// From an element's index to its register.
    pub fn to_register(&self) -> LinearMap {
        LinearMap::gathering(self.register_mask(), self.index_bits)
    }

    /// From an element's index to the first thread that holds it.
    pub fn to_thread(&self) -> LinearMap {
        self.threads.reversed(self.index_bits)
    }

    /// The layout in which each thread holds element `map(i)` wherever it holds `i` in this one.
    pub fn mapped(&self, map: &LinearMap, index_bits: usize) -> Self {
        Self { index_bits, threads: self.threads.then(map) }
    }

    /// The layout of a tile whose index lacks the bits `dropped`.
    pub fn without(&self, dropped: u32) -> Self {
        self.mapped(&LinearMap::gathering(!dropped, self.index_bits), self.index_bits - dropped.count_ones() as usize)
    }

    /// Gives threads that hold copies a share of the register bits in `allowed`, lowest first.
    pub fn filled(&self, allowed: u32) -> Self {
        let mut spare = set_bits(self.register_mask() & allowed);
        let threads =
            self.threads.bases().iter().map(|&basis| if basis == 0 { spare.next().unwrap_or(0) } else { basis });
        Self::new(self.index_bits, threads)
    }

    /// How many of the leading `bits` select registers.
    pub fn leading_registers(&self, bits: &[u32]) -> usize {
        bits.iter().take_while(|&&bit| bit & self.register_mask() != 0).count()
    }
}
