//! How far the floor reaches in a picture, going by its colour.

use glam::{DAffine3, DVec2, DVec3, dvec2, dvec3};

use super::{Intrinsics, Picture};

/// The most patches along a side. Patches this large average a sensor's noise and a carpet's pile away.
const MAX_SIDE: usize = 128;
/// The lowest of this many parts of the picture shows what the floor looks like.
const SAMPLE_SHARE: usize = 8;
/// How far the shares of red and of green may be from the sample's. A shadow changes neither much.
const HUE_SLACK: f64 = 0.04;
/// Likewise the logarithm of the brightness: from 0.4 to 2.5 times.
const BRIGHTNESS_SLACK: f64 = 0.9;
/// The least height of a thing, in patches. A joint between tiles is thinner.
const MIN_HEIGHT: usize = 4;

/// For each column, the nearest spot on the floor at which something of another colour begins.
/// A column that only grazes a thing's side gives a spot behind it. `camera` is the optical frame,
/// above a floor at z = 0.
pub fn floor_ends(picture: &Picture, lens: &Intrinsics, camera: DAffine3) -> Vec<DVec2> {
    let picture = picture.fitted(MAX_SIDE);
    let (width, height) = (picture.width(), picture.height());
    let shades: Vec<DVec3> = picture.data().chunks_exact(picture.pixels().bytes()).map(shade_of).collect();
    let (least, most) = middle_half(&shades[(height - height.div_ceil(SAMPLE_SHARE)) * width..]);
    let slack = dvec3(HUE_SLACK, HUE_SLACK, BRIGHTNESS_SLACK);
    let is_other = |shade: DVec3| shade.cmplt(least - slack).any() || shade.cmpgt(most + slack).any();
    let to_lens = dvec2(lens.width() as f64 / width as f64, lens.height() as f64 / height as f64);
    let end_of = |column: usize| {
        let rises_from = |&row: &usize| (0..MIN_HEIGHT).all(|up| is_other(shades[(row - up) * width + column]));
        let row = (MIN_HEIGHT - 1..height).rev().find(rises_from)?;
        let way = camera.transform_vector3(lens.ray(dvec2(column as f64 + 0.5, row as f64 + 0.5) * to_lens - 0.5));
        (way.z < 0.0).then(|| (camera.translation - way * camera.translation.z / way.z).truncate())
    };
    (0..width).filter_map(end_of).collect()
}

/// The shares of red and of green, and the logarithm of the brightness. A grey pixel is all three colours.
fn shade_of(pixel: &[u8]) -> DVec3 {
    // Lifted, so that noise does not tint what is nearly black.
    let colour = DVec3::from([0, 1, 2].map(|channel| f64::from(pixel[channel % pixel.len()]))) + 10.0;
    (colour / colour.element_sum()).with_z(colour.element_sum().ln())
}

/// The bounds of the middle half, so that something that juts into the sample does not pass for floor.
fn middle_half(sample: &[DVec3]) -> (DVec3, DVec3) {
    let quartiles = [0, 1, 2].map(|part| {
        let mut values: Vec<f64> = sample.iter().map(|shade| shade[part]).collect();
        values.sort_unstable_by(f64::total_cmp);
        [1, 3].map(|quarters| values[values.len() * quarters / 4])
    });
    (quartiles.map(|[least, _]| least).into(), quartiles.map(|[_, most]| most).into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::optical_frame;
    use crate::render::{Paint, Scene, add_noise};

    /// With something of this colour and height whose near side is at x = 0.5, and which is 0.2 wide.
    fn ends(colour: [u8; 3], height: f64) -> Vec<DVec2> {
        let mut scene = Scene::new([140, 125, 110]);
        scene.add_quad(DAffine3::IDENTITY, DVec2::splat(6.0), Paint::Mottled { colour: [140, 125, 110], tile: 0.1 });
        let centre = DAffine3::from_translation(dvec3(0.6, 0.0, height / 2.0));
        scene.add_box(centre, dvec3(0.2, 0.2, height), Paint::Plain(colour));
        let camera = optical_frame(DAffine3::from_translation(DVec3::Z * 0.11) * DAffine3::from_rotation_y(0.3));
        let lens = Intrinsics::from_fov(320, 240, 1.0).unwrap();
        floor_ends(&add_noise(scene.render(&lens, camera), 6.0, 1), &lens, camera)
    }

    #[test]
    fn a_box_of_another_hue_or_a_black_one_is_found_where_it_stands() {
        for colour in [[185, 130, 65], [60, 100, 200], [20, 20, 20]] {
            let ends = ends(colour, 0.2);
            assert!(ends.iter().filter(|end| (end.x - 0.5).abs() < 0.02).count() > 40, "{ends:?}");
            assert!(ends.iter().all(|end| end.x > 0.48 && end.y.abs() / end.x < 0.21), "{ends:?}");
        }
    }

    #[test]
    fn a_shadow_is_floor() {
        assert_eq!(ends([84, 75, 66], 0.001), []);
    }
}
