//! What the rules ask about a type, worked out once for each.

use crate::{
    ffi,
    rules::{ELEMENTS, MAX_BYTES, MAX_RANK},
};
use rustc_hash::FxHashMap;
use tilec_dialect::ir::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Tensor {
        rank: i64,
        bytes: Option<i64>,
    },
    Unranked,
    /// `!tosa.shape`, with its length.
    Shape(i64),
    Other,
}

#[derive(Clone, Copy)]
pub struct Facts {
    pub form: Form,
    /// A position in `ELEMENTS`, if TOSA has the element type.
    pub element: Option<u8>,
    /// No target objects to it in any op.
    pub is_plain: bool,
}

#[derive(Default)]
pub struct Types(FxHashMap<Id, Facts>);

impl Types {
    pub fn facts(&mut self, subject: Type) -> Facts {
        if let Some(&known) = self.0.get(&subject.id()) {
            return known;
        }
        let facts = self.work_out(subject);
        self.0.insert(subject.id(), facts);
        facts
    }

    fn work_out(&mut self, subject: Type) -> Facts {
        let element = ffi::element_type(subject);
        if element != subject {
            let form = if melior::ir::TypeLike::is_tensor(&subject) { Form::Unranked } else { Form::Other };
            let element = self.facts(element).element;
            return match ffi::extents(subject) {
                Some(extents) => Facts::of_tensor(&extents, element),
                None => Facts { form, element, is_plain: false },
            };
        }
        let mut text = ffi::spelling(subject);
        text.retain(|character| !character.is_whitespace());
        let length = text.strip_prefix("!tosa.shape<").and_then(|rest| rest.trim_end_matches('>').parse().ok());
        // The type of a block-scaled constant goes on to list its scales.
        let text = text.split_once(",{").map_or(text.clone(), |(start, _)| format!("{start}>"));
        let element = ELEMENTS.iter().position(|known| known.spelling == text).map(|at| at as u8);
        Facts { form: length.map_or(Form::Other, Form::Shape), element, is_plain: length.is_some() }
    }
}

impl Facts {
    /// A negative extent is dynamic.
    pub fn of_tensor(extents: &[i64], element: Option<u8>) -> Self {
        let size = element.map_or(1, |at| ELEMENTS[at as usize].bytes);
        let bytes = extents.iter().try_fold(size, |bytes, &extent| (extent >= 0).then(|| bytes.saturating_mul(extent)));
        let rank = extents.len() as i64;
        let is_plain =
            element.is_some() && rank <= MAX_RANK && bytes.is_some_and(|bytes| (1..=MAX_BYTES).contains(&bytes));
        Self { form: Form::Tensor { rank, bytes }, element, is_plain }
    }
}
