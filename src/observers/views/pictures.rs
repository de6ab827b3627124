//! A camera's pictures, each shown once.

use super::{Fresh, Out, View};
use crate::bag::messages::{CompressedImage, Header};
use crate::bag::{Channel, Outlet};
use crate::model::{State, Time};
use crate::robot::Robot;

/// Publishes on `<camera>/image/compressed`, in the frame `<camera>_optical_frame`.
pub struct Pictures<Latest> {
    outlet: Outlet<CompressedImage>,
    frame: String,
    latest: Latest,
    fresh: Fresh,
}

impl<Latest> Pictures<Latest> {
    /// Shows a camera. `latest` says when its last picture was taken, and how to make a JPEG of it. That
    /// is done only for a new picture that somebody would get.
    pub fn new<Jpeg>(camera: &str, latest: Latest) -> Self
    where
        Latest: Fn(&Robot) -> Option<(Time, Jpeg)>,
    {
        let outlet = Outlet::named(format!("{camera}/image/compressed"), 1);
        Self { outlet, frame: format!("{camera}_optical_frame"), latest, fresh: Fresh::default() }
    }
}

impl<Latest, Jpeg> View for Pictures<Latest>
where
    Latest: Fn(&Robot) -> Option<(Time, Jpeg)> + Send,
    Jpeg: FnOnce() -> Option<Vec<u8>>,
{
    fn channels(&self) -> Vec<Channel> {
        vec![self.outlet.channel()]
    }

    fn look(&mut self, robot: &Robot, _: &State, out: &mut Out) {
        if let Some((taken, jpeg)) = (self.latest)(robot)
            && self.fresh.is_new(taken)
            && out.is_wanted(&self.outlet.channel())
            && let Some(data) = jpeg()
        {
            let image =
                |stamp| CompressedImage { header: Header::new(stamp, &self.frame), format: "jpeg".into(), data };
            out.send_as_of(taken, &self.outlet, image);
        }
    }
}
