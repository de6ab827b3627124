//! One call of `navigate_to` without Nav2: look, plan, follow, and plan again until the car is there.

use std::future::poll_fn;
use std::task::Poll;
use std::time::Duration;

use super::scanner::LandmarkScanner;
use super::{centimetres, whereabouts};
use crate::base::{Ekf, Path, PlanningContext, Search, point, wrapped};
use crate::behaviours::Steps;
use crate::behaviours::wheels::Wheels;
use crate::model::{Code, Mover, Pose2, Refusal, Report, Segment, rounded};
use crate::robot::{Navigator, shutting_down};

/// Why the car did not reach the end of a path. Unless it is final, the car stands and has looked.
pub enum Setback {
    OffPath,
    /// Another path may do. If none does, this is what to say.
    Blocked(Refusal),
    Final(Refusal),
}

impl From<Refusal> for Setback {
    fn from(refusal: Refusal) -> Self {
        Self::Final(refusal)
    }
}

/// A car whose motors were cut has rolled to a stand after this long.
pub const SETTLING: Duration = Duration::from_millis(500);
/// The car has arrived when it is this share of its width from its goal, and turned no further from it.
const NEAR: f64 = 0.3;
const ALIGNED: f64 = 15f64.to_radians();
/// A car that is unsure of its place by more of its widths than this has not arrived, wherever it believes that it is.
const MAX_UNCERTAINTY: f64 = 5.0;
/// Plans in a row that bring the car no nearer, before twice as far will do, and before it gives up.
const STRICT_PLANS: u32 = 2;
const MAX_PLANS: u32 = 6;

pub struct NavigationTask<'a> {
    pub steps: &'a Steps,
    pub navigator: &'a Navigator,
    pub wheels: Wheels<'a>,
    /// The landmark scanner. `None` in a room with no markers.
    pub scanner: Option<LandmarkScanner<'a>>,
    pub speed: f64,
    /// The odometer and the uncertainty after the last look.
    pub last_look: (f64, f64),
    /// The odometer at which the floor ahead needs another look.
    pub floor_due: f64,
    /// What remains of the latest plan.
    pub left: Option<f64>,
    name: &'a str,
    place: Pose2,
    has_jumped: bool,
    /// A dry run's own estimate, so that it leaves the car's alone.
    dry_run_estimate: Option<Ekf>,
}

pub async fn navigate(steps: &Steps, name: &str, place: Pose2, speed: f64) -> Result<Report, Refusal> {
    let (navigator, wheels, scanner) = (steps.robot().navigator(), Wheels::new(steps)?, LandmarkScanner::new(steps)?);
    // A landmark scanner needs the camera, and turns it.
    let wheels = if scanner.is_none() { wheels.with_camera() } else { wheels };
    let speed = wheels.clamp(Segment { distance: 0.0, speed: speed.abs(), steering: 0.0 })?.speed;
    let mut trip = NavigationTask {
        steps,
        navigator,
        wheels,
        scanner,
        speed,
        last_look: (0.0, 0.0),
        floor_due: 0.0,
        left: None,
        name,
        place,
        has_jumped: false,
        dry_run_estimate: None,
    };
    if steps.is_dry_run() {
        return trip.dry_run().await;
    }
    let driven = trip.drive().await;
    let mut ending = trip.wheels.finish(driven).await;
    if let Some(scanner) = &trip.scanner {
        ending = ending.and(scanner.put_back().await);
    }
    trip.report(ending)
}

