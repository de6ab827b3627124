//! What reins shows, heard on a virtual clock. `tests/outside` has the judges of its bytes.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use reins::bag::decode;
use reins::bag::messages::{
    Byte, Command, CompressedImage, DiagnosticArray, JointState, Marker, MarkerArray, SafetyState, SceneObjects,
    TfMessage,
};
use reins::config::{Config, Override};
use reins::model::{Clock, Point, Time};
use reins::observers::views::{Layout, Pictures, Previews, Sink, Views};
use reins::robot::Stepper;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::rig::{Rig, assert_near};

fn layout(settings: &[&str]) -> Layout {
    let overrides: Vec<Override> = settings.iter().map(|setting| setting.parse().unwrap()).collect();
    let config = Config::load(Path::new("sim"), &overrides).unwrap();
    Layout::new(&config, &config.limits())
}

type Sent = Vec<(String, Vec<u8>)>;

#[derive(Clone)]
struct Listener {
    sent: Arc<Mutex<Sent>>,
    listening: bool,
}

impl Sink for Listener {
    fn date(&self, now: Time) -> Duration {
        now - Time::ZERO
    }

    fn wants(&self, _: &str) -> bool {
        self.listening
    }

    fn send(&mut self, topic: &str, _: Time, bytes: &[u8]) {
        self.sent.lock().push((topic.to_owned(), bytes.to_vec()));
    }
}

/// The robot, with the views and the previews stepping beside it.
struct Watched {
    rig: Rig,
    shown: Stepper,
    listener: Listener,
    previews: Previews,
}

impl Watched {
    fn new(rig: Rig) -> Self {
        Self::with(rig, Views::new(&layout(&[])), true)
    }

    fn with(rig: Rig, views: Views, listening: bool) -> Self {
        let (listener, previews) = (Listener { sent: Arc::default(), listening }, Previews::default());
        let loops = vec![
            views.into_loop("views", &rig.robot, listener.clone()),
            previews.planning_loop(&rig.robot, &layout(&[])),
        ];
        Self { shown: Stepper::new(loops, rig.clock.clone()), rig, listener, previews }
    }

    fn pass(&mut self, milliseconds: u64) {
        for _ in 0..milliseconds / 10 {
            self.rig.pass(10);
            self.shown.settle();
        }
    }

    /// The messages on this topic since it was last asked for.
    fn take<M: DeserializeOwned>(&self, topic: &str) -> Vec<M> {
        let mut sent = self.listener.sent.lock();
        sent.extract_if(.., |(name, _)| name == topic).map(|(_, bytes)| decode(&bytes).unwrap()).collect()
    }

    /// The line, the target and the verdict.
    fn path(&mut self) -> [Marker; 3] {
        self.pass(400);
        let MarkerArray { markers } = self.take("markers").pop().expect("no new markers");
        markers.into_iter().filter(|marker| marker.ns == "path").collect::<Vec<_>>().try_into().unwrap()
    }
}

#[track_caller]
fn assert_ends_at(line: &Marker, [x, y, z]: [f64; 3]) {
    let end = line.points.last().unwrap();
    assert_near(Point::new(end.x, end.y, end.z).distance(Point::new(x, y, z)), 0.0, 0.001);
}

#[test]
fn a_device_with_a_ros_stack_of_its_own_keeps_its_names() {
    let topics = |arm: &str, base: &str| {
        let views = Views::new(&layout(&[&format!("arm.driver={arm}"), &format!("base.driver={base}")]));
        let mut names: Vec<String> = views.channels().into_iter().map(|channel| channel.name.into_owned()).collect();
        names.retain(|name| !name.contains('/') && !["safety_state", "commands", "diagnostics"].contains(&&**name));
        names.sort();
        names.join(" ")
    };
    assert_eq!(topics("sim", "none"), "joint_states markers object_markers objects robot_description tf tf_static");
    assert_eq!(topics("none", "sim"), "battery_state markers odom range robot_description tf tf_static");
    assert_eq!(topics("ros", "none"), "markers object_markers");
    assert_eq!(topics("none", "ros"), "");
    assert_eq!(topics("feetech", "ros"), "arm_description joint_states markers object_markers objects tf tf_static");
    assert_eq!(
        topics("ros", "robot_hat"),
        "battery_state car_description markers object_markers odom range tf tf_static"
    );
}

#[test]
fn an_arm_on_the_car_hangs_from_the_cars_frame() {
    let mount = ["arm.mount={position_m: [0.05, 0.01, 0.07]}"];
    let mut watched = Watched::with(Rig::with(&mount, ""), Views::new(&layout(&mount)), true);
    watched.pass(100);
    let TfMessage { transforms } = watched.take("tf_static").pop().unwrap();
    let arm = transforms.iter().find(|it| it.child_frame_id == "base_link").unwrap();
    let at = &arm.transform.translation;
    assert_eq!((arm.header.frame_id.as_str(), [at.x, at.y, at.z]), ("car_base_link", [0.05, 0.01, 0.07]));
}

