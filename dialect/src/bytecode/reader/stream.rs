use super::format::PADDING;

/// What is wrong with a file, and where.
#[derive(Debug, thiserror::Error)]
#[error("at byte {offset}: {message}")]
pub struct Fault {
    offset: usize,
    message: String,
}

pub type Result<T> = std::result::Result<T, Fault>;

/// A part of the file that is read from front to back.
#[derive(Clone, Copy, Default)]
pub struct Stream<'b> {
    rest: &'b [u8],
    /// Where `rest` starts in the file.
    offset: usize,
    /// Where this part starts, which alignment counts from.
    start: usize,
}

impl<'b> Stream<'b> {
    pub fn new(file: &'b [u8]) -> Self {
        Self { rest: file, offset: 0, start: 0 }
    }

    #[cold]
    pub fn fault(&self, message: impl Into<String>) -> Fault {
        Fault { offset: self.offset, message: message.into() }
    }

    pub fn rest(&self) -> &'b [u8] {
        self.rest
    }

    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    /// The next `length` bytes, as a part of their own.
    pub fn take(&mut self, length: u64) -> Result<Self> {
        let Some((taken, rest)) = usize::try_from(length).ok().and_then(|length| self.rest.split_at_checked(length))
        else {
            return Err(self.ends_early());
        };
        let part = Self { rest: taken, offset: self.offset, start: self.offset };
        (self.rest, self.offset) = (rest, self.offset + taken.len());
        Ok(part)
    }

    /// A part that starts with its length.
    pub fn sized(&mut self) -> Result<Self> {
        let length = self.varint()?;
        self.take(length)
    }

    pub fn align(&mut self, alignment: u64) -> Result<()> {
        if !alignment.is_power_of_two() {
            return Err(self.fault(format!("the alignment {alignment} is not a power of two")));
        }
        self.take(((self.offset - self.start) as u64).wrapping_neg() & (alignment - 1)).map(drop)
    }

    pub fn byte(&mut self) -> Result<u8> {
        Ok(self.take(1)?.rest[0])
    }

    pub fn boolean(&mut self) -> Result<bool> {
        Ok(self.flags(1)? == 1)
    }

    /// Seven bits to a byte, lowest first.
    pub fn varint(&mut self) -> Result<u64> {
        let mut value = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = u64::from(self.byte()?);
            if (byte & 0x7f) << shift >> shift != byte & 0x7f {
                break;
            }
            value |= (byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(self.fault("a number does not fit in 64 bits"))
    }

    /// The sign is the lowest bit.
    pub fn signed_varint(&mut self) -> Result<i64> {
        self.varint().map(|zigzag| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    /// A set of `count` bits.
    pub fn flags(&mut self, count: usize) -> Result<u64> {
        let flags = self.varint()?;
        if flags >> count == 0 { Ok(flags) } else { Err(self.fault(format!("the flags {flags:#x} are unknown"))) }
    }

    /// The length of a list. Each item takes a byte or more, so no list is larger than the file.
    pub fn count(&mut self) -> Result<usize> {
        let count = self.varint()?;
        if count <= self.rest.len() as u64 { Ok(count as usize) } else { Err(self.ends_early()) }
    }

    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.count()?).map(|_| item(self)).collect()
    }

    /// A little-endian integer of `width` bytes.
    pub fn fixed(&mut self, width: u64) -> Result<u64> {
        Ok(little_endian(self.take(width)?.rest))
    }

    pub fn i32s(&mut self) -> Result<Vec<i32>> {
        self.list(|stream| Ok(stream.fixed(4)? as i32))
    }

    pub fn i64s(&mut self) -> Result<Vec<i64>> {
        self.list(|stream| Ok(stream.fixed(8)? as i64))
    }

    /// Some writers pad a section to its alignment.
    pub fn expect_end(&self, what: &str) -> Result<()> {
        if self.rest.iter().all(|&byte| byte == PADDING) {
            Ok(())
        } else {
            Err(self.fault(format!("there are bytes left after {what}")))
        }
    }

    fn ends_early(&self) -> Fault {
        self.fault("the bytecode ends early: it is truncated or damaged")
    }
}

pub fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte))
}
