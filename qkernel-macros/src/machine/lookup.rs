//! Tables, constant or not: shuffles where the table fits in registers, and gathers otherwise.

use super::instruction::{Gather, Kind, SHUFFLED_ENTRIES, Value};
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
                let halves = [0, 32].map(|shift| self.plane(&entries, index, 4, shift));
                self.join_halves(halves)
            }
            _ => return Err(TooWide(range)),
        })
    }

    /// An entry of the table at `link`, which has `len` of them.
    pub fn gather(&mut self, id: Id, link: usize, len: usize) -> Value {
        let entry_bytes = self.links[link].bytes;
        let is_wanted_wide = self.demands.sink[id] >= 4;
        let (gather, bytes) = match (entry_bytes, len) {
            (1, SHUFFLED_ENTRIES) if !is_wanted_wide => (Gather::Shuffle16, 1),
            (1, BYTE_ENTRIES) => (Gather::Shuffle256, 1),
            (1, _) => (Gather::Bits8, 4),
            (2, _) => (Gather::Bits16, 4),
            (4, _) => (Gather::Bits32, 4),
            _ => (Gather::LowHalf, 4),
        };
        let index = self.fetch(self.graph[id].args[0], bytes);
        let entry = self.code.push(Kind::Gather(link, gather), &[index], bytes);
        if gather == Gather::LowHalf {
            let high = Kind::Gather(link, Gather::HighHalf);
            let high = self.code.push(high, &[index], bytes);
            return self.join_halves([entry, high]);
        }
        if !self.graph.range(id).has_negatives() {
            return entry;
        }
        let spare = (bytes - entry_bytes) * 8;
        let top = self.code.call(Method::Shl(spare), &[entry]);
        self.code.call(Method::Shr(Sign::Signed, spare), &[top])
    }

    /// 64-bit lanes from their low and high halves.
    fn join_halves(&mut self, halves: [Value; 2]) -> Value {
        let [low, high] = halves.map(|half| self.extend(half, Sign::Unsigned, 8));
        let high = self.code.call(Method::Shl(32), &[high]);
        self.code.call(Method::Or, &[low, high])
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
