//! `publish`: an answer's pictures also go to the owner's chat.

use serde_json::json;

use super::arguments::arguments;
use super::{Answer, Arguments, Kind, Tool};
use crate::model::{Code, EventKind, Notice, Refusal, Topic, shortened};
use crate::robot::Robot;

/// The longest caption. Telegram takes 1,024 characters under a picture.
const MAX_CAPTION: usize = 900;

arguments! {
    pub(super) struct Publish() {
        publish: bool = optional(Kind::Flag, "also send to the user's chat"),
    }
    pub(super) struct Caption() {
        caption: Option<String> = optional(Kind::Text, "for publish"),
    }
}

pub fn is_offered(tool: &Tool) -> bool {
    let flag = Publish::parameters().remove(0);
    tool.parameters.iter().any(|parameter| parameter.name == flag.name)
}

/// What a call has asked to publish.
pub struct Publication {
    caption: Option<String>,
}

impl Publication {
    pub fn asked(robot: &Robot, arguments: &Arguments) -> Result<Option<Self>, Refusal> {
        let (Publish { publish }, Caption { caption }) = (arguments.read(), arguments.read());
        if publish && !robot.limits().has_chat {
            let message =
                "This robot has no chat to publish to. Call again without publish: the answer has the picture.";
            return Err(Refusal::new(Code::NotFound, message));
        }
        Ok(publish.then_some(Self { caption }))
    }

    /// Queues the answer's pictures for the chat. Sending takes seconds, so the answer does not wait for it.
    pub fn queue(self, robot: &Robot, answer: Answer) -> Answer {
        let words = self.caption.as_deref().or(answer.get("description").as_str()).unwrap_or(answer.words());
        let pictures = answer.pictures();
        for (index, picture) in pictures.iter().enumerate() {
            let text = match (index, pictures.len()) {
                (_, 1) => words.to_owned(),
                (0, _) => format!("{}: {words}", picture.view),
                _ => picture.view.clone(),
            };
            let notice = Notice::new(Topic::Picture, shortened(&text, MAX_CAPTION));
            robot.events().emit(EventKind::Notice(Notice { picture: picture.path.clone(), ..notice }));
        }
        let count = pictures.len();
        answer.with(json!({"queued_for_chat": count}))
    }
}
