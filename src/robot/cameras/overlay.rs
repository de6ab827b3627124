//! Draws objects and a planned path on a picture.

use std::f64::consts::TAU;
use std::sync::Arc;

use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::{Dimensions, Drawable, OriginDimensions, Point as Dot, Primitive};
use embedded_graphics::primitives::{Line, PrimitiveStyle, Rectangle};
use embedded_graphics::text::Text;
use glam::DVec2;

use super::canvas::{Canvas, LABEL};
use super::{Frame, Survey};
use crate::model::{Object, Point, Region, Shape};

const OUTLINE: Rgb888 = Rgb888::new(0, 255, 120);
const PLAN: Rgb888 = Rgb888::new(255, 0, 255);
const ROUND_SIDES: u8 = 20;

impl Survey {
    /// The picture, with each object that it shows outlined and named. `path` is a planned way of the tip, and `goal`
    /// an object where that would leave it.
    pub fn drawn(&self, path: &[Point], goal: Option<&Object>) -> Frame {
        let picture = &self.frame.picture;
        let mut canvas = Canvas::new(picture, self.scale);
        let outlines = self.seen.iter().flat_map(edges).map(|edge| (edge, OUTLINE, 1));
        let plan = path.windows(2).map(|pair| [pair[0], pair[1]]).chain(goal.into_iter().flat_map(edges));
        for ([from, to], colour, width) in outlines.chain(plan.map(|edge| (edge, PLAN, 2))) {
            let Some((from, to)) = self.dot(from).zip(self.dot(to)) else { continue };
            let Ok(()) = Line::new(from, to).into_styled(PrimitiveStyle::with_stroke(colour, width)).draw(&mut canvas);
        }
        let mut labels: Vec<Rectangle> = Vec::new();
        for object in &self.seen {
            let corners = edges(object).into_iter().flatten().filter_map(|corner| self.dot(corner));
            let Some((middle, right)) = self.dot(object.centre).zip(corners.map(|dot| dot.x).max()) else { continue };
            // Beside the object, where it covers nothing that stands on it, and under any label that is in the way.
            let mut label = Text::new(&object.name, Dot::new(right + 3, middle.y + 4), LABEL);
            label.position.x =
                label.position.x.min(canvas.size().width as i32 - label.bounding_box().size.width as i32);
            while labels.iter().any(|other| !other.intersection(&label.bounding_box()).is_zero_sized()) {
                label.position.y += 2;
            }
            labels.push(label.bounding_box());
            let Ok(_) = label.draw(&mut canvas);
        }
        Frame { picture: canvas.into_picture().map_or_else(|_| picture.clone(), Arc::new), ..self.frame.clone() }
    }

    /// Where a point is drawn. `None` for one so far outside the picture that a line to it would take long.
    fn dot(&self, point: Point) -> Option<Dot> {
        let at = (self.view.pixel(point)? + 0.5) * self.scale;
        (at.abs().max_element() < 8000.0).then(|| Dot::new(at.x as i32, at.y as i32))
    }
}

/// A box's edges, a ball's equator, or the two rims of a cylinder or a cup.
fn edges(object: &Object) -> Vec<[Point; 2]> {
    let half = object.size / 2.0;
    let ring = |z: f64| {
        let corner =
            move |side: u8| (DVec2::from_angle(TAU * f64::from(side) / f64::from(ROUND_SIDES)) * half.x).extend(z);
        (0..ROUND_SIDES).map(move |side| [corner(side), corner(side + 1)])
    };
    let local: Vec<[Point; 2]> = match object.shape {
        Shape::Box => Region { name: String::new(), min: -half, max: half }.edges().collect(),
        Shape::Ball => ring(0.0).collect(),
        Shape::Cylinder | Shape::Cup => ring(half.z).chain(ring(-half.z)).collect(),
    };
    local.into_iter().map(|edge| edge.map(|corner| object.pose().transform_point3(corner))).collect()
}
