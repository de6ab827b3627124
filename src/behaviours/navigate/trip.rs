//! One call of `navigate_to` without Nav2: look, plan, follow, and plan again until the car is there.

use super::destination::{Destination, Kind};
use super::marker::MarkerTracker;
use super::scanner::LandmarkScanner;
use crate::base::{Approach, Ekf, Obstacles, wrapped};
use crate::behaviours::Steps;
use crate::behaviours::head::{Head, calibrated_camera};
use crate::behaviours::wheels::Wheels;
use crate::model::{Code, Pose2, Refusal, Report, Segment};
use crate::robot::{Navigator, shutting_down};

/// Why the car did not reach the end of a path. Unless it is final, the car stands and has looked.
pub enum Setback {
    OffPath,
    /// A look has shown an obstacle on the path, or the goal somewhere else.
    Outdated,
    /// Another path may do. If none does, this is what to say.
    Blocked(Refusal),
    Final(Refusal),
}

impl From<Refusal> for Setback {
    fn from(refusal: Refusal) -> Self {
        Self::Final(refusal)
    }
}

/// The car has arrived when it is this share of its width from its goal, and turned no further from it.
const NEAR: f64 = 0.3;
const ALIGNED: f64 = 15f64.to_radians();
/// Likewise for the gap to a marker, and for a turn.
const GAP_ERROR: f64 = 0.15;
const TURN_ERROR: f64 = 5f64.to_radians();
/// A marker must have been seen within so many metres of the end, for the car to know that it is still there.
const MARKER_UNSEEN: f64 = 0.6;
/// Plans in a row that bring the car no nearer, before twice as far will do, and before it gives up.
const STRICT_PLANS: u32 = 2;
const MAX_PLANS: u32 = 6;

pub struct NavigationTask<'a> {
    pub steps: &'a Steps,
    pub navigator: &'a Navigator,
    pub wheels: Wheels<'a>,
    /// `None` with no calibrated camera.
    pub head: Option<Head<'a>>,
    /// `None` in a room with no markers.
    pub scanner: Option<LandmarkScanner<'a>>,
    pub destination: Destination,
    /// For a goal that is a marker: its tracker, and the odometer when it was last in view.
    pub tracker: Option<MarkerTracker<'a>>,
    pub marker_seen_at: Option<f64>,
    pub speed: f64,
    /// What the car knows of obstacles, as of the last look.
    pub obstacles: Obstacles,
    /// The odometer and the uncertainty after the last look.
    pub last_look: (f64, f64),
    /// What remains of the latest plan.
    pub left: Option<f64>,
    /// The localiser's drift at the start, and the longest that the whole way may become. Both are set by then.
    pub first_drift: f64,
    pub longest: Option<f64>,
    pub has_jumped: bool,
    pub has_seen_floor_move: bool,
    /// A dry run's own estimate, so that it leaves the car's alone.
    pub dry_run_estimate: Option<Ekf>,
}

impl<'a> NavigationTask<'a> {
    pub fn new(steps: &'a Steps, destination: Destination, speed: f64) -> Result<Self, Refusal> {
        let (navigator, wheels, scanner) =
            (steps.robot().navigator(), Wheels::new(steps)?, LandmarkScanner::new(steps)?);
        let is_marker = matches!(destination.kind, Kind::Marker { .. });
        let looks = is_marker || scanner.is_some() || !navigator.room.patterned_floor;
        let head = calibrated_camera(steps.robot()).ok().filter(|_| looks).map(|camera| Head::new(steps, camera));
        // The witness cannot use a camera that is being turned.
        let wheels = if head.is_none() { wheels.with_camera() } else { wheels };
        let speed = wheels.clamp(Segment { distance: 0.0, speed: speed.abs(), steering: 0.0 })?.speed;
        Ok(Self {
            steps,
            navigator,
            wheels,
            head,
            scanner,
            destination,
            tracker: None,
            marker_seen_at: None,
            speed,
            obstacles: Obstacles::default(),
            last_look: (0.0, 0.0),
            left: None,
            first_drift: 0.0,
            longest: None,
            has_jumped: false,
            has_seen_floor_move: false,
            dry_run_estimate: None,
        })
    }

    pub async fn run(mut self) -> Result<Report, Refusal> {
        if self.steps.is_dry_run() {
            self.imagine_a_look().await?;
            self.fix_destination().await?;
            let approach = self.approach()?;
            let path = if self.is_at(&approach, 1.0)? { Default::default() } else { self.plan(&approach).await?.whole };
            return Ok(self.forecast(&path));
        }
        let driven = self.drive().await;
        // The steering is put back last, since the car would roll on along it.
        let mut ending = driven.and(self.wheels.rest().await);
        if let Some(head) = &self.head {
            ending = ending.and(head.put_back().await);
        }
        ending = ending.and(self.wheels.stand().await);
        ending = self.wheels.finish(ending).await;
        self.report(ending).await
    }

