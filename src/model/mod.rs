//! The words that every other module shares. All values are SI and follow REP 103.

mod arm_model;
mod behaviour;
mod call;
mod course;
mod event;
mod group;
mod joints;
mod json;
mod limits;
mod motion;
mod notice;
mod outcome;
mod picture;
mod state;
mod text;
mod time;
mod tool;

pub use arm_model::ArmModel;
pub use behaviour::{Behaviour, Report, Stretch};
pub use call::{CLI_USER_AGENT, Call, Caller, Epoch, Rank, Source};
pub use course::{Course, Tolerance, Tolerances, Waypoint};
pub use event::{Command, Event, Happening, Standing};
pub use group::{Group, ToolOrGroup};
pub use joints::Joints;
pub use json::{MOST_JSON_VALUES, fit_for_log, has_too_many_values};
pub use limits::{ArmBuild, ArmLimits, BaseLimits, HeadLimits, JointLimit, Limits, Range, Region, SpeedScale};
pub use motion::{ArmMotion, BaseMotion, Device, Motion, Turn};
pub use notice::{Notice, Topic};
pub use outcome::{Applied, Code, Done, Outcome, Refusal, Suggestion};
pub use picture::{Attachment, Sight};
pub use state::{
    AfterStop, ArmState, BaseState, Battery, Echo, Effort, HostHealth, Pose2, SafetyState, ServoHealth, State, Stop,
};
pub use text::{misspelt, nearest, printable, rounded, shortened};
pub use time::{Clock, SteadyClock, Time, VirtualClock, timestamp};
pub use tool::ToolName;

pub type Point = glam::DVec3;
