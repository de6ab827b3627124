//! An Ackermann base behind a command topic, watched through its odometry.

use std::time::Duration;

use reins_config::CommandType;
use reins_core::Permit;
use reins_model::{Pose2, Time};

use super::Shared;
use super::track::Track;
use crate::{BaseDevice, BaseReading, DeviceError};

const ODOMETRY_FRESH_FOR: Duration = Duration::from_millis(500);
/// The most that odometry shows at rest, in metres and in metres a second.
const POSITION_NOISE: f64 = 0.002;
const SPEED_NOISE: f64 = 0.01;
/// A best-effort subscriber may miss a message, so a zero is sent again this often.
const ZERO_REPEATS: u8 = 2;
const REPEAT_AFTER: Duration = Duration::from_millis(20);

/// A command for the base. Each message type takes two of its three values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BaseCommand {
    pub speed: f64,
    pub steering: f64,
    pub yaw_rate: f64,
}

pub trait BaseOutput: Send {
    fn publish(&mut self, command: BaseCommand) -> Result<(), String>;

    /// Why a command would reach nobody, as a clause.
    fn absence(&self) -> Option<String>;
}

#[derive(Clone, Copy)]
struct Odometry {
    pose: Pose2,
    speed: f64,
    stamp: i64,
    tracks: [Track; 2],
}

impl Odometry {
    fn is_still(&self) -> bool {
        self.speed.abs() < SPEED_NOISE && self.tracks.iter().all(Track::is_still)
    }
}

#[derive(Default)]
pub struct BaseFeed {
    /// The odometry topic, or `None` for a base with no odometry.
    topic: Option<String>,
    odometry: Option<Odometry>,
    /// The speed that was last commanded.
    pub(super) speed: f64,
}

impl BaseFeed {
    pub fn new(odometry_topic: Option<String>) -> Self {
        Self { topic: odometry_topic, ..Self::default() }
    }

    /// Takes a report, unless it is no number or its stamp repeats. Zero is no stamp.
    pub fn on_message(&mut self, now: Time, stamp: i64, pose: Pose2, speed: f64) {
        let repeats = stamp != 0 && self.odometry.is_some_and(|last| last.stamp == stamp);
        if repeats || ![pose.x, pose.y, pose.yaw, speed].iter().all(|value| value.is_finite()) {
            return;
        }
        let position = [pose.x, pose.y];
        let mut tracks = self.odometry.map_or(position.map(|along| Track::new(now, along)), |last| last.tracks);
        tracks.iter_mut().zip(position).for_each(|(track, along)| track.on_message(now, along, POSITION_NOISE));
        self.odometry = Some(Odometry { pose, speed, stamp, tracks });
    }

    fn fresh(&self, now: Time) -> Result<Option<Odometry>, String> {
        let Some(topic) = &self.topic else { return Ok(None) };
        match self.odometry {
            Some(odometry) if now - odometry.tracks[0].heard <= ODOMETRY_FRESH_FOR => Ok(Some(odometry)),
            Some(_) => {
                Err(format!("{topic} has had no fresh odometry for over {} s", ODOMETRY_FRESH_FOR.as_secs_f64()))
            }
            None => Err(format!("no odometry has been heard on {topic}")),
        }
    }
}

/// A zero that feedback has yet to confirm.
struct Braking {
    sent: Time,
    repeats_left: u8,
}

pub struct RosBase {
    feed: Shared<BaseFeed>,
    output: Box<dyn BaseOutput>,
    /// Its commands hold an angle. A twist turns the wheels only while they roll.
    steers_at_rest: bool,
    wheelbase: f64,
    /// The steering that was last commanded, or `None` before the first command.
    steering: Option<f64>,
    braking: Option<Braking>,
}

impl RosBase {
    pub fn new(feed: Shared<BaseFeed>, output: Box<dyn BaseOutput>, kind: CommandType, wheelbase: f64) -> Self {
        Self { feed, output, steers_at_rest: kind == CommandType::Ackermann, wheelbase, steering: None, braking: None }
    }

    /// Commands zero speed. Before the first command, even a zero would turn an Ackermann base's wheels to some angle.
    /// So one that is known to stand still is left alone.
    fn send_zero(&mut self, now: Time) -> Result<(), DeviceError> {
        let parked = matches!(self.feed.lock().fresh(now), Ok(Some(odometry)) if odometry.is_still());
        if parked && self.steers_at_rest && self.steering.is_none() { Ok(()) } else { self.command(0.0) }
    }

    fn command(&mut self, speed: f64) -> Result<(), DeviceError> {
        let steering = self.steering.unwrap_or(0.0);
        self.feed.lock().speed = speed;
        let yaw_rate = speed * steering.tan() / self.wheelbase;
        self.output.publish(BaseCommand { speed, steering, yaw_rate }).map_err(DeviceError::Failed)
    }

    fn why_not_stopped(&self, now: Time, braked: Time) -> Option<String> {
        match self.feed.lock().fresh(now) {
            Err(stale) => Some(stale),
            Ok(None) => self.output.absence(),
            Ok(Some(odometry)) => {
                let still = odometry.is_still() && odometry.tracks[0].heard > braked;
                (!still).then(|| "its odometry does not show it at rest".to_owned())
            }
        }
    }
}

impl BaseDevice for RosBase {
    fn sense(&mut self, now: Time) -> Result<BaseReading, DeviceError> {
        let odometry = self.feed.lock().fresh(now).map_err(DeviceError::Failed)?;
        if let Some(absence) = self.output.absence() {
            return Err(DeviceError::Failed(absence));
        }
        Ok(BaseReading { odometry: odometry.map(|odometry| odometry.pose), ..BaseReading::default() })
    }

    fn drive(&mut self, _: Permit, speed: f64, steering: f64) -> Result<(), DeviceError> {
        (self.steering, self.braking) = (Some(steering), None);
        self.command(speed)
    }

    fn steer(&mut self, _: Permit, steering: f64) -> Result<(), DeviceError> {
        self.steering = Some(steering);
        if self.steers_at_rest { self.command(0.0) } else { Ok(()) }
    }

    fn look(&mut self, _: Permit, _pan: Option<f64>, _tilt: Option<f64>) -> Result<(), DeviceError> {
        Err(DeviceError::Failed("a base behind ROS has no head".to_owned()))
    }

    fn brake(&mut self, now: Time) -> Result<(), DeviceError> {
        self.braking = Some(Braking { sent: now, repeats_left: ZERO_REPEATS });
        self.send_zero(now)
    }

    fn settle(&mut self, now: Time) -> Result<(), DeviceError> {
        let Some(Braking { sent, repeats_left }) = self.braking else { return Ok(()) };
        let repeats_done = u32::from(ZERO_REPEATS - repeats_left);
        if repeats_left > 0 && now - sent >= REPEAT_AFTER * (repeats_done + 1) {
            self.braking = Some(Braking { sent, repeats_left: repeats_left - 1 });
            self.send_zero(now)?;
        }
        let reason = self.why_not_stopped(now, sent);
        if reason.is_none() && repeats_left == 0 {
            self.braking = None;
        }
        reason.map_or(Ok(()), |reason| Err(DeviceError::Failed(reason)))
    }
}
