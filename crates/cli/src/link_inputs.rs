//! Looks for bitcode among a link's inputs. GNU ld may optimize that without `-flto`, and loads no pass plugin.

use std::{
    ffi::OsStr,
    fs::File,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use anyhow::Result;
use object::{ReadCache, ReadRef, read::archive::ArchiveFile};

use crate::{jobs::Job, plugins::joined, response_files::Line};

pub(crate) fn have_bitcode(link: &Job) -> Result<bool> {
    let arguments = Line::read(link.arguments.iter().cloned())?.words;
    let link = Job { program: link.program.clone(), arguments };
    let folders = Vec::from_iter(link.suffixes("-L").chain(link.values("-L")).map(Path::new));
    let is_static = link.has("-static") || link.has("-Bstatic");
    let libraries = link.suffixes("-l").chain(link.values("-l"));
    let output = link.values("-o").last();
    let files = link.arguments.iter().filter(|it| Some(it.as_os_str()) != output);
    Ok(files
        .map(PathBuf::from)
        .chain(libraries.filter_map(|name| library(name, &folders, is_static)))
        .any(|path| holds_bitcode(&path, true)))
}

fn library(name: &OsStr, folders: &[&Path], is_static: bool) -> Option<PathBuf> {
    let names = match name.as_bytes().strip_prefix(b":") {
        Some(exact) => vec![OsStr::from_bytes(exact).into()],
        None => Vec::from_iter([".so", ".a"][usize::from(is_static)..].iter().map(|extension| {
            let mut file = joined("lib", name);
            file.push(extension);
            file
        })),
    };
    let mut paths = folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
    paths.find(|path| path.is_file())
}

/// It reads only the start of each member. What cannot be read is for the linker to complain of.
fn holds_bitcode(path: &Path, may_be_thin: bool) -> bool {
    let Some(Ok(file)) = path.is_file().then(|| File::open(path)) else { return false };
    let file = ReadCache::new(file);
    let is_bitcode_at = |offset: u64| file.read_bytes_at(offset, 4) == Ok(b"BC\xC0\xDE");
    let Ok(archive) = ArchiveFile::parse(&file) else { return is_bitcode_at(0) };
    archive.members().map_while(Result::ok).any(|member| {
        if member.is_thin() {
            let path = path.with_file_name(OsStr::from_bytes(member.name()));
            may_be_thin && holds_bitcode(&path, false)
        } else {
            is_bitcode_at(member.file_range().0)
        }
    })
}
