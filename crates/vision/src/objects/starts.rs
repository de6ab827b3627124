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
const HEIGHTS_MM: [u8; 16] = [1, 10, 15, 20, 25, 30, 35, 40, 45, 51, 58, 65, 73, 82, 92, 120];
/// No guess is narrower than this, in metres.
const MIN_SIDE: f64 = 0.004;
/// The furthest that a box is taken to reach beyond what shows of it.
const MAX_DEPTH: f64 = 0.055;
/// A round thing that is narrower than this is not tried as a cup.
const MIN_CUP: f64 = 0.035;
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
        starts.truncate(BOXES);
        starts.extend(starts.iter().filter_map(|start| self.deepened(start)).collect::<Vec<_>>());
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

    /// The smallest box that holds whatever it shows, unless that overhangs. Its height is a guess.
    pub fn bounds(&self) -> Object {
        let flat = self.enclosed(self.tightest(), 0.0, true);
        // The tallest thing would stand at its near end and hide the far one.
        let (far, near) = (self.reach[self.away()], -self.reach[(self.away() + DIRECTIONS / 2) % DIRECTIONS]);
        let above = self.labels.canvas.eye.z - self.labels.canvas.table_z;
        let tallest = above * (1.0 - near.max(0.0) / far.max(MIN_SIDE));
        let height = (tallest / 2.0).min(flat.size.xy().min_element());
        let (centre, size) = (flat.centre + DVec3::Z * height / 2.0, flat.size.with_z(height));
        Object { centre, size, height_error: tallest - height, ..flat }
    }

    /// The best box of each yaw, the best first.
    fn boxes(&self, yaws: impl Iterator<Item = usize>, is_top: bool) -> Vec<Object> {
        let best = |yaw: usize| self.best(heights().map(|height| self.enclosed(yaw, height, is_top)));
        let mut boxes: Vec<_> = yaws.filter_map(best).collect();
        boxes.sort_by(|a, b| b.0.total_cmp(&a.0));
        boxes.into_iter().map(|(_, object)| object).collect()
    }

    /// The best box with the same near faces and one side longer. Its far part may be hidden, or look like the ground.
    fn deepened(&self, object: &Object) -> Option<Object> {
        let (pose, from_eye) = (object.pose(), object.centre - self.labels.canvas.eye);
        let longer = |axis: usize, side: f64| {
            let (along, more) = (pose.matrix3.col(axis), side - object.size[axis]);
            let centre = object.centre + along * along.dot(from_eye).signum() * more / 2.0;
            (more > 0.0).then(|| Object { centre, size: object.size + DVec3::AXES[axis] * more, ..object.clone() })
        };
        // Of equals the last wins, so what does not show is as deep as it is wide.
        let sides = heights().take_while(|&side| side < MAX_DEPTH).chain([object.size.xy().max_element()]);
        self.best(sides.flat_map(|side| [longer(0, side), longer(1, side)]).flatten()).map(|(_, object)| object)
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

fn heights() -> impl Iterator<Item = f64> {
    HEIGHTS_MM.into_iter().map(|height| f64::from(height) / 1000.0)
}

fn angle(index: usize) -> f64 {
    index as f64 * TAU / DIRECTIONS as f64
}

fn direction(index: usize) -> DVec2 {
    DVec2::from_angle(angle(index))
}
