//! Finds a way through clutter by RRT-Connect: two trees of random poses grow from its ends until they meet.

use fastrand::Rng;
use reins_model::Joints;

use super::bezier::Curve;
use super::builder::PlanBuilder;
use super::scene::RESOLUTION;
use super::sweep::Sweep;

/// How many times the search may measure the arm against the scene. Unlike a clock, this ends it alike everywhere.
const BUDGET: usize = 6000;
/// The longest branch, as the turn of its fastest joint.
const STRIDE: f64 = 20f64.to_radians();
/// How far beyond the two ends the first poses are drawn. This grows with each, until any pose may be.
const FIRST_SPREAD: f64 = 30f64.to_radians();
const SPREAD_GROWTH: f64 = 0.5f64.to_radians();

/// Poses, each with the index of the one that it is reached from. The first is the root.
type Tree = Vec<(Joints, usize)>;

struct Search<'a, 'b> {
    builder: &'b PlanBuilder<'a>,
    spent: usize,
}

impl PlanBuilder<'_> {
    /// Poses from `from` to `to`, with a free line between each two. The same request always gives the same way.
    pub fn sampled(&self, from: &Joints, to: &Joints) -> Option<Vec<Joints>> {
        let (mut search, mut random) = (Search { builder: self, spent: 0 }, Rng::with_seed(0));
        let mut trees = [vec![(*from, 0)], vec![(*to, 0)]];
        for round in 0.. {
            if search.spent >= BUDGET || (self.planner.is_cancelled)() {
                break;
            }
            let spread = FIRST_SPREAD + SPREAD_GROWTH * round as f64;
            let ends = self.planner.limits.joints.iter().zip(from.iter().zip(to.iter()));
            let drawn = ends.map(|(limit, (&a, &b))| {
                let [least, most] = [a.min(b) - spread, a.max(b) + spread].map(|angle| limit.range.clamp(angle));
                least + random.f64() * (most - least)
            });
            let Some(new) = search.grow(&mut trees[round % 2], &drawn.collect()) else { continue };
            while let Some(reached) = search.grow(&mut trees[1 - round % 2], &new) {
                if reached == new {
                    let [there, back] = trees.map(|tree| to_root(&tree));
                    return Some(search.shortened(there.into_iter().rev().chain(back.into_iter().skip(1)).collect()));
                }
            }
        }
        None
    }
}

impl Search<'_, '_> {
    /// Adds a branch towards a pose from the nearest in the tree, and gives its end.
    fn grow(&mut self, tree: &mut Tree, towards: &Joints) -> Option<Joints> {
        let distances = tree.iter().map(|(pose, _)| pose.distance(towards)).enumerate();
        let (parent, distance) = distances.min_by(|a, b| a.1.total_cmp(&b.1))?;
        let from = tree[parent].0;
        let end =
            if distance <= STRIDE { *towards } else { from.zip_with(towards, |a, b| a + (b - a) * STRIDE / distance) };
        self.is_free(&from, &end).then(|| tree.push((end, parent))).map(|()| end)
    }

    fn is_free(&mut self, from: &Joints, to: &Joints) -> bool {
        let (scene, opening, line) = (self.builder.scene, self.builder.now().opening, Curve::line(from, to));
        self.spent += 1;
        if !scene.is_clear(to, opening, 2.0 * RESOLUTION)
            || self.builder.drag().is_some_and(|mut drag| drag.along(&line).is_some())
        {
            return false;
        }
        let mut sweep = Sweep::starting_at(scene, from, opening);
        let is_free = sweep.move_arm(&line, opening).is_ok();
        self.spent += 1 + sweep.samples;
        is_free
    }

    /// Leaves out the poses that a line can pass by.
    fn shortened(&mut self, way: Vec<Joints>) -> Vec<Joints> {
        let (mut kept, mut at) = (vec![way[0]], 0);
        while at + 1 < way.len() {
            let skips = |&next: &usize| self.spent < 2 * BUDGET && self.is_free(&way[at], &way[next]);
            at = (at + 2..way.len()).rev().find(skips).unwrap_or(at + 1);
            kept.push(way[at]);
        }
        kept
    }
}

/// The poses from a tree's newest to its root.
fn to_root(tree: &Tree) -> Vec<Joints> {
    let indices = std::iter::successors(Some(tree.len() - 1), |&index| (index > 0).then(|| tree[index].1));
    indices.map(|index| tree[index].0).collect()
}
