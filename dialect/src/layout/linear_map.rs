/// A linear map over GF(2): the output is the XOR of the bases that the input's set bits select.
///
/// Every extent is a power of two, so an element's row-major index is just the bits of its
/// coordinates side by side. In a 4x8 tile, bits 1, 2 and 4 are the column, and 8 and 16 the row.
///
/// - Its transpose takes the element at `i` from the element at `[8, 16, 1, 2, 4](i)`.
/// - A row of 8 broadcast to 4x8 takes it from `[1, 2, 4, 0, 0](i)`: the row bits select nothing.
/// - Storing element `i` at offset `[1, 2, 4, 8 ^ 2, 16 ^ 4](i)` is a swizzle: each row keeps its
///   pairs together, but in another order, so that a column of pairs lies in four different banks.
///
/// ```
/// # use tilec_dialect::layout::LinearMap;
/// let transpose = LinearMap::new([8, 16, 1, 2, 4]);
/// let (row, column) = (5, 3);
/// assert_eq!(transpose.apply(row * 4 + column), column * 8 + row);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct LinearMap(Vec<u32>);

/// Each set bit of `mask` as a mask of its own, lowest first.
pub fn set_bits(mask: u32) -> impl DoubleEndedIterator<Item = u32> + Clone {
    (0..u32::BITS - mask.leading_zeros()).map(|position| 1 << position).filter(move |bit| mask & bit != 0)
}

impl LinearMap {
    pub fn new(bases: impl IntoIterator<Item = u32>) -> Self {
        Self(bases.into_iter().collect())
    }

    pub fn identity(bits: usize) -> Self {
        Self::onto((1 << bits) - 1)
    }

    /// Spreads the input's bits over the set bits of `mask`, in order.
    pub fn onto(mask: u32) -> Self {
        Self::new(set_bits(mask))
    }

    /// Packs those of the `bits` input bits that are in `mask` together, and drops the others.
    pub fn gathering(mask: u32, bits: usize) -> Self {
        Self::onto(mask).reversed(bits)
    }

    pub fn from_attribute(bases: &[i64]) -> Self {
        Self::new(bases.iter().map(|&basis| basis as u32))
    }

    pub fn to_attribute(&self) -> Vec<i64> {
        self.0.iter().map(|&basis| basis.into()).collect()
    }

    pub fn bases(&self) -> &[u32] {
        &self.0
    }

    pub fn input_bits(&self) -> usize {
        self.0.len()
    }

    pub fn apply(&self, input: u32) -> u32 {
        self.0.iter().enumerate().filter(|(bit, _)| input >> bit & 1 == 1).fold(0, |sum, (_, basis)| sum ^ basis)
    }

    /// The outputs for the inputs 0, 1, 2 and so on.
    pub fn outputs(&self) -> Vec<u32> {
        let mut outputs = Vec::with_capacity(1 << self.0.len());
        outputs.push(0);
        for basis in &self.0 {
            for known in 0..outputs.len() {
                outputs.push(outputs[known] ^ basis);
            }
        }
        outputs
    }

    /// First `self`, then `next`.
    pub fn then(&self, next: &Self) -> Self {
        Self::new(self.0.iter().map(|&basis| next.apply(basis)))
    }

    /// The output bits that can be set.
    pub fn support(&self) -> u32 {
        self.0.iter().fold(0, |all, basis| all | basis)
    }

    /// The input bits that change nothing.
    pub fn ignored(&self) -> u32 {
        self.0.iter().enumerate().filter(|(_, basis)| **basis == 0).fold(0, |all, (bit, _)| all | 1 << bit)
    }

    /// For a map that only moves or drops bits, the one that moves them back. Other bits map to 0.
    pub fn reversed(&self, output_bits: usize) -> Self {
        let source = |output: u32| self.0.iter().position(|&basis| basis == output).map_or(0, |bit| 1 << bit);
        Self::new((0..output_bits).map(|bit| source(1 << bit)))
    }

    /// Whether every bit of an index of `bits` bits can be set in the output.
    pub fn covers(&self, bits: usize) -> bool {
        self.support() == (1 << bits) - 1
    }

    /// The dimension of the space of outputs.
    pub fn rank(&self) -> usize {
        let mut independent: Vec<u32> = Vec::new();
        for &basis in &self.0 {
            let rest = independent.iter().fold(basis, |rest, known| rest.min(rest ^ known));
            if rest != 0 {
                independent.push(rest);
            }
        }
        independent.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outputs_follow_the_inputs_in_order() {
        assert_eq!(LinearMap::new([4, 0, 5]).outputs(), [0, 4, 0, 4, 5, 1, 5, 1]);
    }

    #[test]
    fn a_transpose_and_its_reverse_cancel() {
        let transpose = LinearMap::new([8, 16, 1, 2, 4]);
        assert_eq!(transpose.then(&transpose.reversed(5)), LinearMap::identity(5));
    }

    #[test]
    fn rank_counts_independent_bases() {
        assert_eq!(LinearMap::new([3, 5, 6, 0, 8]).rank(), 3);
    }
}
