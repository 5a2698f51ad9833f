//! Reads the members of archives, thin or not, and of the archives inside them.

use std::{collections::BTreeSet, ffi::OsStr, fs, os::unix::ffi::OsStrExt, path::Path};

use object::{
    archive::{Header, MAGIC, THIN_MAGIC},
    pod,
    read::archive::ArchiveFile,
};

use crate::{Error, Result, input::unreadable};

/// A thin archive can name itself.
const DEEPEST_NESTING: u32 = 16;

pub(crate) struct Member {
    pub name: String,
    pub bytes: Vec<u8>,
}

/// The members of the file at `path`, if its `bytes` are an archive. None of them is an archive.
pub(crate) fn members(path: &Path, bytes: &[u8]) -> Result<Option<Vec<Member>>> {
    is_archive(bytes).then(|| flattened(path, bytes, &BTreeSet::new(), 0)).transpose()
}

fn is_archive(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC) || bytes.starts_with(&THIN_MAGIC)
}

/// Takes the members whose headers have the `chosen` offsets, or all if none is chosen.
fn flattened(path: &Path, bytes: &[u8], chosen: &BTreeSet<u64>, depth: u32) -> Result<Vec<Member>> {
    if depth == DEEPEST_NESTING {
        return Err(Error::unfit(path, "holds itself, or archives that are nested too deeply"));
    }
    let mut all: Vec<Member> = Vec::new();
    let mut add = |name: &[u8], file: &Path, bytes: Vec<u8>, chosen: &BTreeSet<u64>| {
        let name = String::from_utf8_lossy(name).into_owned();
        if !is_archive(&bytes) {
            all.push(Member { name, bytes });
            return Ok(());
        }
        let inner = flattened(file, &bytes, chosen, depth + 1)?.into_iter();
        all.extend(inner.map(|it| Member { name: format!("{name}({})", it.name), ..it }));
        Ok(())
    };
    if bytes.starts_with(&THIN_MAGIC) {
        let entries = thin_entries(bytes)
            .ok_or_else(|| Error::unfit(path, "is damaged: a member's header is invalid"))?;
        for run in entries.chunk_by(|a, b| a.0 == b.0) {
            let file = path.with_file_name(OsStr::from_bytes(run[0].0));
            let bytes = fs::read(&file).map_err(Error::io("read", &file))?;
            add(run[0].0, &file, bytes, &run.iter().filter_map(|it| it.1).collect())?;
        }
    } else {
        for member in ArchiveFile::parse(bytes).map_err(unreadable(path))?.members() {
            let member = member.map_err(unreadable(path))?;
            let header = member.file_range().0.saturating_sub(size_of::<Header>() as u64);
            if chosen.is_empty() || chosen.contains(&header) {
                let bytes = member.data(bytes).map_err(unreadable(path))?.to_vec();
                add(member.name(), path, bytes, &BTreeSet::new())?;
            }
        }
    }
    Ok(all)
}

/// The file of each member of a thin archive, and if that is an archive, the member's offset in it.
///
/// GNU ar writes those two as `/NAME:OFFSET`, which the crate `object` refuses.
fn thin_entries(bytes: &[u8]) -> Option<Vec<(&[u8], Option<u64>)>> {
    let (mut rest, mut names, mut entries) = (&bytes[THIN_MAGIC.len()..], &b""[..], Vec::new());
    while !rest.is_empty() {
        let header: &Header;
        (header, rest) = pod::from_bytes(rest).ok()?;
        let name = str::from_utf8(&header.name).ok()?.split(' ').next()?;
        if matches!(name, "/" | "//" | "/SYM64/") {
            let size: usize = str::from_utf8(&header.size).ok()?.trim_end().parse().ok()?;
            names = if name == "//" { rest.get(..size)? } else { names };
            rest = rest.get(size.next_multiple_of(2)..)?;
        } else if let Some(numbers) = name.strip_prefix('/') {
            let mut numbers = numbers.trim_end_matches('/').split(':');
            let from = names.get(numbers.next()?.parse().ok()?..)?;
            let file = from.split(|&byte| byte == b'\n').next()?.strip_suffix(b"/")?;
            entries.push((file, numbers.next().map(str::parse).transpose().ok()?));
        } else {
            entries.push((header.name.trim_ascii_end().strip_suffix(b"/")?, None));
        }
    }
    Some(entries)
}
