//! Where a marker is, from its four corners.

mod refine;
#[cfg(test)]
mod tests;

use glam::{DAffine3, DMat2, DMat3, DQuat, DVec2, DVec3, dvec2, dvec3};

use self::refine::Freedom;
use super::Intrinsics;
use super::aruco::Quad;

/// Two fits whose rotations differ by less than this many radians are the same one.
const SAME_TURN: f64 = 0.03;
/// A fit is ruled out when its error exceeds the best one's by this factor, and by this many pixels.
const CLEARLY_WORSE: (f64, f64) = (2.0, 0.15);

/// What is known of a marker beforehand, in the optical frame. Directions are unit vectors.
///
/// Four corners say little about the tilt of a small marker, so whatever is known makes the pose much better.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Known {
    /// The corners alone decide the pose.
    Nothing,
    /// The direction in which it faces.
    Facing(DVec3),
    /// The direction of its top edge from its middle.
    Up(DVec3),
    /// The plane that it lies in. Its distance then owes nothing to its size in the picture.
    Plane { facing: DVec3, point: DVec3 },
}

/// The usual cases. `camera` is the optical frame's pose in a frame whose z is up.
impl Known {
    /// Face up, as on top of a block.
    pub fn flat(camera: DAffine3) -> Self {
        Self::Facing(camera.inverse().transform_vector3(DVec3::Z))
    }

    /// Face up, at the height `z`.
    pub fn flat_at(camera: DAffine3, z: f64) -> Self {
        let world = camera.inverse();
        Self::Plane { facing: world.transform_vector3(DVec3::Z), point: world.transform_point3(DVec3::Z * z) }
    }

    /// The right way up on a wall.
    pub fn upright(camera: DAffine3) -> Self {
        Self::Up(camera.inverse().transform_vector3(DVec3::Z))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fit {
    /// Takes points of the marker's frame into the optical frame.
    pub pose: DAffine3,
    /// How far the corners are from where this pose puts them: the root mean square, in pixels.
    pub error: f64,
}

impl Fit {
    /// The pose of the camera's optical frame, in the frame in which the marker has the pose `marker`.
    pub fn camera(&self, marker: DAffine3) -> DAffine3 {
        marker * self.pose.inverse()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MarkerPose {
    pub best: Fit,
    /// The pose that is tilted the other way, which looks much the same, unless the corners rule it out.
    pub rival: Option<Fit>,
}

/// A marker's corners in its own frame, in the order of a detection's corners.
pub fn marker_corners(size: f64) -> [DVec3; 4] {
    [(-1.0, 1.0), (1.0, 1.0), (1.0, -1.0), (-1.0, -1.0)].map(|(x, y)| dvec3(x, y, 0.0) * size / 2.0)
}

/// The pose of a marker `size` metres wide. None if no square that faces the camera as `known` has such corners.
///
/// Knowledge that is wrong may show as a large `error`, but a small marker can hide it.
pub fn marker_pose(lens: &Intrinsics, corners: &[DVec2; 4], size: f64, known: Known) -> Option<MarkerPose> {
    if !(size > 0.0 && Quad(*corners).is_convex()) {
        return None;
    }
    let fit = |guess| {
        let (start, freedoms) = constrain(guess, known);
        let fit = refine::fit(lens, corners, size, start, &freedoms)?;
        (fit.pose.z_axis.dot(fit.pose.translation) < 0.0).then_some(fit)
    };
    let mut fits: Vec<Fit> =
        first_guesses(corners.map(|corner| lens.ray(corner)), size).into_iter().filter_map(fit).collect();
    fits.sort_by(|a, b| a.error.total_cmp(&b.error));
    let best = *fits.first()?;
    let turn = |fit: &Fit| DQuat::from_mat3(&fit.pose.matrix3);
    let rival = fits.get(1).copied().filter(|rival| {
        let ruled_out = rival.error > (best.error * CLEARLY_WORSE.0).max(best.error + CLEARLY_WORSE.1);
        !ruled_out && turn(rival).angle_between(turn(&best)) > SAME_TURN
    });
    Some(MarkerPose { best, rival })
}

/// The two poses that match how the square is stretched about its middle (Collins and Bartoli's IPPE).
fn first_guesses(rays: [DVec3; 4], size: f64) -> [(DQuat, DVec3); 2] {
    let sight = (Quad(rays.map(DVec3::truncate)).homography() * dvec3(0.5, 0.5, 1.0)).normalize();
    let to_sight = DQuat::from_rotation_arc(DVec3::Z, sight);
    // Seen along that line, the stretch is the top left of the rotation matrix, divided by the distance.
    let head_on = Quad(rays.map(|ray| to_sight.inverse() * ray).map(|ray| ray.truncate() / ray.z)).homography();
    let scale = (head_on * dvec3(0.5, 0.5, 1.0)).z * size;
    let stretch = DMat2::from_cols(head_on.x_axis.truncate() / scale, -head_on.y_axis.truncate() / scale);
    let gram = stretch.transpose() * stretch;
    let (xx, xy, yy) = (gram.x_axis.x, gram.x_axis.y, gram.y_axis.y);
    let largest = (xx + yy + (xx - yy).hypot(2.0 * xy)) / 2.0;
    let distance = largest.sqrt().recip();
    let missing = |squared: f64| (1.0 - squared / largest).max(0.0).sqrt();
    let depths = dvec2(missing(xx), missing(yy).copysign(-xy));
    [depths, -depths].map(|depths| {
        let (x, y) = ((stretch.x_axis * distance).extend(depths.x), (stretch.y_axis * distance).extend(depths.y));
        (to_sight * DQuat::from_mat3(&DMat3::from_cols(x, y, x.cross(y))).normalize(), sight * distance)
    })
}

/// The pose nearest to a guess that agrees with what is known, and the ways in which it may still move.
fn constrain((turn, place): (DQuat, DVec3), known: Known) -> ((DQuat, DVec3), Vec<Freedom>) {
    let aligned = |axis: DVec3, with: DVec3| DQuat::from_rotation_arc(turn * axis, with) * turn;
    let about = |axis: DVec3| [&[Freedom::Turn(axis)][..], &DVec3::AXES.map(Freedom::Shift)].concat();
    match known {
        Known::Nothing => ((turn, place), [DVec3::AXES.map(Freedom::Turn), DVec3::AXES.map(Freedom::Shift)].concat()),
        Known::Facing(facing) => ((aligned(DVec3::Z, facing), place), about(facing)),
        Known::Up(up) => ((aligned(DVec3::Y, up), place), about(up)),
        Known::Plane { facing, point } => {
            let (u, v) = facing.any_orthonormal_pair();
            let on_plane = place * point.dot(facing) / place.dot(facing);
            ((aligned(DVec3::Z, facing), on_plane), vec![Freedom::Turn(facing), Freedom::Shift(u), Freedom::Shift(v)])
        }
    }
}