    pub fn estimate(&self) -> Result<Ekf, Refusal> {
        self.dry_run_estimate.or_else(|| self.navigator.estimate()).ok_or_else(shutting_down)
    }

    /// Finds where in the room the destination is, once the car knows where it stands itself.
    async fn fix_destination(&mut self) -> Result<(), Refusal> {
        self.destination.fix(self.estimate()?.pose());
        self.destination.mind_what_hides(&self.obstacles);
        (_, self.first_drift) = self.navigator.viewpoint();
        if let (&Kind::Marker { id, gap }, Some(head)) = (&self.destination.kind, self.head) {
            let tracker = MarkerTracker::find(self.steps, head, id, gap).await?;
            // A dry run's markers are remembered from where the car believes that it is.
            let (believed, _) = self.navigator.viewpoint();
            self.destination.pose = self.estimate()?.pose().compose(tracker.berth(0.0).relative_to(believed));
            (self.marker_seen_at, self.tracker) = (tracker.is_in_view.then_some(0.0), Some(tracker));
        }
        Ok(())
    }

    async fn drive(&mut self) -> Result<(), Refusal> {
        self.look().await?;
        if !self.destination.is_fixed {
            self.navigator.begin_trip();
        }
        self.fix_destination().await?;
        let (mut shortest, mut plans, mut setback) = (f64::INFINITY, 0, None);
        loop {
            let approach = self.approach()?;
            if self.is_at(&approach, if plans < STRICT_PLANS { 1.0 } else { 2.0 })? {
                return self.check_marker_is_there();
            }
            if plans == MAX_PLANS {
                let message = "The car does not get any nearer. Look, drive it into the open, then call again.";
                return Err(setback.unwrap_or_else(|| Refusal::new(Code::Stuck, message)));
            }
            let (plan, began) = (self.plan(&approach).await?, self.wheels.travelled());
            let (width, is_staged) = (self.navigator.body.width, plan.lead_in > 0.0);
            plans += 1;
            if plan.whole.length() < shortest - 2.0 * width {
                (shortest, plans) = (plan.whole.length(), 1);
            }
            let followed = self.follow(&plan, &approach).await;
            // Neither a detour nor the way to a lead-in is a try that has failed. `longest` bounds them.
            let has_gained = self.wheels.travelled() - began > width / 2.0;
            if has_gained && (matches!(followed, Err(Setback::Outdated)) || (followed.is_ok() && is_staged)) {
                plans -= 1;
            }
            setback = match followed {
                Ok(()) | Err(Setback::OffPath | Setback::Outdated) => None,
                Err(Setback::Blocked(refusal)) => Some(refusal),
                Err(Setback::Final(refusal)) => return Err(refusal),
            };
        }
    }

    fn is_at(&self, approach: &Approach, slack: f64) -> Result<bool, Refusal> {
        let (estimate, width) = (self.estimate()?, self.navigator.body.width);
        // The shortest push takes the car as far as it coasts.
        let (car, least_turn) =
            (estimate.pose(), estimate.coasting_distance(self.speed) / self.context(&self.obstacles)?.radius());
        let off @ Pose2 { yaw, .. } = car.relative_to(approach.goal);
        let is_near = off.position().length() < slack * NEAR * width && wrapped(yaw).abs() < slack * ALIGNED;
        Ok(match (&self.destination.kind, &self.tracker) {
            (Kind::Turn(_), _) => yaw.abs() < (slack * TURN_ERROR).max(0.6 * least_turn),
            (Kind::Marker { gap, .. }, Some(tracker)) => {
                let is_in_front = off.y.abs() < slack * width / 2.0 && yaw.abs() < slack * ALIGNED;
                is_in_front && (tracker.gap_at(car) - gap).abs() < slack * GAP_ERROR * width
            }
            _ => is_near,
        })
    }

    fn check_marker_is_there(&mut self) -> Result<(), Refusal> {
        let Kind::Marker { id, .. } = self.destination.kind else { return Ok(()) };
        if self.marker_seen_at.is_some_and(|then| self.wheels.travelled() - then <= MARKER_UNSEEN) {
            return Ok(());
        }
        let message =
            format!("The car is where marker {id} should be in front of it, and does not see it. Look around.");
        Err(Refusal::new(Code::NotFound, message))
    }
}
