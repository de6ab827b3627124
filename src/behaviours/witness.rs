//! Checks a drive against what the range and the camera show, since wheels turn just as well when the car is wedged.
//!
//! Neither alone proves that it stands: a wall alongside echoes from the same distance all the way, and a bare
//! wall looks the same from anywhere.

use serde_json::{Value, json};

use crate::base::arc_length;
use crate::model::{BaseState, Code, Echo, Pose2, Refusal, Time, rounded};
use crate::robot::{Camera, Frame, PendingCapture, Robot};
use crate::vision::{STILL_BELOW, change, has_features};

// All in metres of travel.
/// How far the car may go unconfirmed. After that, the camera is asked.
const SLACK: f64 = 0.04;
/// The gap between two pictures that are compared: with a range that stands still, and with none.
const BETWEEN_PICTURES: (f64, f64) = (0.08, 0.2);
/// With no camera, a range that had followed the car and then stands still for so long is proof enough.
const FROZEN: f64 = 0.15;

/// A place on the way.
#[derive(Clone, Copy)]
struct Mark {
    travelled: f64,
    pose: Pose2,
}

pub struct Witness<'a> {
    robot: &'a Robot,
    camera: Option<&'a Camera>,
    car: BaseState,
    travelled: f64,
    /// The direction of the latest travel: 1 forward, -1 backward.
    gear: f64,
    /// Where the car was last seen to move.
    moving_at: Mark,
    /// How much of the way up to there nothing has confirmed.
    unverified: f64,
    /// The same, as of the last look at the floor.
    unverified_at_look: f64,
    heard_at: Option<Time>,
    /// The range, and the travel at which it last changed.
    range: Option<(f64, f64)>,
    range_followed: bool,
    /// The latest picture, with the travel at which it was taken.
    picture: Option<(Frame, f64)>,
    awaited: Option<PendingCapture<Frame>>,
    /// Once the car is stuck, the uncertainty of where it stuck.
    stuck: Option<f64>,
}

/// Whether two ranges differ by more than two pings at one thing do.
pub fn range_differs(now: f64, then: f64) -> bool {
    (now - then).abs() > 0.012 + 0.005 * now
}

impl<'a> Witness<'a> {
    pub fn new(robot: &'a Robot) -> Self {
        let car = robot.state().base.unwrap_or_default();
        let mut witness = Self {
            robot,
            camera: None,
            travelled: 0.0,
            gear: 1.0,
            moving_at: Mark { travelled: 0.0, pose: car.pose },
            car,
            unverified: 0.0,
            unverified_at_look: 0.0,
            heard_at: None,
            range: None,
            range_followed: false,
            picture: None,
            awaited: None,
            stuck: None,
        };
        witness.listen();
        witness
    }

    /// Starts to use the camera, with a first picture now. Odometry that is measured needs none.
    pub fn use_camera(&mut self) {
        self.camera = self.robot.cameras().on_car().filter(|_| self.car.pose_estimated);
        self.awaited = self.camera.map(Camera::frame);
    }

    /// The distance driven by odometry, forward and backward alike.
    pub fn travelled(&mut self) -> f64 {
        let last = std::mem::replace(&mut self.car, self.robot.state().base.unwrap_or_default()).pose;
        let ahead = (self.car.pose.x - last.x) * last.yaw.cos() + (self.car.pose.y - last.y) * last.yaw.sin();
        self.gear = if ahead == 0.0 { self.gear } else { ahead.signum() };
        self.travelled += arc_length(last, self.car.pose);
        self.travelled
    }

    /// Refuses if the sensors show that the car is stuck. Call it often while the car drives. It never waits.
    pub fn observe(&mut self) -> Result<(), Refusal> {
        self.travelled();
        if !self.car.pose_estimated {
            self.note_motion();
            return Ok(());
        }
        self.listen();
        if let Some(Ok(Some(frame))) = self.awaited.as_mut().map(PendingCapture::try_recv) {
            self.awaited = None;
            self.compare(frame)?;
        }
        if self.camera.is_none() && self.range_followed && self.unconfirmed() >= FROZEN {
            return Err(self.declare_stuck("the range stopped changing"));
        }
        let gap = if self.range.is_some() { BETWEEN_PICTURES.0 } else { BETWEEN_PICTURES.1 };
        let is_due =
            self.picture.as_ref().map_or(self.unconfirmed() >= SLACK, |(_, taken)| self.travelled - taken >= gap);
        if is_due && self.awaited.is_none() {
            self.awaited = self.camera.map(Camera::frame);
        }
        Ok(())
    }

    /// As [`Self::observe`], for a car that stands and takes its own pictures. Each has the head aimed alike.
    pub fn see(&mut self, frame: &Frame) -> Result<(), Refusal> {
        let travelled = self.travelled();
        let is_due = self.picture.as_ref().is_none_or(|(_, taken)| travelled - taken >= BETWEEN_PICTURES.0);
        if is_due && self.car.pose_estimated { self.compare(Ok(frame.clone())) } else { Ok(()) }
    }

