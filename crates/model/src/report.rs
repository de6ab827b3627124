//! What a tool or a behaviour has to say afterwards.

use serde_json::{Value, json};

use super::{Attachment, Echo, rounded};

/// How a behaviour went, in the words and units of its tool's answer.
#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    pub message: String,
    /// A JSON object that says what became of the arguments, in the tool's units.
    pub applied: Value,
    /// A JSON object with the fields that the answer adds.
    pub fields: Value,
    pub pictures: Vec<Attachment>,
}

impl Report {
    pub fn new(message: impl Into<String>, fields: Value) -> Self {
        Self { message: message.into(), applied: json!({}), fields, pictures: Vec::new() }
    }

    pub fn applying(self, applied: Value) -> Self {
        Self { applied, ..self }
    }

    pub fn showing(self, pictures: Vec<Attachment>) -> Self {
        Self { pictures, ..self }
    }
}

impl Echo {
    /// The fault of a base that was built without a range sensor.
    pub const NO_SENSOR: &str = "this base has no range sensor";

    pub fn report(&self) -> Report {
        let reason = match self {
            Self::Distance(metres) => {
                let centimetres = rounded(metres * 100.0, 1);
                return Report::new(format!("{centimetres} cm ahead"), json!({"distance_cm": centimetres}));
            }
            Self::Nothing => "no echo: open space, or a soft or slanted surface",
            Self::Fault(fault) => fault,
        };
        Report::new(format!("the distance is unknown ({reason})"), json!({"distance_cm": null, "reason": reason}))
    }
}
