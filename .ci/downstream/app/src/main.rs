//! Runs the kernels of the other crates, without depending on qkernel itself.

fn main() {
    strict::check();
    strict_2021::check();
    renamed::check();

    let mut out = [0_i16; 2];
    strict::cast(&[1.5_f32, 1e9], &mut out).unwrap();
    assert_eq!(out, [2, i16::MAX]);

    // One source file, built with and without the feature that its `cfg` names.
    strict::gated(&[5_i16, 7], &mut out).unwrap();
    assert_eq!(out, [10, 14]);
    strict_2021::gated(&[5_i16, 7], &mut out).unwrap();
    assert_eq!(out, [15, 21]);
    println!("the kernels of all downstream crates ran");
}
