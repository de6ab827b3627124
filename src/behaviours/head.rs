//! Turns the car's camera. The car stands while it looks, so that no picture is blurred, and a camera that takes a
//! second over one does no harm.

use std::time::Duration;

use super::Steps;
use crate::config::Carrier;
use crate::model::{BaseMotion, Code, FloorScan, HeadLimits, Refusal};
use crate::robot::{Camera, Frame, MarkerDetections, Robot};
use crate::vision::FloorView;

/// The wait before a picture. The head shakes for a moment after it has turned.
const STEADYING: Duration = Duration::from_millis(150);
/// Half of what a camera whose lens is unknown is taken to span, across and up, as a Raspberry Pi's does.
const USUAL_HALF_VIEW: [f64; 2] = [26f64.to_radians(), 20f64.to_radians()];
/// The pans of a sweep are this far apart, or a part of it that leaves their pictures overlapping.
const SWEEP_STEP: f64 = 45f64.to_radians();
/// The share of a picture's width that one pan may move on by.
const NEW_SHARE: f64 = 0.88;
/// The share of half a picture's height by which the camera looks down at the floor. The rest shows the horizon.
const LOOKING_DOWN: f64 = 0.95;

/// A pan, left positive, and a tilt, up positive.
pub type Aim = (f64, f64);

#[derive(Clone, Copy)]
pub struct Head<'a> {
    steps: &'a Steps,
    pub camera: &'a Camera,
    /// `None` when the head may not or cannot turn the camera.
    pub limits: Option<HeadLimits>,
    found: Aim,
}

impl<'a> Head<'a> {
    pub fn new(steps: &'a Steps, camera: &'a Camera) -> Self {
        let (robot, turns) = (steps.robot(), camera.config.fixed_to != Some(Carrier::Car) && !steps.is_dry_run());
        let limits = robot.limits().base.as_ref().and_then(|base| base.head).filter(|_| turns);
        Self { steps, camera, limits, found: present_aim(robot) }
    }

    /// Turns the head, and waits until it is steady.
    pub async fn aim(&self, aim: Aim) -> Result<(), Refusal> {
        if self.turn(aim).await? { self.steady().await } else { Ok(()) }
    }

    pub async fn steady(&self) -> Result<(), Refusal> {
        self.steps.pause(STEADYING).await
    }

    pub async fn put_back(&self) -> Result<(), Refusal> {
        self.turn(self.found).await.map(drop)
    }

    pub async fn markers(&self) -> Result<MarkerDetections, Refusal> {
        self.steps.receiver(self.camera.markers()).await?
    }

    /// Takes pictures of the floor, from right to left.
    pub async fn floor_frames(&self) -> Result<Vec<Frame>, Refusal> {
        let (pitch, mut frames) = (self.camera.mount.map_or(0.0, |mount| mount.pose.x_axis.z.asin()), Vec::new());
        for pan in self.covering(f64::from(FloorScan::HALF_ANGLE).to_radians()) {
            self.steps.check_time()?;
            self.aim((pan, -pitch - LOOKING_DOWN * self.half_view()[1])).await?;
            frames.push(self.steps.receiver(self.camera.upright_frame()).await??);
        }
        Ok(frames)
    }

    pub fn floor_views<'f>(&self, frames: &'f [Frame]) -> Vec<FloorView<'f>> {
        let view = |frame: &'f Frame| {
            Some(FloorView { picture: &frame.picture, lens: self.camera.lens_for(frame)?, camera: frame.pose? })
        };
        frames.iter().filter_map(view).collect()
    }

    /// Half of the angles that a picture spans, across and up.
    pub fn half_view(&self) -> [f64; 2] {
        self.camera.lens().map_or(USUAL_HALF_VIEW, |lens| {
            [(lens.width(), lens.focal().x), (lens.height(), lens.focal().y)]
                .map(|(side, focal)| (side as f64 / 2.0 / focal).atan())
        })
    }

    /// The aim that comes nearest to centring a point of the car's frame, and by how much it misses in each angle.
    pub fn aim_at(&self, point: glam::DVec3) -> (Aim, [f64; 2]) {
        let mount = self.camera.mount.map(|mount| mount.pose).unwrap_or_default();
        let (sight, forward) = (point - mount.translation, mount.x_axis);
        let pan = forward.truncate().angle_to(sight.truncate());
        let tilt = sight.z.atan2(sight.truncate().length()) - forward.z.asin();
        let aim =
            self.limits.map_or(present_aim(self.steps.robot()), |head| (head.pan.clamp(pan), head.tilt.clamp(tilt)));
        (aim, [(pan - aim.0).abs(), (tilt - aim.1).abs()])
    }

    /// The pans of a sweep as far as the head turns: straight ahead, to the left, and then to the right.
    pub fn sweep(&self) -> Vec<f64> {
        let step = SWEEP_STEP / (SWEEP_STEP / self.stride()).ceil();
        let most = self.limits.map_or(0.0, |head| head.pan.max);
        let left = (1..=(most / step - 1e-9).ceil() as u32).map(|count| most.min(f64::from(count) * step));
        [0.0].into_iter().chain(left.clone()).chain(left.map(|pan| -pan)).collect()
    }

    /// The fewest pans whose pictures cover this angle to each side, as far as the head turns, from right to left.
    fn covering(&self, each_side: f64) -> Vec<f64> {
        let Some(head) = self.limits else { return vec![0.0] };
        let reach = each_side.min(head.pan.max + self.stride() / 2.0);
        let count = (2.0 * reach / self.stride() - 1e-9).ceil();
        (0..count as u32).map(|view| head.pan.clamp(reach * ((2.0 * f64::from(view) + 1.0) / count - 1.0))).collect()
    }

    fn stride(&self) -> f64 {
        2.0 * NEW_SHARE * self.half_view()[0]
    }

    /// False if the head had no need to move.
    async fn turn(&self, (pan, tilt): Aim) -> Result<bool, Refusal> {
        if self.limits.is_none() || present_aim(self.steps.robot()) == (pan, tilt) {
            return Ok(false);
        }
        self.steps.run(BaseMotion::Head { pan: Some(pan), tilt: Some(tilt) }).await.map(|_| true)
    }
}

fn present_aim(robot: &Robot) -> Aim {
    robot.state().base.map(|car| (car.pan, car.tilt)).unwrap_or_default()
}

pub fn calibrated_camera(robot: &Robot) -> Result<&Camera, Refusal> {
    let none = || Refusal::new(Code::NotFound, "The car has no camera. Give a place's name, or forward_m and left_m.");
    let camera = robot.cameras().on_car().ok_or_else(none)?;
    if camera.locates() { Ok(camera) } else { Err(camera.not_calibrated()) }
}
