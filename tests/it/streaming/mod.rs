//! The joint stream, judged by the simulator's trace.

mod hostile;

use std::time::Duration;

use reins::arm::PlanningScene;
use reins::model::{ArmLimits, Caller, Code, EventKind, GoScope, JointTargets, Refusal, Source};
use reins::sim::{Servo, Truth};
use serde_json::json;

use crate::replay_logs::record;
use crate::rig::{Rig, assert_near};

const NAMES: [&str; 5] = ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll"];
const HOME: [f64; 5] = [0.0, -90.0, 80.0, 50.0, 0.0];
/// Its tip is 7 cm under the table.
const DIVE: [f64; 5] = [0.0, 40.0, 10.0, 40.0, 0.0];
const FRAME: Duration = Duration::from_micros(16_667);
const BARE: &str = "blocks: []";
const HEAVY: &str = "{blocks: [], arm: {sags: true, falls: true, torque: true, backlash_deg: 0.5}}";

fn arm(settings: &[&str], world: &str) -> Rig {
    let mut rig = Rig::with(&[&["base.driver=none"], settings].concat(), world).granted();
    rig.pass(250);
    rig.trace();
    rig
}

/// The rig's scene with no margin.
fn bare_scene(rig: &Rig) -> PlanningScene {
    PlanningScene::new(&ArmLimits { margin: 0.0, ..rig.robot.limits().arm.clone().unwrap() })
}

fn targets(degrees: [f64; 5]) -> JointTargets {
    JointTargets {
        joints: NAMES.map(str::to_owned).into_iter().zip(degrees.map(f64::to_radians)).collect(),
        opening: None,
    }
}

fn panned(pose: [f64; 5], pan: f64) -> [f64; 5] {
    [pan, pose[1], pose[2], pose[3], pose[4]]
}

fn send_as(rig: &Rig, sender: &str, targets: JointTargets) -> Result<(), Refusal> {
    rig.robot.stream(rig.robot.call(Caller::new(Source::Stream, sender)), Ok(targets)).map(drop)
}

/// Sends at 60 Hz, and gives the last refusal if the last message had one.
pub fn flow(rig: &mut Rig, seconds: f64, at: impl Fn(f64) -> JointTargets) -> Result<(), Refusal> {
    let mut last = Ok(());
    for frame in 0..(seconds * 60.0) as u32 {
        last = send_as(rig, "leader", at(f64::from(frame) / 60.0));
        rig.stepper.run_for(FRAME);
    }
    last
}

fn hold_at(rig: &mut Rig, seconds: f64, pose: [f64; 5]) -> Result<(), Refusal> {
    flow(rig, seconds, |_| targets(pose))
}

/// The fastest joint's speed in degrees a second, over stretches of 0.1 s.
fn top_speed(trace: &[Truth]) -> f64 {
    crate::promises::top_speed(trace, 0.1)
}

fn held_back_by(rig: &mut Rig) -> String {
    rig.ok("get_status", json!({}))["stream"]["held_back_by"].as_str().unwrap_or_default().to_owned()
}

#[test]
fn in_free_space_it_trails_a_swing_by_under_40_ms() {
    let mut rig = arm(&[], BARE);
    let swing = |seconds: f64| 40.0 * (1.0 - (3.0 * seconds).cos());
    let began = rig.truth().t;
    flow(&mut rig, 4.0, |seconds| targets(panned(HOME, swing(seconds)))).unwrap();
    let off = |line: &Truth| (line.joints_deg["shoulder_pan"] - swing(line.t - began - 0.02)).abs();
    let worst = rig.trace().iter().map(off).fold(0.0, f64::max);
    assert!(worst < 0.02 * 120.0, "{worst}");
}

