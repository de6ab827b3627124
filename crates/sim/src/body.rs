//! The arm as solids, for contacts.

use std::sync::LazyLock;

use glam::DAffine3;
use reins_model::{Point, SO101, Shape};

use super::solid::Solid;

/// Below this z of the hand's frame there is only the fixed finger, whose inner face is level with the tip.
const FINGER_ROOT: f64 = -0.037;
/// How far the URDF's boxes are rounded outward.
pub const ROUNDING: f64 = 0.0005;

/// A solid that moves with one of the arm's links.
#[derive(Clone, Copy)]
pub struct Piece {
    pub link: usize,
    pub solid: Solid,
}

/// Each box's link, centre and half extents. The URDF's boxes of the fixed finger reach into the space between the
/// fingers, so they are cut back here.
static BOXES: LazyLock<Vec<(usize, Point, Point)>> = LazyLock::new(|| {
    let face = SO101.chain.tip().xyz[0];
    let cut = SO101.parts().iter().flat_map(|part| {
        let (least, most) = (part.centre - part.half_extents, part.centre + part.half_extents);
        let boxes = if part.link == SO101.chain.hand && least.z < FINGER_ROOT {
            let finger = most.min(Point::new(face, most.y, FINGER_ROOT + 2.0 * ROUNDING));
            vec![(least.with_z(FINGER_ROOT), most), (least, finger)]
        } else {
            vec![(least, most)]
        };
        boxes.into_iter().map(|(least, most)| (part.link, least.midpoint(most), (most - least) / 2.0 - ROUNDING))
    });
    cut.filter(|(_, _, half)| half.min_element() > 0.0).collect()
});

/// The pieces of the arm that reach below a height, and the height of each one's lowest corner.
pub fn pieces_below(links: &[DAffine3], height: f64) -> impl Iterator<Item = (Piece, f64)> {
    BOXES.iter().filter_map(move |&(link, centre, half)| {
        let DAffine3 { matrix3, translation } = links[link];
        let up = Point::new(matrix3.x_axis.z, matrix3.y_axis.z, matrix3.z_axis.z);
        let bottom = translation.z + up.dot(centre) - up.abs().dot(half);
        (bottom < height).then(|| {
            let pose = DAffine3 { matrix3, translation: links[link].transform_point3(centre) };
            (Piece { link, solid: Solid { shape: Shape::Box, pose, half } }, bottom)
        })
    })
}
