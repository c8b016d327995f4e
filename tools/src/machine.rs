//! The options that choose a CPU.

use clap::Args;
use tilec_codegen::host::Request;

#[derive(Args)]
pub struct MachineOptions {
    /// The architecture of the CPU code: x86_64 or aarch64, or its Linux triple [default: this machine's]
    #[arg(long, value_name = "TARGET")]
    target: Option<String>,
    /// LLVM's name for the CPU, such as x86-64-v3 [default: native, or with --target x86-64-v3 or generic]
    #[arg(long, value_name = "CPU")]
    cpu: Option<String>,
    /// Changes to the CPU's features, such as +fma,-avx512f
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    features: Option<String>,
}

impl MachineOptions {
    pub fn are_given(&self) -> bool {
        self.target.is_some() || self.cpu.is_some() || self.features.is_some()
    }

    pub fn request(&self) -> Request {
        Request { target: self.target.clone(), cpu: self.cpu.clone(), features: self.features.clone() }
    }
}
