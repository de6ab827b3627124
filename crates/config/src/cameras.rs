//! The `cameras` and `pictures` sections.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use reins_model::Sight;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

use super::names::name_problem;
use super::{ArmDriver, BaseDriver, Config, Problem};

const MAX_CAMERAS: usize = 8;
/// The simulator's own cameras: the arm's and the car's.
const SIMULATED: [&str; 2] = ["table", "head"];
/// What `reins sim` calls its socket. A simulated camera passes over any other `device`.
pub const REHEARSAL_SOCKET: &str = "rehearsal";
const SIMULATED_FOV_DEG: f64 = 60.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CameraBackend {
    None,
    Sim,
    Rpicam,
    V4l2,
    Ros,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Carrier {
    ArmBase,
    Gripper,
    Car,
    Head,
}

impl Carrier {
    /// What the camera that shows the car's way may be fixed to, the best first.
    pub const LOOKING_AHEAD: [Option<Self>; 3] = [Some(Self::Head), Some(Self::Car), None];

    /// Whether it belongs to the arm. What its camera sees is then in the arm's base frame, and else in the car's.
    pub fn is_arm(self) -> bool {
        matches!(self, Self::ArmBase | Self::Gripper)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CameraConfig {
    /// Where pictures come from. A simulated arm has a camera `table` and a simulated car a camera
    /// `head`, unless this is `none`.
    pub backend: Option<CameraBackend>,
    /// For `v4l2`: the device. Unset, it is `/dev/video0`. For `sim`: the socket of a `reins sim` that draws the pictures.
    pub device: Option<PathBuf>,
    /// For `ros`: the image topic. One whose name ends in `/compressed` has JPEG or PNG.
    pub topic: String,
    /// For `rpicam`: the program, which older systems call `libcamera-still`.
    pub program: String,
    /// For `rpicam`: which camera, on a Raspberry Pi that has several.
    #[schemars(range(min = 0, max = 15))]
    pub index: u8,
    /// For `rpicam`: zero shutter lag, which saves a switch of the sensor's mode.
    pub zsl: bool,
    /// For `rpicam` and `v4l2`: how long the exposure may settle before each picture, in seconds.
    /// For `ros`: how long to skip frames if their stamps are from another clock.
    #[schemars(range(min = 0, max = 10))]
    pub warm_up_s: f64,
    /// The width to ask for, in pixels.
    #[schemars(range(min = 16, max = 4096))]
    pub width: usize,
    /// The height to ask for, in pixels.
    #[schemars(range(min = 16, max = 4096))]
    pub height: usize,
    /// Swap left and right. A camera that hangs upside down needs both flips.
    pub hflip: bool,
    /// Swap top and bottom.
    pub vflip: bool,
    /// How long one try at a picture may take, in seconds.
    #[schemars(range(min = 0.1, max = 45))]
    pub timeout_s: f64,
    /// How many times a failed try is repeated.
    #[schemars(range(min = 0, max = 5))]
    pub retries: u32,
    /// A ROS `camera_info` YAML file with the lens's calibration, for the picture after its flips.
    pub camera_info: Option<PathBuf>,
    /// The horizontal field of view in degrees, for a lens that has no `camera_info`. Locating markers needs one of the
    /// two.
    #[schemars(range(min = 5, max = 160))]
    pub fov_deg: Option<f64>,
    /// With `fov_deg`: how the lens bends straight lines, as OpenCV's k1. It is negative for most wide lenses.
    #[schemars(range(min = -2, max = 2))]
    pub radial_distortion: Option<f64>,
    /// What the camera moves with. One on a stand by the arm's table is fixed to `arm_base`.
    pub fixed_to: Option<Carrier>,
    /// Where the lens is, as x, y and z in metres: from the arm's base, from the gripper's tip, or from the
    /// floor under the car's rear axle with the head level and straight. Locating markers needs it.
    pub position_m: Option<[f64; 3]>,
    /// How the camera is turned there, as roll, pitch and yaw. At zero it looks along x, and positive pitch looks down.
    pub rpy_deg: Option<[f64; 3]>,
}

impl Default for CameraConfig {
    fn default() -> Self {
        Self {
            backend: None,
            device: None,
            topic: "image_raw".into(),
            program: "rpicam-still".into(),
            index: 0,
            zsl: false,
            warm_up_s: 0.5,
            width: 640,
            height: 480,
            hflip: false,
            vflip: false,
            timeout_s: 5.0,
            retries: 1,
            camera_info: None,
            fov_deg: None,
            radial_distortion: None,
            fixed_to: None,
            position_m: None,
            rpy_deg: None,
        }
    }
}

impl CameraConfig {
    pub fn warm_up(&self) -> Duration {
        Duration::from_secs_f64(self.warm_up_s)
    }

    /// The device of a `v4l2` camera. `None` for another backend.
    pub fn v4l2_device(&self) -> Option<&Path> {
        (self.backend == Some(CameraBackend::V4l2)).then(|| self.device.as_deref().unwrap_or(Path::new("/dev/video0")))
    }

    /// Whether the simulator in this process draws its pictures.
    pub fn is_drawn_here(&self) -> bool {
        self.backend == Some(CameraBackend::Sim)
            && !self.device.as_ref().is_some_and(|device| device.ends_with(REHEARSAL_SOCKET))
    }

    /// Supplies a lens and a place where the config leaves them out, since the simulator needs both.
    fn complete_for_simulator(&mut self, further_out: f64) {
        let (position, rpy) = match self.fixed_to {
            Some(Carrier::ArmBase) => ([0.45 + further_out, 0.0, 0.32], [0.0, 50.0, 180.0]),
            Some(Carrier::Car | Carrier::Head) => ([0.13, 0.0, 0.11], [0.0; 3]),
            Some(Carrier::Gripper) | None => return,
        };
        self.fov_deg.get_or_insert(SIMULATED_FOV_DEG);
        if self.position_m.is_none() {
            self.position_m = Some(position);
            self.rpy_deg.get_or_insert(rpy);
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PicturesConfig {
    /// Where pictures are kept. Unset, it is `pictures` in the state folder, or OpenClaw's once that is set up.
    pub dir: Option<PathBuf>,
    /// The most disk space for them, in MiB. The oldest go first, and other files are left alone.
    #[schemars(range(min = 8, max = 100_000))]
    pub max_mib: u64,
    /// The longest side of the copy that an agent is shown, in pixels. The file keeps its full size.
    #[schemars(range(min = 64, max = 2000))]
    pub shown_px: usize,
}

impl Default for PicturesConfig {
    fn default() -> Self {
        Self { dir: None, max_mib: 128, shown_px: 640 }
    }
}

impl Config {
    /// The cameras that the robot has, the simulator's own included.
    pub fn cameras(&self) -> BTreeMap<String, CameraConfig> {
        let mut cameras = self.cameras.clone();
        let head = if self.base.head { Carrier::Head } else { Carrier::Car };
        for (name, carrier) in SIMULATED.into_iter().zip([Carrier::ArmBase, head]) {
            if self.simulates(carrier) {
                let camera = cameras.entry(name.to_owned()).or_default();
                camera.backend.get_or_insert(CameraBackend::Sim);
                camera.fixed_to.get_or_insert(carrier);
            }
        }
        cameras.retain(|_, camera| camera.backend != Some(CameraBackend::None));
        for camera in cameras.values_mut().filter(|camera| camera.fixed_to == Some(Carrier::Head)) {
            camera.fixed_to = Some(head);
        }
        let simulated = cameras.values_mut().filter(|camera| camera.is_drawn_here());
        simulated.for_each(|camera| camera.complete_for_simulator(self.arm.further_out()));
        cameras
    }

    /// The same cameras as the simulator would have them, with no device or file to open.
    pub fn simulated_cameras(&self) -> BTreeMap<String, CameraConfig> {
        let none = CameraConfig { backend: Some(CameraBackend::None), ..CameraConfig::default() };
        let mut simulated = BTreeMap::from(SIMULATED.map(|name| (name.to_owned(), none.clone())));
        for (name, camera) in self.cameras() {
            let fixed_to = camera.fixed_to.or([Carrier::Head, Carrier::Car].into_iter().find(|each| self.has(*each)));
            if fixed_to.is_some_and(|carrier| carrier != Carrier::Gripper) || camera.position_m.is_some() {
                let (backend, fov_deg) = (Some(CameraBackend::Sim), camera.fov_deg.or(Some(SIMULATED_FOV_DEG)));
                let camera = CameraConfig { backend, fixed_to, fov_deg, camera_info: None, device: None, ..camera };
                simulated.insert(name, camera);
            }
        }
        simulated
    }

    pub(super) fn sight(&self) -> Sight {
        let cameras = self.cameras();
        let any = |carriers: &[Option<Carrier>]| cameras.values().any(|camera| carriers.contains(&camera.fixed_to));
        Sight {
            ahead: self.has(Carrier::Car) && any(&Carrier::LOOKING_AHEAD),
            on_head: any(&[Some(Carrier::Head)])
                || (self.has(Carrier::Head) && !any(&[Some(Carrier::Car)]) && any(&[None])),
            on_arm: any(&[Some(Carrier::ArmBase), Some(Carrier::Gripper)]),
            last_marker: self.markers.last_id(),
            cameras: cameras.into_keys().collect(),
        }
    }

    fn simulates(&self, carrier: Carrier) -> bool {
        if carrier.is_arm() { self.arm_driver() == ArmDriver::Sim } else { self.base_driver() == BaseDriver::Sim }
    }

    fn has(&self, carrier: Carrier) -> bool {
        match carrier {
            Carrier::ArmBase | Carrier::Gripper => self.arm_driver() != ArmDriver::None,
            Carrier::Car => self.base_driver() != BaseDriver::None,
            Carrier::Head => self.has(Carrier::Car) && self.base.head,
        }
    }

    pub(super) fn camera_problems(&self) -> Vec<Problem> {
        let (cameras, mut problems) = (self.cameras(), Vec::new());
        if cameras.len() > MAX_CAMERAS {
            problems.push(Problem::new("cameras", format!("has {}, but takes at most {MAX_CAMERAS}", cameras.len())));
        }
        for (name, camera) in cameras {
            problems.extend(name_problem(&format!("cameras.{name}.topic"), Some(&camera.topic)));
            let mut complain = |key: &str, message: &str| {
                problems.push(Problem::new(format!("cameras.{name}{key}"), message));
            };
            // The name goes into file names and ROS topics.
            let mut words = name.split('_');
            let plain = |word: &str| !word.is_empty() && word.bytes().all(|c| matches!(c, b'a'..=b'z' | b'0'..=b'9'));
            if name.len() > 32 || !name.starts_with(|c: char| c.is_ascii_lowercase()) || !words.all(plain) {
                complain("", "a name is up to 32 small letters and digits, joined by underscores, such as wrist_2");
            }
            match camera.fixed_to {
                Some(carrier) if !self.has(carrier) => complain(".fixed_to", &format!("this robot has no {carrier}")),
                None if camera.position_m.is_some() => complain(".fixed_to", "is missing, and position_m needs it"),
                _ => {}
            }
            let has_lens = camera.fov_deg.is_some() || camera.camera_info.is_some();
            match camera.backend {
                None => complain(".backend", "is missing"),
                Some(CameraBackend::Sim) if self.arm.rehearsal.is_some() && camera.device == self.arm.rehearsal => {}
                Some(CameraBackend::Sim) if !camera.fixed_to.is_some_and(|carrier| self.simulates(carrier)) => {
                    complain(".fixed_to", "a simulated camera must be fixed to a simulated arm or car");
                }
                Some(CameraBackend::Sim) if camera.position_m.is_none() || !has_lens => {
                    complain("", "a simulated camera on the gripper needs position_m and fov_deg");
                }
                Some(CameraBackend::Ros) if !self.ros.enabled => complain(".backend", "ros needs ros.enabled"),
                Some(CameraBackend::Rpicam | CameraBackend::V4l2 | CameraBackend::Ros)
                    if camera.warm_up_s >= camera.timeout_s =>
                {
                    complain(".warm_up_s", "must be less than timeout_s, which includes it");
                }
                Some(_) => {}
            }
        }
        problems
    }
}
