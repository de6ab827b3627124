//! The fields of an answer that describe the arm and objects, in the tools' units.

use serde_json::{Value, json};

use super::{ArmLimits, ArmState, Joints, Object, Point, TipPose, rounded};

pub fn point_fields(point: Point) -> Value {
    json!({"x": rounded(point.x, 4), "y": rounded(point.y, 4), "z": rounded(point.z, 4)})
}

impl ArmLimits {
    pub fn joints_deg(&self, joints: &Joints, decimals: i32) -> Value {
        let named = self.joints.iter().zip(joints.iter());
        named.map(|(joint, angle)| (joint.name.clone(), rounded(angle.to_degrees(), decimals))).collect()
    }

    pub fn add_pose(&self, fields: &mut Value, joints: &Joints, opening: f64) {
        fields["joints_deg"] = self.joints_deg(joints, 2);
        if self.model.has_shape() {
            fields["tip_m"] = point_fields(self.model.tip(joints));
        }
        if let Some(TipPose { tilt, roll, .. }) = self.model.tip_pose(joints) {
            fields["tilt_deg"] = rounded(tilt.to_degrees(), 1).into();
            fields["roll_deg"] = rounded(roll.to_degrees(), 1).into();
        }
        if self.build.gripper {
            fields["gripper_percent"] = rounded(opening * 100.0, 1).into();
        }
    }

    pub fn add_state(&self, fields: &mut Value, state: &ArmState) {
        self.add_pose(fields, &state.joints, state.opening);
        fields["holding_something"] = state.holding.into();
        fields["torque"] = self.build.torque_switch.then_some(state.torque).into();
    }
}

impl Object {
    /// Describes it as an entry of an answer's `objects`. `among` are the things that it may stand on.
    pub fn fields(&self, among: &[Self]) -> Value {
        json!({
            "name": self.name,
            "colour": Some(self.colour).filter(|colour| !colour.is_empty()),
            "marker": self.marker,
            "shape": self.shape,
            "position_m": point_fields(self.centre),
            "size_m": point_fields(self.size),
            "yaw_deg": rounded(self.yaw.to_degrees(), 1),
            "on": self.support(among),
            "confidence": rounded(self.confidence, 2),
            "height_error_m": rounded(self.height_error, 4),
        })
    }
}
