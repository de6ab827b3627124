//! `run_routine`: several motions of the arm as one call, checked whole before the first.

use serde_json::json;

use super::context::Hands;
use super::pick::meant;
use super::place::spot_for;
use super::{move_by, single};
use crate::arm::{Step, Trajectory};
use crate::behaviours::Steps;
use crate::hands::Sequence;
use crate::model::{ArmMotion, Behaviour, Code, JointTrajectory, Motion, Object, Refusal, Report, Target};
use crate::rules::check_arm_arguments;

pub async fn run_routine(steps: &Steps, once: &[Motion], repeat: u16) -> Result<Report, Refusal> {
    let hands = Hands::new(steps, None)?;
    let motions: Vec<&Motion> = once.iter().cycle().take(once.len() * usize::from(repeat)).collect();
    let (whole, checked) = check(&hands, once, &motions).await?;
    if steps.is_exact() && checked < motions.len() {
        let cause = format!("Step {} depends on what a camera will see, so its path cannot be shown.", checked + 1);
        return Err(Refusal::new(Code::NoGo, cause).and("Such a routine needs GO."));
    }
    if steps.is_dry_run() {
        let what = match motions.len() - checked {
            0 => "the whole routine".to_owned(),
            _ => format!("step {} depends on what a camera will see; the routine up to there", checked + 1),
        };
        return Ok(hands.forecast(&what, &whole, json!({"steps_done": 0, "steps_checked": checked})));
    }
    let (mut done, mut last, mut unconfirmed) = (0, None, None);
    while done < motions.len() {
        if let Err(refusal) = advance(&hands, &motions, &mut done, &mut last).await {
            let report = hands
                .report(format!("The routine did {done} of its {} steps.", motions.len()), json!({"steps_done": done}));
            return Err(Refusal::new(refusal.code, refusal.message)
                .after(report.showing(refusal.report.map_or(Vec::new(), |it| it.pictures))));
        }
        unconfirmed = unconfirmed.or(last.as_ref().filter(|job| job.fields["confirmed"] == false).map(|_| done));
        steps.set_progress(done as f64 / motions.len() as f64);
    }
    let Report { message, fields, pictures, .. } = last.unwrap_or(Report::new("", json!({})));
    let remark = if message.is_empty() { message } else { format!("; its last job: {message}") };
    let mut report = hands.report(format!("did all {done} steps{remark}"), fields).showing(pictures);
    report.fields["steps_done"] = done.into();
    if let Some(step) = unconfirmed {
        report.message += &format!("; no camera saw where step {step} put its object");
        report.fields["confirmed"] = false.into();
    }
    Ok(report)
}

/// Plans the steps as far as the scene allows, and gives how many those are.
async fn check<'h>(
    hands: &'h Hands<'_>,
    once: &[Motion],
    motions: &[&Motion],
) -> Result<(Sequence<'h>, usize), Refusal> {
    let at = |index: usize| {
        move |refusal: Refusal| {
            Refusal::new(refusal.code, format!("Nothing moved, because of step {}. {}", index + 1, refusal.message))
        }
    };
    for (index, motion) in once.iter().enumerate() {
        if let Motion::Arm(motion) = motion {
            check_arm_arguments(hands.planner.limits(), motion).map_err(at(index))?;
        }
    }
    if once.iter().any(|motion| matches!(motion, Motion::Behaviour(job) if !matches!(job, Behaviour::MoveBy { .. }))) {
        hands.look().await?;
    }
    let mut sequence = hands.sequence()?;
    for (index, motion) in motions.iter().enumerate() {
        // A routine that is too long is refused as soon as that shows.
        let Some(planned) = forecast(hands, &sequence, motion) else { return Ok((sequence, index)) };
        sequence = hands.accept("This routine", planned.map_err(at(index)))?;
    }
    Ok((sequence, motions.len()))
}

