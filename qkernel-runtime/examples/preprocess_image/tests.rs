use std::fs;
use std::io::Cursor;

use image::{ImageFormat, Rgb, RgbImage};

use crate::arguments::Arguments;
use crate::{Result, files, run};

fn encoded(format: ImageFormat) -> Result<Vec<u8>> {
    let pixel = |x, y| Rgb([x * 9, y * 7, x * y].map(|sample: u32| sample as u8));
    let mut bytes = Cursor::new(Vec::new());
    RgbImage::from_fn(24, 20, pixel).write_to(&mut bytes, format)?;
    Ok(bytes.into_inner())
}

#[test]
fn a_truncated_picture_is_refused_unless_every_pixel_is_there() -> Result<()> {
    for format in [ImageFormat::Png, ImageFormat::Jpeg] {
        let bytes = encoded(format)?;
        let whole = files::decode(&bytes)?;
        for len in 0..bytes.len() {
            if let Ok(image) = files::decode(&bytes[..len]) {
                assert!(image == whole, "{format:?}, {len} of {} bytes", bytes.len());
            }
        }
    }
    Ok(())
}

#[test]
fn the_picture_is_never_overwritten() -> Result<()> {
    let folder = std::env::temp_dir().join(format!("preprocess_image.{}", std::process::id()));
    fs::create_dir_all(folder.join("inner"))?;
    let picture = folder.join("a.png");
    let bytes = encoded(ImageFormat::Png)?;
    fs::write(&picture, &bytes)?;
    let save_as = |name: &str| {
        let output = folder.join(name).into();
        let words = ["".into(), picture.clone().into(), "--output".into(), output];
        run(&Arguments::parse(words)?)
    };

    let mut aliases = vec!["a.png", "inner/../a.png", "hard"];
    fs::hard_link(&picture, folder.join("hard"))?;
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("a.png", folder.join("soft"))?;
        aliases.push("soft");
    }
    for alias in aliases {
        let message = save_as(alias).expect_err(alias).to_string();
        assert!(message.contains("the image itself"), "{message}");
    }
    assert_eq!(fs::read(&picture)?, bytes);

    save_as("codes")?;
    assert_eq!(fs::read(folder.join("codes"))?.len(), 3 * 24 * 20);
    Ok(fs::remove_dir_all(folder)?)
}
