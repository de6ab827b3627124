//! The robot's URDFs and its TF tree, so that rviz needs no `robot_state_publisher`.

use super::description::{Description, TF, stamped};
use super::out::Fresh;
use super::readings::{answering_arm, answering_base};
use super::{Layout, Out, View, arm_body};
use crate::bag::messages::{Text, TfMessage};
use crate::bag::{Channel, Outlet};
use crate::model::State;
use crate::robot::Robot;

const TF_STATIC: Outlet<TfMessage> = Outlet::latched("tf_static");

pub struct Frames {
    layout: Layout,
    arm: Fresh,
}

impl Frames {
    /// The view, or `None` when every device has a ROS stack of its own.
    pub fn new(layout: &Layout) -> Option<Self> {
        (layout.arm.is_some() || layout.car.is_some()).then(|| Self { layout: layout.clone(), arm: Fresh::default() })
    }

    /// The bodies, each with the topic of its URDF.
    fn bodies(&self) -> impl Iterator<Item = (Outlet<Text>, &Description)> {
        let bodies = [self.layout.arm.as_ref(), self.layout.car.as_ref().map(|car| &car.body)];
        self.layout
            .description_topics
            .into_iter()
            .zip(bodies)
            .filter_map(|(topic, body)| Some((Outlet::latched(topic), body?)))
    }
}

impl View for Frames {
    fn channels(&self) -> Vec<Channel> {
        self.bodies().map(|(description, _)| description.channel()).chain([TF.channel(), TF_STATIC.channel()]).collect()
    }

    fn begin(&mut self, _: &Robot, out: &mut Out) {
        for (description, body) in self.bodies() {
            out.send(&description, |_| Text { data: body.urdf() });
        }
        out.send(&TF_STATIC, |stamp| {
            let arm = self.layout.arm_place.zip(self.layout.arm_frame.as_ref());
            let arm = arm.map(|((parent, place), frame)| stamped(stamp, parent, frame, place));
            let fixed = self.bodies().flat_map(|(_, body)| body.fixed_transforms(stamp));
            TfMessage { transforms: fixed.chain(arm).collect() }
        });
    }

    fn look(&mut self, _: &Robot, state: &State, out: &mut Out) {
        if let (Some(body), Some(arm)) = (&self.layout.arm, answering_arm(state))
            && self.arm.is_new(arm.measured_at)
        {
            let transforms = |stamp| TfMessage { transforms: body.moving_transforms(stamp, &arm_body::angles(arm)) };
            out.send_as_of(arm.measured_at, &TF, transforms);
        }
        if let (Some(car), Some(base)) = (&self.layout.car, answering_base(state)) {
            out.send(&TF, |stamp| TfMessage { transforms: car.transforms(stamp, base) });
        }
    }
}
