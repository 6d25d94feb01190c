//! Text that can be put together while compiling, where nothing can be allocated.

/// More than the longest list of an op's types.
const CAPACITY: usize = 1024;

pub(super) struct Text {
    bytes: [u8; CAPACITY],
    len: usize,
}

impl Text {
    pub(super) const EMPTY: Self = Self {
        bytes: [0; CAPACITY],
        len: 0,
    };

    /// Appends `more`, if there is room for it.
    pub(super) const fn and(mut self, more: &str) -> Self {
        if let Some((room, _)) = self
            .bytes
            .split_at_mut(self.len)
            .1
            .split_at_mut_checked(more.len())
        {
            room.copy_from_slice(more.as_bytes());
            self.len += more.len();
        }
        self
    }

    pub(super) const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(text) => text,
            Err(_) => "",
        }
    }
}
