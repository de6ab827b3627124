//! Finds the marker that the car is to drive to, and keeps it in sight.

use std::f64::consts::PI;

use crate::behaviours::Steps;
use crate::behaviours::head::Head;
use crate::model::{Code, Pose2, Refusal};
use crate::robot::MarkerSighting;

pub struct MarkerTracker<'a> {
    steps: &'a Steps,
    head: Head<'a>,
    id: u16,
    gap: f64,
    marker: MarkerSighting,
    /// Whether the last look showed it.
    pub is_in_view: bool,
}

impl<'a> MarkerTracker<'a> {
    /// Looks where the marker is known to be, and else all around. One that is out of sight is taken to be where it was.
    pub async fn find(steps: &'a Steps, head: Head<'a>, id: u16, gap: f64) -> Result<Self, Refusal> {
        let (navigator, [_, half_height]) = (steps.robot().navigator(), head.half_view());
        let known = navigator.marker(id);
        let rows = [0.5, 2.0].map(|half_views| half_views * half_height);
        let rows = &rows[..if head.limits.is_some() { 2 } else { 1 }];
        let sweep = rows.iter().flat_map(|&tilt| head.sweep().into_iter().map(move |pan| (pan, tilt)));
        let expected = known.and_then(|marker| aim_at(steps, &head, marker));
        let is_behind = known.is_some() && expected.is_none();
        for aim in expected.into_iter().chain(sweep.filter(|_| !is_behind)) {
            if let Some(marker) = sight(steps, &head, aim, id).await? {
                return Ok(Self { steps, head, id, gap, marker, is_in_view: true });
            }
        }
        known.map(|marker| Self { steps, head, id, gap, marker, is_in_view: false }).ok_or_else(|| {
            let ids = Vec::from_iter(navigator.seen_markers().keys().map(u16::to_string)).join(", ");
            let others =
                if ids.is_empty() { "It has seen no other.".to_owned() } else { format!("It has seen: {ids}.") };
            let next = if steps.is_dry_run() {
                "A dry run does not turn the head"
            } else {
                "Turn the car round, or ask the user"
            };
            Refusal::new(
                Code::NotFound,
                format!("The car does not see marker {id}, and has not before. {others} {next}."),
            )
        })
    }

    /// Looks at it again, if the head can turn that far.
    pub async fn look(&mut self) -> Result<(), Refusal> {
        let seen = match aim_at(self.steps, &self.head, self.marker) {
            Some(aim) => sight(self.steps, &self.head, aim, self.id).await?,
            None => None,
        };
        (self.marker, self.is_in_view) = (seen.unwrap_or(self.marker), seen.is_some());
        Ok(())
    }

    /// The pose that faces the marker over the gap, from so far to the left of straight on.
    pub fn berth(&self, slant: f64) -> Pose2 {
        let nose = self.steps.robot().navigator().body.nose;
        let facing = Pose2 { yaw: self.marker.pose.yaw + slant, ..self.marker.pose };
        facing.compose(Pose2 { x: self.gap + nose, y: 0.0, yaw: PI })
    }

    /// From the nose of a car at this pose to the marker.
    pub fn gap_at(&self, car: Pose2) -> f64 {
        crate::base::point(car, self.steps.robot().navigator().body.nose).distance(self.marker.pose.position())
    }
}

fn aim_at(steps: &Steps, head: &Head, marker: MarkerSighting) -> Option<(f64, f64)> {
    let (car, _) = steps.robot().navigator().viewpoint();
    let (aim, [across, up]) = head.aim_at(marker.pose.relative_to(car).position().extend(marker.height));
    let [half_width, half_height] = head.half_view();
    (across < half_width && up < half_height).then_some(aim)
}

async fn sight(steps: &Steps, head: &Head<'_>, aim: (f64, f64), id: u16) -> Result<Option<MarkerSighting>, Refusal> {
    steps.check_time()?;
    head.aim(aim).await?;
    let detections = head.markers().await?;
    if detections.markers.iter().filter(|marker| marker.id == id).count() > 1 {
        let message = format!(
            "Marker {id} is in view twice, so the car cannot tell which one is meant. Ask the user to remove the copy."
        );
        return Err(Refusal::new(Code::NotFound, message));
    }
    let sightings = steps.robot().navigator().note_markers(&detections);
    Ok(sightings.into_iter().find(|(seen, _)| *seen == id).map(|(_, marker)| marker))
}
