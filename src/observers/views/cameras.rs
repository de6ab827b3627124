//! The pictures that were taken for anyone, and where their camera was.

use super::body::TF;
use super::body::stamped;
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
    pub parent: Option<&'static str>,
}

impl ShownCamera {
    pub fn add_to(&self, views: &mut Views) {
        let name = self.name.clone();
        views.add(self.parent.map(|parent| Viewpoint { camera: name.clone(), parent, fresh: Fresh::default() }));
        views.add([Pictures::new(&self.name, move |robot| {
            let shot = robot.eyes().named(&name).ok()?.latest()?;
            Some((shot.at, move || shot.picture.to_jpeg(JPEG_QUALITY).ok()))
        })]);
    }
}

/// The optical frame, stamped as its picture is.
struct Viewpoint {
    camera: String,
    parent: &'static str,
    fresh: Fresh,
}

impl View for Viewpoint {
    /// The robot's frames have opened the topic.
    fn channels(&self) -> Vec<Channel> {
        Vec::new()
    }

    fn look(&mut self, robot: &Robot, _: &State, out: &mut Out) {
        if let Some(shot) = robot.eyes().named(&self.camera).ok().and_then(|eye| eye.latest())
            && let Some(pose) = shot.pose.filter(|_| self.fresh.is_new(shot.at))
        {
            let frame = format!("{}_optical_frame", self.camera);
            out.send_as_of(shot.at, &TF, |stamp| TfMessage {
                transforms: vec![stamped(stamp, self.parent, &frame, pose)],
            });
        }
    }
}