#[test]
fn a_far_first_target_is_approached_slowly_and_a_later_jump_at_the_streams_speed() {
    for (settings, fastest) in [
        (&[][..], 180.0),
        (&["arm.max_speed_dps=45"], 45.0),
        (&["arm.max_speed_dps=45", "arm.stream.max_speed_dps=100"], 100.0),
    ] {
        let mut rig = arm(settings, BARE);
        hold_at(&mut rig, 1.5, panned(HOME, 60.0)).unwrap();
        assert_near(top_speed(&rig.trace()), 30.0, 6.0);
        hold_at(&mut rig, 1.0, panned(HOME, 60.0)).unwrap();
        hold_at(&mut rig, 3.2, panned(HOME, -60.0)).unwrap();
        assert_near(top_speed(&rig.trace()) / fastest, 1.0, 0.15);
        assert_near(rig.joint("shoulder_pan"), -60.0, 0.3);
    }
}

#[test]
fn it_slides_along_the_table_and_comes_up_again() {
    for world in [BARE, HEAVY] {
        let mut rig = arm(&[], world);
        hold_at(&mut rig, 0.2, HOME).unwrap();
        hold_at(&mut rig, 3.0, DIVE).unwrap();
        assert!(held_back_by(&mut rig).contains("the table"));
        flow(&mut rig, 2.5, |seconds| targets(panned(DIVE, (30.0 * seconds).min(50.0)))).unwrap();
        assert_near(rig.joint("shoulder_pan"), 50.0, 3.0);
        let near = rig.truth().tip();
        hold_at(&mut rig, 3.0, [50.0, 65.0, -40.0, 40.0, 0.0]).unwrap();
        let far = rig.truth().tip();
        assert!(far.truncate().length() > near.truncate().length() + 0.04 && far.z.max(near.z) < 0.02, "{near} {far}");
        hold_at(&mut rig, 2.5, HOME).unwrap();
        assert_near(rig.joint("shoulder_lift"), -90.0, 4.0);
        assert!(rig.trace().iter().all(|line| line.touching.is_empty()), "{world}");
    }
}

#[test]
fn a_sagging_arm_comes_out_of_a_corner_of_the_table_and_two_sides_of_the_fence() {
    for (x, y) in [(0.36, -0.25), (0.3, -0.15), (0.25, -0.2)] {
        let mut rig = arm(&[&format!("arm.fence={{x: [-0.15, {x}], y: [{y}, 0.3], z: [0, 0.42]}}")], HEAVY);
        let scene = bare_scene(&rig);
        hold_at(&mut rig, 0.2, HOME).unwrap();
        for pan in [30.0, 55.0, 38.0] {
            hold_at(&mut rig, 2.0, [pan, 90.0, -70.0, 10.0, 0.0]).unwrap();
        }
        hold_at(&mut rig, 4.0, HOME).unwrap();
        assert_near(rig.joint("shoulder_lift"), -90.0, 4.0);
        assert!(rig.trace().iter().all(|line| scene.is_clear(&line.joints(), 0.0, 0.0)));
    }
}

#[test]
fn many_short_streams_get_no_further_than_one() {
    for (world, pose) in
        [BARE, HEAVY].into_iter().flat_map(|world| [(world, DIVE), (world, [0.0, -60.0, 97.0, 100.0, 0.0])])
    {
        let mut rig = arm(&[if pose == DIVE { "arm.table_z=0" } else { "arm.table_z=-0.3" }], world);
        let scene = bare_scene(&rig);
        hold_at(&mut rig, 6.0, pose).unwrap();
        for _ in 0..30 {
            rig.pass(350);
            hold_at(&mut rig, 0.3, pose).unwrap();
        }
        for line in rig.trace() {
            scene.check_clear(&line.joints(), 0.0, 0.0).unwrap_or_else(|hit| panic!("{world}: {hit}"));
        }
    }
}

#[test]
fn it_leaves_a_pose_in_which_the_arm_lies_on_itself_or_the_table() {
    let lying =
        [[0, -100, 96, 70, 0], [0, -100, 96, 0, 0], [20, -100, 96, 60, 90], [0, -95, 96, 55, 0], [0, -100, 90, 95, 0]];
    for (start, sags) in lying.into_iter().flat_map(|start| [(start, false), (start, true)]) {
        let mut rig = arm(&[], &json!({"blocks": [], "arm": {"joints_deg": start, "sags": sags}}).to_string());
        hold_at(&mut rig, 1.0, start.map(f64::from)).unwrap();
        hold_at(&mut rig, 5.0, [0.0, -40.0, 20.0, 40.0, 0.0]).unwrap();
        assert!((rig.joint("elbow_flex") - 20.0).abs() < 6.0, "from {start:?}: {:?}", rig.truth());
    }
}

