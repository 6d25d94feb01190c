//! Operand memory, placed so that a stray access faults, and strided layouts over it.

use std::ops::{Deref, DerefMut};

use qkernel_runtime::{DType, View, ViewMut};
use qkernel_tests::data::{Random, write_code};

#[derive(Clone, Copy, Debug)]
pub enum Placement {
    /// Directly after a page that cannot be touched.
    AfterGuard,
    /// Directly before such a page.
    BeforeGuard,
    /// This many bytes into an allocation.
    Skewed(usize),
}

pub struct Memory {
    pages: Pages,
    start: usize,
    len: usize,
}

impl Memory {
    pub fn new(contents: &[u8], placement: Placement) -> Self {
        let len = contents.len();
        let (pages, start) = match placement {
            Placement::Skewed(skew) => (Pages::Heap(vec![0; skew + len]), skew),
            Placement::AfterGuard => (Pages::guarded(len), 0),
            Placement::BeforeGuard => {
                let mut pages = Pages::guarded(len);
                let start = pages.bytes_mut().len() - len;
                (pages, start)
            }
        };
        let mut memory = Self { pages, start, len };
        memory.copy_from_slice(contents);
        memory
    }
}

impl Deref for Memory {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.pages.bytes()[self.start..][..self.len]
    }
}

impl DerefMut for Memory {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.pages.bytes_mut()[self.start..][..self.len]
    }
}

enum Pages {
    Heap(Vec<u8>),
    /// The usable bytes of a mapping that has [`GUARD`] more at each end.
    #[cfg(unix)]
    Mapped(*mut [u8]),
}

// SAFETY: a mapping is owned as a `Vec` is.
unsafe impl Send for Pages {}

/// A multiple of every page size in use.
#[cfg(unix)]
const GUARD: usize = 64 << 10;

impl Pages {
    #[cfg(not(unix))]
    fn guarded(len: usize) -> Self {
        Self::Heap(vec![0; len])
    }

    #[cfg(unix)]
    fn guarded(len: usize) -> Self {
        let (len, flags) = (
            len.max(1).next_multiple_of(GUARD),
            libc::MAP_PRIVATE | libc::MAP_ANON,
        );
        // SAFETY: a new mapping, whose middle is opened for use.
        unsafe {
            let mapping = libc::mmap(
                std::ptr::null_mut(),
                len + 2 * GUARD,
                libc::PROT_NONE,
                flags,
                -1,
                0,
            );
            assert_ne!(mapping, libc::MAP_FAILED);
            assert_eq!(
                libc::mprotect(
                    mapping.byte_add(GUARD),
                    len,
                    libc::PROT_READ | libc::PROT_WRITE
                ),
                0
            );
            Self::Mapped(std::ptr::slice_from_raw_parts_mut(
                mapping.byte_add(GUARD).cast(),
                len,
            ))
        }
    }

    fn bytes(&self) -> &[u8] {
        match self {
            Self::Heap(bytes) => bytes,
            // SAFETY: this value owns the mapping.
            #[cfg(unix)]
            Self::Mapped(bytes) => unsafe { &**bytes },
        }
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Heap(bytes) => bytes,
            // SAFETY: this value owns the mapping.
            #[cfg(unix)]
            Self::Mapped(bytes) => unsafe { &mut **bytes },
        }
    }
}

#[cfg(unix)]
impl Drop for Pages {
    fn drop(&mut self) {
        if let Self::Mapped(bytes) = *self {
            // SAFETY: the whole mapping, which is not used again.
            unsafe {
                libc::munmap(
                    bytes.cast::<libc::c_void>().byte_sub(GUARD),
                    bytes.len() + 2 * GUARD,
                )
            };
        }
    }
}

/// Where a tensor's elements lie in a buffer that is no longer than they need.
#[derive(Clone, Debug)]
pub struct Layout {
    pub shape: Vec<usize>,
    pub strides: Vec<isize>,
    pub offset: usize,
    /// The buffer's length in elements.
    span: usize,
}

