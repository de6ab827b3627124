//! The robot's cameras. Each has a loop of its own, so that one that hangs delays nothing else.

mod shot;
mod shutter;
mod sighting;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crate::model::SO101;

use futures::channel::oneshot;
use parking_lot::Mutex;

pub use shot::{Photo, Shot};
pub use sighting::{SeenMarker, Sighting};

use self::shutter::{Queue, Reply, Shutter};
use super::Receiver;
use crate::config::{CameraConfig, Carrier, MarkersConfig, PicturesConfig};
use crate::control::{Bell, Hub, Loop};
use crate::desk::Landmarks;
use crate::drivers::camera::{Camera, Flips, Mount};
use crate::model::{ArmModel, Code, Limits, Point, Refusal, Time, shortened};
use crate::store::Album;
use crate::vision::{Dictionary, Intrinsics};

/// On top of the camera's own tries: for reading markers and writing the file, on a busy machine.
const WORK_TIME: Duration = Duration::from_secs(2);

/// A camera's answer to come.
pub type Look<T> = Receiver<Result<T, Refusal>>;

#[derive(Default)]
pub struct EyeParts {
    pub cameras: Vec<CameraParts>,
    pub dictionary: Dictionary,
    pub markers: MarkersConfig,
    /// With no `dir`, pictures get no file.
    pub pictures: PicturesConfig,
}

pub struct CameraParts {
    pub name: String,
    pub config: CameraConfig,
    pub lens: Option<Intrinsics>,
    pub device: Box<dyn Camera>,
}

pub struct Eyes {
    eyes: Vec<Arc<Eye>>,
    shared: Arc<Shared>,
}

/// One camera. Every picture that it gives is taken after it was asked for.
pub struct Eye {
    pub name: String,
    pub config: CameraConfig,
    lens: Option<Intrinsics>,
    pub mount: Option<Mount>,
    /// For one that `reins calibrate desk` has placed: its landmarks, and where the sheet's origin lay.
    pub landmarks: OnceLock<(Landmarks, Point)>,
    shared: Arc<Shared>,
    patience: Duration,
    bell: Bell,
    queue: Mutex<Queue>,
    latest: Mutex<Option<Shot>>,
    latest_sighting: Mutex<Option<Sighting>>,
}

struct Shared {
    hub: Arc<Hub>,
    model: ArmModel,
    dictionary: Dictionary,
    markers: MarkersConfig,
    shown_px: usize,
    album: Option<Mutex<Album>>,
    /// Wakes the loop that answers for a camera that does not.
    watch: Bell,
}

impl Eyes {
    pub(super) fn new(hub: &Arc<Hub>, parts: EyeParts, limits: &Limits) -> (Self, Vec<Loop>) {
        let model = limits.arm.as_ref().map_or(&*SO101, |arm| &arm.model).clone();
        let EyeParts { cameras, dictionary, markers, pictures } = parts;
        let album = pictures.dir.map(|folder| Mutex::new(Album::new(folder, pictures.max_mib << 20)));
        let (hub, shown_px, watch) = (hub.clone(), pictures.shown_px, Bell::default());
        let shared = Arc::new(Shared { hub, model, dictionary, markers, shown_px, album, watch });
        let (mut eyes, mut loops) = (Vec::new(), Vec::new());
        for CameraParts { name, config, lens, device } in cameras {
            let tries = Duration::from_secs_f64(config.timeout_s) * (config.retries + 1);
            let eye = Arc::new(Eye {
                name,
                lens,
                mount: Mount::of(&config),
                config,
                landmarks: OnceLock::new(),
                shared: shared.clone(),
                patience: (tries + WORK_TIME).min(limits.call_time),
                bell: Bell::default(),
                queue: Mutex::default(),
                latest: Mutex::default(),
                latest_sighting: Mutex::default(),
            });
            loops.push(Loop::new("camera", &eye.bell, Shutter { eye: eye.clone(), device }).may_hang());
            eyes.push(eye);
        }
        if !eyes.is_empty() {
            let watched = eyes.clone();
            loops.push(Loop::new("camera watch", &shared.watch, move |now| {
                watched.iter().filter_map(|eye| eye.give_up(now)).fold(now + Duration::from_secs(60), Time::min)
            }));
        }
        (Self { eyes, shared }, loops)
    }