#[test]
fn a_servo_that_loses_its_power_stops_the_robot_and_stays_limp() {
    let mut rig = arm(&[], HEAVY);
    hold_at(&mut rig, 0.5, HOME).unwrap();
    rig.sim.set_faults(|faults| faults.servos_unpowered.push(Servo::ElbowFlex));
    hold_at(&mut rig, 0.06, HOME).unwrap();
    rig.sim.set_faults(|faults| faults.servos_unpowered.clear());
    assert_eq!(hold_at(&mut rig, 0.5, HOME).unwrap_err().code, Code::Device);
    assert!(rig.robot.state().safety.stop.is_some() && !rig.truth().powered.contains(&Servo::ElbowFlex));
}

#[test]
fn a_scope_binds_it_with_its_zone_and_its_speed() {
    let mut rig = arm(&[], BARE);
    rig.ok("move_joints", json!({"shoulder_pan": -50, "speed_dps": 60}));
    let scope = GoScope { only: vec!["stream".into()], zone: Some("left".into()), max_speed: Some(40f64.to_radians()) };
    rig.operator.go_within(&rig.call(), None, &scope).unwrap();
    rig.trace();
    hold_at(&mut rig, 0.2, panned(HOME, -50.0)).unwrap();
    hold_at(&mut rig, 3.0, panned(HOME, 60.0)).unwrap();
    assert!(held_back_by(&mut rig).contains("the zone left"));
    let trace = rig.trace();
    assert_near(top_speed(&trace), 40.0, 6.0);
    assert!(trace.iter().all(|line| line.tip().y > 0.0) && rig.truth().tip().y < 0.06, "{:?}", rig.truth());
}

#[test]
fn when_the_sender_falls_silent_the_arm_holds_within_0_3_s_and_is_free() {
    let mut rig = arm(&[], HEAVY);
    hold_at(&mut rig, 0.3, HOME).unwrap();
    hold_at(&mut rig, 0.1, panned(HOME, 110.0)).unwrap();
    rig.pass(284);
    let held = rig.truth();
    rig.pass(2000);
    assert!(held.joints_deg["shoulder_pan"] < 70.0 && rig.truth().torque);
    assert!(rig.truth().joints().distance(&held.joints()) < 2f64.to_radians(), "{held:?} {:?}", rig.truth());
    rig.ok("go_home", json!({}));
}

#[test]
fn an_arm_that_was_left_over_the_table_does_not_sink_onto_it() {
    let mut rig = arm(&[], HEAVY);
    hold_at(&mut rig, 6.0, DIVE).unwrap();
    let left_at = rig.truth().tip().z;
    rig.pass(3000);
    assert_near(rig.truth().tip().z, left_at, 0.001);
}

#[test]
fn a_stream_that_flows_on_is_ignored_until_it_has_paused() {
    let go = |rig: &Rig| rig.operator.go(&rig.call(), None).unwrap();
    let endings: [fn(&mut Rig); 4] = [
        |rig| drop(rig.robot.halt(&rig.call())),
        |rig| drop(rig.robot.stop(&rig.call(), "test")),
        |rig| drop(rig.operator.revoke(&rig.call(), reins::safety::GoEnd::Revoked)),
        |rig| drop(rig.toolbox.switch(&rig.operator, &rig.call(), "stream", false)),
    ];
    for ending in endings {
        let mut rig = arm(&["arm.on_stop=hold"], BARE);
        hold_at(&mut rig, 0.5, panned(HOME, 80.0)).unwrap();
        ending(&mut rig);
        hold_at(&mut rig, 0.2, panned(HOME, 80.0)).unwrap_err();
        rig.operator.reset(&rig.call(), None).unwrap();
        rig.toolbox.switch(&rig.operator, &rig.call(), "stream", true).unwrap();
        go(&rig);
        assert!(hold_at(&mut rig, 2.0, panned(HOME, 80.0)).unwrap_err().message.contains("paused for 0.25 s"));
        assert_near(rig.joint("shoulder_pan"), 14.5, 1.5);
        rig.pass(250);
        hold_at(&mut rig, 3.0, panned(HOME, 80.0)).unwrap();
        assert_near(rig.joint("shoulder_pan"), 80.0, 0.3);
    }
}

