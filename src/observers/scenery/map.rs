//! The car on a map: its trail, its room, its places and its route.

use std::collections::VecDeque;

use glam::{DAffine3, DVec2, DVec3, dvec3};

use super::drawing::{Ink, Stroke, View, coarse, cuboid, grid, solids, stroke, thing};
use crate::model::{ArmState, BaseState, Echo, Point, Pose2, rounded};
use crate::observers::views::{Car, Description, arm_body};
use crate::robot::{Robot, Route};
use crate::sim::{Area, Simulator, Wall};
use crate::store::Place;

const BOX_RGB: [f64; 3] = [0.72, 0.5, 0.25];
/// The trail's points are this far apart, and there are at most this many.
const TRAIL: (f64, usize) = (0.03, 2000);
/// The newest of the remembered obstacles' points that are drawn.
const MAX_OBSTACLE_DOTS: usize = 400;
/// How much floor around the car is always shown.
const AROUND: f64 = 0.4;

/// What the map has beyond the robot's present state.
#[derive(Default)]
pub struct Map {
    trail: VecDeque<Point>,
    /// Whether the trail is in the room's frame, and not in the odometry's.
    is_located: bool,
    pub places: Vec<Place>,
}

/// Where the car is drawn, and where it believes that it is in its room.
struct Poses {
    drawn: Pose2,
    in_room: Option<Pose2>,
}

impl Poses {
    /// On the simulator the car is drawn where it truly is, and all that it believes is drawn from there.
    fn of(robot: &Robot, base: &BaseState, simulator: Option<&Simulator>) -> Self {
        let navigator = robot.navigator();
        let in_room = match &navigator.nav2 {
            Some(link) => link.pose(robot.clock().now(), base.pose).ok(),
            None => navigator.estimate().map(|estimate| estimate.pose()),
        };
        Self { drawn: simulator.map_or(in_room.unwrap_or(base.pose), |simulator| simulator.truth().car), in_room }
    }
}

impl Map {
    pub fn follow(&mut self, robot: &Robot, base: &BaseState, simulator: Option<&Simulator>) {
        let Poses { drawn, in_room } = Poses::of(robot, base, simulator);
        let (here, is_located) = (dvec3(drawn.x, drawn.y, 0.0), in_room.is_some() || simulator.is_some());
        if std::mem::replace(&mut self.is_located, is_located) != is_located {
            self.trail.clear();
        }
        if self.trail.front().is_none_or(|last| last.distance(here) >= TRAIL.0) {
            self.trail.push_front(here);
            self.trail.truncate(TRAIL.1);
        }
    }

    pub fn view(&self, robot: &Robot, car: &Car, base: &BaseState, simulator: Option<&Simulator>) -> View {
        let Poses { drawn, in_room } = Poses::of(robot, base, simulator);
        let frame = drawn.frame();
        let (focus, odometry) = (frame.translation, frame * base.pose.frame().inverse());
        let (is_old, path_frame) = (base.fault.is_some(), coarse(odometry.to_cols_array()));
        let mut view = View { name: "car", eye_deg: [-90.0, 90.0], focus, is_old, path_frame, ..View::default() };
        if let Some(simulator) = simulator {
            add_world(&mut view, simulator);
        }
        if let Some(in_room) = in_room {
            self.add_room(&mut view, robot, frame * in_room.frame().inverse());
        }
        view.beneath.push(stroke([focus].into_iter().chain(self.trail.iter().copied()), Ink::Guide, 2.0));
        // Unseen marks, which keep some floor in view around the car.
        view.beneath.extend([-AROUND, AROUND].map(|side| stroke([focus + dvec3(side, side, 0.0)], Ink::Quiet, 0.0)));
        view.path.extend(robot.navigator().route().as_deref().map(|Route { in_odometry, .. }| {
            stroke(in_odometry.iter().map(|at| odometry.transform_point3(at.extend(0.0))), Ink::Go, 3.0)
        }));
        view.solids.extend(car.body.placed(&Car::angles(base)).flat_map(|(link, shape)| solids((frame * link, shape))));
        if let (Some((_, Echo::Distance(metres))), false) = (&base.echo, is_old) {
            let ray = [0.0, *metres].map(|far| frame.transform_point3(DVec3::X * (car.nose + far)));
            view.beneath.push(stroke(ray, Ink::Grid, 4.0));
        }
        let spacing = add_grid(&mut view);
        View { caption: format!("{} · grid {spacing} m", caption(base)), ..view }
    }

