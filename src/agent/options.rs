//! What `reins agent` is asked to do.

use super::Script;
use crate::llm::Llm;

pub enum Model {
    Provider(Box<Llm>),
    Scripted(Script),
}

pub struct AgentOptions {
    pub request: String,
    pub model: Model,
    pub max_turns: u32,
    pub shows_pictures: bool,
}
