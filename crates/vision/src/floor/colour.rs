//! Tells the floor from other things by its colour.

use glam::{DVec3, dvec3};

use crate::Picture;

/// The lowest of this many parts of a picture shows what the floor looks like.
const SAMPLE_SHARE: usize = 8;
/// How far the shares of red and of green may be from the sample's, which a shadow hardly changes. And likewise the
/// logarithm of the brightness: from 0.4 to 2.5 times.
const SLACK: DVec3 = dvec3(0.02, 0.02, 0.9);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Surface {
    Floor,
    /// Far darker than the floor, as tape is, or a drop.
    Dark,
    Other,
}

/// The bounds of the middle half of a sample, so that something that juts into it does not pass for floor.
#[derive(Clone, Copy)]
pub struct FloorColour {
    least: DVec3,
    most: DVec3,
}

impl FloorColour {
    /// The floor's colour in each picture. One whose sample is unlike the others' shows something that stands close by.
    pub fn of_each<'a>(pictures: impl Iterator<Item = &'a Picture>) -> Vec<Self> {
        let own = Vec::from_iter(pictures.map(Self::sampled));
        let apart = |a: &Self, b: &Self| ((a.middle() - b.middle()) / SLACK).abs().max_element();
        let unlikeness = |one: &Self| own.iter().map(|other| apart(one, other)).sum::<f64>();
        let usual = own.iter().min_by(|a, b| unlikeness(a).total_cmp(&unlikeness(b)));
        let is_floor = |it: &Self, usual: &Self| apart(it, usual) < 1.0 && it.spread() < usual.spread().max(0.5) * 2.0;
        own.iter().map(|it| *usual.filter(|usual| !is_floor(it, usual)).unwrap_or(it)).collect()
    }

    pub fn surface(&self, pixel: &[u8]) -> Surface {
        let shade = shade_of(pixel);
        if shade.z < self.least.z - SLACK.z {
            Surface::Dark
        } else if shade.cmplt(self.least - SLACK).any() || shade.cmpgt(self.most + SLACK).any() {
            Surface::Other
        } else {
            Surface::Floor
        }
    }

    fn sampled(picture: &Picture) -> Self {
        let (height, bytes) = (picture.height(), picture.pixels().bytes());
        let sample = &picture.data()[(height - height.div_ceil(SAMPLE_SHARE)) * picture.width() * bytes..];
        let shades = Vec::from_iter(sample.chunks_exact(bytes).map(shade_of));
        let quartiles = [0, 1, 2].map(|part| {
            let mut values: Vec<f64> = shades.iter().map(|shade| shade[part]).collect();
            values.sort_unstable_by(f64::total_cmp);
            [1, 3].map(|quarters| values[values.len() * quarters / 4])
        });
        Self { least: quartiles.map(|[least, _]| least).into(), most: quartiles.map(|[_, most]| most).into() }
    }

    fn middle(&self) -> DVec3 {
        self.least.midpoint(self.most)
    }

    fn spread(&self) -> f64 {
        ((self.most - self.least) / SLACK).max_element()
    }
}

/// The shares of red and of green, and the logarithm of the brightness. A grey pixel is all three colours.
fn shade_of(pixel: &[u8]) -> DVec3 {
    // Lifted, so that noise does not tint what is nearly black.
    let colour = DVec3::from([0, 1, 2].map(|channel| f64::from(pixel[channel % pixel.len()]))) + 10.0;
    (colour / colour.element_sum()).with_z(colour.element_sum().ln())
}
