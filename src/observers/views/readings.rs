//! The devices' state as standard messages.

use glam::DVec3;

use super::car_body::{Car, ODOM_FRAME, RANGE_LINK};
use super::description::Description;
use super::{EverySecond, Fresh, Out, View, arm_body};
use crate::bag::messages::{
    BatteryState, Header, JointState, Odometry, PoseWithCovariance, Range, Time, Twist, TwistWithCovariance,
};
use crate::bag::{Channel, Outlet};
use crate::base::{ECHO_RANGE, HALF_BEAM};
use crate::model::{ArmState, BaseState, Battery, Echo, State};
use crate::robot::Robot;

const JOINT_STATES: Outlet<JointState> = Outlet::new("joint_states", 10);
const ODOM: Outlet<Odometry> = Outlet::new("odom", 10);
const RANGE: Outlet<Range> = Outlet::new("range", 5);
const BATTERY_STATE: Outlet<BatteryState> = Outlet::new("battery_state", 5);

const LITHIUM_ION: u8 = 2;
const CELLS: usize = 2;
const ULTRASOUND: u8 = 0;
/// A nominal variance. The car has no encoders, and zero would tell a filter to trust it above all else.
const POSE_VARIANCE: f64 = 1.0;
const TWIST_VARIANCE: f64 = 0.01;

/// The arm's state, if it answers. One that does not is left out, so that its frames and readings go stale.
pub fn answering_arm(state: &State) -> Option<&ArmState> {
    state.arm.as_ref().filter(|arm| arm.fault.is_none())
}

pub fn answering_base(state: &State) -> Option<&BaseState> {
    state.base.as_ref().filter(|base| base.fault.is_none())
}

pub struct ArmReadings {
    names: Vec<String>,
    fresh: Fresh,
}

impl ArmReadings {
    pub fn new(body: &Description) -> Self {
        Self { names: body.hinges().map(|(joint, _)| joint.name.clone()).collect(), fresh: Fresh::default() }
    }
}

impl View for ArmReadings {
    fn channels(&self) -> Vec<Channel> {
        vec![JOINT_STATES.channel()]
    }

    fn look(&mut self, _: &Robot, state: &State, out: &mut Out) {
        let Some(arm) = answering_arm(state).filter(|arm| self.fresh.is_new(arm.measured_at)) else { return };
        // The gripper's speed is not measured, and a message gives all speeds or none.
        out.send_as_of(arm.measured_at, &JOINT_STATES, |stamp| JointState {
            header: Header::new(stamp, ""),
            name: self.names.clone(),
            position: arm_body::angles(arm),
            ..JointState::default()
        });
    }
}

pub struct CarReadings {
    car: Car,
    echo: Fresh,
    battery: EverySecond,
}

impl CarReadings {
    pub fn new(car: &Car) -> Self {
        Self { car: car.clone(), echo: Fresh::default(), battery: EverySecond::default() }
    }
}

impl View for CarReadings {
    fn channels(&self) -> Vec<Channel> {
        vec![ODOM.channel(), RANGE.channel(), BATTERY_STATE.channel()]
    }

    fn look(&mut self, _: &Robot, state: &State, out: &mut Out) {
        let Some(base) = answering_base(state) else { return };
        out.send(&ODOM, |stamp| odometry(stamp, &self.car, base));
        if let Some((heard_at, echo)) = base.echo.as_ref().filter(|(heard_at, _)| self.echo.is_new(*heard_at)) {
            out.send_as_of(*heard_at, &RANGE, |stamp| range(stamp, echo));
        }
        if let Some(reading) = base.battery.filter(|_| self.battery.is_due(out.now())) {
            out.send(&BATTERY_STATE, |stamp| battery(stamp, self.car.body.root(), reading));
        }
    }
}

/// The battery's message. The Robot HAT measures only the pack's voltage, and NaN says "not measured".
fn battery(stamp: Time, frame: &str, reading: Battery) -> BatteryState {
    BatteryState {
        header: Header::new(stamp, frame),
        voltage: reading.volts as f32,
        temperature: f32::NAN,
        current: f32::NAN,
        charge: f32::NAN,
        capacity: f32::NAN,
        design_capacity: f32::NAN,
        percentage: (reading.percent / 100.0) as f32,
        power_supply_technology: LITHIUM_ION,
        present: true,
        cell_voltage: vec![f32::NAN; CELLS],
        cell_temperature: vec![f32::NAN; CELLS],
        ..BatteryState::default()
    }
}

fn odometry(stamp: Time, car: &Car, base: &BaseState) -> Odometry {
    let yaw_rate = base.speed * base.steering.tan() / car.wheelbase;
    let twist = Twist { linear: (DVec3::X * base.speed).into(), angular: (DVec3::Z * yaw_rate).into() };
    Odometry {
        header: Header::new(stamp, ODOM_FRAME),
        child_frame_id: car.body.root().to_owned(),
        pose: PoseWithCovariance { pose: base.pose.frame().into(), covariance: diagonal(POSE_VARIANCE) },
        twist: TwistWithCovariance { twist, covariance: diagonal(TWIST_VARIANCE) },
    }
}

fn diagonal(variance: f64) -> [[f64; 6]; 6] {
    std::array::from_fn(|row| std::array::from_fn(|column| if row == column { variance } else { 0.0 }))
}

/// An echo's message. The values that are no distance follow REP 117.
fn range(stamp: Time, echo: &Echo) -> Range {
    let range = match *echo {
        Echo::Distance(metres) if metres < ECHO_RANGE.min => f32::NEG_INFINITY,
        Echo::Distance(metres) if metres <= ECHO_RANGE.max => metres as f32,
        Echo::Distance(_) | Echo::Nothing => f32::INFINITY,
        Echo::Fault(_) => f32::NAN,
    };
    Range {
        header: Header::new(stamp, RANGE_LINK),
        radiation_type: ULTRASOUND,
        field_of_view: f64::from(2 * HALF_BEAM).to_radians() as f32,
        min_range: ECHO_RANGE.min as f32,
        max_range: ECHO_RANGE.max as f32,
        range,
        variance: 0.0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn readings_that_are_no_distance_follow_rep_117() {
        let shown = |echo| range(Time::default(), &echo).range;
        let distances = [0.019, 0.02, 4.0, 4.01].map(|metres| shown(Echo::Distance(metres)));
        assert_eq!(distances, [f32::NEG_INFINITY, 0.02, 4.0, f32::INFINITY]);
        assert_eq!(shown(Echo::Nothing), f32::INFINITY);
        assert!(shown(Echo::Fault("unplugged".into())).is_nan());
    }
}
