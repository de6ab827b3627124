//! Moves and resizes an object until its edges lie on the picture's.

use glam::{DVec2, DVec3, Vec3Swizzles, dvec3};
use nalgebra::{Matrix6, Vector6};
use reins_model::{Object, Shape};

use super::canvas::{Rgb, nearest};
use super::colour::Hue;
use super::label::Label;
use super::labels::{Labels, Role};
use super::outline::{Edge, Probe, probes};

/// How far each round looks for an edge, in pixels.
const ROUNDS: [usize; 4] = [7, 4, 3, 2];
/// The pixels between probes.
const SPACING: f64 = 4.0;
/// How far from an edge the colours are clear of its blur, in pixels.
const CLEAR: f64 = 2.0;
/// The least change of colour that is an edge, and the change that is half convincing, in grey levels.
const CONTRAST: (f32, f32) = (12.0, 15.0);
/// A smaller change than this may be a white top's edge on paper. The print's edges are far stronger.
const FAINT: f32 = 45.0;
/// An edge that is this many pixels from its place gives half support.
const NEAR: f64 = 1.1;
/// How much a missing edge counts where none need show, as between a white top and white paper.
const EXCUSED: f64 = 0.3;
/// The range of a thing's sides and height, in metres.
const SIZES: (DVec3, DVec3) = (dvec3(0.004, 0.004, 0.0005), DVec3::splat(0.3));

/// How far an object may be from a first guess: in its place and its size, in metres, and in its yaw.
#[derive(Clone, Copy, Debug)]
pub struct Slack {
    pub place: f64,
    pub size: f64,
    pub yaw: f64,
}

/// How well an object's edges show.
#[derive(Clone, Copy, Debug, Default)]
pub struct Support {
    /// The share of those in view that are in the picture where they should be.
    pub share: f64,
    /// The share of all of them that are in view.
    pub in_view: f64,
    /// The share of its outline that lies along the arm, or behind it.
    pub masked: f64,
    /// The share of its foot that shows.
    pub foot: f64,
    /// The share of the far edge of its top that shows.
    pub top: f64,
    /// The share of a cup's inner edges that show.
    pub lining: f64,
    /// The share of its outline beyond which its own colour goes on. It is then only part of a thing.
    pub spill: f64,
    /// The standard deviations of its height and its place, if each edge is good to a pixel.
    pub height_deviation: f64,
    pub place_deviation: f64,
}

/// The object near `start` whose edges fit best. It keeps its shape, and the height of its bottom.
pub fn refine(labels: &Labels, start: &Object, hue: Hue, slack: Slack) -> (Object, Support) {
    let Slack { place, size, yaw } = slack;
    let stiffness = Vector6::new(place, place, size, size, size, yaw).map(|slack| slack.powi(-2));
    let (mut object, mut moved, mut support) = (start.clone(), Vector6::zeros(), Support::default());
    for reach in ROUNDS {
        let probes = probes(labels.canvas, &object, SPACING);
        let found: Vec<_> = probes.iter().map(|probe| search(labels, probe, hue, reach)).collect();
        let row = |(probe, found): (&Probe, &Option<Found>)| Some((slopes(labels, &object, probe), (*found)?));
        let rows: Vec<_> = probes.iter().zip(&found).filter_map(row).collect();
        let (mut step, mut normal) = (Vector6::zeros(), Matrix6::identity());
        for scale in [reach as f64, reach as f64 / 2.5] {
            let mut pull = -stiffness.component_mul(&moved);
            normal = Matrix6::from_diagonal(&stiffness);
            for (slopes, found) in &rows {
                let weight = found.weight / (1.0 + ((found.offset - slopes.dot(&step)) / scale).powi(2)).powi(2);
                normal += slopes * weight * slopes.transpose();
                pull += slopes * weight * found.offset;
            }
            step = normal.cholesky().map_or(step, |normal| normal.solve(&pull));
        }
        if reach == ROUNDS[ROUNDS.len() - 1] {
            let height = if object.shape == Shape::Ball { 2 } else { 4 };
            let variance = normal.cholesky().map_or(stiffness.map(f64::recip), |normal| normal.inverse().diagonal());
            let (height_deviation, place_deviation) = (variance[height].sqrt(), (variance[0] + variance[1]).sqrt());
            support = Support { height_deviation, place_deviation, ..tally(labels, &object, hue, &probes, &found) };
        }
        moved += step;
        object = changed(start, &moved);
    }
    (object, support)
}

