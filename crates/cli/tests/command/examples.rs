//! The examples that make pictures.

use raddle::formats::{Header, Scalar};

use crate::Folder;

#[test]
fn the_blur_agrees_with_a_plain_convolution() {
    const RADIUS: isize = 8;
    let (width, height, sigma) = (37, 21, 3.0);
    let pixels: Vec<u8> = (0..width * height * 4).map(|n: isize| (n * n / 7 % 256) as u8).collect();
    let expected = |at: isize| {
        let (x, y, channel) = (at / 4 % width, at / 4 / width, at % 4);
        let (mut sum, mut total) = (0.0, 0.0);
        for (dx, dy) in (-RADIUS..=RADIUS).flat_map(|dx| (-RADIUS..=RADIUS).map(move |dy| (dx, dy)))
        {
            let weight = (-((dx * dx + dy * dy) as f64) / (2.0 * sigma * sigma)).exp();
            let pixel = (y + dy).clamp(0, height - 1) * width + (x + dx).clamp(0, width - 1);
            sum += weight * f64::from(pixels[(4 * pixel + channel) as usize]);
            total += weight;
        }
        sum / total
    };

    let folder = Folder::with(include_str!("../../../../examples/blur.slang"));
    let header = Header::new(Scalar::U8, [height as usize, width as usize, 4]);
    folder.save("in.png", header.clone(), &pixels);
    for device in ["cpu", "check"] {
        folder.succeeds(&format!(
            "run a.slang --device {device} --in source=in.png --zeros blurred={width}x{height} \
             --set sigma={sigma} --out blurred=out.png"
        ));
        let (found, blurred) = folder.load("out.png");
        assert_eq!(found, header);
        assert!(
            (0..).zip(blurred).all(|(at, byte)| (f64::from(byte) - expected(at)).abs() < 0.501)
        );
    }
}

#[test]
fn the_gyroid_is_clean_and_the_same_on_both_devices() {
    let folder = Folder::with(include_str!("../../../../examples/gyroid.slang"));
    let [fast, checked] = ["cpu", "check"].map(|device| {
        folder.succeeds(&format!(
            "run a.slang --device {device} --zeros image=14x8 --out image=out.png"
        ));
        folder.load("out.png").1
    });
    assert_eq!(fast, checked);
    // The sky is blue, and some of the ball is orange.
    assert!(
        fast[2] > fast[0] && fast.chunks(4).any(|pixel| pixel[0] > pixel[2].saturating_add(40))
    );
}
