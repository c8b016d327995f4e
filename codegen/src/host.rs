//! The CPU that host code is compiled for: x86-64 or AArch64, under Linux.

use crate::{
    Error,
    backend::{self, Backend},
    effort::Effort,
    ffi::{self, Listed},
};
use inkwell::{
    OptimizationLevel,
    attributes::AttributeLoc,
    module::Module,
    targets::{FileType, RelocMode, Target, TargetMachine},
};
use std::{env, sync::Once};

/// Half of the stack that a thread usually has.
pub const MAX_FRAME_BYTES: usize = 4 << 20;

/// What `--target`, `--cpu` and `--features` ask for. The default is this machine.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// An architecture or a triple. With one, the default CPU is the architecture's baseline.
    pub target: Option<String>,
    /// One of LLVM's names, or `native`.
    pub cpu: Option<String>,
    /// Changes to the CPU's features, such as `+avx2,-avx512f`.
    pub features: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Architecture {
    X86_64,
    AArch64,
}

impl Architecture {
    fn parse(target: &str) -> Result<Self, Error> {
        let lowered = target.trim().to_ascii_lowercase().replace("x86-64", "x86_64");
        let (name, system) = lowered.split_once('-').unwrap_or((&lowered, "linux"));
        let system = ["unknown-", "pc-"].iter().find_map(|vendor| system.strip_prefix(vendor)).unwrap_or(system);
        match (name, system) {
            ("x86_64" | "amd64" | "x64", "linux" | "linux-gnu") => Ok(Self::X86_64),
            ("aarch64" | "arm64", "linux" | "linux-gnu") => Ok(Self::AArch64),
            _ => Err(Error::Machine(format!("unknown target '{target}'; use x86_64-linux-gnu or aarch64-linux-gnu"))),
        }
    }

    pub fn is_native(self) -> bool {
        self.name() == env::consts::ARCH
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::X86_64 => "x86_64",
            Self::AArch64 => "aarch64",
        }
    }

    fn triple(self) -> String {
        format!("{}-unknown-linux-gnu", self.name())
    }

    fn baseline(self) -> &'static str {
        match self {
            // Without its fused multiply-add, math functions are many times slower.
            Self::X86_64 => "x86-64-v3",
            Self::AArch64 => "generic",
        }
    }

    /// Features that Linux's calling convention needs on or off. LLVM aborts or miscompiles otherwise.
    fn fixed_features(self) -> &'static [(&'static str, bool)] {
        match self {
            Self::X86_64 => &[
                ("64bit", true),
                ("64bit-mode", true),
                ("sse2", true),
                ("16bit-mode", false),
                ("32bit-mode", false),
                ("soft-float", false),
            ],
            Self::AArch64 => &[("neon", true)],
        }
    }

    fn initialize(self) {
        static X86: Once = Once::new();
        static AARCH64: Once = Once::new();
        match self {
            Self::X86_64 => X86.call_once(|| Target::initialize_x86(&backend::PARTS)),
            Self::AArch64 => AARCH64.call_once(|| Target::initialize_aarch64(&backend::PARTS)),
        }
    }
}

/// Makes position-independent code.
pub struct Machine {
    pub architecture: Architecture,
    cpu: String,
    features: String,
    /// With those that the CPU's name and other features imply.
    enabled: Vec<String>,
    backend: Backend,
}

impl Machine {
    pub fn new(request: &Request) -> Result<Self, Error> {
        let architecture = Architecture::parse(request.target.as_deref().unwrap_or(env::consts::ARCH))?;
        architecture.initialize();
        let (name, triple) = (architecture.name(), architecture.triple());
        let target = backend::target(&triple)?;
        let knows = |listed, wanted: &str| {
            ffi::list(&target, &triple, architecture.baseline(), "", listed).iter().any(|(name, _)| name == wanted)
        };

        let default_cpu = if request.target.is_some() { architecture.baseline() } else { "native" };
        let mut cpu = request.cpu.as_deref().unwrap_or(default_cpu).trim().to_ascii_lowercase();
        let mut features = Vec::new();
        if cpu == "native" && architecture.is_native() {
            cpu = TargetMachine::get_host_cpu_name().to_string();
            features.extend(words(&TargetMachine::get_host_cpu_features().to_string()).map(str::to_owned));
        } else if !knows(Listed::Cpus, &cpu) {
            let examples = match architecture {
                Architecture::X86_64 => "x86-64-v3 (AVX2), x86-64-v4 (AVX-512) and znver4",
                Architecture::AArch64 => "generic, neoverse-n1 and neoverse-v2",
            };
            return Err(Error::Machine(format!("unknown CPU '{cpu}' for {name}; some known ones are {examples}")));
        }
        for word in words(&request.features.as_deref().unwrap_or_default().to_ascii_lowercase()) {
            let (sign, feature) = if word.starts_with(['+', '-']) { word.split_at(1) } else { ("+", word) };
            if !knows(Listed::Features, feature) {
                return Err(Error::Machine(format!("unknown feature '{feature}' for {name}")));
            }
            features.push(format!("{sign}{feature}"));
        }

        let features = features.join(",");
        let listed = ffi::list(&target, &triple, &cpu, &features, Listed::Features);
        let enabled: Vec<_> = listed.into_iter().filter_map(|(name, is_on)| is_on.then_some(name)).collect();
        for &(feature, is_needed) in architecture.fixed_features() {
            if enabled.iter().any(|name| name == feature) != is_needed {
                let (verb, given) = if is_needed { ("needs", "lack") } else { ("cannot have", "select") };
                return Err(Error::Machine(format!(
                    "code for {name} {verb} the feature '{feature}', which this CPU and these features {given}"
                )));
            }
        }
        let backend = Backend::new(&triple, &cpu, &features, RelocMode::PIC, OptimizationLevel::Default)?;
        Ok(Self { architecture, cpu, features, enabled, backend })
    }

