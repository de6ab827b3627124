//! `run_policy`: starts the owner's command, and lends its process the arm for a time.

use std::time::Duration;

use serde_json::json;

use super::Steps;
use crate::drivers::process::Supervised;
use crate::model::{ArmMotion, Code, Policy, Refusal, Report, StreamTally, Time, rounded, shortened};
use crate::safety::{JOINT_STREAM_LEASE, PERIOD};

/// All that a policy gets of the server's environment: where its programs, models and datasets are.
const PASSED_ON: [&str; 11] = [
    "PATH",
    "HOME",
    "USER",
    "LANG",
    "LC_ALL",
    "TMPDIR",
    "XDG_CACHE_HOME",
    "HF_HOME",
    "HF_LEROBOT_HOME",
    "HF_HUB_OFFLINE",
    "CUDA_VISIBLE_DEVICES",
];
/// Kept back from the call's time, for the process to end and for the picture.
pub const WIND_DOWN: Duration = Duration::from_millis(2500);
/// How long a policy may take to start under a call that has no deadline.
const MAX_START: Duration = Duration::from_secs(120);
/// A policy whose stream had the arm for less than this share of its time has not run.
const MIN_STREAMED: f64 = 0.25;

enum Ending {
    TimeUp,
    /// The call's own time is nearly over.
    OutOfTime,
    Exited,
}

pub async fn run_policy(steps: &Steps, name: &str, seconds: f64) -> Result<Report, Refusal> {
    let robot = steps.robot();
    let policy =
        robot.limits().policies.iter().find(|policy| policy.name.eq_ignore_ascii_case(name.trim())).ok_or_else(
            || {
                let names =
                    Vec::from_iter(robot.limits().policies.iter().map(|policy| policy.name.as_str())).join(", ");
                Refusal::new(
                    Code::NotFound,
                    format!("There is no policy {:?}. The policies are {names}.", shortened(name, 60)),
                )
            },
        )?;
    // A policy is no way round the stream's switch.
    robot.check_switches_of(&ArmMotion::JointStream.into())?;
    if steps.is_dry_run() {
        return Ok(Report::new(
            format!("would run {} for {seconds} s; its moves cannot be known ahead", policy.name),
            json!({}),
        ));
    }
    let (process, began) = (start(steps, policy)?, steps.now());
    let mut first_target = None;
    let ending = watch(steps, &process, seconds, &mut first_target).await;
    let (ended, tally) = (steps.now(), robot.streams_of(&steps.delegate()).unwrap_or_default().0);
    robot.cancel(&steps.delegate());
    process.end();

    let [start_s, ran_s] = first_target
        .map_or([ended - began, Duration::ZERO], |first| [first - began, ended - first])
        .map(|span| rounded(span.as_secs_f64(), 1));
    let fields = json!({"start_seconds": start_s, "ran_seconds": ran_s, "clamped_percent": tally.clamped_percent()});
    let so_far = Report::new(format!("The policy had run for {ran_s} s."), fields.clone());
    let ending = ending.map_err(|refusal| refusal.after(so_far.clone()))?;
    // It may have the camera open.
    while process.outcome().is_none() {
        steps.pause(PERIOD).await?;
    }
    let name = &policy.name;
    let unmoved = |cause: &str| {
        let rejected =
            robot.policys_rejection().map(|why| format!(" What it sent was refused: {why}")).unwrap_or_default();
        let refusal = Refusal::new(Code::Device, format!("Nothing moved, because {cause}.{rejected} Tell the user."));
        Refusal { report: Some(so_far.clone().into()), ..refusal }
    };
    if tally.seconds < MIN_STREAMED * ran_s - JOINT_STREAM_LEASE.as_secs_f64() {
        let message =
            format!("The policy {name} was silent for most of its {ran_s} s: the arm {tally}. Tell the user.");
        return Err(Refusal { report: Some(so_far.into()), ..Refusal::new(Code::Device, message) });
    }
    let how = match (ending, first_target) {
        (Ending::TimeUp, _) => format!("ran {name} for {ran_s} s, after {start_s} s to start"),
        (Ending::Exited, Some(_)) => format!("{name} ended by itself after {ran_s} s, and {start_s} s to start"),
        (Ending::OutOfTime, Some(_)) => {
            format!(
                "ran {name} for only {ran_s} of {seconds} s, because it took {start_s} s of this call's time to start"
            )
        }
        (Ending::Exited, None) => {
            return Err(unmoved(&format!("{name} ended after {start_s} s with no valid target")));
        }
        (Ending::OutOfTime, None) => {
            let cause = format!("{name} had not started after {start_s} s, which is all that one call may take");
            return Err(unmoved(&cause));
        }
    };
    Ok(with_picture(steps, &how, tally, fields).await)
}

