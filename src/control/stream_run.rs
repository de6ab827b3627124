//! Carries out a joint stream, one period at a time.

use std::time::Duration;

use super::{SharedScene, SharedState};
use crate::arm::{Follower, Restraint};
use crate::drivers::{ArmDevice, DeviceError};
use crate::model::{ArmLimits, ArmState, Call, Joints, Region, Streaming, Time};
use crate::rules::{Arrival, JamWatch};
use crate::safety::{PERIOD, Permit};

/// A goal that is further than this from its target counts as clamped.
const CLAMPED: f64 = 3f64.to_radians();
/// How long the cause of a clamp is shown, so that a person can read it.
const SHOWN_FOR: Duration = Duration::from_millis(600);
/// A step that comes sooner after the last has nothing to add.
const MIN_STEP: Duration = Duration::from_millis(2);

pub struct StreamRun {
    /// The limits and the zone that bind this call.
    limits: ArmLimits,
    zone: Option<Region>,
    scene_version: u64,
    start: Joints,
    follower: Follower,
    jams: JamWatch,
    last_write: Option<Time>,
    shown_until: Time,
    pub streaming: Streaming,
}

impl StreamRun {
    pub fn new(call: &Call, limits: &ArmLimits, scene: &SharedScene, arm: &ArmState) -> Self {
        let (scope, scene) = (call.terms().scope, scene.current());
        let (zone, limits) = (limits.zone_of(&scope).cloned(), limits.clone().slowed_for(&scope));
        let follower = Follower::new(&limits, &scene.within(zone.as_ref()), arm);
        let (start, sender) = (follower.goal(), call.caller.clone());
        let streaming = Streaming { sender, sent: start, sent_opening: arm.opening, held_back_by: None };
        let (jams, last_write, shown_until) = Default::default();
        Self { limits, zone, scene_version: scene.version(), start, follower, jams, last_write, shown_until, streaming }
    }

    /// Takes the newest target, and makes at most one write.
    pub fn advance(
        &mut self,
        permit: Permit,
        device: &mut dyn ArmDevice,
        (shared, scene, call): (&SharedState, &SharedScene, &Call),
        arm: &ArmState,
    ) -> Result<Arrival, DeviceError> {
        let now = permit.at();
        // After a hiccup the arm goes on from where it was, rather than jump to catch up.
        let span = self.last_write.map_or(MIN_STEP, |last| (now - last).min(2 * PERIOD));
        let newest = shared.senders.lock().within(call).map(|it| (it.targets.clone(), it.listener.take()));
        let Some((targets, listener)) = newest.filter(|_| span >= MIN_STEP) else { return Ok(Arrival::UnderWay) };
        let target = targets.target([self.last_write.replace(now).unwrap_or_default(), now], &self.start);

        scene.follow_gripper(&arm.into());
        let scene = scene.current();
        if std::mem::replace(&mut self.scene_version, scene.version()) != scene.version() {
            self.follower.set_scene(&scene.within(self.zone.as_ref()), arm);
        }
        let (goal, restraint) = self.follower.step(span.as_secs_f64(), &target, arm);
        device.stream(permit, &goal)?;

        let clamp = Some(goal.joints.distance(&target.joints)).filter(|&apart| apart > CLAMPED);
        if clamp.is_some() {
            (self.streaming.held_back_by, self.shown_until) = (Some(self.in_words(restraint)), now + SHOWN_FOR);
        }
        self.streaming.held_back_by.take_if(|_| now >= self.shown_until);
        (self.streaming.sent, self.streaming.sent_opening) = (goal.joints, goal.opening.unwrap_or(arm.opening));
        if let Some(state) = shared.arm.state.lock().as_mut() {
            state.stream = Some(self.streaming.clone());
        }
        if let Some(sender) = shared.senders.lock().within(call) {
            sender.tally.seconds += goal.seconds;
            sender.tally.clamped_seconds += clamp.map_or(0.0, |_| goal.seconds);
            sender.tally.most_clamped = sender.tally.most_clamped.max(clamp.unwrap_or_default());
        }
        let _nobody_need_listen = listener.map(|listener| listener.send(()));
        Ok(self.jams.judge(span, &self.limits, self.follower.pushes(), arm))
    }

    fn in_words(&self, restraint: Restraint) -> String {
        match restraint {
            Restraint::Obstacle(words) => words,
            Restraint::Resistance(joint) => format!("something in the way of {}", self.limits.joints[joint].name),
            Restraint::Range(joint) => format!("the end of {}'s range", self.limits.joints[joint].name),
            Restraint::Approach => "the slow approach to a first target".to_owned(),
            Restraint::Speed => "the speed limit".to_owned(),
        }
    }
}
