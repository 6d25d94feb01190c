//! Arrays, tuples of results, tables and closures.

use qkernel_runtime::prelude::*;

use crate::harness::assert_on_every_isa;

/// Not a multiple of any vector's lanes.
const LEN: usize = 203;

fn bytes(len: usize) -> Vec<u8> {
    (0..len).map(|i| (i * i / 3 + i * 37) as u8).collect()
}

fn position(index: usize) -> String {
    format!("position {index}")
}

#[test]
fn channels_are_assigned_in_a_loop() {
    #[qkernel]
    fn normalise(p: [u8; 3], mean: Param<[f32; 3]>, gain: Param<[f32; 3]>) -> [f32; 3] {
        let mut out = [0.0; 3];
        for c in 0..p.len() {
            out[c] = (p[c] - mean[c]) * gain[c];
        }
        out
    }

    let pixels = bytes(3 * LEN);
    let mean = [123.7_f32, 116.3, 103.5];
    let gain = [0.017_f32, -0.02, 3.0];
    let plain = |(i, &v): (usize, &u8)| (f32::from(v) - mean[i % 3]) * gain[i % 3];
    let expected: Vec<f32> = pixels.iter().enumerate().map(plain).collect();
    assert_on_every_isa(&expected, &position, &|options, out| {
        normalise_with(options, &pixels, &mean, &gain, out)
    });
}

#[test]
fn six_channels_are_split_and_merged() {
    #[qkernel]
    fn rotate(p: [u8; 6]) -> [u16; 6] {
        core::array::from_fn(|c| p[(c + 1) % 6] + 256 * c)
    }

    let pairs = bytes(6 * LEN);
    let plain = |i: usize| u16::from(pairs[i / 6 * 6 + (i + 1) % 6]) + 256 * (i % 6) as u16;
    let expected: Vec<u16> = (0..pairs.len()).map(plain).collect();
    assert_on_every_isa(&expected, &position, &|options, out| {
        rotate_with(options, &pairs, out)
    });
}

#[test]
fn closures_patterns_and_sums() {
    /// Declares the kernel, and the same body as plain Rust.
    macro_rules! both {
        ($($function:tt)*) => {
            #[qkernel]
            fn kernel $($function)*
            fn plain $($function)*
        };
    }
    both! {
        ([r, rest @ ..]: [u8; 4]) -> [u16; 2] {
            let weigh = |v: u8| v as u16 * r as u16 / 4;
            let total: u16 = rest.map(weigh).iter().sum();
            core::array::from_fn(|i| match [rest[i] & 1, r & 1] {
                [0, 0] => total,
                _ => total >> (i + 1),
            })
        }
    }

    let pixels = bytes(4 * LEN);
    let expected: Vec<u16> = pixels
        .as_chunks()
        .0
        .iter()
        .flat_map(|&p| plain(p))
        .collect();
    assert_on_every_isa(&expected, &position, &|options, out| {
        kernel_with(options, &pixels, out)
    });
}

#[test]
fn a_table_is_indexed_by_a_value() {
    #[qkernel]
    fn lookup(x: [u8; 2], table: Param<[f16; 65536]>) -> f32 {
        table[x[0] << 8 | x[1]] - table[table.len() - 1]
    }

    let pairs = bytes(2 * LEN);
    let table: Vec<f16> = (0..65536)
        .map(|i| f16::from_f32((i % 1999) as f32))
        .collect();
    let plain = |&pair: &[u8; 2]| f32::from(u16::from_be_bytes(pair) % 1999) - 1567.0;
    let expected: Vec<f32> = pairs.as_chunks().0.iter().map(plain).collect();
    assert_on_every_isa(&expected, &position, &|options, out| {
        lookup_with(options, &pairs, &table[..], out)
    });
}

#[test]
fn each_result_has_its_own_store_and_only_the_first_the_range() {
    #[qkernel(clamp = -9..=100, round = up)]
    fn stores(x: f32) -> (i8, i8, Quantized<u8>, f8e8m0) {
        (x, x, x, x)
    }

    let x = [150.5_f32, -20.5, 2.0].repeat(LEN);
    for isa in Isa::available().unwrap() {
        let mut ranged = vec![0_i8; x.len()];
        let mut saturated = vec![0_i8; x.len()];
        let mut codes = vec![0_u8; x.len()];
        let mut powers = vec![f8e8m0::from_bits(0); x.len()];
        let quantized = Quantized::new(&mut codes, 2.0_f32, 7_u8);
        let outputs = (&mut ranged, &mut saturated, quantized, &mut powers);
        stores_with(&Options::new().isa(isa), &x, outputs).unwrap();
        assert_eq!(ranged, [100, -9, 2].repeat(LEN));
        assert_eq!(saturated, [127, -20, 2].repeat(LEN));
        assert_eq!(codes, [83, 0, 8].repeat(LEN));
        assert_eq!(powers, [135, 132, 128].map(f8e8m0::from_bits).repeat(LEN));
    }
}
