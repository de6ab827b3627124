//! `drive_step`: look, drive a short way, stop, and look again.

use std::time::Duration;

use futures::future::join;
use serde_json::json;

use super::Steps;
use super::distance::way;
use super::wheels::Wheels;
use super::witness::{Witness, range_differs};
use crate::model::{Attachment, Code, Echo, Refusal, Report, Segment, rounded};
use crate::robot::{Camera, Photo, shutting_down};
use crate::rules::{all_pass, check_range};
use crate::vision::{STILL_BELOW, change, has_features};

/// How long the car gets to roll to a stand, so that the picture is sharp.
const SETTLING: Duration = Duration::from_millis(300);

struct View {
    photo: Photo,
    echo: Echo,
}

/// What the steps have achieved so far.
struct Progress {
    before: View,
    after: Option<View>,
    loops_done: u16,
    /// Some step went unconfirmed: there was nothing to hear or see that could have changed.
    unconfirmed: bool,
}

pub async fn drive_step(steps: &Steps, asked: Segment, loops: u16) -> Result<Report, Refusal> {
    all_pass([
        check_range("distance", asked.distance, Segment::STEP, "metres"),
        check_range("loops", loops.into(), Segment::LOOPS, "steps"),
    ])?;
    let mut wheels = Wheels::located(steps).await?;
    let camera = steps.robot().cameras().on_car();
    let camera = camera.ok_or_else(|| Refusal::new(Code::NotFound, "The car has no camera. Use drive_distance."))?;
    let segment = wheels.dry_run(asked)?;
    if steps.is_dry_run() {
        let message = format!("would drive {} cm {}", rounded(segment.distance * 100.0, 1), way(segment));
        return Ok(Report::new(format!("{message}, {}", times(loops)), json!({})));
    }

    let mut progress = Progress { before: look(steps, camera).await?, after: None, loops_done: 0, unconfirmed: false };
    let mut driven = Ok(());
    while driven.is_ok() && progress.loops_done < loops {
        driven = step(steps, camera, &mut wheels, segment, &mut progress).await;
        steps.set_progress(f64::from(progress.loops_done) / f64::from(loops));
    }
    let ending = wheels.finish(driven).await;
    progress.report(segment, loops, &mut wheels.witness, ending)
}

async fn step(
    steps: &Steps,
    camera: &Camera,
    wheels: &mut Wheels<'_>,
    segment: Segment,
    progress: &mut Progress,
) -> Result<(), Refusal> {
    let covered = wheels.cover(segment, |_| {}).await;
    // A picture of what stopped the car is worth having.
    let looked = async {
        wheels.rest().await?;
        steps.pause(SETTLING).await?;
        look(steps, camera).await
    };
    let view = match looked.await {
        Ok(view) => view,
        Err(refusal) => {
            // The last picture no longer shows where the car is.
            progress.after = None;
            return covered.and(Err(refusal));
        }
    };
    let has_moved = view.differs_from(progress.after.as_ref().unwrap_or(&progress.before));
    let could_tell = matches!(view.echo, Echo::Distance(_)) || has_features(&view.photo.frame.picture);
    progress.after = Some(view);
    covered?;
    progress.unconfirmed |= !has_moved;
    if !has_moved && could_tell {
        let cause = "its wheels ran, but neither the picture nor the range changed";
        return Err(Refusal::new(Code::Stuck, format!("The car is stuck: {cause}. Try the other direction once.")));
    }
    progress.loops_done += 1;
    Ok(())
}

async fn look(steps: &Steps, camera: &Camera) -> Result<View, Refusal> {
    match steps.wait(join(camera.photo(camera.flips()), steps.robot().echo())).await? {
        (Ok(photo), Ok(echo)) => Ok(View { photo: photo?, echo }),
        _ => Err(shutting_down()),
    }
}

fn times(loops: u16) -> String {
    if loops == 1 { "in one step".to_owned() } else { format!("in each of {loops} steps") }
}

impl View {
    /// Whether the picture or the range changed. An echo comes and goes by itself, so only two distances can differ.
    fn differs_from(&self, earlier: &Self) -> bool {
        let echoes = (&self.echo, &earlier.echo);
        matches!(echoes, (Echo::Distance(now), Echo::Distance(then)) if range_differs(*now, *then))
            || change(&earlier.photo.frame.picture, &self.photo.frame.picture) >= STILL_BELOW
    }
}

impl Progress {
    fn report(
        self,
        segment: Segment,
        loops: u16,
        witness: &mut Witness,
        end: Result<(), Refusal>,
    ) -> Result<Report, Refusal> {
        let Self { before, after, loops_done, unconfirmed } = self;
        let views = [("before", Some(&before)), ("after", after.as_ref())];
        let pictures: Vec<_> =
            views.iter().filter_map(|(name, view)| Some(view.as_ref()?.photo.attached(name))).collect();
        let range = after.map(|view| view.echo.report());
        let mut fields = range.as_ref().map_or_else(|| json!({"distance_cm": null}), |range| range.fields.clone());
        fields["stuck"] = end.as_ref().is_err_and(|refusal| refusal.code == Code::Stuck).into();
        fields["loops_done"] = loops_done.into();
        fields["travelled_m"] = rounded(witness.travelled(), 3).into();
        (fields["pose"], fields["confirmed"]) =
            (witness.fields(true)["pose"].take(), (end.is_ok() && !unconfirmed).into());
        fields["pictures"] = pictures.iter().map(Attachment::listed).collect();
        if let Err(refusal) = end {
            let message = format!("The car made {loops_done} of {loops} steps.");
            return Err(refusal.after(Report::new(message, fields).showing(pictures)));
        }
        let (centimetres, range) = (rounded(segment.distance * 100.0, 1), range.map(|range| range.message));
        let message =
            format!("drove {centimetres} cm {}, {}; {}", way(segment), times(loops), range.unwrap_or_default());
        let caveat = if unconfirmed { "; no sensor confirmed the drive" } else { "" };
        Ok(Report::new(message + caveat, fields).showing(pictures))
    }
}