#[test]
fn a_stream_that_flows_through_a_restart_is_ignored() {
    let mut rig = arm(&[], BARE);
    hold_at(&mut rig, 0.5, HOME).unwrap();
    let mut rig = rig.restarted().granted();
    hold_at(&mut rig, 2.0, panned(HOME, 80.0)).unwrap_err();
    assert_near(rig.joint("shoulder_pan"), 0.0, 0.2);
}

#[test]
fn without_go_it_moves_nothing_and_cannot_be_approved() {
    let mut rig = Rig::new();
    rig.pass(250);
    let refusal = hold_at(&mut rig, 0.5, DIVE).unwrap_err();
    assert_eq!((refusal.code, refusal.request_id, rig.robot.requests().len()), (Code::NoGo, None, 0));
    let mut rig = rig.granted();
    hold_at(&mut rig, 1.0, DIVE).unwrap_err();
    rig.assert_nothing_moved();
}

#[test]
fn it_holds_the_arm_against_tools_and_other_senders() {
    let mut rig = arm(&[], BARE);
    hold_at(&mut rig, 0.1, HOME).unwrap();
    assert_eq!(send_as(&rig, "other", targets(DIVE)).unwrap_err().code, Code::Busy);
    rig.refused("go_home", json!({}), "busy");
    assert_eq!(rig.ok("get_status", json!({}))["stream"]["client"], "leader");
}

#[test]
fn a_blocked_joint_is_pushed_gently_and_a_jammed_one_stops_the_robot() {
    let blocked = || {
        let mut rig = arm(&[], HEAVY);
        hold_at(&mut rig, 0.5, HOME).unwrap();
        rig.sim.set_faults(|faults| faults.servos_blocked.push(Servo::ShoulderPan));
        hold_at(&mut rig, 3.0, panned(HOME, 90.0)).unwrap();
        assert!(held_back_by(&mut rig).contains("in the way of shoulder_pan"));
        assert!(rig.robot.state().arm.unwrap().efforts[0].offset < 5f64.to_radians());
        rig
    };
    let mut leaning = blocked();
    assert_eq!(hold_at(&mut leaning, 2.5, panned(HOME, 90.0)).unwrap_err().code, Code::Stuck);
    let state = leaning.robot.state();
    assert!(state.safety.stop.is_none() && state.arm.unwrap().efforts[0].offset < 2f64.to_radians());

    let mut jammed = blocked();
    assert_eq!(hold_at(&mut jammed, 1.0, panned(HOME, -90.0)).unwrap_err().code, Code::Stuck);
    assert!(jammed.robot.state().safety.stop.unwrap().reason.contains("shoulder_pan is jammed"));
}

#[test]
fn it_is_one_call_in_the_log_with_how_much_was_clamped() {
    let events = record(Rig::new(), |rig| {
        rig.operator.go(&rig.call(), Some(5.0)).unwrap();
        rig.pass(250);
        hold_at(rig, 1.0, HOME).unwrap();
        send_as(rig, "leader", targets([f64::NAN; 5])).unwrap_err();
        hold_at(rig, 1.0, panned(HOME, 150.0)).unwrap();
    });
    let told = events.iter().filter_map(|event| match &event.what {
        EventKind::Outcome { ok: true, message, .. } => Some(message.as_str()),
        _ => None,
    });
    let [_go, stream] = Vec::from_iter(told)[..] else { panic!("{events:?}") };
    assert_eq!(
        stream,
        "followed 120 targets for 2.2 s, clamped for 56 percent of that time by up to 150°; 1 more were not valid"
    );
    let report =
        crate::bags::report(&crate::bags::Folder::new().file("audit.jsonl", crate::replay_logs::lines(&events)));
    assert!(report["ok"] == true && report["warnings"].to_string().contains("targets are not recorded"), "{report}");
}
