//! The robot's cameras. Each has a loop of its own, so that one that hangs delays nothing else.

mod bearing_scale;
mod canvas;
mod capture_loop;
mod detections;
mod frame;
mod look;
mod overlay;
mod pointing;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures::channel::oneshot;
use parking_lot::Mutex;

pub use canvas::Canvas;
pub use detections::{MarkerDetections, SeenMarker};
pub use frame::{Frame, Photo};
pub use look::{Look, Survey};

use self::capture_loop::{CaptureLoop, CaptureReply, Queue};
use super::Receiver;
use crate::config::{CameraConfig, Carrier, MarkersConfig, PicturesConfig};
use crate::control::{Loop, Notify, SharedScene, SharedState};
use crate::desk::Landmarks;
use crate::drivers::camera::{CameraDevice, Flips, Mount};
use crate::model::{ArmModel, Code, Limits, Point, Refusal, SO101, Time, shortened};
use crate::store::ImageStore;
use crate::vision::{Dictionary, Intrinsics};

/// The time allowed on top of the camera's own tries, for reading markers and writing the file on a busy machine.
const WORK_TIME: Duration = Duration::from_secs(2);

/// A camera's answer to come.
pub type PendingCapture<T> = Receiver<Result<T, Refusal>>;

#[derive(Default)]
pub struct VisionParts {
    pub cameras: Vec<CameraParts>,
    pub dictionary: Dictionary,
    pub markers: MarkersConfig,
    /// How pictures are kept. With no `dir`, they get no file.
    pub pictures: PicturesConfig,
}

pub struct CameraParts {
    pub name: String,
    pub config: CameraConfig,
    pub lens: Option<Intrinsics>,
    pub device: Box<dyn CameraDevice>,
}

pub struct Cameras {
    cameras: Vec<Arc<Camera>>,
    shared: Arc<Common>,
}

/// One camera. Every picture that it gives is taken after it was asked for.
pub struct Camera {
    pub name: String,
    pub config: CameraConfig,
    lens: Option<Intrinsics>,
    pub mount: Option<Mount>,
    /// For one that `reins calibrate desk` has placed: its landmarks, and where the sheet's origin lay.
    pub landmarks: OnceLock<(Landmarks, Point)>,
    shared: Arc<Common>,
    timeout: Duration,
    notify: Notify,
    queue: Mutex<Queue>,
    latest: Mutex<Option<Frame>>,
    /// The last picture that an agent was shown.
    shown: Mutex<Option<Frame>>,
    last_look: Mutex<Option<(Time, Look)>>,
}

struct Common {
    robot: Arc<SharedState>,
    model: ArmModel,
    table_z: f64,
    scene: Option<SharedScene>,
    dictionary: Dictionary,
    markers: MarkersConfig,
    shown_px: usize,
    image_store: Option<Mutex<ImageStore>>,
    /// Wakes the loop that answers for a camera that does not.
    watch: Notify,
}

impl Cameras {
    pub(super) fn new(
        robot: &Arc<SharedState>,
        parts: VisionParts,
        limits: &Limits,
        scene: Option<SharedScene>,
    ) -> (Self, Vec<Loop>) {
        let model = limits.arm.as_ref().map_or(&*SO101, |arm| &arm.model).clone();
        let VisionParts { cameras: devices, dictionary, markers, pictures } = parts;
        let image_store = pictures.dir.map(|folder| Mutex::new(ImageStore::new(folder, pictures.max_mib << 20)));
        let (robot, shown_px, watch) = (robot.clone(), pictures.shown_px, Notify::default());
        let table_z = limits.arm.as_ref().map_or(0.0, |arm| arm.table_z);
        let shared =
            Arc::new(Common { robot, model, table_z, scene, dictionary, markers, shown_px, image_store, watch });
        let (mut cameras, mut loops) = (Vec::new(), Vec::new());
        for CameraParts { name, config, lens, device } in devices {
            let tries = Duration::from_secs_f64(config.timeout_s) * (config.retries + 1);
            let camera = Arc::new(Camera {
                name,
                lens,
                mount: Mount::of(&config),
                config,
                landmarks: OnceLock::new(),
                shared: shared.clone(),
                timeout: (tries + WORK_TIME).min(limits.call_time),
                notify: Notify::default(),
                queue: Mutex::default(),
                latest: Mutex::default(),
                shown: Mutex::default(),
                last_look: Mutex::default(),
            });
            loops.push(Loop::new("camera", &camera.notify, CaptureLoop { camera: camera.clone(), device }).may_hang());
            cameras.push(camera);
        }
        if !cameras.is_empty() {
            let watched = cameras.clone();
            loops.push(Loop::new("camera watch", &shared.watch, move |now| {
                watched.iter().filter_map(|camera| camera.give_up(now)).fold(now + Duration::from_secs(60), Time::min)
            }));
        }
        (Self { cameras, shared }, loops)
    }

    pub fn markers(&self) -> &MarkersConfig {
        &self.shared.markers
    }

    /// Saves a picture that no camera took. `None` if pictures get no files, or the disk fails.
    pub fn keep(&self, name: &str, jpeg: &[u8]) -> Option<PathBuf> {
        self.shared.image_store.as_ref()?.lock().keep(name, self.shared.robot.clock.wall(), jpeg).ok()
    }

