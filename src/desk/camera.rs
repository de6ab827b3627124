//! A fixed camera's lens and place, from the sheet's markers in its pictures.

use glam::{DAffine3, DQuat, DVec2, DVec3};

use super::least_squares::{Solution, minimise};
use crate::vision::sheet::{self, BoardMarker};
use crate::vision::{Intrinsics, Known, Picture, detect, marker_pose};

const MIN_MARKERS: usize = 6;
/// How well a corner is found, in pixels of a picture that is 640 wide.
const CORNER_ERROR: f64 = 0.3;
/// The largest reprojection error, in the same pixels. A marker that fits worse is partly hidden, and is left out.
const MAX_REPROJECTION_ERROR: f64 = 1.5;
/// The fields of view at which the search for an unknown lens begins.
const FOVS_DEG: [f64; 2] = [55.0, 100.0];
/// The prior for a lens: its field of view, and the spread of its log focal length and of its distortion.
const USUAL_FOV: f64 = 70f64.to_radians();
const FOCAL_ERROR: f64 = 0.7;
const DISTORTION_ERROR: f64 = 0.2;
/// The least camera tilt. Head-on, a flat sheet looks the same from near with a wide lens as from far with a long one.
const MIN_SLANT: f64 = 10f64.to_radians();
const MAX_FOCAL_DEVIATION: f64 = 0.06;

#[derive(Clone, Copy, Debug)]
pub struct CameraFit {
    pub lens: Intrinsics,
    /// The optical frame's pose in the arm's base frame.
    pub pose: DAffine3,
    /// The root mean square of the corners' errors, in pixels.
    pub error: f64,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum CameraProblem {
    #[error(
        "it sees {0} of the sheet's markers, and needs {MIN_MARKERS}. Clear the sheet, light it, and aim the camera at it from nearer"
    )]
    TooFewMarkers(usize),
    #[error(
        "it looks too nearly straight down for a flat sheet to show its lens. Set it at a slant of 30° or more, or give its fov_deg"
    )]
    LensUnknown,
    #[error(
        "the markers fit badly. Flatten the sheet, keep the camera still, and check its fov_deg or camera_info if it has one"
    )]
    BadFit,
}

/// A marker of the board, and its corners in the picture.
#[derive(Clone, Copy)]
pub(super) struct Detection {
    marker: BoardMarker,
    corners: [DVec2; 4],
}

impl Detection {
    /// Each of the board's markers that any of the pictures shows, with its corners averaged.
    pub(super) fn in_pictures(pictures: &[Picture]) -> Vec<Self> {
        let found: Vec<_> = pictures.iter().flat_map(|picture| detect(picture, sheet::dictionary())).collect();
        let seen = |marker: BoardMarker| {
            let own: Vec<_> = found.iter().filter(|found| found.id == marker.id).collect();
            let mean = |corner: usize| own.iter().map(|found| found.corners[corner]).sum::<DVec2>() / own.len() as f64;
            (!own.is_empty()).then(|| Self { marker, corners: std::array::from_fn(mean) })
        };
        sheet::board().filter_map(seen).collect()
    }

    /// How far each corner is from where a camera with this lens and pose would see it.
    pub(super) fn residuals(&self, lens: &Intrinsics, to_optical: &DAffine3, origin: DVec3) -> Option<[DVec2; 4]> {
        let [a, b, c, d] = self.marker.corners(origin).map(|corner| lens.project(to_optical.transform_point3(corner)));
        Some([a? - self.corners[0], b? - self.corners[1], c? - self.corners[2], d? - self.corners[3]])
    }
}

/// The camera being fitted. Its values are a turn and a shift of the first guess, then for an unknown lens the log
/// of its focal length over the usual one, and perhaps its distortion.
struct Model {
    size: [usize; 2],
    known_lens: Option<Intrinsics>,
    first_guess: DAffine3,
    origin: DVec3,
}

impl Model {
    fn lens(&self, values: &[f64]) -> Option<Intrinsics> {
        if self.known_lens.is_some() {
            return self.known_lens;
        }
        let fov = 2.0 * ((USUAL_FOV / 2.0).tan() / values[6].exp()).atan();
        let lens = Intrinsics::from_fov(self.size[0], self.size[1], fov).ok()?;
        Some(lens.with_radial_distortion(values.get(7).copied().unwrap_or(0.0)))
    }

    fn to_optical(&self, values: &[f64]) -> DAffine3 {
        let (turn, shift) = (DVec3::from_slice(values), DVec3::from_slice(&values[3..]));
        self.first_guess * DAffine3::from_rotation_translation(DQuat::from_scaled_axis(turn), shift)
    }

    /// How many of this picture's pixels make one pixel of a picture that is 640 wide.
    fn pixel(&self) -> f64 {
        (self.size[0] as f64 / 640.0).max(1.0)
    }

