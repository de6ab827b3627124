//! The ROS 2 Jazzy messages that reins writes and reads, as plain structs.

use glam::{DAffine3, DQuat, DVec3};
use serde::{Deserialize, Serialize};

use super::schema::ros_messages;
use super::{Field, Shape};

ros_messages! {
    #[derive(Copy)]
    Time = "builtin_interfaces/msg/Time" { sec: i32, nanosec: u32 }
    #[derive(Copy)]
    Duration = "builtin_interfaces/msg/Duration" { sec: i32, nanosec: u32 }

    Header = "std_msgs/msg/Header" { stamp: Time, frame_id: String }
    Text = "std_msgs/msg/String" { data: String }
    #[derive(Copy)]
    Color = "std_msgs/msg/ColorRGBA" { r: f32, g: f32, b: f32, a: f32 }

    Point = "geometry_msgs/msg/Point" { x: f64, y: f64, z: f64 }
    Vector3 = "geometry_msgs/msg/Vector3" { x: f64, y: f64, z: f64 }
    Quaternion = "geometry_msgs/msg/Quaternion" { x: f64, y: f64, z: f64, w: f64 }
    Pose = "geometry_msgs/msg/Pose" { position: Point, orientation: Quaternion }
    Transform = "geometry_msgs/msg/Transform" { translation: Vector3, rotation: Quaternion }
    Twist = "geometry_msgs/msg/Twist" { linear: Vector3, angular: Vector3 }
    TwistStamped = "geometry_msgs/msg/TwistStamped" { header: Header, twist: Twist }
    PointStamped = "geometry_msgs/msg/PointStamped" { header: Header, point: Point }
    PoseWithCovariance = "geometry_msgs/msg/PoseWithCovariance" { pose: Pose, covariance: [[f64; 6]; 6] }
    TwistWithCovariance = "geometry_msgs/msg/TwistWithCovariance" { twist: Twist, covariance: [[f64; 6]; 6] }
    TransformStamped = "geometry_msgs/msg/TransformStamped" {
        header: Header,
        child_frame_id: String,
        transform: Transform,
    }
    TfMessage = "tf2_msgs/msg/TFMessage" { transforms: Vec<TransformStamped> }

    AckermannDrive = "ackermann_msgs/msg/AckermannDrive" {
        steering_angle: f32,
        steering_angle_velocity: f32,
        speed: f32,
        acceleration: f32,
        jerk: f32,
    }
    AckermannDriveStamped = "ackermann_msgs/msg/AckermannDriveStamped" { header: Header, drive: AckermannDrive }

    JointTrajectoryPoint = "trajectory_msgs/msg/JointTrajectoryPoint" {
        positions: Vec<f64>,
        velocities: Vec<f64>,
        accelerations: Vec<f64>,
        effort: Vec<f64>,
        time_from_start: Duration,
    }
    JointTrajectory = "trajectory_msgs/msg/JointTrajectory" {
        header: Header,
        joint_names: Vec<String>,
        points: Vec<JointTrajectoryPoint>,
    }

    Odometry = "nav_msgs/msg/Odometry" {
        header: Header,
        child_frame_id: String,
        pose: PoseWithCovariance,
        twist: TwistWithCovariance,
    }

    JointState = "sensor_msgs/msg/JointState" {
        header: Header,
        name: Vec<String>,
        position: Vec<f64>,
        velocity: Vec<f64>,
        effort: Vec<f64>,
    }
    Range = "sensor_msgs/msg/Range" {
        header: Header,
        radiation_type: u8,
        field_of_view: f32,
        min_range: f32,
        max_range: f32,
        range: f32,
        variance: f32,
    }
    BatteryState = "sensor_msgs/msg/BatteryState" {
        header: Header,
        voltage: f32,
        temperature: f32,
        current: f32,
        charge: f32,
        capacity: f32,
        design_capacity: f32,
        percentage: f32,
        power_supply_status: u8,
        power_supply_health: u8,
        power_supply_technology: u8,
        present: bool,
        cell_voltage: Vec<f32>,
        cell_temperature: Vec<f32>,
        location: String,
        serial_number: String,
    }
    CompressedImage = "sensor_msgs/msg/CompressedImage" { header: Header, format: String, data: Vec<u8> }

    KeyValue = "diagnostic_msgs/msg/KeyValue" { key: String, value: String }
    DiagnosticStatus = "diagnostic_msgs/msg/DiagnosticStatus" {
        level: Byte,
        name: String,
        message: String,
        hardware_id: String,
        values: Vec<KeyValue>,
    }
    DiagnosticArray = "diagnostic_msgs/msg/DiagnosticArray" { header: Header, status: Vec<DiagnosticStatus> }

    UvCoordinate = "visualization_msgs/msg/UVCoordinate" { u: f32, v: f32 }
    MeshFile = "visualization_msgs/msg/MeshFile" { filename: String, data: Vec<u8> }
    Marker = "visualization_msgs/msg/Marker" {
        header: Header,
        ns: String,
        id: i32,
        r#type: i32,
        action: i32,
        pose: Pose,
        scale: Vector3,
        color: Color,
        lifetime: Duration,
        frame_locked: bool,
        points: Vec<Point>,
        colors: Vec<Color>,
        texture_resource: String,
        texture: CompressedImage,
        uv_coordinates: Vec<UvCoordinate>,
        text: String,
        mesh_resource: String,
        mesh_file: MeshFile,
        mesh_use_embedded_materials: bool,
    }
    MarkerArray = "visualization_msgs/msg/MarkerArray" { markers: Vec<Marker> }

    Outcome = "reins/msg/Outcome" { ok: bool, code: String, message: String }
    Command = "reins/msg/Command" {
        stamp: Time,
        id: u64,
        source: String,
        client: String,
        name: String,
        ended: bool,
        outcome: Outcome,
        record: String,
    }
    SafetyState = "reins/msg/SafetyState" {
        stamp: Time,
        stopped: bool,
        stop_reason: String,
        stop_source: String,
        go: bool,
        go_seconds_left: f64,
    }
    SceneObject = "reins/msg/SceneObject" {
        name: String,
        colour: String,
        marker: i32,
        shape: String,
        pose: Pose,
        size: Vector3,
        on: String,
        confidence: f64,
        height_error: f64,
        held: bool,
    }
    SceneObjects = "reins/msg/SceneObjects" { header: Header, objects: Vec<SceneObject> }
}

