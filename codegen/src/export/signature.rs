//! What a caller passes for a kernel's parameters: tensors and numbers.

use super::{
    dtype::Element,
    layout::{self, Layout},
    mangled,
    names::{self, Names},
};
use crate::{
    Error,
    entry::{Assumed, Entry, Parameter},
};
use std::{fmt, str::FromStr};
use tilec_dialect::{
    cuda_tile::{Number, ops},
    ir::prelude::*,
};

pub struct Signature {
    /// The entry's own name, which may be any text.
    pub entry: String,
    /// An identifier of both C and Python, as each argument's name is.
    pub name: String,
    pub arguments: Vec<Argument>,
    pub parameter_count: usize,
}

pub struct Argument {
    pub name: String,
    /// The first of the entry's parameters that it stands for.
    pub parameter: usize,
    pub element: Element,
    /// Of the number, or of the tensor's address.
    pub assumed: Assumed,
    pub kind: Kind,
}

pub enum Kind {
    Scalar,
    /// A pointer alone, which takes a contiguous tensor of any rank.
    Pointer,
    /// A pointer, then a parameter for each extent, then one for each stride.
    Tensor(Vec<Axis>),
}

pub struct Axis {
    pub extent: Assumed,
    pub stride: Assumed,
    /// The kernel may hold this stride as a constant that cannot be found, so it must be that of a row-major array.
    pub is_dense: bool,
}

/// A user's own list of an entry's arguments, such as `scale(x[2], factor)`, where a tensor has its rank in brackets.
#[derive(Clone, Debug)]
pub struct Declaration {
    pub(super) entry: String,
    arguments: Vec<(String, Option<usize>)>,
}

impl FromStr for Declaration {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str = "expected ENTRY(NAME, NAME[RANK], ...)";
        let (entry, list) = text.trim().strip_suffix(')').and_then(|text| text.rsplit_once('(')).ok_or(FORM)?;
        let argument = |word: &str| match word.strip_suffix(']').and_then(|word| word.split_once('[')) {
            Some((name, rank)) => Ok((name.trim().to_owned(), Some(rank.trim().parse::<u8>().or(Err(FORM))?.into()))),
            None if word.contains(['[', ']']) => Err(FORM),
            None => Ok((word.to_owned(), None)),
        };
        let words = list.split(',').map(str::trim).filter(|word| !word.is_empty());
        Ok(Self { entry: entry.trim().to_owned(), arguments: words.map(argument).collect::<Result<_, _>>()? })
    }
}

