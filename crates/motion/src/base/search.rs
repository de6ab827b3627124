//! Finds a path that the car can drive and that the gate will let it drive (hybrid A*).

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};
use std::f64::consts::TAU;
use std::task::Poll;

use reins_model::Pose2;

use super::context::BLIND_RESERVE;
use super::cost_map::CostMap;
use super::path::length;
use super::{Curve, Path, PlanningContext};

const HEADINGS: f64 = 36.0;
/// What a metre costs where a box would go unheard: in reverse, and at 45 degrees to the walls. Things
/// tend to stand square to a room, and give no echo when they are met at a slant.
const REVERSE_COST: f64 = 5.0;
const DIAGONAL_COST: f64 = 3.0;
/// And in reverse over floor that a camera could have looked at, and has not.
const UNSEEN_COST: f64 = 15.0;
/// The weight of the cost to go. Above 1, the search is quicker and the path a little longer.
const HEURISTIC_WEIGHT: f64 = 1.5;
const MAX_EXPANDED: usize = 30_000;
/// How many more poses are tried for a better path once there is one.
const EXTRA_EXPANDED: usize = 400;

#[derive(Clone, Copy)]
struct Node {
    pose: Pose2,
    cost: f64,
    blind_left: f64,
    /// Whether the gate would not let the car go forward from here.
    faces_wall: bool,
    parent: Option<usize>,
    last: Curve,
}

pub struct Search<'a> {
    context: PlanningContext<'a>,
    goal: Pose2,
    min_clearance: f64,
    cost_map: CostMap,
    nodes: Vec<Node>,
    open: BinaryHeap<(Reverse<u64>, usize)>,
    closed: HashSet<[i32; 5]>,
    give_up_at: usize,
    /// The cost of the best path so far, the node where it leaves the search, and its way from there.
    best: Option<(f64, usize, [Curve; 3])>,
}

impl<'a> Search<'a> {
    /// A search for an [`Approach`](super::Approach)'s staging pose. A car that starts too near a wall may go no
    /// nearer to any.
    pub fn new(context: PlanningContext<'a>, start: Pose2, goal: Pose2) -> Self {
        let PlanningContext { room, obstacles, body, blind_left, .. } = context;
        let clearance = context.clearance(start);
        let min_clearance = context.margin().min(clearance) - 0.005;
        let cost_factor =
            |distance: f64| (distance > body.width / 2.0).then(|| context.cost_factor(distance - body.radius));
        let border = if room.has_outline() { body.width } else { 3.0 * context.radius() + 4.0 * body.width };
        let cost_map =
            CostMap::new((room, obstacles), [start.position(), goal.position()], body.width / 2.0, border, cost_factor);
        let (faces_wall, last) = (context.faces_wall(start, clearance), Curve { distance: 0.0, curvature: 0.0 });
        let nodes = vec![Node { pose: start, cost: 0.0, blind_left, faces_wall, parent: None, last }];
        let open = cost_map.cost(start.position()).map(|_| (Reverse(0), 0)).into_iter().collect();
        let (closed, give_up_at) = (HashSet::new(), MAX_EXPANDED / if context.minds_echoes { 4 } else { 1 });
        Self { context, goal, min_clearance, cost_map, nodes, open, closed, give_up_at, best: None }
    }

    /// Works for a moment. The answer is `None` if there is no path.
    pub fn advance(&mut self) -> Poll<Option<Path>> {
        for _ in 0..64 {
            let least = self.best.map_or(f64::INFINITY, |(cost, ..)| cost);
            match self.open.pop() {
                Some((Reverse(bits), index)) if f64::from_bits(bits) < least && self.closed.len() < self.give_up_at => {
                    self.expand(index);
                }
                _ => return Poll::Ready(self.path()),
            }
        }
        Poll::Pending
    }

    /// The length of one step, which turns the car by two headings at the most.
    fn stride(&self) -> f64 {
        self.context.radius() * 2.0 * TAU / HEADINGS
    }