#[test]
fn joint_states_come_at_10_hz_at_rest_and_50_hz_in_motion() {
    let mut watched = Watched::new(Rig::ready());
    watched.pass(1000);
    watched.take::<JointState>("joint_states");
    watched.pass(1000);
    assert_eq!(watched.take::<JointState>("joint_states").len(), 10);

    let targets = vec![("shoulder_pan".to_owned(), 1.0)];
    let _moving = watched.rig.submit(reins::model::ArmMotion::Joints { targets, speed: None });
    watched.pass(500);
    watched.take::<JointState>("joint_states");
    watched.pass(1000);
    let states = watched.take::<JointState>("joint_states");
    assert_eq!(states.len(), 50);
    assert_near(states[49].position[0].to_degrees(), watched.rig.joint("shoulder_pan"), 1.5);
}

#[test]
fn only_latched_messages_are_made_while_nobody_listens() {
    let mut watched = Watched::with(Rig::ready(), Views::new(&layout(&[])), false);
    watched.rig.ok("drive", json!({"speed": 30}));
    watched.pass(2000);
    let mut topics: Vec<String> = watched.listener.sent.lock().iter().map(|(topic, _)| topic.clone()).collect();
    topics.sort();
    assert_eq!(
        topics,
        ["car_description", "markers", "object_markers", "objects", "robot_description", "safety_state", "tf_static"]
    );
}

#[test]
fn the_objects_of_an_arm_with_a_ros_stack_are_under_reins() {
    assert!(Views::new(&layout(&["arm.driver=ros"])).channels().iter().any(|channel| channel.name == "reins/objects"));
}

#[test]
fn objects_show_once_for_each_change_and_the_held_one_follows_the_gripper() {
    let mut watched = Watched::new(Rig::ready());
    let shown = |watched: &mut Watched| {
        watched.pass(1000);
        Vec::from_iter(watched.take::<SceneObjects>("objects").into_iter().map(|message| message.objects))
    };
    assert_eq!(shown(&mut watched), [[]]);
    watched.rig.ok("find_objects", json!({}));
    let [objects] = shown(&mut watched).try_into().unwrap();
    assert_eq!(
        (&*objects[0].name, objects[0].marker, &*objects[0].on, objects[0].held),
        ("marker-1", 1, "table", false)
    );

    watched.rig.ok("pick", json!({"object": "marker-1"}));
    shown(&mut watched);
    let targets = vec![("shoulder_pan".to_owned(), 0.3)];
    let _moving = watched.rig.submit(reins::model::ArmMotion::Joints { targets, speed: None });
    watched.pass(2000);
    let carried = shown(&mut watched);
    let (held, truth) = (&carried.last().unwrap()[0], watched.rig.truth().objects["marker-1"]);
    assert!(carried.len() > 10 && held.held && held.on.is_empty(), "{carried:?}");
    let at = &held.pose.position;
    assert_near(Point::new(at.x, at.y, at.z).distance(Point::new(truth.x, truth.y, truth.z)), 0.0, 0.005);
    assert_eq!(shown(&mut watched).len(), 0);
}

#[test]
fn a_command_shows_as_it_arrives_and_as_it_ends() {
    let mut watched = Watched::new(Rig::new());
    watched.rig.refused("drive", json!({"speed": 30}), "no_go");
    watched.pass(10);
    let [arrived, ended] = watched.take::<Command>("commands").try_into().unwrap();
    assert_eq!((&*arrived.name, &*arrived.source, arrived.ended), ("drive", "mcp", false));
    assert_eq!((ended.id, &*ended.name, ended.ended, &*ended.outcome.code), (arrived.id, "drive", true, "no_go"));
}

#[test]
fn a_stop_shows_in_the_safety_state_and_the_diagnostics() {
    let mut watched = Watched::new(Rig::ready());
    let [granted] = watched.take::<SafetyState>("safety_state").try_into().unwrap();
    assert_eq!((granted.stopped, granted.go, granted.go_seconds_left), (false, true, f64::INFINITY));

    let _stopping = watched.rig.robot.stop(&watched.rig.call(), "a cat\0");
    watched.pass(1500);
    let stopped = watched.take::<SafetyState>("safety_state").pop().unwrap();
    assert_eq!((stopped.stopped, stopped.go, &*stopped.stop_reason), (true, false, "a cat\u{fffd}"));
    let levels = |all: &DiagnosticArray| all.status.iter().map(|status| status.level).collect::<Vec<_>>();
    let reports = watched.take::<DiagnosticArray>("diagnostics");
    assert_eq!(reports.iter().map(levels).collect::<Vec<_>>(), [[Byte(0); 4], [Byte(2), Byte(0), Byte(0), Byte(0)]]);
}

#[test]
fn an_arm_that_does_not_answer_goes_stale() {
    let mut watched = Watched::new(Rig::with(&[], "faults: [{from_s: 1, servos_gone: [elbow_flex]}]"));
    watched.pass(2000);
    assert!(!watched.take::<JointState>("joint_states").is_empty());
    watched.pass(1500);
    assert_eq!(watched.take::<JointState>("joint_states"), []);
    let report = watched.take::<DiagnosticArray>("diagnostics").pop().unwrap();
    assert_eq!((&*report.status[2].name, report.status[2].level), ("reins: arm", Byte(2)));
}

