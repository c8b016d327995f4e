use super::residue::Residue;
use tilec_dialect::layout::LinearMap;

/// A tile's first element, and what setting each index bit adds to an element, in every case.
///
/// The 4x8 offsets `row * stride + column`, where 16 divides `stride`, have the steps 1, 2 and 4,
/// then an unknown multiple of 16 and one of 32. Pointers count in bytes. For a float, a step
/// says only whether it is zero.
#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    pub first: Residue,
    pub steps: Vec<Residue>,
    /// For a mask: index bits, least significant first, along which it never goes from false to true.
    pub falling: Vec<u32>,
}

impl Pattern {
    pub fn new(first: Residue, steps: impl IntoIterator<Item = Residue>) -> Self {
        Self { first, steps: steps.into_iter().collect(), falling: Vec::new() }
    }

    pub fn unknown(index_bits: usize) -> Self {
        Self::new(Residue::UNKNOWN, vec![Residue::UNKNOWN; index_bits])
    }

    /// Each element is `any`, and those that differ only in `constant` bits are equal.
    pub fn opaque(index_bits: usize, any: Residue, constant: u32) -> Self {
        let step = |bit: usize| if constant >> bit & 1 == 1 { Residue::ZERO } else { any + -any };
        Self::new(any, (0..index_bits).map(step))
    }

    /// Each index bit as a mask, with its step.
    pub fn bits(&self) -> impl Iterator<Item = (u32, Residue)> + Clone + '_ {
        self.steps.iter().enumerate().map(|(bit, &step)| (1 << bit, step))
    }

    pub fn map_steps(&self, first: Residue, step: impl Fn(u32, Residue) -> Residue) -> Self {
        Self::new(first, self.bits().map(|(bit, old)| step(bit, old)))
    }

    pub fn zip(&self, other: &Self, combine: impl Fn(Residue, Residue) -> Residue) -> Self {
        Self::new(combine(self.first, other.first), self.steps.iter().zip(&other.steps).map(|(&a, &b)| combine(a, b)))
    }

    pub fn either(&self, other: &Self) -> Self {
        self.zip(other, Residue::either)
    }

    /// The index bits that change nothing.
    pub fn constant(&self) -> u32 {
        self.bits().filter(|&(_, step)| step == Residue::ZERO).map(|(bit, _)| bit).sum()
    }

    /// What holds of every element whose index has no bit of `clear`.
    pub fn any_without(&self, clear: u32) -> Residue {
        self.bits().filter(|(bit, _)| bit & clear == 0).fold(self.first, |any, (_, step)| any.either(any + step))
    }

    pub fn any(&self) -> Residue {
        self.any_without(0)
    }

    /// The longest list of index bits that count in `unit`s, from a multiple of the whole run's length.
    pub fn aligned_run(&self, unit: u32) -> Vec<u32> {
        let with_step = |size: i64| self.bits().find(|(_, step)| step.value() == Some(size)).map(|(bit, _)| bit);
        let mut run: Vec<u32> = (0..self.steps.len()).map_while(|bit| with_step(i64::from(unit) << bit)).collect();
        while !run.is_empty() && self.any_without(run.iter().sum()).zeros() < unit.ilog2() + run.len() as u32 {
            run.pop();
        }
        run
    }

    /// The pattern of `tile_gpu.rearrange`. The bits in `shifted` can have any value.
    pub fn rearranged(&self, bits: &LinearMap, start: u32, shifted: u32) -> Self {
        let started = self.bits().filter(|(bit, _)| bit & start != 0).fold(self.first, |sum, (_, step)| sum + step);
        let first =
            self.bits().filter(|(bit, _)| bit & shifted != 0).fold(started, |any, (_, step)| any.either(any + step));
        let steps =
            bits.bases().iter().map(|&bit| bit.checked_ilog2().map_or(Residue::ZERO, |bit| self.steps[bit as usize]));
        let back = bits.reversed(self.steps.len());
        let falling = self.falling.iter().map(|&bit| back.apply(bit)).take_while(|&bit| bit != 0).collect();
        Self { falling, ..Self::new(first, steps) }
    }
}
