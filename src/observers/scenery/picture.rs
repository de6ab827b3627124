//! Paints a view as a picture, for a chat.

use embedded_graphics::mono_font::{MonoTextStyle, iso_8859_1::FONT_9X15_BOLD};
use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::{Drawable, Point as Dot, Primitive};
use embedded_graphics::primitives::{Polyline, PrimitiveStyle};
use embedded_graphics::text::{Alignment, Text};
use glam::{DAffine3, DVec2, DVec3, Vec3Swizzles};

use super::drawing::{Body, Ink, Solid, Stroke, View};
use crate::model::{Object, Point};
use crate::robot::Canvas;
use crate::vision::render::{Paint, Scene};
use crate::vision::{Intrinsics, Picture, looking_at};

const SIZE: [usize; 2] = [640, 480];
/// A long lens, so that parallel lines stay nearly so.
const FOV: f64 = 10f64.to_radians();
/// The share of the picture that its content fills.
const FILLED: f64 = 0.82;
const PAPER: [u8; 3] = [247, 246, 243];

/// The view, with all of `wanted` in the picture.
pub fn paint(view: &View, wanted: &[Point]) -> Option<Picture> {
    let lens = Intrinsics::from_fov(SIZE[0], SIZE[1], FOV).ok()?;
    let camera = camera_for(view, wanted, &lens)?;
    let mut scene = Scene::new(PAPER);
    view.solids.iter().for_each(|solid| add(&mut scene, solid));
    let (solids, mut canvas) =
        (scene.render(&lens, camera), Canvas::new(&Scene::new(PAPER).render(&lens, camera), 1.0));
    let inverse = camera.inverse();
    let dot = |point: &[f64; 3]| {
        let at =
            lens.project(inverse.transform_point3((*point).into())).filter(|at| at.abs().max_element() < 8000.0)?;
        Some(Dot::new(at.x as i32, at.y as i32))
    };
    let draw = |canvas: &mut Canvas, Stroke { points, ink, width, label }: &Stroke| {
        let (dots, colour) = (Vec::from_iter(points.iter().filter_map(dot)), colour(*ink));
        let Ok(()) = Polyline::new(&dots).into_styled(PrimitiveStyle::with_stroke(colour, *width as u32)).draw(canvas);
        if let Some((label, last)) = label.as_ref().zip(dots.last()) {
            let style = MonoTextStyle::new(&FONT_9X15_BOLD, colour);
            let Ok(_) = Text::with_alignment(label, *last - Dot::new(0, 8), style, Alignment::Center).draw(canvas);
        }
    };
    view.beneath.iter().for_each(|stroke| draw(&mut canvas, stroke));
    canvas.cover_with(&solids, PAPER);
    view.above.iter().chain(&view.path).for_each(|stroke| draw(&mut canvas, stroke));
    canvas.into_picture().ok()
}

fn camera_for(view: &View, wanted: &[Point], lens: &Intrinsics) -> Option<DAffine3> {
    let [around, above] = view.eye_deg.map(f64::to_radians).map(DVec2::from_angle);
    let (to_eye, up) = ((around * above.x).extend(above.y), (-around * above.y).extend(above.x));
    let axes = looking_at(to_eye, DVec3::ZERO, up)?.matrix3;
    let seen = || wanted.iter().map(|&point| axes.transpose() * point);
    let (least, most) = (seen().reduce(DVec3::min)?, seen().reduce(DVec3::max)?);
    let size = DVec2::from(SIZE.map(|side| side as f64)) * FILLED;
    let distance = ((most - least).xy() * lens.focal() / size).max_element();
    Some(DAffine3::from_mat3_translation(axes, axes * least.midpoint(most).with_z(least.z - distance)))
}

fn add(scene: &mut Scene, Solid { form, at, rgb }: &Solid) {
    let (size, turn, centre) = DAffine3::from_cols_array(at).to_scale_rotation_translation();
    let (pose, colour) =
        (DAffine3::from_rotation_translation(turn.normalize(), centre), rgb.map(|share| (20.0 + 200.0 * share) as u8));
    let upright = pose * DAffine3::from_rotation_x(-std::f64::consts::FRAC_PI_2);
    match form {
        Body::Box => scene.add_box(pose, size, Paint::Plain(colour)),
        Body::Wheel => scene.add_cylinder(upright, size.x, size.y, colour),
        Body::Ball => scene.add_ball(centre, size.x, colour),
        Body::Cup => scene.add_cup(upright, size.x, size.y, Object::WALL, colour),
    }
}

fn colour(ink: Ink) -> Rgb888 {
    let [red, green, blue] = match ink {
        Ink::Grid => [222, 220, 213],
        Ink::Plain => [29, 32, 37],
        Ink::Quiet => [130, 135, 143],
        Ink::Guide => [47, 111, 214],
        Ink::Go => [18, 140, 61],
        Ink::Wait => [190, 115, 0],
        Ink::Bad => [192, 23, 35],
        Ink::Fence => [140, 60, 190],
    };
    Rgb888::new(red, green, blue)
}
