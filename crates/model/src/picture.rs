//! What a robot can see with, and what it shows of that.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Value, json};

/// What the cameras allow, which decides the tools that a robot gets.
#[derive(Clone, Debug, Default)]
pub struct Sight {
    pub cameras: Vec<String>,
    /// Whether a camera looks where the car goes.
    pub ahead: bool,
    /// Whether that camera turns with the head.
    pub on_head: bool,
    /// Whether a camera is fixed to the arm or its table.
    pub on_arm: bool,
    /// The highest id in the markers' dictionary.
    pub last_marker: u16,
}

/// A picture that goes with an answer.
#[derive(Clone, Debug, PartialEq)]
pub struct Attachment {
    /// What it shows, in a word, such as `left` or `before`.
    pub view: String,
    /// The file that holds the picture at its full size.
    pub path: Option<PathBuf>,
    /// A copy that is small enough for a model.
    pub jpeg: Arc<[u8]>,
}

impl Attachment {
    /// Describes it as an entry of an answer's `pictures`.
    pub fn listed(&self) -> Value {
        json!({"view": self.view, "path": self.path.as_ref().map(|path| path.to_string_lossy())})
    }
}
