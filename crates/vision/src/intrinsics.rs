//! The camera model: a pinhole, and the lens's distortion.

use glam::{DAffine3, DMat3, DVec2, DVec3, dvec2};

use super::Distortion;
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
    #[error(
        "its camera_info file gives no picture size, and was made for about {}x{}, not for {}x{}. Add the \
         calibration's image_width and image_height to the file",
        from.0, from.1, to.0, to.1
    )]
    UnknownSize { from: (usize, usize), to: (usize, usize) },
}

/// A real lens's axis meets the picture within this share of each side from its middle.
const OFF_CENTRE: f64 = 0.05;

/// What is known of the picture for which a lens's figures hold.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Basis {
    Size,
    /// Only the angle that its width spans, so it may have any height.
    FieldOfView,
    /// Nothing. It is taken to be the one that the camera gives, if the axis is in its middle.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Intrinsics {
    width: usize,
    height: usize,
    focal: DVec2,
    centre: DVec2,
    distortion: Distortion,
    basis: Basis,
}

impl Intrinsics {
    /// A calibrated lens. `focal` and `centre` are in pixels.
    pub fn new(
        width: usize,
        height: usize,
        focal: DVec2,
        centre: DVec2,
        distortion: Distortion,
    ) -> Result<Self, LensError> {
        check_size(width, height)?;
        let finite = focal.is_finite() && centre.is_finite() && distortion.coefficients().iter().all(|k| k.is_finite());
        if !finite || focal.min_element() <= 0.0 {
            return Err(LensError::Uncalibrated);
        }
        Ok(Self { width, height, focal, centre, distortion, basis: Basis::Size })
    }

    /// A calibration that does not say how large its pictures were. [`Self::scaled_to`] settles that.
    pub fn of_unknown_size(focal: DVec2, centre: DVec2, distortion: Distortion) -> Result<Self, LensError> {
        let size = (centre * 2.0 + 1.0).round();
        let lens = Self::new(size.x as usize, size.y as usize, focal, centre, distortion);
        Ok(Self { basis: Basis::Unknown, ..lens.map_err(|_| LensError::Uncalibrated)? })
    }

    /// An ideal lens with this horizontal field of view, in radians.
    pub fn from_fov(width: usize, height: usize, fov: f64) -> Result<Self, LensError> {
        if !(1f64.to_radians()..=170f64.to_radians()).contains(&fov) {
            return Err(LensError::FieldOfView((fov.to_degrees() * 100.0).round() / 100.0));
        }
        let size = dvec2(width as f64, height as f64);
        let focal = DVec2::splat(size.x / 2.0 / (fov / 2.0).tan());
        Ok(Self { basis: Basis::FieldOfView, ..Self::new(width, height, focal, (size - 1.0) / 2.0, Distortion::NONE)? })
    }

    /// The same lens with this k1, and no other distortion.
    pub fn with_radial_distortion(self, k1: f64) -> Self {
        Self { distortion: Distortion::standard(&[k1]), ..self }
    }

    /// The horizontal field of view, as [`Self::from_fov`] takes it.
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

    pub fn distortion(&self) -> Distortion {
        self.distortion
    }

    /// The lens for a picture of this size. Give it the camera's own picture first, and only then a smaller copy.
    pub fn scaled_to(&self, width: usize, height: usize) -> Result<Self, LensError> {
        check_size(width, height)?;
        let (from, to, size) = ((self.width, self.height), (width, height), dvec2(width as f64, height as f64));
        let scale = size / dvec2(self.width as f64, self.height as f64);
        let (focal, centre, basis) = match self.basis {
            Basis::FieldOfView => (self.focal * scale.x, (size - 1.0) / 2.0, Basis::FieldOfView),
            Basis::Unknown if (self.centre / size - 0.5).abs().max_element() > OFF_CENTRE => {
                return Err(LensError::UnknownSize { from, to });
            }
            Basis::Unknown => (self.focal, self.centre, Basis::Size),
            Basis::Size if (scale.x / scale.y - 1.0).abs() > 0.01 => return Err(LensError::Shape { from, to }),
            Basis::Size => (self.focal * scale, (self.centre + 0.5) * scale - 0.5, Basis::Size),
        };
        Ok(Self { basis, ..Self::new(width, height, focal, centre, self.distortion)? })
    }

    /// Where a point of the optical frame appears, which may be outside the picture. None behind the camera.
    pub fn project(&self, point: DVec3) -> Option<DVec2> {
        (point.z > 0.0).then(|| self.distortion.distort(point.truncate() / point.z) * self.focal + self.centre)
    }

