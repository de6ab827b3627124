//! Uncompressed frames, as cameras and ROS hand them over.

use super::picture::check_size;
use super::{Picture, PictureError, Pixels};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Grey,
    Rgb,
    Bgr,
    Rgba,
    Bgra,
    /// Two pixels share their colour, in BT.601's limited range.
    Yuyv,
    Uyvy,
    /// A plane of brightness, then one of colours, each of which four pixels share. U comes first.
    Nv12,
    /// The same, with V first.
    Nv21,
    /// Like [`Self::Nv12`], with a colour for each pixel.
    Nv24,
    /// A sensor's own mosaic. In each square of four, the red pixel is in this column and row.
    Bayer {
        red: [usize; 2],
    },
}

/// A frame that is long enough for its size.
struct RawImage<'a> {
    bytes: &'a [u8],
    size: [usize; 2],
    stride: usize,
}

impl Encoding {
    /// The bytes in a row of the first plane.
    fn row_bytes(self, width: usize) -> usize {
        match self {
            Self::Grey | Self::Nv24 | Self::Bayer { .. } => width,
            Self::Nv12 | Self::Nv21 => width.next_multiple_of(2),
            Self::Yuyv | Self::Uyvy => 4 * width.div_ceil(2),
            Self::Rgb | Self::Bgr => 3 * width,
            Self::Rgba | Self::Bgra => 4 * width,
        }
    }

    /// The number of rows in all planes together.
    fn rows(self, height: usize) -> usize {
        match self {
            Self::Nv12 | Self::Nv21 => height + height.div_ceil(2),
            Self::Nv24 => 3 * height,
            _ => height,
        }
    }

    fn colour(self, &RawImage { bytes, size: [width, height], stride }: &RawImage, x: usize, y: usize) -> [u8; 3] {
        let (row, pair) = (&bytes[y * stride..], x / 2 * 4);
        let shared = |channel: usize| bytes[(height + y / 2) * stride + x / 2 * 2 + channel];
        match self {
            Self::Grey => [row[x]; 3],
            Self::Rgb => [row[3 * x], row[3 * x + 1], row[3 * x + 2]],
            Self::Bgr => [row[3 * x + 2], row[3 * x + 1], row[3 * x]],
            Self::Rgba => [row[4 * x], row[4 * x + 1], row[4 * x + 2]],
            Self::Bgra => [row[4 * x + 2], row[4 * x + 1], row[4 * x]],
            Self::Yuyv => from_yuv(row[2 * x], row[pair + 1], row[pair + 3]),
            Self::Uyvy => from_yuv(row[2 * x + 1], row[pair], row[pair + 2]),
            Self::Nv12 => from_yuv(row[x], shared(0), shared(1)),
            Self::Nv21 => from_yuv(row[x], shared(1), shared(0)),
            Self::Nv24 => {
                let colours = &bytes[(height + 2 * y) * stride + 2 * x..];
                from_yuv(row[x], colours[0], colours[1])
            }
            Self::Bayer { red: [column, line] } => {
                let at = |dx: usize, dy: usize| {
                    bytes[((y & !1) + dy).min(height - 1) * stride + ((x & !1) + dx).min(width - 1)]
                };
                [at(column, line), at(1 - column, line).midpoint(at(column, 1 - line)), at(1 - column, 1 - line)]
            }
        }
    }
}

fn from_yuv(y: u8, u: u8, v: u8) -> [u8; 3] {
    let (light, u, v) = (298 * (i32::from(y) - 16) + 128, i32::from(u) - 128, i32::from(v) - 128);
    [409 * v, -100 * u - 208 * v, 516 * u].map(|colour| ((light + colour) >> 8).clamp(0, 255) as u8)
}

