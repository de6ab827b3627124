//! The arm on its table, with what binds it and what it knows of.

use glam::{DAffine3, dvec3};

use super::drawing::{Ink, Stroke, View, belief, grid, outline, solids, stroke, thing};
use crate::model::{ArmLimits, ArmState, Point, Region, State, rounded};
use crate::observers::views::{Description, arm_body, objects};
use crate::robot::{PathPreview, Robot};
use crate::sim::Simulator;

/// As much of a fence is drawn. The arm reaches no further.
const DRAWN: [Point; 2] = [dvec3(-0.45, -0.45, f64::NEG_INFINITY), dvec3(0.5, 0.45, 0.5)];
/// Likewise of a half of the table, which has no ends of its own.
const HALF: [Point; 2] = [dvec3(-0.05, -0.28, 0.0), dvec3(0.35, 0.28, 0.0)];

pub fn view(robot: &Robot, state: &State, body: Option<&Description>, simulator: Option<&Simulator>) -> Option<View> {
    let (limits, arm) = robot.limits().arm.as_ref().zip(state.arm.as_ref())?;
    let age = arm.fault.as_ref().map(|_| (robot.clock().now() - arm.measured_at).as_secs());
    let age = age.map(|seconds| format!("Last reading, {seconds} s old: ")).unwrap_or_default();
    let path_frame = DAffine3::IDENTITY.to_cols_array();
    let mut view =
        View { name: "arm", eye_deg: [-55.0, 24.0], is_old: arm.fault.is_some(), path_frame, ..View::default() };
    let (Some(body), Some(tip)) = (body, arm.tip) else {
        let joints = limits.joints.iter().zip(arm.joints.iter());
        let angles = Vec::from_iter(joints.map(|(joint, angle)| format!("{} {:.0}°", joint.name, angle.to_degrees())));
        return Some(View { caption: format!("This arm's shape is unknown. {age}{}", angles.join(", ")), ..view });
    };
    view.beneath = grid(dvec3(0.13 * scale(limits), 0.0, limits.table_z), 0.05 * scale(limits), 6);
    // A workspace that is all that the arm reaches would only shrink the picture.
    let is_narrow = (limits.workspace.max - limits.workspace.min).x < 1.9 * limits.model.reach().1;
    view.beneath.extend(outline(&limits.workspace, Ink::Guide).filter(|_| is_narrow));
    view.above.extend(limits.keep_out.iter().flat_map(|region| named_box(region, Ink::Wait)));
    let zone = state.safety.scope.as_ref().and_then(|scope| limits.zone_of(scope));
    view.above.extend(limits.fence.iter().flat_map(|fence| named_box(&drawn(fence, limits), Ink::Fence)));
    view.above.extend(zone.into_iter().flat_map(|zone| named_box(&drawn(zone, limits), Ink::Go)));
    view.solids = body.placed(&arm_body::angles(arm)).flat_map(solids).collect();
    view.solids
        .extend(simulator.into_iter().flat_map(Simulator::painted_objects).map(|it| thing(DAffine3::IDENTITY, it)));
    view.above.extend(objects::placed(robot, state).iter().flat_map(belief));
    view.path.extend(robot.path_preview().as_deref().map(|PathPreview { points, refusal }| match refusal {
        Some(refusal) => stroke(points.iter().copied(), Ink::Bad, 3.0).labelled(refusal.code),
        None => stroke(points.iter().copied(), Ink::Go, 3.0),
    }));
    Some(View { caption: age + &caption(arm, tip), focus: tip, ..view })
}

fn caption(arm: &ArmState, tip: Point) -> String {
    let [x, y, z] = tip.to_array().map(|metres| rounded(metres, 3));
    let grip = if arm.holding { "holding something".to_owned() } else { format!("{:.0}% open", arm.opening * 100.0) };
    format!("Tip at {x}, {y}, {z} m · gripper {grip} · torque {}", if arm.torque { "on" } else { "off" })
}

/// How many times as large as an SO-101 the arm is drawn.
fn scale(limits: &ArmLimits) -> f64 {
    if limits.model.is_planar() { 1.0 } else { (limits.model.reach().1 / DRAWN[1].x).ceil() }
}

fn drawn(fence: &Region, limits: &ArmLimits) -> Region {
    let [whole, half] = [DRAWN, HALF].map(|corners| corners.map(|corner| corner * scale(limits)));
    let [least, most] = if fence.min.is_finite() { whole } else { half.map(|corner| corner.with_z(limits.table_z)) };
    let least = least.with_z(limits.table_z);
    Region { name: fence.name.clone(), min: fence.min.max(least).min(most), max: fence.max.max(least).min(most) }
}

fn named_box(region: &Region, ink: Ink) -> Vec<Stroke> {
    outline(region, ink).chain([stroke([region.max], ink, 1.0).labelled(&region.name)]).collect()
}
