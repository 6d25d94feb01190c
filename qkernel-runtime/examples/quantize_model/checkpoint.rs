//! A model's tensors as they are stored: in one safetensors file, or in the shards of an index.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path};

use safetensors::tensor::TensorInfo;
use serde_json::Value;

use crate::Result;
use crate::shard::Shard;

/// A tensor whose bytes are read on demand.
#[derive(Clone)]
pub struct Stored<'a> {
    pub name: String,
    pub info: &'a TensorInfo,
    shard: &'a Shard,
}

impl Stored<'_> {
    pub fn byte_len(&self) -> usize {
        self.info.data_offsets.1 - self.info.data_offsets.0
    }

    /// `len` of its bytes, from `offset`.
    pub fn read(&self, offset: usize, len: usize) -> Result<Vec<u8>> {
        self.shard.read(self.info.data_offsets.0 + offset, len)
    }
}

/// The file at `path`, or the shards that it names if it is JSON.
pub fn open(path: &Path) -> Result<Vec<Shard>> {
    let extension = path.extension().unwrap_or_default();
    if extension.eq_ignore_ascii_case("json") {
        open_index(path).map_err(|error| format!("{}: {error}", path.display()).into())
    } else {
        Ok(vec![Shard::open(path)?])
    }
}

fn open_index(path: &Path) -> Result<Vec<Shard>> {
    let index: Value = serde_json::from_slice(&std::fs::read(path)?)
        .map_err(|error| format!("this is not valid JSON: {error}"))?;
    let weight_map = index["weight_map"]
        .as_object()
        .ok_or("this is not an index of shards: it has no `weight_map` object")?;
    let mut tensors_by_file: BTreeMap<&Path, BTreeSet<&str>> = BTreeMap::new();
    for (tensor, file) in weight_map {
        let file = file
            .as_str()
            .map(Path::new)
            .filter(|file| stays_inside(file));
        let file = file.ok_or_else(|| {
            let found = &weight_map[tensor];
            format!("the shard of `{tensor}` is {found}, not a file in the index's folder")
        })?;
        let file = file.strip_prefix(".").unwrap_or(file);
        tensors_by_file.entry(file).or_default().insert(tensor);
    }

    let mut shards = Vec::new();
    for (file, tensors) in tensors_by_file {
        // Beside the path as given: in a hub's cache, the index is a link to a folder of blobs.
        let shard = Shard::open(&path.with_file_name(file))?;
        if let Some(missing) = tensors
            .iter()
            .find(|name| shard.header.info(name).is_none())
        {
            return Err(format!("{} lacks the tensor `{missing}`", shard.name).into());
        }
        shards.push(shard);
    }
    Ok(shards)
}

fn stays_inside(file: &Path) -> bool {
    let descends = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    file.file_name().is_some() && file.components().all(descends)
}

/// The tensors of all the shards, by name.
pub fn tensors(shards: &[Shard]) -> Result<Vec<Stored<'_>>> {
    let mut tensors = Vec::new();
    for shard in shards {
        let stored = |(name, info)| Stored { name, info, shard };
        tensors.extend(shard.header.tensors().into_iter().map(stored));
    }
    tensors.sort_by(|a, b| a.name.cmp(&b.name));
    if let Some([a, b]) = tensors.array_windows().find(|[a, b]| a.name == b.name) {
        let places = format!("{} and {}", a.shard.name, b.shard.name);
        return Err(format!("the tensor `{}` is in both {places}", a.name).into());
    }
    Ok(tensors)
}
