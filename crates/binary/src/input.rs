//! Finds the modules of a file that a user names.

use std::{collections::BTreeSet, fs, path::Path};

use object::{
    Object, ObjectSection,
    read::archive::{ArchiveFile, ArchiveMember},
};

use crate::{Error, RecordId, Result};

/// The modules that an object, archive, shared library, program or IR file stands for.
#[derive(Debug, Default)]
pub struct Input {
    /// The records that its machine code names.
    pub records: BTreeSet<RecordId>,
    /// The IR that it holds itself, as LTO's objects do. It is not parsed yet.
    pub ir: Vec<Vec<u8>>,
    /// The members of an archive that name no record.
    pub unrecorded: Vec<String>,
}

impl Input {
    /// Reads the file. It is an error if it stands for no module.
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = fs::read(path).map_err(Error::io("read", path))?;
        let mut input = Self::default();
        if bytes.starts_with(b"!<arch>\n") || bytes.starts_with(b"!<thin>\n") {
            let archive = ArchiveFile::parse(&*bytes).map_err(unreadable(path))?;
            for member in archive.members() {
                input.add_member(path, &bytes, member.map_err(unreadable(path))?)?;
            }
        } else if is_object(&bytes) {
            input.records = records_of(&parse(path, &bytes)?, path)?;
        } else if !bytes.is_empty() {
            input.ir.push(bytes);
        }
        if input.records.is_empty() && input.ir.is_empty() {
            return Err(no_records(path));
        }
        Ok(input)
    }

    fn add_member(&mut self, path: &Path, archive: &[u8], member: ArchiveMember<'_>) -> Result<()> {
        let name = String::from_utf8_lossy(member.name()).into_owned();
        let bytes = if member.is_thin() {
            let file = path.with_file_name(&name);
            fs::read(&file).map_err(Error::io("read", file))?
        } else {
            member.data(archive).map_err(unreadable(path))?.to_vec()
        };
        if bytes.starts_with(b"BC\xC0\xDE") {
            self.ir.push(bytes);
            return Ok(());
        }
        let records = if is_object(&bytes) {
            records_of(&parse(path, &bytes)?, path)?
        } else {
            BTreeSet::new()
        };
        self.unrecorded.extend(records.is_empty().then_some(name));
        self.records.extend(records);
        Ok(())
    }
}

fn is_object(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\x7fELF")
}

pub(crate) fn unreadable(path: &Path) -> impl Fn(object::Error) -> Error {
    move |why| Error::unfit(path, format!("is damaged: {why}"))
}

pub(crate) fn no_records(path: &Path) -> Error {
    let why = "names no record. Build it with `passwright-cc`, and keep its `.comment` section";
    Error::unfit(path, why)
}

pub(crate) fn parse<'a>(path: &Path, bytes: &'a [u8]) -> Result<object::File<'a>> {
    if !is_object(bytes) {
        return Err(Error::unfit(path, "is no ELF object, shared library or program"));
    }
    object::File::parse(bytes).map_err(unreadable(path))
}

pub(crate) fn records_of(file: &object::File<'_>, path: &Path) -> Result<BTreeSet<RecordId>> {
    let mut records: BTreeSet<RecordId> = BTreeSet::new();
    for section in file.sections().filter(|section| section.name() == Ok(".comment")) {
        let strings = section.data().map_err(unreadable(path))?.split(|&byte| byte == 0);
        records.extend(strings.filter_map(RecordId::from_comment));
    }
    Ok(records)
}
