use reins_model::{ArmState, ServoHealth};

use super::*;
use crate::rules::{ServoWatch, servo_alarm};

fn well() -> ServoHealth {
    ServoHealth { celsius: 64.0, volts: 8.0, max_volts: 8.0, powered: true, ..ServoHealth::default() }
}

fn arm_with(index: usize, health: ServoHealth) -> ArmState {
    let mut servos = vec![well(); 6];
    servos[index] = health;
    ArmState { servos, torque: true, ..ArmState::default() }
}

#[test]
fn a_servo_is_in_distress_at_65_degrees_over_its_volts_or_by_its_own_alarms() {
    let alarm = |index, health| servo_alarm(&arm(), &arm_with(index, health));
    assert_eq!([alarm(0, well()), alarm(0, ServoHealth { volts: 3.0, ..well() })], [None, None]);
    assert_eq!(alarm(2, ServoHealth { celsius: 65.0, ..well() }).unwrap(), "elbow_flex is too hot, at 65 °C");
    assert_eq!(alarm(0, ServoHealth { overheated: true, ..well() }).unwrap(), "shoulder_pan is too hot, at 64 °C");
    assert_eq!(alarm(5, ServoHealth { overloaded: true, ..well() }).unwrap(), "gripper is overloaded");
    let overvolted = alarm(1, ServoHealth { volts: 8.1, ..well() }).unwrap();
    assert!(overvolted.starts_with("shoulder_lift gets 8.1 V, but is made for at most 8 V"), "{overvolted}");
}

#[test]
fn an_alarm_takes_three_readings_in_a_row_of_one_servo_on_a_powered_arm() {
    let hot = |index| arm_with(index, ServoHealth { celsius: 70.0, ..well() });
    let (limp, mut watch) = (ArmState { torque: false, ..hot(1) }, ServoWatch::default());
    let mut judge = |state: &ArmState| {
        let alarms = Vec::from_iter(watch.judge(&arm(), state).iter().map(|alarm| (alarm.servo, alarm.is_new)));
        (alarms, watch.is_suspicious())
    };
    for state in [&hot(2), &hot(2), &hot(1), &hot(1)] {
        assert_eq!(judge(state), (vec![], true));
    }
    assert_eq!(judge(&hot(1)), (vec![(1, true)], false));
    assert_eq!(judge(&hot(1)), (vec![(1, false)], false));
    assert_eq!(judge(&limp), (vec![], false));
}
