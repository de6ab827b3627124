//! Motions of many steps, and what they have to say afterwards.

use serde_json::{Value, json};

use super::{Attachment, Device, Echo, Range, rounded};

/// A motion of many steps. It is one command, with one outcome. Its steps pass the same gate, and are not logged.
#[derive(Clone, Debug, PartialEq)]
pub enum Behaviour {
    DriveDistance(Segment),
    DriveStep { segment: Segment, loops: u16 },
    NavigateTo { name: String, speed: f64 },
    SweepHead,
    GraspMarker { id: u16 },
}

/// A length of travel at one steering angle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Segment {
    pub distance: f64,
    /// The speed in m/s, negative in reverse.
    pub speed: f64,
    pub steering: f64,
}

impl Segment {
    /// The length of one step of `drive_step`. Less would not show in a picture.
    pub const STEP: Range = Range::new(0.02, 1.0);
    pub const LOOPS: Range = Range::new(1.0, 10.0);
}

impl Behaviour {
    /// The devices that it holds from its first step to its last. It can move nothing else.
    pub fn devices(&self) -> &'static [Device] {
        match self {
            Self::DriveDistance(_) => &[Device::Base],
            Self::DriveStep { .. } | Self::NavigateTo { .. } => &[Device::Base, Device::Head],
            Self::SweepHead => &[Device::Head],
            Self::GraspMarker { .. } => &[Device::Arm],
        }
    }
}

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
