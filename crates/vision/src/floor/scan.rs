//! Follows the floor outward along each bearing, until something of another colour begins.

use glam::DVec2;
use reins_model::{FloorRay, FloorScan, Range};

use super::colour::{FloorColour, Surface};
use super::view::{FloorView, Reduced};

/// The most patches along a side. Patches this large average a sensor's noise and a carpet's pile away.
const MAX_SIDE: usize = 160;
/// The angle between two samples of a ray, which is about a patch.
const STEP: f64 = 0.35f64.to_radians();
/// The steepest and the shallowest that a ray looks down, in steps.
const STEPS: std::ops::RangeInclusive<u16> = 2..=200;
/// An obstacle counts while it is this many steps below the horizon. At less, a step is over 5% of its distance.
const MIN_DEPRESSION: f64 = 18.0;
/// The least height of an obstacle, in steps. A joint between tiles is thinner.
const MIN_HEIGHT: usize = 4;
/// A dark stripe that has floor this near on both sides is tape, in metres.
const MAX_STRIPE: f64 = 0.045;

/// `None` with no view, or a lens that is not above the floor.
pub fn scan_floor(views: &[FloorView]) -> Option<FloorScan> {
    scan(views, false)
}

/// Likewise, for a floor with much tape on it, which crosses itself and runs side by side. Nothing dark is an obstacle.
pub fn scan_taped_floor(views: &[FloorView]) -> Option<FloorScan> {
    scan(views, true)
}

fn scan(views: &[FloorView], is_taped: bool) -> Option<FloorScan> {
    let lens = views.first()?.camera.translation;
    (lens.z > 0.0).then_some(())?;
    let reduced = Vec::from_iter(views.iter().map(|view| view.reduced(MAX_SIDE)));
    let colours = FloorColour::of_each(reduced.iter().map(|it| &it.picture));
    let ray = |bearing: f64| {
        let off_axis = |&index: &usize| (views[index].bearing() - bearing).abs();
        let index = (0..views.len()).min_by(|a, b| off_axis(a).total_cmp(&off_axis(b)))?;
        let (origin, way) = (lens.truncate(), DVec2::from_angle(bearing));
        Ray { view: &reduced[index], colour: colours[index], origin, way, height: lens.z, is_taped }.follow()
    };
    Some(FloorScan { origin: lens.truncate(), rays: FloorScan::bearings().map(ray).collect() })
}

struct Ray<'a> {
    view: &'a Reduced,
    colour: FloorColour,
    origin: DVec2,
    way: DVec2,
    height: f64,
    is_taped: bool,
}

impl Ray<'_> {
    fn follow(&self) -> Option<FloorRay> {
        let range_at = |steps: f64| self.height / (steps * STEP).tan();
        let ranges = STEPS.rev().map(|steps| range_at(steps.into()));
        let samples = Vec::from_iter(ranges.filter_map(|range| Some((range, self.surface(range, 0.0)?))));
        let (nearest, farthest) = (samples.first()?.0, samples.last()?.0.min(range_at(MIN_DEPRESSION)));
        let is_thing = Vec::from_iter(samples.iter().map(|&(range, surface)| match surface {
            Surface::Floor => false,
            Surface::Dark => !self.is_tape(range, 0.0),
            Surface::Other => !self.is_edge_of_tape(range),
        }));
        let first_run = |of: bool, from: usize| {
            is_thing[from..].windows(MIN_HEIGHT).position(|run| run.iter().all(|&it| it == of)).map(|at| from + at)
        };
        let Some(found) = first_run(true, 0) else {
            return Some(FloorRay { clear: Range::new(nearest, farthest), obstacle: None });
        };
        // The foot of a thin dark leg looks like tape, and only its upper part does not.
        let is_same = |&index: &usize| samples[index].1 == Surface::Dark && samples[found].1 == Surface::Dark;
        let foot = (0..found).rev().take_while(is_same).last().unwrap_or(found);
        let end = samples[foot.saturating_sub(1)].0;
        let height =
            first_run(false, found).map_or(f64::INFINITY, |behind| self.height * (1.0 - end / samples[behind].0));
        Some(FloorRay { clear: Range::new(nearest, end.min(farthest)), obstacle: (end < farthest).then_some(height) })
    }

    /// Whether a spot that is dark is tape.
    fn is_tape(&self, range: f64, aside: f64) -> bool {
        let has_floor_beside = |along: f64, across: f64| {
            [-1.0, 1.0]
                .iter()
                .all(|side| self.surface(range + side * along, aside + side * across) != Some(Surface::Dark))
        };
        self.is_taped || has_floor_beside(MAX_STRIPE, 0.0) || has_floor_beside(0.0, MAX_STRIPE)
    }

    /// A patch that is part tape and part floor has the colour of neither.
    fn is_edge_of_tape(&self, range: f64) -> bool {
        let patch = range.hypot(self.height) * STEP;
        let mut neighbours = [-3.0, -1.5, 1.5, 3.0].into_iter().map(|patches| patches * patch);
        neighbours.any(|aside| self.surface(range, aside) == Some(Surface::Dark) && self.is_tape(range, aside))
    }

    fn surface(&self, range: f64, aside: f64) -> Option<Surface> {
        let pixel = self.view.pixel(self.origin + self.way * range + self.way.perp() * aside)?.round();
        let (picture, bytes) = (&self.view.picture, self.view.picture.pixels().bytes());
        let at = (pixel.y as usize * picture.width() + pixel.x as usize) * bytes;
        Some(self.colour.surface(&picture.data()[at..at + bytes]))
    }
}
