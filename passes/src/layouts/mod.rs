//! Chooses the block's size and each tile's layout, and writes the layouts into the types.
//!
//! Addresses, masks and broadcasts are `derived`: each user gets a copy in the layout that it needs.
//! The other tiles form a `graph` whose nodes each take one layout, and whose edges cost a conversion
//! where their ends disagree. Any choice is correct, so `choose` only has to find a cheap one.

mod apply;
mod choose;
mod derived;
mod graph;
mod products;
mod warps;

pub use derived::{Derived, is_wide};
pub use products::is_only_factor;
pub use warps::peak_words;

use crate::kernel::Kernel;
use graph::Graph;
use tilec_dialect::Error;

pub fn assign(kernel: Kernel) -> Result<(), Error> {
    if kernel.has_layouts() {
        return Ok(());
    }
    let derived = Derived::find(kernel);
    kernel.set_warps(warps::count(kernel, &derived));
    let graph = Graph::of(kernel, &derived)?;
    let layouts = choose::layouts(&graph);
    apply::layouts(kernel, &derived, &graph, &layouts)
}
