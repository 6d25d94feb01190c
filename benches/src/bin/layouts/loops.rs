//! The obvious loop for each layout.
//!
//! None is inlined, so that the compiler keeps knowing that the output overlaps no input. Each takes
//! its short length twice: `N` is that length if it is known when compiling, and else 0.

use std::iter::zip;

use crate::sample::Sample;

/// The forms of a loop for a length, each with the end of its name: one for any length, and one for
/// this length alone if programs often have it as a constant.
macro_rules! forms {
    ($function:ident::<$sample:ty>, $len:expr) => {{
        let general = $crate::loops::$function::<$sample, 0>;
        let mut forms = vec![("", general as _)];
        let fixed = match $len {
            2 => Some($crate::loops::$function::<$sample, 2> as _),
            3 => Some($crate::loops::$function::<$sample, 3> as _),
            4 => Some($crate::loops::$function::<$sample, 4> as _),
            8 => Some($crate::loops::$function::<$sample, 8> as _),
            32 => Some($crate::loops::$function::<$sample, 32> as _),
            _ => None,
        };
        forms.extend(fixed.map(|fixed| (" fixed", fixed)));
        forms
    }};
}
pub(crate) use forms;

/// A loop that adds two inputs, given the short length.
pub type Sum<T> = fn(usize, &[T], &[T], &mut [T]);
/// A loop that scales an input, given the short length and that of a row.
pub type Scaling<T> = fn([usize; 2], &[T], &[f32], &mut [f32]);

/// The columns beside a region.
pub const MARGIN: usize = 8;
/// The length of a middle axis along which an input is broadcast.
pub const MIDDLE: usize = 2;
/// The length of the axis that has a bias for each index.
pub const CHANNELS: usize = 8;

fn known<const N: usize>(len: usize) -> usize {
    if N == 0 { len } else { N }
}

fn add<T: Sample>(a: &[T], b: &[T], out: &mut [T]) {
    for (out, (a, &b)) in zip(out, zip(a, b)) {
        *out = a.plus(b);
    }
}

fn add_one<T: Sample>(a: &[T], b: T, out: &mut [T]) {
    for (out, a) in zip(out, a) {
        *out = a.plus(b);
    }
}

/// The rows of an input, each with the same row of the output.
fn rows<'a, T, O>(
    len: usize,
    x: &'a [T],
    out: &'a mut [O],
) -> impl Iterator<Item = (&'a [T], &'a mut [O])> {
    zip(x.chunks_exact(len), out.chunks_exact_mut(len))
}

#[inline(never)]
pub fn flat<T: Sample>(a: &[T], b: &[T], out: &mut [T]) {
    add(a, b, out);
}

#[inline(never)]
pub fn scalar<T: Sample>(a: &[T], b: T, out: &mut [T]) {
    add_one(a, b, out);
}

#[inline(never)]
pub fn reversed<T: Sample>(a: &[T], b: &[T], out: &mut [T]) {
    for (out, (a, &b)) in zip(out, zip(a.iter().rev(), b)) {
        *out = a.plus(b);
    }
}

#[inline(never)]
pub fn flat_in_place<T: Sample>(b: &[T], out: &mut [T]) {
    for (out, &b) in zip(out, b) {
        *out = out.plus(b);
    }
}

#[inline(never)]
pub fn row<T: Sample, const N: usize>(len: usize, a: &[T], b: &[T], out: &mut [T]) {
    let len = known::<N>(len);
    let b = &b[..len];
    for (a, out) in rows(len, a, out) {
        add(a, b, out);
    }
}

#[inline(never)]
pub fn column<T: Sample, const N: usize>(len: usize, a: &[T], b: &[T], out: &mut [T]) {
    for ((a, out), &b) in zip(rows(known::<N>(len), a, out), b) {
        add_one(a, b, out);
    }
}

