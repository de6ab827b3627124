//! The camera model: a pinhole, and the lens's distortion.

use glam::{DAffine3, DMat3, DVec2, DVec3, dvec2};

use super::picture::{PictureError, check_size};

#[derive(Debug, thiserror::Error)]
pub enum LensError {
    #[error(transparent)]
    Size(#[from] PictureError),
    #[error("a field of view of {0} degrees is outside the range 1 to 170")]
    FieldOfView(f64),
    #[error("the focal lengths must be above 0, and every figure finite. Calibrate the camera first")]
    Uncalibrated,
    #[error(
        "the camera was calibrated at {}x{}, and a picture of {}x{} has another shape, so it is cropped \
         differently. Calibrate at the size in use, or take pictures of the calibrated shape",
        from.0, from.1, to.0, to.1
    )]
    Shape { from: (usize, usize), to: (usize, usize) },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Intrinsics {
    width: usize,
    height: usize,
    focal: DVec2,
    centre: DVec2,
    distortion: [f64; 8],
}

impl Intrinsics {
    /// `focal` and `centre` are in pixels. `distortion` is k1, k2, p1, p2, k3, k4, k5, k6: ROS's
    /// `rational_polynomial`, of which `plumb_bob` is the first five.
    pub fn new(
        width: usize,
        height: usize,
        focal: DVec2,
        centre: DVec2,
        distortion: [f64; 8],
    ) -> Result<Self, LensError> {
        check_size(width, height)?;
        let finite = focal.is_finite() && centre.is_finite() && distortion.iter().all(|k| k.is_finite());
        if !finite || focal.min_element() <= 0.0 {
            return Err(LensError::Uncalibrated);
        }
        Ok(Self { width, height, focal, centre, distortion })
    }

    /// An ideal lens with this horizontal field of view, in radians.
    pub fn from_fov(width: usize, height: usize, fov: f64) -> Result<Self, LensError> {
        if !(1f64.to_radians()..=170f64.to_radians()).contains(&fov) {
            return Err(LensError::FieldOfView((fov.to_degrees() * 100.0).round() / 100.0));
        }
        let size = dvec2(width as f64, height as f64);
        Self::new(width, height, DVec2::splat(size.x / 2.0 / (fov / 2.0).tan()), (size - 1.0) / 2.0, [0.0; 8])
    }

    /// With this k1, and no other distortion.
    pub fn with_radial_distortion(self, k1: f64) -> Self {
        Self { distortion: [k1, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], ..self }
    }

    /// The inverse of [`Self::from_fov`].
    pub fn fov(&self) -> f64 {
        2.0 * (self.width as f64 / 2.0 / self.focal.x).atan()
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn height(&self) -> usize {
        self.height
    }

    pub fn focal(&self) -> DVec2 {
        self.focal
    }

    pub fn centre(&self) -> DVec2 {
        self.centre
    }

    pub fn distortion(&self) -> [f64; 8] {
        self.distortion
    }

    /// The same view at another resolution.
    pub fn scaled_to(&self, width: usize, height: usize) -> Result<Self, LensError> {
        check_size(width, height)?;
        let scale = dvec2(width as f64 / self.width as f64, height as f64 / self.height as f64);
        if (scale.x / scale.y - 1.0).abs() > 0.01 {
            return Err(LensError::Shape { from: (self.width, self.height), to: (width, height) });
        }
        Self::new(width, height, self.focal * scale, (self.centre + 0.5) * scale - 0.5, self.distortion)
    }

    /// Where a point of the optical frame appears, which may be outside the picture. None behind the camera.
    pub fn project(&self, point: DVec3) -> Option<DVec2> {
        (point.z > 0.0).then(|| {
            let ideal = dvec2(point.x / point.z, point.y / point.z);
            let (radial, tangential) = self.bend(ideal);
            (ideal * radial + tangential) * self.focal + self.centre
        })
    }

    /// The point at z = 1 in the optical frame that a pixel shows.
    pub fn ray(&self, pixel: DVec2) -> DVec3 {
        let seen = (pixel - self.centre) / self.focal;
        let mut ideal = seen;
        for _ in 0..50 {
            let (radial, tangential) = self.bend(ideal);
            let next = (seen - tangential) / radial;
            // A calibration's polynomial can fold over beyond the area that it was fitted to.
            if radial < 0.1 || next.abs_diff_eq(ideal, 1e-10) {
                break;
            }
            ideal = next;
        }
        ideal.extend(1.0)
    }

    fn bend(&self, DVec2 { x, y }: DVec2) -> (f64, DVec2) {
        let [k1, k2, p1, p2, k3, k4, k5, k6] = self.distortion;
        let r2 = x * x + y * y;
        let radial = (1.0 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1.0 + r2 * (k4 + r2 * (k5 + r2 * k6)));
        (radial, dvec2(2.0 * p1 * x * y + p2 * (r2 + 2.0 * x * x), p1 * (r2 + 2.0 * y * y) + 2.0 * p2 * x * y))
    }
}

/// The optical frame of a camera whose body (x forward, y left, z up) has this pose.
pub fn optical_frame(body: DAffine3) -> DAffine3 {
    body * DAffine3::from_mat3(DMat3::from_cols(DVec3::NEG_Y, DVec3::NEG_Z, DVec3::X))
}

/// The optical frame of a camera at `eye`, with `up` towards the top of its picture. None if `up` is along the view.
pub fn looking_at(eye: DVec3, target: DVec3, up: DVec3) -> Option<DAffine3> {
    let forward = (target - eye).try_normalize()?;
    let right = forward.cross(up).try_normalize()?;
    Some(DAffine3::from_cols(right, forward.cross(right), forward, eye))
}

#[cfg(test)]
mod tests {
    use glam::dvec3;

