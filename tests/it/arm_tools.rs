//! The arm's tools, judged by the simulator.

use serde_json::json;

use crate::rig::{Rig, assert_near};

#[test]
fn move_to_pose_ends_at_the_worked_angles() {
    let mut rig = Rig::ready();
    let answer = rig.ok("move_to_pose", json!({"x": 0.2, "y": 0.1, "z": 0.05}));
    for (joint, degrees) in [("shoulder_pan", -31.8), ("shoulder_lift", 2.8), ("elbow_flex", 7.3), ("wrist_flex", 79.9)]
    {
        assert_near(rig.joint(joint), degrees, 0.15);
        assert_near(answer["joints_deg"][joint].as_f64().unwrap(), degrees, 0.15);
    }
    assert_near(answer["tip_m"]["y"].as_f64().unwrap(), 0.1, 0.001);
}
