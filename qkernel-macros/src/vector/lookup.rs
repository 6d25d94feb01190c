//! `const` arrays: shuffles where the table fits in registers, and gathers otherwise.

use super::select::{Selector, TooWide};
use super::{Kind, Value};
use crate::ir::{Constant, Id, Type};

impl Selector<'_> {
    pub(super) fn lookup(&mut self, id: Id, table: &[Constant]) -> Result<Value, TooWide> {
        let (ty, index, range) = (
            self.graph[id].ty,
            self.graph[id].args[0],
            self.graph.range(id),
        );
        let entries: Vec<u64> = table.iter().map(|entry| entry.bits(ty)).collect();
        let entry_bytes = if ty == Type::Int {
            range.bytes()
        } else {
            ty.bytes()
        };
        let wanted_wide = entries.len() <= 16 && self.demands.sink[id] >= 4;
        Ok(match entry_bytes {
            1 if entries.len() <= 256 && !wanted_wide => self.plane(&entries, index, 1, 0),
            2 if entries.len() <= 256 && !wanted_wide => {
                let planes = [0, 8].map(|shift| self.plane(&entries, index, 1, shift));
                self.code.resizing("zip_8", &planes, 2)
            }
            ..=4 => self.plane(&entries, index, 4, 0),
            8 => {
                let [low, high] = [0, 32].map(|shift| {
                    let half = self.plane(&entries, index, 4, shift);
                    self.extend(half, false, 8)
                });
                let high = self.code.shift("shl_64".to_owned(), high, 32);
                self.code.call("or", &[low, high])
            }
            _ => return Err(TooWide(range)),
        })
    }

    /// Looks up `bytes` of each entry, starting at bit `shift`.
    fn plane(&mut self, entries: &[u64], index: Id, bytes: u32, shift: u32) -> Value {
        let (method, length) = match (bytes, entries.len()) {
            (1, ..=16) => ("lookup16_8", 16),
            (1, _) => ("lookup256_8", 256),
            (_, ..=16) => ("lookup16_32", 16),
            (_, length) => ("gather_32", length),
        };
        let part = |entry: &u64| (entry >> shift) as u32 & (u32::MAX >> (32 - bytes * 8));
        let entries = entries
            .iter()
            .map(part)
            .chain(std::iter::repeat(0))
            .take(length)
            .collect();
        let index = self.fetch(index, bytes);
        self.code.push(
            Kind::Table {
                method,
                bits: bytes * 8,
                entries,
            },
            &[index],
            bytes,
        )
    }
}
