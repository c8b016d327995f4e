//! An array from a `.npy` file.

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

/// Its elements are little-endian and in C order.
pub struct Array {
    /// As NumPy names it.
    pub dtype: String,
    pub shape: Vec<u64>,
    /// The header stays as it was read, so that the array is saved in the form in which it came.
    file: Vec<u8>,
    data_start: usize,
    /// The element size, if the file is big-endian.
    swapped_size: Option<usize>,
}

const AS_UNSIGNED: &str = "save bf16, tf32 and fp8 as unsigned integers of the same width, as in array.view('uint16')";

impl Array {
    /// The error completes a sentence that starts with the file's name.
    pub fn from_npy(file: Vec<u8>) -> Result<Self, String> {
        let mut data = &file[..];
        let header = NpyHeader::from_reader(&mut data).map_err(|error| match error.to_string() {
            reason if reason.contains("type string") => format!("has an unknown dtype ({reason}); {AS_UNSIGNED}"),
            reason => format!("is not a whole .npy file as numpy.save writes it ({reason})"),
        })?;
        let DType::Plain(scalar) = header.dtype() else {
            return Err("holds records; save each field as an array of its own".to_owned());
        };
        let size = scalar.size_field() as usize;
        let dtype = match scalar.type_char() {
            TypeChar::Bool => "bool".to_owned(),
            TypeChar::Int => format!("int{}", 8 * size),
            TypeChar::Uint => format!("uint{}", 8 * size),
            TypeChar::Float => format!("float{}", 8 * size),
            TypeChar::RawData => return Err(format!("has the dtype '{scalar}', which names no type; {AS_UNSIGNED}")),
            _ => return Err(format!("has the dtype '{scalar}', which is not a real number or bool")),
        };
        let shape = header.shape().to_vec();
        // The kernel may have been compiled for either order, and the file cannot say which.
        if header.order() == Order::Fortran && shape.iter().filter(|&&extent| extent > 1).count() > 1 {
            return Err("is in Fortran order; save numpy.ascontiguousarray(array) instead".to_owned());
        }
        let expected = shape.iter().fold(size as u64, |bytes, &extent| bytes.saturating_mul(extent));
        if data.len() as u64 != expected {
            return Err(format!("has {} bytes of data, where its header calls for {expected}", data.len()));
        }
        let data_start = file.len() - data.len();
        let swapped_size = (scalar.endianness() == Endianness::Big).then_some(size);
        let mut array = Self { dtype, shape, file, data_start, swapped_size };
        array.swap_bytes();
        Ok(array)
    }

    pub fn into_npy(mut self) -> Vec<u8> {
        self.swap_bytes();
        self.file
    }

    pub fn data(&mut self) -> &mut [u8] {
        &mut self.file[self.data_start..]
    }

    /// In elements.
    pub fn strides(&self) -> impl Iterator<Item = u64> {
        (1..=self.shape.len()).map(|next| self.shape[next..].iter().map(|&extent| extent.max(1)).product())
    }

    fn swap_bytes(&mut self) {
        if let Some(size) = self.swapped_size {
            self.data().chunks_exact_mut(size).for_each(<[u8]>::reverse);
        }
    }
}
