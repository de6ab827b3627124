//! A stop on the way: the car looks at the floor and the markers, listens, and remembers what is in its way.

use glam::DVec2;

use super::trip::NavigationTask;
use crate::base::{Anchor, Leg, Obstacles, beam, point, wrapped};
use crate::behaviours::head::Head;
use crate::model::{Code, Echo, FloorScan, Pose2, Refusal};
use crate::robot::Navigator;
use crate::vision::{FloorTexture, scan_floor};

/// The least and the most way between two looks at the floor, in metres. After more, they would share too little of it.
const STRIDE: (f64, f64) = (0.1, 0.35);
const MAX_TURN: f64 = 65f64.to_radians();
/// The same most for a camera that cannot be turned, and so sees a third of that floor.
const FIXED_CAMERA: (f64, f64) = (0.17, 20f64.to_radians());
const SPACING: f64 = 0.025;
/// An echo from nearer than this, in metres, is from something that the camera should have seen too.
const ECHO_REACH: f64 = 0.7;

impl<'a> NavigationTask<'a> {
    /// Stands still, and looks if there is anything to look with.
    pub async fn look(&mut self) -> Result<(), Refusal> {
        self.wheels.stand().await?;
        let start = self.navigator.estimate().map(|it| it.pose_at(Anchor::TripStart));
        let scan = self.scan(true).await?;
        let under_way = self.left.is_some();
        let has_jumped = match &self.scanner {
            Some(scanner) => scanner.look(!under_way).await?,
            None => false,
        };
        if has_jumped && under_way && std::mem::replace(&mut self.has_jumped, true) {
            let next = "Something may be in its way: look, and try the other direction.";
            let message = format!("The car is stuck: the markers show that it does not go where its wheels do. {next}");
            return Err(Refusal::new(Code::Stuck, message));
        }
        if let Some(start) = start.filter(|_| !has_jumped) {
            self.destination.shift(self.estimate()?.pose_at(Anchor::TripStart).compose(start.inverse()));
        }
        self.last_look = (self.wheels.travelled(), self.estimate()?.uncertainty());
        self.remember(scan).await?;
        self.navigator.set_obstacles(self.obstacles.clone());
        self.destination.mind_what_hides(&self.obstacles);
        if let Some(tracker) = &mut self.tracker {
            tracker.look().await?;
            self.destination.pose = tracker.berth(0.0);
            self.marker_seen_at = tracker.is_in_view.then_some(self.last_look.0).or(self.marker_seen_at);
        }
        Ok(())
    }

    /// Likewise for a dry run, which turns no head and leaves what the car believes alone.
    pub async fn imagine_a_look(&mut self) -> Result<(), Refusal> {
        if let Some(scanner) = &self.scanner {
            self.dry_run_estimate = Some(scanner.imagine().await?);
        }
        let scan = if self.steps.robot().state().moving { None } else { self.scan(false).await? };
        self.remember(scan).await
    }

    /// How far along a leg the car may go, from `along`, before it must look at the floor again.
    pub fn stride_on(&self, leg: &Leg, along: f64) -> f64 {
        let ([left, _, _, right], heading) = (self.navigator.body.outline.corners(), leg.pose_at(along).yaw);
        let (longest, max_turn) =
            if self.head.is_some_and(|head| head.limits.is_none()) { FIXED_CAMERA } else { (STRIDE.1, MAX_TURN) };
        let is_covered = |&stride: &f64| {
            let pose = leg.pose_at(along + stride);
            let is_seen =
                leg.gear() < 0.0 || [left, right].iter().all(|&it| self.obstacles.is_seen(pose.transform(it)));
            is_seen && wrapped(pose.yaw - heading).abs() <= max_turn
        };
        let strides = (1..=((longest + STRIDE.0) / SPACING) as u8).map(|count| f64::from(count) * SPACING);
        match strides.take_while(is_covered).last().unwrap_or(0.0) {
            covered if self.floor_head().is_none() || along + covered + SPACING >= leg.length() => f64::INFINITY,
            covered => covered.clamp(STRIDE.0, longest),
        }
    }

    /// The head, if its camera can tell obstacles from the floor.
    pub fn floor_head(&self) -> Option<Head<'a>> {
        self.head.filter(|_| !self.navigator.room.patterned_floor)
    }

    /// The distance of the latest echo, unless the map or the camera explains it.
    pub fn unexplained_echo(&self, car: Pose2) -> Result<Option<f64>, Refusal> {
        let Navigator { room, body, .. } = self.navigator;
        let Some((_, Echo::Distance(distance))) = self.wheels.state().echo else { return Ok(None) };
        let slack = self.map_slack()?;
        let is_mapped = beam(car, 2).any(|way| room.distance(point(car, body.nose) + way * distance) < slack);
        let is_known = is_mapped || self.obstacles.has_seen_echo(body, car, distance);
        Ok((!is_known && distance < room.nearest_ahead(body, car)).then_some(distance))
    }

    /// What is sensed this near to something on the map is taken for it.
    fn map_slack(&self) -> Result<f64, Refusal> {
        let width = self.navigator.body.width;
        Ok(width / 2.0 + self.estimate()?.uncertainty().min(width))
    }

    /// Takes pictures of the floor from side to side. With `corrects`, they also correct the car's estimate.
    async fn scan(&mut self, corrects: bool) -> Result<Option<FloorScan>, Refusal> {
        let Some(head) = self.floor_head() else { return Ok(None) };
        let frames = head.floor_frames().await?;
        let views = head.floor_views(&frames);
        let scan = scan_floor(&views);
        if let Some(scan) = scan.as_ref().filter(|_| corrects) {
            self.wheels.witness.see(&frames[frames.len() / 2])?;
            let driven = self.wheels.travelled() - self.last_look.0;
            let moved = self.navigator.see_floor(FloorTexture::new(&views, scan));
            self.has_seen_floor_move |= moved.is_some() && driven > 0.0;
            self.wheels.witness.see_floor(moved.is_some_and(|moved| moved.position().length() >= driven / 2.0));
        }
        Ok(scan)
    }

    async fn remember(&mut self, scan: Option<FloorScan>) -> Result<(), Refusal> {
        let Some(scan) = scan else { return Ok(()) };
        let (Navigator { room, body, .. }, slack) = (self.navigator, self.map_slack()?);
        let (car, (_, drift)) = (self.estimate()?.pose(), self.navigator.viewpoint());
        let is_mapped = |at: DVec2| {
            !room.allows(at) || room.distance(at) < slack.max(Obstacles::slack(at.distance(car.position())))
        };
        self.obstacles = self.navigator.obstacles();
        self.obstacles.see(scan, (car, drift), body, is_mapped);
        let echo = self.steps.receiver(self.steps.robot().echo()).await?;
        self.obstacles.note_ping(car.yaw, echo != Echo::Nothing);
        let unexplained = self.unexplained_echo(car)?.filter(|&distance| distance < ECHO_REACH);
        self.obstacles.hear(unexplained, (car, drift), body);
        Ok(())
    }
}
