//! The arm's geometry, called in this process.

use std::hint::black_box;

use anyhow::{Context, Result};
use reins::arm::{Configuration, Planner, PlanningScene};
use reins::config::Config;
use reins::model::{Object, Point, Range, Shape, TipPose};

use crate::Options;
use crate::table::{Row, Samples};

pub fn measure(options: &Options) -> Result<Vec<Row>> {
    let planner = Planner::new(Config::default().arm.limits());
    let scene: std::sync::Arc<_> = PlanningScene::new(planner.limits()).into();
    let (limits, mut random) = (planner.limits(), fastrand::Rng::with_seed(1));
    let mut within = |range: Range| range.min + random.f64() * (range.max - range.min);
    let solve = |target: Point| planner.solve(&limits.home, TipPose::new(black_box(target), 0.0, 0.0)).ok();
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
    let in_clutter = in_clutter(options, &planner, &targets)?;
    Ok(vec![
        Row::new("inverse kinematics", format!("{:.2} µs", solving.median()), "≤ 2 µs", solving.median() <= 2.0),
        Row::new(
            "planning and checking a whole move",
            planning.to_string(),
            "p99 ≤ 1 ms",
            planning.percentile(99) <= 1.0,
        ),
        Row::new(
            "the same among eight objects",
            in_clutter.to_string(),
            "p99 ≤ 50 ms",
            in_clutter.percentile(99) <= 50.0,
        ),
    ])
}

/// Moves between free poses, among posts and cups of up to 15 cm. A move that is refused counts with its time too.
fn in_clutter(options: &Options, planner: &Planner, targets: &[Point]) -> Result<Samples> {
    let (limits, mut random) = (planner.limits(), fastrand::Rng::with_seed(2));
    let mut cases = Vec::new();
    while cases.len() < options.rounds(2000) {
        let object = |index: usize| {
            let (width, height) = (0.02 + 0.04 * random.f64(), 0.02 + 0.13 * random.f64());
            let centre = Point::new(0.12 + 0.2 * random.f64(), 0.4 * random.f64() - 0.2, height / 2.0);
            let (shape, size) =
                ([Shape::Box, Shape::Cylinder, Shape::Cup][index % 3], Point::new(width, width, height));
            Object { name: format!("object-{index}"), shape, centre, size, yaw: random.f64(), ..Object::default() }
        };
        let mut scene = PlanningScene::new(limits);
        scene.set_objects((0..8).map(object).collect());
        let poses = targets
            .iter()
            .filter_map(|&target| Some((target, planner.solve(&limits.home, TipPose::new(target, 0.0, 0.0)).ok()?)));
        let free = Vec::from_iter(poses.filter(|(_, joints)| scene.is_clear(joints, 0.2, 0.001)).take(11));
        let scene = std::sync::Arc::new(scene);
        cases.extend(free.windows(2).map(|pair| (scene.clone(), pair[0].1, pair[1].0)));
    }
    let mut cases = cases.iter().cycle();
    Samples::timing(options.rounds(2000), || {
        let (scene, joints, target) = cases.next().context("there is no case")?;
        let start = Configuration { joints: *joints, opening: 0.2, holding: false };
        _ = black_box(planner.to_pose(scene, &start, *target, 0.0, 0.0, limits.default_speed));
        Ok(())
    })
}
