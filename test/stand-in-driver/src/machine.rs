//! The state of the pretended GPU, and the rules that `cuda.h` sets for changing it.

use cudarc::driver::sys::CUresult::{self, *};
use object::{Object, ObjectSection, read::elf::ElfFile64};
use std::{env, io, thread};
use tilec_simulator::{Argument, Launch, Module, buffer_address};

pub type Outcome<T = ()> = Result<T, CUresult>;

pub struct Machine {
    pub initialized: bool,
    pub context_users: u32,
    pub context_is_current: bool,
    /// A kernel's fault surfaces in a later call, and then in every call that needs the context.
    pub fault: Option<CUresult>,
    allocations: Vec<Option<Vec<u8>>>,
    images: Vec<Option<Image>>,
    /// An image and the name of one of its entries.
    kernels: Vec<(usize, String)>,
}

struct Image {
    ptx: String,
    blocks_are_clusters: bool,
}

pub fn require(condition: bool, error: CUresult) -> Outcome {
    if condition { Ok(()) } else { Err(error) }
}

/// Times ten.
pub fn capability() -> u32 {
    env::var("STAND_IN_CAPABILITY").map_or(90, |text| text.parse().expect("a number such as 80"))
}

impl Machine {
    pub const OFF: Self = Self {
        initialized: false,
        context_users: 0,
        context_is_current: false,
        fault: None,
        allocations: Vec::new(),
        images: Vec::new(),
        kernels: Vec::new(),
    };

    pub fn allocate(&mut self, size: usize) -> Outcome<u64> {
        require(size > 0, CUDA_ERROR_INVALID_VALUE)?;
        let index = self.allocations.iter().position(Option::is_none).unwrap_or(self.allocations.len());
        self.allocations.resize(self.allocations.len().max(index + 1), None);
        // New memory is not cleared.
        self.allocations[index] = Some(vec![0xcd; size]);
        Ok(buffer_address(index))
    }

    pub fn allocation(&mut self, address: u64) -> Outcome<&mut Option<Vec<u8>>> {
        let mut slots = self.allocations.iter_mut().enumerate();
        let found = slots.find(|(index, slot)| slot.is_some() && buffer_address(*index) == address);
        found.map(|(_, slot)| slot).ok_or(CUDA_ERROR_INVALID_VALUE)
    }

    pub fn size(&mut self, address: u64) -> Outcome<usize> {
        Ok(self.allocation(address)?.as_ref().map_or(0, Vec::len))
    }

    pub fn memory(&mut self, address: u64, size: usize) -> Outcome<&mut [u8]> {
        self.allocation(address)?.as_mut().and_then(|bytes| bytes.get_mut(..size)).ok_or(CUDA_ERROR_INVALID_VALUE)
    }

    /// Takes only cubins that ptxas made, with line information, from PTX: it then keeps that PTX in a section.
    pub fn load(&mut self, cubin: &[u8]) -> Outcome<usize> {
        let elf: ElfFile64 = ElfFile64::parse(cubin).map_err(|_| CUDA_ERROR_INVALID_IMAGE)?;
        let built_for = elf.elf_header().e_flags.get(elf.endian()) >> 8 & 0xff;
        require(built_for / 10 == capability() / 10 && built_for <= capability(), CUDA_ERROR_NO_BINARY_FOR_GPU)?;
        let text = elf.section_by_name(".nv_debug_ptx_txt").and_then(|section| section.data().ok());
        let text = String::from_utf8_lossy(text.ok_or(CUDA_ERROR_NOT_SUPPORTED)?);
        let is_cluster_directive =
            |line: &&str| line.starts_with(".reqnctapercluster") || *line == ".blocksareclusters";
        let (directives, lines): (Vec<_>, Vec<_>) = text.split('\0').partition(is_cluster_directive);
        self.images.push(Some(Image { ptx: lines.join("\n"), blocks_are_clusters: !directives.is_empty() }));
        Ok(self.images.len() - 1)
    }

    pub fn unload(&mut self, image: usize) -> Outcome {
        self.images.get_mut(image).and_then(Option::take).map(drop).ok_or(CUDA_ERROR_INVALID_HANDLE)
    }

    fn image(&self, image: usize) -> Outcome<(&Image, Module)> {
        let image = self.images.get(image).and_then(Option::as_ref).ok_or(CUDA_ERROR_INVALID_HANDLE)?;
        let module = Module::parse(&image.ptx).inspect_err(|report| eprintln!("stand-in driver: {report}"));
        Ok((image, module.map_err(|_| CUDA_ERROR_INVALID_PTX)?))
    }

    pub fn find_kernel(&mut self, image: usize, name: &str) -> Outcome<usize> {
        require(self.image(image)?.1.entries().any(|entry| entry.name == name), CUDA_ERROR_NOT_FOUND)?;
        self.kernels.push((image, name.to_owned()));
        Ok(self.kernels.len() - 1)
    }

    /// `read_parameter` takes an index and a size.
    pub fn launch(
        &mut self,
        kernel: usize,
        mut launch: Launch,
        read_parameter: impl Fn(usize, usize) -> Outcome<Vec<u8>>,
    ) -> Outcome {
        let (image, name) = self.kernels.get(kernel).cloned().ok_or(CUDA_ERROR_INVALID_HANDLE)?;
        let (image, module) = self.image(image)?;
        let entry = module.entries().find(|entry| entry.name == name).expect("found when the handle was made");
        // The PTX ISA fails any other mismatch with `.reqntid`. What real drivers do is for the probes to find out.
        if image.blocks_are_clusters && launch.block == [1; 3] {
            launch.block = entry.required_block.ok_or(CUDA_ERROR_INVALID_VALUE)?;
        }
        require(entry.required_block.is_none_or(|block| block == launch.block), CUDA_ERROR_INVALID_VALUE)?;
        let limits = [i32::MAX as u32, 65_535, 65_535];
        require((0..3).all(|axis| (1..=limits[axis]).contains(&launch.grid[axis])), CUDA_ERROR_INVALID_VALUE)?;
        let parameters = entry.parameter_sizes.iter().enumerate();
        let arguments: Vec<_> = parameters
            .map(|(index, &size)| read_parameter(index, size).map(Argument::Scalar))
            .collect::<Outcome<_>>()?;

        let is_planted = |variable| env::var(variable).is_ok_and(|planted| planted == name);
        while is_planted("STAND_IN_HANG") {
            thread::park();
        }
        let mut buffers: Vec<_> =
            self.allocations.iter_mut().map(|slot| slot.as_deref_mut().unwrap_or_default()).collect();
        if is_planted("STAND_IN_FAULT") {
            self.fault = Some(CUDA_ERROR_ILLEGAL_ADDRESS);
        } else if !is_planted("STAND_IN_SKIP")
            && let Err(report) = module.launch(&name, &launch, &arguments, &mut buffers, &mut io::stdout())
        {
            eprintln!("stand-in driver: {report}");
            self.fault = Some(CUDA_ERROR_ILLEGAL_ADDRESS);
        }
        Ok(())
    }
}
