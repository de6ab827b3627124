//! The emulated servos show a real one's traps to a careless host.

use super::*;

fn exchange(bench: &Bench, request: &str) -> String {
    let (mut wire, mut reply) = (bench.sim.serial(), [0; 256]);
    wire.send(&hex::decode(request).unwrap()).unwrap();
    let count = wire.receive(&mut reply, Duration::ZERO).unwrap();
    hex::encode_upper(&reply[..count])
}

#[test]
fn replies_are_the_bytes_of_feetechs_manual() {
    let bench = Bench::new("arm: {joints_deg: [-65.4, 0, 0, 0, 0]}");
    assert_eq!(exchange(&bench, "FFFF010201FB"), "FFFF010200FC");
    assert_eq!(exchange(&bench, "FFFF0104023802BE"), "FFFF0104001805DD");
    assert_eq!(exchange(&bench, "FFFF0104023802BF"), "");
    assert_eq!(exchange(&bench, "FFFF0105032A0008C4"), "FFFF010200FC");
    assert_eq!(exchange(&bench, "FFFFFE0A832A0201000802E80352"), "");
    assert_eq!(bench.register(Servo::ShoulderLift, register::GOAL_POSITION), 1000);
    assert_eq!(exchange(&bench, "FFFFFE0A82380201020304050626").len(), 6 * 16);
}

#[test]
fn any_packet_at_all_leaves_the_emulator_standing() {
    let (bench, mut random) = (Bench::new("arm: {sags: true}"), fastrand::Rng::with_seed(2));
    let mut wire = bench.sim.serial();
    for _ in 0..5000 {
        let data: Vec<u8> = (0..random.usize(..12)).map(|_| random.u8(..) >> random.u8(..3)).collect();
        let (id, code) = (random.choice([1, 2, 6, 0xFE]).unwrap(), random.choice([1, 2, 3, 0x82, 0x83, 9]).unwrap());
        wire.send(&reins_drivers::feetech::packet::Packet::new(id, code, data).encode()).unwrap();
        bench.wait(0.001);
    }
    assert!(bench.sim.truth().tip().is_finite());
}

#[test]
fn a_goal_turns_torque_on_and_torque_alone_swings_to_the_goal_of_zero() {
    let bench = Bench::new("");
    bench.bus().write(1, register::GOAL_POSITION, 2048).unwrap();
    assert!(bench.sim.truth().torque);
    bench.bus().write(3, register::TORQUE_ENABLE, 1).unwrap();
    bench.wait(0.7);
    assert!(bench.sim.truth().joints_deg["elbow_flex"] < -98.0);
}

#[test]
fn eeprom_outlasts_the_power_only_when_unlocked_and_max_torque_applies_only_then() {
    for (lock, after_power_cut) in [(0, 500), (1, 1000)] {
        let bench = Bench::new("");
        let mut bus = bench.bus();
        bus.write(6, register::LOCK, lock).and_then(|()| bus.write(6, register::MAX_TORQUE, 500)).unwrap();
        assert_eq!(bench.register(Servo::Gripper, register::TORQUE_LIMIT), 1000);
        bench.sim.set_faults(|faults| faults.servos_unpowered = vec![Servo::Gripper]);
        assert_eq!(bench.register(Servo::Gripper, register::TORQUE_LIMIT), after_power_cut);
    }
}

#[test]
fn the_homing_offset_shifts_the_reading_and_not_the_joint() {
    let bench = Bench::new("");
    let (mut bus, before) = (bench.bus(), bench.sim.truth());
    let position =
        |bus: &mut Bus| bus.read(&[Servo::ShoulderPan], [register::POSITION; 2], Priority::Routine).unwrap().remove(0);
    bus.write(1, register::HOMING_OFFSET, 0).unwrap();
    assert_eq!(position(&mut bus).get(register::POSITION), 648);
    bus.write(1, register::TORQUE_ENABLE, 128).unwrap();
    assert_eq!(position(&mut bus).get(register::POSITION), 2048);
    assert_eq!(bench.sim.truth(), before);
}

#[test]
fn an_uncapped_push_raises_the_overload_alarm_after_two_seconds() {
    let bench = Bench::new("faults: [{servos_blocked: [gripper]}]");
    bench.bus().write(6, register::GOAL_POSITION, 3000).unwrap();
    bench.wait(1.9);
    assert_eq!(bench.bus().ping(6), Ok(Some(0)));
    bench.wait(0.3);
    assert_eq!(bench.bus().ping(6), Ok(Some(0x20)));
    assert_eq!(bench.push(Servo::Gripper), 200.0);
}
