//! Floating-point encodings. An `f64` holds every value of each exactly.

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    E2M1,
    E2M3,
    E3M2,
    /// Powers of two, with no sign and no zero.
    UE8M0,
    E4M3,
    E5M2,
    F16,
    BF16,
    /// In the upper 19 bits of 32.
    TF32,
    F32,
    F64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Rounding {
    Nearest,
    NearestAway,
    Zero,
    Down,
    Up,
}

impl Format {
    /// The bits of the exponent, of the fraction, and unused below those.
    #[inline(always)]
    fn fields(self) -> (u32, u32, u32) {
        match self {
            Self::E2M1 => (2, 1, 0),
            Self::E2M3 => (2, 3, 0),
            Self::E3M2 => (3, 2, 0),
            Self::UE8M0 => (8, 0, 0),
            Self::E4M3 => (4, 3, 0),
            Self::E5M2 => (5, 2, 0),
            Self::F16 => (5, 10, 0),
            Self::BF16 => (8, 7, 0),
            Self::TF32 => (8, 10, 13),
            Self::F32 => (8, 23, 0),
            Self::F64 => (11, 52, 0),
        }
    }

    #[inline(always)]
    fn bias(self) -> i32 {
        (1 << (self.fields().0 - 1)) - 1
    }

    #[inline(always)]
    pub fn sign(self) -> u64 {
        let (exponent, fraction, unused) = self.fields();
        1 << (exponent + fraction + unused)
    }

    /// The first magnitude that is not finite. E4M3 has no infinity, so there it is NaN, and narrower formats have
    /// neither.
    #[inline(always)]
    fn overflow(self) -> u64 {
        let (exponent, fraction, unused) = self.fields();
        match self {
            Self::E2M1 | Self::E2M3 | Self::E3M2 => self.sign(),
            Self::E4M3 => 0x7f,
            _ => ((1 << exponent) - 1) << (fraction + unused),
        }
    }

    /// What GPUs produce for one. In a format that has none, that is the largest value.
    pub fn nan(self) -> u64 {
        (self.sign() - 1) >> self.fields().2 << self.fields().2
    }

    pub fn largest(self) -> f64 {
        self.decode(self.overflow() - 1)
    }

    pub fn is_subnormal(self, bits: u64) -> bool {
        let (_, fraction, unused) = self.fields();
        (1..1 << (fraction + unused)).contains(&(bits & (self.sign() - 1)))
    }

    pub fn flush(self, bits: u64) -> u64 {
        if self.is_subnormal(bits) { bits & self.sign() } else { bits }
    }

    #[inline(always)]
    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Self::F64 => f64::from_bits(bits),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::TF32 => f32::from_bits(bits as u32 & !0x1fff).into(),
            Self::BF16 => f32::from_bits((bits as u32) << 16).into(),
            Self::F16 => Self::F16.decode_narrow(bits),
            Self::UE8M0 if bits as u8 == u8::MAX => f64::NAN,
            Self::UE8M0 => 2f64.powi(i32::from(bits as u8) - self.bias()),
            _ => self.decode_narrow(bits),
        }
    }

    #[inline(always)]
    fn decode_narrow(self, bits: u64) -> f64 {
        let magnitude = bits & (self.sign() - 1);
        let value = if magnitude < self.overflow() {
            let rebias = f64::from_bits(((2046 - self.bias()) as u64) << 52);
            f64::from_bits(magnitude << (52 - self.fields().1)) * rebias
        } else if magnitude == self.overflow() && self != Self::E4M3 {
            f64::INFINITY
        } else {
            f64::NAN
        };
        f64::from_bits(value.to_bits() | u64::from(bits & self.sign() != 0) << 63)
    }

    #[inline(always)]
    pub fn encode(self, value: f64, rounding: Rounding) -> u64 {
        match self {
            Self::F64 => value.to_bits(),
            _ if value.is_nan() => self.nan(),
            Self::UE8M0 => {
                let is_raised = rounding == Rounding::Up && value.to_bits() << 12 != 0;
                let exponent = (value.abs().to_bits() >> 52) as i32 - 1023 + i32::from(is_raised);
                (exponent + self.bias()).clamp(0, u8::MAX.into()) as u64
            }
            Self::F32 if rounding == Rounding::Nearest => (value as f32).to_bits().into(),
            _ if value.is_infinite() => self.overflow() | if value < 0.0 { self.sign() } else { 0 },
            _ => {
                let (exponent, fraction) = ((value.to_bits() >> 52 & 0x7ff) as i32, value.to_bits() & ((1 << 52) - 1));
                let significand = fraction | u64::from(exponent != 0) << 52;
                self.round(value.is_sign_negative(), significand, exponent.max(1) - 1075, rounding)
            }
        }
    }

    /// Encodes `significand * 2^scale`.
    pub fn round(self, negative: bool, significand: u64, scale: i32, rounding: Rounding) -> u64 {
        const HALF: u64 = 1 << 63;
        let (_, fraction_bits, unused) = self.fields();
        let sign = if negative { self.sign() } else { 0 };
        let Some(top_bit) = significand.checked_ilog2() else { return sign };
        let exponent = (scale + top_bit as i32).max(1 - self.bias());
        let (kept, dropped) = match exponent - fraction_bits as i32 - scale {
            shift @ ..=0 => (significand << -shift, 0),
            shift @ 1..64 => (significand >> shift, significand << (64 - shift)),
            64 => (0, significand),
            _ => (0, 1),
        };
        let toward_zero = match rounding {
            Rounding::Nearest | Rounding::NearestAway => false,
            Rounding::Zero => true,
            Rounding::Down => !negative,
            Rounding::Up => negative,
        };
        let away = match rounding {
            Rounding::Nearest => dropped > HALF || dropped == HALF && kept & 1 == 1,
            Rounding::NearestAway => dropped >= HALF,
            _ => dropped != 0 && !toward_zero,
        };
        // The leading one of a normal number, and any carry, go on into the exponent.
        let magnitude = (((exponent + self.bias() - 1) as u64) << fraction_bits) + kept + u64::from(away);
        sign | magnitude.min((self.overflow() >> unused) - u64::from(toward_zero)) << unused
    }
}

impl Rounding {
    pub fn to_integer(self, value: f64) -> f64 {
        match self {
            Self::Nearest => value.round_ties_even(),
            Self::NearestAway => value.round(),
            Self::Zero => value.trunc(),
            Self::Down => value.floor(),
            Self::Up => value.ceil(),
        }
    }
}
