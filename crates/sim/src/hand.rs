//! A person's hand at the simulated desk: it moves things, and rehearses a calibration.

use reins_model::{Joints, Point};
use serde::{Deserialize, Serialize};

use super::Simulator;
use super::desk::Desk;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gesture {
    /// Holds the arm where its joints read so many degrees with a good calibration, or at their end stops.
    Pose {
        joints_deg: [f64; 5],
        opening: f64,
    },
    /// Holds the end of the fixed finger on a point of the table.
    Touch {
        at_m: [f64; 2],
        tilt_deg: f64,
    },
    LaySheet,
    /// Lets go of the arm. The sheet stays, as it does on a real desk.
    LetGo,
}

impl Simulator {
    /// Sets a thing down at x and y, on top of whatever is there. Returns false if there is no such thing or place.
    pub fn put(&self, name: &str, x: f64, y: f64) -> bool {
        let place = self.physics().arm_frame().inverse().transform_point3(Point::new(x, y, 0.0));
        let put = |desk: &mut Desk| {
            let mut thing = desk.take(name)?;
            thing.object.centre = place;
            desk.set_down(thing);
            Some(())
        };
        x.is_finite() && y.is_finite() && self.physics().handle(|physics| put(&mut physics.arm.desk)).is_some()
    }

    /// Takes a thing out of the world. Returns false if there is no such thing.
    pub fn take_away(&self, name: &str) -> bool {
        self.physics().handle(|physics| physics.arm.desk.take(name)).is_some()
    }

    pub fn make_gesture(&self, gesture: Gesture) {
        self.physics().handle(|physics| match gesture {
            Gesture::Pose { joints_deg, opening } => physics.arm.place(&Joints::from_degrees(&joints_deg), opening),
            Gesture::Touch { at_m: [x, y], tilt_deg } => {
                let joints = physics.arm.model.touching(Point::new(x, y, physics.arm.table_z), tilt_deg.to_radians());
                joints.inspect(|joints| physics.arm.place(joints, 0.0));
            }
            Gesture::LaySheet => physics.has_sheet = true,
            Gesture::LetGo => physics.arm.in_hand = false,
        });
    }
}