/// A quick and rough measure of how well an object's edges show, from 0 to 1.
pub fn glance(labels: &Labels, object: &Object, hue: Hue) -> f64 {
    let probes = probes(labels.canvas, object, 3.0 * SPACING);
    let score = |probe: &Probe| {
        let [inner, outer] = [-CLEAR, CLEAR].map(|offset| nearest(probe.pixel + probe.normal * offset));
        let change = labels.canvas.colour(inner).distance(labels.canvas.colour(outer));
        if change < CONTRAST.0 { 0.0 } else { strength(change) * fitness(labels, probe, 0.0, hue, change) }
    };
    probes.iter().map(score).sum::<f64>() / probes.len() as f64
}

/// An edge in the picture, along a probe's normal.
#[derive(Clone, Copy)]
struct Found {
    offset: f64,
    fitness: f64,
    weight: f64,
}

fn search(labels: &Labels, probe: &Probe, hue: Hue, reach: usize) -> Option<Found> {
    let mut colours = [Rgb::ZERO; 2 * ROUNDS[0] + 7];
    let offset_of = |index: usize| index as f64 - (reach + 3) as f64;
    for (index, colour) in colours.iter_mut().enumerate().take(2 * reach + 7) {
        *colour = labels.canvas.between(probe.pixel + probe.normal * offset_of(index));
        if matches!(probe.edge, Edge::Dome | Edge::Underside) {
            // A ball darkens steeply towards its limb, so the change of hue marks its edge better.
            *colour = hue.stretched(*colour, 0.5, 3.0);
        }
    }
    let change = |index: usize| colours[index + 1].distance(colours[index - 1]);
    let peak = |index: usize| {
        let here = Some(change(index)).filter(|&here| here > CONTRAST.0)?;
        let (before, after) = Some((change(index - 1), change(index + 1))).filter(|it| here > it.0 && here >= it.1)?;
        // The shading of a round thing changes too, but not in a step.
        let step = Some(here - change(index - 2).min(change(index + 2))).filter(|&step| step > CONTRAST.0 / 1.5)?;
        let offset = offset_of(index) + f64::from((after - before) / (2.0 * (2.0 * here - before - after)));
        let fitness = fitness(labels, probe, offset, hue, here);
        (fitness > 0.0).then(|| Found { offset, fitness, weight: fitness * strength(step) })
    };
    // Going down a side, the first edge is its foot, and the next is the end of its shadow.
    let mut is_past_foot = false;
    let appraise = |found: Found| {
        let appeal =
            found.weight / (1.0 + (found.offset / reach as f64).powi(2)) * if is_past_foot { 0.3 } else { 1.0 };
        is_past_foot |= probe.edge == Edge::Foot
            && found.offset > (CLEAR - probe.rise).max(-probe.rise / 2.0)
            && found.weight > 0.3;
        (appeal, found)
    };
    (3..2 * reach + 4).filter_map(peak).map(appraise).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, found)| found)
}

fn strength(change: f32) -> f64 {
    (change / (change + CONTRAST.1)).into()
}

/// What lies on the inner and the outer side of a place along a probe's normal.
fn sides(labels: &Labels, probe: &Probe, offset: f64, hue: Hue) -> [Role; 2] {
    [-CLEAR, CLEAR].map(|side| labels.role(nearest(probe.pixel + probe.normal * (offset + side)), hue))
}

/// How well the two sides of an edge in the picture suit a probe's kind of edge, from 0 to 1.
fn fitness(labels: &Labels, probe: &Probe, offset: f64, hue: Hue, change: f32) -> f64 {
    use Role::*;
    let label = |beyond: f64| labels.at(nearest(probe.pixel + probe.normal * (offset + beyond)));
    if label(0.0) >= Label::Marker {
        return 0.0;
    }
    let edge = if probe.edge == Edge::Lining { Edge::Crease } else { probe.edge };
    match (edge, sides(labels, probe, offset, hue)) {
        (_, [Unseen, _] | [_, Unseen]) => 0.0,
        (Edge::Crease, [Own, Own | Doubtful | Blending] | [Doubtful | Blending, Own]) => 1.0,
        (Edge::Crease, [Own, Other] | [Other, Own]) => 0.7,
        (Edge::Crease, [Doubtful, Blending | Doubtful] | [Blending, Doubtful]) => 0.8,
        (Edge::Crease, [Own, _] | [_, Own]) => 0.5,
        (Edge::Crease, _) => 0.0,
        (Edge::Underside, [_, Own | Doubtful]) => 0.0,
        (Edge::Underside, [_, Ground]) if label(CLEAR) != Label::Ground => 0.0,
        // This may be only where the other thing begins to hide it.
        (Edge::Top, [Own, Other]) => 0.7,
        (_, [Own, Own]) => 0.6,
        (_, [Own, _]) => 1.0,
        (_, [Doubtful, Own]) => 0.4,
        (_, [Doubtful, _]) => 0.8,
        (Edge::Top, [Blending, Blending]) if change < FAINT => 0.7,
        _ => 0.0,
    }
}

