//! The arm's weight, and how near the table it is.

use glam::DAffine3;
use reins_model::{Frames, Point, SO101};

const GRAVITY: f64 = 9.81;
/// The links' masses from the shoulder to the gripper, in kg. Each is taken to lie midway along its link.
const MASSES: [f64; 5] = [0.100, 0.103, 0.104, 0.079, 0.099];

fn tip(links: &[DAffine3]) -> Point {
    links[5].transform_point3(SO101.chain.tip().translation)
}

/// Gravity's torque on each joint, in N·m, positive where gravity would raise its angle.
pub fn torques(links: &[DAffine3], payload_kg: f64) -> [f64; 5] {
    let far_end = |link: usize| if link < 4 { links[link + 2].translation } else { tip(links) };
    std::array::from_fn(|joint| {
        let (pivot, axis) = (links[joint + 1].translation, links[joint + 1].z_axis);
        let torque = |centre: Point, kg: f64| (centre - pivot).cross(Point::NEG_Z * kg * GRAVITY).dot(axis);
        let of_link = |link: usize| torque(links[link + 1].translation.midpoint(far_end(link)), MASSES[link]);
        (joint..5).map(of_link).sum::<f64>() + torque(tip(links), payload_kg)
    })
}

/// The height of each part's lowest corner, from the upper arm outward.
pub fn heights(links: Frames) -> impl Iterator<Item = f64> {
    SO101.parts().iter().filter(|part| part.link >= 2).map(move |part| part.shape.lowest(&links[part.link]))
}
