//! Says whether a target can run a TOSA model, why not, and which target can. Only `tile-opt` links this crate.
//!
//! `scan` reduces each op to a few interned demands, by the rules of `tablegen/`. The passes only weigh those.

mod check;
mod conditions;
mod demand;
mod ffi;
mod infer;
mod input;
mod levels;
mod options;
mod report;
mod rules;
mod run;
mod scan;
mod target;
mod types;

pub use ffi::install;
pub use run::Run;

use tilec_dialect::pass::PassDefinition;

pub const PASSES: &[PassDefinition] = &[
    PassDefinition {
        name: "tosa-check-profile",
        description: "Check that a TOSA target can run all of a model",
        options: options::ALL,
        run: |_, root, options| check::check(root, options),
    },
    PassDefinition {
        name: "tosa-infer-target",
        description: "Set tosa.target_env to the smallest target that runs a model",
        options: &[],
        run: |context, root, _| infer::infer_target(context, root),
    },
    PassDefinition {
        name: "tosa-annotate-availability",
        description: "Mark each op with the smallest TOSA targets that run it",
        options: &[],
        run: |context, root, _| infer::annotate(context, root),
    },
];
