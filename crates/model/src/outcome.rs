//! How a command ends.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter};

use super::{ApprovalId, ArmState, BaseState, Joints, Point, Report, StreamTally};

/// The kind of a refusal. The codes are ordered as the checks are: an answer names the first that fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display, EnumIter)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Code {
    BadJson,
    UnknownTool,
    Disabled,
    MissingParameter,
    UnknownParameter,
    WrongType,
    OutOfRange,
    Stopped,
    NoGo,
    RateLimited,
    Busy,
    NotFound,
    Rule,
    Unreachable,
    Collision,
    Obstacle,
    Cancelled,
    Stuck,
    Device,
}

/// Why a command did not start or did not finish.
///
/// The message is a model's only teacher. It says what was wrong, what is allowed and what to do
/// next, and it never names an operator's command.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub code: Code,
    pub message: String,
    pub suggestion: Option<Box<Suggestion>>,
    /// How far a behaviour had come.
    pub report: Option<Box<Report>>,
    /// The request by which a person can approve this one call.
    pub request_id: Option<ApprovalId>,
}

impl Refusal {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), suggestion: None, report: None, request_id: None }
    }

    pub fn suggesting(self, suggestion: Option<Suggestion>) -> Self {
        Self { suggestion: suggestion.map(Box::new), ..self }
    }

    /// Adds a sentence.
    pub fn and(self, sentence: &str) -> Self {
        Self { message: format!("{} {sentence}", self.message), ..self }
    }

    /// Adds the report of a behaviour that ended part of the way. The report's message is a sentence.
    pub fn after(self, report: Report) -> Self {
        Self { message: format!("{} {}", self.message, report.message), report: Some(Box::new(report)), ..self }
    }

    /// One refusal that lists every problem, under the code that is checked first.
    pub fn unless_empty(mut problems: Vec<Self>) -> Result<(), Self> {
        problems.sort_by_key(|problem| problem.code);
        let Some(first) = problems.first() else { return Ok(()) };
        let messages: Vec<&str> = problems.iter().map(|problem| problem.message.as_str()).collect();
        Err(Self::new(first.code, messages.join(" ")))
    }
}

/// The nearest target that would work. Lengths are whole millimetres and angles whole tenths of a
/// degree, so that it still works as an answer prints it.
#[derive(Clone, Debug, PartialEq)]
pub enum Suggestion {
    Pose { target: Point, tilt: f64, roll: f64 },
    Joints(Joints),
    Opening(f64),
    Offset(Point),
}

/// What the core made of a motion, after clamping and planning.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Applied {
    Arm { joints: Joints, opening: f64, seconds: f64 },
    Drive { speed: f64, steering: Option<f64>, seconds: f64 },
    Steer { angle: f64 },
    Head { pan: Option<f64>, tilt: Option<f64> },
    Behaviour,
    JointStream(StreamTally),
}

/// A motion that ended well, with the state of its device at that moment.
#[derive(Clone, Debug, PartialEq)]
pub enum Done {
    Arm(Box<ArmState>),
    Base(Box<BaseState>),
    Behaviour(Box<Report>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    /// What the core made of the motion. `None` when it was refused before it began.
    pub applied: Option<Applied>,
    pub result: Result<Done, Refusal>,
}

impl Outcome {
    pub fn code(&self) -> Option<Code> {
        self.result.as_ref().err().map(|refusal| refusal.code)
    }
}

impl From<Refusal> for Outcome {
    fn from(refusal: Refusal) -> Self {
        Self { applied: None, result: Err(refusal) }
    }
}
