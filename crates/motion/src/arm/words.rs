//! How the planner's refusals put things.

use reins_model::{Code, Point, Refusal, rounded};

pub fn degrees(radians: f64) -> f64 {
    rounded(radians.to_degrees(), 2)
}

pub fn place(point: Point) -> String {
    format!("({}, {}, {}) m", rounded(point.x, 4), rounded(point.y, 4), rounded(point.z, 4))
}

pub fn sentence(code: Code, when: &str, what: &str, advice: &str) -> Refusal {
    Refusal::new(code, format!("{when}, {what}. {advice}").trim_end())
}
