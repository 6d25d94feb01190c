//! GGUF's block formats.

mod samples;
#[path = "../../../tests/common/stack.rs"]
mod stack;

use std::mem::MaybeUninit;

use qkernel_runtime::gguf::{self, Format};
use qkernel_runtime::prelude::*;

use crate::samples::{bits, blocks, digest, values};
use crate::stack::on_a_small_stack;

/// What ggml's C reference, compiled without fused operations, makes of `blocks(format, 150)`.
const READ_DIGESTS: [(Format, u64); 12] = [
    (Format::Q8_0, 0xbd07_56cb_b871_a059),
    (Format::Q4_0, 0x991c_92bd_58c0_7010),
    (Format::Q4_1, 0x0297_4543_af82_1f5c),
    (Format::Q5_0, 0x410c_7e7d_7069_f194),
    (Format::Q5_1, 0xf2ce_a244_0f2e_41cd),
    (Format::Q2K, 0xa368_441b_207e_6bb1),
    (Format::Q3K, 0xcd75_37b4_a129_c9e0),
    (Format::Q4K, 0x56c5_ae4d_5e18_18ea),
    (Format::Q5K, 0x54ca_bebe_9a97_06a7),
    (Format::Q6K, 0x8c2e_008f_b621_8f27),
    (Format::Iq4Nl, 0x8d47_30a4_d305_0583),
    (Format::Mxfp4, 0xf10c_f431_1869_413f),
];

/// The same for writing `values(600)`.
const WRITTEN_DIGESTS: [(Format, u64); 6] = [
    (Format::Q8_0, 0x8a30_c7dd_da49_618b),
    (Format::Q4_0, 0x4ac4_8353_67af_621d),
    (Format::Q4_1, 0x41e8_2767_db0f_9328),
    (Format::Q5_0, 0x68cd_27db_8c82_db0d),
    (Format::Q5_1, 0x58f3_63c5_0969_cecf),
    (Format::Mxfp4, 0x37fc_e28a_acae_adfc),
];

fn each_isa() -> impl Iterator<Item = Options<'static>> {
    let available = Isa::available().unwrap().into_iter();
    available.map(|isa| Options::new().isa(isa))
}

fn read(options: &Options, format: Format, bytes: &[u8]) -> Vec<f32> {
    let mut values = vec![7.0; bytes.len() / format.block_bytes() * format.block_len()];
    on_a_small_stack(|| gguf::dequantize_with(options, format, bytes, &mut values).unwrap());
    values
}

fn written(options: &Options, format: Format, values: &[f32]) -> Vec<u8> {
    let mut bytes = vec![7; values.len() / format.block_len() * format.block_bytes()];
    on_a_small_stack(|| gguf::quantize_with(options, format, values, &mut bytes).unwrap());
    bytes
}

/// The block for 32 values that are `rest` but for those `given`.
fn block(format: Format, rest: f32, given: &[(usize, f32)]) -> Vec<u8> {
    let mut values = [rest; 32];
    for &(place, value) in given {
        values[place] = value;
    }
    written(&Options::new(), format, &values)
}

#[test]
fn every_format_is_read_as_ggml_reads_it() {
    assert!(READ_DIGESTS.map(|(format, _)| format) == Format::ALL);
    for (format, expected) in READ_DIGESTS {
        let bytes = blocks(format, 150);
        for options in each_isa() {
            let all = bits(&read(&options, format, &bytes));
            let got = digest(all.iter().flat_map(|bits| bits.to_le_bytes()));
            assert_eq!(got, expected, "{format} {options:?}");
            for count in [0, 1, 3, 17] {
                let first = read(&options, format, &bytes[..count * format.block_bytes()]);
                assert_eq!(bits(&first), all[..first.len()], "{count} of {format}");
            }
        }
    }
}

#[test]
fn six_formats_are_written_as_ggml_writes_them() {
    let values = values(600);
    for (format, expected) in WRITTEN_DIGESTS {
        for options in each_isa() {
            let all = written(&options, format, &values);
            assert_eq!(digest(all.clone()), expected, "{format} {options:?}");
            for count in [0, 1, 3, 17] {
                let first = written(&options, format, &values[..count * 32]);
                assert_eq!(first, all[..first.len()], "{count} of {format}");
            }
        }
    }
}

#[test]
fn multiplying_and_adding_are_not_fused() {
    let bytes = block(Format::Q4_0, 0.0, &[(0, -3.0), (1, -2.8125)]);
    assert_eq!(bytes[..4], [0x00, 0x36, 0x80, 0x81]);
}

