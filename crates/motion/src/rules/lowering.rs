//! Lets a powered arm down under its own weight.
//!
//! Each joint's goal is brought slowly to where the joint is, and never beyond, so nothing is pushed. An arm that
//! rests with no offset left is carried by the table or by its gears, and torque can go off without a fall.

use std::time::Duration;

use reins_model::{AfterStop, ArmLimits, ArmState, Joints, Time};

use crate::arm::PlanningScene;

/// How fast the tip may sink, in m/s. A quarter is spare, for joints that stick and slip.
const TIP_SPEED: f64 = 0.075;
/// The speed limit in rad/s for a joint whose turning hardly moves the tip.
const MAX_JOINT_SPEED: f64 = 20f64.to_radians();
/// The wait before lowering, which an arm that was moving needs to come to its hold.
const HOLD_FIRST: Duration = Duration::from_millis(150);
const MAX_TIME: Duration = Duration::from_secs(10);
/// The most time that one step counts for. A late step must not let the arm drop.
const MAX_STEP: Duration = Duration::from_millis(40);
/// An encoder's tick. A goal moves by whole ones.
const TICK: f64 = std::f64::consts::TAU / 4095.0;
/// An arm rests once it has stayed within this angle for this long.
const REST: (f64, Duration) = (1.5 * TICK, Duration::from_millis(300));
/// Above this height of the tip over the table, a resting arm keeps its torque.
const LIMP_HEIGHT: f64 = 0.1;
/// A tip below this height has the fingers on the table.
const ON_TABLE: f64 = 0.015;
/// The path ahead is checked for this many seconds, which is more than a sinking arm takes to stop.
const LOOKAHEAD: f64 = 0.3;

#[derive(Debug, PartialEq)]
pub enum Descent {
    /// Take this much off each joint's offset.
    Ease(f64),
    Release,
    KeepHolding(AfterStop),
}

#[derive(Default)]
pub struct Lowering {
    /// When its first and its latest step were.
    steps: Option<(Time, Time)>,
    rest: Option<(Time, Joints)>,
    /// How far the goals may still move, from steps that allowed less than a tick.
    allowance: f64,
}

impl Lowering {
    pub fn step(&mut self, now: Time, limits: &ArmLimits, scene: &PlanningScene, arm: &ArmState) -> Descent {
        let (began, last) = self.steps.unwrap_or((now, now));
        self.steps = Some((began, now));
        if !arm.torque {
            return Descent::Release;
        }
        let offsets: Joints = arm.efforts.iter().map(|effort| effort.offset).collect();
        let tip = limits.model.tip(&arm.joints);
        // A joint that has folded past its calibrated range keeps an offset, because its goal cannot follow it there.
        let on_table = tip.z - limits.table_z < ON_TABLE;
        let unloaded = arm.efforts.iter().all(|it| it.offset.abs() <= REST.0 || (it.at_range_end && on_table));
        let still = self.rest.filter(|(_, pose)| pose.distance(&arm.joints) <= REST.0);
        self.rest = unloaded.then(|| still.unwrap_or((now, arm.joints)));
        let frames = limits.model.link_frames(&arm.joints, 0.0);
        if self.rest.is_some_and(|(since, _)| now - since >= REST.1) {
            let is_low = tip.z - limits.table_z < LIMP_HEIGHT;
            return if is_low { Descent::Release } else { Descent::KeepHolding(AfterStop::RestsHigh) };
        }
        if now - began >= MAX_TIME {
            return Descent::KeepHolding(AfterStop::OutOfTime);
        }
        // Pan and roll carry nothing, so they do not move.
        let sinks = |joint: usize| (1..4).contains(&joint) && offsets[joint] != 0.0;
        let lever = |joint: usize| (tip - frames[joint + 1].translation).cross(frames[joint + 1].z_axis).length();
        let levers: f64 = (1..4).filter(|&joint| sinks(joint) || arm.velocities[joint] != 0.0).map(lever).sum();
        let speed = (TIP_SPEED / levers).min(MAX_JOINT_SPEED);
        let ahead = |joint: usize| if sinks(joint) { -(speed * LOOKAHEAD).copysign(offsets[joint]) } else { 0.0 };
        let ahead: Joints = arm.joints.iter().enumerate().map(|(joint, angle)| angle + ahead(joint)).collect();
        if scene.sinks_into_keep_out(&arm.joints, &ahead, arm.opening) {
            return Descent::KeepHolding(AfterStop::OverKeepOut);
        }
        let seconds = if now - began < HOLD_FIRST { 0.0 } else { (now - last).min(MAX_STEP).as_secs_f64() };
        let allowed = self.allowance + speed * seconds;
        self.allowance = allowed % TICK;
        Descent::Ease(allowed - self.allowance)
    }
}
