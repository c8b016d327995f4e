//! Turns the words of a command line into a kernel's arguments.

use crate::{Entry, Error, Parameter, array::Array, number};
use std::{
    fs,
    path::{Path, PathBuf},
};
use tilec_simulator::Argument;

#[derive(Default)]
pub struct Arguments {
    /// One for each parameter.
    pub values: Vec<Argument>,
    /// One for each pointer: a file that is named twice is loaded twice.
    pub buffers: Vec<Buffer>,
}

pub struct Buffer {
    pub input: PathBuf,
    /// The file that receives the array after the launch.
    pub output: Option<PathBuf>,
    pub array: Array,
}

/// What stands for one parameter, once files are read and shorthands expanded.
enum Given {
    Number(String),
    Buffer(usize),
}

impl Arguments {
    /// A word is a number, `IN.npy`, `IN.npy:OUT.npy`, or one of the last two after `@`, which adds the array's shape
    /// and strides.
    pub fn bind(words: &[String], entry: &Entry) -> Result<Self, Error> {
        let mut arguments = Self::default();
        let mut given = Vec::new();
        for word in words {
            given.extend(arguments.expand(word)?.into_iter().map(|value| (word, value)));
        }
        if given.len() != entry.parameters.len() {
            let types: Vec<_> = entry.parameters.iter().map(Parameter::to_string).collect();
            return Err(Error::ArgumentCount { entry: entry.name.clone(), types, given: given.len() });
        }
        for (index, ((word, value), &parameter)) in given.into_iter().zip(&entry.parameters).enumerate() {
            let value = arguments.convert(value, parameter).map_err(|reason| Error::Argument {
                position: index + 1,
                parameter,
                word: word.clone(),
                reason,
            })?;
            arguments.values.push(value);
        }
        Ok(arguments)
    }

    fn expand(&mut self, word: &str) -> Result<Vec<Given>, Error> {
        let (with_layout, files) = word.strip_prefix('@').map_or((false, word), |files| (true, files));
        let lowercase = files.to_ascii_lowercase();
        let (input, output) = match lowercase.find(".npy:").or(lowercase.find(".npz:")) {
            Some(dot) => (&files[..dot + 4], Some(&files[dot + 5..])),
            None if with_layout || lowercase.ends_with(".npy") || is_file_name(files) => (files, None),
            None => return Ok(vec![Given::Number(word.to_owned())]),
        };
        let (input, output) = (PathBuf::from(input), output.map(PathBuf::from));
        let file = fs::read(&input).map_err(|source| Error::Read { path: input.clone(), source })?;
        let array = Array::from_npy(file).map_err(|reason| Error::Array { path: input.clone(), reason })?;
        // Strides that are typed by hand may be meant for either order.
        if array.was_transposed && !with_layout {
            let reason = "is in Fortran order; save numpy.ascontiguousarray(array) instead, or pass it with @";
            return Err(Error::Array { path: input, reason: reason.to_owned() });
        }
        let mut given = vec![Given::Buffer(self.buffers.len())];
        if with_layout {
            let layout = array.shape.iter().copied().chain(array.strides());
            given.extend(layout.map(|number| Given::Number(number.to_string())));
        }
        self.buffers.push(Buffer { input, output, array });
        Ok(given)
    }

    fn convert(&self, given: Given, parameter: Parameter) -> Result<Argument, String> {
        match (given, parameter) {
            (Given::Number(word), Parameter::Scalar(number, assumed)) => {
                let bytes = number::encode(number, &word)?;
                assumed.check(&bytes)?;
                Ok(Argument::Scalar(bytes))
            }
            (Given::Number(word), Parameter::Untyped { bytes }) => {
                number::encode_untyped(bytes, &word).map(Argument::Scalar)
            }
            (Given::Number(_), Parameter::Pointer(..)) => Err("expected IN.npy or IN.npy:OUT.npy".to_owned()),
            (Given::Buffer(index), Parameter::Pointer(number, _)) => {
                let (dtype, wanted) = (&self.buffers[index].array.dtype, number::dtypes(number));
                let fits = wanted.contains(dtype).then_some(Argument::Buffer(index));
                fits.ok_or_else(|| format!("expected an array of {}, not of {dtype}", wanted.join(" or ")))
            }
            (Given::Buffer(index), Parameter::Untyped { bytes: 8 }) => Ok(Argument::Buffer(index)),
            (Given::Buffer(_), _) => Err("expected a number, not an array".to_owned()),
        }
    }
}

fn is_file_name(word: &str) -> bool {
    word.parse::<f64>().is_err() && Path::new(word).is_file()
}
