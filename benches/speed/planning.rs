//! The arm's geometry, called in this process.

use std::hint::black_box;

use anyhow::{Context, Result};
use reins::arm::{Configuration, Planner, PlanningScene};
use reins::config::Config;
use reins::model::{Point, Range};

use crate::Options;
use crate::table::{Row, Samples};

pub fn measure(options: &Options) -> Result<Vec<Row>> {
    let planner = Planner::new(Config::default().arm.limits());
    let scene: std::sync::Arc<_> = PlanningScene::new(planner.limits()).into();
    let (limits, mut random) = (planner.limits(), fastrand::Rng::with_seed(1));
    let mut within = |range: Range| range.min + random.f64() * (range.max - range.min);
    let solve = |target: Point| planner.solve(black_box(target), 0.0, 0.0).ok();
    let anywhere = std::iter::repeat_with(|| Point::from(limits.workspace.ranges().map(&mut within)));
    let valid = |&target: &Point| solve(target).is_some_and(|joints| planner.check_pose(&scene, &joints, 0.5).is_ok());
    let targets: Vec<Point> = anywhere.filter(valid).take(1000).collect();

    // A batch's milliseconds are each solution's microseconds.
    let solving = Samples::timing(options.rounds(200), || {
        targets.iter().for_each(|&target| _ = black_box(solve(target)));
        Ok(())
    })?;
    let mut start = Configuration { joints: limits.home, opening: 0.5, holding: false };
    let mut tour = targets.iter().cycle();
    let planning = Samples::timing(options.rounds(2000), || {
        let target = *tour.next().context("there is no target")?;
        let plan = planner.to_pose(&scene, &start, target, 0.0, 0.0, limits.default_speed);
        start = plan.map_err(|refusal| anyhow::anyhow!("{refusal}"))?.end();
        Ok(())
    })?;
    Ok(vec![
        Row::new("inverse kinematics", format!("{:.2} µs", solving.median()), "≤ 2 µs", solving.median() <= 2.0),
        Row::new(
            "planning and checking a whole move",
            planning.to_string(),
            "p99 ≤ 1 ms",
            planning.percentile(99) <= 1.0,
        ),
    ])
}
