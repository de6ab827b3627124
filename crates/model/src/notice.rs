//! A message for the robot's owner.

use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub topic: Topic,
    pub text: String,
    pub picture: Option<PathBuf>,
}

/// What a notice is about, the most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Battery,
    Go,
    Picture,
}

impl Notice {
    pub fn new(topic: Topic, text: String) -> Self {
        Self { topic, text, picture: None }
    }
}
