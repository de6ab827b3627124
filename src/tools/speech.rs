//! `say`.

use futures::FutureExt;
use serde_json::json;

use super::arguments::arguments;
use super::{Action, Kind, Tool};
use crate::config::ToolName;
use crate::model::{Call, Code, Refusal, Report};
use crate::robot::{Robot, Voice, shutting_down};

arguments! {
    struct Words() {
        text: String = required(Kind::Text, format!("at most {} characters", Voice::MAX_LETTERS)),
    }
}

pub fn tool() -> Tool {
    let action = Action::Look(|robot, call, arguments| say(robot, call, arguments.read()).boxed());
    Tool::new(ToolName::Say, "Say something aloud through the robot's speaker.", Words::parameters(), action)
}

async fn say(robot: &Robot, call: &Call, Words { text }: Words) -> Result<Report, Refusal> {
    let (text, most) = (text.trim(), Voice::MAX_LETTERS);
    let count = text.chars().count();
    if !(1..=most).contains(&count) {
        let message = format!("text has {count} characters, outside the range 1 to {most}. Say a sentence or two.");
        return Err(Refusal::new(Code::OutOfRange, message));
    }
    let spoken = robot.voice().say(robot.clock().now(), text.to_owned(), call.deadline)?;
    spoken.await.map_err(|_| shutting_down())?.map_err(|cause| {
        Refusal::new(Code::Device, format!("The robot could not say that: {cause}. Tell the user in the chat."))
    })?;
    Ok(Report::new("said it", json!({})).applying(json!({"text": text})))
}
