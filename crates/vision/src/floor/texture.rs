//! Visual odometry: the floor's pattern from above, and the motion that lays one such pattern over another.

use glam::{DVec2, IVec2, dvec2, ivec2};
use nalgebra::{Matrix4, Vector4};
use reins_model::{FloorScan, Pose2};

use super::view::FloorView;

const MAX_SIDE: usize = 320;
/// The cells ahead of the lens, and to each side of it.
const REACH: i32 = 80;
/// The side of a cell, as a share of the lens's height.
const CELL_SHARE: f64 = 0.09;
/// The coarse search: how many of the plainest spots it uses, its step in heading, and its most steps each way.
const COARSE_SPOTS: usize = 250;
const TURN_STEP: f64 = 1.25f64.to_radians();
const MAX_STEPS: [f64; 3] = [12.0, 12.0, 24.0];
/// The errors in the camera's tilt that the search starts from. A servo's play stretches the far floor a lot.
const TILT_ERRORS_DEG: [f64; 5] = [0.0, 0.8, -0.8, 1.6, -1.6];
/// A match counts with so many cells in common and this correlation, unless another that lies so many cells off has
/// this share of its score, as on planks or equal tiles.
const MIN_OVERLAP: usize = 300;
const MIN_CORRELATION: f64 = 0.6;
const RIVAL: (f64, f64) = (3.5, 0.85);

/// Where the floor is lighter or darker than around it, on a grid that begins under the lens.
pub struct FloorTexture {
    origin: DVec2,
    height: f64,
    cell: f64,
    /// Not a number where no clear floor was seen.
    contrast: Vec<f32>,
}

/// The x, y and yaw of the later pose, and how far the camera looks further down than it is believed to.
type Motion = Vector4<f64>;

/// A cell of the later texture: its place from the lens, and its contrast.
type Spot = (DVec2, f64);

fn cells() -> impl Iterator<Item = IVec2> {
    (0..REACH).flat_map(|x| (-REACH..REACH).map(move |y| ivec2(x, y)))
}

fn at(grid: &[f32], cell: IVec2) -> f32 {
    let is_inside = (0..REACH).contains(&cell.x) && (-REACH..REACH).contains(&cell.y);
    if is_inside { grid[(cell.x * 2 * REACH + cell.y + REACH) as usize] } else { f32::NAN }
}

/// The mean of the cells around one, if nearly all are known.
fn mean_around(grid: &[f32], centre: IVec2, each_way: i32) -> f32 {
    let around = (-each_way..=each_way).flat_map(|x| (-each_way..=each_way).map(move |y| centre + ivec2(x, y)));
    let known = around.map(|cell| at(grid, cell)).filter(|value| value.is_finite());
    let (sum, count) = known.fold((0.0, 0), |(sum, count), value| (sum + value, count + 1));
    if 8 * count >= 7 * (2 * each_way + 1).pow(2) { sum / count as f32 } else { f32::NAN }
}

impl FloorTexture {
    /// `scan` is of the same views, of which there is at least one.
    pub fn new(views: &[FloorView], scan: &FloorScan) -> Self {
        let height = views.first().map_or(1.0, |view| view.camera.translation.z);
        let (origin, cell) = (scan.origin, height * CELL_SHARE);
        let is_floor = Vec::from_iter(cells().map(|it| {
            let beyond = it.as_dvec2() + it.as_dvec2().normalize_or_zero() * 2.0;
            it.length_squared() < REACH * REACH && scan.is_clear_to(origin + beyond * cell)
        }));
        let mut contrast = vec![f32::NAN; is_floor.len()];
        // Each picture by itself, since each has its own exposure.
        for view in views {
            let mut reduced = view.reduced(MAX_SIDE);
            reduced.picture = reduced.picture.grey().into_owned();
            let brightness = |it: IVec2| {
                let mut sum = 0.0;
                for quarter in [dvec2(0.25, 0.25), dvec2(-0.25, 0.25), dvec2(-0.25, -0.25), dvec2(0.25, -0.25)] {
                    let pixel = reduced.pixel(origin + (it.as_dvec2() + quarter) * cell)?;
                    sum += reduced.picture.sample(pixel.x, pixel.y, 0);
                }
                Some((sum as f32 + 40.0).ln())
            };
            let seen = cells().zip(&is_floor).map(|(it, &is_floor)| is_floor.then(|| brightness(it)).flatten());
            let seen = Vec::from_iter(seen.map(|value| value.unwrap_or(f32::NAN)));
            for (it, own) in cells().zip(&mut contrast).filter(|(it, own)| own.is_nan() && at(&seen, *it).is_finite()) {
                *own = mean_around(&seen, it, 1) - mean_around(&seen, it, 3);
            }
        }
        Self { origin, height, cell, contrast }
    }

    /// Where the car stood for `later`, as seen from where it stood for this. It is looked for within `window` of
    /// `guess`. `None` if the floor does not tell.
    pub fn locate(&self, later: &Self, guess: Pose2, window: Pose2) -> Option<Pose2> {
        let known = cells().zip(&later.contrast).filter(|(_, value)| value.is_finite());
        let mut spots = Vec::from_iter(known.map(|(it, &value)| (it.as_dvec2() * later.cell, f64::from(value))));
        let start = Motion::new(guess.x, guess.y, guess.yaw, 0.0);
        let place = self.placing(&start);
        spots.retain(|&(spot, _)| self.sample(place(spot)).is_finite());
        (spots.len() >= MIN_OVERLAP).then_some(())?;
        spots.sort_unstable_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        let stronger = &spots[..spots.len() / 2];
        let plainest = Vec::from_iter(stronger.iter().copied().step_by(stronger.len().div_ceil(COARSE_SPOTS)));
        TILT_ERRORS_DEG.into_iter().find_map(|degrees| {
            let coarse =
                self.search(&plainest, Motion::new(guess.x, guess.y, guess.yaw, degrees.to_radians()), window)?;
            let found = (0..8).try_fold(coarse, |motion, _| self.refined(&spots, motion))?;
            (self.correlation(&spots, &found) > MIN_CORRELATION).then_some(Pose2 {
                x: found.x,
                y: found.y,
                yaw: found.z,
            })
        })
    }