#[test]
fn the_first_of_equal_extremes_gives_the_sign() {
    // Value 16 shares a byte with value 0, but comes after value 15.
    let scale = |given: &[(usize, f32)]| block(Format::Q4_0, 1.0, given)[..2].to_vec();
    assert_eq!(scale(&[(15, 8.0), (16, -8.0)]), f16::NEG_ONE.to_le_bytes());
    assert_eq!(scale(&[(15, -8.0), (16, 8.0)]), f16::ONE.to_le_bytes());
    assert_eq!(block(Format::Q4_0, -0.0, &[])[..3], [0x00, 0x80, 0x88]);

    let minimum = |given: &[(usize, f32)]| block(Format::Q4_1, 1.0, given)[2..4].to_vec();
    assert_eq!(minimum(&[(15, 0.0), (16, -0.0)]), f16::ZERO.to_le_bytes());
    assert_eq!(
        minimum(&[(15, -0.0), (16, 0.0)]),
        f16::NEG_ZERO.to_le_bytes()
    );
}

#[test]
fn mxfp4_has_its_own_rounding() {
    let ties = [(0, 6.0), (1, 0.75), (2, -3.5), (3, -0.25), (4, f32::NAN)];
    assert_eq!(block(Format::Mxfp4, 0.0, &ties)[..6], [127, 7, 1, 13, 0, 0]);
    assert_eq!(block(Format::Mxfp4, -0.0, &[]), [0; 17]);

    // At 2^20, the logarithm of the 11 values below rounds up to 20.
    let below = |steps| f32::from_bits(1_048_576.0_f32.to_bits() - steps);
    assert_eq!(block(Format::Mxfp4, below(11), &[])[..2], [145, 0x66]);
    assert_eq!(block(Format::Mxfp4, below(12), &[])[..2], [144, 0x77]);
    // The nearer code would stand for 2^128.
    assert_eq!(block(Format::Mxfp4, f32::MIN, &[])[..2], [253, 0xdd]);
}

#[test]
fn halves_are_rounded_from_f32_and_read_as_f32() -> Result<(), Error> {
    let format = Format::Q4_1;
    let bytes = written(&Options::new(), format, &values(8).repeat(3));
    let mut halves = [bf16::ZERO; 24 * 32];
    gguf::dequantize(format, &bytes, &mut halves)?;
    let rounded = read(&Options::new(), format, &bytes)
        .into_iter()
        .map(bf16::from_f32);
    assert_eq!(
        bits(&halves.map(f32::from)),
        bits(&rounded.map(f32::from).collect::<Vec<_>>())
    );

    let halves: Vec<bf16> = values(24).into_iter().map(bf16::from_f32).collect();
    let widened: Vec<f32> = halves.iter().copied().map(f32::from).collect();
    let mut bytes = vec![0; 24 * 20];
    gguf::quantize(format, &halves, &mut bytes)?;
    assert_eq!(bytes, written(&Options::new(), format, &widened));
    Ok(())
}

#[test]
fn rows_may_have_gaps_and_any_strides() -> Result<(), Error> {
    let values = values(6 * 4);
    for (format, _) in WRITTEN_DIGESTS {
        let expected = written(&Options::new(), format, &values);
        let row = expected.len() / 6;
        // An odd gap leaves every other row's scales unaligned.
        let mut padded = vec![7_u8; 6 * (row + 1)];
        let mut bytes = ViewMut::new(&mut padded, &[6, row + 1])?.slice(1, ..row)?;
        let by_columns = View::new(&values, &[6, 128])?.transpose(0, 1)?.to_vec()?;
        let x = View::new(&by_columns, &[128, 6])?.transpose(0, 1)?;
        gguf::quantize(format, x, &mut bytes)?;
        assert_eq!(bytes.to_vec()?, expected, "{format}");

        let mut restored = vec![0.0_f32; values.len()];
        let mut output = ViewMut::new(&mut restored, &[128, 3, 2])?.permute(&[2, 1, 0])?;
        gguf::dequantize(format, bytes.view()?, &mut output)?;
        assert_eq!(
            bits(&output.to_vec()?),
            bits(&read(&Options::new(), format, &expected))
        );
        assert!(padded.chunks(row + 1).all(|row| row.ends_with(&[7])));
    }
    Ok(())
}