impl Picture {
    /// Converts a raw frame. `stride` is the bytes from one row to the next, or 0 for rows with no padding.
    pub fn from_raw(
        [width, height]: [usize; 2],
        stride: usize,
        encoding: Encoding,
        frame: &[u8],
    ) -> Result<Self, PictureError> {
        check_size(width, height)?;
        let (row_bytes, rows) = (encoding.row_bytes(width), encoding.rows(height));
        // Some publishers count a row's share of the colour plane into its stride.
        let covers_all_planes = stride.saturating_mul(height) == frame.len();
        let stride = if covers_all_planes { frame.len() / rows } else { stride }.max(row_bytes);
        // The last row needs no padding. In Nv24 it takes two strides.
        let last = if encoding == Encoding::Nv24 { 2 } else { 1 };
        let needed = stride.saturating_mul(rows - last).saturating_add(last * row_bytes);
        if frame.len() < needed {
            return Err(PictureError::Length { found: frame.len(), needed });
        }
        let pixels = if encoding == Encoding::Grey { Pixels::Grey } else { Pixels::Rgb };
        let mut data = Vec::with_capacity(width * height * pixels.bytes());
        let frame = RawImage { bytes: frame, size: [width, height], stride };
        for y in 0..height {
            match encoding {
                Encoding::Grey | Encoding::Rgb => data.extend(&frame.bytes[y * stride..][..row_bytes]),
                _ => (0..width).for_each(|x| data.extend_from_slice(&encoding.colour(&frame, x, y))),
            }
        }
        Self::new(width, height, pixels, data)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_gives_red_beside_red_whatever_pads_its_rows() {
        for (encoding, row) in [
            (Encoding::Rgb, &[255, 0, 0, 255, 0, 0][..]),
            (Encoding::Bgr, &[0, 0, 255, 0, 0, 255]),
            (Encoding::Rgba, &[255, 0, 0, 9, 255, 0, 0, 9]),
            (Encoding::Bgra, &[0, 0, 255, 9, 0, 0, 255, 9]),
            (Encoding::Yuyv, &[81, 90, 81, 240]),
            (Encoding::Uyvy, &[90, 81, 240, 81]),
        ] {
            let picture = Picture::from_raw([2, 2], row.len() + 3, encoding, &[row, &[7; 3], row].concat());
            assert_eq!(picture.unwrap().data, [255, 0, 0].repeat(4), "{encoding:?}");
        }
    }

    #[test]
    fn planes_and_mosaics_give_red_above_blue() {
        let (red, blue) = ([255, 0, 0].repeat(4), [0, 0, 255].repeat(4));
        let lights = [[81, 81], [81, 81], [41, 41], [41, 41]];
        for (encoding, rows) in [
            (Encoding::Nv12, [&lights[..], &[[90, 240], [240, 110]]].concat()),
            (Encoding::Nv21, [&lights[..], &[[240, 90], [110, 240]]].concat()),
            (Encoding::Nv24, [&lights[..], &[[90, 240]; 4], &[[240, 110]; 4]].concat()),
            (Encoding::Bayer { red: [1, 0] }, vec![[0, 255], [0, 0], [0, 0], [255, 0]]),
        ] {
            // The stride of one plane, and of all together.
            for stride in [0, 2, rows.len() / 2] {
                let picture = Picture::from_raw([2, 4], stride, encoding, rows.as_flattened()).unwrap();
                assert_eq!(picture.data, [&red[..], &blue].concat(), "{encoding:?} {stride}");
            }
        }
    }

    #[test]
    fn no_size_stride_or_length_panics() {
        let bayer = Encoding::Bayer { red: [1, 1] };
        for encoding in [Encoding::Nv12, Encoding::Nv21, Encoding::Nv24, Encoding::Uyvy, bayer] {
            for (width, height, stride) in (0..125).map(|case| (1 + case % 5, 1 + case / 5 % 5, case / 25 * 2)) {
                let read = |length| Picture::from_raw([width, height], stride, encoding, &vec![0; length]).is_ok();
                assert!((0..=200).filter(|&length| read(length)).count() > 1 && !read(0));
            }
        }
    }

    #[test]
    fn a_frame_that_is_cut_short_is_refused() {
        assert!(Picture::from_raw([3, 2], 0, Encoding::Yuyv, &[0; 16]).is_ok());
        assert!(Picture::from_raw([3, 2], 0, Encoding::Yuyv, &[0; 15]).is_err());
        assert!(Picture::from_raw([3, 3], usize::MAX, Encoding::Grey, &[0; 9]).is_err());
        assert!(Picture::from_raw([3, 0], 0, Encoding::Grey, &[]).is_err());
    }
}
