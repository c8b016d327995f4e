//! What the compiler chose and missed, under `tileiras`'s flags.

use clap::{Args, ValueEnum};
use serde_json::{Value, json};
use std::path::PathBuf;
use tilec_passes::Remark;

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Category {
    #[default]
    None,
    All,
    Memory,
    Tensorcore,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Format {
    #[default]
    CommandLine,
    Yaml,
}

#[derive(Args)]
pub struct RemarkOptions {
    /// Say what was chosen for each load, store and matmul, and why a faster way was missed
    #[arg(long, value_enum, value_name = "CATEGORY", default_value_t)]
    remarks: Category,
    /// Only the remarks where nothing was missed
    #[arg(long, value_enum, value_name = "CATEGORY", default_value_t)]
    remarks_passed: Category,
    /// Only the remarks where a faster way was missed
    #[arg(long, value_enum, value_name = "CATEGORY", default_value_t)]
    remarks_missed: Category,
    /// Only the hints that were set aside
    #[arg(long, value_enum, value_name = "CATEGORY", default_value_t)]
    remarks_failed: Category,
    /// Only the block's warps and shared memory
    #[arg(long, value_enum, value_name = "CATEGORY", default_value_t)]
    remarks_analysis: Category,
    /// Print remarks on standard error, or write them as YAML
    #[arg(long, value_enum, value_name = "FORMAT", default_value_t)]
    remark_format: Format,
    /// Where YAML remarks go
    #[arg(long, value_name = "FILE", default_value = "tileir_remarks.yaml", requires = "remark_format")]
    remarks_output_file: PathBuf,
}

impl RemarkOptions {
    pub fn are_wanted(&self) -> bool {
        let all = [self.remarks, self.remarks_passed, self.remarks_missed, self.remarks_failed, self.remarks_analysis];
        all.iter().any(|&category| category != Category::None)
    }

    pub fn file(&self) -> Option<&PathBuf> {
        (self.remark_format == Format::Yaml).then_some(&self.remarks_output_file)
    }

    pub fn render(&self, remarks: &[Remark]) -> String {
        let text = |remark: &Remark| {
            let (tag, asked) = match remark.subject {
                "Block" => ("Analysis", self.remarks_analysis),
                "Hint" => ("Failure", self.remarks_failed),
                _ if remark.missed.is_some() => ("Missed", self.remarks_missed),
                _ => ("Passed", self.remarks_passed),
            };
            let (category, pass) = match remark.subject {
                "Block" | "Hint" => (Category::All, "Kernel"),
                "Matmul" => (Category::Tensorcore, "Tensor-core"),
                _ => (Category::Memory, "Memory"),
            };
            let is_shown = [self.remarks, asked].iter().any(|wanted| [Category::All, category].contains(wanted));
            is_shown.then(|| if self.file().is_some() { document(remark, tag, pass) } else { line(remark) })
        };
        remarks.iter().filter_map(text).collect()
    }
}

fn line(Remark { kernel, position, subject, chosen, missed }: &Remark) -> String {
    let place = position.as_ref().map_or(kernel.clone(), |at| format!("{}:{}:{}", at.file, at.line, at.column));
    let missed = missed.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
    format!("remark: {place}: {subject}: {chosen}{missed}\n")
}

/// Values are written as JSON, which YAML reads too.
fn document(remark: &Remark, tag: &str, pass: &str) -> String {
    let place = remark.position.as_ref().map(|at| json!({"File": at.file, "Line": at.line, "Column": at.column}));
    let reason = remark.missed.as_ref().map(|reason| json!({"Reason": reason}));
    let arguments: Vec<Value> = [json!({"Remark": remark.chosen})].into_iter().chain(reason).collect();
    let (place, kernel) = (place.map(|place| format!("DebugLoc: {place}\n")).unwrap_or_default(), json!(remark.kernel));
    format!(
        "--- !{tag}\nPass: {pass}\nName: {}\n{place}Function: {kernel}\nArgs: {}\n...\n",
        remark.subject,
        json!(arguments)
    )
}
