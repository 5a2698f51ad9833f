//! The little that the wrappers must know of clang's command line. clang still reads all of it.

use std::{
    ffi::{OsStr, OsString},
    fs,
    io::Read,
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::{Path, PathBuf},
};

use crate::plugins::is_ours;

/// Options whose next argument belongs to another tool, or is a name, and so is no option of clang's.
const WITH_VALUE: &[&str] = &[
    "-o",
    "-x",
    "-Xclang",
    "-Xlinker",
    "-Xassembler",
    "-Xpreprocessor",
    "-mllvm",
    "-MF",
    "-MT",
    "-MQ",
    "-I",
    "-D",
    "-U",
    "-include",
    "-target",
];

/// clang refuses a response file that names itself, so this only has to end.
const DEEPEST_NESTING: u32 = 16;

#[derive(Default)]
pub(crate) struct ClangLine {
    /// The arguments, with the contents of each response file in its place.
    pub expanded: Vec<OsString>,
    pub output: Option<PathBuf>,
    /// It prints preprocessed source with line markers.
    pub preprocesses: bool,
    pub links: bool,
    /// What it writes is IR.
    pub emits_ir: bool,
    pub has_lto: bool,
    pub linker: Option<OsString>,
    pub is_thin_back_end: bool,
}

fn expand(argument: &OsStr, depth: u32) -> Vec<OsString> {
    let file = argument.as_bytes().strip_prefix(b"@").filter(|_| depth < DEEPEST_NESTING);
    // Reading a pipe would leave nothing for clang.
    let file = file.map(|name| Path::new(OsStr::from_bytes(name))).filter(|path| path.is_file());
    let Some(text) = file.and_then(|path| fs::read(path).ok()) else {
        return vec![argument.into()];
    };
    // clang has no comments in these files, and takes a carriage return for a space.
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text).iter();
    let text = Vec::from_iter(text.map(|&byte| match byte {
        b'\r' => b' ',
        b'#' => 0,
        _ => byte,
    }));
    let Some(words) = shlex::bytes::split(&text) else { return vec![argument.into()] };
    let restored = |word: Vec<u8>| {
        OsString::from_vec(word.into_iter().map(|it| if it == 0 { b'#' } else { it }).collect())
    };
    words.into_iter().flat_map(|word| expand(&restored(word), depth + 1)).collect()
}

pub(crate) fn is_bitcode(word: &OsStr) -> bool {
    let mut start: [u8; 4] = [0; 4];
    Path::new(word).is_file()
        && fs::File::open(word).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *b"BC\xC0\xDE"
}

/// Opens those response files that hold one of our options, which clang must not see.
pub(crate) fn with_our_options(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let opened = |argument: OsString| {
        let words = expand(&argument, 0);
        if words.iter().any(|word| is_ours(word)) { words } else { vec![argument] }
    };
    arguments.flat_map(opened).collect()
}

impl ClangLine {
    pub fn read(arguments: &[OsString]) -> Self {
        let expanded: Vec<OsString> = arguments.iter().flat_map(|it| expand(it, 0)).collect();
        let mut line = Self::default();
        let (mut stops, mut has_input, mut has_no_markers) = (false, false, false);
        let (mut words, mut objects) = (expanded.iter(), Vec::<&OsString>::new());
        while let Some(word) = words.next() {
            let value =
                WITH_VALUE.iter().any(|option| word == option).then(|| words.next()).flatten();
            let after = |prefix: &str| {
                word.as_bytes().strip_prefix(prefix.as_bytes()).map(OsStr::from_bytes)
            };
            match &*word.to_string_lossy() {
                "--" => has_input |= words.by_ref().count() > 0,
                "-E" | "--preprocess" => (line.preprocesses, stops) = (true, true),
                "-M" | "-MM" => (has_no_markers, stops) = (true, true),
                "-P" | "-dM" | "-###" => has_no_markers = true,
                "-c" | "-S" | "-fsyntax-only" | "--compile" | "--assemble" | "--analyze"
                | "--precompile" => stops = true,
                "-emit-llvm" => line.emits_ir = true,
                "-fno-lto" => line.has_lto = false,
                text if text == "-flto" || text.starts_with("-flto=") => line.has_lto = true,
                text if text.starts_with("-fthinlto-index=") => line.is_thin_back_end = true,
                "-o" => line.output = value.map(PathBuf::from),
                text if text.starts_with("-o") && !text.starts_with("-obj") => {
                    line.output = after("-o").map(PathBuf::from)
                }
                text if text == "-" || !text.starts_with('-') || text.starts_with("-l") => {
                    has_input = true;
                    objects.extend(text.ends_with(".o").then_some(word));
                }
                _ => {
                    line.linker = after("-fuse-ld=")
                        .or(after("--ld-path="))
                        .map(OsString::from)
                        .or(line.linker.take())
                }
            }
        }
        // GNU ld may optimize such objects by itself, and would load no plugin.
        if !stops && !line.has_lto && objects.into_iter().any(|object| is_bitcode(object)) {
            line.has_lto = true;
        }
        line.preprocesses &= has_input && !has_no_markers;
        Self { links: has_input && !stops, expanded, ..line }
    }

    /// Whether an option may have clang track locations for a purpose of its own, without debug info.
    pub fn may_use_locations(&self) -> bool {
        const TOPICS: [&str; 6] =
            ["profile", "coverage", "optimization-record", "opt-record", "remarks", "misexpect"];
        self.expanded.iter().map(|word| word.to_string_lossy()).any(|word| {
            let name = word.split('=').next().unwrap_or_default();
            name.starts_with("-R")
                || (name.starts_with('-')
                    && !name.contains('/')
                    && TOPICS.iter().any(|it| name.contains(it)))
        })
    }

    pub fn links_with_lld(&self) -> bool {
        let name = self.linker.as_ref().and_then(|linker| Path::new(linker).file_name());
        name.is_some_and(|name| name.to_string_lossy().split(['.', '-']).any(|part| part == "lld"))
    }
}