    pub fn markers(&self) -> &MarkersConfig {
        &self.shared.markers
    }

    /// In the order of their names.
    pub fn all(&self) -> impl Iterator<Item = &Eye> {
        self.eyes.iter().map(Arc::as_ref)
    }

    /// The camera that shows where the car is going, or failing that any that is not the arm's.
    pub fn on_car(&self) -> Option<&Eye> {
        let fixed_to = |carrier| self.all().find(|eye| eye.config.fixed_to == carrier);
        Carrier::LOOKING_AHEAD.into_iter().find_map(fixed_to)
    }

    /// The cameras that can say where a marker is in the arm's base frame.
    pub fn on_arm(&self) -> impl Iterator<Item = &Eye> {
        self.all().filter(|eye| eye.locates() && eye.config.fixed_to.is_some_and(Carrier::is_arm))
    }

    pub fn named(&self, name: &str) -> Result<&Eye, Refusal> {
        self.all().find(|eye| eye.name.eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
            let names: Vec<&str> = self.all().map(|eye| eye.name.as_str()).collect();
            let known = match names[..] {
                [] => "This robot has none.".to_owned(),
                _ => format!("Use one of: {}.", names.join(", ")),
            };
            Refusal::new(Code::NotFound, format!("There is no camera {:?}. {known}", shortened(name, 40)))
        })
    }
}

impl Eye {
    pub fn flips(&self) -> Flips {
        Flips { horizontal: self.config.hflip, vertical: self.config.vflip }
    }

    /// Its lens, for pictures as large as its last one. A camera may give another size than it was asked for.
    pub fn lens(&self) -> Option<Intrinsics> {
        let (lens, latest) = (self.lens?, self.latest());
        latest.map_or(Some(lens), |shot| lens.scaled_to(shot.picture.width(), shot.picture.height()).ok())
    }

    /// Its lens and its place are known, so it can say where a marker is.
    pub fn locates(&self) -> bool {
        self.lens.is_some() && self.mount.is_some()
    }

    /// The side of a marker's black square.
    pub fn marker_size(&self, id: u16) -> f64 {
        self.shared.markers.size(id, self.config.fixed_to.unwrap_or(Carrier::Car))
    }

    /// A picture that stays in memory.
    pub fn shot(&self) -> Look<Shot> {
        self.ask(self.flips(), Reply::Shot)
    }

    /// A picture for an agent: kept in a file, with a small copy to show.
    pub fn photo(&self, flips: Flips) -> Look<Photo> {
        self.ask(flips, Reply::Photo)
    }

    pub fn markers(&self) -> Look<Sighting> {
        self.ask(Flips::upright(&self.config), Reply::Sighting)
    }

    /// A picture to measure in.
    pub fn upright_shot(&self) -> Look<Shot> {
        self.ask(Flips::upright(&self.config), Reply::Shot)
    }

    /// The last picture that anyone asked for.
    pub fn latest(&self) -> Option<Shot> {
        self.latest.lock().clone()
    }

    pub fn latest_sighting(&self) -> Option<Sighting> {
        self.latest_sighting.lock().clone()
    }

    fn ask<T>(&self, flips: Flips, reply: fn(oneshot::Sender<Result<T, Refusal>>) -> Reply) -> Look<T> {
        let (sender, look) = oneshot::channel();
        let deadline = self.shared.hub.clock.now() + self.patience;
        if let Err(reply) = self.queue.lock().push(flips, deadline, reply(sender)) {
            let message = format!("The camera {} has too many requests waiting. Try again in a moment.", self.name);
            reply.refuse(Refusal::new(Code::Busy, message));
        }
        self.bell.ring();
        self.shared.watch.ring();
        look
    }

    /// Refuses the requests that have waited too long, and says when the next one will have.
    fn give_up(&self, now: Time) -> Option<Time> {
        let mut queue = self.queue.lock();
        while let Some(reply) = queue.take_overdue(now) {
            reply.refuse(self.failure(&format!("it did not answer within {} s", self.patience.as_secs_f64())));
        }
        queue.next_deadline()
    }

    fn failure(&self, cause: &str) -> Refusal {
        let next = "Try once more, then tell the user to check the camera and its cable.";
        Refusal::new(Code::Device, format!("The camera {} gave no picture: {cause}. {next}", self.name))
    }
}
