//! Checks a call's arguments, and stores each of the entry's parameters in its eight bytes of `%slots`.

use super::{
    Device,
    dtype::{CODE_NAMES, FIRST_SIZED_CODE, FloatFormat},
    signature::{Argument, Axis, Kind},
    source::{Failure, Source, escape},
};
use crate::entry::Assumed;
use tilec_dialect::cuda_tile::Number;

/// Offsets in a `DLTensor`.
mod tensor {
    pub const DATA: usize = 0;
    pub const DEVICE_TYPE: usize = 8;
    pub const DEVICE_ID: usize = 12;
    pub const RANK: usize = 16;
    pub const DTYPE: usize = 20;
    pub const SHAPE: usize = 24;
    pub const BYTE_OFFSET: usize = 40;
}

pub const GRID_LIMITS: [i64; 3] = [i32::MAX as i64, 65_535, 65_535];

impl Source {
    pub fn define_dtype_names(&mut self) {
        let names = CODE_NAMES.map(|name| format!("[20 x i8] c\"{}\"", escape(format!("{name:\0<20}").as_bytes())));
        self.global(format_args!(
            "@tilec.dtypes = private constant [{} x [20 x i8]] [{}]",
            names.len(),
            names.join(", ")
        ));
    }

    pub fn check_argument(&mut self, argument: &Argument, value: &str, device: Device) {
        match &argument.kind {
            Kind::Scalar if argument.element.number.is_float() => self.check_float(argument, value),
            Kind::Scalar => self.check_integer(argument, value),
            Kind::Pointer => self.check_tensor(argument, None, value, device),
            Kind::Tensor(axes) => self.check_tensor(argument, Some(axes), value, device),
        }
    }

    /// `subject` is the part of the argument that `value` is.
    pub fn check_assumed(&mut self, subject: &str, value: &str, assumed: Assumed) {
        for (holds, demand) in self.demands(value, assumed) {
            self.require(
                &holds,
                Failure::Value,
                &format!("{subject}must be {demand}, not %lld"),
                &[format!("i64 {value}")],
            );
        }
    }

    fn demands(&mut self, value: &str, Assumed { divisor, lowest, highest }: Assumed) -> Vec<(String, String)> {
        if lowest == highest && lowest % divisor == 0 {
            return vec![(self.value(format_args!("icmp eq i64 {value}, {lowest}")), lowest.to_string())];
        }
        let mut demands = Vec::new();
        if lowest > i64::MIN {
            demands.push((self.value(format_args!("icmp sge i64 {value}, {lowest}")), format!("at least {lowest}")));
        }
        if highest < i64::MAX {
            demands.push((self.value(format_args!("icmp sle i64 {value}, {highest}")), format!("at most {highest}")));
        }
        if divisor > 1 {
            let rest = self.value(format_args!("and i64 {value}, {}", divisor - 1));
            demands.push((self.value(format_args!("icmp eq i64 {rest}, 0")), format!("a multiple of {divisor}")));
        }
        demands
    }

    fn store_parameter(&mut self, index: usize, value: &str) {
        let slot = self.offset("%slots", 8 * index);
        self.line(format_args!("store i64 {value}, ptr {slot}"));
    }

    /// Integer types have no sign, so both the signed and the unsigned range fit. Assumptions read them as signed.
    fn check_integer(&mut self, argument: &Argument, value: &str) {
        let unused = 64 - argument.element.number.bits();
        if unused > 0 {
            let lowest = if argument.element.number == Number::I1 { 0 } else { i64::MIN >> unused };
            self.check_assumed("", value, Assumed { divisor: 1, lowest, highest: (u64::MAX >> unused) as i64 });
        }
        let high = self.value(format_args!("shl i64 {value}, {unused}"));
        let [signed, unsigned] = ["ashr", "lshr"].map(|shift| self.value(format_args!("{shift} i64 {high}, {unused}")));
        self.check_assumed(
            "",
            if argument.element.number == Number::I1 { &unsigned } else { &signed },
            argument.assumed,
        );
        self.store_parameter(argument.parameter, &unsigned);
    }