fn start(steps: &Steps, Policy { name, command, .. }: &Policy) -> Result<Supervised, Refusal> {
    let failed =
        |cause: String| Refusal::new(Code::Device, format!("The policy {name} cannot start: {cause}. Tell the user."));
    let address = steps.robot().stream_address().ok_or_else(|| failed("no server runs".into()))?;
    let key = crate::store::new_secret::<16>().map_err(|error| failed(error.to_string()))?;
    steps.robot().lend_arm(key.clone(), steps.delegate());
    let inherited = PASSED_ON.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
    let environment = inherited.chain([("REINS_URL", address.into()), ("REINS_POLICY_KEY", key.into())]);
    Supervised::start(command, environment).map_err(|error| failed(error.to_string()))
}

/// Waits for the run's end. Its seconds count from the first target.
async fn watch(
    steps: &Steps,
    process: &Supervised,
    seconds: f64,
    first_target: &mut Option<Time>,
) -> Result<Ending, Refusal> {
    let (robot, began) = (steps.robot(), steps.now());
    loop {
        steps.pause(PERIOD).await?;
        robot.check_switches_of(&ArmMotion::JointStream.into())?;
        if let Some((_, refusal)) = robot.streams_of(&steps.delegate()) {
            refusal.map_or(Ok(()), Err)?;
            first_target.get_or_insert(steps.now());
        }
        let ran = first_target.map(|first| (steps.now() - first).as_secs_f64());
        steps.set_progress(ran.unwrap_or_default() / seconds);
        let is_out_of_time =
            steps.time_left().map_or(ran.is_none() && steps.now() - began > MAX_START, |left| left <= WIND_DOWN);
        match process.outcome() {
            Some(Err(failure)) => {
                return Err(Refusal::new(Code::Device, format!("The policy's command {failure}. Tell the user.")));
            }
            Some(Ok(())) => return Ok(Ending::Exited),
            None if ran.is_some_and(|ran| ran >= seconds) => return Ok(Ending::TimeUp),
            None if is_out_of_time => return Ok(Ending::OutOfTime),
            None => {}
        }
    }
}

async fn with_picture(steps: &Steps, how: &str, tally: StreamTally, mut fields: serde_json::Value) -> Report {
    let robot = steps.robot();
    let picture = async {
        let camera = robot.cameras().last_shown_on_arm().ok_or_else(|| "no camera sees the arm".to_owned())?;
        let photo = steps.receiver(camera.photo(camera.flips())).await.flatten().map_err(|refusal| refusal.message)?;
        Ok::<_, String>(photo.attached(&camera.name))
    };
    let (pictures, advice) = match picture.await {
        Ok(picture) => (vec![picture], "judge by the picture".to_owned()),
        Err(cause) => (Vec::new(), format!("there is no picture ({cause})")),
    };
    if let Some((limits, arm)) = robot.limits().arm.as_ref().zip(robot.state().arm) {
        limits.add_state(&mut fields, &arm);
    }
    let message = format!("{how}; the arm {tally}. reins cannot tell whether the job was done: {advice}");
    Report::new(message, fields).showing(pictures)
}
