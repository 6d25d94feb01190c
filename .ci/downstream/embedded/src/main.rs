//! Runs the `no_std` library.

fn main() {
    assert_eq!(
        embedded::roots(&[8, 200].repeat(50)).unwrap(),
        [3, 11].repeat(50)
    );
    println!("the kernel without std ran");
}
