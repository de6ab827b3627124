//! The `markers` section.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Carrier;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MarkersConfig {
    /// The ArUco dictionary. The smaller it is, the fewer things are mistaken for a marker.
    #[schemars(extend("enum" = [
        "4x4_50", "4x4_100", "4x4_250", "4x4_1000", "5x5_50", "5x5_100", "5x5_250", "5x5_1000",
        "6x6_50", "6x6_100", "6x6_250", "6x6_1000",
    ]))]
    pub dictionary: String,
    /// The side of the black square of a marker that the arm's cameras see, in metres.
    #[schemars(range(min = 0.005, max = 1))]
    pub table_size_m: f64,
    /// The same for a marker that the car's cameras see.
    #[schemars(range(min = 0.005, max = 1))]
    pub room_size_m: f64,
    /// The side of most blocks, in metres. It helps reins locate them more precisely. Other cubes are measured by their
    /// height.
    #[schemars(range(min = 0.015, max = 0.055))]
    pub block_size_m: f64,
    /// Markers of another size.
    #[schemars(length(max = 1000))]
    pub sizes: Vec<MarkerSize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct MarkerSize {
    /// The marker's id.
    #[schemars(range(min = 0, max = 999))]
    pub id: u16,
    /// The side of its black square, in metres.
    #[schemars(range(min = 0.005, max = 1))]
    pub size_m: f64,
}

impl Default for MarkersConfig {
    fn default() -> Self {
        Self {
            dictionary: "4x4_50".into(),
            table_size_m: 0.02,
            room_size_m: 0.1,
            block_size_m: 0.03,
            sizes: Vec::new(),
        }
    }
}

impl MarkersConfig {
    pub fn last_id(&self) -> u16 {
        let count = self.dictionary.rsplit('_').next().and_then(|count| count.parse::<u16>().ok());
        count.unwrap_or_default().saturating_sub(1)
    }

    pub fn size(&self, id: u16, seen_from: Carrier) -> f64 {
        let usual = if seen_from.is_arm() { self.table_size_m } else { self.room_size_m };
        self.sizes.iter().find(|size| size.id == id).map_or(usual, |size| size.size_m)
    }
}
