//! Plans the way to a point that a person has clicked, so that the markers show it. Nothing moves.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::Layout;
use crate::control::{Loop, Notify};
use crate::model::{ArmMotion, Caller, Point, Source, Time, shortened};
use crate::robot::Robot;

/// The shortest time between plans. It is faster than anyone clicks, and keeps a flood from using up a core.
const MIN_GAP: Duration = Duration::from_millis(200);

/// Takes clicks without waiting for a plan. Only the newest is kept.
#[derive(Clone, Default)]
pub struct Previews {
    clicked: Arc<Mutex<Option<(String, Point)>>>,
    notify: Notify,
}

impl Previews {
    pub fn click(&self, frame: &str, point: Point) {
        *self.clicked.lock() = Some((shortened(frame, 100), point));
        self.notify.notify();
    }

    pub fn planning_loop(&self, robot: &Robot, layout: &Layout) -> Loop {
        let (clicked, robot, layout) = (self.clicked.clone(), robot.clone(), layout.clone());
        let mut earliest = Time::ZERO;
        Loop::new("preview", &self.notify, move |now| {
            if now < earliest {
                return earliest;
            }
            let click = clicked.lock().take();
            if let Some((frame, point)) = click {
                earliest = now + MIN_GAP;
                preview(&robot, &layout, &frame, point);
            }
            now + Duration::from_secs(3600)
        })
    }
}

fn preview(robot: &Robot, layout: &Layout, frame: &str, point: Point) {
    let Some(target) = layout.to_arm_frame(frame, point, robot.state().base.unwrap_or_default().pose) else {
        let wanted = layout.arm_frame.as_deref().unwrap_or_default();
        return tracing::warn!("cannot preview a point in the frame {frame:?}; set rviz's Fixed Frame to {wanted}");
    };
    let call = robot.call(Caller::new(Source::RosTopic, "clicked_point"));
    let motion = ArmMotion::Pose { target, tilt: 0.0, roll: 0.0, speed: None };
    match robot.dry_run(&call, &motion.into()) {
        Ok(_) => tracing::info!("preview: the arm can reach {target:.3}"),
        Err(refusal) => tracing::info!("preview: {}", refusal.message),
    }
}
