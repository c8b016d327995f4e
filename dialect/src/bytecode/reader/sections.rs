use super::{
    format::{MAGIC, MAJOR_VERSION, MINOR_VERSIONS, SECTION_IS_ALIGNED, Section},
    stream::{Result, Stream, little_endian},
};

/// A file, cut into its sections.
pub struct Sections<'b> {
    /// The minor version.
    pub version: u8,
    found: [Option<Stream<'b>>; Section::Producer as usize + 1],
}

impl<'b> Sections<'b> {
    pub fn read(bytes: &'b [u8]) -> Result<Self> {
        let mut file = Stream::new(bytes);
        let mut sections = Self { version: read_header(&mut file)?, found: Default::default() };
        loop {
            let head = file.byte()?;
            let section = match Section::from_repr(usize::from(head & !SECTION_IS_ALIGNED)) {
                Some(Section::End) => return file.expect_end("the last section").map(|()| sections),
                Some(section) => section,
                None => return Err(file.fault(format!("no section starts with {head:#04x}"))),
            };
            let length = file.varint()?;
            if head & SECTION_IS_ALIGNED != 0 {
                let alignment = file.varint()?;
                file.align(alignment)?;
            }
            if sections.found[section as usize].replace(file.take(length)?).is_some() {
                return Err(file.fault(format!("there are two sections of {section:?}")));
            }
        }
    }

    pub fn get(&self, section: Section) -> Option<Stream<'b>> {
        self.found[section as usize]
    }
}

fn read_header(file: &mut Stream) -> Result<u8> {
    if !MAGIC.starts_with(&file.rest()[..file.rest().len().min(MAGIC.len())]) {
        return Err(file.fault("this is neither Tile IR bytecode nor text"));
    }
    file.take(MAGIC.len() as u64)?;
    let at_version = *file;
    let (major, minor, tag) = (file.byte()?, file.byte()?, file.fixed(2)?);
    if major != MAJOR_VERSION || !MINOR_VERSIONS.contains(&minor) {
        let (oldest, newest) = MINOR_VERSIONS.into_inner();
        return Err(at_version
            .fault(format!("the bytecode is version {major}.{minor}; tilec reads 13.{oldest} to 13.{newest}")));
    }
    if tag != 0 {
        return Err(at_version.fault("the bytecode uses preview features, which tilec does not read"));
    }
    Ok(minor)
}

/// Entries of any length, behind a list of where each starts.
#[derive(Default)]
pub struct Table<'b>(Vec<Stream<'b>>);

impl<'b> Table<'b> {
    pub fn read(section: Option<Stream<'b>>, offset_width: u64) -> Result<Self> {
        let Some(mut stream) = section else { return Ok(Self::default()) };
        let count = stream.count()?;
        if count == 0 {
            return Ok(Self::default());
        }
        stream.align(offset_width)?;
        let offsets = stream.take(count as u64 * offset_width)?.rest();
        let starts = offsets.chunks_exact(offset_width as usize).map(little_endian);
        let ends = starts.clone().skip(1).chain([stream.rest().len() as u64]);
        let entry = |(start, end): (u64, u64)| {
            let mut data = stream;
            data.take(start)?;
            data.take(end.checked_sub(start).ok_or_else(|| stream.fault("a table's entries are out of order"))?)
        };
        starts.zip(ends).map(entry).collect::<Result<_>>().map(Self)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn get(&self, number: u64) -> Option<Stream<'b>> {
        self.0.get(usize::try_from(number).ok()?).copied()
    }
}
