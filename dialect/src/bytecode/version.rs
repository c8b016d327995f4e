use super::format::{MAJOR_VERSION, MINOR_VERSIONS};
use std::{fmt, str::FromStr};

/// A version of Tile IR that tilec reads and writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    pub(super) minor: u8,
}

impl Version {
    pub const NEWEST: Self = Self { minor: *MINOR_VERSIONS.end() };

    /// Oldest first.
    pub fn all() -> impl Iterator<Item = Self> {
        MINOR_VERSIONS.map(|minor| Self { minor })
    }
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let oldest = Self { minor: *MINOR_VERSIONS.start() };
        let known = Self::all().find(|version| version.to_string() == text);
        known.ok_or_else(|| format!("the versions are {oldest} to {}", Self::NEWEST))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{MAJOR_VERSION}.{}", self.minor)
    }
}