    /// LLVM's own `fptrunc` would call functions of the compiler's run-time library, and lacks most of these types.
    fn check_float(&mut self, argument: &Argument, value: &str) {
        let Some(FloatFormat { exponent_bits, fraction_bits, has_infinity }) = argument.element.float_format() else {
            let bits = self.value(format_args!("bitcast double {value} to i64"));
            return self.store_parameter(argument.parameter, &bits);
        };
        let sign_bit = exponent_bits + fraction_bits;
        let top_exponent = ((1u64 << exponent_bits) - 1) << fraction_bits;
        let nan = if has_infinity { top_exponent | 1 << (fraction_bits - 1) } else { (1 << sign_bit) - 1 };
        let too_large = if has_infinity { top_exponent } else { nan };
        let lowest_exponent = 1023 + 2 - (1 << (exponent_bits - 1));
        let size = self.value(format_args!("call double @llvm.fabs.f64(double {value})"));
        let rounded = self
            .value(format_args!("call i64 @tilec.round(double {size}, i64 {lowest_exponent}, i64 {fraction_bits})"));
        let is_finite = self.value(format_args!("icmp ult i64 {rounded}, {too_large}"));
        let is_special = self
            .value(format_args!("fcmp {} double {size}, 0x7FF0000000000000", if has_infinity { "ueq" } else { "uno" }));
        let fits = self.value(format_args!("or i1 {is_finite}, {is_special}"));
        let message = format!("is %g, which is too large for {}", argument.element.number);
        self.require(&fits, Failure::Value, &message, &[format!("double {value}")]);

        let is_nan = self.value(format_args!("fcmp uno double {size}, 0.0"));
        let special = self.value(format_args!("select i1 {is_nan}, i64 {nan}, i64 {too_large}"));
        let magnitude = self.value(format_args!("select i1 {is_special}, i64 {special}, i64 {rounded}"));
        let bits = self.value(format_args!("bitcast double {value} to i64"));
        let is_negative = self.value(format_args!("lshr i64 {bits}, 63"));
        let sign = self.value(format_args!("shl i64 {is_negative}, {sign_bit}"));
        let signed = self.value(format_args!("or i64 {magnitude}, {sign}"));
        // A tf32 lies in the high bits of its four bytes.
        let stored = self.value(format_args!("shl i64 {signed}, {}", argument.element.number.bits() - 1 - sign_bit));
        self.store_parameter(argument.parameter, &stored);
    }

    fn check_tensor(&mut self, argument: &Argument, axes: Option<&[Axis]>, tensor: &str, device: Device) {
        let is_given = self.value(format_args!("icmp ne ptr {tensor}, null"));
        self.require(&is_given, Failure::Type, "must be a tensor", &[]);
        self.check_device(tensor, device);
        self.check_dtype(argument, tensor);
        let count = self.value(format_args!("call i64 @tilec.count_from(ptr {tensor}, i32 0)"));
        let is_empty = self.value(format_args!("icmp eq i64 {count}, 0"));
        if let Some(axes) = axes {
            self.check_axes(argument.parameter + 1, axes, tensor, &is_empty);
        } else {
            let is_contiguous = self.value(format_args!("call i1 @tilec.is_contiguous(ptr {tensor})"));
            let is_usable = self.value(format_args!("or i1 {is_contiguous}, {is_empty}"));
            self.require(
                &is_usable,
                Failure::Value,
                "must be contiguous, because the kernel takes no strides for it",
                &[],
            );
        }

        let [data, offset] = [tensor::DATA, tensor::BYTE_OFFSET].map(|field| self.load("i64", tensor, field));
        let start = self.value(format_args!("add i64 {data}, {offset}"));
        // The address of an empty tensor may be anything.
        let address = self.value(format_args!("select i1 {is_empty}, i64 0, i64 {start}"));
        let divisor = argument.assumed.divisor;
        for (holds, _) in self.demands(&address, Assumed { divisor, ..Assumed::NOTHING }) {
            let message = format!("must be aligned to {divisor} bytes, but its address is %#llx");
            self.require(&holds, Failure::Value, &message, &[format!("i64 {address}")]);
        }
        self.store_parameter(argument.parameter, &address);
    }

    fn check_device(&mut self, tensor: &str, device: Device) {
        // Pinned memory is the CPU's too, and managed memory the GPU's.
        let (kinds, place) = if device == Device::Cpu { ([1, 3], "the CPU") } else { ([2, 13], "a CUDA device") };
        let kind = self.load("i32", tensor, tensor::DEVICE_TYPE);
        let is_right = self.is_among(&kind, kinds);
        let message = format!("must be on {place} (DLPack device type {}), not on device type %d", kinds[0]);
        self.require(&is_right, Failure::Value, &message, &[format!("i32 {kind}")]);
        if device == Device::Cuda {
            let id = self.load("i32", tensor, tensor::DEVICE_ID);
            let is_same = self.value(format_args!("icmp eq i32 {id}, %device"));
            let message = "is on device cuda:%d, but the first tensor is on cuda:%d";
            self.require(&is_same, Failure::Value, message, &[format!("i32 {id}"), "i32 %device".to_owned()]);
        }
    }