/// The sequence with one more step. `None` if that depends on what a camera has yet to see.
fn forecast<'h>(hands: &Hands, sequence: &Sequence<'h>, motion: &Motion) -> Option<Result<Sequence<'h>, Refusal>> {
    let (scene, next) = (sequence.scene(), sequence.clone());
    let picking = |target: &Target| match sequence.now().holding {
        true => Some(Err(Refusal::new(Code::Rule, "The gripper would already hold something."))),
        false => meant(scene, target, None).map(|object| sequence.clone().then_pick(object, None)),
    };
    match motion {
        Motion::Arm(motion) => Some(next.then(motion.clone())),
        Motion::Behaviour(Behaviour::MoveBy { offset, speed, touch }) => {
            Some(move_by::planned(next, *offset, *speed, touch.as_deref()).map(|(it, _)| it))
        }
        Motion::Behaviour(Behaviour::GraspMarker { id }) => picking(&Target::Name(Object::name_of_marker(*id))),
        Motion::Behaviour(Behaviour::Pick { target, hints, .. }) => {
            picking(target).filter(|_| *hints == Default::default())
        }
        Motion::Behaviour(Behaviour::Place { target: Target::Pixel { .. }, .. }) => None,
        Motion::Behaviour(Behaviour::Place { target, yaw, .. }) => {
            let spot = spot_for(scene, hands.planner.limits().table_z, target, None);
            Some(spot.and_then(|spot| next.then_lower(&spot, *yaw)?.then_release()))
        }
        _ => Some(Err(Refusal::new(Code::UnknownTool, "A routine's steps must be arm motions, not other routines."))),
    }
}

/// Runs the next step, or the next several as one trajectory.
async fn advance(
    hands: &Hands<'_>,
    motions: &[&Motion],
    done: &mut usize,
    last: &mut Option<Report>,
) -> Result<(), Refusal> {
    if let Some((trajectory, ends)) = blended(hands, &motions[*done..]) {
        let step = hands.steps.start(trajectory);
        let (call, ending) = (step.call.clone(), step.ended().await);
        let reached = if ending.is_ok() { f64::INFINITY } else { call.progress() * ends[ends.len() - 1] };
        *done += ends.iter().filter(|&&end| end < reached).count();
        return ending.map(drop);
    }
    match motions[*done] {
        Motion::Behaviour(job @ Behaviour::MoveBy { .. }) => drop(single::perform(&hands.steps.for_part(), job).await?),
        Motion::Behaviour(job) => *last = Some(single::perform(&hands.steps.for_part(), job).await?),
        motion => drop(hands.steps.run(motion.clone()).await?),
    }
    *done += 1;
    Ok(())
}

/// The first steps as one trajectory, if two or more only move the arm and the joined path is free. It also gives the
/// time at which each ends.
fn blended(hands: &Hands, motions: &[&Motion]) -> Option<(ArmMotion, Vec<f64>)> {
    let only_moves = |motion: &&&Motion| {
        matches!(
            motion,
            Motion::Arm(ArmMotion::Pose { .. } | ArmMotion::Joints { .. })
                | Motion::Behaviour(Behaviour::MoveBy { touch: None, .. })
        )
    };
    let mut sequence = hands.sequence().ok()?;
    for motion in motions.iter().take_while(only_moves) {
        let Some(Ok(next)) = forecast(hands, &sequence, motion) else { break };
        // A move into an object's margin, or out of it, is checked by rules of its own.
        let ends = [sequence.now(), next.now()];
        if ends.iter().any(|end| !next.scene().objects_within(&end.joints, end.opening, 0.0).is_empty()) {
            break;
        }
        sequence = next;
    }
    let moves: Vec<&Trajectory> = sequence.plans().flat_map(|plan| plan.trajectories()).collect();
    let (points, ends) = hands.planner.blend(&moves);
    let counts = sequence.plans().scan(0, |count, plan| {
        *count += plan.steps().iter().filter(|step| matches!(step, Step::Move(_))).count();
        Some(*count)
    });
    let ends: Vec<f64> = counts.map(|count| ends.get(count.checked_sub(1)?).copied()).collect::<Option<_>>()?;
    let trajectory =
        JointTrajectory { names: hands.planner.limits().joint_names(), points, tolerances: Default::default() };
    let trajectory = ArmMotion::Trajectory(trajectory.into());
    (ends.len() >= 2 && hands.sequence().ok()?.then(trajectory.clone()).is_ok()).then_some((trajectory, ends))
}
