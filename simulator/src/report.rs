use std::fmt;

/// Why a module could not be read, or a launch did not finish.
#[derive(Debug)]
pub struct Report(pub(crate) String);

impl Report {
    pub(crate) fn at_line(line: u32, message: impl fmt::Display) -> Self {
        Self(format!("PTX line {line}: {message}"))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Report {}