fn tally(labels: &Labels, object: &Object, hue: Hue, probes: &[Probe], found: &[Option<Found>]) -> Support {
    let is_raised = object.bottom() > labels.canvas.table_z + Object::WALL;
    let credit =
        |found: &Option<Found>| found.map_or(0.0, |found| found.fitness / (1.0 + (found.offset / NEAR).powi(4)));
    let (mut shown, mut expected, mut in_view) = (0.0, 0.0, 0.0);
    for (probe, credit) in probes.iter().zip(found.iter().map(credit)) {
        let label = |beyond: f64| labels.at(nearest(probe.pixel + probe.normal * beyond));
        let duty = match (probe.edge, sides(labels, probe, 0.0, hue)) {
            (_, [Role::Unseen, _] | [_, Role::Unseen] | [Role::Other, _]) | (Edge::Crease, [_, Role::Other]) => 0.0,
            (Edge::Top, [Role::Blending, Role::Blending]) => EXCUSED / 2.0,
            (Edge::Dome, [Role::Blending, Role::Blending]) => EXCUSED * 2.0,
            (Edge::Lining, _) => EXCUSED,
            (Edge::Foot, [Role::Own, Role::Own]) if is_raised => EXCUSED,
            (Edge::Underside, _) if label(CLEAR) != Label::Ground => EXCUSED,
            _ if label(0.0) == Label::Marker => EXCUSED,
            _ => 1.0,
        };
        shown += credit;
        expected += credit + (1.0 - credit) * duty;
        in_view += if duty > 0.0 { 1.0 } else { credit };
    }
    let share_of = |kinds: &[Edge]| {
        let chosen = probes.iter().zip(found).filter(|(probe, _)| kinds.contains(&probe.edge));
        chosen.clone().map(|(_, found)| credit(found)).sum::<f64>() / chosen.count().max(1) as f64
    };
    let outline =
        probes.iter().filter(|probe| !matches!(probe.edge, Edge::Crease | Edge::Lining | Edge::Foot | Edge::Underside));
    let spills = |probe: &&Probe| [0.0, CLEAR].iter().all(|&beyond| sides(labels, probe, beyond, hue)[1] == Role::Own);
    let is_masked = |probe: &&Probe| labels.at(nearest(probe.pixel + probe.normal * 2.0 * CLEAR)) == Label::Arm;
    let around = outline.clone().count().max(1) as f64;
    Support {
        masked: outline.clone().filter(is_masked).count() as f64 / around,
        spill: outline.filter(spills).count() as f64 / around,
        // A few edges fit anything, so every object is charged two missing ones.
        share: shown / (expected + 2.0),
        in_view: in_view / probes.len() as f64,
        foot: share_of(&[Edge::Foot, Edge::Underside]),
        top: share_of(&[Edge::Top]),
        lining: share_of(&[Edge::Lining]),
        ..Support::default()
    }
}

/// How far a probe moves along its normal with each of x, y, the two sides, the height and the yaw.
fn slopes(labels: &Labels, object: &Object, probe: &Probe) -> Vector6<f64> {
    let (per_metre, arm) = (labels.canvas.sensitivity(probe.point, probe.normal), probe.point - object.centre);
    let to_own = DVec2::from_angle(-object.yaw);
    let sides = to_own.rotate(per_metre.xy()) * to_own.rotate(arm.xy()) / object.size.xy();
    let (height, yaw) = (per_metre.z * (arm.z / object.size.z + 0.5), per_metre.xy().dot(arm.xy().perp()));
    let DVec3 { x, y, .. } = per_metre;
    match object.shape {
        Shape::Box => Vector6::new(x, y, sides.x, sides.y, height, yaw),
        Shape::Ball => Vector6::new(x, y, sides.x + sides.y + height, 0.0, 0.0, 0.0),
        Shape::Cylinder | Shape::Cup => Vector6::new(x, y, sides.x + sides.y, 0.0, height, 0.0),
    }
}

fn changed(start: &Object, by: &Vector6<f64>) -> Object {
    let size = (start.size + dvec3(by[2], by[3], by[4])).clamp(SIZES.0, SIZES.1);
    let size = match start.shape {
        Shape::Box => size,
        Shape::Ball => size.xxx(),
        Shape::Cylinder | Shape::Cup => size.xxz(),
    };
    let centre = start.centre + dvec3(by[0], by[1], (size.z - start.size.z) / 2.0);
    Object { centre, size, yaw: start.yaw + by[5], ..start.clone() }
}
