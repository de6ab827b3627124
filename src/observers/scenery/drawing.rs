//! The lines and solids that a view is made of.

use std::f64::consts::{FRAC_PI_2, TAU};

use glam::{DAffine3, DVec2, DVec3, Vec3Swizzles, dvec3};
use serde::Serialize;

use crate::model::{self, Form, Object, Point, Region, rounded};
use crate::observers::views::Shape;
use crate::observers::views::objects::Placed;

/// The corners of a round outline.
const RING: u8 = 16;

/// One picture's content, which whoever shows it projects.
#[derive(Default, Serialize)]
pub struct View {
    pub name: &'static str,
    /// The viewpoint's angles: around the vertical from x, and above the floor.
    pub eye_deg: [f64; 2],
    /// What stays in the picture when it is zoomed in.
    pub focus: Point,
    pub caption: String,
    /// Whether the device has stopped answering, so that this is how it was last known.
    pub is_old: bool,
    /// Takes a call's path into this view.
    pub path_frame: [f64; 12],
    pub beneath: Vec<Stroke>,
    pub solids: Vec<Solid>,
    pub above: Vec<Stroke>,
    /// The latest path, which gives way to that of a chosen call.
    pub path: Vec<Stroke>,
}

/// One of the style sheet's colours.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ink {
    /// For the grid, which need not be in the picture whole.
    Grid,
    Plain,
    Quiet,
    Guide,
    Go,
    Wait,
    Bad,
    Fence,
}

#[derive(Serialize)]
pub struct Stroke {
    pub points: Vec<[f64; 3]>,
    pub ink: Ink,
    pub width: f64,
    pub label: Option<String>,
}

/// A shape that is one unit across. A round one lies along y.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Body {
    Box,
    Wheel,
    Ball,
    Cup,
}

/// A body, and the transform that sizes and places it.
#[derive(Serialize)]
pub struct Solid {
    pub form: Body,
    pub at: [f64; 12],
    pub rgb: [f64; 3],
}

impl Stroke {
    pub fn labelled(self, label: impl ToString) -> Self {
        Self { label: Some(label.to_string()), ..self }
    }
}

/// Rounds to a tenth of a millimetre, which is finer than any screen and keeps the answer small.
pub fn coarse<const N: usize>(values: [f64; N]) -> [f64; N] {
    values.map(|value| rounded(value, 4))
}

pub fn stroke(points: impl IntoIterator<Item = Point>, ink: Ink, width: f64) -> Stroke {
    Stroke { points: points.into_iter().map(|point| coarse(point.into())).collect(), ink, width, label: None }
}

pub fn grid(centre: Point, spacing: f64, each_way: i32) -> Vec<Stroke> {
    let line = |along: DVec2, index: i32| {
        let ends =
            [-each_way, each_way].map(|end| (along * f64::from(end) + along.perp() * f64::from(index)) * spacing);
        stroke(ends.map(|end| centre + end.extend(0.0)), Ink::Grid, 1.0)
    };
    (-each_way..=each_way).flat_map(|index| [line(DVec2::X, index), line(DVec2::Y, index)]).collect()
}

pub fn outline(region: &Region, ink: Ink) -> impl Iterator<Item = Stroke> {
    region.edges().map(move |ends| stroke(ends, ink, 1.0))
}

/// The outline and the name of an object that reins knows of.
pub fn belief(Placed { object, pose, .. }: &Placed) -> Vec<Stroke> {
    let half = object.size / 2.0;
    let line = |points: &[Point]| stroke(points.iter().map(|&point| pose.transform_point3(point)), Ink::Plain, 1.0);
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
    lines.push(stroke([pose.translation + DVec3::Z * half.z], Ink::Plain, 1.0).labelled(&object.name));
    lines
}

/// One of the simulator's things. `frame` is the arm's base frame in the view.
pub fn thing(frame: DAffine3, (object, rgb): (Object, [u8; 3])) -> Solid {
    let form = match object.shape {
        model::Shape::Box => Body::Box,
        model::Shape::Cylinder => Body::Wheel,
        model::Shape::Ball => Body::Ball,
        model::Shape::Cup => Body::Cup,
    };
    // The page's solids lie along y.
    let upright = frame * object.pose() * DAffine3::from_rotation_x(FRAC_PI_2);
    Solid { form, ..cuboid(upright, object.size.xzy(), coarse(rgb.map(|level| f64::from(level) / 255.0))) }
}

pub fn cuboid(frame: DAffine3, size: DVec3, rgb: [f64; 3]) -> Solid {
    Solid { form: Body::Box, at: coarse((frame * DAffine3::from_scale(size)).to_cols_array()), rgb }
}

/// A mesh is drawn as the boxes that cover it.
pub fn solids((link, Shape { convex, paint }): (DAffine3, &Shape)) -> Vec<Solid> {
    let solid = |(pose, half): (DAffine3, Point)| match convex.form {
        Form::Box | Form::Hull(_) => cuboid(link * pose, half * 2.0, paint.rgb),
        Form::Ball => Solid { form: Body::Ball, ..cuboid(link * pose, half * 2.0, paint.rgb) },
        Form::Cylinder => Solid {
            form: Body::Wheel,
            ..cuboid(link * pose * DAffine3::from_rotation_x(-FRAC_PI_2), half.xzy() * 2.0, paint.rgb)
        },
    };
    convex.boxes().into_iter().map(solid).collect()
}
