//! Chooses where a trip ends, and the path there, by the map and by what the car remembers.

use std::future::poll_fn;
use std::task::Poll;

use super::centimetres;
use super::destination::Kind;
use super::trip::NavigationTask;
use crate::base::{Approach, Leg, Obstacles, Path, PlanningContext, Search};
use crate::model::{Code, Mover, Pose2, Refusal, rounded};
use crate::robot::Navigator;

/// The directions from which a marker is approached, in degrees from straight on. The first that is free is taken.
const SLANTS: [f64; 5] = [0.0, 20.0, -20.0, 40.0, -40.0];
/// From this near, in metres, the camera can be believed that a goal is blocked.
const NEAR_ENOUGH_TO_TELL: f64 = 0.75;
/// How much longer than its first plan a trip may become, in metres. Without this, the car would follow a wall for ever.
const MAX_DETOUR: f64 = 3.0;

const RUG: &str = "If the camera has only seen a rug, the user can set room.patterned_floor.";

pub struct Plan {
    /// What the car drives before it looks and plans again.
    pub path: Path,
    /// The length of the straight way that is left after that.
    pub lead_in: f64,
    /// Whether the path is itself such a way, which passes nearer to things than others may.
    pub is_straight: bool,
    pub whole: Path,
}

impl NavigationTask<'_> {
    pub fn context<'c>(&'c self, obstacles: &'c Obstacles) -> Result<PlanningContext<'c>, Refusal> {
        let (Navigator { room, body, .. }, limits) = (self.navigator, self.wheels.limits);
        let (uncertainty, blind_left) = (self.estimate()?.uncertainty(), self.steps.robot().state().blind_left);
        Ok(PlanningContext { room, obstacles, body, limits, uncertainty, blind_left, minds_echoes: false })
    }

    /// How the car is to reach its destination. While that seems blocked from afar, it is how to get a better look.
    pub fn approach(&mut self) -> Result<Approach, Refusal> {
        let (place, words) = (self.destination.pose, self.destination.words());
        if let Some(approach) = self.approach_among(&self.obstacles)? {
            return Ok(approach);
        }
        if self.approach_among(&Obstacles::default())?.is_none() {
            let cure = if self.destination.place_name().is_some() { "Save it again" } else { "Choose a goal" };
            let message = format!(
                "The car cannot stand at {words}: that is off the room's floor, or too near its edge. {cure} further into the open."
            );
            return Err(Refusal::new(Code::Unreachable, message));
        }
        let car = self.estimate()?.pose().position();
        let short =
            self.context(&self.obstacles)?.approach_short_of(place, NEAR_ENOUGH_TO_TELL - self.navigator.body.width);
        match short.filter(|_| car.distance(place.position()) > NEAR_ENOUGH_TO_TELL) {
            Some(approach) => Ok(approach),
            None if self.forget_earlier_trips() => self.approach(),
            None => {
                let message = format!(
                    "Something stands at or close to {words}, which is {} cm away, so the car cannot stand there. Choose \
                     another goal, or ask the user to move it. {RUG}",
                    centimetres(car.distance(place.position()))
                );
                Err(Refusal::new(Code::Obstacle, message))
            }
        }
    }

    pub async fn plan(&mut self, approach: &Approach) -> Result<Plan, Refusal> {
        let car = self.estimate()?.pose();
        if !self.navigator.room.allows(car.position()) {
            let message = "By its own reckoning the car is off the room's floor. Look, and drive it back by steps.";
            return Err(Refusal::new(Code::Unreachable, message));
        }
        let mut plan = self.find(car, approach).await?;
        if plan.is_none() && self.forget_earlier_trips() {
            plan = self.find(car, approach).await?;
        }
        let travelled = self.wheels.travelled();
        let is_short = |plan: &Plan| {
            travelled + plan.whole.length() <= *self.longest.get_or_insert(plan.whole.length() + MAX_DETOUR)
        };
        let plan = plan.filter(is_short).ok_or_else(|| self.no_path())?;
        let route = self.navigator.route_of(&self.destination.label(), &plan.whole, car);
        self.steps.intend(Mover::Car, &Vec::from_iter(route.in_odometry.iter().map(|at| at.extend(0.0))))?;
        if !(self.steps.is_dry_run() && self.steps.robot().state().moving) {
            self.navigator.show_route(route);
        }
        self.left = Some(plan.whole.length());
        Ok(plan)
    }

    fn approach_among(&self, obstacles: &Obstacles) -> Result<Option<Approach>, Refusal> {
        let (context, place) = (self.context(obstacles)?, self.destination.pose);
        Ok(match (&self.destination.kind, &self.tracker) {
            (Kind::Turn(_), _) => Some(Approach { goal: place, lead_in: 0.0 }),
            (Kind::Marker { .. }, Some(tracker)) => SLANTS.into_iter().find_map(|degrees| {
                context.approach_exactly(
                    place.compose(tracker.berth(degrees.to_radians()).relative_to(tracker.berth(0.0))),
                )
            }),
            // Whoever points at the foot of a thing means the floor in front of it.
            (Kind::Spot(_), _) => {
                let kept = context.body.nose + context.limits.stop_distance + context.body.width;
                context.approach_near(place).or_else(|| context.approach_short_of(place, kept))
            }
            _ => context.approach_near(place),
        })
    }

    async fn find(&self, car: Pose2, approach: &Approach) -> Result<Option<Plan>, Refusal> {
        let context = self.context(&self.obstacles)?;
        let (direct, goal, is_straight) = match self.destination.kind {
            Kind::Turn(_) => {
                (context.turn(car, self.destination.turn_from(car)), Pose2 { yaw: approach.goal.yaw, ..car }, false)
            }
            _ => (context.straight_to(car, approach), approach.staging(), true),
        };
        if let Some(path) = direct {
            return Ok(Some(Plan { whole: path.clone(), path, lead_in: 0.0, is_straight }));
        }
        // Where no path has echoes all the way, the gate will say how far the car gets without.
        let (minding, mut path) = (PlanningContext { minds_echoes: true, ..context }, None);
        if context.room.has_outline() {
            path = self.search(minding, car, goal).await?;
        }
        if path.is_none() {
            path = self.search(context, car, goal).await?;
        }
        if path.as_ref().is_some_and(|path| self.would_run_blind(&context, &path.legs, 0.0)) {
            path = self.search(minding, car, goal).await?.or(path);
        }
        Ok(path.map(|path| Plan {
            whole: approach.after(path.clone()),
            path,
            lead_in: approach.lead_in,
            is_straight: false,
        }))
    }

    /// Whether, in a room with no outline, these legs keep for too long to a heading that has given no echo.
    pub fn would_run_blind(&self, context: &PlanningContext, legs: &[Leg], along: f64) -> bool {
        let (spacing, starts) = (context.body.width / 4.0, [along].into_iter().chain(std::iter::repeat(0.0)));
        let forward = legs.iter().zip(starts).filter(|(leg, _)| leg.gear() > 0.0);
        !context.room.has_outline()
            && !context.can_hear_along(forward.flat_map(|(leg, along)| leg.poses(along, spacing)), spacing)
    }

    async fn search(&self, context: PlanningContext<'_>, car: Pose2, goal: Pose2) -> Result<Option<Path>, Refusal> {
        let mut search = Search::new(context, car, goal);
        // In slices, so that a halt and the other behaviours are heard between them.
        let slices = poll_fn(|context| match search.advance() {
            Poll::Pending => (context.waker().wake_by_ref(), Poll::Pending).1,
            found => found,
        });
        self.steps.wait(slices).await
    }

    /// Forgets what earlier calls have seen and this one has not, since it may have been moved. True if there was any.
    fn forget_earlier_trips(&mut self) -> bool {
        let has_forgotten = self.obstacles.forget_before(self.first_drift);
        if has_forgotten && !self.steps.is_dry_run() {
            self.navigator.set_obstacles(self.obstacles.clone());
        }
        has_forgotten
    }

    fn no_path(&self) -> Refusal {
        let (words, blind) = (self.destination.words(), rounded(self.steps.robot().state().blind_left, 2));
        if self.obstacles.points().next().is_some() {
            let message = format!(
                "The car finds no way to {words} around what is in its way, with the {blind} m that it may still reverse. \
                 Choose another goal, or tell the user. {RUG}"
            );
            return Refusal::new(Code::Obstacle, message);
        }
        let message = format!(
            "No path to {words} keeps the car clear of the walls, with the {blind} m that it may still reverse. Drive it \
             into the open and call again, or tell the user."
        );
        Refusal::new(Code::Unreachable, message)
    }
}
