//! Draws a scene of quads, boxes, round things and markers as a camera would see it.

mod paint;
mod raster;
mod round;
#[cfg(test)]
mod tests;

use glam::{DAffine3, DMat3, DVec2, DVec3, dvec2};

use self::paint::Texture;
pub use self::paint::{Colour, Paint};
use super::{Distortion, Intrinsics, Marker, Picture, Pixels};

/// A rectangle or a triangle, from one corner along two edges. Its front is on the side of `across` × `up`.
#[derive(Clone, Debug)]
struct Face {
    corner: DVec3,
    across: DVec3,
    up: DVec3,
    is_triangle: bool,
    two_sided: bool,
    texture: Texture,
}

/// The things to draw, in metres with z up. Of two things in the same plane, the one added later shows.
#[derive(Clone, Debug)]
pub struct Scene {
    background: Colour,
    faces: Vec<Face>,
}

impl Scene {
    pub fn new(background: Colour) -> Self {
        Self { background, faces: Vec::new() }
    }

    /// A rectangle centred on `pose`, in its xy plane, and visible from both sides.
    pub fn add_quad(&mut self, pose: DAffine3, size: DVec2, paint: Paint) {
        self.add_face(pose, size, true, Texture::lit(paint, pose.z_axis, size));
    }

    /// A box centred on `pose`, visible from outside.
    pub fn add_box(&mut self, pose: DAffine3, size: DVec3, paint: Paint) {
        for axis in 0..3 {
            let [x, y, z] = [1, 2, 0].map(|next| DVec3::AXES[(axis + next) % 3]);
            for sign in [1.0, -1.0] {
                let side = pose * DAffine3::from_cols(x * sign, y, z * sign, z * sign * size / 2.0);
                let size = dvec2(size.dot(x), size.dot(y));
                self.add_face(side, size, false, Texture::lit(paint, side.z_axis, size));
            }
        }
    }

    /// A marker `size` wide, on paper that adds a white `margin` all round. Add it after what it is stuck to.
    pub fn add_marker(&mut self, pose: DAffine3, marker: Marker, size: f64, margin: f64) {
        let paper = DVec2::splat(size + 2.0 * margin);
        self.add_face(pose, paper, false, Texture::Marker { marker, margin: margin / size });
    }

    fn add_face(&mut self, pose: DAffine3, size: DVec2, two_sided: bool, texture: Texture) {
        let (across, up) = (pose.x_axis * size.x, pose.y_axis * size.y);
        self.faces.push(Face {
            corner: pose.translation - (across + up) / 2.0,
            across,
            up,
            is_triangle: false,
            two_sided,
            texture,
        });
    }

    /// The RGB picture of a camera whose optical frame has the pose `camera`. It sees nothing nearer than 5 mm.
    pub fn render(&self, lens: &Intrinsics, camera: DAffine3) -> Picture {
        let (width, height, focal) = (lens.width(), lens.height(), lens.focal());
        let pinhole = |centre: DVec2| DMat3::from_cols(DVec3::X * focal.x, DVec3::Y * focal.y, centre.extend(1.0));
        if lens.distortion() == Distortion::NONE {
            return raster::draw(self, pinhole(lens.centre()), camera, width, height);
        }
        // Draw all that the lens takes in through a pinhole, and then bend that.
        let size = dvec2(width as f64, height as f64);
        let pixels = || (0..height).flat_map(|y| (0..width).map(move |x| dvec2(x as f64, y as f64)));
        let ideal: Vec<DVec2> = pixels().map(|pixel| (lens.ray(pixel).truncate() * focal).clamp(-size, size)).collect();
        let least = ideal.iter().copied().fold(size, DVec2::min).floor();
        let extent = ideal.iter().copied().fold(-size, DVec2::max) - least + 2.0;
        let wide = raster::draw(self, pinhole(-least), camera, extent.x as usize, extent.y as usize);
        let colour = |at: DVec2| [0, 1, 2].map(|channel| wide.sample(at.x, at.y, channel).round() as u8);
        Picture { width, height, pixels: Pixels::Rgb, data: ideal.iter().flat_map(|&at| colour(at - least)).collect() }
    }
}

/// Adds a sensor's grain, the same for the same seed, with a standard deviation in grey levels.
pub fn add_noise(mut picture: Picture, deviation: f64, seed: u64) -> Picture {
    let mut rng = fastrand::Rng::with_seed(seed);
    let grains: [i16; 256] = std::array::from_fn(|index| {
        let even = (index as f64 - 127.5) / 128.0;
        (even * 3f64.sqrt() * deviation.min(255.0)).round() as i16
    });
    let (bytes, data) = (picture.pixels.bytes(), &mut picture.data[..]);
    let (mut at, mut random) = (0, 0);
    while at < data.len() {
        random = if random < 1 << 8 { rng.u64(..) | 1 << 56 } else { random };
        let (grain, end) = (grains[random as usize & 255], at + bytes);
        while at < end {
            let level = data[at] as i16 + grain;
            data[at] = if level & !255 == 0 { level as u8 } else { 255 * (level > 0) as u8 };
            at += 1;
        }
        random >>= 8;
    }
    picture
}