impl Layout {
    pub fn contiguous(shape: &[usize]) -> Self {
        let strides = (0..shape.len())
            .map(|axis| shape[axis + 1..].iter().product::<usize>() as isize)
            .collect();
        Self {
            shape: shape.to_vec(),
            strides,
            offset: 0,
            span: shape.iter().product(),
        }
    }

    /// With elements so far apart along each axis. There is at least one.
    pub fn spaced(shape: &[usize], pitches: &[usize]) -> Self {
        let axes = shape.iter().zip(pitches);
        let last: usize = axes.map(|(len, pitch)| (len - 1) * pitch).sum();
        Self {
            shape: shape.to_vec(),
            strides: pitches.iter().map(|&pitch| pitch as isize).collect(),
            offset: 0,
            span: last + 1,
        }
    }

    /// Contiguous, with the last axis outermost in memory.
    pub fn planar(shape: &[usize]) -> Self {
        let mut moved = shape.to_vec();
        moved.rotate_right(shape.len().min(1));
        let mut layout = Self::contiguous(&moved);
        layout.shape = shape.to_vec();
        layout.strides.rotate_left(shape.len().min(1));
        layout
    }

    pub fn flip(&mut self, axis: usize) {
        let reach = self.strides[axis] * (self.shape[axis] as isize - 1);
        self.offset = self.offset.wrapping_add_signed(reach);
        self.strides[axis] *= -1;
    }

    /// Permutes, spaces and reverses the axes. Those of an input may also repeat an element.
    pub fn random(random: &mut Random, shape: &[usize], is_input: bool) -> Self {
        let mut order: Vec<usize> = (0..shape.len()).rev().collect();
        if random.one_in(3) {
            (1..order.len()).for_each(|last| order.swap(last, random.below(last + 1)));
        }
        let gaps: &[usize] = if shape.iter().product::<usize>() > 100_000 {
            &[1, 1, 2]
        } else {
            &[1, 1, 1, 1, 2, 3, 4, 5]
        };
        let (mut stride, offset) = (random.pick(gaps), random.below(4));
        let mut layout = Self {
            offset,
            span: offset + 1,
            ..Self::contiguous(shape)
        };
        for axis in order {
            if is_input && random.one_in(12) {
                layout.strides[axis] = 0;
                continue;
            }
            let (reach, reversed) = (stride * shape[axis].saturating_sub(1), random.one_in(5));
            layout.strides[axis] = if reversed {
                -(stride as isize)
            } else {
                stride as isize
            };
            layout.offset += if reversed { reach } else { 0 };
            layout.span += reach;
            stride = stride * shape[axis].max(1) + random.pick(&[0, 0, 0, 1, 4]);
        }
        layout
    }
}

/// A layout and its memory, in which the elements between the layout's hold values too.
pub struct Strided {
    pub dtype: DType,
    pub layout: Layout,
    pub placement: Placement,
    pub memory: Memory,
}

impl Strided {
    pub fn new(
        dtype: DType,
        layout: Layout,
        placement: Placement,
        mut code: impl FnMut() -> u64,
    ) -> Self {
        let mut bytes = vec![0; (layout.span * dtype.bits()).div_ceil(8)];
        (0..bytes.len() * 8 / dtype.bits())
            .for_each(|index| write_code(dtype, &mut bytes, index, code()));
        Self {
            dtype,
            layout,
            placement,
            memory: Memory::new(&bytes, placement),
        }
    }

    pub fn view(&self) -> View<'_> {
        let Layout {
            shape,
            strides,
            offset,
            ..
        } = &self.layout;
        View::from_bytes_strided_dyn(self.dtype, &self.memory, shape, strides, *offset).unwrap()
    }

    pub fn copy_of_memory(&self) -> Memory {
        Memory::new(&self.memory, self.placement)
    }

    /// The same layout over another buffer.
    pub fn view_over<'a>(&self, bytes: &'a mut [u8]) -> ViewMut<'a> {
        let Layout {
            shape,
            strides,
            offset,
            ..
        } = &self.layout;
        ViewMut::from_bytes_strided_dyn(self.dtype, bytes, shape, strides, *offset).unwrap()
    }
}

impl std::fmt::Debug for Strided {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {:?} {:?}", self.dtype, self.layout, self.placement)
    }
}
