//! First guesses at the thing that a region shows.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3, Vec3Swizzles, dvec2};
use reins_model::{Object, Shape};

use super::colour::Hue;
use super::edges::glance;
use super::labels::Labels;
use super::regions::Region;

/// The directions in which a region is measured. A quarter of them are the yaws that are tried.
const DIRECTIONS: usize = 48;
/// The heights that are tried, in millimetres. Each is within the reach of the edge search from the next.
const HEIGHTS_MM: [u8; 15] = [10, 15, 20, 25, 30, 35, 40, 45, 51, 58, 65, 73, 82, 92, 120];
/// The height of a flat patch, in metres.
const PATCH: f64 = 0.001;
/// No guess is narrower than this, in metres.
const MIN_SIDE: f64 = 0.004;
/// The furthest that a box is taken to reach beyond what shows of it.
const MAX_DEPTH: f64 = 0.055;
/// A round thing that is narrower than this is not tried as a cup.
pub const MIN_CUP: f64 = 0.035;
/// A thing that is more than this many times as high as it is wide would topple.
const SLENDEREST: f64 = 5.0;
/// About how many places in a region are tried as a ball's middle.
const BALL_PLACES: usize = 50;
/// How many of the best boxes are worth refining.
const BOXES: usize = 2;

/// The part of the table that a region hides, by how far it reaches in each direction from below the camera.
pub struct Hull<'a> {
    labels: &'a Labels<'a>,
    hue: Hue,
    reach: [f64; DIRECTIONS],
}

impl<'a> Hull<'a> {
    pub fn new(labels: &'a Labels, region: &Region) -> Self {
        let (outline, below) = (region.outline(labels), labels.canvas.eye.xy());
        let reach = |along: DVec2| outline.iter().map(|&point| along.dot(point - below)).fold(f64::MIN, f64::max);
        Self { labels, hue: region.hue, reach: std::array::from_fn(|index| reach(direction(index))) }
    }

    /// The likeliest things of each shape whose whole outline it is.
    pub fn as_whole(&self) -> Vec<Object> {
        let mut starts = self.boxes(0..DIRECTIONS / 4, false);
        starts
            .extend(starts.first().and_then(|start| self.best(deepened(start, self.labels.canvas.eye))).map(|it| it.1));
        starts.extend(self.rounds(false));
        let diameter = |guess: f64, _| self.round(guess / 2.0, true).size.x;
        let size = DVec3::splat((0..2).fold(0.0, diameter));
        let middle = self.enclosed(self.away(), size.z / 2.0, true).centre.xy();
        let centre = middle.extend(self.labels.canvas.table_z + size.z / 2.0);
        starts.push(Object { shape: Shape::Ball, centre, size, ..Object::default() });
        starts
    }

    /// The likeliest things whose top it is.
    pub fn as_top(&self) -> Vec<Object> {
        [self.boxes([self.tightest()].into_iter(), true), self.rounds(true)].concat()
    }

    /// The likeliest balls anywhere in it. A ball has no face to start from, when it overlaps another thing.
    pub fn balls_in(&self, region: &Region) -> Vec<Object> {
        let canvas = self.labels.canvas;
        let (step, reach) = ((region.pixels.len() / BALL_PLACES).isqrt().max(3) as i32, canvas.eye.z - canvas.table_z);
        let places = region.pixels.iter().filter(|at| at.x % step == 0 && at.y % step == 0);
        let best = |diameter: f64| {
            self.best(places.clone().map(|at| {
                let centre = canvas.on_table(at.as_dvec2()).lerp(canvas.eye, diameter / 2.0 / reach);
                Object { shape: Shape::Ball, centre, size: DVec3::splat(diameter), ..Object::default() }
            }))
        };
        ranked(heights().skip(1).take_while(|&diameter| diameter < MAX_DEPTH).filter_map(best), 2)
    }

    /// The likeliest flat patch.
    pub fn as_patch(&self) -> Option<Object> {
        let patches = [self.enclosed(self.tightest(), PATCH, true), self.round(PATCH, true)];
        self.best(patches.into_iter()).map(|(_, patch)| patch)
    }

    /// The smallest box that holds whatever it shows, unless that overhangs. Its height is a guess.
    pub fn bounds(&self) -> Object {
        let flat = self.enclosed(self.tightest(), 0.0, true);
        // The tallest thing would stand at its near end and hide the far one.
        let (far, near) = (self.reach[self.away()], -self.reach[(self.away() + DIRECTIONS / 2) % DIRECTIONS]);
        let above = self.labels.canvas.eye.z - self.labels.canvas.table_z;
        let tallest = above * (1.0 - near.max(0.0) / far.max(MIN_SIDE));
        let tallest = tallest.min(SLENDEREST * flat.size.xy().min_element());
        let height = (tallest / 2.0).min(flat.size.xy().min_element());
        let (centre, size) = (flat.centre + DVec3::Z * height / 2.0, flat.size.with_z(height));
        Object { centre, size, height_error: tallest - height, ..flat }
    }

    /// The best boxes, each of another yaw.
    fn boxes(&self, yaws: impl Iterator<Item = usize>, is_top: bool) -> Vec<Object> {
        let best = |yaw: usize| self.best(heights().map(|height| self.enclosed(yaw, height, is_top)));
        ranked(yaws.filter_map(best), BOXES)
    }

