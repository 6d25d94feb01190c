use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::arguments::Arguments;
use crate::{Result, run};

/// A name, dtype, shape and bytes.
type Entry = (&'static str, Dtype, Vec<usize>, Vec<u8>);

fn floats(name: &'static str, shape: &[usize], value: impl Fn(usize) -> f32) -> Entry {
    let values = (0..shape.iter().product()).map(value);
    (
        name,
        Dtype::F32,
        shape.into(),
        values.flat_map(f32::to_le_bytes).collect(),
    )
}

fn matrix(name: &'static str) -> Entry {
    floats(name, &[4, 8], |index| (index as f32).sin())
}

fn codes(name: &'static str, dtype: Dtype) -> Entry {
    (name, dtype, vec![4, 8], vec![0x21; 4 * dtype.bitsize()])
}

/// A folder that lasts as long as one test.
struct Folder(PathBuf);

impl Folder {
    fn new(test: &str) -> Result<Self> {
        let name = format!("quantize_model.{test}.{}", std::process::id());
        let path = std::env::temp_dir().join(name);
        fs::create_dir_all(&path)?;
        Ok(Self(path))
    }

    fn write(&self, file: &str, entries: &[Entry]) -> Result<()> {
        let mut tensors = Vec::new();
        for (name, dtype, shape, bytes) in entries {
            tensors.push((name, TensorView::new(*dtype, shape.clone(), bytes)?));
        }
        Ok(fs::write(
            self.0.join(file),
            safetensors::serialize(tensors, None)?,
        )?)
    }

    /// The report, and the saved file.
    fn quantize(&self, model: &str, output: &str, scheme: &str) -> Result<(String, Vec<u8>)> {
        let output = self.0.join(output);
        let words: [OsString; 5] = [
            "quantize_model".into(),
            self.0.join(model).into(),
            format!("--scheme={scheme}").into(),
            "--output".into(),
            output.clone().into(),
        ];
        let mut report = Vec::new();
        run(&Arguments::parse(words)?, &mut report)?;
        Ok((String::from_utf8(report)?, fs::read(output)?))
    }

    #[track_caller]
    fn assert_refused(&self, model: &str, output: &str, part: &str) {
        let result = self.quantize(model, output, "int8-channel");
        let message = result.expect_err("should be refused").to_string();
        assert!(message.contains(part), "{message}");
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

#[test]
fn bands_of_odd_rows_join_into_one_packed_tensor() -> Result<()> {
    let folder = Folder::new("bands")?;
    // Each row holds the codes -7 to 7, times a scale of its own.
    let code = |index: usize| (index % 15) as i8 - 7;
    let scale = |row: usize| (row + 1) as f32;
    let weight = |index| f32::from(code(index)) * scale(index / 15);
    folder.write("model", &[floats("w", &[41, 3, 5], weight)])?;
    let (_, saved) = folder.quantize("model", "out", "int4-channel")?;

    let saved = SafeTensors::deserialize(&saved)?;
    let nibbles: Vec<u8> = (0..41 * 15).map(|index| code(index) as u8 & 15).collect();
    let pack = |pair: &[u8]| pair[0] | pair.get(1).unwrap_or(&0) << 4;
    assert_eq!(
        saved.tensor("w")?.data(),
        nibbles.chunks(2).map(pack).collect::<Vec<_>>()
    );
    assert_eq!(saved.tensor("w_scale")?.data(), floats("", &[41], scale).3);
    folder.assert_refused("out", "again", "already quantised");
    Ok(())
}

#[test]
fn params_of_quantised_layers_and_masks_are_kept() -> Result<()> {
    let folder = Folder::new("kept")?;
    let visible = |index: usize| index % 20 <= index / 20;
    let kept = [
        codes("fp8.weight", Dtype::F8_E4M3),
        matrix("fp8.weight_scale_inv"),
        codes("gptq.qweight", Dtype::I32),
        matrix("gptq.scales"),
        codes("mlx.weight", Dtype::U32),
        matrix("mlx.biases"),
        codes("nf4.weight", Dtype::U8),
        matrix("nf4.weight.absmax"),
        floats("attn.bias", &[1, 1, 20, 20], |index| visible(index).into()),
        floats("causal", &[20, 20], |index| {
            if visible(index) { 0.0 } else { f32::MIN }
        }),
        floats("norm.weight", &[8], |index| index as f32),
    ];
    let quantized = [
        matrix("head.weight"),
        matrix("learned.bias"),
        matrix("plain.layer_scale"),
        floats("identity.weight", &[2, 2], |index| (index % 3 == 0).into()),
        floats("huge.weight", &[1, 2], |index| [f32::MIN, 1.0][index]),
    ];
    folder.write("model", &[&kept[..], &quantized].concat())?;
    let (report, saved) = folder.quantize("model", "out", "int8-block")?;
    assert!(report.contains("quantising 5 of 16 tensors"), "{report}");

    let saved = SafeTensors::deserialize(&saved)?;
    for (name, dtype, shape, bytes) in &kept {
        assert_eq!(
            saved.tensor(name)?,
            TensorView::new(*dtype, shape.clone(), bytes)?
        );
    }
    folder.write("nothing_left", &kept)?;
    folder.assert_refused("nothing_left", "out", "already quantised");
    Ok(())
}

#[test]
fn the_worst_tensor_is_named_first() -> Result<()> {
    let folder = Folder::new("worst")?;
    let outlier = floats(
        "outlier",
        &[1, 200],
        |index| if index == 0 { 300.0 } else { 1.0 },
    );
    folder.write("model", &[matrix("a"), outlier, matrix("z")])?;
    let (report, _) = folder.quantize("model", "out", "int8-channel")?;
    let mut rows = report
        .lines()
        .skip_while(|line| !line.ends_with("  tensor"));
    // All 199 small weights become 0, so the error is `sqrt(199 / (199 + 300^2))`.
    let first = rows.nth(1).unwrap_or_default().trim();
    assert!(
        first.starts_with("4.70%") && first.ends_with("outlier"),
        "{report}"
    );
    Ok(())
}

#[test]
fn tiles_and_padded_blocks_are_measured() -> Result<()> {
    let folder = Folder::new("sizes")?;
    folder.write(
        "model",
        &[floats("w", &[130, 5], |index| (index as f32).sin())],
    )?;
    let (report, _) = folder.quantize("model", "out", "int8-channel")?;
    let size_as = |scheme: &str| {
        let row = report.lines().find_map(|line| line.strip_prefix(scheme))?;
        row.split_whitespace().next()
    };
    // A byte for each weight, and two scales.
    assert_eq!(size_as("fp8-tile"), Some("658"));
    // A block of 34 bytes for each row, in kB.
    assert_eq!(size_as("Q8_0"), cfg!(feature = "gguf").then_some("4.4"));
    Ok(())
}

#[test]
fn tiny_weights_get_a_normal_scale() -> Result<()> {
    let folder = Folder::new("tiny")?;
    let weight = |index| f32::MIN_POSITIVE * (index + 1) as f32;
    folder.write("model", &[floats("w", &[1, 3], weight)])?;
    let (_, saved) = folder.quantize("model", "out", "int8-channel")?;
    let saved = SafeTensors::deserialize(&saved)?;
    assert_eq!(saved.tensor("w")?.data(), [1, 2, 3]);
    assert_eq!(
        saved.tensor("w_scale")?.data(),
        f32::MIN_POSITIVE.to_le_bytes()
    );
    Ok(())
}

#[test]
fn an_index_joins_its_shards_and_names_a_bad_one() -> Result<()> {
    let folder = Folder::new("index")?;
    let index = folder.0.join("index.json");
    fs::write(&index, r#"{"weight_map": {"a": "first", "b": "second"}}"#)?;
    folder.write("first", &[matrix("a"), codes("q.weight", Dtype::I8)])?;
    folder.write("second", &[matrix("b"), matrix("q.weight_scale")])?;
    let (report, saved) = folder.quantize("index.json", "out", "fp8-block")?;
    assert!(
        report.contains("quantising 2 of 4 tensors, 64 weights"),
        "{report}"
    );
    assert_eq!(SafeTensors::deserialize(&saved)?.len(), 6);

    fs::hard_link(folder.0.join("second"), folder.0.join("link"))?;
    for output in ["index.json", "first", "link"] {
        folder.assert_refused("index.json", output, "one of its files");
    }

    let second = folder.0.join("second");
    let bytes = fs::read(&second)?;
    fs::write(&second, &bytes[..bytes.len() - 1])?;
    folder.assert_refused("index.json", "out", "second: the file is truncated");
    folder.write("second", &[matrix("c")])?;
    folder.assert_refused("index.json", "out", "second lacks the tensor `b`");
    folder.write("second", &[matrix("a"), matrix("b")])?;
    folder.assert_refused("index.json", "out", "`a` is in both");
    fs::remove_file(&second)?;
    folder.assert_refused(
        "index.json",
        "out",
        &format!("cannot read {}", second.display()),
    );
    fs::write(&index, r#"{"weight_map": {"a": "../first"}}"#)?;
    folder.assert_refused("index.json", "out", "not a file in the index's folder");
    fs::write(&index, r#"{"model_type": "gpt2"}"#)?;
    folder.assert_refused("index.json", "out", "no `weight_map`");
    assert_eq!(fs::read(folder.0.join("out"))?, saved);
    Ok(())
}