    /// Where a saved picture with this file name would be.
    pub fn file_of(&self, name: &str) -> Option<PathBuf> {
        self.shared.image_store.as_ref()?.lock().find(name)
    }

    /// Every camera, in the order of their names.
    pub fn all(&self) -> impl Iterator<Item = &Camera> {
        self.cameras.iter().map(Arc::as_ref)
    }

    /// The camera that shows where the car is going, or failing that any that is not the arm's.
    pub fn on_car(&self) -> Option<&Camera> {
        let fixed_to = |carrier| self.all().find(|camera| camera.config.fixed_to == carrier);
        Carrier::LOOKING_AHEAD.into_iter().find_map(fixed_to)
    }

    /// The cameras that can say where a marker is in the arm's base frame.
    pub fn on_arm(&self) -> impl Iterator<Item = &Camera> {
        self.all().filter(|camera| camera.locates() && camera.config.fixed_to.is_some_and(Carrier::is_arm))
    }

    /// The camera of the arm whose picture an agent was shown last, or else its first.
    pub fn last_shown_on_arm(&self) -> Option<&Camera> {
        self.on_arm().min_by_key(|camera| std::cmp::Reverse(camera.shown.lock().as_ref().map(|frame| frame.at)))
    }

    pub fn named(&self, name: &str) -> Result<&Camera, Refusal> {
        self.all().find(|camera| camera.name.eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
            let names: Vec<&str> = self.all().map(|camera| camera.name.as_str()).collect();
            let known = match names[..] {
                [] => "This robot has none.".to_owned(),
                _ => format!("Use one of: {}.", names.join(", ")),
            };
            Refusal::new(Code::NotFound, format!("There is no camera {:?}. {known}", shortened(name, 40)))
        })
    }
}

impl Camera {
    pub fn flips(&self) -> Flips {
        Flips { horizontal: self.config.hflip, vertical: self.config.vflip }
    }

    /// Its lens, for pictures as large as its last one. A camera may give another size than it was asked for.
    pub fn lens(&self) -> Option<Intrinsics> {
        let (lens, latest) = (self.lens?, self.latest());
        latest.map_or(Some(lens), |frame| lens.scaled_to(frame.picture.width(), frame.picture.height()).ok())
    }

    /// Whether its lens and its place are known, so that it can say where a marker is.
    pub fn locates(&self) -> bool {
        self.lens.is_some() && self.mount.is_some()
    }

    /// The side of a marker's black square.
    pub fn marker_size(&self, id: u16) -> f64 {
        self.shared.markers.size(id, self.config.fixed_to.unwrap_or(Carrier::Car))
    }

    /// A picture that stays in memory.
    pub fn frame(&self) -> PendingCapture<Frame> {
        self.ask(self.flips(), CaptureReply::Frame)
    }

    /// A picture for an agent: kept in a file, with a small copy to show.
    pub fn photo(&self, flips: Flips) -> PendingCapture<Photo> {
        self.ask(flips, CaptureReply::Photo)
    }

    pub fn markers(&self) -> PendingCapture<MarkerDetections> {
        self.ask(Flips::upright(&self.config), CaptureReply::MarkerDetections)
    }

    /// Finds the markers and the objects in view, and brings the scene up to date with them.
    pub fn look(&self) -> PendingCapture<Look> {
        self.ask(Flips::upright(&self.config), CaptureReply::Look)
    }

    /// The last look, and when it was ready.
    pub fn last_look(&self) -> Option<(Time, Look)> {
        self.last_look.lock().clone()
    }

    /// Makes a picture for an agent of a frame that has been drawn on.
    pub fn show(&self, frame: Frame) -> PendingCapture<Photo> {
        self.ask(frame.flips, |reply| CaptureReply::Drawing(Box::new(frame), reply))
    }

    /// A picture to measure in.
    pub fn upright_frame(&self) -> PendingCapture<Frame> {
        self.ask(Flips::upright(&self.config), CaptureReply::Frame)
    }

    /// The last picture that anyone asked for.
    pub fn latest(&self) -> Option<Frame> {
        self.latest.lock().clone()
    }

    fn ask<T>(
        &self,
        flips: Flips,
        reply: impl FnOnce(oneshot::Sender<Result<T, Refusal>>) -> CaptureReply,
    ) -> PendingCapture<T> {
        let (sender, receiver) = oneshot::channel();
        let deadline = self.shared.robot.clock.now() + self.timeout;
        if let Err(reply) = self.queue.lock().push(flips, deadline, reply(sender)) {
            let message = format!("The camera {} has too many requests waiting. Try again in a moment.", self.name);
            reply.refuse(Refusal::new(Code::Busy, message));
        }
        self.notify.notify();
        self.shared.watch.notify();
        receiver
    }

    /// Refuses the requests that have waited too long, and says when the next one will have.
    fn give_up(&self, now: Time) -> Option<Time> {
        let mut queue = self.queue.lock();
        while let Some(reply) = queue.take_overdue(now) {
            reply.refuse(self.failure(&format!("it did not answer within {} s", self.timeout.as_secs_f64())));
        }
        queue.next_deadline()
    }

    fn failure(&self, cause: &str) -> Refusal {
        let next = "Try once more, then tell the user to check the camera and its cable.";
        Refusal::new(Code::Device, format!("The camera {} gave no picture: {cause}. {next}", self.name))
    }
}
