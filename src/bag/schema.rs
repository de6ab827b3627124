//! What a bag says of a type: its definition and its hash, both made from the struct's own fields.

use std::collections::BTreeMap;

use serde::Serialize;
use sha2::{Digest, Sha256};

pub trait Message: Serialize {
    const SCHEMA: Schema;
}

#[derive(Clone, Copy, Debug)]
pub struct Schema {
    /// The type's name, such as `std_msgs/msg/Header`.
    pub name: &'static str,
    pub fields: &'static [(&'static str, Shape)],
}

/// A Rust type that can be a message's field.
pub trait Field {
    const SHAPE: Shape;
}

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// A primitive: its name in a `.msg` file, and its number in `type_description_interfaces/msg/FieldType`.
    Plain(&'static str, u8),
    Nested(&'static Schema),
    Array(&'static Shape, usize),
    List(&'static Shape),
}

macro_rules! plain {
    ($($rust:ty = $name:literal $id:literal),*) => {
        $(impl Field for $rust {
            const SHAPE: Shape = Shape::Plain($name, $id);
        })*
    };
}

plain!(u8 = "uint8" 3, i32 = "int32" 6, u32 = "uint32" 7, u64 = "uint64" 9);
plain!(f32 = "float32" 10, f64 = "float64" 11, bool = "bool" 15, String = "string" 17);

impl<T: Field> Field for Vec<T> {
    const SHAPE: Shape = Shape::List(&T::SHAPE);
}

/// A matrix is one flat array to ROS.
impl<const N: usize> Field for [[f64; N]; N] {
    const SHAPE: Shape = Shape::Array(&f64::SHAPE, N * N);
}

/// Declares structs that are ROS messages. The fields' names, types and order must be the real type's.
macro_rules! ros_messages {
    ($($(#[$about:meta])* $name:ident = $ros:literal { $($field:ident: $kind:ty),* $(,)? })*) => {$(
        $(#[$about])*
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        pub struct $name {
            $(pub $field: $kind),*
        }

        impl $crate::bag::Message for $name {
            const SCHEMA: $crate::bag::Schema = $crate::bag::Schema {
                name: $ros,
                fields: &[$((stringify!($field), <$kind as $crate::bag::Field>::SHAPE)),*],
            };
        }

        impl $crate::bag::Field for $name {
            const SHAPE: $crate::bag::Shape = $crate::bag::Shape::Nested(&<Self as $crate::bag::Message>::SCHEMA);
        }
    )*};
}
pub(super) use ros_messages;

impl Shape {
    fn nested(self) -> Option<&'static Schema> {
        match self {
            Self::Plain(..) => None,
            Self::Nested(schema) => Some(schema),
            Self::Array(element, _) | Self::List(element) => element.nested(),
        }
    }

    fn written(self) -> String {
        match self {
            Self::Plain(name, _) => name.to_owned(),
            Self::Nested(schema) => schema.short_name(),
            Self::Array(element, length) => format!("{}[{length}]", element.written()),
            Self::List(element) => format!("{}[]", element.written()),
        }
    }

    fn id(self) -> u8 {
        match self {
            Self::Plain(_, id) => id,
            Self::Nested(_) => 1,
            Self::Array(element, _) => element.id() + 48,
            Self::List(element) => element.id() + 144,
        }
    }
}

impl Schema {
    /// The `.msg` text, followed by that of every type that it uses.
    pub fn definition(&self) -> String {
        let rule = "=".repeat(80);
        let used = self.used().into_values().map(|used| format!("{rule}\nMSG: {}\n{}", used.short_name(), used.text()));
        self.text() + &used.collect::<String>()
    }

    /// The hash of REP 2011. It is taken over JSON with exactly this spacing.
    pub fn hash(&self) -> String {
        let used: Vec<String> = self.used().into_values().map(Self::description).collect();
        let (own, used) = (self.description(), used.join(", "));
        let json = format!(r#"{{"type_description": {own}, "referenced_type_descriptions": [{used}]}}"#);
        format!("RIHS01_{}", hex::encode(Sha256::digest(json)))
    }

    fn short_name(&self) -> String {
        self.name.replace("/msg/", "/")
    }

    fn named_fields(&self) -> impl Iterator<Item = (&'static str, Shape)> {
        self.fields.iter().map(|&(name, shape)| (name.trim_start_matches("r#"), shape))
    }

    fn text(&self) -> String {
        self.named_fields().map(|(name, shape)| format!("{} {name}\n", shape.written())).collect()
    }

    fn used(&self) -> BTreeMap<&'static str, &'static Self> {
        let direct = self.fields.iter().filter_map(|(_, shape)| shape.nested());
        direct.flat_map(|schema| schema.used().into_iter().chain([(schema.name, schema)])).collect()
    }

    fn description(&self) -> String {
        let describe = |(name, shape): (&str, Shape)| {
            let (id, nested) = (shape.id(), shape.nested().map_or("", |schema| schema.name));
            let capacity = if let Shape::Array(_, length) = shape { length } else { 0 };
            let sizes = format!(r#""capacity": {capacity}, "string_capacity": 0"#);
            format!(r#"{{"name": "{name}", "type": {{"type_id": {id}, {sizes}, "nested_type_name": "{nested}"}}}}"#)
        };
        let fields: Vec<String> = self.named_fields().map(describe).collect();
        format!(r#"{{"type_name": "{}", "fields": [{}]}}"#, self.name, fields.join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bag::messages::{Header, TfMessage};

    #[test]
    fn the_hash_of_tf_is_the_one_that_jazzy_has() {
        assert_eq!(TfMessage::SCHEMA.hash(), "RIHS01_e369d0f05a23ae52508854b66f6aa0437f3449d652e8cbf22d5abe85d020f087");
    }

    #[test]
    fn a_definition_includes_the_types_that_it_uses() {
        let rule = "=".repeat(80);
        let time = "MSG: builtin_interfaces/Time\nint32 sec\nuint32 nanosec\n";
        assert_eq!(
            Header::SCHEMA.definition(),
            format!("builtin_interfaces/Time stamp\nstring frame_id\n{rule}\n{time}")
        );
    }
}
