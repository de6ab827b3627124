use reins::model::Code;
use reins::store::LatchStore;
use serde_json::json;

use super::*;
use crate::arm_tools::grasp;

#[test]
fn it_overtakes_whatever_runs_with_no_time_passing() {
    let mut rig = Rig::ready();
    let tickets = both_moving(&mut rig);
    let mut stop = rig.robot.stop(&rig.call(), "test");
    rig.stepper.settle();
    assert!(stop.try_recv().unwrap().unwrap().is_ok());
    assert!(rig.latch.load().is_some());
    assert_stands_still(&mut rig);
    assert!(!rig.truth().torque);
    assert_eq!(tickets.map(|receiver| rig.wait(receiver).code()), [Some(Code::Stopped); 2]);
}

#[test]
fn on_wires_that_take_time_and_lose_packets_99_releases_in_100_turn_torque_off_within_15_ms() {
    let world = "{wire_timing: true, faults: [{packets_lost_percent: 5}]}";
    let mut rig = Rig::with(&["base.driver=none"], world);
    let mut late = 0;
    for _ in 0..300 {
        rig.operator.reset(&rig.call(), None).unwrap();
        rig = rig.granted();
        let _turning = rig.submit(pan_to(-90f64.copysign(rig.joint("shoulder_pan")), 10.0));
        rig.pass(200);
        assert!(rig.truth().torque);
        rig.trace();
        let stopped = rig.truth().t;
        rig.wait(rig.operator.release(&rig.call()).unwrap()).unwrap();
        let limp = rig.trace().into_iter().find(|line| !line.torque).unwrap();
        late += u32::from(limp.t - stopped > 0.015);
    }
    assert!(late <= 3, "{late}");
}

#[test]
fn it_needs_no_go_and_ignores_bad_arguments() {
    for arguments in [json!({"reason": 7, "force": []}), json!("{oops"), json!([1]), json!({"dry_run": true})] {
        let mut rig = Rig::with(&[], "arm: {torque: true}");
        let call = rig.toolbox.begin(rig.call().caller);
        let toolbox = rig.toolbox.clone();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        let (answer, ()) =
            runtime.block_on(futures::future::join(toolbox.answer(&call, "stop", arguments), async { rig.pass(1) }));
        rig.pass(500);
        assert!(answer.is_ok() && !rig.truth().torque, "{answer:?}");
    }
}

#[test]
fn a_second_stop_a_halt_and_a_reset_all_leave_torque_off() {
    let mut rig = Rig::ready();
    let _moving = both_moving(&mut rig);
    rig.ok("stop", json!({"reason": "first"}));
    rig.pass(500);
    rig.trace();
    assert_eq!(rig.ok("stop", json!({"reason": "second"}))["stop_reason"], "first");
    rig.ok("halt", json!({}));
    rig.operator.reset(&rig.call(), None).unwrap();
    rig = rig.granted();
    rig.pass(500);
    assert!(rig.trace().iter().chain([&rig.truth()]).all(|line| !line.torque));
}

#[test]
fn with_on_stop_hold_the_arm_keeps_its_torque_and_its_grip() {
    let mut rig = Rig::with(&["arm.on_stop=hold"], "").granted();
    grasp(&mut rig);
    let _homing = rig.submit(ArmMotion::Home);
    rig.pass(2500);
    let height = rig.truth().blocks[&1].z;
    rig.ok("stop", json!({}));
    assert_stands_still(&mut rig);
    assert!(rig.truth().torque && height > 0.03 && (rig.truth().blocks[&1].z - height).abs() < 0.002);
}

#[test]
fn a_stop_that_does_not_land_says_so_and_is_retried_until_it_does() {
    let mut rig = Rig::ready();
    let _moving = both_moving(&mut rig);
    rig.sim.set_faults(|faults| (faults.bus_gone, faults.i2c_gone) = (true, true));
    let error = rig.refused("stop", json!({}), "device");
    assert!(error.contains("the car has not confirmed") && error.contains("the arm has not confirmed"), "{error}");
    assert!(rig.truth().torque && rig.latch.load().is_some());
    rig.pass(2000);
    rig.sim.set_faults(|faults| *faults = Default::default());
    rig.pass(300);
    assert_stands_still(&mut rig);
    assert!(!rig.truth().torque);
}
