//! Colours: their brightness apart from their hue, and their names.

use super::canvas::Rgb;

/// The colour words around the wheel, each with the hue in degrees at which it ends.
const WHEEL: [(&str, f32); 7] = [
    ("red", 14.0),
    ("orange", 42.0),
    ("yellow", 70.0),
    ("green", 172.0),
    ("blue", 255.0),
    ("purple", 305.0),
    ("pink", 342.0),
];
/// What noise and JPEG add to a colour's distance from its hue, in grey levels.
pub const HUE_NOISE: f32 = 6.0;

/// A colour without its brightness: a unit vector.
#[derive(Clone, Copy, Debug)]
pub struct Hue(Rgb);

impl Hue {
    pub fn of(colour: Rgb) -> Self {
        Self(colour.normalize_or(Rgb::ONE.normalize()))
    }

    /// The hue that most of these colours have.
    pub fn typical(colours: &[Rgb]) -> Self {
        let median = |channel: usize| quantile(colours.iter().map(|&it| Self::of(it).0[channel]), 0.5).unwrap_or(1.0);
        Self::of(Rgb::from_array([0, 1, 2].map(median)))
    }

    pub fn colour(self, brightness: f32) -> Rgb {
        self.0 * brightness
    }

    pub fn brightness(self, colour: Rgb) -> f32 {
        self.0.dot(colour)
    }

    /// How far a colour is from all of this hue, in grey levels.
    pub fn distance(self, colour: Rgb) -> f32 {
        colour.distance(self.0 * self.brightness(colour))
    }

    /// A colour with its brightness, and its distance from this hue, each multiplied by a factor.
    pub fn stretched(self, colour: Rgb, brightness: f32, distance: f32) -> Rgb {
        colour * distance + self.0 * self.brightness(colour) * (brightness - distance)
    }

    /// Whether a colour has this hue, to within an angle.
    pub fn fits(self, colour: Rgb, angle: f32) -> bool {
        let brightness = self.brightness(colour);
        colour.length_squared() - brightness * brightness < (HUE_NOISE + angle * brightness).powi(2)
    }
}

/// The value that this share of the values are below.
pub fn quantile(values: impl Iterator<Item = f32>, share: f32) -> Option<f32> {
    let mut values: Vec<f32> = values.collect();
    let index = (values.len().checked_sub(1)? as f32 * share) as usize;
    Some(*values.select_nth_unstable_by(index, f32::total_cmp).1)
}

/// The plain word for the colour of a well lit surface.
pub fn word(colour: Rgb) -> &'static str {
    let (value, chroma) = (colour.max_element(), colour.max_element() - colour.min_element());
    if chroma < 12.0 + 0.15 * value {
        return match value {
            ..65.0 => "black",
            ..185.0 => "grey",
            _ => "white",
        };
    }
    let [red, green, blue] = colour.to_array();
    let degrees = (3f32.sqrt() * (green - blue)).atan2(2.0 * red - green - blue).to_degrees().rem_euclid(360.0);
    match WHEEL.iter().find(|(_, end)| degrees < *end).map_or("red", |(word, _)| word) {
        "orange" if value < 170.0 => "brown",
        "red" if chroma < 0.45 * value => "pink",
        word => word,
    }
}

/// Whether one thing could be given both words, in different light. An empty word goes with any.
pub fn are_alike(one: &str, other: &str) -> bool {
    let place = |word| WHEEL.iter().position(|it| it.0 == if word == "brown" { "orange" } else { word });
    match (place(one), place(other)) {
        (Some(one), Some(other)) => matches!(one.abs_diff(other), 0 | 1 | 6),
        (None, None) => !matches!((one, other), ("black", "white") | ("white", "black")),
        _ => one.is_empty() || other.is_empty(),
    }
}