#[test]
fn values_and_bytes_may_have_gaps_at_different_places() -> Result<(), Error> {
    let format = Format::Q8_0;
    let values = values(12);
    let expected = written(&Options::new(), format, &values);
    // The blocks in a row of values, and in one of bytes.
    for (of_values, of_bytes) in [(1, 4), (4, 1), (2, 6), (6, 2), (3, 3), (3, 4)] {
        let [len, size] = [32 * of_values, 34 * of_bytes];
        let rows = values.chunks(len).flat_map(|row| [row, &[0.0; 3]].concat());
        let padded: Vec<f32> = rows.collect();
        let x = View::new(&padded, &[12 / of_values, len + 3])?.slice(1, ..len)?;
        let mut room = vec![7_u8; 12 / of_bytes * (size + 5)];
        let mut bytes = ViewMut::new(&mut room, &[12 / of_bytes, size + 5])?.slice(1, ..size)?;
        let result = gguf::quantize(format, x, &mut bytes);
        if (of_values, of_bytes) == (3, 4) {
            assert!(matches!(result, Err(Error::ReshapeNeedsCopy { .. })));
            assert!(room.iter().all(|&byte| byte == 7));
        } else {
            result?;
            assert_eq!(bytes.to_vec()?, expected, "{of_values} and {of_bytes}");
        }
    }
    Ok(())
}

#[test]
fn threads_give_the_same_bits() {
    let threads = Options::new().threads(Threads::Rayon);
    let values = values(600).repeat(300);
    let bytes = written(&threads, Format::Q5_0, &values);
    assert!(bytes == written(&Options::new(), Format::Q5_0, &values[..600 * 32]).repeat(300));
    let first = read(&Options::new(), Format::Q5_0, &bytes[..600 * 22]);
    assert!(bits(&read(&threads, Format::Q5_0, &bytes)) == bits(&first).repeat(300));
}

#[test]
fn an_output_may_be_uninitialised() -> Result<(), Error> {
    let mut bytes = [MaybeUninit::<u8>::new(7); 34];
    gguf::quantize(Format::Q8_0, &[-127.0_f32; 32], &mut bytes[..])?;
    // SAFETY: the call wrote every byte.
    let bytes = bytes.map(|byte| unsafe { byte.assume_init() });
    assert_eq!(bytes[..], [&[0x00, 0x3c][..], &[0x81; 32]].concat());
    Ok(())
}

#[test]
fn formats_have_the_numbers_and_sizes_of_gguf() {
    let facts = |format: &Format| (format.to_gguf(), format.block_len(), format.block_bytes());
    let expected = [
        (8, 32, 34),
        (2, 32, 18),
        (3, 32, 20),
        (6, 32, 22),
        (7, 32, 24),
        (10, 256, 84),
        (11, 256, 110),
        (12, 256, 144),
        (13, 256, 176),
        (14, 256, 210),
        (20, 32, 18),
        (39, 32, 17),
    ];
    assert_eq!(Format::ALL.iter().map(facts).collect::<Vec<_>>(), expected);
    assert_eq!(Format::from_gguf(20), Ok(Format::Iq4Nl));
    assert!(
        Format::from_gguf(0)
            .unwrap_err()
            .to_string()
            .contains("12 (Q4_K)")
    );
}

#[test]
fn bad_calls_write_nothing() {
    #[track_caller]
    fn assert_refused(result: Result<(), Error>, part: &str) {
        let message = result.expect_err("should be refused").to_string();
        assert!(message.contains(part), "{message}");
    }

    let mut values = [7.0_f32; 256];
    let mut bytes = [7_u8; 144];
    let result = gguf::dequantize(Format::Q4K, &bytes, &mut values[..255]);
    assert_refused(
        result,
        "`output` is 255 elements long, but must be whole Q4_K blocks of 256",
    );
    let result = gguf::dequantize(Format::Q4K, &bytes[..143], &mut values);
    assert_refused(result, "`bytes` is 143 elements long, but must be 144");
    let result = gguf::quantize(Format::Q8_0, &values[..32], &mut bytes[..68]);
    assert_refused(result, "`bytes` is 68 elements long, but must be 34");
    assert_refused(
        gguf::quantize(Format::Q4K, &values, &mut bytes),
        "`format` is Q4_K",
    );
    let signed = ViewMut::from_bytes_dyn(DType::I8, &mut bytes, &[144]).unwrap();
    assert_refused(
        gguf::quantize(Format::Q4_0, &values, signed),
        "`gguf::quantize` is not declared",
    );
    let upward = Options::new().round(Round::Up);
    assert_refused(
        gguf::quantize_with(&upward, Format::Q4_0, &values, &mut bytes),
        "round = up",
    );
    assert_eq!((values, bytes), ([7.0; 256], [7; 144]));
}
