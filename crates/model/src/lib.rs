//! The types that every other module shares. All values are SI and follow REP 103.

mod arm;
mod call;
mod denial;
mod event;
mod fields;
mod floor_scan;
mod joints;
mod json;
mod limits;
mod motion;
mod notice;
mod object;
mod outcome;
mod outline;
mod path;
mod picture;
mod range;
mod region;
mod report;
mod scope;
mod state;
pub mod stop_routes;
mod stream;
mod text;
mod time;
mod trajectory;
mod whereabouts;

pub use arm::{
    ArmModel, Chain, ChainJoint, Convex, Elbow, Form, Frames, Gripper, Jaws, MeshFile, Origin, Part, SO101, Srdf,
    TipPose, TreeLink, Urdf, inverse_of, so101, wrapped,
};
pub use call::{CLI_USER_AGENT, Call, Rank, Sent, Terms};
pub use denial::{STREAM_WENT_SILENT, cause_of, off_the_approved_path};
pub use event::{CallContext, Command, Event, EventKind};
pub use fields::point_fields;
pub use floor_scan::{FloorRay, FloorScan};
pub use joints::Joints;
pub use json::{MAX_JSON_VALUES, fit_for_log, has_too_many_values};
pub use limits::{
    ArmBuild, ArmLimits, BaseLimits, GripperJoint, HeadLimits, JointLimit, Limits, Policy, SpeedScale, StreamLimits,
};
pub use motion::{ArmMotion, BaseMotion, Behaviour, Goal, Hints, Motion, Segment, Target, Turn};
pub use notice::{Notice, Topic};
pub use object::{COLOURS, Object, Shape};
pub use outcome::{Applied, Code, Done, Outcome, Refusal, Suggestion};
pub use outline::{ArmMount, Outline};
pub use path::{CallPath, Mover};
pub use picture::{Attachment, Sight};
pub use range::Range;
pub use region::{Region, box_corners};
pub use reins_core::{ApprovalId, Caller, Device, Epoch, SafetyState, Source, Stop, StopCause, Time};
pub use report::Report;
pub use scope::GoScope;
pub use state::{
    AfterStop, ArmState, BaseState, Battery, Echo, Effort, HostHealth, LineReading, Pose2, ServoHealth, State,
};
pub use stream::{JointTargets, StreamTally, Streaming};
pub use text::{misspelt, nearest, printable, rounded, shortened};
pub use time::{Clock, SteadyClock, VirtualClock, milliseconds, timestamp, timestamp_of};
pub use trajectory::{JointTrajectory, Tolerance, Tolerances, Waypoint};
pub use whereabouts::{ArmPlace, CarTravel, ObjectPlace, Whereabouts};

pub type Point = glam::DVec3;