impl Signature {
    /// `source` is what the entry was parsed from. Text has the names of its parameters.
    pub(super) fn of(
        op: ops::Entry,
        name: String,
        declared: Option<&Declaration>,
        source: &[u8],
    ) -> Result<Self, Error> {
        let Entry { name: entry, parameters, .. } = Entry::of(op)?;
        let values = op.operation().bodies()[0].parameters();
        let refuse = |reason: String| Error::Export(format!("cannot export '{entry}': {reason}"));
        let stated = mangled::arrays(&entry, &parameters);
        let (mut arguments, mut taken) = (Vec::new(), Names::default());
        let mut declarations = declared.map(|declared| declared.arguments.iter());
        let mut index = 0;
        while let Some(&parameter) = parameters.get(index) {
            let declaration = (declarations.as_mut().map(|rest| rest.next().ok_or(())).transpose())
                .map_err(|()| refuse(format!("--signature ends before parameter {} ({parameter})", index + 1)))?;
            let (Parameter::Scalar(number, assumed) | Parameter::Pointer(number, assumed)) = parameter else {
                unreachable!("only PTX has untyped parameters")
            };
            let is_pointer = matches!(parameter, Parameter::Pointer(..));
            let (element, stated_layout) = match &stated {
                Some(stated) => stated[index].clone().map_or((number.into(), None), |array| (array.0, Some(array.1))),
                None => (number.into(), None),
            };
            let layout = match declaration {
                Some((_, None)) => None,
                Some((name, Some(rank))) if !layout::has_room(&parameters[index..], *rank) => {
                    let wanted = format!("a pointer and {} integers of 32 or 64 bits", 2 * rank);
                    return Err(refuse(format!("{name}[{rank}] needs {wanted} from parameter {} on", index + 1)));
                }
                Some((_, Some(rank))) => Some(
                    (stated_layout.filter(|layout| layout.rank() == *rank))
                        .unwrap_or_else(|| layout::of_rank(&values[index..], *rank)),
                ),
                None if stated.is_some() || !is_pointer => stated_layout,
                None => layout::infer(&values, &parameters, index),
            };
            if !is_pointer && number.is_float() && number != Number::F64 && element.float_format().is_none() {
                return Err(refuse(format!("a number of type {number} can be passed only in a tensor")));
            }
            let name = declaration.map(|(name, _)| name.clone()).or_else(|| names::in_source(values[index], source));
            let name = taken.claim(&name.unwrap_or_else(|| format!("arg{}", arguments.len() + 1)));
            let kind = match &layout {
                Some(layout) => Kind::Tensor(axes(layout, &parameters[index + 1..])),
                None if is_pointer => Kind::Pointer,
                None => Kind::Scalar,
            };
            arguments.push(Argument { name, parameter: index, element, assumed, kind });
            index += 1 + 2 * layout.map_or(0, |layout| layout.rank());
        }
        if let Some((name, _)) = declarations.and_then(|mut rest| rest.next()) {
            return Err(refuse(format!("no parameter is left for '{name}' of --signature")));
        }
        Ok(Self { entry, name, arguments, parameter_count: parameters.len() })
    }
}

/// `parameters` start with the first extent.
fn axes(layout: &Layout, parameters: &[Parameter]) -> Vec<Axis> {
    let assumed = |index: usize| match (layout.constants[index], parameters[index]) {
        (Some(constant), _) => Assumed { lowest: constant, highest: constant, ..Assumed::NOTHING },
        // Views read extents and strides as unsigned, and most other code as signed.
        (None, Parameter::Scalar(number, assumed)) => Assumed {
            lowest: assumed.lowest.max(0),
            highest: assumed.highest.min(i64::MAX >> (64 - number.bits())),
            ..assumed
        },
        (None, _) => unreachable!("a layout has room for its integers"),
    };
    let rank = layout.rank();
    let axis = |axis| Axis { extent: assumed(axis), stride: assumed(rank + axis), is_dense: layout.dense[axis] };
    (0..rank).map(axis).collect()
}

/// What a caller must pass, such as `float32 tensor of rank 2; address is a multiple of 16; strides[1] is 1`.
impl fmt::Display for Argument {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let name = self.element.name();
        let mut parts = vec![match &self.kind {
            Kind::Scalar => name,
            Kind::Pointer => format!("contiguous {name} tensor"),
            Kind::Tensor(axes) => format!("{name} tensor of rank {}", axes.len()),
        }];
        let mut demand = |subject: String, assumed: &Assumed, is_dense: bool| match *assumed {
            _ if is_dense => parts.push(format!("{subject} is as in a row-major array")),
            Assumed { lowest, highest, .. } if lowest == highest => parts.push(format!("{subject} is {lowest}")),
            Assumed { divisor: 1, .. } => {}
            Assumed { divisor, .. } => parts.push(format!("{subject} is a multiple of {divisor}")),
        };
        let subject = if matches!(self.kind, Kind::Scalar) { "value" } else { "address" };
        demand(subject.to_owned(), &self.assumed, false);
        if let Kind::Tensor(axes) = &self.kind {
            for (index, axis) in axes.iter().enumerate() {
                demand(format!("shape[{index}]"), &axis.extent, false);
                if axis.extent.highest > 1 {
                    demand(format!("strides[{index}]"), &axis.stride, axis.is_dense);
                }
            }
        }
        formatter.write_str(&parts.join("; "))
    }
}
