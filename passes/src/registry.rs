//! The lowering and its stages, as passes for `tile-opt`.

use crate::{Options, collectives, convert, emit, kernel::Kernel, layouts, memory, parts, pipeline, staging};
use tilec_dialect::{
    Error,
    pass::{self, PassDefinition, PassOption},
};

const GPU_NAME: PassOption = PassOption { name: "gpu-name", description: "The GPU to compile for", default: "sm_80" };
const OPT_LEVEL: PassOption =
    PassOption { name: "opt-level", description: "From 0, which compiles fastest, to 3", default: "3" };
const LIBDEVICE: PassOption =
    PassOption { name: "libdevice", description: "The math library that the target links", default: "" };
const VECTORS: PassOption = PassOption {
    name: "vectors",
    description: "What the loops are shaped for: sse, avx2, avx512 or neon",
    default: "avx2",
};

fn parse(options: &pass::Options) -> Result<Options, Error> {
    let libdevice = Some(options.get(LIBDEVICE.name)).filter(|path| !path.is_empty()).map(String::from);
    let (target, level) = (options.get(GPU_NAME.name).parse()?, options.get(OPT_LEVEL.name).parse()?);
    Ok(Options { target, level, libdevice, remarks: false })
}

macro_rules! stage {
    ($name:literal, $description:literal, $run:path) => {
        PassDefinition {
            name: $name,
            description: $description,
            options: &[GPU_NAME, OPT_LEVEL],
            run: |context, root, options| {
                Kernel::at_level(context, root, &parse(options)?).into_iter().try_for_each($run)
            },
        }
    };
}

pub const PASSES: &[PassDefinition] = &[
    PassDefinition {
        name: "lower-to-nvvm",
        description: "Lower Tile IR to a gpu.module of llvm and nvvm ops",
        options: &[GPU_NAME, OPT_LEVEL, LIBDEVICE],
        run: |context, root, options| crate::lower(context, root, &parse(options)?).map(drop),
    },
    PassDefinition {
        name: "lower-to-cpu",
        description: "Lower Tile IR to vector loops in llvm ops",
        options: &[VECTORS],
        run: |context, root, options| {
            crate::launch::refuse_on_cpu(root)?;
            crate::lower_to_cpu(context, root, options.get(VECTORS.name).parse().map_err(Error::new)?).map(drop)
        },
    },
    crate::simplify::FUSE_FMA,
    crate::simplify::LOOP_SPLIT,
    crate::simplify::SYNTHESIZE_DEBUG_INFO_SCOPES,
    stage!("convert-to-tile-gpu", "Rewrite Tile IR as the few ops of tile_gpu", convert::to_tile_gpu),
    stage!("divide-large-tiles", "Loop over parts of tiles that outgrow the registers", parts::divide_large_tiles),
    stage!("place-warpgroup-factors", "Put the factors of wgmma in shared memory", staging::place_warpgroup_factors),
    stage!("assign-layouts", "Choose the warp count and each tile's layout", layouts::assign),
    stage!("split-collectives", "Split reductions and scans that cross warps", collectives::split_across_warps),
    stage!("stage-in-shared", "Move tiles between warps through shared memory", staging::through_shared_memory),
    stage!("pipeline-loops", "Copy to shared memory some trips ahead", pipeline::loops),
    stage!("allocate-shared", "Give each buffer its place in shared memory", memory::allocate),
    stage!("insert-barriers", "Order dependent accesses of different threads", memory::insert_barriers),
    PassDefinition {
        name: "emit-nvvm",
        description: "Write each thread's program in llvm and nvvm ops",
        options: &[GPU_NAME, OPT_LEVEL, LIBDEVICE],
        run: |context, root, options| {
            let options = parse(options)?;
            crate::launch::with_block_sizes(context, root, options.target)?;
            emit::to_nvvm(context, root, &options)
        },
    },
];
