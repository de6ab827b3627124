//! Whether two pictures show the same view.

use super::Picture;

/// A [`change`] below this means that the camera has not moved, or that it faces something featureless.
pub const STILL_BELOW: f64 = 0.02;

/// How many patches a picture is cut into. Patches this large average a sensor's noise away.
const PATCHES: (usize, usize) = (64, 48);
const DIFFERENT_LEVELS: f64 = 6.0;
/// Beyond these levels a sensor already clips some of the noise, which shifts the mean.
const BLACK: f64 = 15.0;
const WHITE: f64 = 235.0;

/// Whether it shows enough that a camera which moved would see it change.
pub fn has_features(picture: &Picture) -> bool {
    let patches = picture.grey().averaged(PATCHES.0, PATCHES.1).data;
    let neighbours = patches.chunks(PATCHES.0).flat_map(|row| row.windows(2));
    let edges = neighbours.filter(|pair| f64::from(pair[0].abs_diff(pair[1])) > DIFFERENT_LEVELS);
    edges.count() as f64 >= 2.0 * STILL_BELOW * patches.len() as f64
}

/// The share of the view, from 0 to 1, that differs by more than noise and a change of exposure explain.
pub fn change(before: &Picture, after: &Picture) -> f64 {
    let [before, after] = [before, after].map(|picture| picture.grey().averaged(PATCHES.0, PATCHES.1).data);
    let pairs = || before.iter().zip(&after).map(|(&old, &new)| (f64::from(old), f64::from(new)));
    let unclipped = |&(old, new): &(f64, f64)| old.min(new) > BLACK && old.max(new) < WHITE;
    let mut gains: Vec<f64> = pairs().filter(unclipped).map(|(old, new)| new / old).collect();
    gains.sort_unstable_by(f64::total_cmp);
    let gain = gains.get(gains.len() / 2).unwrap_or(&1.0);
    // Each picture is taken halfway to the other's exposure, and what either would clip is clipped in both.
    let half = gain.sqrt();
    let white = WHITE * half.min(1.0 / half);
    let differs =
        |&(old, new): &(f64, f64)| ((old * half).min(white) - (new / half).min(white)).abs() > DIFFERENT_LEVELS;
    pairs().filter(differs).count() as f64 / before.len() as f64
}

#[cfg(test)]
mod tests {
    use glam::{DAffine3, DVec2, DVec3, dvec3};

    use super::*;
    use crate::render::{Paint, Scene, add_noise};
    use crate::{Intrinsics, optical_frame};

    fn view_from(x: f64) -> Picture {
        let mut scene = Scene::new([200, 210, 220]);
        scene.add_quad(DAffine3::IDENTITY, DVec2::splat(6.0), Paint::Mottled { colour: [150, 130, 100], tile: 0.05 });
        let camera = optical_frame(DAffine3::from_translation(dvec3(x, 0.0, 0.0) + DVec3::Z * 0.12));
        scene.render(&Intrinsics::from_fov(640, 480, 1.0).unwrap(), camera)
    }

    #[test]
    fn noise_and_exposure_are_no_change() {
        let mut brighter = view_from(0.0);
        brighter.data.iter_mut().for_each(|value| *value = (f64::from(*value) * 1.3) as u8);
        assert!(change(&add_noise(view_from(0.0), 10.0, 1), &add_noise(brighter, 10.0, 2)) < STILL_BELOW / 4.0);
    }

    #[test]
    fn two_centimetres_of_travel_are_a_change() {
        assert!(change(&view_from(0.0), &view_from(0.02)) > 4.0 * STILL_BELOW);
    }
}
