//! What an agent means by a pixel of the picture that it was shown last.

use glam::{DVec2, dvec2};

use super::{Camera, Frame};
use crate::base::arc_length;
use crate::model::{Code, Range, Refusal};
use crate::rules::{all_pass, check_range};
use crate::vision::Viewpoint;

/// A picture from a spot this near, in metres, is from where the car stands.
const SAME_SPOT: f64 = 0.01;
/// The furthest spot that can be pointed at, as a multiple of the camera's height. A degree of tilt moves it by half.
const MAX_RANGE: f64 = 28.0;

impl Camera {
    /// Takes a pixel of the picture that an agent was shown last, or else of `fresh`. Gives the view from which that
    /// picture was taken, and the pixel in it.
    pub fn pointed_at(&self, pixel: DVec2, fresh: &Frame) -> Result<(Viewpoint, DVec2), Refusal> {
        let frame = self.shown.lock().clone().unwrap_or_else(|| fresh.clone());
        if self.shared.robot.mounted_arm.is_some() {
            self.check_from_here(&frame, "find_objects")?;
        }
        Ok((self.view_of(&frame).ok_or_else(|| self.not_over_table())?, self.in_frame(&frame, pixel)?))
    }

    /// The spot of floor, in the car's frame, at a pixel of the picture that an agent was shown last.
    pub fn floor_at(&self, pixel: DVec2) -> Result<DVec2, Refusal> {
        let frame = self.shown.lock().clone().ok_or_else(|| {
            Refusal::new(
                Code::NotFound,
                "There is no single last picture to point in. Call perceive, and point in that.",
            )
        })?;
        self.check_from_here(&frame, "perceive")?;
        let (lens, camera) = self.lens_for(&frame).zip(frame.pose).ok_or_else(|| self.not_calibrated())?;
        let (way, from) = (camera.transform_vector3(lens.ray(self.in_frame(&frame, pixel)?)), camera.translation);
        if way.truncate().length() > -way.z * MAX_RANGE {
            let message = format!(
                "That pixel shows no floor within {:.0} m of the car. Point lower in the picture, at the floor itself.",
                MAX_RANGE * from.z
            );
            return Err(Refusal::new(Code::NotFound, message));
        }
        Ok((from - way * from.z / way.z).truncate())
    }

    /// Makes a pixel mean nothing, after an answer whose several pictures it could be in.
    pub fn forget_shown(&self) {
        *self.shown.lock() = None;
    }

    pub fn not_calibrated(&self) -> Refusal {
        let message = format!(
            "The camera {} has not been calibrated, so it cannot tell where things are. Tell the user.",
            self.name
        );
        Refusal::new(Code::NotFound, message)
    }

    fn check_from_here(&self, frame: &Frame, tool: &str) -> Result<(), Refusal> {
        if arc_length(frame.odometry, self.shared.robot.car_pose()) <= SAME_SPOT {
            return Ok(());
        }
        let message = format!("The car has moved since the last picture. Call {tool}, and point in the new one.");
        Err(Refusal::new(Code::NotFound, message))
    }

    /// Where a pixel of the shown copy lies in the upright frame.
    fn in_frame(&self, frame: &Frame, pixel: DVec2) -> Result<DVec2, Refusal> {
        let (size, scale) =
            (dvec2(frame.picture.width() as f64, frame.picture.height() as f64), self.shown_scale(frame));
        let axes = [("pixel_x", 0, "from the left of the picture"), ("pixel_y", 1, "from its top")];
        all_pass(axes.map(|(name, axis, meaning)| {
            check_range(name, pixel[axis], Range::new(0.0, (size[axis] * scale).round()), meaning)
        }))?;
        Ok(DVec2::select(self.mirrored(frame).into(), size - pixel / scale, pixel / scale) - 0.5)
    }
}