    /// Takes in whether the floor has confirmed the way since the last look at it.
    pub fn see_floor(&mut self, is_confirmed: bool) {
        if is_confirmed {
            self.moving_at = Mark { travelled: self.travelled, pose: self.car.pose };
            self.unverified = self.unverified_at_look;
        }
        self.unverified_at_look = self.unverified;
    }

    /// Judges the last of the way, once the car stands.
    pub async fn conclude(&mut self) -> Result<(), Refusal> {
        self.observe()?;
        if self.caveat().is_some() {
            let _in_the_state_too = self.robot.echo().await;
            self.observe()?;
        }
        let can_compare = self.picture.as_ref().is_some_and(|(_, taken)| self.travelled - taken >= SLACK);
        match self.camera.filter(|_| can_compare && self.unconfirmed() > SLACK) {
            Some(camera) => {
                self.awaited.take().unwrap_or_else(|| camera.frame()).await.map_or(Ok(()), |frame| self.compare(frame))
            }
            None => Ok(()),
        }
    }

    /// Once the car stands, takes what its wheels ran in vain off its odometry.
    pub fn take_back(&mut self) {
        let Some(uncertainty) = self.stuck.take() else { return };
        let in_vain = self.travelled() - self.moving_at.travelled;
        self.robot.navigator().take_back(self.moving_at.pose, in_vain * self.gear, uncertainty);
        (self.travelled, self.car.pose) = (self.moving_at.travelled, self.moving_at.pose);
    }

    /// What an answer's message must add, unless the sensors have confirmed the drive.
    pub fn caveat(&self) -> Option<String> {
        let unverified = self.unverified + self.unconfirmed();
        let is_confirmed = unverified <= SLACK && unverified <= self.travelled / 2.0;
        (!is_confirmed).then(|| format!("; no sensor confirmed {} m of that", rounded(unverified, 2)))
    }

    /// What an answer's message must add for a range sensor that does not work. Empty if it does.
    pub fn sensor_fault(&self) -> String {
        self.car.range_fault().map(|fault| format!("; it drove blind, because {fault}")).unwrap_or_default()
    }

    /// What every drive adds to its answer.
    pub fn fields(&self, confirmed: bool) -> Value {
        json!({"pose": self.car.pose_fields(), "confirmed": confirmed})
    }

    fn unconfirmed(&self) -> f64 {
        self.travelled - self.moving_at.travelled
    }

    fn note_motion(&mut self) {
        (self.moving_at, self.picture) = (Mark { travelled: self.travelled, pose: self.car.pose }, None);
    }

    fn listen(&mut self) {
        let Some((at, echo)) = self.car.echo.clone().filter(|(at, _)| Some(*at) != self.heard_at) else { return };
        self.heard_at = Some(at);
        let Echo::Distance(range) = echo else { return (self.range, self.range_followed) = (None, false) };
        let (then, since) = *self.range.get_or_insert((range, self.travelled));
        if !range_differs(range, then) {
            return;
        }
        let (shift, travel, is_straight) =
            ((range - then).abs(), self.travelled - since, self.car.steering.abs() < 0.05);
        // The wheels slip, or the echo is from a wall at a slant.
        if is_straight && shift < travel / 2.0 {
            self.unverified += self.unconfirmed();
        }
        self.range_followed = is_straight && (travel / 2.0..=1.5 * travel + 0.02).contains(&shift);
        self.range = Some((range, self.travelled));
        self.note_motion();
    }

    fn compare(&mut self, frame: Result<Frame, Refusal>) -> Result<(), Refusal> {
        let Ok(frame) = frame else {
            self.camera = None;
            return Ok(());
        };
        let here = Mark { travelled: self.travelled - arc_length(frame.odometry, self.car.pose), pose: frame.odometry };
        // The range has seen the car move since, which would be all that a later picture showed.
        if here.travelled < self.moving_at.travelled - 1e-6 {
            return Ok(());
        }
        match self.picture.take() {
            Some((earlier, _)) if change(&earlier.picture, &frame.picture) >= STILL_BELOW => self.moving_at = here,
            Some((_, taken)) if self.range.is_some_and(|(_, since)| since <= taken + 1e-6) => {
                return Err(self.declare_stuck("neither the picture nor the range changed"));
            }
            Some((_, taken)) if here.travelled - taken >= FROZEN && has_features(&frame.picture) => {
                return Err(self.declare_stuck("the picture did not change"));
            }
            _ => {}
        }
        self.picture = Some((frame, here.travelled));
        Ok(())
    }

    fn declare_stuck(&mut self, evidence: &str) -> Refusal {
        self.stuck = Some(if self.range_followed { SLACK } else { BETWEEN_PICTURES.1 });
        let message = format!(
            "The car is stuck: its wheels ran, but {evidence}{}. Try the other direction once.",
            self.sensor_fault()
        );
        Refusal::new(Code::Stuck, message)
    }
}
