//! `vprintf` and `__assertfail`.

use super::{fault::Fault, memory::Place, turn::Turn};
use crate::{
    address::Space,
    lanes::{Mask, first_lane, lanes_of},
    number::{Kind, Type, from_little_endian},
};
use fish_printf::Arg;
use std::ops::Range;

/// Walks a buffer of arguments, each aligned to its size.
struct Arguments {
    lane: usize,
    next: u64,
    count: u32,
}

impl Turn<'_, '_> {
    pub fn print(
        &mut self,
        places: &[Range<usize>],
        result: Option<&Range<usize>>,
        active: Mask,
    ) -> Result<(), Box<Fault>> {
        for lane in lanes_of(active) {
            let [format, next] = [0, 1].map(|index| self.parameter(lane, &places[index]));
            let mut arguments = Arguments { lane, next, count: 0 };
            let text = self.format(&self.string(lane, format)?, &mut arguments)?;
            let written = self.device.printed.write_all(&text);
            written.map_err(|error| Fault::of_lane(lane, format!("cannot print: {error}")))?;
            if let Some(result) = result {
                self.warp.local_of(lane)[result.clone()].copy_from_slice(&arguments.count.to_le_bytes());
            }
        }
        Ok(())
    }

    pub fn fail_assertion(&mut self, places: &[Range<usize>], active: Mask) -> Result<(), Box<Fault>> {
        let lane = first_lane(active);
        let [message, file, line] = [0, 1, 2].map(|index| self.parameter(lane, &places[index]));
        let [message, file] = [self.string(lane, message)?, self.string(lane, file)?];
        let [message, file] = [&message, &file].map(|bytes| String::from_utf8_lossy(bytes));
        Err(Fault::of_lane(lane, format!("assertion failed at {file}:{line}: {message}")))
    }

    fn parameter(&mut self, lane: usize, place: &Range<usize>) -> u64 {
        from_little_endian(&self.warp.local_of(lane)[place.clone()])
    }

    fn fetch(&self, lane: usize, generic: u64, bytes: usize) -> Result<u64, Box<Fault>> {
        let (space, address) = Space::Generic.resolve(generic);
        self.peek(Place { lane, space, address, bytes }).map(from_little_endian)
    }

    fn string(&self, lane: usize, address: u64) -> Result<Vec<u8>, Box<Fault>> {
        let bytes = (0..).map(|index| self.fetch(lane, address.wrapping_add(index), 1).map(|byte| byte as u8));
        bytes.take_while(|byte| !matches!(byte, Ok(0))).collect()
    }

    fn next_argument(&self, arguments: &mut Arguments, bytes: usize) -> Result<u64, Box<Fault>> {
        let address = arguments.next.checked_next_multiple_of(bytes as u64).unwrap_or_default();
        (arguments.next, arguments.count) = (address.wrapping_add(bytes as u64), arguments.count + 1);
        self.fetch(arguments.lane, address, bytes)
    }

    fn format(&self, mut format: &[u8], arguments: &mut Arguments) -> Result<Vec<u8>, Box<Fault>> {
        let mut text = Vec::new();
        while let Some(percent) = format.iter().position(|&byte| byte == b'%') {
            text.extend(&format[..percent]);
            format = &format[percent..];
            let options = format[1..].iter().take_while(|byte| b"-+ #0123456789.*hlzjt".contains(byte)).count();
            let (specifier, rest) = format.split_at(format.len().min(options + 2));
            text.extend(self.convert(&String::from_utf8_lossy(specifier), arguments)?);
            format = rest;
        }
        text.extend(format);
        Ok(text)
    }

    /// A specifier that means nothing is printed as it stands.
    fn convert(&self, specifier: &str, arguments: &mut Arguments) -> Result<Vec<u8>, Box<Fault>> {
        if specifier.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.trim_start_matches('0').len() > 6) {
            return Err(Fault::of_lane(arguments.lane, format!("'{specifier}' would print a megabyte or more")));
        }
        let mut values = Vec::new();
        for _ in specifier.matches('*') {
            values.push(Arg::SInt((self.next_argument(arguments, 4)? as i32).into(), 32));
        }
        let bits =
            if specifier.contains(['l', 'z', 'j', 't']) { 64 } else { 32 >> specifier.matches('h').count().min(2) };
        let mut next = |bits: u32| self.next_argument(arguments, bits.max(32) as usize / 8);
        values.push(match specifier.as_bytes()[specifier.len() - 1] {
            b'd' | b'i' => Arg::SInt(Type { kind: Kind::Signed, bits, count: 1 }.extend(next(bits)?) as i64, 64),
            b'u' | b'o' | b'x' | b'X' => Arg::UInt(Type::unsigned(bits).extend(next(bits)?)),
            b'p' => Arg::UInt(next(64)?),
            b'f' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => Arg::Float(f64::from_bits(next(64)?)),
            b'c' => return Ok(pad(&[next(32)? as u8], &specifier.replace('c', "s"), values)),
            b's' => match next(64)? {
                0 => Arg::Str("(null)"),
                address => return Ok(pad(&self.string(arguments.lane, address)?, specifier, values)),
            },
            _ if specifier == "%%" => return Ok("%".into()),
            _ => return Ok(specifier.into()),
        });
        Ok(render(specifier, values))
    }
}

fn render(specifier: &str, mut values: Vec<Arg>) -> Vec<u8> {
    let mut text = String::new();
    fish_printf::printf_c_locale(&mut text, specifier, &mut values).map_or(specifier.into(), |_| text.into_bytes())
}

/// C pads and cuts strings by bytes, which need not be UTF-8, so a stand-in of the same length is formatted.
fn pad(string: &[u8], specifier: &str, mut values: Vec<Arg>) -> Vec<u8> {
    values.push(Arg::String("\0".repeat(string.len())));
    let mut text = render(specifier, values);
    text.iter_mut().filter(|byte| **byte == 0).zip(string).for_each(|(place, &byte)| *place = byte);
    text
}