    /// The yaw of the smallest rectangle around it.
    fn tightest(&self) -> usize {
        let area = |yaw: usize| self.enclosed(yaw, 0.0, true).size.xy().element_product();
        (0..DIRECTIONS / 4).min_by(|&a, &b| area(a).total_cmp(&area(b))).unwrap_or(0)
    }

    fn rounds(&self, is_top: bool) -> Vec<Object> {
        let Some((_, round)) = self.best(heights().map(|height| self.round(height, is_top))) else { return Vec::new() };
        let cup = (round.size.x > MIN_CUP).then(|| Object { shape: Shape::Cup, ..round.clone() });
        [round].into_iter().chain(cup).collect()
    }

    fn best(&self, guesses: impl Iterator<Item = Object>) -> Option<(f64, Object)> {
        // A region that is one side alone leaves the box no depth.
        let possible = guesses.filter(|guess| guess.size.xy().min_element() > -MIN_SIDE);
        let possible =
            possible.map(|guess| Object { size: guess.size.max(DVec2::splat(MIN_SIDE).extend(0.0)), ..guess });
        possible.map(|guess| (glance(self.labels, &guess, self.hue), guess)).max_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// The direction that leads away from the camera.
    fn away(&self) -> usize {
        let middle = |index: usize| self.reach[index] - self.reach[(index + DIRECTIONS / 2) % DIRECTIONS];
        (dvec2(middle(0), middle(DIRECTIONS / 4)).to_angle().rem_euclid(TAU) / TAU * DIRECTIONS as f64).round() as usize
            % DIRECTIONS
    }

    /// The box of this yaw and height whose top and bottom both lie in the region, or whose top alone does.
    fn enclosed(&self, yaw: usize, height: f64, is_top: bool) -> Object {
        let canvas = self.labels.canvas;
        let shrink = (1.0 - height / (canvas.eye.z - canvas.table_z)).max(0.0);
        let [ahead, left, behind, right] = [0, 1, 2, 3].map(|quarter| {
            let reach = self.reach[(yaw + quarter * DIRECTIONS / 4) % DIRECTIONS];
            if is_top { reach * shrink } else { reach.min(reach * shrink) }
        });
        let middle = canvas.eye.xy() + direction(yaw).rotate(dvec2(ahead - behind, left - right) / 2.0);
        let (centre, size) = (middle.extend(canvas.table_z + height / 2.0), dvec2(ahead + behind, left + right));
        Object { centre, size: size.extend(height), yaw: angle(yaw), ..Object::default() }
    }

    /// The cylinder of this height that is as wide as the region, and begins at its near end.
    fn round(&self, height: f64, is_top: bool) -> Object {
        let Object { centre, size, .. } = self.enclosed(self.away(), height, is_top);
        let centre = centre + (direction(self.away()) * (size.y - size.x) / 2.0).extend(0.0);
        Object { shape: Shape::Cylinder, centre, size: size.yyz(), ..Object::default() }
    }
}

/// Boxes with the same near faces and one side longer. A box's far part may be hidden, or look like the ground.
pub fn deepened(object: &Object, eye: DVec3) -> impl Iterator<Item = Object> {
    let sides = heights().take_while(|&side| side < MAX_DEPTH);
    sides.flat_map(move |side| [0, 1].map(|axis| lengthened(object, eye, axis, side))).flatten()
}

/// Cups of several heights whose rim has a ball's outline. From above, they shade much like it.
pub fn hollowed(ball: &Object, eye: DVec3) -> [Object; 3] {
    [0.45, 0.7, 1.0].map(|share| {
        let height = share * ball.size.z;
        let scale = (eye.z - ball.bottom() - height) / (eye.z - ball.centre.z);
        let centre = eye.lerp(ball.centre, scale) - DVec3::Z * height / 2.0;
        Object { shape: Shape::Cup, centre, size: (ball.size * scale).with_z(height), ..Object::default() }
    })
}

/// The box with its shorter side as long as the other, and the same near faces.
pub fn squared(object: &Object, eye: DVec3) -> Option<Object> {
    lengthened(object, eye, object.size.xy().min_position(), object.size.xy().max_element())
}

fn lengthened(object: &Object, eye: DVec3, axis: usize, side: f64) -> Option<Object> {
    let (along, more) = (object.pose().matrix3.col(axis), side - object.size[axis]);
    let centre = object.centre + along * along.dot(object.centre - eye).signum() * more / 2.0;
    (more > MIN_SIDE).then(|| Object { centre, size: object.size + DVec3::AXES[axis] * more, ..object.clone() })
}

/// The guesses with the highest scores, the best first.
fn ranked(scored: impl Iterator<Item = (f64, Object)>, count: usize) -> Vec<Object> {
    let mut scored: Vec<_> = scored.collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().take(count).map(|(_, object)| object).collect()
}

fn heights() -> impl Iterator<Item = f64> {
    HEIGHTS_MM.into_iter().map(|height| f64::from(height) / 1000.0)
}

fn angle(index: usize) -> f64 {
    index as f64 * TAU / DIRECTIONS as f64
}

fn direction(index: usize) -> DVec2 {
    DVec2::from_angle(angle(index))
}
