//! The world file.

use std::path::Path;

use glam::DVec2;
use reins_config::{ConfigError, Problem, Settings, yaml};
use reins_drivers::feetech::Servo;
use reins_model::{ArmLimits, Joints, Shape};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use super::calibration::CALIBRATION;
use super::{Colour, TimedFaults};

/// The table's name among the contacts.
pub const TABLE: &str = "table";
/// The names of a wall and of a box among the contacts.
pub const OBSTACLES: [&str; 2] = ["wall", "box"];
/// Likewise of the car under an arm.
pub const CAR: &str = "car";
const SHIPPED: &[(&str, &str)] =
    &[("default", include_str!("../worlds/default.yaml")), ("desk", include_str!("../worlds/desk.yaml"))];

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub struct World {
    /// Chooses which packets are lost and damaged.
    pub seed: u64,
    /// Bytes, echoes and waits in vain take as long as on real wires.
    pub wire_timing: bool,
    pub arm: ArmSetup,
    /// Cubes on the table, each with a marker on its top.
    #[schemars(length(max = 64))]
    pub blocks: Vec<Block>,
    /// Things on the table that have no marker.
    #[schemars(length(max = 64))]
    pub objects: Vec<ObjectSetup>,
    /// Markers that lie on the table, on no block.
    #[schemars(length(max = 64))]
    pub table_markers: Vec<TableMarker>,
    pub car: CarSetup,
    #[schemars(length(max = 256))]
    pub walls: Vec<Wall>,
    /// Markers that hang upright in the room.
    #[schemars(length(max = 256))]
    pub markers: Vec<WallMarker>,
    /// Obstacles on the floor.
    #[schemars(length(max = 64))]
    pub boxes: Vec<Area>,
    /// Where there is no floor.
    #[schemars(length(max = 64))]
    pub cliffs: Vec<Area>,
    /// Dark tape on the floor.
    #[schemars(length(max = 16))]
    pub lines: Vec<FloorLine>,
    #[schemars(length(max = 256))]
    pub faults: Vec<TimedFaults>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ArmSetup {
    /// What the joints read at the start, in degrees. Unset, the arm is at home.
    #[schemars(length(max = Joints::MAX_LEN))]
    pub joints_deg: Option<Vec<f64>>,
    /// Each joint's true angle when it reads 0, in degrees. Unset, it is the config's `arm.zero_deg`, or else 0.
    #[schemars(inner(range(min = -180, max = 180)))]
    pub zero_deg: Option<[f64; 5]>,
    /// The free play in each joint's gears, in degrees.
    #[schemars(range(min = 0, max = 5))]
    pub backlash_deg: f64,
    /// A weight at the gripper's tip, which an arm that sags or falls must carry too.
    #[schemars(range(min = 0, max = 10))]
    pub payload_kg: f64,
    /// How far open the gripper starts.
    #[schemars(range(min = 0, max = 100))]
    pub gripper_percent: f64,
    /// The arm starts powered and holding still.
    pub torque: bool,
    /// Powered joints trail their goals and give way to gravity, as a real arm's do.
    pub sags: bool,
    /// With `sags`, how much more the joints stick than those of the arm that was measured.
    #[schemars(range(min = -100, max = 200))]
    pub extra_friction_percent: f64,
    /// Joints that are limp, or hardly driven, fall until the table or an end stop holds them.
    pub falls: bool,
}

impl ArmSetup {
    /// Checks it against the arm that it is for: one with a URDF and these limits, or else the SO-101.
    pub(super) fn check_for(&self, described: Option<&ArmLimits>) -> Result<(), String> {
        let of_servo = |servo: Servo| (servo.to_string(), CALIBRATION[servo.index()].range());
        let joints = match described {
            Some(limits) => Vec::from_iter(limits.joints.iter().map(|joint| (joint.name.clone(), joint.range))),
            None => Servo::JOINTS.map(of_servo).into(),
        };
        let is_ideal = !self.sags && !self.falls && self.backlash_deg == 0.0 && self.zero_deg.is_none();
        if described.is_some() && !is_ideal {
            return Err("the world's arm.sags, falls, backlash_deg and zero_deg are for the SO-101 only".to_owned());
        }
        let Some(angles) = &self.joints_deg else { return Ok(()) };
        if angles.len() != joints.len() {
            return Err(format!(
                "the world's arm.joints_deg has {} angles, but the arm has {} joints",
                angles.len(),
                joints.len()
            ));
        }
        let outside = joints.iter().zip(angles).find(|((_, range), angle)| !range.to_degrees().contains(**angle));
        outside.map_or(Ok(()), |((name, range), angle)| {
            Err(format!("in the world's arm.joints_deg, {name} is {angle}, outside its {}", range.to_degrees()))
        })
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
pub struct Block {
    #[schemars(range(min = 0, max = 999))]
    pub id: u32,
    /// Its centre, forward of the arm's base. With `arm.mount`, it is in the room.
    #[schemars(range(min = -10, max = 10))]
    pub x_m: f64,
    /// Likewise to the left.
    #[schemars(range(min = -10, max = 10))]
    pub y_m: f64,
    /// The length of an edge.
    #[serde(default = "Block::usual_size")]
    #[schemars(range(min = 0.005, max = 0.08))]
    pub size_m: f64,
    /// How it is turned, counter-clockwise from above.
    #[serde(default)]
    #[schemars(range(min = -360, max = 360))]
    pub yaw_deg: f64,
    /// Unset, it goes by the id.
    pub colour: Option<Colour>,
}

impl Block {
    fn usual_size() -> f64 {
        0.03
    }

    /// Its name among the objects.
    pub fn name(&self) -> String {
        format!("marker-{}", self.id)
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
pub struct ObjectSetup {
    /// What the trace calls it.
    pub name: String,
    #[serde(default)]
    #[schemars(schema_with = "shapes")]
    pub shape: Shape,
    /// The sides of the box around it, along its own x, y and z. Unset, each is 0.03, or a cup is 0.08 by 0.05 high.
    #[schemars(inner(range(min = 0.005, max = 0.3)))]
    pub size_m: Option<[f64; 3]>,
    /// Its centre, forward of the arm's base. With `arm.mount`, it is in the room.
    #[schemars(range(min = -10, max = 10))]
    pub x_m: f64,
    /// Likewise to the left.
    #[schemars(range(min = -10, max = 10))]
    pub y_m: f64,
    /// How it is turned, counter-clockwise from above.
    #[serde(default)]
    #[schemars(range(min = -360, max = 360))]
    pub yaw_deg: f64,
    /// Unset, it is red.
    pub colour: Option<Colour>,
}

fn shapes(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "string", "enum": [Shape::Box, Shape::Cylinder, Shape::Ball, Shape::Cup]})
}

impl ObjectSetup {
    const MAX_NAME: usize = 40;
    const NARROWEST_CUP: f64 = 0.015;

    pub fn size(&self) -> [f64; 3] {
        self.size_m.unwrap_or(if self.shape == Shape::Cup { [0.08, 0.08, 0.05] } else { [0.03; 3] })
    }

    fn name_problem(&self, earlier: &[Self], blocks: &[Block]) -> Option<String> {
        let name = self.name.as_str();
        if name.trim().is_empty() || name.chars().count() > Self::MAX_NAME {
            Some(format!("must have from 1 to {} characters", Self::MAX_NAME))
        } else if name == TABLE || OBSTACLES.contains(&name) {
            Some(format!("the trace uses {name} for a part of the room; choose another name"))
        } else if blocks.iter().any(|block| block.name() == name) {
            Some(format!("a block is also {name}; give each its own name"))
        } else {
            let is_taken = earlier.iter().any(|earlier| earlier.name == name);
            is_taken.then(|| format!("an earlier object is also {name}; give each its own name"))
        }
    }

    fn size_problem(&self) -> Option<String> {
        let [x, y, z] = self.size();
        match self.shape {
            Shape::Ball if x != y || x != z => Some("a ball is round; give its diameter three times".into()),
            Shape::Cylinder | Shape::Cup if x != y => {
                Some(format!("a {} is round; give its diameter twice, and then its height", self.shape))
            }
            Shape::Cup if x < Self::NARROWEST_CUP => {
                Some(format!("a cup must be at least {} wide", Self::NARROWEST_CUP))
            }
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CarSetup {
    /// Where the middle of the rear axle starts, in the room.
    #[schemars(range(min = -1000, max = 1000))]
    pub x_m: f64,
    #[schemars(range(min = -1000, max = 1000))]
    pub y_m: f64,
    /// Which way it faces, counter-clockwise from the room's x axis.
    #[schemars(range(min = -360, max = 360))]
    pub yaw_deg: f64,
    #[schemars(range(min = 0, max = 9.9))]
    pub battery_v: f64,
    /// How far that falls while a motor runs.
    #[schemars(range(min = 0, max = 9.9))]
    pub battery_dip_v: f64,
    /// The share of the wheels' travel that the car does not make.
    #[schemars(range(min = 0, max = 100))]
    pub slip_percent: f64,
    /// How far right the wheels point when they are told to point straight.
    #[schemars(range(min = -20, max = 20))]
    pub steering_bias_deg: f64,
    /// With its motors cut, the car rolls as far as this much more driving would take it.
    #[schemars(range(min = 0, max = 2))]
    pub coast_s: f64,
    /// Sound that meets a surface further than this from head-on does not come back.
    #[schemars(range(min = 0, max = 90))]
    pub max_echo_angle_deg: f64,
}

impl Default for CarSetup {
    fn default() -> Self {
        Self {
            x_m: 0.0,
            y_m: 0.0,
            yaw_deg: 0.0,
            battery_v: 8.0,
            battery_dip_v: 0.0,
            slip_percent: 0.0,
            steering_bias_deg: 0.0,
            coast_s: 0.0,
            max_echo_angle_deg: 90.0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
pub struct Wall {
    /// One end, as x and y in the room.
    pub from_m: [f64; 2],
    pub to_m: [f64; 2],
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
pub struct FloorLine {
    /// Its course, as x and y in the room.
    #[schemars(length(min = 2, max = 2000))]
    pub points_m: Vec<[f64; 2]>,
    #[serde(default = "FloorLine::usual_width")]
    #[schemars(range(min = 0.005, max = 0.2))]
    pub width_m: f64,
}

impl FloorLine {
    fn usual_width() -> f64 {
        0.02
    }

    /// Its straight pieces, each from end to end.
    pub fn pieces(&self) -> impl Iterator<Item = [DVec2; 2]> {
        self.points_m.windows(2).filter(|ends| ends[0] != ends[1]).map(|ends| [ends[0].into(), ends[1].into()])
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
pub struct TableMarker {
    #[schemars(range(min = 0, max = 999))]
    pub id: u16,
    #[schemars(range(min = -10, max = 10))]
    pub x_m: f64,
    #[schemars(range(min = -10, max = 10))]
    pub y_m: f64,
    /// Where its top points, counter-clockwise from x.
    #[serde(default)]
    #[schemars(range(min = -360, max = 360))]
    pub yaw_deg: f64,
    /// Unset, it is as the config's `markers` says.
    #[schemars(range(min = 0.005, max = 1))]
    pub size_m: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
pub struct WallMarker {
    #[schemars(range(min = 0, max = 999))]
    pub id: u16,
    /// Its centre, in the room.
    #[schemars(range(min = -1000, max = 1000))]
    pub x_m: f64,
    #[schemars(range(min = -1000, max = 1000))]
    pub y_m: f64,
    #[serde(default = "WallMarker::usual_height")]
    #[schemars(range(min = 0, max = 10))]
    pub z_m: f64,
    /// Where it faces, counter-clockwise from the room's x axis.
    #[schemars(range(min = -360, max = 360))]
    pub yaw_deg: f64,
    /// Unset, it is as the config's `markers` says.
    #[schemars(range(min = 0.005, max = 1))]
    pub size_m: Option<f64>,
}

impl WallMarker {
    fn usual_height() -> f64 {
        0.15
    }
}

/// A rectangle along the room's axes.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
pub struct Area {
    /// Least and most.
    pub x_m: [f64; 2],
    pub y_m: [f64; 2],
}

impl Area {
    /// Its outline, counter-clockwise.
    pub fn walls(self) -> [Wall; 4] {
        let ([left, right], [near, far]) = (self.x_m, self.y_m);
        let corners = [[right, near], [right, far], [left, far], [left, near]];
        std::array::from_fn(|side| Wall { from_m: corners[side], to_m: corners[(side + 1) % 4] })
    }
}

impl Default for World {
    fn default() -> Self {
        Self {
            seed: 0,
            wire_timing: false,
            arm: ArmSetup::default(),
            blocks: vec![Block { id: 1, x_m: 0.2, y_m: 0.0, size_m: Block::usual_size(), yaw_deg: 0.0, colour: None }],
            objects: Vec::new(),
            car: CarSetup::default(),
            walls: Area { x_m: [-1.65, 1.65], y_m: [-1.65, 1.65] }.walls().into(),
            table_markers: Vec::new(),
            markers: Vec::new(),
            boxes: Vec::new(),
            cliffs: Vec::new(),
            lines: Vec::new(),
            faults: Vec::new(),
        }
    }
}

impl World {
    /// Reads a shipped world by its name, or else a file. With no name it is the default world.
    pub fn load(path: Option<&Path>) -> Result<Self, ConfigError> {
        path.map_or_else(|| Ok(Self::default()), |path| yaml::load(path, SHIPPED, &[]))
    }

    /// What [`Self::load`] reads, unless that is a shipped world.
    pub fn text(path: &Path) -> Option<String> {
        let shipped = SHIPPED.iter().any(|(name, _)| path == Path::new(name));
        if shipped { None } else { std::fs::read_to_string(path).ok() }
    }

    pub fn parse(yaml: &str) -> Result<Self, ConfigError> {
        yaml::parse("world", yaml, &[])
    }
}

impl Settings for World {
    fn problems(&self) -> Vec<Problem> {
        let mut problems = Vec::new();
        let colour_problem = |colour: &Option<Colour>| colour.as_ref()?.rgb().err();
        for (index, block) in self.blocks.iter().enumerate() {
            if self.blocks[..index].iter().any(|earlier| earlier.id == block.id) {
                let message = format!("an earlier block is also {}; give each its own id", block.id);
                problems.push(Problem::new(format!("blocks.{index}.id"), message));
            }
            problems.extend(colour_problem(&block.colour).map(|it| Problem::new(format!("blocks.{index}.colour"), it)));
        }
        for (index, object) in self.objects.iter().enumerate() {
            let name = object.name_problem(&self.objects[..index], &self.blocks);
            for (key, message) in
                [("name", name), ("size_m", object.size_problem()), ("colour", colour_problem(&object.colour))]
            {
                problems.extend(message.map(|message| Problem::new(format!("objects.{index}.{key}"), message)));
            }
        }
        for (index, _) in self.walls.iter().enumerate().filter(|(_, wall)| wall.from_m == wall.to_m) {
            problems.push(Problem::new(format!("walls.{index}.to_m"), "is the same point as from_m"));
        }
        for (list, areas) in [("boxes", &self.boxes), ("cliffs", &self.cliffs)] {
            for (index, area) in areas.iter().enumerate() {
                for (key, [least, most]) in [("x_m", area.x_m), ("y_m", area.y_m)] {
                    if least >= most {
                        let message = format!("{least} is not below {most}; give the least first");
                        problems.push(Problem::new(format!("{list}.{index}.{key}"), message));
                    }
                }
            }
        }
        for (index, timed) in self.faults.iter().enumerate() {
            if let Some(until) = timed.until_s.filter(|&until| until <= timed.from_s) {
                let message = format!("{until} must be after from_s, {}", timed.from_s);
                problems.push(Problem::new(format!("faults.{index}.until_s"), message));
            }
        }
        problems
    }
}
