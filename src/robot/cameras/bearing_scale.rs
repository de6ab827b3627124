//! The scale of bearings along the top of the car's pictures.

use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::{DrawTarget, Drawable, OriginDimensions, Point, RgbColor, Size};
use embedded_graphics::primitives::Rectangle;
use embedded_graphics::text::{Alignment, Text};

use super::canvas::{Canvas, LABEL};
use crate::vision::Picture;

/// The degrees between ticks. Every other one has a label.
const TICK_DEG: f64 = 5.0;
/// The columns that a label takes up.
const LABEL_WIDTH: i32 = 30;

/// `bearing` gives a column's angle to the left of the car's heading. Labels read "20L" and "20R", since `head` counts
/// to the right and `navigate_to` to the left.
pub fn with_bearings(picture: &Picture, scale: f64, bearing: impl Fn(i32) -> f64) -> Option<Picture> {
    let (mut canvas, mut free_from) = (Canvas::new(picture, scale), LABEL_WIDTH / 2);
    let (width, ticks) =
        (canvas.size().width as i32, |column| (bearing(column).to_degrees() / TICK_DEG).floor() as i32);
    for column in (1..width).filter(|&column| ticks(column) != ticks(column - 1)) {
        let degrees = ticks(column).max(ticks(column - 1)) * TICK_DEG as i32;
        for (half, colour) in [(2, Rgb888::BLACK), (1, Rgb888::WHITE)] {
            let tick = Rectangle::new(Point::new(column - half, 0), Size::new(2 * half as u32, 5 + half as u32));
            let Ok(()) = canvas.fill_solid(&tick, colour);
        }
        if degrees % 10 == 0 && (free_from..width - LABEL_WIDTH / 2).contains(&column) {
            let label = format!("{}{}", degrees.abs(), ["R", "", "L"][(degrees.signum() + 1) as usize]);
            let Ok(_) =
                Text::with_alignment(&label, Point::new(column, 18), LABEL, Alignment::Center).draw(&mut canvas);
            free_from = column + LABEL_WIDTH;
        }
    }
    canvas.into_picture().ok()
}
