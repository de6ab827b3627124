//! The calibration sheet's layout, in the arm's base frame. Figures are in millimetres, and functions give metres.

use glam::{DAffine3, DVec2, DVec3, dvec2};

use crate::{Dictionary, Marker, marker_corners};

/// The sheet's width and height. It fits inside both A4 and Letter.
pub const SIZE: [f64; 2] = [200.0, 270.0];
/// How far ahead of the base's origin its middle lies. It begins under the front half of the base, clear of a clamp.
pub const MIDDLE: f64 = 138.0;
/// The left foot of the base, as x and y, as far as it stands on the sheet.
pub const FOOT: [[f64; 2]; 7] =
    [[10.0, 52.5], [15.0, 55.5], [24.0, 55.5], [64.6, 32.0], [64.6, 23.0], [42.0, 10.5], [22.0, 10.5]];
pub const MARKER_SIDE: f64 = 33.0;
const MARKER_ROWS: [f64; 4] = [236.0, 190.0, 144.0, 98.0];
const MARKER_COLUMNS: [f64; 4] = [69.0, 23.0, -23.0, -69.0];
/// The first marker's id. None of the sixteen from here on looks like one of the first hundred, which blocks wear.
const FIRST_ID: u16 = 250;

/// A place for the finger. Its lean tells the wrist's zero from the others.
#[derive(Clone, Copy, Debug)]
pub struct Dot {
    pub at: [f64; 2],
    pub tilt_deg: f64,
}

/// The dots, in the order of their numbers. The arm reaches each with 14° more lean, and with 14° less.
pub const DOTS: [Dot; 12] = [
    dot(121.0, 91.0, 0.0),
    dot(167.0, 91.0, 20.0),
    dot(213.0, 91.0, 0.0),
    dot(261.0, 91.0, 50.0),
    dot(261.0, 46.0, 10.0),
    dot(261.0, 0.0, 45.0),
    dot(167.0, 0.0, 0.0),
    dot(261.0, -46.0, 10.0),
    dot(261.0, -91.0, 50.0),
    dot(213.0, -91.0, 0.0),
    dot(167.0, -91.0, 20.0),
    dot(121.0, -91.0, 0.0),
];

const fn dot(x: f64, y: f64, tilt_deg: f64) -> Dot {
    Dot { at: [x, y], tilt_deg }
}

impl Dot {
    pub fn position(&self) -> DVec2 {
        DVec2::from(self.at) / 1000.0
    }
}

/// The sheet's width, and its height, which runs along x.
pub fn size() -> DVec2 {
    DVec2::from(SIZE) / 1000.0
}

pub fn middle() -> DVec2 {
    dvec2(MIDDLE / 1000.0, 0.0)
}

pub fn dictionary() -> Dictionary {
    "4x4_1000".parse().unwrap_or_default()
}

/// One of the board's markers. Its top points away from the arm.
#[derive(Clone, Copy)]
pub struct BoardMarker {
    pub id: u16,
    pub marker: Marker,
    pub at: [f64; 2],
}

pub fn board() -> impl Iterator<Item = BoardMarker> {
    let places = MARKER_ROWS.into_iter().flat_map(|x| MARKER_COLUMNS.map(|y| [x, y]));
    places.zip(FIRST_ID..).filter_map(|(at, id)| Some(BoardMarker { id, marker: dictionary().marker(id).ok()?, at }))
}

impl BoardMarker {
    pub const SIZE: f64 = MARKER_SIDE / 1000.0;

    /// Its pose on a sheet whose origin, which is where the base's should be, lies at `origin`.
    pub fn pose(&self, origin: DVec3) -> DAffine3 {
        DAffine3::from_cols(DVec3::NEG_Y, DVec3::X, DVec3::Z, origin + (DVec2::from(self.at) / 1000.0).extend(0.0))
    }

    pub fn corners(&self, origin: DVec3) -> [DVec3; 4] {
        marker_corners(Self::SIZE).map(|corner| self.pose(origin).transform_point3(corner))
    }
}
