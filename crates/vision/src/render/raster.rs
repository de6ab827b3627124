//! Works out which face each pixel shows.

use glam::{DAffine3, DMat3, DVec3};

use super::{Face, Picture, Pixels, Scene};

const NEAR: f64 = 0.005;
/// The allowance for rounding, which must neither open a crack between faces nor hide the later of two in one plane.
const SLACK: f64 = 1e-9;
/// The faces are picked out once for this many rows, since a ball has thousands of small ones.
const BAND: usize = 8;

/// A quantity that is linear in a pixel's coordinates.
#[derive(Clone, Copy)]
pub struct Linear {
    pub per_x: f64,
    pub per_y: f64,
    constant: f64,
}

impl Linear {
    fn new(terms: DVec3) -> Self {
        Self { per_x: terms.x, per_y: terms.y, constant: terms.z }
    }

    pub fn at(&self, x: f64, y: f64) -> f64 {
        self.per_x * x + self.per_y * y + self.constant
    }
}

/// A face as the picture shows it. With u and v running from 0 to 1 along its edges and z the depth, u/z, v/z and
/// 1/z are all linear. So are its edges and the near plane, which clips it with no need to cut polygons.
pub struct Projected<'a> {
    face: &'a Face,
    pub u: Linear,
    pub v: Linear,
    pub nearness: Linear,
    /// The face covers the pixels where none of these is negative.
    bounds: [Linear; 5],
    /// The first and the last row that it may cover.
    rows: (f64, f64),
}

impl<'a> Projected<'a> {
    fn new(face: &'a Face, camera: DVec3, to_pixels: DMat3, (right, bottom): (f64, f64)) -> Option<Self> {
        let from_camera = DMat3::from_cols(face.across, face.up, face.corner - camera);
        let behind = from_camera.determinant();
        if !behind.is_normal() || (behind > 0.0 && !face.two_sided) {
            return None;
        }
        let seen = to_pixels * from_camera;
        let rows = seen.inverse().transpose();
        let (u, v, nearness) = (rows.x_axis, rows.y_axis, rows.z_axis);
        let far_edges = if face.is_triangle { [u + v; 2] } else { [u, v] };
        let bounds = [u, v, nearness - far_edges[0], nearness - far_edges[1], DVec3::Z / NEAR - nearness];
        let bounds = bounds.map(|bound| Linear::new(bound + nearness * SLACK));
        let corners = [(0.0, 0.0), (right, 0.0), (0.0, bottom), (right, bottom)];
        let in_view = bounds.iter().all(|bound| corners.iter().any(|&(x, y)| bound.at(x, y) >= 0.0));
        in_view.then(|| Self {
            face,
            u: Linear::new(u),
            v: Linear::new(v),
            nearness: Linear::new(nearness),
            bounds,
            rows: rows_of(seen),
        })
    }

    /// The first pixel that it covers in a row, and the one after the last.
    fn span(&self, y: f64, width: usize) -> (usize, usize) {
        let (mut left, mut right) = (0.0, (width - 1) as f64);
        for bound in &self.bounds {
            let start = bound.at(0.0, y);
            if bound.per_x > 0.0 {
                left = f64::max(left, -start / bound.per_x);
            } else if bound.per_x < 0.0 {
                right = f64::min(right, -start / bound.per_x);
            } else if start < 0.0 {
                return (0, 0);
            }
            if left > right {
                return (0, 0);
            }
        }
        (left.ceil() as usize, right as usize + 1)
    }
}

/// The rows between which a face lies, given its two edges and its corner in homogeneous pixels.
fn rows_of(seen: DMat3) -> (f64, f64) {
    let corners = [DVec3::ZERO, seen.x_axis, seen.y_axis, seen.x_axis + seen.y_axis].map(|edge| seen.z_axis + edge);
    if corners.iter().any(|corner| corner.z < NEAR) {
        return (f64::NEG_INFINITY, f64::INFINITY);
    }
    let rows = corners.map(|corner| corner.y / corner.z);
    (rows.into_iter().fold(f64::INFINITY, f64::min) - 1.0, rows.into_iter().fold(f64::NEG_INFINITY, f64::max) + 1.0)
}

pub fn draw(scene: &Scene, pinhole: DMat3, camera: DAffine3, width: usize, height: usize) -> Picture {
    let (to_pixels, size) = (pinhole * camera.matrix3.transpose(), (width as f64, height as f64));
    let faces: Vec<Projected> =
        scene.faces.iter().filter_map(|face| Projected::new(face, camera.translation, to_pixels, size)).collect();
    let mut data = scene.background.repeat(width * height);
    let mut in_band = Vec::new();
    for (y, row) in data.chunks_exact_mut(width * 3).enumerate() {
        if y % BAND == 0 {
            let reaches = |(first, last): (f64, f64)| first < (y + BAND) as f64 && last >= y as f64;
            in_band = faces.iter().zip(1..).filter(|(face, _)| reaches(face.rows)).collect();
        }
        // 0 is the background, infinitely far away.
        let (nearest, owners) = (&mut vec![0.0; width][..], &mut vec![0; width][..]);
        for &(face, owner) in &in_band {
            let (mut x, end) = face.span(y as f64, width);
            let (mut nearness, step) = (face.nearness.at(x as f64, y as f64), face.nearness.per_x);
            while x < end {
                if nearness * (1.0 + SLACK) > nearest[x] {
                    nearest[x] = nearness;
                    owners[x] = owner;
                }
                nearness += step;
                x += 1;
            }
        }
        let mut x = 0;
        while x < width {
            let (start, owner): (usize, usize) = (x, owners[x]);
            while x < width && owners[x] == owner {
                x += 1;
            }
            if let Some(face) = owner.checked_sub(1).map(|index| &faces[index]) {
                face.face.texture.paint(face, start as f64, y as f64, &mut row[start * 3..x * 3]);
            }
        }
    }
    Picture { width, height, pixels: Pixels::Rgb, data }
}
