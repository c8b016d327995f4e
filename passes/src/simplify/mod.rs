//! Passes from Tile IR to Tile IR. Each works on everything inside the op that it is given.

mod debug_scopes;
mod fuse_fma;
mod loop_split;
mod masks;

pub use loop_split::split_loops;

use tilec_dialect::{
    Error,
    pass::{PassDefinition, PassOption},
};

pub const FUSE_FMA: PassDefinition = PassDefinition {
    name: "fuse-fma",
    description: "Fuse a product and the sum that uses it into an fma, which rounds once",
    options: &[],
    run: |context, root, _| {
        fuse_fma::fuse(context, root);
        Ok(())
    },
};

const SPLIT_THRESHOLD: PassOption = PassOption {
    name: "split-threshold",
    description: "The fewest ops in a branch that is worth a split; 0 splits no loop",
    default: "1",
};

pub const LOOP_SPLIT: PassDefinition = PassDefinition {
    name: "loop-split",
    description: "Split a for loop where a comparison with its counter changes its result",
    options: &[SPLIT_THRESHOLD],
    run: |context, root, options| {
        let given = options.get(SPLIT_THRESHOLD.name);
        let threshold = given.parse().map_err(|_| Error::new(format!("split-threshold is a count, not {given:?}")))?;
        split_loops(context, root, threshold);
        Ok(())
    },
};

pub const SYNTHESIZE_DEBUG_INFO_SCOPES: PassDefinition = PassDefinition {
    name: "synthesize-debug-info-scopes",
    description: "Put plain source locations into debug scopes, so that bytecode can hold them",
    options: &[],
    run: |context, root, _| {
        debug_scopes::synthesize(context, root);
        Ok(())
    },
};
