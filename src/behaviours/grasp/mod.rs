//! `grasp_marker`: find a block by its marker, check the whole way, then pick it up.

mod block;
mod search;
mod sequence;

use serde_json::json;

use self::block::Block;
use self::sequence::Sequence;
use super::Steps;
use crate::arm::Configuration;
use crate::model::{ArmMotion, Code, Done, Refusal, Report, rounded};

pub async fn grasp_marker(steps: &Steps, id: u16) -> Result<Report, Refusal> {
    let robot = steps.robot();
    let planner = robot.planner().filter(|(planner, _)| planner.limits().can_grasp());
    let (planner, scene) =
        planner.ok_or_else(|| Refusal::new(Code::UnknownTool, "This robot has no arm that can grasp."))?;
    if configuration(steps)?.holding {
        let message = "The gripper already holds something. Put it down and call open_gripper first.";
        return Err(Refusal::new(Code::Rule, message));
    }
    let (block, others) = search::find(steps, planner, scene, id).await?;
    let sequence = Sequence::plan(planner, &scene.current(), configuration(steps)?, &block, &others)?;
    let seconds = rounded(sequence.seconds, 1);
    if let Some(left) = steps.time_left().map(|left| rounded(left.as_secs_f64(), 1)).filter(|left| *left < seconds) {
        let message = format!(
            "This grasp would take {seconds} s, outside the range 0 to {left} that the call has left. \
             Move the gripper nearer to the block first."
        );
        return Err(Refusal::new(Code::OutOfRange, message));
    }
    let report = |message: String, holding: bool| {
        let [x, y, z] = block.top.to_array().map(|metres| rounded(metres, 4));
        Report::new(message, json!({"holding_something": holding, "position_m": {"x": x, "y": y, "z": z}}))
    };
    if steps.is_dry_run() {
        return Ok(report(format!("the way to {block} is clear, and the grasp would take {seconds} s"), false));
    }
    let Some(mishap) = pick_up(steps, &sequence).await? else {
        return Ok(report(format!("lifted {block}, and the gripper holds it"), true));
    };
    let advice = "Call go_home, then try once more. If it fails again, ask the user to calibrate the camera.";
    Err(Refusal::new(Code::NotFound, format!("The gripper {mishap} {block}.")).after(report(advice.into(), false)))
}

/// Runs the grasp, and says what went wrong with the block, if anything did.
async fn pick_up(steps: &Steps, sequence: &Sequence) -> Result<Option<&'static str>, Refusal> {
    let holds = async |motion: &ArmMotion| {
        let done = steps.run(motion.clone()).await?;
        Ok::<_, Refusal>(matches!(done, Done::Arm(state) if state.holding))
    };
    for (index, motion) in sequence.approach.iter().enumerate() {
        holds(motion).await?;
        steps.set_progress((index + 1) as f64 / (sequence.approach.len() + 2) as f64);
    }
    if holds(&ArmMotion::Close).await? {
        return Ok((!holds(&sequence.lift).await?).then_some("lost its hold on"));
    }
    holds(&sequence.lift).await?;
    Ok(Some("closed on nothing where it saw"))
}

fn configuration(steps: &Steps) -> Result<Configuration, Refusal> {
    let Some(arm) = steps.robot().state().arm.filter(|arm| arm.fault.is_none()) else {
        return Err(Refusal::new(Code::Device, "The arm does not answer. Tell the user to check its power and cable."));
    };
    Ok(Configuration { joints: arm.joints, opening: arm.opening, holding: arm.holding })
}
