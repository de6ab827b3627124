//! What a trip's answer says.

use std::time::Duration;

use serde_json::Value;

use super::destination::Kind;
use super::trip::NavigationTask;
use super::{centimetres, whereabouts};
use crate::base::{Anchor, Ekf, Path};
use crate::model::{Attachment, Code, Pose2, Refusal, Report, rounded};
use crate::robot::UnfinishedTrip;

/// A car that is unsure of its place by more of its widths than this has not arrived, wherever it believes that it is.
const MAX_UNCERTAINTY: f64 = 5.0;
/// Beyond so many, nothing has confirmed that it has.
const CONFIRMED: f64 = 2.0;
/// A turn's uncertainty counts as the miss after so many widths, so those two are 57 and 23 degrees.
const TURN_LEVER: f64 = 5.0;
/// How well the car knows its place before a marker that it sees from near by, in metres.
const SIGHTING_ERROR: f64 = 0.02;
/// A car that must stand further from its goal than this share of its width says why.
const KEPT_OFF: f64 = 0.2;
const NO_ROOM: &str = "something stands too close to there";
/// The time that the picture at the end must have.
const PICTURE_TIME: Duration = Duration::from_secs(3);

/// Where a trip that has been driven to its end has left the car.
struct Arrival {
    car: Pose2,
    /// Its distance from the destination, now and when it set out.
    off: f64,
    off_at_start: f64,
    uncertainty: f64,
    unsure_of_turn: f64,
    /// Whether it is too unsure of its place to have arrived.
    is_lost: bool,
    /// Whether something stands too close to the destination for the car to stand there.
    is_kept_off: bool,
}

