//! The scales of a block-scaled `mma`.
//!
//! Each line of A and B is cut along K into 1, 2 or 4 runs, and neighbouring bytes of one lane's register scale them.
//! Of the lanes `4 * g` to `4 * g + 3`, a pair holds rows `g` and `g + 8` of A, and one holds column `g` of B.

use super::decoder::{Decoder, Problem};
use crate::{
    lanes::Lanes,
    number::{Format, Type},
    product::Lines,
};

#[derive(Clone, Copy)]
pub struct Scales {
    format: Format,
    runs: usize,
}

impl Scales {
    /// Takes the modifiers. `None` if the kind has no scales.
    pub fn of(decoder: &mut Decoder, kind: Option<&str>) -> Result<Option<Self>, Problem> {
        let Some(kind) = kind.and_then(|kind| kind.strip_prefix("kind::mx")) else { return Ok(None) };
        decoder.require(&["block_scale"])?;
        let size = decoder.modifier(|word| word.strip_prefix("scale_vec::"));
        let (format, runs) = match (kind, size, decoder.require(&["ue8m0", "ue4m3"])?) {
            ("f8f6f4", None | Some("1X"), "ue8m0") => (Format::UE8M0, 1),
            ("f4", None | Some("2X"), "ue8m0") | ("f4nvf4", Some("2X"), "ue8m0") => (Format::UE8M0, 2),
            ("f4nvf4", Some("4X"), "ue8m0") => (Format::UE8M0, 4),
            ("f4nvf4", Some("4X"), _) => (Format::E4M3, 4),
            _ => return Err(Problem::Unknown),
        };
        Ok(Some(Self { format, runs }))
    }

    /// For A and then B: the register, the first byte in it, and which pair or lane of each four.
    pub fn take_operands(decoder: &mut Decoder) -> Result<(), Problem> {
        (0..2).try_for_each(|_| decoder.source(Type::U32).and_then(|()| decoder.sources(Type::unsigned(16), 2)))
    }

    /// What the ISA leaves undefined, a selector out of range or a scale with a sign, gives NaNs.
    pub fn apply<const DEPTH: usize>(self, operands: &[&Lanes], slabs: &mut [Lines<DEPTH>]) {
        let [first_byte, holder] = [1, 2].map(|index| operands[index][0] as u16 as usize);
        let first_lane = holder * slabs.len();
        let is_defined = first_byte < 4 && first_byte % self.runs == 0 && first_lane < 4;
        for (lane, lines) in (first_lane..).zip(slabs) {
            for (byte, run) in (first_byte..).zip(lines.chunks_exact_mut(DEPTH / self.runs)) {
                for line in 0..8 {
                    let scale = is_defined.then(|| self.format.decode(operands[0][4 * line + lane] >> (8 * byte)));
                    let scale = scale.filter(|scale| scale.is_sign_positive()).unwrap_or(f64::NAN);
                    run.iter_mut().for_each(|step| step[line] *= scale);
                }
            }
        }
    }
}
