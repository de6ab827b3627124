//! The geometry of a car that steers with its front wheels.

use crate::model::{Pose2, Range};

/// The PiCar-X's outline, in metres: ahead of the front axle, behind the rear one, and to each side.
pub const FRONT_OVERHANG: f64 = 0.055;
pub const REAR_OVERHANG: f64 = 0.04;
pub const HALF_WIDTH: f64 = 0.07;
/// The ultrasonic beam reaches this many degrees to each side.
pub const HALF_BEAM: i32 = 15;
pub const ECHO_RANGE: Range = Range::new(0.02, 4.0);

/// Where the middle of the rear axle is after `distance` (negative in reverse) at one steering angle.
pub fn advance(pose: Pose2, distance: f64, steering: f64, wheelbase: f64) -> Pose2 {
    let turn = distance * steering.tan() / wheelbase;
    let half = turn / 2.0;
    let chord = if half.abs() < 1e-9 { distance } else { distance * half.sin() / half };
    let (sin, cos) = (pose.yaw + half).sin_cos();
    Pose2 { x: pose.x + chord * cos, y: pose.y + chord * sin, yaw: wrapped(pose.yaw + turn) }
}

/// The length of the arc that joins two poses, less than half a turn apart.
pub fn arc_length(from: Pose2, to: Pose2) -> f64 {
    let (chord, half) = ((to.x - from.x).hypot(to.y - from.y), wrapped(to.yaw - from.yaw) / 2.0);
    if half.abs() < 1e-9 { chord } else { chord * half / half.sin() }
}

/// The steering angle that turns the car at `yaw_rate`. `speed` must not be zero.
pub fn steering_for(speed: f64, yaw_rate: f64, wheelbase: f64) -> f64 {
    (yaw_rate * wheelbase / speed).atan()
}

/// The same direction, between -π and π.
pub fn wrapped(angle: f64) -> f64 {
    angle.sin().atan2(angle.cos())
}

#[cfg(test)]
mod tests {
    use std::f64::consts::{FRAC_PI_2, FRAC_PI_4};

    use super::*;

    #[test]
    fn a_quarter_circle_to_the_left_ends_one_radius_ahead_and_aside() {
        let end = advance(Pose2::default(), 0.1 * FRAC_PI_2, FRAC_PI_4, 0.1);
        assert!((end.x - 0.1).abs() < 1e-12 && (end.y - 0.1).abs() < 1e-12 && (end.yaw - FRAC_PI_2).abs() < 1e-12);
    }

    #[test]
    fn reversing_retraces_an_arc() {
        let end = advance(advance(Pose2::default(), 0.3, 0.4, 0.1), -0.3, 0.4, 0.1);
        assert!(end.x.abs() < 1e-12 && end.y.abs() < 1e-12 && end.yaw.abs() < 1e-12);
    }

    #[test]
    fn reversing_flips_the_steering_for_a_yaw_rate() {
        assert_eq!(steering_for(0.1, 1.0, 0.1), FRAC_PI_4);
        assert_eq!(steering_for(-0.1, 1.0, 0.1), -FRAC_PI_4);
    }
}
