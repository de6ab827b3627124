//! The picture as an ideal lens would have taken it, in colour and of bounded size.

use glam::{DMat3, DVec2, DVec3, IVec2, Vec3A, dvec2, ivec2};
use reins_model::{Object, box_corners};

use super::Viewpoint;
use crate::{Distortion, Picture, Pixels};

/// Red, green and blue, from 0 to 255.
pub type Rgb = Vec3A;

/// A larger picture is scaled down, which bounds the time.
const MAX_SIDE: usize = 800;
/// How much of its size a picture may gain on each side when it is straightened.
const MAX_SPREAD: f64 = 0.15;

pub struct Canvas {
    pub picture: Picture,
    pub eye: DVec3,
    pub table_z: f64,
    /// From a direction in the base frame to a homogeneous pixel.
    projection: DMat3,
    rays: DMat3,
    /// Whether the lens saw each pixel. Empty if it saw them all.
    seen: Vec<bool>,
}

impl Canvas {
    /// None if the lens does not fit the picture, or the camera is not above the table.
    pub fn new(picture: &Picture, view: &Viewpoint) -> Option<Self> {
        let longest = picture.width.max(picture.height);
        let source = picture.fitted(longest / longest.div_ceil(MAX_SIDE));
        let lens = view.lens.scaled_to(source.width, source.height).ok()?;
        let (focal, mut centre, mut seen) = (lens.focal(), lens.centre(), Vec::new());
        let last = dvec2(source.width as f64, source.height as f64) - 1.0;
        let picture = if lens.distortion() != Distortion::NONE {
            let ideal = |pixel: DVec2| lens.ray(pixel).truncate() * focal + centre;
            let first = ideal(DVec2::ZERO).clamp(-last * MAX_SPREAD, DVec2::ZERO).floor();
            let size = (ideal(last).clamp(last, last * (1.0 + MAX_SPREAD)).max(last) - first + 1.0).as_ivec2();
            centre -= first;
            let mut data = Vec::new();
            for at in pixels(IVec2::ZERO, size - 1, 1) {
                let from = lens.distortion().distort((at.as_dvec2() - centre) / focal) * focal + lens.centre();
                seen.push(from.cmpge(DVec2::ZERO).all() && from.cmple(last).all());
                data.extend(between(&source, from).to_array().map(|level| (level + 0.5) as u8));
            }
            Picture::new(size.x as usize, size.y as usize, Pixels::Rgb, data).ok()?
        } else {
            source.into_owned()
        };
        let pinhole = DMat3::from_cols(DVec3::X * focal.x, DVec3::Y * focal.y, centre.extend(1.0));
        let (projection, eye, table_z) = (pinhole * view.pose.matrix3.transpose(), view.eye(), view.table_z);
        let is_usable = eye.z > table_z && view.pose.is_finite() && projection.determinant().abs() > 0.0;
        is_usable.then(|| Self { picture, eye, table_z, projection, rays: projection.inverse(), seen })
    }

    pub fn size(&self) -> IVec2 {
        ivec2(self.picture.width as i32, self.picture.height as i32)
    }

    /// A pixel's place in a list of them all. None for one that the camera did not see.
    pub fn index(&self, at: IVec2) -> Option<usize> {
        let (x, y) = (at.x as usize, at.y as usize);
        let index = (x < self.picture.width && y < self.picture.height).then(|| y * self.picture.width + x)?;
        self.seen.get(index).is_none_or(|&seen| seen).then_some(index)
    }

    /// A pixel's colour. Outside the picture it is that of the nearest edge.
    pub fn colour(&self, at: IVec2) -> Rgb {
        let at = at.clamp(IVec2::ZERO, self.size() - 1);
        colour(&self.picture, at.y as usize * self.picture.width + at.x as usize)
    }

    pub fn between(&self, at: DVec2) -> Rgb {
        between(&self.picture, at)
    }

    /// The larger change of colour across a pixel, along its row or its column.
    pub fn contrast(&self, at: IVec2) -> f32 {
        let across = |step: IVec2| self.colour(at + step).distance_squared(self.colour(at - step));
        across(IVec2::X).max(across(IVec2::Y)).sqrt()
    }

    /// Where a point appears. One behind the camera lands far outside the picture.
    pub fn pixel(&self, point: DVec3) -> DVec2 {
        let seen = self.projection * (point - self.eye);
        seen.truncate() / seen.z.max(1e-6)
    }

    /// The pixels that a point's image moves along `direction`, for each metre that it moves along each axis.
    pub fn sensitivity(&self, point: DVec3, direction: DVec2) -> DVec3 {
        let seen = self.projection * (point - self.eye);
        self.projection.transpose() * direction.extend(-direction.dot(seen.truncate()) / seen.z) / seen.z
    }

    /// The width of a pixel at a point, in metres.
    pub fn pixel_size(&self, point: DVec3) -> f64 {
        (self.projection * (point - self.eye)).z.abs() * self.rays.x_axis.length()
    }

    pub fn ray(&self, pixel: DVec2) -> DVec3 {
        self.rays * pixel.extend(1.0)
    }

    /// The point of the table that a pixel shows. Above the horizon it is very far away.
    pub fn on_table(&self, pixel: DVec2) -> DVec3 {
        let ray = self.ray(pixel);
        self.eye + ray * ((self.table_z - self.eye.z) / ray.z.min(-1e-6))
    }

    /// The first and last pixel of the part of the picture that holds these points.
    pub fn around(&self, points: impl IntoIterator<Item = DVec3>) -> (IVec2, IVec2) {
        let widen = |(first, last): (DVec2, DVec2), at: DVec2| (first.min(at), last.max(at));
        let (first, last) = points.into_iter().map(|point| self.pixel(point)).fold((DVec2::MAX, DVec2::MIN), widen);
        ((first - 1.0).as_ivec2().max(IVec2::ZERO), (last + 2.0).as_ivec2().min(self.size() - 1))
    }

    pub fn around_object(&self, object: &Object) -> (IVec2, IVec2) {
        let pose = object.pose();
        self.around(box_corners(pose, object.size / 2.0))
    }
}

/// Every `step`th pixel of every `step`th row of a rectangle.
pub fn pixels(first: IVec2, last: IVec2, step: usize) -> impl Iterator<Item = IVec2> {
    (first.y..=last.y).step_by(step).flat_map(move |y| (first.x..=last.x).step_by(step).map(move |x| ivec2(x, y)))
}

/// The pixel that a place in the picture is in.
pub fn nearest(at: DVec2) -> IVec2 {
    // Truncation is much faster than rounding. It is wrong only just outside the picture.
    (at + 0.5).as_ivec2()
}

#[inline(always)]
fn colour(picture: &Picture, index: usize) -> Rgb {
    match picture.pixels {
        Pixels::Grey => Rgb::splat(picture.data[index].into()),
        Pixels::Rgb => {
            let levels = &picture.data[index * 3..index * 3 + 3];
            Rgb::new(levels[0].into(), levels[1].into(), levels[2].into())
        }
    }
}

fn between(picture: &Picture, at: DVec2) -> Rgb {
    let last = ivec2(picture.width as i32, picture.height as i32) - 1;
    let first = at.as_ivec2().clamp(IVec2::ZERO, last);
    let (next, share) = ((first + 1).min(last), (at - first.as_dvec2()).clamp(DVec2::ZERO, DVec2::ONE));
    let row = |y: i32| {
        let [left, right] = [first.x, next.x].map(|x| colour(picture, y as usize * picture.width + x as usize));
        left.lerp(right, share.x as f32)
    };
    row(first.y).lerp(row(next.y), share.y as f32)
}
