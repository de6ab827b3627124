//! Where a gripper's fingers are, and how they close.

use glam::{DAffine3, DMat3, Vec3Swizzles};

use super::chain::Chain;
use crate::Point;

/// The length of a finger's end that counts as its pad.
const PAD: f64 = 0.012;
/// How far the fingers may end before the tip and beyond it, for the tip to be where they grip.
const AT_THE_TIP: (f64, f64) = (-0.005, 0.03);
/// What an object must leave of the full opening, so that the fingers get round it.
const ROOM: f64 = 0.01;

#[derive(Clone, Copy, Debug)]
pub struct Gripper {
    /// The finger towards -x of the hand's frame, and that towards +x: each as its link, and its face's x from the
    /// tip when they are shut. The first is the hand itself where only one moves.
    pub(super) fingers: [(usize, f64); 2],
    /// How far the fingers reach beyond the tip, and how far the palm is behind it.
    pub finger_end: f64,
    pub palm: f64,
    /// The widest thing that it holds.
    pub max_width: f64,
    /// Where a lone jaw is hinged, from the tip in the hand's frame. Such a jaw slants as it opens.
    pub hinge: Option<Point>,
}

/// What the shapes of a hand show.
pub struct Hand {
    /// The axes of the hand's frame in its link's: the fingers close along x, and point along -z.
    pub axes: DMat3,
    /// The gripper's joint when shut and when fully open.
    pub travel: [f64; 2],
    /// `None` if it has no fingers that end at its tip.
    pub gripper: Option<Gripper>,
}

impl Gripper {
    /// The SO-101's, whose boxes are too coarse to show this. On a wider thing its jaw squeezes the thing out.
    pub const SO101: Self = Self {
        fingers: [(5, 0.0), (6, 0.0)],
        finger_end: 0.0065,
        palm: 0.05,
        max_width: 0.066,
        hinge: Some(Point::new(0.0281, 0.0190181, 0.0747274)),
    };

    /// Whether both fingers move, so that they meet in the middle.
    pub fn centres(&self, chain: &Chain) -> bool {
        chain.is_finger(self.fingers[0].0)
    }
}

impl Hand {
    pub fn of(chain: &Chain) -> Self {
        let tip = chain.tip();
        let facing = |across: Point| tip.matrix3 * DMat3::from_cols(across, across.cross(Point::Z), Point::NEG_Z);
        let range = chain.gripper_joint.map(|joint| chain.joints[joint].range);
        let mut travel = range.map_or([0.0; 2], |range| [range.min, range.max]);
        let mut fingers =
            Vec::from_iter((chain.hand + 1..chain.links.len()).filter_map(|it| Finger::of(chain, it, travel)));
        fingers.sort_by(|a, b| b.reach().total_cmp(&a.reach()));
        let Some(first) = fingers.first().filter(|finger| finger.shift().length() > PAD / 4.0) else {
            return Self { axes: facing(Point::X), travel, gripper: None };
        };
        let second = fingers.iter().find(|finger| finger.shift().dot(first.shift()) < 0.0);
        let apart = |end: usize| first.middle(end).distance(second.map_or(Point::ZERO, |it| it.middle(end)));
        let (shut, open) = if apart(0) < apart(1) { (0, 1) } else { (1, 0) };
        travel = [travel[shut], travel[open]];
        let across = (first.middle(open) - first.middle(shut)).xy().normalize_or(glam::DVec2::X).extend(0.0);

        let face = |finger: &Finger, end: usize, side: f64| {
            side * finger.pads[end].iter().map(|at| side * at.dot(across)).fold(f64::INFINITY, f64::min)
        };
        let far = (first.link, face(first, shut, 1.0));
        let near = second.map_or((chain.hand, far.1), |finger| (finger.link, face(finger, shut, -1.0)));
        let widest = face(first, open, 1.0) - second.map_or(near.1, |finger| face(finger, open, -1.0));
        let on_tip = tip.inverse();
        let joint = &chain.joints[first.link - 1];
        let root = (on_tip * chain.finger_frame(first.link, travel[0])).translation;
        let hinge = (second.is_none() && !joint.slides).then(|| Point::new(root.dot(across), 0.0, -root.z));
        // A lone jaw slants too far beyond two thirds of its own length.
        let max_width = (widest - ROOM).min(hinge.map_or(f64::INFINITY, |hinge| hinge.x + hinge.z * 2.0 / 3.0));
        let (finger_end, palm) = (first.reach(), palm_of(chain, &on_tip, second.is_none()).unwrap_or(-root.z));
        let grips = (AT_THE_TIP.0..=AT_THE_TIP.1).contains(&finger_end) && max_width > ROOM;
        let gripper =
            Gripper { fingers: [near, far], finger_end, palm, max_width: (max_width * 1e3).floor() / 1e3, hinge };
        Self { axes: facing(across), travel, gripper: grips.then_some(gripper) }
    }
}

/// How far behind the tip the hand's own shapes end. That tells nothing where one of them is a finger.
fn palm_of(chain: &Chain, on_tip: &DAffine3, has_fixed_finger: bool) -> Option<f64> {
    let behind =
        chain.parts_of(chain.hand).flat_map(|part| part.shape.corners()).map(|at| -on_tip.transform_point3(at).z);
    behind.min_by(f64::total_cmp).filter(|&palm| !has_fixed_finger && palm > PAD)
}

struct Finger {
    link: usize,
    /// The points of its pad in the tip's frame, at each end of the gripper's travel.
    pads: [Vec<Point>; 2],
}

impl Finger {
    fn of(chain: &Chain, link: usize, travel: [f64; 2]) -> Option<Self> {
        let frames = travel.map(|position| chain.tip().inverse() * chain.finger_frame(link, position));
        let corners = Vec::from_iter(chain.parts_of(link).flat_map(|part| part.shape.corners()));
        let end_in = |frame: &DAffine3| corners.iter().map(|&at| frame.transform_point3(at).z).max_by(f64::total_cmp);
        // A finger that swings shows its end where it reaches furthest.
        let ends = [end_in(&frames[0])?, end_in(&frames[1])?];
        let longest = usize::from(ends[1] > ends[0]);
        let pad = corners.iter().filter(|&&at| frames[longest].transform_point3(at).z >= ends[longest] - PAD);
        Some(Self { link, pads: frames.map(|frame| pad.clone().map(|&at| frame.transform_point3(at)).collect()) })
    }

    fn middle(&self, end: usize) -> Point {
        self.pads[end].iter().sum::<Point>() / self.pads[end].len() as f64
    }

    fn shift(&self) -> Point {
        (self.middle(1) - self.middle(0)).with_z(0.0)
    }

    fn reach(&self) -> f64 {
        self.pads.iter().flatten().map(|at| at.z).fold(f64::NEG_INFINITY, f64::max)
    }
}