    fn solve(&self, seen: &[Detection], start: &[f64]) -> Option<Solution> {
        let corner_error = CORNER_ERROR * self.pixel();
        minimise(start, &|values| {
            let (lens, to_optical) = (self.lens(values)?, self.to_optical(values));
            let residuals: Option<Vec<_>> =
                seen.iter().map(|seen| seen.residuals(&lens, &to_optical, self.origin)).collect();
            let corners = residuals?.into_iter().flatten().flat_map(|error| (error / corner_error).to_array());
            let priors = values[6..].iter().zip([FOCAL_ERROR, DISTORTION_ERROR]).map(|(value, error)| value / error);
            Some(corners.chain(priors).collect())
        })
    }

    fn misfit(&self, seen: &Detection, values: &[f64]) -> f64 {
        let residuals = self.lens(values).and_then(|lens| seen.residuals(&lens, &self.to_optical(values), self.origin));
        residuals.map_or(f64::INFINITY, |residuals| {
            (residuals.iter().map(|error| error.length_squared()).sum::<f64>() / 4.0).sqrt()
        })
    }
}

/// Fits a camera's pose and lens. `pictures` and `known_lens` are of one size. The sheet's origin lies at `origin`.
pub fn fit_camera(
    pictures: &[Picture],
    known_lens: Option<Intrinsics>,
    origin: DVec3,
) -> Result<CameraFit, CameraProblem> {
    let mut seen = Detection::in_pictures(pictures);
    let (Some(picture), MIN_MARKERS..) = (pictures.first(), seen.len()) else {
        return Err(CameraProblem::TooFewMarkers(seen.len()));
    };
    let (model, mut fit) =
        best_start([picture.width(), picture.height()], known_lens, origin, &seen).ok_or(CameraProblem::BadFit)?;
    let min_markers = MIN_MARKERS.max(seen.len() * 2 / 3);
    while let Some(worst) = (0..seen.len())
        .max_by(|&a, &b| model.misfit(&seen[a], &fit.values).total_cmp(&model.misfit(&seen[b], &fit.values)))
        .filter(|&worst| model.misfit(&seen[worst], &fit.values) > MAX_REPROJECTION_ERROR * model.pixel())
    {
        seen.swap_remove(worst);
        fit = model.solve(&seen, &fit.values).filter(|_| seen.len() >= min_markers).ok_or(CameraProblem::BadFit)?;
    }
    // Distortion that the sheet hardly shows would be a guess, and a wild one beyond the sheet's edge.
    if known_lens.is_none() && fit.values[7].abs() < 3.0 * fit.deviations[7] {
        fit = model.solve(&seen, &fit.values[..7]).ok_or(CameraProblem::BadFit)?;
    }
    let pose = model.to_optical(&fit.values).inverse();
    let slant = pose.z_axis.angle_between(DVec3::NEG_Z);
    if known_lens.is_none() && (slant < MIN_SLANT || fit.deviations[6] > MAX_FOCAL_DEVIATION) {
        return Err(CameraProblem::LensUnknown);
    }
    let squares: f64 = seen.iter().map(|seen| model.misfit(seen, &fit.values).powi(2)).sum();
    let lens = model.lens(&fit.values).ok_or(CameraProblem::BadFit)?;
    Ok(CameraFit { lens, pose, error: (squares / seen.len() as f64).sqrt() })
}

/// The best fit from several first guesses, since one marker's pose is rough and may be tilted the wrong way.
fn best_start(
    size: [usize; 2],
    known_lens: Option<Intrinsics>,
    origin: DVec3,
    seen: &[Detection],
) -> Option<(Model, Solution)> {
    let guessed = FOVS_DEG.map(|fov| Intrinsics::from_fov(size[0], size[1], fov.to_radians()).ok());
    let lenses = if known_lens.is_some() { vec![known_lens] } else { guessed.into() };
    let mut fits = Vec::new();
    for lens in lenses.into_iter().flatten() {
        let focal = (lens.focal().x / (size[0] as f64 / 2.0) * (USUAL_FOV / 2.0).tan()).ln();
        let start = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, focal, 0.0];
        for one in [seen[0], seen[seen.len() - 1]] {
            let poses = marker_pose(&lens, &one.corners, BoardMarker::SIZE, Known::Nothing);
            for pose in poses.into_iter().flat_map(|poses| [Some(poses.best), poses.rival]).flatten() {
                let model =
                    Model { size, known_lens, first_guess: pose.camera(one.marker.pose(origin)).inverse(), origin };
                let fit = model.solve(seen, &start[..if known_lens.is_some() { 6 } else { 8 }]);
                fits.extend(fit.map(|fit| (model, fit)));
            }
        }
    }
    fits.into_iter().min_by(|(_, a), (_, b)| a.cost.total_cmp(&b.cost))
}
