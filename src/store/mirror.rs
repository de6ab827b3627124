//! Declares a stored type beside the internal one that it mirrors, with the conversions both ways.
//!
//! The stored type alone knows serde. So a change of the internal one does not compile until its way to the
//! stored form has been decided, and cannot change a format by accident.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;

use crate::model::{ApprovalId, Code, Joints, Point, Time};

pub trait Convert<T> {
    fn convert(&self) -> T;
}

impl<A: Convert<B>, B> Convert<Option<B>> for Option<A> {
    fn convert(&self) -> Option<B> {
        self.as_ref().map(A::convert)
    }
}

impl<A: Convert<B>, B> Convert<Vec<B>> for Vec<A> {
    fn convert(&self) -> Vec<B> {
        self.iter().map(A::convert).collect()
    }
}

impl<A: Convert<B>, B> Convert<Box<B>> for Arc<A> {
    fn convert(&self) -> Box<B> {
        Box::new(A::convert(self))
    }
}

impl<A: Convert<B>, B> Convert<Arc<B>> for Box<A> {
    fn convert(&self) -> Arc<B> {
        Arc::new(A::convert(self))
    }
}

macro_rules! conversions {
    ($($from:ty => $to:ty: $convert:expr;)*) => {
        $(impl Convert<$to> for $from {
            fn convert(&self) -> $to {
                $convert(self)
            }
        })*
    };
    ($($same:ty),*) => { conversions!($($same => $same: Clone::clone;)*); };
}

// A code is stored by the name that answers give it, which never changes.
conversions!(bool, u16, u64, f64, String, (String, f64), PathBuf, Value, Code);
conversions! {
    Time => f64: |time: &Time| time.seconds();
    f64 => Time: |seconds: &f64| Time::from(*seconds);
    ApprovalId => u64: |id: &ApprovalId| id.0;
    u64 => ApprovalId: |id: &u64| ApprovalId(*id);
    Point => [f64; 3]: Point::to_array;
    [f64; 3] => Point: |point: &[f64; 3]| Point::from(*point);
    Joints => Vec<f64>: |joints: &Joints| joints.to_vec();
    Vec<f64> => Joints: |angles: &Vec<f64>| angles.iter().copied().collect();
}

/// Takes `struct Stored for Internal { field: Type, }` or `enum Stored for Internal { Variant, }`. A variant may have
/// `{ field: Type, }` or `(name: Type)`.
macro_rules! mirror {
    ($($(#[$meta:meta])* $kind:ident $stored:ident for $internal:ident { $($body:tt)* })*) => {
        $(mirror!(@one $(#[$meta])* $kind $stored $internal { $($body)* });)*
    };
    (@one $(#[$meta:meta])* struct $stored:ident $internal:ident { $($(#[$attribute:meta])* $field:ident: $type:ty),* $(,)? }) => {
        #[derive(serde::Serialize, serde::Deserialize)]
        $(#[$meta])*
        pub struct $stored { $($(#[$attribute])* $field: $type),* }
        mirror!(@struct $stored $internal $($field)*);
        mirror!(@struct $internal $stored $($field)*);
    };
    (@struct $from:ident $to:ident $($field:ident)*) => {
        impl Convert<$to> for $from {
            fn convert(&self) -> $to {
                $to { $($field: self.$field.convert()),* }
            }
        }
    };
    (@one $(#[$meta:meta])* enum $stored:ident $internal:ident { $(
        $(#[$attribute:meta])* $variant:ident
        $({ $($(#[$field_attribute:meta])* $field:ident: $type:ty),* $(,)? })? $(($inner:ident: $inner_type:ty))?
    ),* $(,)? }) => {
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(rename_all = "snake_case")]
        $(#[$meta])*
        pub enum $stored { $($(#[$attribute])* $variant $({ $($(#[$field_attribute])* $field: $type),* })? $(($inner_type))?),* }
        mirror!(@enum $stored $internal $($variant $({ $($field)* })? $(($inner))?,)*);
        mirror!(@enum $internal $stored $($variant $({ $($field)* })? $(($inner))?,)*);
    };
    (@enum $from:ident $to:ident $($variant:ident $({ $($field:ident)* })? $(($inner:ident))?,)*) => {
        impl Convert<$to> for $from {
            fn convert(&self) -> $to {
                match self {
                    $($from::$variant $({ $($field),* })? $(($inner))? => {
                        $to::$variant $({ $($field: $field.convert()),* })? $(($inner.convert()))?
                    })*
                }
            }
        }
    };
}
pub(super) use mirror;
