//! Keeps the wheels turning on a lease that is renewed before it ends.

use std::time::Duration;

use futures::future::{Either, select};

use super::{Step, Steps, Witness};
use crate::model::{BaseLimits, BaseMotion, BaseState, Code, Refusal, Segment, Time};
use crate::robot::shutting_down;
use crate::rules::{BaseOrder, clamp_base};
use crate::safety::STREAM_LEASE;

/// Nearer than this to the end of a segment is there.
const CLOSE_ENOUGH: f64 = 0.002;
/// Odometry that gains no centimetre in this time, while the wheels are told to turn, means stuck.
const STUCK_AFTER: Duration = Duration::from_secs(2);

pub struct Wheels<'a> {
    steps: &'a Steps,
    pub limits: &'a BaseLimits,
    lease: Option<Step>,
    pub witness: Witness<'a>,
    /// How far the car had come when it was last seen to gain, and for how long it has not since.
    headway: (f64, Duration),
    found_steering: f64,
    /// How long [`Self::roll`] takes at the most.
    pub renewal: Duration,
}

impl<'a> Wheels<'a> {
    pub fn new(steps: &'a Steps) -> Result<Self, Refusal> {
        let robot = steps.robot();
        let (limits, state) = (robot.limits().base.as_ref().zip(robot.state().base))
            .ok_or_else(|| Refusal::new(Code::UnknownTool, "This robot has no wheels."))?;
        let (witness, found_steering) = (Witness::new(robot), state.steering);
        robot.check_stowed()?;
        let renewal = limits.lease.min(STREAM_LEASE) / 5;
        Ok(Self { steps, limits, lease: None, witness, headway: Default::default(), found_steering, renewal })
    }

    /// Lets the witness use the camera, for a behaviour that has no other use for it. A dry run takes no picture.
    pub fn with_camera(mut self) -> Self {
        if !self.steps.is_dry_run() {
            self.witness.use_camera();
        }
        self
    }

    /// As [`Self::new`], but where the map binds the car and it does not know its place, it looks first.
    pub async fn located(steps: &'a Steps) -> Result<Self, Refusal> {
        if !steps.is_dry_run() {
            steps.wait(super::locate_if_needed(steps.robot())).await??;
        }
        Self::new(steps)
    }

    pub fn state(&self) -> BaseState {
        self.steps.robot().state().base.unwrap_or_default()
    }

    pub fn travelled(&mut self) -> f64 {
        self.witness.travelled()
    }

    /// The segment as the core would clamp it, if the way is clear now.
    pub fn dry_run(&self, segment: Segment) -> Result<Segment, Refusal> {
        let clamped @ Segment { speed, steering, .. } = self.clamp(segment)?;
        self.steps.dry_run(BaseMotion::Leg { speed, steering, seconds: 0.0 }).map(|_| clamped)
    }

    /// The segment as the core would clamp it, whatever is in the way.
    pub fn clamp(&self, segment: Segment) -> Result<Segment, Refusal> {
        let Segment { speed, steering, .. } = segment;
        match clamp_base(self.limits, BaseMotion::Leg { speed, steering, seconds: 0.0 })? {
            BaseOrder::Drive { speed, steering: Some(steering), .. } if speed != 0.0 => {
                Ok(Segment { speed, steering, ..segment })
            }
            _ => Err(Refusal::new(Code::OutOfRange, "speed is 0, so the car would never arrive. Give 1 or more.")),
        }
    }

    /// Drives a segment that [`Self::dry_run`] has clamped, and stands still.
    pub async fn cover(&mut self, segment: Segment, mut on_travel: impl FnMut(f64)) -> Result<(), Refusal> {
        self.steer(segment.steering).await?;
        let end = self.travelled() + segment.distance;
        loop {
            let left = end - self.travelled();
            on_travel(segment.distance - left);
            if left < CLOSE_ENOUGH {
                return self.rest().await;
            }
            self.roll(Segment { distance: left, ..segment }).await?;
        }
    }

    /// Leases the wheels for the segment or a part of it, and returns when it is time to renew. The
    /// lease never reaches past the segment, however late the renewal comes.
    pub async fn roll(&mut self, Segment { distance, speed, steering }: Segment) -> Result<(), Refusal> {
        let seconds = (distance / speed.abs()).min(self.limits.lease.min(STREAM_LEASE).as_secs_f64());
        let began = self.steps.now();
        let mut lease = self.steps.start(BaseMotion::Leg { speed, steering, seconds });
        if let Some(renewed) = self.lease.take() {
            renewed.ended().await?;
        }
        match select(&mut lease.receiver, self.steps.timer(self.renewal)).await {
            Either::Left((outcome, _)) => _ = outcome.map_err(|_| shutting_down())?.result?,
            Either::Right(_) => self.lease = Some(lease),
        }
        self.check_headway(began).and_then(|()| self.witness.observe())
    }

    /// Ends the lease, and returns once the motors are off.
    pub async fn rest(&mut self) -> Result<(), Refusal> {
        if let Some(lease) = self.lease.take() {
            self.steps.robot().cancel(&lease.call);
            match lease.ended().await {
                Err(refusal) if refusal.code != Code::Cancelled => return Err(refusal),
                _ => {}
            }
        }
        Ok(())
    }

    /// Likewise, and returns once the car has rolled to a stand.
    pub async fn stand(&mut self) -> Result<(), Refusal> {
        self.rest().await?;
        self.steps.pause(self.steps.robot().navigator().time_to_rest()).await
    }

    /// Turns the front wheels while the car stands.
    pub async fn steer(&mut self, angle: f64) -> Result<(), Refusal> {
        self.rest().await?;
        self.steps.run(BaseMotion::Steer { angle }).await.map(drop)
    }

    /// Turns the front wheels back to where they were found, since what `steer` has set stays set.
    async fn put_back(&mut self) -> Result<(), Refusal> {
        if self.state().steering == self.found_steering {
            self.rest().await
        } else {
            self.steer(self.found_steering).await
        }
    }

    /// Stands still, awaits the witness's verdict, and puts the front wheels back if the call may still move them.
    pub async fn finish(&mut self, mut result: Result<(), Refusal>) -> Result<(), Refusal> {
        result = result.and(self.rest().await);
        if result.is_ok() {
            result = self.steps.wait(self.witness.conclude()).await.and_then(|verdict| verdict);
        }
        self.witness.take_back();
        let put_back = self.put_back().await;
        result.and(put_back)
    }

    fn check_headway(&mut self, since: Time) -> Result<(), Refusal> {
        let (travelled, (gained_at, idle)) = (self.travelled(), self.headway);
        let idle = idle + (self.steps.now() - since);
        self.headway = if travelled - gained_at > 0.01 { (travelled, Duration::ZERO) } else { (gained_at, idle) };
        if self.headway.1 < STUCK_AFTER {
            return Ok(());
        }
        Err(Refusal::new(Code::Stuck, "The car is stuck: its odometry shows no travel. Try the other direction."))
    }
}
