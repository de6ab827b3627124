//! A colour in the world file.

use reins_model::COLOURS;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Colour {
    Word(String),
    /// Red, green and blue, each from 0 to 255.
    Rgb([u8; 3]),
    /// Anything else. It is read so that it can be refused with its place in the file.
    #[schemars(skip)]
    Mistake(serde_json::Value),
}

impl Colour {
    /// Its red, green and blue, or why it is no colour.
    pub(super) fn rgb(&self) -> Result<[u8; 3], String> {
        let rgb = match self {
            Self::Word(typed) => {
                let typed = typed.trim().to_lowercase().replace("gray", "grey");
                COLOURS.iter().find(|(word, _)| *word == typed).map(|(_, rgb)| *rgb)
            }
            Self::Rgb(rgb) => Some(*rgb),
            Self::Mistake(_) => None,
        };
        let words = || COLOURS.map(|(word, _)| word).join(", ");
        rgb.ok_or_else(|| format!("must be one of {}, or [r, g, b] in whole numbers from 0 to 255", words()))
    }
}

/// The word whose colour is nearest.
pub fn word_for(rgb: [u8; 3]) -> &'static str {
    let distance = |other: &[u8; 3]| rgb.iter().zip(other).map(|(a, b)| u32::from(a.abs_diff(*b)).pow(2)).sum::<u32>();
    COLOURS.iter().min_by_key(|(_, other)| distance(other)).map_or("", |(word, _)| word)
}