impl NavigationTask<'_> {
    pub fn forecast(&self, path: &Path) -> Report {
        let (length, reverse) = (rounded(path.length(), 2), rounded(path.length_in_reverse(), 2));
        let mut fields = self.fields();
        fields["left_m"] = length.into();
        let message = match self.destination.kind {
            Kind::Turn(_) => format!("would turn in {} points, driving {length} m", path.legs.len()),
            _ => format!("would drive {length} m to {}", self.destination.words()),
        };
        Report::new(format!("{message}, {reverse} m of it in reverse, by what it has seen so far"), fields)
    }

    pub async fn report(mut self, ending: Result<(), Refusal>) -> Result<Report, Refusal> {
        let (travelled, mut fields) = (rounded(self.wheels.travelled(), 2), self.fields());
        (fields["travelled_m"], fields["confirmed"]) = (travelled.into(), false.into());
        let pictures = self.last_picture().await;
        if !pictures.is_empty() {
            fields["pictures"] = pictures.iter().map(Attachment::listed).collect();
        }
        if let Err(refusal) = ending {
            return Err(
                self.cut_short(refusal, Report::new(format!("The car drove {travelled} m"), fields).showing(pictures))
            );
        }
        let arrival = self.arrival()?;
        fields["off_m"] = rounded(arrival.off, 3).into();
        if let Some((refusal, next)) = self.shortfall(&arrival, travelled) {
            return Err(refusal.after(Report::new(next, fields).showing(pictures)));
        }
        let message = self.outcome(&arrival, travelled, &mut fields) + &self.evidence(&arrival, &mut fields);
        Ok(Report::new(message, fields).showing(pictures))
    }

    fn arrival(&mut self) -> Result<Arrival, Refusal> {
        let (estimate, width, goal) = (self.estimate()?, self.navigator.body.width, self.destination.pose.position());
        let unsure_of_turn = 2.0 * estimate.since(Anchor::TripStart).deviation.yaw;
        let uncertainty = match self.destination.kind {
            Kind::Turn(_) => unsure_of_turn * TURN_LEVER * width,
            _ => self.uncertainty(&estimate),
        };
        let is_lost = uncertainty > MAX_UNCERTAINTY * width;
        let is_kept_off = !is_lost
            && matches!(self.destination.kind, Kind::Place(_) | Kind::Spot(_) | Kind::Pose)
            && self.approach()?.goal.position().distance(goal) > KEPT_OFF * width;
        let (car, start) = (estimate.pose(), estimate.pose_at(Anchor::TripStart));
        let [off, off_at_start] = [car, start].map(|pose| pose.position().distance(goal));
        Ok(Arrival { car, off, off_at_start, uncertainty, unsure_of_turn, is_lost, is_kept_off })
    }

    /// Why a trip that has been driven to its end is not ok, and what to do next.
    fn shortfall(&self, arrival: &Arrival, travelled: f64) -> Option<(Refusal, String)> {
        if arrival.is_lost {
            let (words, within) = (self.destination.words(), centimetres(arrival.uncertainty));
            let message = match self.destination.kind {
                Kind::Turn(_) => "The car cannot tell how far it has turned.".to_owned(),
                _ => format!(
                    "The car cannot tell whether it is at {words}: it knows its place only to within {within} cm."
                ),
            };
            let next =
                format!("It drove {travelled} m towards it. Look where it is, and ask the user before you go on.");
            return Some((Refusal::new(Code::NotFound, message), next));
        }
        let has_gained = arrival.off_at_start > 2.0 * arrival.off;
        (arrival.is_kept_off && self.destination.kind == Kind::Pose && !has_gained).then(|| {
            let off = centimetres(arrival.off);
            let message = format!("The car can get no nearer than {off} cm to the goal, because {NO_ROOM}.");
            (Refusal::new(Code::Obstacle, message), format!("It drove {travelled} m. Choose another goal."))
        })
    }

    /// What the car has done, in words and in the field that its kind of goal adds.
    fn outcome(&self, arrival: &Arrival, travelled: f64, fields: &mut Value) -> String {
        let off = centimetres(arrival.off);
        match (&self.destination.kind, &self.tracker) {
            (&Kind::Turn(asked), _) => {
                let turned = rounded((asked - self.destination.turn_from(arrival.car)).to_degrees(), 0);
                fields["turned_deg"] = turned.into();
                let side = if turned < 0.0 { "right" } else { "left" };
                let (angle, unsure) = (turned.abs(), arrival.unsure_of_turn.to_degrees().ceil());
                format!("turned {angle}° to the {side}, give or take {unsure}°, and is {off} cm from where it began")
            }
            (Kind::Marker { id, .. }, Some(tracker)) => {
                let gap = tracker.gap_at(arrival.car);
                fields["gap_m"] = rounded(gap, 3).into();
                format!("drove {travelled} m, and its nose is {} cm from marker {id}", centimetres(gap))
            }
            _ => {
                let (words, unsure) = (self.destination.words(), centimetres(arrival.uncertainty));
                format!("drove {travelled} m, and is {off} cm from {words}, give or take {unsure} cm")
            }
        }
    }

    /// How the car knows that, in words and as `confirmed`.
    fn evidence(&self, arrival: &Arrival, fields: &mut Value) -> String {
        let has_markers = self.scanner.is_some() || self.tracker.is_some();
        let caveat = self.wheels.witness.caveat().filter(|_| !has_markers);
        let is_sure = has_markers || arrival.uncertainty <= CONFIRMED * self.navigator.body.width;
        fields["confirmed"] = (caveat.is_none() && is_sure).into();
        let method = match (self.scanner.is_some(), self.tracker.is_some() || self.has_seen_floor_move) {
            (true, _) => "the room's markers",
            (false, true) => "its camera",
            (false, false) => "odometry alone",
        };
        let doubt = if is_sure { "" } else { "; no sensor confirmed that place, so look before you go on" };
        let reason =
            if arrival.is_kept_off { format!("; it can get no nearer, because {NO_ROOM}") } else { String::new() };
        format!(", by {method}{reason}{}{}", caveat.as_deref().unwrap_or(doubt), self.wheels.witness.sensor_fault())
    }

    /// Adds how far the car has come and, if the call's time has run out, the call that goes on.
    fn cut_short(&self, mut refusal: Refusal, Report { mut message, mut fields, pictures, .. }: Report) -> Refusal {
        if let Some(left) = self.left.map(|left| rounded(left, 2)) {
            fields["left_m"] = left.into();
            message += &format!(", and {left} m is left");
        }
        message += ".";
        if refusal.code == Code::Cancelled && self.steps.is_out_of_time() {
            // Before its first plan the car has not moved, and a goal that is relative may not be in the room yet.
            let car = self.estimate().ok().filter(|_| self.destination.is_fixed).map(|it| it.pose());
            let (resumed_by, arguments, sentence) = self.destination.resumption(car.unwrap_or_default());
            if car.is_some() && self.destination.is_relative() {
                let (odometry, pose) = (self.wheels.state().pose, self.destination.pose);
                self.navigator.leave_unfinished(UnfinishedTrip { resumed_by, odometry, pose });
            }
            fields["suggestion"] = arguments;
            refusal = self.steps.check_time().err().unwrap_or(refusal).and(&sentence);
        }
        refusal.after(Report::new(message, fields).showing(pictures))
    }

    /// How unsure the car is of its place beside its destination.
    fn uncertainty(&self, estimate: &Ekf) -> f64 {
        match self.destination.kind {
            _ if self.steps.is_dry_run() => estimate.uncertainty(),
            Kind::Place(_) => estimate.uncertainty(),
            Kind::Marker { .. } if self.tracker.as_ref().is_some_and(|it| it.is_in_view) => SIGHTING_ERROR,
            _ => estimate.since(Anchor::TripStart).uncertainty,
        }
    }

    fn fields(&self) -> Value {
        let estimate = self.estimate().ok();
        whereabouts(
            self.destination.place_name(),
            estimate.map(|it| it.pose()),
            estimate.map(|it| self.uncertainty(&it)),
        )
    }

    /// What the car sees now, for the agent to point in. A trip does not fail for want of it.
    async fn last_picture(&self) -> Vec<Attachment> {
        let has_time = self.steps.time_left().is_none_or(|time| time > PICTURE_TIME);
        let Some(head) = self.head.filter(|_| has_time && self.steps.may_go_on().is_ok()) else { return Vec::new() };
        let photo = async { self.steps.receiver(head.camera.photo(head.camera.flips())).await? };
        let steady = head.steady().await;
        steady.and(photo.await).iter().map(|photo| photo.attached("after")).collect()
    }
}
