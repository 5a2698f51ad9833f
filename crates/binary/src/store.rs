//! The folder that holds records, each under the hash of its contents.

use std::{
    fs::{self, File, Permissions},
    io::{self, Read, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    time::SystemTime,
};

use crate::{Error, Record, RecordId, Result};

const MAGIC: &[u8; 8] = b"PWRECORD";
const FORMAT: u32 = 1;
const LARGEST: u64 = 2 << 30;

/// Higher levels cost several times as much, and gain little on bitcode.
const COMPRESSION: i32 = 1;

/// A folder of records. Any number of builds and machines may write to it at once.
#[derive(Clone, Debug)]
pub struct Store(PathBuf);

/// A record's file.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The record.
    pub id: RecordId,
    /// Its size on disk.
    pub bytes: u64,
    /// When a build last wrote it.
    pub written: SystemTime,
}

impl Store {
    /// The store in this folder, which need not exist yet.
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self(folder.into())
    }

    /// The folder `PW_STORE`, or else `passwright/store` in the user's data folder.
    pub fn from_environment() -> Result<Self> {
        let named = std::env::var_os("PW_STORE").filter(|folder| !folder.is_empty());
        let default = || Some(dirs::data_dir()?.join("passwright/store"));
        named.map(PathBuf::from).or_else(default).map(Self).ok_or(Error::NoStore)
    }

    /// Its folder.
    pub fn folder(&self) -> &Path {
        &self.0
    }

    /// Where a record's file is, or would be.
    pub fn path(&self, id: RecordId) -> PathBuf {
        let digits = id.to_string();
        self.0.join(&digits[..2]).join(digits)
    }

    /// Writes a record, whole or not at all. Writing it again mends a damaged copy.
    pub fn put(&self, record: &Record) -> Result<RecordId> {
        let contents = record.encode();
        let (id, size) = (RecordId::of(&contents), contents.len() as u64);
        if size > LARGEST {
            return Err(Error::TooLarge(record.file.clone()));
        }
        let write = |path: &Path| -> io::Result<()> {
            let folder = path.parent().expect("it is in the store");
            fs::create_dir_all(folder)?;
            let mut file = tempfile::Builder::new()
                .permissions(Permissions::from_mode(0o666))
                .tempfile_in(folder)?;
            file.write_all(&[&MAGIC[..], &FORMAT.to_le_bytes(), &size.to_le_bytes()].concat())?;
            file.write_all(&zstd::bulk::compress(&contents, COMPRESSION)?)?;
            Ok(file.persist(path).map(drop)?)
        };
        let path = self.path(id);
        write(&path).map_err(Error::io("write the record", &path))?;
        Ok(id)
    }

    /// Reads a record, and checks it against its hash.
    pub fn get(&self, id: RecordId) -> Result<Record> {
        let path = self.path(id);
        let damaged =
            |why: &dyn ToString| Error::Damaged { path: path.clone(), why: why.to_string() };
        let mut file = File::open(&path).map_err(|why| match why.kind() {
            io::ErrorKind::NotFound => Error::Missing(path.clone()),
            _ => Error::io("read the record", &path)(why),
        })?;
        let (mut magic, mut format, mut size) = ([0; 8], [0; 4], [0; 8]);
        for field in [&mut magic[..], &mut format, &mut size] {
            file.read_exact(field).map_err(|_| damaged(&"it is cut short"))?;
        }
        let (format, size) = (u32::from_le_bytes(format), u64::from_le_bytes(size));
        if magic != *MAGIC || format == 0 {
            return Err(damaged(&"it does not begin as a record does"));
        }
        if format > FORMAT {
            return Err(Error::Later { path, format });
        }
        if size > LARGEST {
            return Err(damaged(&format!("it claims a size of {size} bytes")));
        }
        // The vector grows with what is really there, whatever size the header claims.
        let mut contents: Vec<u8> = Vec::new();
        let read = zstd::Decoder::new(file).and_then(|it| it.take(size).read_to_end(&mut contents));
        match read {
            Err(why) if why.kind() != io::ErrorKind::UnexpectedEof => Err(damaged(&why)),
            _ if (contents.len() as u64) < size => Err(damaged(&"it is cut short")),
            _ if RecordId::of(&contents) != id => Err(damaged(&"it does not match its hash")),
            _ => Record::decode(&contents).map_err(|why| damaged(&why)),
        }
    }

    /// Visits these records and all that they were made from, each once.
    pub fn visit<E: From<Error>>(
        &self,
        ids: impl IntoIterator<Item = RecordId>,
        mut visit: impl FnMut(RecordId, Record) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut seen: std::collections::BTreeSet<RecordId> = ids.into_iter().collect();
        let mut work: Vec<RecordId> = seen.iter().copied().collect();
        while let Some(id) = work.pop() {
            let record = self.get(id)?;
            work.extend(record.earlier.iter().filter(|&&earlier| seen.insert(earlier)));
            visit(id, record)?;
        }
        Ok(())
    }

    /// Lists the records. Other files in the folder are left out.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        let list = |folder: &Path| match fs::read_dir(folder) {
            Err(why) if why.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            files => files.and_then(Iterator::collect).map_err(Error::io("list", folder)),
        };
        let mut entries: Vec<Entry> = Vec::new();
        for folder in list(&self.0)?.iter().map(fs::DirEntry::path).filter(|path| path.is_dir()) {
            for file in list(&folder)? {
                let id = RecordId::parse(file.file_name().as_encoded_bytes());
                // Another process may just have removed it.
                if let Some(id) = id.filter(|&id| self.path(id) == file.path())
                    && let Ok(about) = file.metadata()
                    && let Ok(written) = about.modified()
                {
                    entries.push(Entry { id, bytes: about.len(), written });
                }
            }
        }
        Ok(entries)
    }

    /// Removes a record, if it is there.
    pub fn remove(&self, id: RecordId) -> Result<()> {
        match fs::remove_file(self.path(id)) {
            Err(why) if why.kind() != io::ErrorKind::NotFound => {
                Err(Error::io("remove", self.path(id))(why))
            }
            _ => Ok(()),
        }
    }
}
