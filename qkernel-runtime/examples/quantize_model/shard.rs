//! One safetensors file. Only its header is held in memory.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use safetensors::tensor::Metadata;

use crate::Result;

/// A file starts with the length of its header, in this many bytes.
pub const LENGTH_BYTES: usize = 8;
/// The format's own limit.
const MAX_HEADER_BYTES: u64 = 100_000_000;
const LFS_POINTER: &[u8] = b"version https://git-lfs";

pub enum Source {
    /// Opened for each read, since a model may have more shards than a process has handles.
    File(PathBuf),
    /// Generated, or from a pipe, which can be read only once.
    Memory(Vec<u8>),
}

trait Reader: Read + Seek {}

impl<T: Read + Seek> Reader for T {}

impl Source {
    pub fn new(path: &Path) -> io::Result<Self> {
        if path.metadata()?.is_file() {
            Ok(Self::File(path.into()))
        } else {
            std::fs::read(path).map(Self::Memory)
        }
    }

    fn open(&self) -> io::Result<Box<dyn Reader + '_>> {
        Ok(match self {
            Self::File(path) => Box::new(File::open(path)?),
            Self::Memory(bytes) => Box::new(Cursor::new(bytes)),
        })
    }

    fn read(&self, start: u64, len: usize) -> io::Result<Vec<u8>> {
        let mut reader = self.open()?;
        let mut bytes = vec![0; len];
        reader.seek(SeekFrom::Start(start))?;
        reader.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

pub struct Shard {
    /// What messages call it.
    pub name: String,
    pub header: Metadata,
    source: Source,
    /// Where the tensors' bytes begin.
    data_start: u64,
}

impl Shard {
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let source = Source::new(path).map_err(|error| format!("cannot read {name}: {error}"))?;
        Self::new(name, source)
    }

    pub fn new(name: String, source: Source) -> Result<Self> {
        let (header, data_start) =
            read_header(&source).map_err(|error| format!("{name}: {error}"))?;
        Ok(Self {
            name,
            header,
            source,
            data_start,
        })
    }

    /// The file that it is read from.
    pub fn path(&self) -> Option<&Path> {
        match &self.source {
            Source::File(path) => Some(path),
            Source::Memory(_) => None,
        }
    }

    /// `len` of the tensors' bytes, from `offset`.
    pub fn read(&self, offset: usize, len: usize) -> Result<Vec<u8>> {
        let bytes = self.source.read(self.data_start + offset as u64, len);
        bytes.map_err(|error| format!("cannot read {}: {error}", self.name).into())
    }
}

/// The header, checked against the file's length, and where it ends.
fn read_header(source: &Source) -> Result<(Metadata, u64)> {
    let len = source.open()?.seek(SeekFrom::End(0))?;
    let start = source.read(0, len.min(LFS_POINTER.len() as u64) as usize)?;
    let header_len = match start.split_first_chunk::<LENGTH_BYTES>() {
        _ if start.is_empty() => return Err("the file is empty".into()),
        _ if start == LFS_POINTER => {
            return Err("this is a Git LFS pointer; run `git lfs pull`".into());
        }
        // The header is a JSON object.
        Some((length, [b'{', ..])) => u64::from_le_bytes(*length),
        _ => return Err("this is not a safetensors file".into()),
    };
    if header_len > MAX_HEADER_BYTES {
        return Err("the file is damaged: its header is too large".into());
    }
    let data_start = LENGTH_BYTES as u64 + header_len;
    if data_start > len {
        return Err(format!("the file is truncated: it ends in its header, at {len} bytes").into());
    }
    let json = source.read(LENGTH_BYTES as u64, header_len as usize)?;
    let header: Metadata =
        serde_json::from_slice(&json).map_err(|error| format!("the file is damaged: {error}"))?;
    if header.data_len() as u64 != len - data_start {
        let reason = format!("its length, {len} bytes, is not what its header says");
        return Err(format!("the file is truncated or damaged: {reason}").into());
    }
    Ok((header, data_start))
}
