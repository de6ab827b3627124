//! The robot and the world of one episode.

use std::ops::RangeInclusive;

use fastrand::Rng;
use serde_json::json;

use super::{between, one_in};
use crate::rig::Rig;

/// The default world's walls are this far from its middle.
pub const WALLS: f64 = 1.65;
/// Where there is a cliff, the floor ends at this y.
pub const EDGE: f64 = 1.3;
pub const BLIND_METRES: f64 = 0.3;
pub const KEEP_OUT: [RangeInclusive<f64>; 3] = [0.1..=0.25, 0.14..=0.25, 0.0..=0.12];
/// How far the fence and each zone reach in y.
pub const FENCE: RangeInclusive<f64> = -0.11..=0.5;
pub const ZONES: [(&str, RangeInclusive<f64>); 2] = [("left", 0.0..=1.0), ("strip", -0.07..=0.08)];

#[derive(Clone, Copy, Debug)]
pub struct Setting {
    pub sags: bool,
    pub holds_on_stop: bool,
    pub has_cliff: bool,
    pub has_fence: bool,
    /// Markers can be found only in large pictures, which are slow to draw.
    pub sees_blocks: bool,
    call_seconds: u32,
    car: [f64; 3],
    bus_seed: u32,
}

impl Setting {
    pub fn draw(random: &mut Rng) -> Self {
        Self {
            sags: one_in(random, 3),
            holds_on_stop: one_in(random, 4),
            has_cliff: random.bool(),
            sees_blocks: one_in(random, 10),
            call_seconds: if one_in(random, 3) { 3 } else { 50 },
            // Near a corner and facing it, so that the car soon meets something.
            car: [between(random, 0.8, 1.25), between(random, 0.8, 1.1), between(random, -20.0, 110.0)],
            bus_seed: random.u32(..),
            has_fence: one_in(random, 3),
        }
    }

    pub fn rig(&self) -> Rig {
        let [x, y, z] = KEEP_OUT.map(|range| [*range.start(), *range.end()]);
        let mut settings = vec![
            format!("arm.keep_out={}", json!([{"name": "mug", "x": x, "y": y, "z": z}])),
            format!("arm.on_stop={}", if self.holds_on_stop { "hold" } else { "release" }),
            format!("base.blind_m={BLIND_METRES}"),
            format!("tools.max_seconds={}", self.call_seconds),
        ];
        let across = |y: &RangeInclusive<f64>| json!({"x": [-0.5, 0.5], "y": [y.start(), y.end()], "z": [0, 0.6]});
        settings.push(format!("zones.strip={}", across(&ZONES[1].1)));
        settings.extend(self.has_fence.then(|| format!("arm.fence={}", across(&FENCE))));
        for camera in ["head"].into_iter().chain((!self.sees_blocks).then_some("table")) {
            settings.extend([format!("cameras.{camera}.width=32"), format!("cameras.{camera}.height=24")]);
        }
        let [x, y, yaw] = self.car;
        let world = json!({
            "seed": self.bus_seed,
            "arm": {"sags": self.sags},
            "car": {"x_m": x, "y_m": y, "yaw_deg": yaw},
            "cliffs": Vec::from_iter(self.has_cliff.then(|| json!({"x_m": [-2, 2], "y_m": [EDGE, 2]}))),
        });
        Rig::with(&Vec::from_iter(settings.iter().map(String::as_str)), &world.to_string())
    }
}
