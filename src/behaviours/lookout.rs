//! Watches the floor for a car whose course is not planned. On a bend the range sensor points past what is in the way.

use glam::DVec2;

use super::Steps;
use super::head::{Head, calibrated_camera};
use super::wheels::Wheels;
use crate::base::Curve;
use crate::model::{Code, Pose2, Refusal, wrapped};
use crate::vision::scan_taped_floor;

/// The car stops to look after so many metres, or after turning so far.
const BETWEEN_LOOKS: (f64, f64) = (0.5, 60f64.to_radians());
/// It waits for a good time to stop until it has gone so many times that.
const OVERDUE: f64 = 1.6;
/// How far ahead its course must be clear, and by what gap. Both in metres.
const AHEAD: f64 = 0.1;
const GAP: f64 = 0.01;
/// The share of the way since a look by which the odometry may have strayed.
const STRAY: f64 = 0.15;
/// A look is fresh for this many metres.
const FRESH: f64 = 0.06;

pub struct Lookout<'a> {
    steps: &'a Steps,
    head: Head<'a>,
    /// The odometer and the odometry at the last look.
    last: Option<(f64, Pose2)>,
    /// What that look showed, in the odometry's frame.
    obstacles: Vec<DVec2>,
}

impl<'a> Lookout<'a> {
    /// `None` if the car's camera cannot tell obstacles from the floor.
    pub fn new(steps: &'a Steps) -> Option<Self> {
        let robot = steps.robot();
        let camera = calibrated_camera(robot).ok().filter(|_| !robot.navigator().room.patterned_floor)?;
        Some(Self { steps, head: Head::new(steps, camera), last: None, obstacles: Vec::new() })
    }

    /// Stops to look when that is due, and refuses if the car is about to touch something. Call it before each step.
    pub async fn check(&mut self, wheels: &mut Wheels<'_>, is_good_time: bool) -> Result<(), Refusal> {
        let (now, yaw) = (wheels.travelled(), wheels.state().pose.yaw);
        let (since, turned) =
            self.last.map_or((f64::INFINITY, 0.0), |(then, car)| (now - then, wrapped(yaw - car.yaw)));
        let patience = if is_good_time { 1.0 } else { OVERDUE };
        let is_due = since > patience * BETWEEN_LOOKS.0 || turned.abs() > patience * BETWEEN_LOOKS.1;
        let mut gap = self.gap_ahead(wheels);
        if is_due || (since > FRESH && gap < GAP + STRAY * since) {
            self.look(wheels).await?;
            gap = self.gap_ahead(wheels);
        }
        if gap >= GAP {
            return Ok(());
        }
        let message = "The camera shows something in the car's way. Ask the user to move it, or to set \
                       room.patterned_floor if it is only a pattern on the floor.";
        Err(Refusal::new(Code::Obstacle, message))
    }

    async fn look(&mut self, wheels: &mut Wheels<'_>) -> Result<(), Refusal> {
        wheels.stand().await?;
        let frames = self.head.floor_frames().await;
        self.head.put_back().await?;
        let (scan, car) = (scan_taped_floor(&self.head.floor_views(&frames?)), wheels.state().pose);
        self.obstacles = scan.iter().flat_map(|scan| scan.obstacles()).map(|(at, _)| car.transform(at)).collect();
        self.last = Some((wheels.travelled(), car));
        Ok(())
    }

    /// The least gap to an obstacle, if the car keeps its steering.
    fn gap_ahead(&self, wheels: &Wheels) -> f64 {
        let (car, body) = (wheels.state(), &self.steps.robot().navigator().body);
        let nearest = |centre| self.obstacles.iter().map(|at| at.distance(centre)).fold(f64::INFINITY, f64::min);
        let curvature = car.steering.tan() / wheels.limits.wheelbase;
        let gaps =
            [0.5, 1.0].map(|share| body.gap(Curve { distance: share * AHEAD, curvature }.end(car.pose), nearest));
        gaps[0].min(gaps[1])
    }
}