impl NavigationTask<'_> {
    pub fn estimate(&self) -> Result<Ekf, Refusal> {
        self.dry_run_estimate.or_else(|| self.navigator.estimate()).ok_or_else(shutting_down)
    }

    pub async fn stand(&mut self) -> Result<(), Refusal> {
        self.wheels.rest().await?;
        self.steps.pause(SETTLING).await
    }

    /// Stands still, and looks if there is anything to look for.
    pub async fn look(&mut self) -> Result<(), Refusal> {
        self.stand().await?;
        let (travelled, Some(scanner)) = (self.wheels.travelled(), &self.scanner) else { return Ok(()) };
        let under_way = self.left.is_some();
        if scanner.look(!under_way).await? && under_way && std::mem::replace(&mut self.has_jumped, true) {
            let next = "Something may be in its way: look, and try the other direction.";
            let message = format!("The car is stuck: the markers show that it does not go where its wheels do. {next}");
            return Err(Refusal::new(Code::Stuck, message));
        }
        (self.last_look, self.floor_due) = ((travelled, self.estimate()?.uncertainty()), travelled);
        Ok(())
    }

    async fn dry_run(&mut self) -> Result<Report, Refusal> {
        if let Some(scanner) = &self.scanner {
            self.dry_run_estimate = Some(scanner.imagine().await?);
        }
        let goal = self.goal()?;
        let path = if self.is_at(goal, 1.0)? { Path::default() } else { self.plan(goal).await? };
        let (length, reverse) = (rounded(path.length(), 2), rounded(path.length_in_reverse(), 2));
        let mut fields = self.fields();
        fields["left_m"] = length.into();
        Ok(Report::new(format!("would drive {length} m to {:?}, {reverse} m of it in reverse", self.name), fields))
    }

    async fn drive(&mut self) -> Result<(), Refusal> {
        self.look().await?;
        let (goal, mut shortest, mut plans) = (self.goal()?, f64::INFINITY, 0);
        let mut setback = None;
        while !self.is_at(goal, if plans < STRICT_PLANS { 1.0 } else { 2.0 })? {
            if plans == MAX_PLANS {
                let message = "The car does not get any nearer. Look, drive it into the open, then call again.";
                return Err(setback.unwrap_or_else(|| Refusal::new(Code::Stuck, message)));
            }
            let path = self.plan(goal).await?;
            plans += 1;
            if path.length() < shortest - 2.0 * self.navigator.body.width {
                (shortest, plans) = (path.length(), 1);
            }
            setback = match self.follow(&path).await {
                Ok(()) | Err(Setback::OffPath) => None,
                Err(Setback::Blocked(refusal)) => Some(refusal),
                Err(Setback::Final(refusal)) => return Err(refusal),
            };
        }
        Ok(())
    }

    fn context(&self, minds_echoes: bool) -> Result<PlanningContext<'_>, Refusal> {
        let Navigator { room, body, .. } = self.navigator;
        let (uncertainty, blind_left) = (self.estimate()?.uncertainty(), self.steps.robot().state().blind_left);
        Ok(PlanningContext { room, body, limits: self.wheels.limits, uncertainty, blind_left, minds_echoes })
    }

    fn goal(&self) -> Result<Pose2, Refusal> {
        self.context(false)?.nearest_feasible_goal(self.place).ok_or_else(|| {
            let message = format!(
                "The place {:?} is off the room's floor, or too near its edge. Save it again further into the open.",
                self.name
            );
            Refusal::new(Code::Unreachable, message)
        })
    }

    fn is_at(&self, goal: Pose2, slack: f64) -> Result<bool, Refusal> {
        let car = self.estimate()?.pose();
        let near = point(car, 0.0).distance(point(goal, 0.0)) < slack * NEAR * self.navigator.body.width;
        Ok(near && wrapped(car.yaw - goal.yaw).abs() < slack * ALIGNED)
    }

    async fn plan(&mut self, goal: Pose2) -> Result<Path, Refusal> {
        let (car, room) = (self.estimate()?.pose(), &self.navigator.room);
        if !room.allows(point(car, 0.0)) {
            let message = "By its own reckoning the car is off the room's floor. Look, and drive it back by steps.";
            return Err(Refusal::new(Code::Unreachable, message));
        }
        // Where no path has echoes all the way, the gate will say how far the car gets without.
        for minds_echoes in [true, false].into_iter().filter(|&minds| room.has_outline() || !minds) {
            let mut search = Search::new(self.context(minds_echoes)?, car, goal);
            // In slices, so that a halt and the other behaviours are heard between them.
            let slices = poll_fn(|context| match search.advance() {
                Poll::Pending => (context.waker().wake_by_ref(), Poll::Pending).1,
                found => found,
            });
            if let Some(path) = self.steps.wait(slices).await? {
                let route = self.navigator.route_of(self.name, &path, car);
                self.steps.intend(Mover::Car, &Vec::from_iter(route.in_odometry.iter().map(|at| at.extend(0.0))))?;
                if !(self.steps.is_dry_run() && self.steps.robot().state().moving) {
                    self.navigator.show_route(route);
                }
                self.left = Some(path.length());
                return Ok(path);
            }
        }
        let message = format!(
            "No path to {:?} keeps the car clear of the walls, with the {} m that it may still reverse. Drive it into \
             the open and call again, or tell the user.",
            self.name,
            rounded(self.steps.robot().state().blind_left, 2)
        );
        Err(Refusal::new(Code::Unreachable, message))
    }

    fn fields(&self) -> serde_json::Value {
        let estimate = self.estimate().ok();
        whereabouts(self.name, estimate.map(|it| it.pose()), estimate.map(|it| it.uncertainty()))
    }

    fn report(mut self, ending: Result<(), Refusal>) -> Result<Report, Refusal> {
        let (travelled, mut fields) = (rounded(self.wheels.travelled(), 2), self.fields());
        fields["travelled_m"] = travelled.into();
        fields["confirmed"] = false.into();
        if let Err(refusal) = ending {
            let Some(left) = self.left.map(|left| rounded(left, 2)) else { return Err(refusal) };
            fields["left_m"] = left.into();
            let message = format!("The car drove {travelled} m, and {left} m is left.");
            return Err(refusal.after(Report::new(message, fields)));
        }
        let estimate = self.estimate()?;
        let off = point(estimate.pose(), 0.0).distance(point(self.place, 0.0));
        fields["off_m"] = rounded(off, 3).into();
        if estimate.uncertainty() > MAX_UNCERTAINTY * self.navigator.body.width {
            let message = format!(
                "The car cannot tell whether it is at {:?}: it knows its place only to within {} cm.",
                self.name,
                centimetres(estimate.uncertainty())
            );
            let next =
                format!("It drove {travelled} m towards it. Look where it is, and ask the user before you go on.");
            return Err(Refusal::new(Code::NotFound, message).after(Report::new(next, fields)));
        }
        let caveat = self.wheels.witness.caveat().filter(|_| self.scanner.is_none());
        fields["confirmed"] = caveat.is_none().into();
        let method = if self.scanner.is_some() { "the room's markers" } else { "odometry alone" };
        let message = format!(
            "drove {travelled} m, and is {} cm from {:?}, give or take {} cm, by {method}",
            centimetres(off),
            self.name,
            centimetres(estimate.uncertainty())
        );
        Ok(Report::new(message + &caveat.unwrap_or_default() + &self.wheels.witness.sensor_fault(), fields))
    }
}
