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
    /// Whether the file is in Fortran order, and that differs from C order.
    pub was_transposed: bool,
}

const RECORDS: &str = "holds records; save each field as an array of its own";
const AS_UNSIGNED: &str = "save bf16, tf32 and fp8 as unsigned integers of the same width, as in array.view('uint16')";

impl Array {
    /// The error completes a sentence that starts with the file's name.
    pub fn from_npy(file: Vec<u8>) -> Result<Self, String> {
        if file.starts_with(b"PK") {
            return Err("is an .npz archive; save each array of it with numpy.save".to_owned());
        }
        let mut data = &file[..];
        let header = NpyHeader::from_reader(&mut data).map_err(|error| match error.to_string() {
            reason if reason.contains("type string") => format!("has an unknown dtype ({reason}); {AS_UNSIGNED}"),
            // Only the names of fields can be Latin-1.
            reason if reason.contains("utf-8") => RECORDS.to_owned(),
            reason => {
                format!("is not a whole .npy file as numpy.save writes it ({})", reason.lines().next().unwrap_or(""))
            }
        })?;
        let DType::Plain(scalar) = header.dtype() else {
            return Err(RECORDS.to_owned());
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
        let was_transposed = header.order() == Order::Fortran && shape.iter().filter(|&&extent| extent > 1).count() > 1;
        let expected = shape.iter().fold(size as u64, |bytes, &extent| bytes.saturating_mul(extent));
        if data.len() as u64 != expected {
            return Err(format!("has {} bytes of data, where its header calls for {expected}", data.len()));
        }
        let data_start = file.len() - data.len();
        let swapped_size = (scalar.endianness() == Endianness::Big).then_some(size);
        let mut array = Self { dtype, shape, file, data_start, swapped_size, was_transposed };
        array.swap_bytes();
        array.reverse_axes(array.shape.iter().rev().copied().collect());
        Ok(array)
    }

    pub fn into_npy(mut self) -> Vec<u8> {
        self.reverse_axes(self.shape.clone());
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

    /// Fortran order is the C order of the reversed axes. `extents` are those in which the data is in C order now.
    fn reverse_axes(&mut self, extents: Vec<u64>) {
        if !self.was_transposed || self.data().is_empty() {
            return;
        }
        let old = self.data().to_vec();
        let size = old.len() / extents.iter().product::<u64>() as usize;
        for (index, element) in (0..).zip(old.chunks_exact(size)) {
            let step = |(rest, place): (u64, u64), &extent| (rest / extent, place * extent + rest % extent);
            let (_, place) = extents.iter().rev().fold((index, 0), step);
            self.data()[place as usize * size..][..size].copy_from_slice(element);
        }
    }

    fn swap_bytes(&mut self) {
        if let Some(size) = self.swapped_size {
            self.data().chunks_exact_mut(size).for_each(<[u8]>::reverse);
        }
    }
}