#[test]
fn a_path_is_green_and_a_refused_one_red_with_its_code() {
    let mut watched = Watched::new(Rig::ready());
    watched.rig.ok("move_to_pose", json!({"x": 0.2, "y": 0.1, "z": 0.05}));
    let [line, _, verdict] = watched.path();
    assert_ends_at(&line, [0.2, 0.1, 0.05]);
    assert!(line.color.g > line.color.r && verdict.text.is_empty());

    watched.rig.refused("move_to_pose", json!({"x": 0.28, "y": 0.14, "z": 0.07}), "unreachable");
    let [line, _, verdict] = watched.path();
    assert_ends_at(&line, [0.28, 0.14, 0.07]);
    assert!(line.color.r > line.color.g && verdict.text == "unreachable");
}

#[test]
fn a_click_previews_its_plan_and_moves_nothing() {
    let mut watched = Watched::new(Rig::ready());
    watched.previews.click("base_link", Point::new(0.2, 0.1, 0.05));
    assert_ends_at(&watched.path()[0], [0.2, 0.1, 0.05]);
    watched.previews.click("odom", Point::new(0.2, 0.4, 0.05));
    assert_ends_at(&watched.path()[0], [0.2, -0.1, 0.05]);
    watched.previews.click("base_link", Point::new(0.35, 0.0, 0.05));
    assert_eq!(watched.path()[2].text, "out_of_range");

    for (frame, x) in [("map", 0.2), ("base_link", f64::NAN), ("base_link", 1e300)] {
        watched.previews.click(frame, Point::new(x, 0.0, 0.05));
        watched.pass(400);
        assert_eq!(watched.take::<MarkerArray>("markers"), []);
    }
    watched.rig.assert_nothing_moved();
}

#[test]
fn each_picture_is_shown_once_with_the_time_at_which_it_was_taken() {
    let rig = Rig::new();
    let latest: Arc<Mutex<Option<Time>>> = Arc::default();
    let (taken, mut views) = (latest.clone(), Views::new(&layout(&[])));
    views.add([Pictures::new("rear", move |_| taken.lock().map(|at| (at, || Some(vec![1, 2, 3]))))]);
    let mut watched = Watched::with(rig, views, true);
    watched.pass(1030);
    *latest.lock() = Some(watched.rig.clock.now());
    watched.pass(1000);
    let [picture] = watched.take::<CompressedImage>("rear/image/compressed").try_into().unwrap();
    assert_eq!((picture.header.stamp, picture.data), (Duration::from_millis(1030).into(), vec![1, 2, 3]));
}

#[test]
fn the_shipped_moveit_files_are_current() {
    let shipped = Path::new(env!("CARGO_MANIFEST_DIR")).join("config/moveit");
    let fresh = tempfile::tempdir().unwrap();
    reins::app::write_moveit(Path::new("so101"), &[], fresh.path(), None).unwrap();
    let inside = |folder: &'static str| {
        std::fs::read_dir(fresh.path().join(folder))
            .unwrap()
            .map(move |file| Path::new(folder).join(file.unwrap().file_name()))
    };
    let files =
        Vec::from_iter(["", "config", "launch"].into_iter().flat_map(inside).filter(|it| it.extension().is_some()));
    assert_eq!(files.len(), 9);
    for name in files {
        let [shipped, fresh] = [&*shipped, fresh.path()].map(|folder| std::fs::read(folder.join(&name)).ok());
        assert!(shipped == fresh, "{name:?} is out of date: run `reins moveit config/moveit --config so101`");
    }
}

#[test]
fn a_recording_on_disk_is_never_a_second_behind() {
    let (mut rig, folder) = (Rig::new(), tempfile::tempdir().unwrap());
    let recording = reins::observers::record_loop(&rig.robot, &layout(&[]), folder.path()).unwrap();
    let mut recording = Stepper::new(vec![recording], rig.clock.clone());
    for _ in 0..40 {
        rig.pass(50);
        recording.settle();
        let bytes = std::fs::read(folder.path().join("reins_0.mcap")).unwrap();
        let newest = mcap::MessageStream::new(&bytes).unwrap().last().unwrap().unwrap().log_time;
        assert_near(newest as f64 / 1e9, rig.clock.now().seconds(), 0.9);
    }
}

#[test]
fn moveit_is_given_reins_inputs_and_never_a_ros_arms_own_controllers() {
    let folder = tempfile::tempdir().unwrap();
    reins::app::write_moveit(Path::new("ros-arm"), &[], folder.path(), None).unwrap();
    let text = std::fs::read_to_string(folder.path().join("config/moveit_controllers.yaml")).unwrap();
    let file: serde_json::Value = serde_saphyr::from_str(&text).unwrap();
    let (manager, names) =
        (&file["moveit_simple_controller_manager"], ["reins/arm_controller", "reins/gripper_controller"]);
    assert_eq!(manager["controller_names"], serde_json::json!(names));
    assert!(names.iter().all(|name| manager[name]["action_ns"].is_string()), "{text}");
}
