//! A picture in memory, and its way to and from JPEG.

use std::borrow::Cow;
use std::fmt;
use std::io::Cursor;

use image::codecs::jpeg::JpegEncoder;
use image::{ExtendedColorType, ImageReader, Limits};

/// The longest side, in pixels. JPEG's own limit is higher, but this covers the Raspberry Pi's largest sensors.
const MAX_SIDE: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pixels {
    Grey,
    Rgb,
}

impl Pixels {
    pub fn bytes(self) -> usize {
        match self {
            Self::Grey => 1,
            Self::Rgb => 3,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum PictureError {
    #[error("a picture of {0}x{1} pixels has a side outside the range 1 to {MAX_SIDE}")]
    Size(usize, usize),
    #[error("the picture has {found} bytes where its size needs {needed}")]
    Length { found: usize, needed: usize },
    #[error("not a usable JPEG or PNG picture: {0}")]
    Format(#[from] image::ImageError),
}

/// A picture's pixels, in rows from the top, with no padding. Never empty.
#[derive(Clone, PartialEq, Eq)]
pub struct Picture {
    pub(super) width: usize,
    pub(super) height: usize,
    pub(super) pixels: Pixels,
    pub(super) data: Vec<u8>,
}

pub(super) fn check_size(width: usize, height: usize) -> Result<(), PictureError> {
    let fits = [width, height].iter().all(|side| (1..=MAX_SIDE).contains(side));
    if fits { Ok(()) } else { Err(PictureError::Size(width, height)) }
}

impl Picture {
    pub fn new(width: usize, height: usize, pixels: Pixels, data: Vec<u8>) -> Result<Self, PictureError> {
        check_size(width, height)?;
        let needed = width * height * pixels.bytes();
        if data.len() != needed {
            return Err(PictureError::Length { found: data.len(), needed });
        }
        Ok(Self { width, height, pixels, data })
    }

    /// Reads a JPEG or PNG file's bytes.
    pub fn decode(bytes: &[u8]) -> Result<Self, PictureError> {
        let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format().map_err(image::ImageError::from)?;
        let mut limits = Limits::default();
        limits.max_image_width = Some(MAX_SIDE as u32);
        limits.max_image_height = Some(MAX_SIDE as u32);
        reader.limits(limits);
        let image = reader.decode()?;
        let (width, height) = (image.width() as usize, image.height() as usize);
        if image.color().has_color() {
            Self::new(width, height, Pixels::Rgb, image.into_rgb8().into_raw())
        } else {
            Self::new(width, height, Pixels::Grey, image.into_luma8().into_raw())
        }
    }

    /// Encodes it as a JPEG. `quality` runs from 1 to 100.
    pub fn to_jpeg(&self, quality: u8) -> Result<Vec<u8>, PictureError> {
        let colour = match self.pixels {
            Pixels::Grey => ExtendedColorType::L8,
            Pixels::Rgb => ExtendedColorType::Rgb8,
        };
        let mut jpeg = Vec::new();
        let (width, height) = (self.width as u32, self.height as u32);
        JpegEncoder::new_with_quality(&mut jpeg, quality).encode(&self.data, width, height, colour)?;
        Ok(jpeg)
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn height(&self) -> usize {
        self.height
    }

    pub fn pixels(&self) -> Pixels {
        self.pixels
    }

    pub fn data(&self) -> &[u8] {
        &self.data
    }

    pub fn grey(&self) -> Cow<'_, Self> {
        if self.pixels == Pixels::Grey {
            return Cow::Borrowed(self);
        }
        let mut data = vec![0; self.width * self.height];
        let (mut from, mut to) = (&self.data[..], &mut data[..]);
        while let ([red, green, blue, more @ ..], [grey, rest @ ..]) = (from, to) {
            *grey = ((77 * *red as u32 + 150 * *green as u32 + 29 * *blue as u32) >> 8) as u8;
            (from, to) = (more, rest);
        }
        Cow::Owned(Self { pixels: Pixels::Grey, data, ..*self })
    }

    /// Flips the picture. Both flips together turn it upside down. One alone mirrors it, and its markers with it.
    pub fn flipped(mut self, horizontal: bool, vertical: bool) -> Self {
        let bytes = self.pixels.bytes();
        if vertical {
            self.data.reverse();
        }
        if horizontal != vertical {
            self.data.chunks_exact_mut(self.width * bytes).for_each(<[u8]>::reverse);
        }
        // Mirroring by bytes also turned RGB into BGR.
        if horizontal {
            self.data.chunks_exact_mut(bytes).for_each(<[u8]>::reverse);
        }
        self
    }

    /// The picture scaled down, if need be, until no side is longer than `longest`.
    pub fn fitted(&self, longest: usize) -> Cow<'_, Self> {
        let side = self.width.max(self.height);
        if side <= longest {
            return Cow::Borrowed(self);
        }
        let scaled = |length: usize| ((length * longest + side / 2) / side).max(1);
        Cow::Owned(self.averaged(scaled(self.width), scaled(self.height)))
    }

    /// Resizes the picture. Each new pixel is the mean of those it replaces.
    pub(super) fn averaged(&self, width: usize, height: usize) -> Self {
        let bytes = self.pixels.bytes();
        let part = |index: usize, parts: usize, whole: usize| {
            let start = index * whole / parts;
            start..((index + 1) * whole / parts).max(start + 1)
        };
        let mut data = Vec::with_capacity(width * height * bytes);
        for y in 0..height {
            let rows = part(y, height, self.height);
            let mut columns = vec![0u32; self.width * bytes];
            for row in self.data.chunks_exact(columns.len()).skip(rows.start).take(rows.len()) {
                let (sums, mut x) = (&mut columns[..], 0);
                while x < row.len() {
                    sums[x] += row[x] as u32;
                    x += 1;
                }
            }
            for across in (0..width).map(|x| part(x, width, self.width)) {
                let count = (across.len() * rows.len()) as u64;
                for channel in 0..bytes {
                    let sum: u64 = across.clone().map(|x| u64::from(columns[x * bytes + channel])).sum();
                    data.push(((sum + count / 2) / count) as u8);
                }
            }
        }
        Self { width, height, pixels: self.pixels, data }
    }

    /// One channel's value between pixels. Outside the picture it is that of the nearest edge.
    pub(super) fn sample(&self, x: f64, y: f64, channel: usize) -> f64 {
        let (bytes, data) = (self.pixels.bytes(), &self.data[..]);
        let (last_x, last_y) = ((self.width - 1) as f64, (self.height - 1) as f64);
        let (x, y) = (x.clamp(0.0, last_x), y.clamp(0.0, last_y));
        let (column, row) = (x as usize, y as usize);
        let (across, down) = (x - column as f64, y - row as f64);
        let at = (row * self.width + column) * bytes + channel;
        let right = if x < last_x { bytes } else { 0 };
        let below = if y < last_y { at + self.width * bytes } else { at };
        let upper = data[at] as f64 * (1.0 - across) + data[at + right] as f64 * across;
        let lower = data[below] as f64 * (1.0 - across) + data[below + right] as f64 * across;
        upper * (1.0 - down) + lower * down
    }
}

impl fmt::Debug for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{} {:?} picture", self.width, self.height, self.pixels)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn four_pixels() -> Picture {
        Picture::new(2, 2, Pixels::Rgb, (1..=12).collect()).unwrap()
    }

    #[test]
    fn flips_move_pixels_and_keep_their_colours() {
        let flipped = |horizontal, vertical| four_pixels().flipped(horizontal, vertical).data;
        assert_eq!(flipped(false, false), [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]);
        assert_eq!(flipped(true, false), [4, 5, 6, 1, 2, 3, 10, 11, 12, 7, 8, 9]);
        assert_eq!(flipped(false, true), [7, 8, 9, 10, 11, 12, 1, 2, 3, 4, 5, 6]);
        assert_eq!(flipped(true, true), [10, 11, 12, 7, 8, 9, 4, 5, 6, 1, 2, 3]);
    }

    #[test]
    fn fitting_averages_keeps_the_shape_and_never_enlarges() {
        assert_eq!(four_pixels().fitted(1).data, [6, 7, 8]);
        assert_eq!(*four_pixels().fitted(640), four_pixels());
        let wide = Picture::new(192, 108, Pixels::Grey, vec![9; 192 * 108]).unwrap();
        assert_eq!(*wide.fitted(80), Picture::new(80, 45, Pixels::Grey, vec![9; 80 * 45]).unwrap());
    }

    #[test]
    fn colour_and_grey_survive_jpeg() {
        let colour = Picture::new(24, 16, Pixels::Rgb, [200, 40, 90].repeat(24 * 16)).unwrap();
        assert_eq!(colour.grey().data[0], 93);
        for picture in [&colour, &colour.grey()] {
            let back = Picture::decode(&picture.to_jpeg(85).unwrap()).unwrap();
            assert_eq!((back.width, back.height, back.pixels), (24, 16, picture.pixels));
            assert!(back.data.iter().zip(&picture.data).all(|(a, b)| a.abs_diff(*b) <= 3));
        }
    }

    #[test]
    fn a_png_is_read_unless_it_is_too_large() {
        let decoded = |width| {
            let mut png = Cursor::new(Vec::new());
            let image = image::RgbaImage::from_pixel(width, 1, [1, 2, 3, 255].into());
            image.write_to(&mut png, image::ImageFormat::Png).unwrap();
            Picture::decode(png.get_ref())
        };
        assert_eq!(decoded(10_000).unwrap().data[..4], [1, 2, 3, 1]);
        assert!(decoded(10_001).is_err());
    }

    #[test]
    fn bytes_that_are_no_picture_are_refused() {
        let jpeg = four_pixels().to_jpeg(85).unwrap();
        for bytes in [&b""[..], b"no cameras available", &jpeg[..40]] {
            assert!(matches!(Picture::decode(bytes), Err(PictureError::Format(_))));
        }
        assert!(matches!(Picture::new(0, 4, Pixels::Grey, vec![]), Err(PictureError::Size(0, 4))));
        assert!(matches!(Picture::new(2, 2, Pixels::Rgb, vec![0; 11]), Err(PictureError::Length { needed: 12, .. })));
    }
}
