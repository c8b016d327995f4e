use crate::{cuda_tile::attributes::DILoc, ffi, ir::prelude::*};
use std::fmt;

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    pub file: String,
    pub line: usize,
    pub column: usize,
}

impl Position {
    /// The innermost place that a location names: for inlined code, the place in the callee.
    pub fn of(location: Location) -> Option<Self> {
        if location.is_file_line_col_range() {
            Some(Self {
                file: ffi::file_of(location),
                line: location.file_line_col_range_start_line(),
                column: location.file_line_col_range_start_column(),
            })
        } else if let Some(scoped) = DILoc::of(location.to_attribute()) {
            Self::of(scoped.source_loc())
        } else if location.is_call_site() {
            Self::of(location.call_site_callee()).or_else(|| Self::of(location.call_site_caller()))
        } else if location.is_fused() {
            (0..location.fused_num_locations()).find_map(|index| Self::of(location.fused_location(index)))
        } else {
            location.is_name().then(|| Self::of(location.name_child_location()))?
        }
    }

    pub fn to_location<'c>(&self, context: &'c Context) -> Location<'c> {
        Location::new(context, &self.file, self.line, self.column)
    }
}

impl fmt::Display for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// The scope in which a location lies once it is inlined.
pub fn debug_scope(location: Location<'_>) -> Option<Attribute<'_>> {
    if let Some(scoped) = DILoc::of(location.to_attribute()) {
        Some(scoped.scope())
    } else if location.is_call_site() {
        debug_scope(location.call_site_caller())
    } else if location.is_fused() {
        (0..location.fused_num_locations()).find_map(|index| debug_scope(location.fused_location(index)))
    } else {
        location.is_name().then(|| debug_scope(location.name_child_location()))?
    }
}
