use super::attributes::OptimizationHints;
use melior::ir::{Attribute, attribute::DictionaryAttribute};

impl<'c> OptimizationHints<'c> {
    /// The hint that is given for `architecture`, such as `sm_90`, or else the one given as `default`.
    pub fn get(self, architecture: &str, key: &str) -> Option<Attribute<'c>> {
        let given_for =
            |name| DictionaryAttribute::try_from(self.value().element_by_name(name)?).ok()?.element_by_name(key);
        given_for(architecture).or_else(|| given_for("default"))
    }
}
