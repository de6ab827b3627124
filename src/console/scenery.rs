//! The arm and the car in their world, as solids and lines for the page to project.

use std::f64::consts::{FRAC_PI_2, TAU};

use glam::{DAffine3, DVec2, DVec3, Vec3Swizzles, dvec3};
use serde::Serialize;

use crate::model::{self, ArmLimits, ArmState, BaseState, Echo, Limits, Object, Point, Region, State, rounded};
use crate::observers::views::objects::{self, Placed};
use crate::observers::views::{Car, Description, Form, Shape, arm_body, frame_of};
use crate::robot::{PathPreview, Robot, Route};
use crate::sim::{Area, Simulator, Wall};

const BOX_RGB: [f64; 3] = [0.72, 0.5, 0.25];
/// The corners of a round outline.
const RING: u8 = 16;

pub struct Scenery {
    arm: Option<Description>,
    car: Option<Car>,
    /// The simulator, which alone knows a world. A real robot is drawn with what reins knows.
    simulator: Option<Simulator>,
}

#[derive(Default, Serialize)]
pub struct View {
    name: &'static str,
    /// The viewpoint's angles: around the vertical from x, and above the floor.
    eye_deg: [f64; 2],
    centre: Point,
    span: f64,
    caption: String,
    beneath: Vec<Stroke>,
    solids: Vec<Solid>,
    above: Vec<Stroke>,
}

#[derive(Serialize)]
struct Stroke {
    points: Vec<[f64; 3]>,
    /// One of the style sheet's colours.
    ink: &'static str,
    width: f64,
    label: Option<String>,
}

/// A cube, a wheel, a ball or a cup, one unit across, and the transform that sizes and places it.
#[derive(Serialize)]
struct Solid {
    form: &'static str,
    at: [f64; 12],
    rgb: [f64; 3],
}

impl Scenery {
    pub fn new(limits: &Limits, simulator: Option<Simulator>) -> Self {
        let arm = limits.arm.as_ref().filter(|arm| arm.model.has_shape()).map(|arm| arm_body::of("arm", arm));
        Self { arm, car: limits.base.as_ref().map(|base| Car::new("car", base)), simulator }
    }

    pub(super) fn views(&self, robot: &Robot, state: &State) -> Vec<View> {
        let arm = robot.limits().arm.as_ref().zip(state.arm.as_ref());
        let arm = arm.map(|(limits, arm)| {
            self.arm_view(limits, arm, robot.path_preview().as_deref(), &objects::placed(robot, state))
        });
        let car = self.car.as_ref().zip(state.base.as_ref());
        let car = car.map(|(car, base)| self.car_view(car, base, robot.navigator().route().as_deref()));
        arm.into_iter().chain(car).collect()
    }

    fn arm_view(
        &self,
        limits: &ArmLimits,
        arm: &ArmState,
        path_preview: Option<&PathPreview>,
        known: &[Placed],
    ) -> View {
        let centre = dvec3(0.13, 0.0, 0.08);
        let mut view = View { name: "arm", eye_deg: [-55.0, 24.0], centre, span: 0.42, ..View::default() };
        let (Some(body), Some(tip)) = (&self.arm, arm.tip) else {
            let joints = limits.joints.iter().zip(arm.joints.iter());
            let angles: Vec<_> =
                joints.map(|(joint, angle)| format!("{} {:.0}°", joint.name, angle.to_degrees())).collect();
            return View { caption: format!("This arm's shape is unknown. {}", angles.join(", ")), ..view };
        };
        view.beneath = grid(centre.with_z(limits.table_z), 0.05, 5);
        view.beneath.extend(outline(&limits.workspace, "guide"));
        view.above.extend(limits.keep_out.iter().flat_map(|region| {
            outline(region, "wait").chain([stroke([region.max], "wait", 1.0).labelled(&region.name)])
        }));
        view.solids = body.placed(&arm_body::angles(arm)).map(|(frame, shape)| solid(frame, shape)).collect();
        view.solids.extend(self.simulator.iter().flat_map(Simulator::painted_objects).map(thing));
        view.above.extend(known.iter().flat_map(belief));
        view.above.extend(path_preview.map(|PathPreview { points, refusal, .. }| match refusal {
            Some(refusal) => stroke(points.iter().copied(), "bad", 3.0).labelled(refusal.code),
            None => stroke(points.iter().copied(), "go", 3.0),
        }));
        let [x, y, z] = tip.to_array().map(|metres| rounded(metres, 3));
        let grip =
            if arm.holding { "holding something".to_owned() } else { format!("{:.0}% open", arm.opening * 100.0) };
        let torque = if arm.torque { "on" } else { "off" };
        View { caption: format!("Tip at {x}, {y}, {z} m · gripper {grip} · torque {torque}"), ..view }
    }

