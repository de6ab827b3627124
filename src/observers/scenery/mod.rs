//! The arm and the car in their world, as lines and solids: for the console to project, and as a plan's picture.

mod arm;
mod drawing;
mod map;
mod picture;

use std::sync::Arc;
use std::time::Duration;

use glam::DAffine3;
use parking_lot::Mutex;

use self::drawing::{Ink, View, stroke};
use self::map::Map;
use super::views::{Car, Description, arm_body};
use crate::control::{AskedCall, Loop, Notify};
use crate::model::{ArmLimits, Attachment, CallPath, Mover, Point, State, Time};
use crate::robot::Robot;
use crate::sim::Simulator;
use crate::store::Place;

const TRAIL_PERIOD: Duration = Duration::from_millis(200);
const PICTURE_QUALITY: u8 = 88;
/// How much floor a drive's picture shows around the car and the path's end.
const AROUND_A_DRIVE: f64 = 0.3;

pub struct Scenery {
    robot: Robot,
    arm: Option<Description>,
    car: Option<Car>,
    /// The simulator, which alone knows a world. A real robot is drawn with what reins knows.
    simulator: Option<Simulator>,
    map: Mutex<Map>,
}

impl Scenery {
    pub fn new(robot: &Robot, simulator: Option<Simulator>) -> Self {
        let limits = robot.limits();
        let arm = limits.arm.as_ref().filter(|arm| arm.model.has_shape());
        let arm =
            arm.map(|arm| arm_body::of(&arm.model.chain.links[0], &ArmLimits { stacks_gripper: None, ..arm.clone() }));
        let car = limits.base.as_ref().map(|base| Car::new("car", base));
        Self { robot: robot.clone(), arm, car, simulator, map: Mutex::default() }
    }

    pub fn robot(&self) -> &Robot {
        &self.robot
    }

    /// The loop that keeps the car's trail, if there is a car.
    pub fn trail_loop(self: Arc<Self>) -> Option<Loop> {
        self.car.as_ref()?;
        Some(Loop::new("trail", &Notify::default(), move |now: Time| {
            self.robot.state().base.inspect(|base| self.map.lock().follow(&self.robot, base, self.simulator.as_ref()));
            now + TRAIL_PERIOD
        }))
    }

    pub fn set_places(&self, places: Vec<Place>) {
        self.map.lock().places = places;
    }

    pub fn views(&self, state: &State) -> Vec<View> {
        [Mover::Arm, Mover::Car].into_iter().filter_map(|mover| self.view(mover, state)).collect()
    }

    fn view(&self, mover: Mover, state: &State) -> Option<View> {
        let (robot, simulator) = (&self.robot, self.simulator.as_ref());
        match mover {
            Mover::Arm => arm::view(robot, state, self.arm.as_ref(), simulator),
            Mover::Car => {
                let mut view = self.map.lock().view(robot, self.car.as_ref()?, state.base.as_ref()?, simulator);
                self.arm
                    .as_ref()
                    .zip(state.arm.as_ref())
                    .inspect(|&arm| Map::add_arm(&mut view, robot, arm, simulator));
                Some(view)
            }
        }
    }

    /// The picture of a request's plan, if that has a path. It may wait for the disk.
    pub fn picture_of(&self, asked: &AskedCall) -> Option<Attachment> {
        let preview = asked.preview.as_ref()?;
        let draw = || {
            let jpeg = self.jpeg_of(preview.path.as_deref()?, if preview.plan.is_ok() { Ink::Go } else { Ink::Bad })?;
            Some(Attachment {
                view: "plan".to_owned(),
                path: self.robot.cameras().keep("plan", &jpeg),
                jpeg: jpeg.into(),
            })
        };
        preview.picture.get_or_init(draw).clone()
    }

    fn jpeg_of(&self, CallPath { of, points }: &CallPath, ink: Ink) -> Option<Vec<u8>> {
        let mut view = self.view(*of, &self.robot.state())?;
        let frame = DAffine3::from_cols_array(&view.path_frame);
        let mut wanted = Vec::from_iter(points.iter().map(|&point| frame.transform_point3(point)));
        let (end, floor) = (*wanted.last()?, self.robot.limits().arm.as_ref().map_or(0.0, |arm| arm.table_z));
        view.path = vec![stroke(wanted.clone(), ink, 4.0).labelled("end")];
        if *of == Mover::Arm {
            // Its shadow on the table shows how high it runs.
            let shadow = Vec::from_iter(wanted.iter().map(|point| point.with_z(floor)).chain([end]));
            view.beneath.push(stroke(shadow.clone(), Ink::Quiet, 1.0));
            wanted.extend(shadow.into_iter().chain(view.solids.iter().map(|solid| Point::from_slice(&solid.at[9..]))));
        } else {
            let around = |at: Point| [-AROUND_A_DRIVE, AROUND_A_DRIVE].map(|side| at + side);
            wanted.extend([view.focus, end].into_iter().flat_map(around));
        }
        picture::paint(&view, &wanted)?.to_jpeg(PICTURE_QUALITY).ok()
    }
}
