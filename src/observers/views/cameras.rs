//! The pictures that were taken for anyone, and where their camera was.

use super::description::{TF, stamped};
use super::{Fresh, Out, Pictures, View, Views};
use crate::bag::Channel;
use crate::bag::messages::TfMessage;
use crate::model::State;
use crate::robot::Robot;

const JPEG_QUALITY: u8 = 85;

#[derive(Clone)]
pub struct ShownCamera {
    pub name: String,
    /// The frame in which its pose is known, if reins publishes that frame.
    pub parent: Option<String>,
}

impl ShownCamera {
    pub fn add_to(&self, views: &mut Views) {
        let name = self.name.clone();
        views.add(self.parent.clone().map(|parent| Viewpoint {
            camera: name.clone(),
            parent,
            fresh: Fresh::default(),
        }));
        views.add([Pictures::new(&self.name, move |robot| {
            let frame = robot.cameras().named(&name).ok()?.latest()?;
            Some((frame.at, move || frame.picture.to_jpeg(JPEG_QUALITY).ok()))
        })]);
    }
}

/// Publishes a camera's optical frame, stamped as its picture is.
struct Viewpoint {
    camera: String,
    parent: String,
    fresh: Fresh,
}

impl View for Viewpoint {
    /// None, since the robot's frames have opened the topic.
    fn channels(&self) -> Vec<Channel> {
        Vec::new()
    }

    fn look(&mut self, robot: &Robot, _: &State, out: &mut Out) {
        if let Some(frame) = robot.cameras().named(&self.camera).ok().and_then(|camera| camera.latest())
            && let Some(pose) = frame.pose.filter(|_| self.fresh.is_new(frame.at))
        {
            let child = format!("{}_optical_frame", self.camera);
            out.send_as_of(frame.at, &TF, |stamp| TfMessage {
                transforms: vec![stamped(stamp, &self.parent, &child, pose)],
            });
        }
    }
}