#[inline(never)]
pub fn outer<T: Sample, const N: usize>(len: usize, a: &[T], b: &[T], out: &mut [T]) {
    let len = known::<N>(len);
    let b = &b[..len];
    for (out, &a) in zip(out.chunks_exact_mut(len), a) {
        add_one(b, a, out);
    }
}

#[inline(never)]
pub fn middle<T: Sample, const N: usize>(len: usize, a: &[T], b: &[T], out: &mut [T]) {
    let len = known::<N>(len);
    for ((a, out), b) in zip(rows(MIDDLE * len, a, out), b.chunks_exact(len)) {
        for (a, out) in rows(len, a, out) {
            add(a, b, out);
        }
    }
}

#[inline(never)]
pub fn bias<T: Sample, const N: usize>(len: usize, a: &[T], b: &[T], out: &mut [T]) {
    let len = known::<N>(len);
    for (a, out) in rows(CHANNELS * len, a, out) {
        for ((a, out), &b) in zip(rows(len, a, out), b) {
            add_one(a, b, out);
        }
    }
}

#[inline(never)]
pub fn row_in_place<T: Sample, const N: usize>(len: usize, _: &[T], b: &[T], out: &mut [T]) {
    let len = known::<N>(len);
    let b = &b[..len];
    for out in out.chunks_exact_mut(len) {
        for (out, &b) in zip(out, b) {
            *out = out.plus(b);
        }
    }
}

#[inline(never)]
pub fn region_in<T: Sample, const N: usize>(len: usize, a: &[T], b: &[T], out: &mut [T]) {
    let len = known::<N>(len);
    for (a, (b, out)) in zip(a.chunks_exact(len + MARGIN), rows(len, b, out)) {
        add(a, b, out);
    }
}

#[inline(never)]
pub fn region_all<T: Sample, const N: usize>(len: usize, a: &[T], b: &[T], out: &mut [T]) {
    let len = known::<N>(len);
    for (a, (b, out)) in zip(a.chunks_exact(len + MARGIN), rows(len + MARGIN, b, out)) {
        add(a, b, &mut out[..len]);
    }
}

#[inline(never)]
pub fn region_in_place<T: Sample, const N: usize>(len: usize, _: &[T], b: &[T], out: &mut [T]) {
    let len = known::<N>(len);
    for (out, b) in zip(out.chunks_exact_mut(len + MARGIN), b.chunks_exact(len)) {
        for (out, &b) in zip(out, b) {
            *out = out.plus(b);
        }
    }
}

#[inline(never)]
pub fn mirrored<T: Sample, const N: usize>(len: usize, a: &[T], b: &[T], out: &mut [T]) {
    let len = known::<N>(len);
    for (a, (b, out)) in zip(a.chunks_exact(len), rows(len, b, out)) {
        for (out, (a, &b)) in zip(out, zip(a.iter().rev(), b)) {
            *out = a.plus(b);
        }
    }
}

/// `a` has `len` rows, and the output `len` columns.
#[inline(never)]
pub fn from_planes<T: Sample, const N: usize>(len: usize, a: &[T], b: &[T], out: &mut [T]) {
    let len = known::<N>(len);
    let height = out.len() / len;
    for (row, (b, out)) in rows(len, b, out).enumerate() {
        for column in 0..len {
            out[column] = a[column * height + row].plus(b[column]);
        }
    }
}

/// The inputs have `len` columns, and the output `len` rows.
#[inline(never)]
pub fn to_planes<T: Sample, const N: usize>(len: usize, a: &[T], b: &[T], out: &mut [T]) {
    let len = known::<N>(len);
    for (column, out) in out.chunks_exact_mut(out.len() / len).enumerate() {
        for (out, (a, b)) in zip(out, zip(a.chunks_exact(len), b.chunks_exact(len))) {
            *out = a[column].plus(b[column]);
        }
    }
}