    /// The point at z = 1 in the optical frame that a pixel shows.
    pub fn ray(&self, pixel: DVec2) -> DVec3 {
        self.distortion.undistort((pixel - self.centre) / self.focal).extend(1.0)
    }
}

/// The optical frame of a camera whose body (x forward, y left, z up) has this pose.
pub fn optical_frame(body: DAffine3) -> DAffine3 {
    body * DAffine3::from_mat3(DMat3::from_cols(DVec3::NEG_Y, DVec3::NEG_Z, DVec3::X))
}

/// The optical frame of a camera at `position`, with `up` towards its picture's top. None if `up` is along the view.
pub fn looking_at(position: DVec3, target: DVec3, up: DVec3) -> Option<DAffine3> {
    let forward = (target - position).try_normalize()?;
    let right = forward.cross(up).try_normalize()?;
    Some(DAffine3::from_cols(right, forward.cross(right), forward, position))
}

#[cfg(test)]
mod tests {
    use glam::dvec3;

    use super::*;

    fn barrel() -> Intrinsics {
        let distortion = Distortion::standard(&[-0.3, 0.1, 0.002, -0.001, 0.01]);
        Intrinsics::new(640, 480, dvec2(520.0, 525.0), dvec2(315.0, 244.0), distortion).unwrap()
    }

    /// Each with where OpenCV's `projectPoints` puts (0.5, -0.3, 1.1).
    fn lenses() -> [(Intrinsics, DVec2); 4] {
        let full = [-0.3, 0.1, 0.002, -0.001, 0.01, 0.02, -0.03, 0.04, 0.003, -0.002, 0.001, 0.004, 0.02, -0.03];
        [
            (Distortion::standard(&full[..8]), dvec2(531.8386, 112.8524)),
            (Distortion::standard(&full), dvec2(533.9461, 112.2764)),
            (Distortion::standard(&[12.6, 9.1, 0.001, 0.0, 0.4, 13.0, 13.9, 2.3]), dvec2(529.4970, 114.2119)),
            (Distortion::Fisheye([-0.031, 0.012, -0.008, 0.002]), dvec2(530.8661, 113.2350)),
        ]
        .map(|(distortion, pixel)| (Intrinsics { distortion, ..barrel() }, pixel))
    }

    #[test]
    fn a_point_lands_where_opencv_puts_it() {
        for (lens, pixel) in lenses() {
            assert!(lens.project(dvec3(0.5, -0.3, 1.1)).unwrap().distance(pixel) < 1e-3, "{lens:?}");
        }
        assert_eq!(barrel().project(DVec3::NEG_Z), None);
    }

    #[test]
    fn a_ray_projects_back_onto_its_pixel() {
        for (lens, _) in lenses() {
            for pixel in [dvec2(0.0, 0.0), dvec2(639.0, 479.0), dvec2(315.0, 244.0), dvec2(20.0, 400.0)] {
                assert!(lens.project(lens.ray(pixel) * 3.0).unwrap().distance(pixel) < 1e-4, "{lens:?} {pixel}");
            }
        }
    }

    #[test]
    fn a_pixel_beyond_what_a_lens_can_show_gets_a_ray_on_its_own_side() {
        for distortion in [Distortion::standard(&[-0.9]), Distortion::Fisheye([0.0; 4])] {
            let ray = Intrinsics { distortion, ..barrel() }.ray(dvec2(2000.0, 244.0));
            assert!(ray.is_finite() && ray.x > 0.5, "{ray}");
        }
    }

    #[test]
    fn a_field_of_view_fits_a_picture_of_any_shape() {
        let lens = |width, height| Intrinsics::from_fov(width, height, 1.0).unwrap().with_radial_distortion(-0.1);
        assert_eq!(lens(640, 480).scaled_to(640, 360).unwrap(), lens(640, 360));
        assert_eq!(lens(640, 480).scaled_to(1280, 720).unwrap(), lens(1280, 720));
    }

    #[test]
    fn a_calibration_of_unknown_size_fits_only_a_picture_that_has_its_axis_in_the_middle() {
        let lens = Intrinsics::of_unknown_size(barrel().focal, barrel().centre, barrel().distortion).unwrap();
        assert_eq!(lens.scaled_to(640, 480).unwrap(), barrel());
        for (width, height) in [(800, 600), (640, 360), (320, 240)] {
            assert!(
                lens.scaled_to(width, height).unwrap_err().to_string().contains("Add the calibration's image_width")
            );
        }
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
