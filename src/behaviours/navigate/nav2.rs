//! One call of `navigate_to` with Nav2, whose commands pass the gate as this behaviour's steps.

use std::time::Duration;

use super::destination::{Destination, Kind};
use super::marker::MarkerTracker;
use super::{centimetres, whereabouts};
use crate::behaviours::Steps;
use crate::behaviours::head::{Head, calibrated_camera};
use crate::model::{BaseMotion, Code, Pose2, Refusal, Report, rounded};
use crate::robot::{Nav2, Nav2Goal};

const WATCH_PERIOD: Duration = Duration::from_millis(50);

pub async fn navigate(steps: &Steps, link: &Nav2, mut destination: Destination) -> Result<Report, Refusal> {
    let robot = steps.robot();
    let car = || link.pose(steps.now(), robot.state().base.unwrap_or_default().pose);
    let start = car()?;
    if steps.is_exact() {
        return Err(Refusal::new(
            Code::NoGo,
            "Nav2 plans as it drives, so its path cannot be shown. This trip needs GO.",
        ));
    }
    robot.check_stowed()?;
    destination.fix(start);
    if let Kind::Marker { id, gap } = destination.kind {
        let head = Head::new(steps, calibrated_camera(robot)?);
        let (found, put_back) = (MarkerTracker::find(steps, head, id, gap).await, head.put_back().await);
        destination.pose = start.compose(put_back.and(found)?.berth(0.0).relative_to(robot.navigator().viewpoint().0));
    }
    let (name, words) = (destination.place_name(), destination.words());
    let off = |car: Pose2| car.position().distance(destination.pose.position());
    if steps.is_dry_run() {
        let message = format!("would ask Nav2 to drive to {words}, {} m away in a line", rounded(off(start), 2));
        return Ok(Report::new(message, whereabouts(name, Some(start), None)));
    }

    let goal = link.send(steps.delegate(), destination.pose);
    let ending = watch(steps, link, goal).await;
    link.recall(goal);
    let ending = ending.and_then(|()| car());
    let mut fields = whereabouts(name, car().ok(), None);
    match ending {
        Ok(end) => {
            fields["off_m"] = rounded(off(end), 3).into();
            let askew = rounded(destination.turn_from(end).abs().to_degrees(), 0);
            let message = format!(
                "Nav2 drove the car to {} cm from {words}, and {askew}° off its heading",
                centimetres(off(end))
            );
            Ok(Report::new(message, fields))
        }
        Err(mut refusal) => {
            let end = car().unwrap_or(start);
            let left = rounded(link.news(goal).left.unwrap_or_else(|| off(end)), 2);
            fields["left_m"] = left.into();
            if refusal.code == Code::Cancelled && steps.is_out_of_time() {
                let (_, arguments, sentence) = destination.resumption(end);
                fields["suggestion"] = arguments;
                refusal = steps.check_time().err().unwrap_or(refusal).and(&sentence);
            }
            Err(refusal.after(Report::new(format!("{left} m is left."), fields)))
        }
    }
}

/// Awaits the goal. Nav2 is left to recover from a refused command. If it gives up, that refusal is the likely reason.
async fn watch(steps: &Steps, link: &Nav2, goal: Nav2Goal) -> Result<(), Refusal> {
    let (mut longest, mut refused) = (f64::MIN_POSITIVE, None);
    loop {
        let news = link.news(goal);
        if let Some((_, speed, turn)) = news.command.filter(|&(_, speed, _)| speed != 0.0) {
            refused = steps.dry_run(BaseMotion::Stream { speed, turn }).err();
        }
        match (news.ending, &refused) {
            (Some(Err(failure)), Some(Refusal { code, message, .. })) => {
                return Err(Refusal::new(*code, format!("{failure} Its last command was refused: {message}")));
            }
            (Some(ending), _) => return ending,
            (None, _) => {}
        }
        if let Some(left) = news.left {
            longest = longest.max(left);
            steps.set_progress(1.0 - left / longest);
        }
        steps.pause(WATCH_PERIOD).await?;
    }
}