#[inline(never)]
pub fn channel_in<T: Sample, const N: usize>(stride: usize, a: &[T], b: &[T], out: &mut [T]) {
    for (out, (a, &b)) in zip(out, zip(a.chunks_exact(known::<N>(stride)), b)) {
        *out = a[0].plus(b);
    }
}

#[inline(never)]
pub fn channel_out<T: Sample, const N: usize>(stride: usize, a: &[T], b: &[T], out: &mut [T]) {
    for (out, (a, &b)) in zip(out.chunks_exact_mut(known::<N>(stride)), zip(a, b)) {
        out[0] = a.plus(b);
    }
}

fn scale<T: Sample>(x: &[T], scale: f32, out: &mut [f32]) {
    for (out, &x) in zip(out, x) {
        *out = x.into() * scale;
    }
}

fn scale_each<T: Sample>(x: &[T], scales: &[f32], out: &mut [f32]) {
    for (out, (&x, scale)) in zip(out, zip(x, scales)) {
        *out = x.into() * scale;
    }
}

#[inline(never)]
pub fn per_row<T: Sample, const N: usize>(
    [len, _]: [usize; 2],
    x: &[T],
    scales: &[f32],
    out: &mut [f32],
) {
    for ((x, out), &factor) in zip(rows(known::<N>(len), x, out), scales) {
        scale(x, factor, out);
    }
}

#[inline(never)]
pub fn per_column<T: Sample, const N: usize>(
    [len, _]: [usize; 2],
    x: &[T],
    scales: &[f32],
    out: &mut [f32],
) {
    let len = known::<N>(len);
    let scales = &scales[..len];
    for (x, out) in rows(len, x, out) {
        scale_each(x, scales, out);
    }
}

#[inline(never)]
pub fn blocks_across<T: Sample, const N: usize>(
    [size, len]: [usize; 2],
    x: &[T],
    scales: &[f32],
    out: &mut [f32],
) {
    let size = known::<N>(size);
    let whole = len / size * size;
    for ((x, out), scales) in zip(rows(len, x, out), scales.chunks_exact(len.div_ceil(size))) {
        for ((x, out), &factor) in zip(rows(size, x, out), scales) {
            scale(x, factor, out);
        }
        scale(&x[whole..], scales[scales.len() - 1], &mut out[whole..]);
    }
}

#[inline(never)]
pub fn blocks_down<T: Sample>([size, len]: [usize; 2], x: &[T], scales: &[f32], out: &mut [f32]) {
    let blocks = zip(x.chunks(size * len), out.chunks_mut(size * len));
    for ((x, out), scales) in zip(blocks, scales.chunks_exact(len)) {
        for (x, out) in rows(len, x, out) {
            scale_each(x, scales, out);
        }
    }
}

#[inline(never)]
pub fn tiles<T: Sample>([size, len]: [usize; 2], x: &[T], scales: &[f32], out: &mut [f32]) {
    let across = len.div_ceil(size);
    for (row, (x, out)) in rows(len, x, out).enumerate() {
        let blocks = zip(x.chunks(size), out.chunks_mut(size));
        for ((x, out), &factor) in zip(blocks, &scales[row / size * across..]) {
            scale(x, factor, out);
        }
    }
}

/// Two inputs, with blocks of `A` and of `B` along rows of `len`.
#[inline(never)]
pub fn two_blocks<T: Sample, const A: usize, const B: usize>(
    len: usize,
    [a, b]: [&[T]; 2],
    [a_scales, b_scales]: [&[f32]; 2],
    out: &mut [f32],
) {
    let scales = zip(
        a_scales.chunks_exact(len.div_ceil(A)),
        b_scales.chunks_exact(len.div_ceil(B)),
    );
    for (((a, out), b), (a_scales, b_scales)) in
        zip(zip(rows(len, a, out), b.chunks_exact(len)), scales)
    {
        for at in 0..len {
            out[at] = a[at].into() * a_scales[at / A] + b[at].into() * b_scales[at / B];
        }
    }
}
