//! Cylinders, balls and cups, each an outline that is turned about its z axis.

use std::f64::consts::{PI, TAU};

use glam::{DAffine3, DVec2, DVec3, dvec2};

use super::paint::{Texture, dimmed, light};
use super::{Colour, Face, Scene};

/// The facets in a full turn. A ball of 200 pixels' radius is then true to a pixel.
const FACETS: u32 = 48;
/// The share of the light that reaches into a cup. Its floor is then darker than any of its outside.
const INSIDE: f64 = 0.62;

impl Scene {
    /// A cylinder centred on `pose`, along its z axis.
    pub fn add_cylinder(&mut self, pose: DAffine3, diameter: f64, height: f64, colour: Colour) {
        let (radius, top) = (diameter / 2.0, height / 2.0);
        let outline = [dvec2(0.0, -top), dvec2(radius, -top), dvec2(radius, top), dvec2(0.0, top)];
        self.add_turned(pose, &outline, colour);
    }

    pub fn add_ball(&mut self, centre: DVec3, diameter: f64, colour: Colour) {
        let point =
            |step: u32| DVec2::from_angle(TAU * f64::from(step) / f64::from(FACETS) - PI / 2.0) * diameter / 2.0;
        let outline: Vec<DVec2> = (0..=FACETS / 2).map(point).collect();
        self.add_turned(DAffine3::from_translation(centre), &outline, colour);
    }

    /// A hollow cylinder centred on `pose` and open towards its z, with a wall and a floor `wall` thick.
    pub fn add_cup(&mut self, pose: DAffine3, diameter: f64, height: f64, wall: f64, colour: Colour) {
        let (radius, top) = (diameter / 2.0, height / 2.0);
        let lip = dvec2(radius - wall, top);
        self.add_turned(pose, &[dvec2(0.0, -top), dvec2(radius, -top), dvec2(radius, top), lip], colour);
        self.add_turned(pose, &[lip, lip.with_y(wall - top), dvec2(0.0, wall - top)], dimmed(colour, INSIDE));
    }

    /// The surface that an outline of radii and heights sweeps. It is visible from the outline's right.
    fn add_turned(&mut self, pose: DAffine3, outline: &[DVec2], colour: Colour) {
        let heading = |facet: u32| DVec2::from_angle(TAU * f64::from(facet) / f64::from(FACETS));
        for headings in (0..FACETS).map(|facet| [heading(facet), heading(facet + 1)]) {
            let edge =
                |point: DVec2| headings.map(|heading| pose.transform_point3((heading * point.x).extend(point.y)));
            for pair in outline.windows(2) {
                let ([a, b], [d, c]) = (edge(pair[0]), edge(pair[1]));
                let texture = Texture::Plain(dimmed(colour, light((c - a).cross(d - b).normalize_or_zero())));
                for (corner, across, up) in [(a, b - a, d - a), (c, d - c, b - c)] {
                    // At the axis, one of the two has no area.
                    if across.length() > 1e-9 {
                        self.faces.push(Face { corner, across, up, is_triangle: true, two_sided: false, texture });
                    }
                }
            }
        }
    }
}
