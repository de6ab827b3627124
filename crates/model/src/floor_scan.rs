//! How far the floor is clear around the car, as its camera has seen it.

use glam::DVec2;

use super::Range;

/// One ray for each degree, from the car's right to its left.
#[derive(Clone, Debug, PartialEq)]
pub struct FloorScan {
    /// The spot under the lens, in the car's frame.
    pub origin: DVec2,
    /// `None` where no picture showed the floor.
    pub rays: Vec<Option<FloorRay>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FloorRay {
    /// From how near to how far the floor is seen to be clear, in metres.
    pub clear: Range,
    /// The most that the obstacle at its end can be high, if there is one. Infinite if no floor shows behind it.
    pub obstacle: Option<f64>,
}

impl FloorScan {
    /// How far it reaches to each side, in degrees. Further back, the camera sees the car's own wheels.
    pub const HALF_ANGLE: i32 = 90;

    pub fn bearings() -> impl Iterator<Item = f64> {
        (-Self::HALF_ANGLE..=Self::HALF_ANGLE).map(|degrees| f64::from(degrees).to_radians())
    }

    /// The ray that passes through a point, or the one so many to the left of that.
    pub fn ray_to(&self, point: DVec2, aside: i32) -> Option<FloorRay> {
        let degrees = (point - self.origin).to_angle().to_degrees().round() as i32;
        *self.rays.get(usize::try_from(degrees + aside + Self::HALF_ANGLE).ok()?)?
    }

    /// Whether nothing was seen between the car and a point.
    pub fn is_clear_to(&self, point: DVec2) -> bool {
        self.ray_to(point, 0).is_some_and(|ray| point.distance(self.origin) <= ray.clear.max)
    }

    /// Where each ray meets an obstacle, and how high that can be.
    pub fn obstacles(&self) -> impl Iterator<Item = (DVec2, f64)> {
        Self::bearings().zip(&self.rays).filter_map(|(bearing, ray)| {
            let FloorRay { clear, obstacle } = (*ray)?;
            Some((self.origin + DVec2::from_angle(bearing) * clear.max, obstacle?))
        })
    }
}
