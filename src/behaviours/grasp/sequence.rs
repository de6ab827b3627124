//! Chooses how to take a block, and checks every step of that before the first is taken.

use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::sync::Arc;

use glam::{DVec2, Vec3Swizzles};

use super::Block;
use crate::arm::{Configuration, Plan, Planner, PlanningScene};
use crate::model::{ArmLimits, ArmModel, ArmMotion, Code, Elbow, Point, Refusal};
use crate::rules::{check_arm_arguments, plan_arm};

/// How far beside the block the tip comes down, since the tip is on the finger that does not move.
const BESIDE: f64 = 0.004;
/// How much wider than the block the fingers open.
const SPARE_WIDTH: f64 = 0.018;
/// The distance from the jaw's hinge to its end.
const JAW_LENGTH: f64 = 0.08;
/// The tip goes at least this far below the block's top.
const MIN_DEPTH: f64 = 0.003;
/// How far above the block's top the tip begins its descent, in the order tried.
const HOVERS: [f64; 3] = [0.04, 0.025, 0.01];
/// The tilts of the gripper, in the order tried. Leaning fingers reach further.
const TILTS_DEG: [f64; 3] = [0.0, 12.0, 24.0];
/// The sine of the most that the fixed finger may lean over the block.
const MAX_OVERHANG: f64 = 0.15;
/// A tip under this height may be beside a block that it hides, so it leaves by way of home.
const LOW: f64 = 0.045;
/// How far the arm pans to uncover what it hides.
const ASIDE: f64 = 60f64.to_radians();
/// How many grips are tried. Each costs several plans, and other behaviours wait meanwhile.
const MAX_GRIPS_TRIED: usize = 12;
/// How often a path is checked against the blocks, in seconds.
const SAMPLE: f64 = 0.04;

pub struct Sequence {
    /// The motions that bring the open fingers around the block.
    pub approach: Vec<ArmMotion>,
    pub lift: ArmMotion,
    pub seconds: f64,
}

/// One way to take the block.
struct Grip {
    above: ArmMotion,
    around: ArmMotion,
}

/// What a grasp is checked against: the arm's own scene, and the blocks that were seen.
struct Checks<'a> {
    planner: &'a Planner,
    scene: &'a Arc<PlanningScene>,
    all_blocks: PlanningScene,
    other_blocks: PlanningScene,
}

impl Sequence {
    pub fn plan(
        planner: &Planner,
        scene: &Arc<PlanningScene>,
        start: Configuration,
        block: &Block,
        others: &[Block],
    ) -> Result<Self, Refusal> {
        let limits = planner.limits();
        let checks = Checks {
            planner,
            scene,
            all_blocks: among(planner, &[others, &[*block]].concat()),
            other_blocks: among(planner, others),
        };
        let mut obstacle = None;
        for grip in grips(planner, block).take(MAX_GRIPS_TRIED) {
            match checks.sequence(start, &grip, opening_for(&limits.model, block)) {
                Ok(sequence) => return Ok(sequence),
                Err(refusal) => obstacle.get_or_insert(refusal),
            };
        }
        Err(match obstacle {
            Some(Refusal { code, message, .. }) => {
                let advice = "Ask the user to make room around the block, or take what is in the way first.";
                Refusal::new(code, format!("No way to {block} is free. {message} {advice}"))
            }
            None => {
                let [x, y, z] = limits.workspace.ranges();
                let message = format!(
                    "The gripper cannot come down on {block}. The tip works in the {x} for x, the {y} for y and the \
                     {z} for z, except in the far corners. Ask the user to put the block nearer to the middle of that."
                );
                Refusal::new(Code::Unreachable, message)
            }
        })
    }
}

impl Checks<'_> {
    fn sequence(&self, start: Configuration, grip: &Grip, opening: f64) -> Result<Sequence, Refusal> {
        let by_way_of_home = || self.checked(start, &[ArmMotion::Home], grip, opening);
        if is_low(self.planner, &start) {
            return by_way_of_home();
        }
        self.checked(start, &[], grip, opening).or_else(|refusal| by_way_of_home().map_err(|_| refusal))
    }

    fn checked(
        &self,
        mut now: Configuration,
        first: &[ArmMotion],
        grip: &Grip,
        opening: f64,
    ) -> Result<Sequence, Refusal> {
        let (open, mut seconds) = (ArmMotion::Open { opening }, 0.0);
        let mut take = |now: &Configuration, motion: &ArmMotion, among: Option<&PlanningScene>| {
            let plan = plan_arm(self.planner, self.scene, now, motion, None)?;
            among.map_or(Ok(()), |blocks| check_among(blocks, &plan))?;
            seconds += plan.seconds();
            Ok::<_, Refusal>(plan.end())
        };
        for motion in first {
            now = take(&now, motion, None)?;
        }
        now = take(&now, &grip.above, Some(&self.all_blocks))?;
        now = take(&now, &open, Some(&self.all_blocks))?;
        now = take(&now, &grip.around, Some(&self.other_blocks))?;
        take(&now, &ArmMotion::Close, Some(&self.other_blocks))?;
        take(&Configuration { holding: true, ..now }, &grip.above, Some(&self.other_blocks))?;
        let approach = [first, &[grip.above.clone(), open, grip.around.clone()]].concat();
        Ok(Sequence { approach, lift: grip.above.clone(), seconds })
    }
}

