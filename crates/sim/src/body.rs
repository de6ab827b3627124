//! The arm as solids, for contacts.

use glam::DAffine3;
use reins_model::{ArmModel, Convex, Form, Point, Shape};

use super::solid::Solid;

/// Below this z of the SO-101's hand there is only the fixed finger, whose inner face is level with the tip.
const FINGER_ROOT: f64 = -0.037;
/// How far the SO-101's boxes are rounded outward.
const ROUNDING: f64 = 0.0005;

/// A solid that moves with one of the arm's links.
#[derive(Clone, Copy)]
pub struct Piece<'a> {
    pub link: usize,
    pub solid: Solid,
    /// What a mesh fills of that solid, which is its box, and the frame that it is given in.
    pub hull: Option<(&'a Convex, &'a DAffine3)>,
}

impl Piece<'_> {
    /// Whether it meets a solid, or would if it were larger all round by `grown`.
    pub fn meets(&self, other: &Solid, grown: f64) -> bool {
        let hull_meets = |(hull, frame): (&Convex, &DAffine3)| {
            let furthest = |way: Point| {
                frame.transform_point3(hull.furthest(frame.matrix3.mul_transpose_vec3(way)))
                    + way.normalize_or_zero() * grown
            };
            other.meets_convex(self.solid.pose.translation, &furthest)
        };
        self.solid.grown(grown).meets(other) && self.hull.is_none_or(hull_meets)
    }
}

pub struct Body {
    shapes: Vec<(usize, Convex)>,
    /// How far each shape has been shrunk.
    pub rounding: f64,
    /// How many links after the base only turn on the spot, and so may rest on the table.
    pub level_links: usize,
}

impl Body {
    /// The boxes of the SO-101's fixed finger reach into the space between the fingers, so they are cut back.
    pub fn of(model: &ArmModel) -> Self {
        if !model.is_planar() {
            return Self {
                shapes: model.parts().iter().map(|part| (part.link, part.shape.clone())).collect(),
                rounding: 0.0,
                level_links: model.level_joints(),
            };
        }
        let face = model.chain.tip().translation.x;
        let cut = model.parts().iter().flat_map(|part| {
            let [least, most] = [-1.0, 1.0].map(|side| part.shape.pose.translation + side * part.shape.half_extents);
            let boxes = if part.link == model.chain.hand && least.z < FINGER_ROOT {
                let finger = most.min(Point::new(face, most.y, FINGER_ROOT + 2.0 * ROUNDING));
                vec![(least.with_z(FINGER_ROOT), most), (least, finger)]
            } else {
                vec![(least, most)]
            };
            boxes.into_iter().map(|(least, most)| {
                (
                    part.link,
                    Convex::cuboid(DAffine3::from_translation(least.midpoint(most)), (most - least) / 2.0 - ROUNDING),
                )
            })
        });
        Self {
            shapes: cut.filter(|(_, shape)| shape.half_extents.min_element() > 0.0).collect(),
            rounding: ROUNDING,
            level_links: 0,
        }
    }

    /// The pieces that reach below a height, and the height of each one's lowest point.
    pub fn pieces_below<'a>(&'a self, links: &'a [DAffine3], height: f64) -> impl Iterator<Item = (Piece<'a>, f64)> {
        self.shapes.iter().filter_map(move |(link, convex)| {
            let (frame, bottom) = (&links[*link], convex.lowest(&links[*link]));
            (bottom < height).then(|| {
                let shape = match convex.form {
                    Form::Ball => Shape::Ball,
                    Form::Cylinder => Shape::Cylinder,
                    Form::Box | Form::Hull(_) => Shape::Box,
                };
                let solid = Solid { shape, pose: *frame * convex.pose, half: convex.half_extents };
                (
                    Piece { link: *link, solid, hull: matches!(convex.form, Form::Hull(_)).then_some((convex, frame)) },
                    bottom,
                )
            })
        })
    }
}