/// ROS's `byte`, which is another type than `uint8`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Byte(pub u8);

impl Field for Byte {
    const SHAPE: Shape = Shape::Plain("byte", 16);
}

impl From<std::time::Duration> for Time {
    fn from(since_epoch: std::time::Duration) -> Self {
        Self { sec: i32::try_from(since_epoch.as_secs()).unwrap_or(i32::MAX), nanosec: since_epoch.subsec_nanos() }
    }
}

impl Header {
    pub fn new(stamp: Time, frame: &str) -> Self {
        Self { stamp, frame_id: frame.to_owned() }
    }
}

impl From<DVec3> for Point {
    fn from(DVec3 { x, y, z }: DVec3) -> Self {
        Self { x, y, z }
    }
}

impl From<DVec3> for Vector3 {
    fn from(DVec3 { x, y, z }: DVec3) -> Self {
        Self { x, y, z }
    }
}

impl From<DAffine3> for Quaternion {
    fn from(frame: DAffine3) -> Self {
        let [x, y, z, w] = DQuat::from_mat3(&frame.matrix3).normalize().to_array();
        Self { x, y, z, w }
    }
}

impl From<DAffine3> for Pose {
    fn from(frame: DAffine3) -> Self {
        Self { position: frame.translation.into(), orientation: frame.into() }
    }
}

impl From<DAffine3> for Transform {
    fn from(frame: DAffine3) -> Self {
        Self { translation: frame.translation.into(), rotation: frame.into() }
    }
}
