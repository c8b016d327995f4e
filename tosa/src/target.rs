//! Targets, ordered by what they can run.

use crate::rules::{FEATURES, Feature, LEVELS, VERSIONS};
use itertools::Itertools;
use serde::{Serialize, Serializer, ser::SerializeMap};
use std::fmt;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Target {
    /// A position in `VERSIONS`.
    pub version: u8,
    /// A position in `LEVELS`.
    pub level: u8,
    /// A bit for each of `FEATURES`.
    pub features: u32,
}

impl Target {
    pub const DRAFT: Self = Self::of(0, 1);
    pub const UNLIMITED: Self = Self { version: 0, level: 1, features: 0 };

    pub const fn of(features: u32, version: u8) -> Self {
        Self { version, level: 0, features }
    }

    pub fn covers(self, other: Self) -> bool {
        self.join(other) == self
    }

    pub fn join(self, other: Self) -> Self {
        Self {
            version: self.version.max(other.version),
            level: self.level.max(other.level),
            features: self.features | other.features,
        }
    }

    /// What this has and `other` lacks.
    pub fn beyond(self, other: Self) -> Self {
        Self {
            version: if self.version > other.version { self.version } else { 0 },
            level: if self.level > other.level { self.level } else { 0 },
            features: self.features & !other.features,
        }
    }

    pub fn features(self) -> impl Iterator<Item = &'static Feature> {
        FEATURES.iter().enumerate().filter(move |(at, _)| self.features >> at & 1 == 1).map(|(_, feature)| feature)
    }

    pub fn profiles(self) -> Vec<&'static str> {
        self.features().filter(|feature| feature.extends == 0).map(|feature| feature.name).collect()
    }

    pub fn extensions(self) -> Vec<&'static str> {
        self.features().filter(|feature| feature.extends != 0).map(|feature| feature.name).collect()
    }

    /// The least targets over this one in which each extension has its version and a profile to extend.
    pub fn completions(self) -> Vec<Self> {
        self.features().filter(|feature| feature.extends != 0).fold(vec![self], |targets, extension| {
            let profiles = (0..FEATURES.len()).map(|at| 1 << at).filter(|bit| extension.extends & bit != 0);
            both(&targets, &profiles.map(|profile| Self::of(profile, extension.since)).collect_vec())
        })
    }

    /// As an attribute that has this `name`.
    pub fn attribute(self, name: &str) -> String {
        format!(
            "#{name}<specification_version = \"{}\", level = {}, profiles = [{}], extensions = [{}]>",
            VERSIONS[self.version as usize],
            if self.level == 0 { "\"8k\"" } else { LEVELS[self.level as usize] },
            self.profiles().join(", "),
            self.extensions().join(", ")
        )
    }

    /// As something to add to a target.
    pub fn as_addition(self) -> String {
        let profiles = self.profiles().into_iter().map(|name| format!("profile {name}"));
        let extensions = self.extensions().into_iter().map(|name| format!("extension {name}"));
        let version = (self.version > 0).then(|| format!("version {}", VERSIONS[self.version as usize]));
        let level = (self.level > 0).then(|| format!("level {}", LEVELS[self.level as usize]));
        profiles.chain(extensions).chain(version).chain(level).join(" and ")
    }
}

/// Those that cover no other, smallest first: by version, by level, then by how many features they have.
pub fn least(targets: impl IntoIterator<Item = Target>) -> Vec<Target> {
    let size = |target: &Target| (target.version, target.level, target.features.count_ones(), target.features);
    let mut kept: Vec<Target> = Vec::new();
    for target in targets.into_iter().sorted_by_key(size) {
        if !kept.iter().any(|&smaller| target.covers(smaller)) {
            kept.push(target);
        }
    }
    kept
}

/// The least targets that cover one from each side.
pub fn both(left: &[Target], right: &[Target]) -> Vec<Target> {
    least(left.iter().cartesian_product(right).map(|(&a, &b)| a.join(b)))
}

/// As the options of `--tosa-check-profile`.
impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for (option, names) in [("profiles", self.profiles()), ("extensions", self.extensions())] {
            match names.is_empty() {
                true if option == "profiles" => write!(formatter, "profiles=none ")?,
                true => {}
                false => write!(formatter, "{option}={} ", names.join(","))?,
            }
        }
        let (level, version) = (LEVELS[self.level as usize], VERSIONS[self.version as usize]);
        write!(formatter, "level={level} specification_version={version}")
    }
}

impl Serialize for Target {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("specification_version", VERSIONS[self.version as usize])?;
        map.serialize_entry("level", LEVELS[self.level as usize])?;
        map.serialize_entry("profiles", &self.profiles())?;
        map.serialize_entry("extensions", &self.extensions())?;
        map.end()
    }
}
