//! The markers in a picture, and where they are on the robot.

use glam::{DAffine3, DVec2};

use super::{Camera, Frame};
use crate::config::Carrier;
use crate::desk::{View, has_moved};
use crate::model::{Code, Refusal};
use crate::vision::{Intrinsics, Known, MarkerPose, detect, marker_pose};

/// The longest side to search, in pixels. A larger picture is scaled down first, which bounds the time and the memory.
const MAX_SIDE: usize = 2000;
/// A marker counts as lying flat, or as hanging upright, unless that fits its corners worse by this many pixels.
const SLACK_PX: f64 = 0.6;

#[derive(Clone, Debug, PartialEq)]
pub struct MarkerDetections {
    pub frame: Frame,
    pub carrier: Carrier,
    /// The markers, sorted by id. An id that is in view twice is listed twice.
    pub markers: Vec<SeenMarker>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SeenMarker {
    pub id: u16,
    pub size: f64,
    /// Its pose in the arm's base frame or the car's. Its x is to its right, y to its top and z out of its face.
    pub pose: DAffine3,
    /// Whether it may be tilted the other way. Its position is good all the same.
    pub ambiguous: bool,
}

impl SeenMarker {
    /// Whether it faces up, to within 30 degrees.
    pub fn faces_up(&self) -> bool {
        self.pose.z_axis.z > 30f64.to_radians().cos()
    }

    /// Counter-clockwise from x: where its top points if it lies face up, and otherwise where it faces.
    pub fn yaw(&self) -> f64 {
        let direction = if self.faces_up() { self.pose.y_axis } else { self.pose.z_axis };
        direction.y.atan2(direction.x)
    }
}

impl MarkerDetections {
    /// The ids in words, such as "markers 1, 4".
    pub fn in_words(&self) -> String {
        let ids: Vec<String> = self.markers.iter().map(|marker| marker.id.to_string()).collect();
        match &ids[..] {
            [] => "no marker".to_owned(),
            [id] => format!("marker {id}"),
            _ => format!("markers {}", ids.join(", ")),
        }
    }

    pub(super) fn of(camera: &Camera, frame: Frame) -> Result<Self, Refusal> {
        let cannot = |cause: &str| {
            let message = format!("The camera {} cannot place markers: {cause}. Tell the user.", camera.name);
            Refusal::new(Code::Device, message)
        };
        let (lens, mount) = camera.lens.zip(camera.mount).ok_or_else(|| cannot("it has not been calibrated"))?;
        let pose = frame.pose.ok_or_else(|| cannot("the arm that carries it does not answer"))?;
        let picture = frame.picture.fitted(MAX_SIDE);
        let lens =
            [&*frame.picture, &*picture].iter().try_fold(lens, |lens, it| lens.scaled_to(it.width(), it.height()));
        let lens = lens.map_err(|error| cannot(&error.to_string()))?;
        if let Some((landmarks, origin)) = camera.landmarks.get()
            && has_moved(landmarks, &picture, &lens, pose, *origin) == View::Moved
        {
            return Err(cannot("it has been moved since the desk was measured, which must be done again"));
        }
        let likely = match mount.carrier.is_arm() {
            true => [Known::flat(pose), Known::upright(pose)],
            false => [Known::upright(pose), Known::flat(pose)],
        };
        let markers = detect(&picture, camera.shared.dictionary).into_iter().filter_map(|found| {
            let size = camera.shared.markers.size(found.id, mount.carrier);
            let MarkerPose { best, rival } = likeliest(&lens, &found.corners, size, likely)?;
            Some(SeenMarker { id: found.id, size, pose: pose * best.pose, ambiguous: rival.is_some() })
        });
        Ok(Self { markers: markers.collect(), carrier: mount.carrier, frame: frame.clone() })
    }
}

/// A marker's pose. Four corners say little about a small one's tilt, so the first likely attitude that fits wins.
fn likeliest(lens: &Intrinsics, corners: &[DVec2; 4], size: f64, likely: [Known; 2]) -> Option<MarkerPose> {
    let free = marker_pose(lens, corners, size, Known::Nothing)?;
    let mut fits = likely.into_iter().filter_map(|known| marker_pose(lens, corners, size, known));
    Some(fits.find(|fit| fit.best.error <= free.best.error + SLACK_PX).unwrap_or(free))
}
