//! The colours of a face's pixels.

use glam::{DVec2, DVec3};

use super::Marker;
use super::raster::{Linear, Projected};

/// Red, green and blue.
pub type Colour = [u8; 3];

const TOWARDS_LIGHT: DVec3 = DVec3::new(0.48, 0.14, 0.866);
const INK: f64 = 25.0;
const PAPER: f64 = 235.0;
/// How much lighter or darker than its colour a tile can be.
const MOTTLE: f64 = 0.2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Paint {
    /// One colour all over.
    Plain(Colour),
    /// Square tiles, `tile` metres wide, each a little lighter or darker, so that movement shows in a picture.
    Mottled { colour: Colour, tile: f64 },
}

#[derive(Clone, Copy, Debug)]
pub enum Texture {
    /// One colour all over.
    Plain(Colour),
    /// Square tiles. `tiles` is their number along each edge.
    Mottled { colour: Colour, tiles: DVec2 },
    /// A marker on paper. `margin` is a share of the marker's size.
    Marker { marker: Marker, margin: f64 },
}

impl Texture {
    /// The texture of a face, shaded by its direction, so that the sides of a box can be told apart.
    pub fn lit(paint: Paint, normal: DVec3, size: DVec2) -> Self {
        let shaded = |colour| dimmed(colour, light(normal * normal.dot(TOWARDS_LIGHT).signum()));
        match paint {
            Paint::Plain(colour) => Self::Plain(shaded(colour)),
            Paint::Mottled { colour, tile } => Self::Mottled { colour: shaded(colour), tiles: size / tile },
        }
    }

    /// Fills `pixels`, which run to the right from (x, y).
    pub fn paint(&self, face: &Projected, x: f64, y: f64, pixels: &mut [u8]) {
        match *self {
            Self::Plain(colour) => fill(pixels, colour),
            Self::Mottled { colour, tiles } => mottle(face, x, y, pixels, colour, tiles),
            Self::Marker { marker, margin } => {
                let cells = marker.dictionary().cells() as f64;
                let (paper, edge) = (cells * (1.0 + 2.0 * margin), cells * margin);
                for (index, pixel) in pixels.chunks_exact_mut(3).enumerate() {
                    let [(u, wide), (v, tall)] =
                        [&face.u, &face.v].map(|axis| footprint(face, axis, x + index as f64, y));
                    let (column, row) = (u * paper - edge, (1.0 - v) * paper - edge);
                    let black = black_share(&marker, (column, wide * paper), (row, tall * paper));
                    pixel.fill((PAPER - (PAPER - INK) * black).round() as u8);
                }
            }
        }
    }
}

/// The share of its colour that a surface shows, by where it faces. It is 1 for one that faces up.
pub fn light(normal: DVec3) -> f64 {
    0.65 + 0.35 * (normal.dot(TOWARDS_LIGHT) / TOWARDS_LIGHT.z).clamp(0.0, 1.0)
}

pub fn dimmed(colour: Colour, light: f64) -> Colour {
    colour.map(|channel| (f64::from(channel) * light).round() as u8)
}

fn fill(mut pixels: &mut [u8], colour: Colour) {
    while let [red, green, blue, rest @ ..] = pixels {
        [*red, *green, *blue] = colour;
        pixels = rest;
    }
}

/// Where a pixel falls along one of a face's edges, and how much of that edge it spans.
fn footprint(face: &Projected, axis: &Linear, x: f64, y: f64) -> (f64, f64) {
    let depth = 1.0 / face.nearness.at(x, y);
    let place = axis.at(x, y) * depth;
    let (per_x, per_y) = (axis.per_x - place * face.nearness.per_x, axis.per_y - place * face.nearness.per_y);
    (place, (per_x * per_x + per_y * per_y).sqrt() * depth)
}

/// How much of a patch is black, given its middle and width in cells each way. Taking the exact share, not
/// samples, is what puts a marker's edges in the right place to a small fraction of a pixel.
fn black_share(marker: &Marker, (column, wide): (f64, f64), (row, tall): (f64, f64)) -> f64 {
    let last = marker.dictionary().cells() as i32 - 1;
    let covered = |middle: f64, width: f64| {
        let (from, to) = (middle - width / 2.0, middle + width / 2.0);
        let share = move |cell: i32| (to.min(f64::from(cell) + 1.0) - from.max(cell.into())).max(0.0) / width;
        ((from as i32).max(0)..(to as i32).min(last) + 1).map(move |cell| (cell, share(cell)))
    };
    let mut black = 0.0;
    for (row, height) in covered(row, tall) {
        for (column, width) in covered(column, wide) {
            black += if marker.is_white(column, row) { 0.0 } else { width * height };
        }
    }
    black
}

/// Paints a tile's worth of the row at a time.
fn mottle(face: &Projected, x: f64, y: f64, pixels: &mut [u8], colour: Colour, tiles: DVec2) {
    let (count, mut done) = (pixels.len() / 3, 0);
    while done < count {
        let x = x + done as f64;
        let nearness = face.nearness.at(x, y);
        let along = |axis: &Linear, tiles: f64| {
            let (place, width) = footprint(face, axis, x, y);
            let tile = (place * tiles) as u64;
            let rising = axis.per_x > place * face.nearness.per_x;
            let edge = (tile as f64 + if rising { 1.0 } else { 0.0 }) / tiles;
            let to_edge = ((edge - place) * nearness) / (axis.per_x - edge * face.nearness.per_x);
            (tile, width * tiles, if to_edge >= 0.0 { to_edge } else { f64::INFINITY })
        };
        let ((column, wide, to_column), (row, tall, to_row)) = (along(&face.u, tiles.x), along(&face.v, tiles.y));
        // Tiles as small as a pixel would flicker, so they fade into the plain colour.
        let strength = (1.0 - wide.max(tall)).max(0.0);
        let length = if strength > 0.0 { to_column.min(to_row) } else { 16.0 };
        let end = (done + 1 + length.min(count as f64) as usize).min(count);
        let shade = 1.0 + MOTTLE * strength * (2.0 * fastrand::Rng::with_seed(column << 32 ^ row).f64() - 1.0);
        let shaded = |channel: usize| (colour[channel] as f64 * shade) as u8;
        fill(&mut pixels[done * 3..end * 3], [shaded(0), shaded(1), shaded(2)]);
        done = end;
    }
}