    fn expand(&mut self, index: usize) {
        let (node, radius) = (self.nodes[index], self.context.radius());
        if !self.closed.insert(self.cell(&node)) {
            return;
        }
        if self.closed.len() % 8 == 1 || node.pose.position().distance(self.goal.position()) < 4.0 * radius {
            self.try_direct_path(index);
        }
        for (gear, locks) in [(1.0, &[0.0, 0.5, -0.5, 1.0, -1.0][..]), (-1.0, &[0.0, 1.0, -1.0])] {
            for lock in locks {
                let curve = Curve { distance: gear * self.stride(), curvature: lock / radius };
                let Some(next) = self.drive(node, curve).filter(|next| !self.closed.contains(&self.cell(next))) else {
                    continue;
                };
                if let Some(to_go) = self.cost_map.cost(next.pose.position()) {
                    // The bits of a positive float sort as the float does.
                    self.open.push((Reverse((next.cost + HEURISTIC_WEIGHT * to_go).to_bits()), self.nodes.len()));
                    self.nodes.push(Node { parent: Some(index), ..next });
                }
            }
        }
    }

    /// Tries to go straight for the goal, which steps of one length would never hit.
    fn try_direct_path(&mut self, index: usize) {
        let node = self.nodes[index];
        for (gear, cost_factor) in [(1.0, 1.0), (-1.0, REVERSE_COST)] {
            let least = self.best.map_or(f64::INFINITY, |(cost, ..)| cost);
            let curves = Curve::joining(node.pose, self.goal, self.context.radius(), gear);
            let Some(curves) = curves.filter(|curves| node.cost + cost_factor * length(curves) < least) else {
                continue;
            };
            let end = curves.iter().try_fold(node, |node, &curve| self.drive(node, curve));
            if let Some(end) = end.filter(|end| end.cost < least) {
                self.best = Some((end.cost, index, curves));
                self.give_up_at = self.give_up_at.min(self.closed.len() + EXTRA_EXPANDED);
            }
        }
    }

    /// Where a curve leads and at what cost, unless it may not be driven.
    fn drive(&self, mut node: Node, curve: Curve) -> Option<Node> {
        let (context @ PlanningContext { room, body, limits, .. }, forward) = (self.context, curve.distance > 0.0);
        if curve.distance.abs() < 1e-6 {
            return Some(node);
        }
        let changes_gear = curve.distance * node.last.distance < 0.0;
        let swerve = (curve.curvature - node.last.curvature).abs() * context.radius();
        node.cost += self.stride() * if changes_gear { 4.0 } else { 0.25 * swerve };
        let pieces = (curve.distance.abs() / body.radius).ceil();
        let (piece, metres) = (Curve { distance: curve.distance / pieces, ..curve }, curve.distance.abs() / pieces);
        for _ in 0..pieces as u32 {
            let (pose, faced_wall) = (piece.end(node.pose), node.faces_wall);
            let clearance = context.clearance(pose);
            node.faces_wall = context.faces_wall(pose, clearance);
            if clearance < self.min_clearance || (forward && (faced_wall || node.faces_wall)) {
                return None;
            }
            let heard = forward && (!context.minds_echoes || context.echoes(pose));
            let blind = if heard { -metres } else { metres * BLIND_RESERVE };
            let cost_factor = match forward {
                true if !heard && !room.has_outline() => DIAGONAL_COST,
                true => 1.0 + (DIAGONAL_COST - 1.0) * room.skew(pose),
                false if context.backs_into_the_unseen(pose) => UNSEEN_COST,
                false => REVERSE_COST,
            };
            node.blind_left = Some(node.blind_left - blind).filter(|&left| left >= 0.0)?.min(limits.blind_distance);
            (node.pose, node.cost) = (pose, node.cost + metres * cost_factor * context.cost_factor(clearance));
        }
        Some(Node { last: curve, ..node })
    }

    /// The grid cell of a node. Nodes in one cell are as good as the same.
    fn cell(&self, Node { pose, last, blind_left, .. }: &Node) -> [i32; 5] {
        let (side, heading) = (self.stride() * 0.7, (pose.yaw / TAU * HEADINGS).round().rem_euclid(HEADINGS));
        let nearly_blind = *blind_left < self.context.limits.blind_distance / 2.0;
        let [x, y, heading] = [pose.x / side, pose.y / side, heading].map(|value| value.floor() as i32);
        [x, y, heading, (last.distance < 0.0).into(), nearly_blind.into()]
    }

    fn path(&self) -> Option<Path> {
        let (_, index, last_curves) = self.best?;
        let back = std::iter::successors(Some(&self.nodes[index]), |node| node.parent.map(|index| &self.nodes[index]));
        let back: Vec<Curve> = back.map(|node| node.last).collect();
        Some(Path::new(self.nodes[0].pose, back.into_iter().rev().chain(last_curves)))
    }
}