    /// The best motion on a grid around the guess, unless it has a rival.
    fn search(&self, spots: &[Spot], guess: Motion, window: Pose2) -> Option<Motion> {
        let wanted = [window.x / self.cell, window.y / self.cell, window.yaw / TURN_STEP];
        let [xs, ys, turns] = [0, 1, 2].map(|axis| (wanted[axis] + RIVAL.0).min(MAX_STEPS[axis]) as i32);
        let mut scored = Vec::new();
        for turn in -turns..=turns {
            let turned = guess + Motion::z() * f64::from(turn) * TURN_STEP;
            let place = self.placing(&turned);
            let placed =
                Vec::from_iter(spots.iter().map(|&(spot, value)| (place(spot).round().as_ivec2(), value as f32)));
            for shift in (-xs..=xs).flat_map(|x| (-ys..=ys).map(move |y| ivec2(x, y))) {
                let (mut shared, mut own) = (0.0, f32::MIN_POSITIVE);
                for &(cell, value) in &placed {
                    let here = at(&self.contrast, cell + shift);
                    if here.is_finite() {
                        (shared, own) = (shared + here * value, own + here * here);
                    }
                }
                let DVec2 { x, y } = shift.as_dvec2() * self.cell;
                scored.push((f64::from(shared / own.sqrt()), turned + Motion::new(x, y, 0.0, 0.0)));
            }
        }
        let &(score, best) = scored.iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
        let is_elsewhere = |other: &Motion| {
            let (here, there) = (self.placing(&best), self.placing(other));
            let apart = spots.iter().map(|&(spot, _)| here(spot).distance(there(spot)));
            apart.sum::<f64>() > RIVAL.0 * spots.len() as f64
        };
        (!scored.iter().any(|(rival, other)| *rival >= RIVAL.1 * score && is_elsewhere(other))).then_some(best)
    }

    /// One step of Gauss-Newton.
    fn refined(&self, spots: &[Spot], motion: Motion) -> Option<Motion> {
        let nudges = Vector4::new(0.3 * self.cell, 0.3 * self.cell, 0.3 * TURN_STEP, 0.05 * TURN_STEP);
        let place = self.placing(&motion);
        let nudged = [0, 1, 2, 3]
            .map(|part| [1.0, -1.0].map(|by| self.placing(&(motion + Motion::ith(part, by * nudges[part])))));
        let (mut normal, mut pull) = (Matrix4::zeros(), Vector4::zeros());
        for &(spot, value) in spots {
            let slope = |part: usize| (self.sample(nudged[part][0](spot)) - self.sample(nudged[part][1](spot))) / 2.0;
            let (residual, gradient) = (value - self.sample(place(spot)), Vector4::from_fn(|part, _| slope(part)));
            if (residual + gradient.sum()).is_finite() {
                normal += gradient * gradient.transpose();
                pull += gradient * residual;
            }
        }
        // Damped, since a car that has hardly moved shows nothing of its camera's tilt.
        let step = (normal + Matrix4::identity() * normal.trace() * 1e-4).cholesky()?.solve(&pull);
        Some(motion + step.component_mul(&nudges))
    }

    fn correlation(&self, spots: &[Spot], motion: &Motion) -> f64 {
        let place = self.placing(motion);
        let pairs = spots.iter().map(|&(spot, value)| dvec2(value, self.sample(place(spot))));
        let pairs = Vec::from_iter(pairs.filter(|pair| pair.is_finite()));
        let squares: DVec2 = pairs.iter().map(|pair| pair * pair).sum();
        let shared: f64 = pairs.iter().map(|pair| pair.element_product()).sum();
        if pairs.len() >= MIN_OVERLAP { shared / squares.element_product().sqrt() } else { 0.0 }
    }

    /// Takes a spot of the later texture to its cell in this one.
    fn placing(&self, motion: &Motion) -> impl Fn(DVec2) -> DVec2 + use<> {
        let (&Self { origin, height, cell, .. }, turn) = (self, DVec2::from_angle(motion.z));
        let (shift, tilt) = (dvec2(motion.x, motion.y) + turn.rotate(origin) - origin, motion.w);
        let tilted = move |spot: DVec2, by: f64| {
            let range = spot.length().max(cell);
            spot * (1.0 - height * by / range) / (1.0 + range * by / height)
        };
        move |spot| tilted(shift + turn.rotate(tilted(spot, tilt)), -tilt) / cell
    }

    fn sample(&self, place: DVec2) -> f64 {
        let (corner, part) =
            (place.floor().clamp(DVec2::splat(-1e6), DVec2::splat(1e6)).as_ivec2(), place - place.floor());
        let value = |x, y| f64::from(at(&self.contrast, corner + ivec2(x, y)));
        let along = |x| value(x, 0) * (1.0 - part.y) + value(x, 1) * part.y;
        along(0) * (1.0 - part.x) + along(1) * part.x
    }
}