    fn car_view(&self, car: &Car, base: &BaseState, route: Option<&Route>) -> View {
        let frame = frame_of(self.simulator.as_ref().map_or(base.pose, |simulator| simulator.truth().car));
        let centre = frame.transform_point3(DVec3::X * 0.15);
        let mut view = View { name: "car", eye_deg: [-115.0, 42.0], centre, span: 0.95, ..View::default() };
        view.beneath = grid((centre / 0.25).round() * 0.25, 0.25, 6);
        if let Some(world) = self.simulator.as_ref().map(Simulator::world) {
            let along = |wall: &Wall, ink| stroke([wall.from_m, wall.to_m].map(|[x, y]| dvec3(x, y, 0.0)), ink, 4.0);
            view.beneath.extend(world.walls.iter().map(|wall| along(wall, "quiet")));
            view.beneath.extend(world.cliffs.iter().flat_map(|cliff| cliff.walls()).map(|edge| along(&edge, "bad")));
            view.solids.extend(world.boxes.iter().map(|&Area { x_m, y_m }| {
                let (min, max) = (dvec3(x_m[0], y_m[0], 0.0), dvec3(x_m[1], y_m[1], 0.2));
                cuboid(DAffine3::from_translation(min.midpoint(max)), max - min, BOX_RGB)
            }));
        }
        // Drawn from the car, which on the simulator is where it truly is and not where its odometry has it.
        let odometry = frame * frame_of(base.pose).inverse();
        view.beneath.extend(route.map(|Route { place, in_odometry, .. }| {
            stroke(in_odometry.iter().map(|at| odometry.transform_point3(at.extend(0.0))), "go", 3.0).labelled(place)
        }));
        let placed = car.body.placed(&Car::angles(base));
        view.solids.extend(placed.map(|(link, shape)| solid(frame * link, shape)));
        let ahead = match base.echo {
            Some((_, Echo::Distance(metres))) => {
                let ray = [0.0, metres].map(|far| frame.transform_point3(DVec3::X * (car.nose() + far)));
                view.beneath.push(stroke(ray, "guide", 2.0));
                format!("{:.0} cm clear ahead", metres * 100.0)
            }
            _ => "no echo".to_owned(),
        };
        let (speed, steering) = (rounded(base.speed, 2), rounded(-base.steering.to_degrees(), 0));
        View { caption: format!("{speed} m/s · steering {steering}° · {ahead}"), ..view }
    }
}

impl Stroke {
    fn labelled(self, label: impl ToString) -> Self {
        Self { label: Some(label.to_string()), ..self }
    }
}

/// Rounds to a tenth of a millimetre, which is finer than any screen and keeps the answer small.
fn coarse<const N: usize>(values: [f64; N]) -> [f64; N] {
    values.map(|value| rounded(value, 4))
}

fn stroke(points: impl IntoIterator<Item = Point>, ink: &'static str, width: f64) -> Stroke {
    Stroke { points: points.into_iter().map(|point| coarse(point.into())).collect(), ink, width, label: None }
}

fn grid(centre: Point, spacing: f64, each_way: i32) -> Vec<Stroke> {
    let line = |along: DVec2, index: i32| {
        let ends =
            [-each_way, each_way].map(|end| (along * f64::from(end) + along.perp() * f64::from(index)) * spacing);
        stroke(ends.map(|end| centre + end.extend(0.0)), "edge", 1.0)
    };
    (-each_way..=each_way).flat_map(|index| [line(DVec2::X, index), line(DVec2::Y, index)]).collect()
}

fn outline(region: &Region, ink: &'static str) -> impl Iterator<Item = Stroke> {
    region.edges().map(move |ends| stroke(ends, ink, 1.0))
}

/// The outline and the name of an object that reins knows of.
fn belief(Placed { object, pose, .. }: &Placed) -> Vec<Stroke> {
    let half = object.size / 2.0;
    let line = |points: &[Point]| stroke(points.iter().map(|&point| pose.transform_point3(point)), "ink", 1.0);
    let ring = |place: &dyn Fn(DVec2) -> Point| {
        let around = (0..=RING).map(|corner| DVec2::from_angle(TAU * f64::from(corner) / f64::from(RING)));
        line(&Vec::from_iter(around.map(|at| place(at) * half)))
    };
    let mut lines = match object.shape {
        model::Shape::Box => {
            Region { name: String::new(), min: -half, max: half }.edges().map(|ends| line(&ends)).collect()
        }
        model::Shape::Ball => {
            vec![ring(&|at| at.extend(0.0)), ring(&|at| dvec3(at.x, 0.0, at.y)), ring(&|at| dvec3(0.0, at.x, at.y))]
        }
        model::Shape::Cylinder | model::Shape::Cup => {
            let sides =
                [DVec2::X, DVec2::Y, -DVec2::X, -DVec2::Y].map(|at| line(&[-1.0, 1.0].map(|z| at.extend(z) * half)));
            [-1.0, 1.0].map(|z| ring(&|at| at.extend(z))).into_iter().chain(sides).collect()
        }
    };
    lines.push(stroke([pose.translation + DVec3::Z * half.z], "ink", 1.0).labelled(&object.name));
    lines
}

/// One of the simulator's things.
fn thing((object, rgb): (Object, [u8; 3])) -> Solid {
    let form = match object.shape {
        model::Shape::Box => "box",
        model::Shape::Cylinder => "wheel",
        model::Shape::Ball => "ball",
        model::Shape::Cup => "cup",
    };
    // The page's solids lie along y.
    let upright = object.pose() * DAffine3::from_rotation_x(FRAC_PI_2);
    Solid { form, ..cuboid(upright, object.size.xzy(), coarse(rgb.map(|level| f64::from(level) / 255.0))) }
}

fn cuboid(frame: DAffine3, size: DVec3, rgb: [f64; 3]) -> Solid {
    Solid { form: "box", at: coarse((frame * DAffine3::from_scale(size)).to_cols_array()), rgb }
}

fn solid(link: DAffine3, Shape { centre, form, paint }: Shape) -> Solid {
    let frame = link * DAffine3::from_translation(centre);
    match form {
        Form::Box(size) => cuboid(frame, size, paint.rgb),
        Form::Wheel { radius, width } => {
            Solid { form: "wheel", ..cuboid(frame, dvec3(2.0 * radius, width, 2.0 * radius), paint.rgb) }
        }
    }
}
