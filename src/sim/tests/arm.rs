use super::*;

#[test]
fn a_move_ends_within_a_tick_of_its_goal() {
    let bench = Bench::new("");
    let target = Joints::from_degrees(&[-31.8, 2.8, 7.3, 79.9, 20.0]);
    bench.move_to(&mut *bench.arm(), target);
    assert!(bench.sim.truth().joints().distance(&target).to_degrees() < 0.088);
}

#[test]
fn a_block_is_grasped_carried_and_falls_when_let_go_or_when_torque_goes_off() {
    for limp in [false, true] {
        let bench = Bench::new("");
        let arm = &mut *bench.arm();
        bench.pick_up(arm);
        assert_near(bench.sim.truth().blocks[&1].z, 0.065, 0.001);
        if limp {
            arm.release(bench.now()).unwrap();
        } else {
            bench.grip(arm, 1.0, 0.5);
        }
        bench.wait(0.5);
        assert_eq!(bench.sim.truth().blocks[&1].z, 0.015);
        assert!(!arm.sense(bench.now()).unwrap().squeezing);
    }
}