    /// Adds an arm that rides on the car, and on the simulator the things on the floor.
    pub fn add_arm(
        view: &mut View,
        robot: &Robot,
        (body, arm): (&Description, &ArmState),
        simulator: Option<&Simulator>,
    ) {
        let Some((mount, base)) = robot.limits().arm.as_ref().and_then(|arm| arm.mount).zip(robot.state().base) else {
            return;
        };
        let frame = Poses::of(robot, &base, simulator).drawn.frame() * mount.pose;
        view.solids.extend(body.placed(&arm_body::angles(arm)).flat_map(|(link, shape)| solids((frame * link, shape))));
        view.solids.extend(simulator.into_iter().flat_map(Simulator::painted_objects).map(|it| thing(frame, it)));
    }

    fn add_room(&self, view: &mut View, robot: &Robot, room_frame: DAffine3) {
        let (room, placed) = (&robot.navigator().room, |at: DVec2| room_frame.transform_point3(at.extend(0.0)));
        for (index, corners) in room.shapes().enumerate() {
            let around = corners.iter().chain(corners.first()).copied().map(placed);
            view.beneath.push(match index == 0 && room.has_outline() {
                true => stroke(around, Ink::Fence, 2.0),
                false => stroke(around, Ink::Wait, 2.0).labelled("keep out"),
            });
        }
        let dot = |at: DVec2, ink, label: String| stroke([placed(at); 2], ink, 8.0).labelled(label);
        view.above.extend(
            room.landmarks.iter().map(|it| dot(it.position.truncate(), Ink::Quiet, format!("marker {}", it.id))),
        );
        let unmapped =
            robot.navigator().seen_markers().into_iter().filter(|(id, _)| room.landmarks.iter().all(|it| it.id != *id));
        view.above.extend(unmapped.map(|(id, it)| dot(it.pose.position(), Ink::Quiet, format!("marker {id}"))));
        view.above.extend(
            robot
                .navigator()
                .obstacles()
                .points()
                .take(MAX_OBSTACLE_DOTS)
                .map(|at| stroke([placed(at); 2], Ink::Wait, 3.0)),
        );
        view.above.extend(self.places.iter().map(|it| dot(DVec2::new(it.x_m, it.y_m), Ink::Plain, it.name.clone())));
    }
}

fn add_world(view: &mut View, simulator: &Simulator) {
    let world = simulator.world();
    let along = |wall: &Wall, ink| stroke([wall.from_m, wall.to_m].map(|[x, y]| dvec3(x, y, 0.0)), ink, 4.0);
    view.beneath.extend(world.walls.iter().map(|wall| along(wall, Ink::Quiet)));
    view.beneath.extend(world.cliffs.iter().flat_map(|cliff| cliff.walls()).map(|edge| along(&edge, Ink::Bad)));
    let tape = world.lines.iter().map(|line| line.points_m.iter().map(|&[x, y]| dvec3(x, y, 0.0)));
    view.beneath.extend(tape.map(|points| stroke(points, Ink::Plain, 3.0)));
    view.solids.extend(world.boxes.iter().map(|&Area { x_m, y_m }| {
        let (min, max) = (dvec3(x_m[0], y_m[0], 0.0), dvec3(x_m[1], y_m[1], 0.2));
        cuboid(DAffine3::from_translation(min.midpoint(max)), max - min, BOX_RGB)
    }));
}

/// Puts a grid under all that is drawn, and gives its spacing.
fn add_grid(view: &mut View) -> f64 {
    const LINES: i32 = 14;
    let points = view.beneath.iter().chain(&view.above).flat_map(|Stroke { points, .. }| points);
    let reach = points.map(|&point| (Point::from(point) - view.focus).abs().max_element()).fold(0.0, f64::max);
    let spacing = [0.1, 0.25, 0.5, 1.0, 5.0]
        .into_iter()
        .find(|spacing| spacing * f64::from(LINES) >= 2.0 * reach)
        .unwrap_or(25.0);
    view.beneath.splice(..0, grid((view.focus / spacing).round() * spacing, spacing, LINES));
    spacing
}

fn caption(base: &BaseState) -> String {
    if base.fault.is_some() {
        return "Last known place. The car does not answer".to_owned();
    }
    let steering = match rounded(base.steering.to_degrees(), 0) {
        0.0 => "straight".to_owned(),
        degrees => format!("{}° {}", degrees.abs(), if degrees > 0.0 { "left" } else { "right" }),
    };
    let ahead = match &base.echo {
        _ if base.cliff == Some(true) => "a cliff is ahead".to_owned(),
        Some((_, Echo::Distance(metres))) => format!("echo from {:.0} cm ahead", metres * 100.0),
        Some((_, Echo::Fault(_))) => "no range reading".to_owned(),
        _ => "no echo".to_owned(),
    };
    format!("{} m/s · steering {steering} · {ahead}", rounded(base.speed, 2))
}
