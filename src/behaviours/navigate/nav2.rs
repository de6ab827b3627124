//! One call of `navigate_to` with Nav2, whose commands pass the gate as this behaviour's steps.

use std::time::Duration;

use super::{centimetres, whereabouts};
use crate::base::point;
use crate::behaviours::Steps;
use crate::model::{BaseMotion, Code, Pose2, Refusal, Report, rounded};
use crate::robot::{Nav2, Nav2Goal};

const WATCH_PERIOD: Duration = Duration::from_millis(50);

pub async fn navigate(steps: &Steps, link: &Nav2, name: &str, place: Pose2) -> Result<Report, Refusal> {
    let car = || link.pose(steps.now(), steps.robot().state().base.unwrap_or_default().pose);
    let off = |car: Pose2| point(car, 0.0).distance(point(place, 0.0));
    let start = car()?;
    if steps.is_exact() {
        return Err(Refusal::new(
            Code::NoGo,
            "Nav2 plans as it drives, so its path cannot be shown. This trip needs GO.",
        ));
    }
    if steps.is_dry_run() {
        let message = format!("would ask Nav2 to drive to {name:?}, {} m away in a line", rounded(off(start), 2));
        return Ok(Report::new(message, whereabouts(name, Some(start), None)));
    }

    let goal = link.send(steps.delegate(), place);
    let ending = watch(steps, link, goal).await;
    link.recall(goal);
    let ending = ending.and_then(|()| car());
    let mut fields = whereabouts(name, car().ok(), None);
    match ending {
        Ok(end) => {
            fields["off_m"] = rounded(off(end), 3).into();
            Ok(Report::new(format!("Nav2 drove the car to {} cm from {name:?}", centimetres(off(end))), fields))
        }
        Err(refusal) => {
            let left = rounded(link.news(goal).left.unwrap_or_else(|| off(car().unwrap_or(start))), 2);
            fields["left_m"] = left.into();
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
