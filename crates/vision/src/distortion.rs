//! How a lens bends rays, in OpenCV's two models. Points are in the plane z = 1 of the optical frame.

use glam::{DMat2, DMat3, DVec2, dvec2, dvec3};

/// The widest angle from the axis, in radians. A fisheye may see wider, but the plane z = 1 cannot hold it.
const MAX_ANGLE: f64 = 89f64.to_radians();

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Distortion {
    /// k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4, τx, τy. ROS's `plumb_bob` is the first five, and
    /// `rational_polynomial` the first eight.
    Standard([f64; 14]),
    /// k1 to k4, which ROS calls `equidistant`.
    Fisheye([f64; 4]),
}

impl Distortion {
    pub const NONE: Self = Self::Standard([0.0; 14]);

    /// The standard model. Coefficients that are not given are zero.
    pub fn standard(given: &[f64]) -> Self {
        Self::Standard(std::array::from_fn(|index| given.get(index).copied().unwrap_or(0.0)))
    }

    pub fn coefficients(&self) -> &[f64] {
        match self {
            Self::Standard(all) => all,
            Self::Fisheye(all) => all,
        }
    }

    pub fn distort(&self, ideal: DVec2) -> DVec2 {
        match *self {
            Self::Fisheye(k) => ideal.normalize_or_zero() * fisheye_radius(k, ideal.length().atan()),
            Self::Standard([k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4, tilt_x, tilt_y]) => {
                let (DVec2 { x, y }, r2) = (ideal, ideal.length_squared());
                let radial = (1.0 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1.0 + r2 * (k4 + r2 * (k5 + r2 * k6)));
                let bent = dvec2(
                    x * radial + 2.0 * p1 * x * y + p2 * (r2 + 2.0 * x * x) + r2 * (s1 + r2 * s2),
                    y * radial + p1 * (r2 + 2.0 * y * y) + 2.0 * p2 * x * y + r2 * (s3 + r2 * s4),
                );
                if (tilt_x, tilt_y) == (0.0, 0.0) { bent } else { on_tilted_sensor(bent, tilt_x, tilt_y) }
            }
        }
    }

    /// The inverse of [`Self::distort`]. A calibration may fold over beyond the area that it was fitted to, and for a
    /// point out there this gives the fold.
    pub fn undistort(&self, seen: DVec2) -> DVec2 {
        match *self {
            Self::NONE => seen,
            Self::Standard(_) => solve(|ideal| self.distort(ideal), seen),
            Self::Fisheye(k) => {
                let angles = solve(|angles| angles.normalize_or_zero() * fisheye_radius(k, angles.length()), seen);
                angles.normalize_or_zero() * angles.length().min(MAX_ANGLE).tan()
            }
        }
    }
}

fn fisheye_radius([k1, k2, k3, k4]: [f64; 4], angle: f64) -> f64 {
    let a2 = angle * angle;
    angle * (1.0 + a2 * (k1 + a2 * (k2 + a2 * (k3 + a2 * k4))))
}

fn on_tilted_sensor(point: DVec2, tilt_x: f64, tilt_y: f64) -> DVec2 {
    let turn = DMat3::from_rotation_y(-tilt_y) * DMat3::from_rotation_x(-tilt_x);
    let (turned, axis) = (turn * dvec3(point.x, point.y, 1.0), turn.z_axis);
    turned.truncate() * axis.z / turned.z - axis.truncate()
}

/// The point that `bend` takes to `seen`, by Newton's method from the middle. No step crosses a fold or misses by more.
fn solve(bend: impl Fn(DVec2) -> DVec2, seen: DVec2) -> DVec2 {
    const NUDGE: f64 = 1e-7;
    let jacobian_at = |at: DVec2, bent: DVec2| {
        DMat2::from_cols((bend(at + DVec2::X * NUDGE) - bent) / NUDGE, (bend(at + DVec2::Y * NUDGE) - bent) / NUDGE)
    };
    let (mut at, mut error, mut step) = (DVec2::ZERO, seen.length(), seen);
    for _ in 0..40 {
        let (next, bent) = (at + step, bend(at + step));
        if bent.distance(seen) < 1e-10 {
            return next;
        }
        let jacobian = jacobian_at(next, bent);
        if bent.distance(seen) < error && jacobian.determinant() > 0.0 && bent.dot(next) > 0.0 {
            (at, error, step) = (next, bent.distance(seen), jacobian.inverse() * (seen - bent));
        } else {
            step /= 2.0;
        }
    }
    at
}
