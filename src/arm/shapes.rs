//! The SO-101 as boxes: one for each printed part or servo, and a few for each tapering finger.

use crate::model::Point;

/// What a message calls each link, in the order of [`link_frames`](super::kinematics::link_frames).
pub const LINKS: [&str; 7] = ["base", "shoulder", "upper arm", "lower arm", "wrist", "gripper", "gripper's jaw"];

/// A box along the axes of its link's frame, in metres.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    /// An index into [`LINKS`].
    pub link: usize,
    pub name: &'static str,
    pub centre: Point,
    pub half_extents: Point,
}

/// Each part's convex hull lies inside its boxes, which are rounded outward to half a millimetre.
pub const PARTS: [Part; 22] = [
    Part::spanning(0, "pan servo holder", [-27.5, -22.5, 35.5], [53.5, 25.5, 67.5]),
    Part::spanning(0, "base", [-22.5, -55.5, -2.5], [65.0, 55.5, 70.0]),
    Part::spanning(0, "pan servo", [3.5, -12.5, 24.0], [49.5, 12.5, 64.0]),
    Part::spanning(0, "controller board", [-31.0, -26.0, 26.0], [-23.0, 25.5, 68.5]),
    Part::spanning(1, "lift servo", [-43.0, -20.0, -64.5], [-17.5, 20.0, -19.0]),
    Part::spanning(1, "lift servo holder", [-51.0, -26.5, -38.0], [-12.5, 29.0, -10.0]),
    Part::spanning(1, "shoulder", [-48.0, -23.0, -38.0], [12.5, 23.5, 46.5]),
    Part::spanning(2, "elbow servo", [-125.0, -38.5, -1.5], [-100.0, 7.5, 38.5]),
    Part::spanning(2, "upper arm", [-130.5, -12.5, -13.5], [12.0, 12.0, 54.0]),
    Part::spanning(3, "lower arm", [-119.0, -12.0, -12.0], [12.0, 12.0, 52.5]),
    Part::spanning(3, "wrist servo holder", [-119.0, -15.0, -8.5], [-90.5, 22.0, 48.5]),
    Part::spanning(3, "wrist servo", [-145.5, -7.5, -1.5], [-99.5, 18.0, 38.5]),
    Part::spanning(4, "roll servo", [-12.5, -63.0, 7.5], [12.5, -23.0, 53.5]),
    Part::spanning(4, "wrist", [-20.0, -66.0, -9.0], [16.0, 12.0, 53.5]),
    Part::spanning(5, "gripper servo", [-15.0, -19.5, -36.0], [30.5, 20.5, -11.0]),
    Part::spanning(5, "palm", [-35.5, -28.0, -45.0], [30.0, 24.0, 1.0]),
    Part::spanning(5, "finger root", [-35.0, -20.0, -70.0], [15.5, 19.5, -45.0]),
    Part::spanning(5, "finger", [-25.5, -13.0, -90.0], [6.0, 13.0, -70.0]),
    Part::spanning(5, "fingertip", [-18.5, -7.5, -104.5], [-2.0, 7.5, -90.0]),
    Part::spanning(6, "jaw hinge", [-11.5, -35.0, -5.5], [10.0, 10.0, 43.0]),
    Part::spanning(6, "jaw", [-12.0, -62.0, 2.5], [6.5, -35.0, 35.5]),
    Part::spanning(6, "jaw tip", [-12.5, -82.0, 10.0], [2.5, -62.0, 28.0]),
];

impl Part {
    const fn spanning(link: usize, name: &'static str, min_mm: [f64; 3], max_mm: [f64; 3]) -> Self {
        let ([x0, y0, z0], [x1, y1, z1]) = (min_mm, max_mm);
        let centre = Point::new((x0 + x1) / 2000.0, (y0 + y1) / 2000.0, (z0 + z1) / 2000.0);
        let half_extents = Point::new((x1 - x0) / 2000.0, (y1 - y0) / 2000.0, (z1 - z0) / 2000.0);
        Self { link, name, centre, half_extents }
    }

    pub fn link_name(&self) -> &'static str {
        LINKS[self.link]
    }
}
