//! A picture, with when and from where it was taken.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use glam::{DAffine3, dvec2};

use super::Camera;
use super::bearing_scale::with_bearings;
use crate::arm::Configuration;
use crate::config::Carrier;
use crate::drivers::camera::{Flips, Mount};
use crate::model::{Attachment, Code, Pose2, Refusal, Time};
use crate::vision::{Intrinsics, Picture};

const JPEG_QUALITY: u8 = 85;

#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    pub camera: String,
    pub picture: Arc<Picture>,
    /// When the camera delivered it.
    pub at: Time,
    pub took: Duration,
    /// The optical frame's pose at that time, in the arm's base frame or the car's, if it is known.
    pub pose: Option<DAffine3>,
    /// The car's pose by odometry at that time.
    pub odometry: Pose2,
    /// The arm at that time, if it answers.
    pub arm: Option<Configuration>,
    pub flips: Flips,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Photo {
    pub frame: Frame,
    pub path: Option<PathBuf>,
    /// A JPEG that is small enough for a model.
    pub shown: Arc<[u8]>,
}

impl Camera {
    pub(super) fn arm(&self) -> Option<Configuration> {
        self.shared.robot.arm.state.lock().as_ref().filter(|arm| arm.fault.is_none()).map(Configuration::from)
    }

    pub fn lens_for(&self, frame: &Frame) -> Option<Intrinsics> {
        self.lens?.scaled_to(frame.picture.width(), frame.picture.height()).ok()
    }

    /// The pixels of the copy that an agent is shown, for each pixel of the frame.
    pub(super) fn shown_scale(&self, frame: &Frame) -> f64 {
        (self.shared.shown_px as f64 / frame.picture.width().max(frame.picture.height()) as f64).min(1.0)
    }

    /// Whether a frame is the mirror image of an upright one: across, and from top to bottom.
    pub(super) fn mirrored(&self, frame: &Frame) -> [bool; 2] {
        let upright = Flips::upright(&self.config);
        [frame.flips.horizontal != upright.horizontal, frame.flips.vertical != upright.vertical]
    }

    /// The bearing at the middle of a column of the shown copy, to the left of the car's heading. `None` for a camera
    /// that is not the car's, or whose lens is unknown.
    fn bearings(&self, frame: &Frame) -> Option<impl Fn(i32) -> f64> {
        let (carrier, lens) = self.config.fixed_to.filter(|carrier| !carrier.is_arm()).zip(self.lens_for(frame))?;
        let head = self.shared.robot.base.state.lock().clone();
        let unplaced = || Mount { carrier, pose: DAffine3::IDENTITY }.optical(DAffine3::IDENTITY, head.pan, head.tilt);
        let (pose, scale, [is_mirrored, _]) =
            (frame.pose.unwrap_or_else(unplaced), self.shown_scale(frame), self.mirrored(frame));
        Some(move |column: i32| {
            let x = (f64::from(column) + 0.5) / scale;
            let pixel = dvec2(if is_mirrored { lens.width() as f64 - x } else { x } - 0.5, lens.centre().y);
            pose.transform_vector3(lens.ray(pixel)).truncate().to_angle()
        })
    }
}

impl Frame {
    pub(super) fn of(camera: &Camera, picture: Picture, flips: Flips, began: Time) -> Self {
        let shared = &camera.shared.robot;
        let (at, base) = (shared.clock.now(), shared.base.state.lock().clone());
        let arm = camera.arm();
        let tip = arm.map(|arm| camera.shared.model.tip_frame(&arm.joints));
        let mount = camera.mount.filter(|mount| mount.carrier != Carrier::Gripper || tip.is_some());
        let pose = mount.map(|mount| mount.optical(tip.unwrap_or_default(), base.pan, base.tilt));
        let (camera, picture) = (camera.name.clone(), Arc::new(picture));
        Self { camera, picture, at, took: at - began, pose, odometry: base.pose, arm, flips }
    }
}

impl Photo {
    pub fn attached(&self, view: &str) -> Attachment {
        Attachment { view: view.to_owned(), path: self.path.clone(), jpeg: self.shown.clone() }
    }

    pub(super) fn of(camera: &Camera, frame: Frame) -> Result<Self, Refusal> {
        let encode =
            |picture: &Picture| picture.to_jpeg(JPEG_QUALITY).map_err(|error| camera.failure(&error.to_string()));
        let scaled =
            camera.bearings(&frame).and_then(|it| with_bearings(&frame.picture, camera.shown_scale(&frame), it));
        let picture = scaled.as_ref().unwrap_or(&frame.picture);
        let jpeg = encode(picture)?;
        let date = camera.shared.robot.clock.wall();
        let path = camera.shared.image_store.as_ref().map(|store| store.lock().keep(&camera.name, date, &jpeg));
        let path = path.transpose().map_err(|error| {
            let next = "Tell the user to check the disk and the pictures folder.";
            Refusal::new(Code::Device, format!("The picture was taken, but cannot be saved: {error}. {next}"))
        })?;
        let shown = match picture.fitted(camera.shared.shown_px) {
            Cow::Borrowed(_) => jpeg,
            Cow::Owned(smaller) => encode(&smaller)?,
        };
        *camera.shown.lock() = Some(frame.clone());
        Ok(Self { frame, path, shown: shown.into() })
    }
}