/// The way to the home pose, panned to one side, that touches none of the blocks. From there a camera
/// sees what the arm hid.
pub fn aside(
    planner: &Planner,
    scene: &Arc<PlanningScene>,
    start: Configuration,
    blocks: &[Block],
) -> Option<Vec<ArmMotion>> {
    let limits = planner.limits();
    let first = is_low(planner, &start).then_some(ArmMotion::Home);
    let from = first
        .as_ref()
        .map_or(Ok(start), |home| plan_arm(planner, scene, &start, home, None).map(|plan| plan.end()))
        .ok()?;
    let (blocks, pans) = (among(planner, blocks), limits.joints[0].range);
    let away = -ASIDE.copysign(start.joints[0]);
    let turn = [away, -away].into_iter().find_map(|by| {
        let mut pose = limits.home;
        pose[0] = pans.clamp(start.joints[0] + by);
        let targets = limits.joints.iter().map(|joint| joint.name.clone()).zip(pose.iter().copied()).collect();
        let turn = ArmMotion::Joints { targets, speed: None };
        plan_arm(planner, scene, &from, &turn, None).and_then(|plan| check_among(&blocks, &plan)).ok().map(|()| turn)
    })?;
    Some(first.into_iter().chain([turn]).collect())
}

fn is_low(planner: &Planner, configuration: &Configuration) -> bool {
    planner.limits().model.tip(&configuration.joints).z < planner.limits().table_z + LOW
}

fn among(planner: &Planner, blocks: &[Block]) -> PlanningScene {
    let ArmLimits { model, table_z, .. } = planner.limits();
    PlanningScene::of_boxes(model, &Vec::from_iter(blocks.iter().map(|block| block.bounds(*table_z))))
}

/// Checks a plan against the blocks. The core plans each step again and knows no blocks, so this must be its own path.
fn check_among(blocks: &PlanningScene, plan: &Plan) -> Result<(), Refusal> {
    for path in plan.trajectories() {
        for sample in 1..=(path.seconds() / SAMPLE) as usize {
            blocks.check_clear(&path.at(sample as f64 * SAMPLE), plan.end().opening, 0.0)?;
        }
    }
    blocks.check_clear(&plan.end().joints, plan.end().opening, 0.0)
}

/// The grips that the arm can reach, the best first: upright, from high above, and with the wrist least turned.
fn grips(planner: &Planner, block: &Block) -> impl Iterator<Item = Grip> {
    let (limits, block) = (planner.limits(), *block);
    let [.., heights] = limits.workspace.ranges();
    let grip_z = (block.top.z - block.size / 2.0).max(heights.min);
    let pose = move |target: Point, tilt: f64, roll: f64| {
        let motion = ArmMotion::Pose { target, tilt, roll, speed: None };
        (check_arm_arguments(limits, &motion).is_ok() && planner.solve(target, tilt, roll).is_ok()).then_some(motion)
    };
    let at_side = move |tilt: f64, side: u8| {
        let heading = block.yaw + f64::from(side) * FRAC_PI_2;
        let beside = block.top.xy() - DVec2::from_angle(heading) * (block.size / 2.0 + BESIDE);
        let roll = roll_towards(&limits.model, beside.extend(grip_z), tilt, heading)?;
        let upward = limits.model.hand_frame(&planner.solve(beside.extend(grip_z), tilt, roll).ok()?).z_axis;
        if upward.xy().dot(DVec2::from_angle(heading)) > MAX_OVERHANG {
            return None;
        }
        let around = pose(beside.extend(grip_z), tilt, roll).filter(|_| grip_z <= block.top.z - MIN_DEPTH)?;
        let hovers = HOVERS.iter().map(|hover| (block.top.z + hover).min(heights.max));
        let mut hovers = hovers.filter(|z| *z >= block.top.z + HOVERS[2] - 1e-9);
        Some((roll.abs(), Grip { above: hovers.find_map(|z| pose(beside.extend(z), tilt, roll))?, around }))
    };
    TILTS_DEG.into_iter().flat_map(move |tilt| {
        let mut grips: Vec<_> = (0..4).filter_map(|side| at_side(tilt.to_radians(), side)).collect();
        grips.sort_by(|(a, _), (b, _)| a.total_cmp(b));
        grips.into_iter().map(|(_, grip)| grip)
    })
}

/// The roll at which the jaw opens along `heading`. The pan follows the roll a little, hence the rounds.
fn roll_towards(model: &ArmModel, target: Point, tilt: f64, heading: f64) -> Option<f64> {
    (0..4).try_fold(0.0, |roll, _| {
        let gripper = model.hand_frame(&model.solve(target, tilt, roll, Elbow::Up).ok()?);
        let error = gripper.x_axis.xy().angle_to(DVec2::from_angle(heading));
        Some((roll + error + PI).rem_euclid(TAU) - PI)
    })
}

fn opening_for(model: &ArmModel, block: &Block) -> f64 {
    let angle = 2.0 * ((block.size + SPARE_WIDTH) / 2.0 / JAW_LENGTH).asin();
    (angle / model.jaw.span()).max(ArmLimits::NEARLY_SHUT)
}
