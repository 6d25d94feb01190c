//! `const` arrays: shuffles where the table fits in registers, and gathers otherwise.

use super::instruction::{Kind, SHUFFLED_ENTRIES, Value};
use super::method::{Method, Sign};
use super::selector::{Selector, TooWide};
use crate::ir::{Constant, Id, Type};

/// The entries that an index of one byte reaches.
const BYTE_ENTRIES: usize = 256;

impl Selector<'_> {
    pub fn lookup(&mut self, id: Id, table: &[Constant]) -> Result<Value, TooWide> {
        let ty = self.graph[id].ty;
        let index = self.graph[id].args[0];
        let range = self.graph.range(id);
        let entries: Vec<u64> = table.iter().map(|entry| entry.bits(ty)).collect();
        let entry_bytes = match ty {
            Type::Int => range.bytes(),
            _ => ty.bytes(),
        };
        let is_wanted_wide = entries.len() <= SHUFFLED_ENTRIES && self.demands.sink[id] >= 4;
        let by_bytes = entries.len() <= BYTE_ENTRIES && !is_wanted_wide;
        Ok(match entry_bytes {
            1 if by_bytes => self.plane(&entries, index, 1, 0),
            2 if by_bytes => {
                let planes = [0, 8].map(|shift| self.plane(&entries, index, 1, shift));
                self.code.call(Method::Zip, &planes)
            }
            ..=4 => self.plane(&entries, index, 4, 0),
            8 => {
                let [low, high] = [0, 32].map(|shift| {
                    let half = self.plane(&entries, index, 4, shift);
                    self.extend(half, Sign::Unsigned, 8)
                });
                let high = self.code.call(Method::Shl(32), &[high]);
                self.code.call(Method::Or, &[low, high])
            }
            _ => return Err(TooWide(range)),
        })
    }

    /// Looks up `bytes` of each entry, starting at bit `shift`.
    fn plane(&mut self, entries: &[u64], index: Id, bytes: u32, shift: u32) -> Value {
        let mask = u32::MAX >> (32 - bytes * 8);
        let part = |entry: &u64| (entry >> shift) as u32 & mask;
        let mut parts: Vec<u32> = entries.iter().map(part).collect();
        match (bytes, entries.len()) {
            (_, ..=SHUFFLED_ENTRIES) => parts.resize(SHUFFLED_ENTRIES, 0),
            (1, _) => parts.resize(BYTE_ENTRIES, 0),
            _ => {}
        }
        let index = self.fetch(index, bytes);
        self.code.push(Kind::Table(parts.into()), &[index], bytes)
    }
}
