//! A person's hand at the simulated desk, for rehearsing a calibration.

use reins_model::{Joints, Point};
use serde::{Deserialize, Serialize};

use super::Simulator;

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
    /// Lets go of the arm, and takes the sheet away.
    Leave,
}

impl Simulator {
    pub fn make_gesture(&self, gesture: Gesture) {
        self.scene().handle(|scene| match gesture {
            Gesture::Pose { joints_deg, opening } => scene.arm.place(&Joints::from_degrees(&joints_deg), opening),
            Gesture::Touch { at_m: [x, y], tilt_deg } => {
                let joints = scene.arm.model.touching(Point::new(x, y, scene.arm.table_z), tilt_deg.to_radians());
                joints.inspect(|joints| scene.arm.place(joints, 0.0));
            }
            Gesture::LaySheet => scene.has_sheet = true,
            Gesture::Leave => (scene.has_sheet, scene.arm.in_hand) = (false, false),
        });
    }
}
