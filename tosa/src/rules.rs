//! The tables that `build.rs` makes. `tablegen/Rules.td` says what each field means.

use crate::target::Target;
use itertools::Itertools;

pub struct Feature {
    pub name: &'static str,
    pub since: u8,
    /// Empty for a profile.
    pub extends: u32,
}

pub struct Element {
    pub spelling: &'static str,
    pub bytes: i64,
    pub block_scaled: bool,
}

pub struct Port {
    pub name: &'static str,
    pub variable: Option<usize>,
    pub constant: bool,
    pub zero_point: bool,
    pub variadic: bool,
}

pub struct Row {
    /// Positions in `ELEMENTS`.
    pub types: &'static [u8],
    pub needs: Target,
}

pub struct Limit {
    pub subject: &'static str,
    pub most: i64,
    pub axes: &'static [usize],
    pub factors: &'static str,
}

pub struct Setting {
    pub attribute: &'static str,
    pub value: &'static str,
    pub needs: Target,
}

pub struct Rule {
    pub name: &'static str,
    pub operands: &'static [Port],
    pub results: &'static [Port],
    pub type_attributes: &'static [Port],
    pub rows: &'static [Row],
    pub limits: &'static [Limit],
    pub settings: &'static [Setting],
    /// Positions in `FEATURES` of what the tabled rows need.
    pub mentions: &'static [usize],
    pub tabled: bool,
    pub widened: bool,
}

include!(concat!(env!("OUT_DIR"), "/tables.rs"));

impl Rule {
    /// The forms of an op, which are neighbours in the table.
    pub fn named(name: &str) -> &'static [Rule] {
        RULES.chunk_by(|a, b| a.name == b.name).find(|forms| forms[0].name == name).unwrap_or_default()
    }

    pub fn fits(&self, operands: usize, results: usize) -> bool {
        let fit = |ports: &[Port], count: usize| match ports.last() {
            Some(last) if last.variadic => count + 1 >= ports.len(),
            _ => count == ports.len(),
        };
        fit(self.operands, operands) && fit(self.results, results)
    }
}

/// Each op's profiles and extensions, separated by tabs.
pub fn table() -> String {
    let mut table = "op\tprofiles\textensions\n".to_owned();
    for forms in RULES.chunk_by(|a, b| a.name == b.name).filter(|forms| forms[0].tabled) {
        let mut mentions = forms.iter().flat_map(|rule| rule.mentions).copied().unique().collect_vec();
        // Profiles in their own order. Extensions as the rows bring them, but the index type's last.
        mentions.sort_by_key(|&at| (1 << at == INT64, (FEATURES[at].extends == 0).then_some(at)));
        let column = |profiles: bool| {
            let chosen = mentions.iter().map(|&at| &FEATURES[at]).filter(|feature| (feature.extends == 0) == profiles);
            Some(chosen.map(|feature| feature.name).join(",")).filter(|names| !names.is_empty()).unwrap_or("-".into())
        };
        table += &format!("{}\t{}\t{}\n", forms[0].name, column(true), column(false));
    }
    table
}