    /// `feature` is LLVM's name, without a sign.
    pub fn has_feature(&self, feature: &str) -> bool {
        self.enabled.iter().any(|name| name == feature)
    }

    /// Refuses a machine whose code this process cannot run.
    pub fn check_runs_here(&self) -> Result<(), Error> {
        if !self.architecture.is_native() {
            let (wanted, here) = (self.architecture.name(), env::consts::ARCH);
            return Err(Error::Machine(format!("code for {wanted} does not run on this machine, which is {here}")));
        }
        let here = TargetMachine::get_host_cpu_features().to_string();
        match words(&here).filter_map(|word| word.strip_prefix('-')).filter(|absent| self.has_feature(absent)).min() {
            Some(absent) => Err(Error::Machine(format!("this machine's CPU lacks the feature '{absent}'"))),
            None => Ok(()),
        }
    }

    /// Marks `module`, and each function that it defines so far, as meant for this machine.
    pub fn adopt(&self, module: &Module) {
        self.backend.adopt(module);
        let attributes = [
            ("target-cpu", self.cpu.as_str()),
            ("target-features", &self.features),
            // A frame then cannot step over the guard page of a small stack.
            ("probe-stack", "inline-asm"),
            ("warn-stack-size", &MAX_FRAME_BYTES.to_string()),
        ]
        .map(|(key, value)| module.get_context().create_string_attribute(key, value));
        for function in module.get_functions().filter(|function| !function.as_global_value().is_declaration()) {
            attributes.iter().for_each(|&attribute| function.add_attribute(AttributeLoc::Function, attribute));
        }
    }

    pub fn target_machine(&self) -> &TargetMachine {
        &self.backend.0
    }

    /// `pipeline` is written as `opt -passes` takes it.
    pub fn run_passes(&self, module: &Module, pipeline: &str) -> Result<(), Error> {
        self.backend.run_passes(module, pipeline)
    }

    pub fn emit_object(&self, module: &Module) -> Result<Vec<u8>, Error> {
        let effort = Effort::suiting(module);
        ffi::skip_passes(module.get_context(), effort.skipped_back_end_passes());
        let object = match effort {
            Effort::Least => {
                let (triple, level) = (self.architecture.triple(), OptimizationLevel::None);
                Backend::new(&triple, &self.cpu, &self.features, RelocMode::PIC, level)?.emit(module, FileType::Object)
            }
            _ => self.backend.emit(module, FileType::Object),
        };
        match object {
            Err(Error::Llvm(message)) if message.contains(ffi::FRAME_TOO_LARGE) => Err(Error::FrameTooLarge),
            other => other,
        }
    }
}

fn words(list: &str) -> impl Iterator<Item = &str> {
    list.split([',', ' ']).filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn machine(target: &str, cpu: &str, features: &str) -> Result<Machine, Error> {
        let given = |text: &str| (!text.is_empty()).then(|| text.to_owned());
        Machine::new(&Request { target: given(target), cpu: given(cpu), features: given(features) })
    }

    #[test]
    fn features_include_what_is_implied() {
        let has = |cpu, features, feature| machine("x86-64", cpu, features).unwrap().has_feature(feature);
        assert!(!has("x86-64", "", "avx") && has("", "", "fma"));
        assert!(has("x86-64-v3", "", "avx2") && !has("x86-64-v3", "", "avx512f"));
        assert!(has("", "AVX512VL, +fma", "avx512f"));
        assert!(!has("x86-64-v4", "-avx2", "avx512f"));
        assert!(machine("arm64-linux-gnu", "neoverse-v2", "").unwrap().has_feature("sve2"));
    }

    #[test]
    fn the_default_runs_here() {
        machine("", "", "").unwrap().check_runs_here().unwrap();
        assert!(["x86_64", "aarch64"].iter().any(|name| machine(name, "", "").unwrap().check_runs_here().is_err()));
    }

    #[test]
    fn what_llvm_would_mishandle_is_refused() {
        for (target, cpu, features, reason) in [
            ("riscv64", "", "", "unknown target 'riscv64'"),
            ("x86_64-apple-darwin", "", "", "unknown target"),
            ("aarch64", "znver4", "", "unknown CPU 'znver4' for aarch64"),
            ("x86_64", "help", "", "unknown CPU 'help'"),
            ("x86_64", "", "+neon", "unknown feature 'neon'"),
            ("x86_64", "pentium4", "", "needs the feature '64bit'"),
            ("aarch64", "", "-fp-armv8", "needs the feature 'neon'"),
        ] {
            let message = machine(target, cpu, features).err().unwrap().to_string();
            assert!(message.contains(reason), "{message}");
        }
    }
}
