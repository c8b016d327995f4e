//! Checks a launch as the driver would, then runs it.

use crate::{
    Counters, Module, Report,
    address::{FIRST_OFFSET, buffer_address},
    decode, machine,
    program::Program,
    syntax::Function,
};
use std::{io::Write, sync::atomic::AtomicU32};

#[derive(Clone, Copy, Debug)]
pub struct Launch {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared_bytes: usize,
    /// Picks the order in which blocks and warps run.
    pub seed: u64,
}

#[derive(Clone, Debug)]
pub enum Argument {
    /// Little endian, and as long as the parameter.
    Scalar(Vec<u8>),
    /// The address of the buffer with this index.
    Buffer(usize),
}

/// Global memory that a kernel is given.
pub struct Buffer<'b> {
    /// As reports call it.
    pub name: String,
    pub bytes: &'b mut [u8],
    /// How far past its `buffer_address` the buffer starts.
    pub start: usize,
    /// Blocks are taken never to share out the bytes of one element.
    pub element_bytes: usize,
}

const MOST_THREADS: u64 = 1024;
const LARGEST_BLOCK: [u32; 3] = [1024, 1024, 64];
const LARGEST_GRID: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];

impl Module {
    /// Decodes every entry, as its launch would.
    pub fn check(&self) -> Result<(), Report> {
        let mut entries = self.functions.iter().filter(|function| function.entry.is_some());
        entries.try_for_each(|entry| decode::link(self, entry).map(drop))
    }

    /// Runs `entry` on `buffers`. What the kernel prints goes to `printed`.
    pub fn launch(
        &self,
        entry: &str,
        launch: &Launch,
        arguments: &[Argument],
        buffers: &mut [&mut [u8]],
        printed: &mut dyn Write,
    ) -> Result<Counters, Report> {
        let buffer =
            |(index, bytes)| Buffer { name: format!("global buffer {index}"), bytes, start: 0, element_bytes: 1 };
        let buffers = buffers.iter_mut().map(|bytes| &mut **bytes).enumerate().map(buffer).collect();
        self.launch_on(entry, launch, arguments, buffers, Checks::default(), printed)
    }

    /// As `launch`, with more `checks`.
    pub fn launch_on(
        &self,
        entry: &str,
        launch: &Launch,
        arguments: &[Argument],
        buffers: Vec<Buffer>,
        checks: Checks,
        printed: &mut dyn Write,
    ) -> Result<Counters, Report> {
        let function = (self.functions.iter().find(|function| function.entry.is_some() && function.name == entry))
            .ok_or_else(|| Report(format!("the PTX has no entry named '{entry}'")))?;
        check_extents(function, launch)?;
        let mut program = decode::link(self, function)?;
        check_shared_memory(&self.target, &program, launch)?;
        pass_arguments(&mut program, entry, arguments)?;
        let tallies = machine::run(&program, launch, buffers, checks, printed)?;
        Ok(Counters::sum(&program, &tallies))
    }
}

/// What a launch looks out for, beyond what is always reported.
#[derive(Clone, Copy, Default)]
pub struct Checks<'a> {
    pub races_between_blocks: bool,
    /// The launch ends early once this is not zero.
    pub stop: Option<&'a AtomicU32>,
}

fn check_extents(function: &Function, &Launch { grid, block, .. }: &Launch) -> Result<(), Report> {
    let fits = |extents: [u32; 3], limits: [u32; 3]| (0..3).all(|axis| (1..=limits[axis]).contains(&extents[axis]));
    let volume = |extents: [u32; 3]| extents.into_iter().fold(1u64, |volume, n| volume.saturating_mul(n.into()));
    let most_threads = function.largest_block.map_or(MOST_THREADS, volume).min(MOST_THREADS);
    let required = function.entry.as_ref().and_then(|entry| entry.required_block).filter(|&required| required != block);
    Err(Report(if !fits(grid, LARGEST_GRID) {
        format!("a grid of {grid:?} blocks is not between [1, 1, 1] and {LARGEST_GRID:?}")
    } else if let Some(required) = required {
        format!("'{}' requires a block of {required:?} threads, not {block:?}", function.name)
    } else if !fits(block, LARGEST_BLOCK) || volume(block) > most_threads {
        format!("a block has 1 to {most_threads} threads, at most 64 along z, so it cannot be {block:?}")
    } else {
        return Ok(());
    }))
}

fn check_shared_memory(target: &str, program: &Program, launch: &Launch) -> Result<(), Report> {
    let kibibytes = match target.trim_end_matches(['a', 'f']) {
        "sm_86" | "sm_89" | "sm_120" | "sm_121" => 99,
        "sm_80" | "sm_87" => 163,
        _ => 227,
    };
    let bytes = (program.dynamic_shared_start() - FIRST_OFFSET).saturating_add(launch.dynamic_shared_bytes as u64);
    if bytes > kibibytes * 1024 {
        return Err(Report(format!("a block needs {bytes} bytes of shared memory, and {target} has {kibibytes} KiB")));
    }
    Ok(())
}

fn pass_arguments(program: &mut Program, entry: &str, arguments: &[Argument]) -> Result<(), Report> {
    if arguments.len() != program.parameters.len() {
        return Err(Report(format!("'{entry}' takes {} arguments, not {}", program.parameters.len(), arguments.len())));
    }
    for (position, (argument, parameter)) in (1..).zip(arguments.iter().zip(&program.parameters)) {
        let bytes = match argument {
            Argument::Scalar(bytes) => &bytes[..],
            Argument::Buffer(index) => &buffer_address(*index).to_le_bytes(),
        };
        if bytes.len() != parameter.len() {
            let (given, wanted) = (bytes.len(), parameter.len());
            return Err(Report(format!("argument {position} of '{entry}' has {given} bytes, not {wanted}")));
        }
        program.constants[parameter.clone()].copy_from_slice(bytes);
    }
    Ok(())
}
