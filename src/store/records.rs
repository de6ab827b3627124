//! Version 1 of the stored forms of events and of the latch. Fields are only ever added.

use std::path::PathBuf;

use serde_json::Value;

use super::mirror::{Convert, mirror};
use crate::model::*;

mirror! {
    struct EventRecord for Event { ts: String, t: f64, #[serde(flatten)] what: KindRecord }

    #[serde(tag = "event")]
    enum KindRecord for EventKind {
        Serve {
            release: String,
            config: Value,
            stop: Option<StopRecord>,
            #[serde(default, skip_serializing_if = "Option::is_none")]
            world: Option<String>,
        },
        Command {
            id: u64,
            #[serde(flatten)]
            caller: CallerRecord,
            command: CommandRecord,
            standing: Option<ContextRecord>,
            #[serde(default, skip_serializing_if = "Option::is_none")]
            sent: Option<Box<SentRecord>>,
        },
        Outcome {
            id: u64,
            ok: bool,
            code: Option<Code>,
            message: String,
            applied: Option<AppliedRecord>,
            #[serde(default, skip_serializing_if = "Option::is_none")]
            whereabouts: Option<Box<WhereaboutsRecord>>,
            #[serde(default, skip_serializing_if = "Option::is_none")]
            path: Option<PathRecord>,
            #[serde(default, skip_serializing_if = "Option::is_none")]
            request_id: Option<u64>,
        },
        Call {
            id: u64,
            #[serde(flatten)]
            caller: CallerRecord,
            cmd: String,
            requested: Value,
            applied: Value,
            ok: bool,
            code: Option<Code>,
            message: String,
            #[serde(default, skip_serializing_if = "Vec::is_empty")]
            pictures: Vec<PathBuf>,
            #[serde(default, skip_serializing_if = "Option::is_none")]
            path: Option<PathRecord>,
        },
        Safety { cause: String, stop: Option<StopRecord>, go: bool, go_seconds_left: Option<f64> },
        Notice(notice: NoticeRecord),
        Undelivered { by: String, text: String, cause: String },
        Lost { count: u64 },
        Folded { count: u64 },
    }

    struct StopRecord for Stop {
        id: u64,
        reason: String,
        source: SourceRecord,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        causes: Vec<CauseRecord>,
    }
    struct CauseRecord for StopCause { reason: String, #[serde(flatten)] caller: CallerRecord, date: u64 }
    struct SentRecord for Sent { cmd: String, requested: Value }
    struct PathRecord for CallPath { of: MoverRecord, points: Vec<[f64; 3]> }
    enum MoverRecord for Mover { Arm, Car }
    struct ScopeRecord for GoScope { only: Vec<String>, zone: Option<String>, max_speed: Option<f64> }
    struct CallerRecord for Caller { source: SourceRecord, client: String }
    enum SourceRecord for Source { Mcp, Cli, Operator, Console, Socket, Button, Stream, RosAction, RosService, RosTopic, Reins }
    struct ContextRecord for CallContext { epoch: u64, seconds_left: Option<f64>, cancelled: bool }
    struct NoticeRecord for Notice { topic: TopicRecord, text: String, picture: Option<PathBuf> }
    enum TopicRecord for Topic { Battery, Go, Picture }

    #[serde(tag = "type")]
    enum CommandRecord for Command {
        Stop { reason: String },
        Halt,
        Release,
        Reset { #[serde(default)] outdated: bool },
        Go { seconds: Option<f64>, #[serde(default, skip_serializing_if = "Option::is_none")] scope: Option<ScopeRecord> },
        Approve { request_id: Option<u64> },
        Deny { request_id: Option<u64> },
        Revoke,
        Switch { tool: String, on: bool },
        Look { camera: String },
        Forget,
        Cancel,
        Unusable { name: String },
        #[serde(untagged)]
        Motion(motion: MotionRecord),
    }

    #[serde(untagged)]
    enum MotionRecord for Motion { Arm(arm: ArmRecord), Base(base: BaseRecord), Behaviour(behaviour: BehaviourRecord) }

    #[serde(tag = "type")]
    enum ArmRecord for ArmMotion {
        Pose { target: [f64; 3], tilt: f64, roll: f64, speed: Option<f64> },
        Line { target: [f64; 3], tilt: f64, roll: f64, speed: Option<f64>, touch: Option<String> },
        Joints { targets: Vec<(String, f64)>, speed: Option<f64> },
        Open { opening: f64 },
        Close,
        Home,
        Park,
        Trajectory(trajectory: Box<TrajectoryRecord>),
        JointStream,
    }

    struct TrajectoryRecord for JointTrajectory { names: Vec<String>, points: Vec<PointRecord>, #[serde(default)] tolerances: TolerancesRecord }
    struct PointRecord for Waypoint {
        seconds: f64,
        positions: Vec<f64>,
        velocities: Option<Vec<f64>>,
        accelerations: Option<Vec<f64>>,
    }
    #[derive(Default)]
    struct TolerancesRecord for Tolerances { path: Vec<ToleranceRecord>, goal: Vec<ToleranceRecord>, goal_seconds: f64 }
    struct ToleranceRecord for Tolerance { joint: String, position: f64, velocity: f64 }

    #[serde(tag = "type")]
    enum BaseRecord for BaseMotion {
        Drive { speed: f64, seconds: f64 },
        Steer { angle: f64 },
        Head { pan: Option<f64>, tilt: Option<f64> },
        Stream { speed: f64, turn: TurnRecord },
        Leg { speed: f64, steering: f64, seconds: f64 },
    }
    enum TurnRecord for Turn { YawRate(rate: f64), Steering(angle: f64) }

    #[serde(tag = "type")]
    enum BehaviourRecord for Behaviour {
        DriveDistance(segment: SegmentRecord),
        DriveStep { #[serde(rename = "stretch")] segment: SegmentRecord, loops: u16 },
        NavigateTo { #[serde(flatten)] goal: GoalRecord, speed: f64 },
        FollowLine { distance: Option<f64> },
        SweepHead,
        GraspMarker { id: u16 },
        Pick { target: TargetRecord, camera: Option<String>, hints: HintsRecord },
        Place { target: TargetRecord, camera: Option<String>, yaw: Option<f64> },
        MoveBy { offset: [f64; 3], speed: Option<f64>, touch: Option<String> },
        #[serde(rename = "run_routine")]
        Routine { steps: Vec<MotionRecord>, repeat: u16 },
        RunPolicy { name: String, seconds: f64 },
    }
    #[serde(untagged)]
    enum GoalRecord for Goal {
        Place { name: String },
        Marker { marker: u16, gap: f64 },
        Pixel { x: f64, y: f64 },
        Relative { forward: f64, left: f64, turn: f64 },
    }
    enum TargetRecord for Target { Name(name: String), Pixel { x: f64, y: f64 }, Position { x: f64, y: f64 } }
    struct HintsRecord for Hints { width: Option<f64>, height: Option<f64>, yaw: Option<f64> }
    struct SegmentRecord for Segment { distance: f64, speed: f64, steering: f64 }

    #[serde(tag = "type")]
    enum AppliedRecord for Applied {
        Arm { joints: Vec<f64>, opening: f64, seconds: f64 },
        Drive { speed: f64, steering: Option<f64>, seconds: f64 },
        Steer { angle: f64 },
        Head { pan: Option<f64>, tilt: Option<f64> },
        Behaviour,
        JointStream(tally: TallyRecord),
    }
    struct TallyRecord for StreamTally { seconds: f64, targets: u64, rejected: u64, clamped_seconds: f64, most_clamped: f64 }

    struct WhereaboutsRecord for Whereabouts {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        arm: Option<ArmPlaceRecord>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        car: Option<CarTravelRecord>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        objects: Option<Vec<ObjectPlaceRecord>>,
    }
    struct ArmPlaceRecord for ArmPlace { joints: Vec<f64>, tip: Option<[f64; 3]>, holding: bool }
    struct CarTravelRecord for CarTravel { from: PoseRecord, to: PoseRecord }
    struct PoseRecord for Pose2 { x: f64, y: f64, yaw: f64 }
    struct ObjectPlaceRecord for ObjectPlace { name: String, centre: [f64; 3], held: bool }
}