    fn check_dtype(&mut self, argument: &Argument, tensor: &str) {
        let (words, names): (Vec<_>, Vec<_>) = argument.element.dtypes().into_iter().unzip();
        let word = self.load("i32", tensor, tensor::DTYPE);
        let is_right = self.is_among(&word, words);
        let [code, bits, lanes] = [(0, 0xff), (8, 0xff), (16, 0xffff)].map(|(shift, mask)| {
            let shifted = self.value(format_args!("lshr i32 {word}, {shift}"));
            self.value(format_args!("and i32 {shifted}, {mask}"))
        });
        let row = self.value(format_args!("call i32 @llvm.umin.i32(i32 {code}, i32 {})", CODE_NAMES.len() - 1));
        let name = self.value(format_args!("getelementptr [20 x i8], ptr @tilec.dtypes, i32 {row}"));
        // `%.0u` prints nothing for a zero, and `%.*s` as many letters as it is told.
        let needs_bits = self.value(format_args!("icmp ult i32 {code}, {FIRST_SIZED_CODE}"));
        let bits = self.value(format_args!("select i1 {needs_bits}, i32 {bits}, i32 0"));
        let is_vector = self.value(format_args!("icmp ne i32 {lanes}, 1"));
        let lanes = self.value(format_args!("select i1 {is_vector}, i32 {lanes}, i32 0"));
        let times = self.constant("x", 1);
        let values = [format!("ptr {name}, i32 {bits}, i32 {lanes}, ptr {times}, i32 {lanes}")];
        let message = format!("must have dtype {}, not %s%.0u%.*s%.0u", names.join(" or "));
        self.require(&is_right, Failure::Type, &message, &values);
    }

    fn check_axes(&mut self, first_parameter: usize, axes: &[Axis], tensor: &str, is_empty: &str) {
        let rank = self.load("i32", tensor, tensor::RANK);
        let is_right = self.is_among(&rank, [axes.len() as u32]);
        self.require(
            &is_right,
            Failure::Value,
            &format!("must have rank {}, not %d", axes.len()),
            &[format!("i32 {rank}")],
        );
        let shape = self.load("ptr", tensor, tensor::SHAPE);
        let mut dense = "1".to_owned();
        for (index, axis) in axes.iter().enumerate().rev() {
            let extent = self.load("i64", &shape, 8 * index);
            self.check_assumed(&format!("shape[{index}] "), &extent, axis.extent);
            self.store_parameter(first_parameter + index, &extent);

            // A stride that is never stepped by may be anything, so one that the kernel cannot take is replaced.
            let given = self.value(format_args!("call i64 @tilec.stride(ptr {tensor}, i32 {index})"));
            let is_single = self.value(format_args!("icmp eq i64 {extent}, 1"));
            let is_idle = self.value(format_args!("or i1 {is_single}, {is_empty}"));
            let Assumed { divisor, lowest, .. } = axis.stride;
            let least = (lowest as u64).next_multiple_of(divisor as u64) as i64;
            let stride = self.demands(&given, axis.stride).into_iter().fold(given, |stride, (holds, _)| {
                let replaced = self.value(format_args!("select i1 {is_idle}, i64 {least}, i64 {stride}"));
                self.value(format_args!("select i1 {holds}, i64 {stride}, i64 {replaced}"))
            });
            self.check_assumed(&format!("strides[{index}] "), &stride, axis.stride);
            if axis.is_dense {
                let is_dense = self.value(format_args!("icmp eq i64 {stride}, {dense}"));
                let is_usable = self.value(format_args!("or i1 {is_dense}, {is_idle}"));
                let message = format!("strides[{index}] must be %lld as in a row-major array, not %lld");
                self.require(&is_usable, Failure::Value, &message, &[format!("i64 {dense}, i64 {stride}")]);
            }
            self.store_parameter(first_parameter + axes.len() + index, &stride);
            let span = self.value(format_args!("mul i64 {stride}, {extent}"));
            dense = self.value(format_args!("select i1 {is_single}, i64 {dense}, i64 {span}"));
        }
    }
}