    use super::*;

    fn barrel() -> Intrinsics {
        let distortion = [-0.3, 0.1, 0.002, -0.001, 0.01, 0.0, 0.0, 0.0];
        Intrinsics::new(640, 480, dvec2(520.0, 525.0), dvec2(315.0, 244.0), distortion).unwrap()
    }

    #[test]
    fn a_point_lands_where_opencvs_project_points_puts_it() {
        let lens = Intrinsics { distortion: [-0.3, 0.1, 0.002, -0.001, 0.01, 0.02, -0.03, 0.04], ..barrel() };
        assert!(lens.project(dvec3(0.5, -0.3, 1.1)).unwrap().distance(dvec2(531.8386, 112.8524)) < 1e-3);
    }

    #[test]
    fn a_ray_projects_back_onto_its_pixel() {
        for pixel in [dvec2(0.0, 0.0), dvec2(639.0, 479.0), dvec2(315.0, 244.0), dvec2(20.0, 400.0)] {
            assert!(barrel().project(barrel().ray(pixel) * 3.0).unwrap().distance(pixel) < 1e-4);
        }
        assert_eq!(barrel().project(DVec3::NEG_Z), None);
    }

    #[test]
    fn the_field_of_view_ends_at_the_pictures_edge() {
        let lens = Intrinsics::from_fov(640, 480, 90f64.to_radians()).unwrap();
        assert!(lens.project(dvec3(1.0, 0.0, 1.0)).unwrap().distance(dvec2(639.5, 239.5)) < 1e-9);
        for (degrees, allowed) in [(0.9, false), (1.0, true), (170.0, true), (170.1, false), (f64::NAN, false)] {
            assert_eq!(Intrinsics::from_fov(640, 480, degrees.to_radians()).is_ok(), allowed, "{degrees}");
        }
    }

    #[test]
    fn scaling_keeps_the_view_and_refuses_another_shape() {
        let corner = barrel().scaled_to(1280, 960).unwrap().ray(dvec2(1279.5, 959.5));
        assert!(corner.distance(barrel().ray(dvec2(639.5, 479.5))) < 1e-9);
        assert!(barrel().scaled_to(1280, 720).unwrap_err().to_string().contains("calibrated at 640x480"));
    }

    #[test]
    fn a_level_body_looks_along_x_with_z_up() {
        assert_eq!(looking_at(DVec3::ZERO, DVec3::X, DVec3::Z), Some(optical_frame(DAffine3::IDENTITY)));
        assert_eq!(looking_at(DVec3::Z, DVec3::ZERO, DVec3::Z), None);
    }
}
