//! A picture on which lines and text can be drawn.

use std::convert::Infallible;

use embedded_graphics::mono_font::{MonoTextStyle, MonoTextStyleBuilder, ascii::FONT_7X13};
use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::{Dimensions, DrawTarget, OriginDimensions, Pixel, RgbColor, Size};

use crate::vision::{Picture, PictureError, Pixels};

/// Text that can be read on any picture.
pub const LABEL: MonoTextStyle<Rgb888> =
    MonoTextStyleBuilder::new().font(&FONT_7X13).text_color(Rgb888::WHITE).background_color(Rgb888::BLACK).build();

/// A picture that is drawn on in the pixels in which it will be shown, so that text stays readable when it is scaled down.
pub struct Canvas {
    rgb: Vec<u8>,
    size: [usize; 2],
    scale: f64,
}

impl Canvas {
    /// `scale` is the size at which the picture will be shown, over its own.
    pub fn new(picture: &Picture, scale: f64) -> Self {
        let rgb = match picture.pixels() {
            Pixels::Rgb => picture.data().to_vec(),
            Pixels::Grey => picture.data().iter().flat_map(|&level| [level; 3]).collect(),
        };
        Self { rgb, size: [picture.width(), picture.height()], scale }
    }

    /// Lays an RGB picture of the same size over it, except where that has the colour `clear`.
    pub fn cover_with(&mut self, picture: &Picture, clear: [u8; 3]) {
        for (below, above) in
            self.rgb.chunks_exact_mut(3).zip(picture.data().chunks_exact(3)).filter(|(_, it)| **it != clear)
        {
            below.copy_from_slice(above);
        }
    }

    pub fn into_picture(self) -> Result<Picture, PictureError> {
        Picture::new(self.size[0], self.size[1], Pixels::Rgb, self.rgb)
    }
}

impl OriginDimensions for Canvas {
    fn size(&self) -> Size {
        self.size.map(|side| (side as f64 * self.scale) as u32).into()
    }
}

impl DrawTarget for Canvas {
    type Color = Rgb888;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<Rgb888>>>(&mut self, pixels: I) -> Result<(), Infallible> {
        let (bounds, scale) = (self.bounding_box(), self.scale);
        let span =
            |at: i32, side: usize| (f64::from(at) / scale) as usize..((f64::from(at + 1) / scale) as usize).min(side);
        for Pixel(at, colour) in pixels.into_iter().filter(|Pixel(at, _)| bounds.contains(*at)) {
            for (x, y) in span(at.y, self.size[1]).flat_map(|y| span(at.x, self.size[0]).map(move |x| (x, y))) {
                self.rgb[(y * self.size[0] + x) * 3..][..3].copy_from_slice(&[colour.r(), colour.g(), colour.b()]);
            }
        }
        Ok(())
    }
}
