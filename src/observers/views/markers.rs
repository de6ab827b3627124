//! The arm's workspace, its keep-out boxes, its fence and its latest path, and the car's latest route, for rviz.

use std::sync::Arc;

use glam::DVec3;

use super::car_body::ODOM_FRAME;
use super::marker::{CUBE, DELETE, LINE_LIST, LINE_STRIP, SPHERE, label, line, numbered, shape};
use super::{Layout, Out, View};
use crate::bag::messages::{Color, Marker, MarkerArray};
use crate::bag::{Channel, Outlet};
use crate::model::{ArmLimits, Region, State};
use crate::robot::{PathPreview, Robot, Route};

const MARKERS: Outlet<MarkerArray> = Outlet::latched("markers");

const BLUE: Color = Color { r: 0.3, g: 0.6, b: 1.0, a: 1.0 };
const GREEN: Color = Color { r: 0.1, g: 0.8, b: 0.2, a: 1.0 };
const ORANGE: Color = Color { r: 1.0, g: 0.6, b: 0.1, a: 1.0 };
const RED: Color = Color { r: 1.0, g: 0.1, b: 0.1, a: 1.0 };

pub struct Markers {
    arm_frame: Option<String>,
    shown: Option<Arc<PathPreview>>,
    route: Option<Arc<Route>>,
}

impl Markers {
    /// The view, or `None` when reins describes neither an arm of known shape nor a car.
    pub fn new(layout: &Layout) -> Option<Self> {
        let arm_frame = layout.arm_frame.clone();
        (arm_frame.is_some() || layout.car.is_some()).then_some(Self { arm_frame, shown: None, route: None })
    }
}

impl View for Markers {
    fn channels(&self) -> Vec<Channel> {
        vec![MARKERS.channel()]
    }

    fn begin(&mut self, robot: &Robot, out: &mut Out) {
        (self.shown, self.route) = (robot.path_preview(), robot.navigator().route());
        let arm = self.arm_frame.as_deref().zip(robot.limits().arm.as_ref());
        out.send(&MARKERS, |_| all(arm, self.shown.as_deref(), self.route.as_deref()));
    }

    fn look(&mut self, robot: &Robot, _: &State, out: &mut Out) {
        if robot.path_preview().as_ref().map(Arc::as_ptr) != self.shown.as_ref().map(Arc::as_ptr)
            || robot.navigator().route().as_ref().map(Arc::as_ptr) != self.route.as_ref().map(Arc::as_ptr)
        {
            self.begin(robot, out);
        }
    }
}

/// Everything in one message, so that the latched one is all that a late joiner needs.
fn all(arm: Option<(&str, &ArmLimits)>, path_preview: Option<&PathPreview>, route: Option<&Route>) -> MarkerArray {
    let of_arm = arm.into_iter().flat_map(|(frame, limits)| {
        [
            (frame, "workspace", workspace(&limits.workspace)),
            (frame, "keep_out", limits.keep_out.iter().flat_map(keep_out).collect()),
            (
                frame,
                "fence",
                limits.fence.iter().map(|it| line(LINE_LIST, it.edges().flatten(), 0.002, ORANGE)).collect(),
            ),
            (frame, "path", path_preview.map(path).unwrap_or_default()),
        ]
    });
    let named = of_arm.chain(route.map(|route| (ODOM_FRAME, "route", way(route))));
    MarkerArray { markers: named.flat_map(|(frame, ns, markers)| numbered(frame, ns, markers)).collect() }
}

/// The workspace's edges, and a sheet at half height: rviz can only click on a surface.
fn workspace(region @ &Region { min, max, .. }: &Region) -> Vec<Marker> {
    let sheet = shape(CUBE, min.midpoint(max), (max - min).with_z(0.0005), Color { a: 0.2, ..BLUE });
    vec![line(LINE_LIST, region.edges().flatten(), 0.001, BLUE), sheet]
}

fn keep_out(Region { name, min, max }: &Region) -> [Marker; 2] {
    let centre = min.midpoint(*max);
    [shape(CUBE, centre, max - min, Color { a: 0.4, ..ORANGE }), label(centre.with_z(max.z), name, ORANGE)]
}

fn path(PathPreview { points, refusal, .. }: &PathPreview) -> Vec<Marker> {
    let (color, end) = (if refusal.is_some() { RED } else { GREEN }, points.last().copied().unwrap_or_default());
    let verdict = match refusal {
        Some(refusal) => label(end, &refusal.code.to_string(), color),
        None => Marker { action: DELETE, ..label(end, "", color) },
    };
    vec![line(LINE_STRIP, points.iter().copied(), 0.002, color), shape(SPHERE, end, DVec3::splat(0.01), color), verdict]
}

fn way(Route { place, in_odometry, .. }: &Route) -> Vec<Marker> {
    let points = in_odometry.iter().map(|point| point.extend(0.0));
    let end = points.clone().next_back().unwrap_or_default();
    vec![line(LINE_STRIP, points, 0.01, GREEN), Marker { scale: (DVec3::Z * 0.05).into(), ..label(end, place, GREEN) }]
}
