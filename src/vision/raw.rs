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
}

impl Encoding {
    fn row_bytes(self, width: usize) -> usize {
        match self {
            Self::Grey => width,
            Self::Yuyv | Self::Uyvy => 4 * width.div_ceil(2),
            Self::Rgb | Self::Bgr => 3 * width,
            Self::Rgba | Self::Bgra => 4 * width,
        }
    }

    fn colour(self, row: &[u8], x: usize) -> [u8; 3] {
        let pair = x / 2 * 4;
        match self {
            Self::Grey => [row[x]; 3],
            Self::Rgb => [row[3 * x], row[3 * x + 1], row[3 * x + 2]],
            Self::Bgr => [row[3 * x + 2], row[3 * x + 1], row[3 * x]],
            Self::Rgba => [row[4 * x], row[4 * x + 1], row[4 * x + 2]],
            Self::Bgra => [row[4 * x + 2], row[4 * x + 1], row[4 * x]],
            Self::Yuyv => from_yuv(row[2 * x], row[pair + 1], row[pair + 3]),
            Self::Uyvy => from_yuv(row[2 * x + 1], row[pair], row[pair + 2]),
        }
    }
}

fn from_yuv(y: u8, u: u8, v: u8) -> [u8; 3] {
    let (light, u, v) = (298 * (i32::from(y) - 16) + 128, i32::from(u) - 128, i32::from(v) - 128);
    [409 * v, -100 * u - 208 * v, 516 * u].map(|colour| ((light + colour) >> 8).clamp(0, 255) as u8)
}

impl Picture {
    /// `stride` is the bytes from one row to the next, or 0 for rows with no padding.
    pub fn from_raw(
        [width, height]: [usize; 2],
        stride: usize,
        encoding: Encoding,
        frame: &[u8],
    ) -> Result<Self, PictureError> {
        check_size(width, height)?;
        let row_bytes = encoding.row_bytes(width);
        let stride = stride.max(row_bytes);
        let needed = stride.saturating_mul(height - 1).saturating_add(row_bytes);
        if frame.len() < needed {
            return Err(PictureError::Length { found: frame.len(), needed });
        }
        let pixels = if encoding == Encoding::Grey { Pixels::Grey } else { Pixels::Rgb };
        let mut data = Vec::with_capacity(width * height * pixels.bytes());
        for row in frame.chunks(stride).take(height) {
            match encoding {
                Encoding::Grey | Encoding::Rgb => data.extend(&row[..row_bytes]),
                _ => (0..width).for_each(|x| data.extend_from_slice(&encoding.colour(row, x))),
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
    fn a_frame_that_is_cut_short_is_refused() {
        assert!(Picture::from_raw([3, 2], 0, Encoding::Yuyv, &[0; 16]).is_ok());
        assert!(Picture::from_raw([3, 2], 0, Encoding::Yuyv, &[0; 15]).is_err());
        assert!(Picture::from_raw([3, 3], usize::MAX, Encoding::Grey, &[0; 9]).is_err());
        assert!(Picture::from_raw([3, 0], 0, Encoding::Grey, &[]).is_err());
    }
}
