//! A picture of the floor, looked up by the spot that it shows.

use glam::{DAffine3, DVec2, dvec2};

use crate::{Intrinsics, Picture};

pub struct FloorView<'a> {
    pub picture: &'a Picture,
    /// The lens, for a picture of this size.
    pub lens: Intrinsics,
    /// The optical frame in the car's frame, whose floor is at z = 0.
    pub camera: DAffine3,
}

/// A smaller copy of a view's picture.
pub(super) struct Reduced {
    pub picture: Picture,
    lens: Intrinsics,
    from_car: DAffine3,
    scale: DVec2,
    /// The widest that a ray of the picture leans. A strong lens folds wider ones back into it.
    max_lean: f64,
}

impl FloorView<'_> {
    pub(super) fn bearing(&self) -> f64 {
        self.camera.z_axis.truncate().to_angle()
    }

    pub(super) fn reduced(&self, longest: usize) -> Reduced {
        let (picture, lens) = (self.picture.fitted(longest).into_owned(), self.lens);
        let scale = dvec2(picture.width() as f64 / lens.width() as f64, picture.height() as f64 / lens.height() as f64);
        let max_lean = 1.2 * lens.ray(DVec2::ZERO).truncate().length();
        Reduced { picture, lens, from_car: self.camera.inverse(), scale, max_lean }
    }
}

impl Reduced {
    /// The pixel that shows a spot of the floor, if one does.
    pub fn pixel(&self, spot: DVec2) -> Option<DVec2> {
        let point = self.from_car.transform_point3(spot.extend(0.0));
        let is_ahead = point.z > 0.0 && point.truncate().length_squared() < (self.max_lean * point.z).powi(2);
        let pixel = (is_ahead.then(|| self.lens.project(point))?? + 0.5) * self.scale - 0.5;
        let last = dvec2(self.picture.width() as f64, self.picture.height() as f64) - 1.0;
        (pixel.cmpge(DVec2::ZERO).all() && pixel.cmple(last).all()).then_some(pixel)
    }
}
