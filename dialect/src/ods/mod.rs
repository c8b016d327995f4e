//! What TableGen says about each op, as data, and the code that all generated views share.

mod draft;
mod schema;
mod values;

pub(crate) use draft::{Draft, Group};
pub use schema::{Arity, AttributeField, Case, DefinitionSchema, EnumSchema, Kind, OpSchema, Presence, ValueField};
pub use values::FromAttribute;
pub(crate) use values::{ToAttribute, attribute, enumeration, region, view};
