//! The simulator's cameras, and markers as the robot places them.

use reins::model::Code;
use reins::robot::{Frame, MarkerDetections};
use reins::vision::{STILL_BELOW, change};
use serde_json::json;

use crate::rig::{Rig, assert_near};

impl Rig {
    pub fn frame(&mut self, camera: &str) -> Frame {
        self.wait(self.robot.cameras().named(camera).unwrap().frame()).unwrap()
    }

    pub fn detections(&mut self, camera: &str) -> MarkerDetections {
        self.wait(self.robot.cameras().named(camera).unwrap().markers()).unwrap()
    }
}

#[test]
fn the_table_camera_places_a_block_in_the_arms_frame() {
    let mut rig = Rig::with(&[], "blocks: [{id: 7, x_m: 0.24, y_m: -0.09, yaw_deg: 25}]");
    let [marker] = rig.detections("table").markers[..] else { panic!("not one marker") };
    assert_eq!(marker.id, 7);
    assert!(marker.pose.translation.distance([0.24, -0.09, 0.03].into()) < 0.003, "{marker:?}");
    assert_near(marker.yaw().to_degrees(), 25.0, 1.0);
}

#[test]
fn the_head_camera_places_a_wall_marker_in_the_cars_frame_wherever_the_head_looks() {
    let world =
        "{car: {x_m: 0.85, y_m: 0.5, yaw_deg: 90}, markers: [{id: 3, x_m: 1.65, y_m: 1.3, z_m: 0.3, yaw_deg: 180}]}";
    let mut rig = Rig::with(&[], world).granted();
    assert_eq!(rig.detections("head").markers, []);
    rig.ok("head", json!({"pan": 45, "tilt": 15}));
    let [marker] = rig.detections("head").markers[..] else { panic!("not one marker") };
    assert!(marker.pose.translation.distance([0.8, -0.8, 0.3].into()) < 0.02, "{marker:?}");
    assert_near(marker.yaw().to_degrees(), 90.0, 2.0);
}

#[test]
fn a_short_drive_shows_in_the_picture_and_standing_still_does_not() {
    let mut rig = Rig::ready();
    let [first, second] = [(); 2].map(|()| rig.frame("head").picture);
    assert!(first != second && change(&first, &second) < STILL_BELOW);
    rig.ok("drive", json!({"speed": 1, "seconds": 0.3}));
    assert!(change(&first, &rig.frame("head").picture) > STILL_BELOW);
}

#[test]
fn the_same_world_gives_the_same_pictures() {
    assert_eq!(Rig::new().frame("table"), Rig::new().frame("table"));
}

#[test]
fn an_unplugged_camera_is_named_and_works_again_when_it_is_back() {
    let mut rig = Rig::with(&[], "faults: [{until_s: 1, cameras_gone: true}]");
    let refusal = rig.wait(rig.robot.cameras().named("head").unwrap().frame()).unwrap_err();
    assert_eq!(refusal.code, Code::Device);
    assert!(refusal.message.starts_with("The camera head gave no picture: its cable is unplugged."), "{refusal}");
    rig.pass(1000);
    assert_eq!(rig.frame("head").picture.width(), 640);
}
