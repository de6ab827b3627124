//! The sampling planner.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use reins_model::{ArmLimits, Code, Point};

use super::super::builder::PlanBuilder;
use super::super::route::PathMode;
use super::{Planner, SPEED, assert_keeps_its_promise, limits, pointing_down_at, region};

/// A wall between two places, under a shelf. The only way leads round its near end, with the arm drawn in.
fn bench() -> Planner {
    let keep_out = vec![
        region("wall", [0.2, -0.002, 0.0], [0.5, 0.002, 0.3]),
        region("shelf", [-1.0, -1.0, 0.31], [1.0, 1.0, 0.4]),
    ];
    Planner::new(ArmLimits { keep_out, ..limits() })
}

#[test]
fn a_way_that_no_quick_detour_finds_is_found_and_is_always_the_same() {
    let (bench, start, target) = (bench(), pointing_down_at([0.2, -0.12, 0.04], 0.0), Point::new(0.2, 0.12, 0.04));
    let quickly = PlanBuilder::new(&bench, &bench.scene, &start).unwrap().routed_quickly(
        &bench.solve(target, 0.0, 0.0).unwrap(),
        SPEED,
        PathMode::ByTip,
    );
    assert!(quickly.is_err());
    let [first, second] = [(); 2].map(|()| bench.to_pose(&start, target, 0.0, 0.0, SPEED).unwrap());
    assert_keeps_its_promise(&bench, &first);
    assert_eq!(bench.tip_path(&first), bench.tip_path(&second));
}

#[test]
fn a_cancel_ends_the_search_at_once() {
    let (bench, asked) = (bench(), Arc::new(AtomicUsize::new(0)));
    let count = asked.clone();
    let planner = bench.cancelled_by(move || count.fetch_add(1, Ordering::Relaxed) >= 1);
    let plan = planner.to_pose(
        &bench.scene,
        &pointing_down_at([0.2, -0.12, 0.04], 0.0),
        Point::new(0.2, 0.12, 0.04),
        0.0,
        0.0,
        SPEED,
    );
    assert_eq!((plan.unwrap_err().code, asked.load(Ordering::Relaxed)), (Code::Collision, 2));
}
