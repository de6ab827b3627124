//! Finds a way through clutter by RRT-Connect: two trees of random poses grow from its ends until they meet.

use fastrand::Rng;
use reins_model::Joints;

use super::bezier::Curve;
use super::builder::PlanBuilder;
use super::scene::RESOLUTION;
use super::sweep::Sweep;

/// How many times the search may measure an arm of five joints against the scene, and how many times as often with each
/// of two more. Unlike a clock, this ends it alike everywhere.
const BUDGET: (usize, usize) = (12_000, 3);
/// The longest branch, in radians of the joint that moves the arm most.
const STRIDE: f64 = 0.5;
/// How far beyond the two ends the first poses are drawn. This grows with each, until any pose may be.
const FIRST_SPREAD: f64 = 30f64.to_radians();
const SPREAD_GROWTH: f64 = 0.5f64.to_radians();
/// The share of poses that are drawn about a stride from one in the tree, which gets it out of a narrow place.
const NEARBY: f64 = 0.25;
/// The least that a joint's turn counts.
const MIN_WEIGHT: f64 = 0.2;

/// Poses, each with the index of the one that it is reached from. The first is the root.
type Tree = Vec<(Joints, usize)>;

struct Search<'a, 'b> {
    builder: &'b PlanBuilder<'a>,
    /// How much each joint's turn counts in a distance. One near the hand moves little.
    weights: Joints,
    spent: usize,
}

impl PlanBuilder<'_> {
    /// Poses from `from` to `to`, with a free line between each two. The same request always gives the same way.
    pub fn sampled(&self, from: &Joints, to: &Joints) -> Option<Vec<Joints>> {
        let lever = |joint: usize| self.scene.gaps.iter().map(|gap| gap.levers[joint]).fold(0.0, f64::max);
        let longest = (0..from.len()).map(lever).fold(0.0, f64::max);
        let weights = (0..from.len()).map(|joint| (lever(joint) / longest).sqrt().max(MIN_WEIGHT)).collect();
        let (mut search, mut random) = (Search { builder: self, weights, spent: 0 }, Rng::with_seed(0));
        let budget = BUDGET.0 * BUDGET.1.pow(from.len().clamp(5, 7) as u32 - 5);
        let mut trees = [vec![(*from, 0)], vec![(*to, 0)]];
        for round in 0.. {
            if search.spent >= budget || (self.planner.is_cancelled)() {
                break;
            }
            // The smaller tree is the one in the narrower place.
            let side = usize::from(trees[1].len() <= trees[0].len());
            let drawn = if random.f64() < NEARBY {
                let (centre, reach) = (trees[side][random.usize(..trees[side].len())].0, STRIDE * (0.2 + random.f64()));
                search.draw(&mut random, [&centre; 2], weights.map(|weight| reach / weight))
            } else {
                search.draw(&mut random, [from, to], weights.map(|_| FIRST_SPREAD + SPREAD_GROWTH * f64::from(round)))
            };
            let Some(new) = search.grow(&mut trees[side], &drawn) else { continue };
            while let Some(reached) = search.grow(&mut trees[1 - side], &new) {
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
    /// A pose between two others, or beyond them by up to each joint's spread.
    fn draw(&self, random: &mut Rng, [a, b]: [&Joints; 2], spreads: Joints) -> Joints {
        let drawn = self.builder.planner.limits.joints.iter().enumerate().map(|(joint, limit)| {
            let ends = [a[joint].min(b[joint]) - spreads[joint], a[joint].max(b[joint]) + spreads[joint]];
            let [least, most] = ends.map(|angle| limit.range.clamp(angle));
            least + random.f64() * (most - least)
        });
        drawn.collect()
    }

    /// Adds a branch towards a pose from the nearest in the tree, and gives its end.
    fn grow(&mut self, tree: &mut Tree, towards: &Joints) -> Option<Joints> {
        let squared = |pose: &Joints| {
            let turns = pose.iter().zip(towards.iter()).zip(self.weights.iter());
            turns.map(|((a, b), weight)| ((a - b) * weight).powi(2)).sum::<f64>()
        };
        let (parent, squared) =
            tree.iter().map(|(pose, _)| squared(pose)).enumerate().min_by(|a, b| a.1.total_cmp(&b.1))?;
        let (from, share) = (tree[parent].0, STRIDE / squared.sqrt());
        let end = if share >= 1.0 { *towards } else { from.zip_with(towards, |a, b| a + (b - a) * share) };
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
        let mut sweep = Sweep::starting_at(scene, from, opening).with_reserve();
        let is_free = sweep.move_arm(&line, opening).is_ok();
        self.spent += 1 + sweep.samples;
        is_free
    }

    /// Leaves out the poses that a line can pass by.
    fn shortened(&mut self, way: Vec<Joints>) -> Vec<Joints> {
        let (mut kept, mut at, budget) = (vec![way[0]], 0, self.spent + BUDGET.0);
        while at + 1 < way.len() {
            let skips = |&next: &usize| self.spent < budget && self.is_free(&way[at], &way[next]);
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
