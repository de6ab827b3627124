//! What differs from one SO-101 to the next.

use super::Range;

/// Relates what an arm reports to the angles of the maker's URDF. `arm::kinematics` has its geometry.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ArmModel {
    /// Each joint's angle in the URDF when it reads zero.
    pub zero: [f64; 5],
    /// The jaw's angle when shut and when fully open.
    pub jaw: Range,
}

impl ArmModel {
    /// An arm that reports the URDF's own angles, as the simulator's does.
    pub const NOMINAL: Self = Self { zero: [0.0; 5], jaw: Range::new(-10f64.to_radians(), 100f64.to_radians()) };

    /// A real arm that has been swept from stop to stop. LeRobot's zero is midway between the stops,
    /// which are not symmetric about the URDF's. Pan is left at zero, because real arms' pan ranges differ widely.
    pub const SWEPT: Self = Self {
        zero: [0.0, -1.7f64.to_radians(), -5.75f64.to_radians(), -1f64.to_radians(), 0.0],
        jaw: Range::new(-11.5f64.to_radians(), 100f64.to_radians()),
    };

    /// From stop to stop, for each joint but `wrist_roll`, which is not swept.
    pub const FULL_SPANS: [f64; 4] =
        [238f64.to_radians(), 207f64.to_radians(), 194f64.to_radians(), 205f64.to_radians()];
    /// Well-swept arms differ by this much.
    const SPAN_TOLERANCE: f64 = 6f64.to_radians();

    /// How much of its full span a joint's sweep has missed, if that is more than arms differ by.
    /// The joint's zero is then off by up to half of it.
    pub fn shortfall(joint: usize, span: f64) -> Option<f64> {
        Some(Self::FULL_SPANS.get(joint)? - span).filter(|&missed| missed > Self::SPAN_TOLERANCE)
    }

    pub fn jaw_angle(&self, opening: f64) -> f64 {
        self.jaw.min + opening * (self.jaw.max - self.jaw.min)
    }

    pub fn opening_at(&self, jaw_angle: f64) -> f64 {
        (jaw_angle - self.jaw.min) / (self.jaw.max - self.jaw.min)
    }
}
