use std::sync::Arc;

use reins::drivers::ros::{BaseCommand, BaseFeed, BaseOutput, RangeFeed, RosBase, RosDevices, RosRanger, Shared};
use reins::model::{BaseMotion, Code, Echo, Pose2, VirtualClock};
use serde_json::json;

use super::config;
use crate::rig::{Rig, assert_near, ms};

/// A base on a straight track, which reports at 20 Hz.
#[derive(Default)]
struct Stack {
    x: f64,
    speed: f64,
    wall: Option<f64>,
    /// It keeps its speed, whatever it is told.
    deaf: bool,
    silent: bool,
    absent: bool,
    /// The next look at it takes a minute of this clock.
    freezes: Option<Arc<VirtualClock>>,
    was_driven: bool,
}

struct Topic(Shared<Stack>);

impl BaseOutput for Topic {
    fn publish(&mut self, command: BaseCommand) -> Result<(), String> {
        let mut stack = self.0.lock();
        stack.was_driven |= command.speed != 0.0;
        stack.speed = if stack.deaf { stack.speed } else { command.speed };
        Ok(())
    }

    fn absence(&self) -> Option<String> {
        self.0.lock().freezes.take().inspect(|clock| clock.advance(ms(60_000)));
        self.0.lock().absent.then(|| "nothing listens".to_owned())
    }
}

fn ready(settings: &[&str]) -> (Rig, Shared<Stack>) {
    let (config, stack) = (config("ros-base", settings), Shared::<Stack>::default());
    let feed = Shared::new(BaseFeed::new(config.base.ros.odom.clone()).into());
    let range = Shared::new(RangeFeed::new("/range").into());
    let output = Box::new(Topic(stack.clone()));
    let device = RosBase::new(feed.clone(), output, config.base.ros.command_type, config.base.wheelbase_m);
    let range_loop = RosRanger { sensors: vec![range.clone()], base: feed.clone() };
    let outside = stack.clone();
    let step = move |now| {
        let mut stack = outside.lock();
        stack.x += stack.speed * 0.05;
        if !stack.silent {
            feed.lock().on_message(now, 0, Pose2 { x: stack.x, ..Pose2::default() }, stack.speed);
        }
        if let Some(wall) = stack.wall {
            range.lock().on_message(now, 0, Echo::Distance(wall - stack.x));
        }
        now + ms(50)
    };
    let devices = RosDevices { arm: None, base: Some((Box::new(device), Box::new(range_loop))) };
    let mut rig = Rig::behind_ros(config, devices, step).granted();
    rig.pass(500);
    (rig, stack)
}

const A_SECOND: BaseMotion = BaseMotion::Drive { speed: 0.3, seconds: 1.0 };

#[test]
fn a_drive_ends_with_a_zero_and_the_pose_is_the_odometrys() {
    let (mut rig, stack) = ready(&[]);
    assert_eq!(rig.run(A_SECOND), None);
    assert_eq!(stack.lock().speed, 0.0);
    assert_near(stack.lock().x, 0.3, 0.02);
    stack.lock().x = 7.0;
    rig.pass(200);
    assert_eq!(
        rig.ok("get_status", json!({}))["base"]["pose"],
        json!({"x": 7.0, "y": 0.0, "yaw_deg": 0.0, "estimated": false})
    );
}

#[test]
fn a_base_halts_before_a_wall_and_with_no_sensor_at_the_end_of_its_blind_travel() {
    for (wall, halts_at) in [(Some(2.0), 1.7), (None, 1.0)] {
        let (mut rig, stack) = ready(&[]);
        stack.lock().wall = wall;
        assert_eq!((0..20).find_map(|_| rig.run(A_SECOND)), Some(Code::Obstacle));
        assert_near(stack.lock().x, halts_at, 0.03);
    }
}

#[test]
fn lost_odometry_or_a_lost_listener_is_refused_at_rest_and_latches_a_stop_in_motion() {
    type Fault = fn(&mut Stack);
    let faults: [(Fault, &str); 2] =
        [(|stack| stack.silent = true, "no fresh odometry"), (|stack| stack.absent = true, "nothing listens")];
    for (fault, reason) in faults {
        let (mut rig, stack) = ready(&[]);
        fault(&mut stack.lock());
        rig.pass(600);
        assert!(rig.refused("drive", json!({"speed": 30}), "device").contains(reason));
        assert!(rig.robot.state().safety.stop.is_none() && stack.lock().x == 0.0);

        let (mut rig, stack) = ready(&[]);
        let drive = rig.submit(A_SECOND);
        rig.pass(100);
        fault(&mut stack.lock());
        assert_eq!(rig.wait(drive).code(), Some(Code::Device));
        assert!(rig.robot.state().safety.stop.unwrap().reason.contains(reason) && stack.lock().speed == 0.0);
    }
}

#[test]
fn a_stop_says_whether_odometry_confirmed_it() {
    let cases: [(&[&str], bool, bool, &str); 3] = [
        (&[], false, true, "nothing is moving"),
        (&[], true, false, "its odometry does not show it at rest"),
        (&["base.ros.odom=null"], true, true, "has no odometry to confirm it"),
    ];
    for (settings, deaf, ok, words) in cases {
        let (mut rig, stack) = ready(settings);
        let _drive = rig.submit(A_SECOND);
        rig.pass(300);
        stack.lock().deaf = deaf;
        let answer = rig.tool("stop", json!({}));
        assert!(answer["ok"] == ok && answer.to_string().contains(words), "{answer}");
    }
}

#[test]
fn a_server_that_froze_while_it_read_the_base_does_not_start_the_drive_that_waited() {
    let (mut rig, stack) = ready(&[]);
    let driving = rig.submit(A_SECOND);
    stack.lock().freezes = Some(rig.clock.clone());
    assert_eq!(rig.wait(driving).code(), Some(Code::Stopped));
    assert!(!stack.lock().was_driven);
}
