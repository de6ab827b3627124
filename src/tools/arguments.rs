//! A call's arguments: checked against the tool's parameters, and then read as a struct.

use serde_json::{Map, Value};

use super::Parameter;
use super::client_keys::is_clients;
use crate::model::{Code, Refusal, nearest, shortened};

/// Arguments that have passed their parameters' checks, with the defaults filled in.
#[derive(Clone, Debug, Default)]
pub struct Arguments(Map<String, Value>);

impl Arguments {
    const UNKNOWN_NAMES_LISTED: usize = 8;

    pub fn check(parameters: &[Parameter], given: &Map<String, Value>) -> Result<Self, Refusal> {
        let mut problems = Vec::new();
        let mut arguments = Map::new();
        for parameter in parameters {
            let Parameter { name, meaning, .. } = parameter;
            match given
                .get(name)
                .filter(|value| !value.is_null())
                .or(parameter.default.as_ref().filter(|_| !parameter.is_late))
            {
                Some(value) => {
                    problems.extend(parameter.check(value).err());
                    arguments.insert(name.clone(), value.clone());
                }
                None if parameter.required => {
                    let code = if given.contains_key(name) { Code::WrongType } else { Code::MissingParameter };
                    let message = format!("{name} is missing. Give {} ({meaning}).", parameter.allowed());
                    problems.push(Refusal::new(code, message));
                }
                None => {}
            }
        }
        let names: Vec<&str> = parameters.iter().map(|parameter| parameter.name.as_str()).collect();
        let unknown = given.keys().filter(|name| !names.contains(&name.as_str()) && !is_clients(name, given, &names));
        for name in unknown.take(Self::UNKNOWN_NAMES_LISTED) {
            let cure = match nearest(name.trim_start_matches('_'), names.iter().copied()) {
                Some(near) => format!("The nearest is {near}; the parameters are {}.", names.join(", ")),
                None if names.is_empty() => "This tool takes none.".to_owned(),
                None => format!("The parameters are {}.", names.join(", ")),
            };
            let message = format!("There is no parameter {:?}. {cure}", shortened(name, 60));
            problems.push(Refusal::new(Code::UnknownParameter, message));
        }
        Refusal::unless_empty(problems).map(|()| Self(arguments))
    }

    pub fn read<T: FromArguments>(&self) -> T {
        T::from_arguments(self)
    }

    /// One argument by name, for [`arguments!`] and for parameters whose names come from the config.
    pub(super) fn field<T: Field>(&self, name: &str) -> T {
        T::from_value(self.0.get(name).unwrap_or(&Value::Null))
    }

    pub fn all(&self) -> &Map<String, Value> {
        &self.0
    }
}

/// The typed form of a tool's arguments.
pub trait FromArguments {
    fn from_arguments(arguments: &Arguments) -> Self;
}

impl FromArguments for () {
    fn from_arguments(_: &Arguments) {}
}

impl FromArguments for Arguments {
    fn from_arguments(arguments: &Self) -> Self {
        arguments.clone()
    }
}

impl<A: FromArguments, B: FromArguments, C: FromArguments> FromArguments for (A, B, C) {
    fn from_arguments(arguments: &Arguments) -> Self {
        (arguments.read(), arguments.read(), arguments.read())
    }
}

/// The type of one argument. Its value has passed its parameter's check, or is null if it was left out.
pub trait Field {
    fn from_value(value: &Value) -> Self;
}

impl<T: Field> Field for Option<T> {
    fn from_value(value: &Value) -> Self {
        (!value.is_null()).then(|| T::from_value(value))
    }
}

impl<T: Field> Field for Vec<T> {
    fn from_value(value: &Value) -> Self {
        value.as_array().into_iter().flatten().map(T::from_value).collect()
    }
}

impl Field for f64 {
    /// The number. A parameter that is neither required nor has a default gives NaN, which every limit refuses.
    fn from_value(value: &Value) -> Self {
        value.as_f64().unwrap_or(Self::NAN)
    }
}

impl Field for u16 {
    fn from_value(value: &Value) -> Self {
        f64::from_value(value) as Self
    }
}

impl Field for Value {
    fn from_value(value: &Value) -> Self {
        value.clone()
    }
}

impl Field for bool {
    fn from_value(value: &Value) -> Self {
        value == true
    }
}

impl Field for String {
    fn from_value(value: &Value) -> Self {
        value.as_str().unwrap_or_default().to_owned()
    }
}

/// Declares a struct of arguments and, as its function `parameters`, their schema and checks. Each field is
/// `name: Type = required(kind, meaning)`, or `optional(kind, meaning)`, which `.or(default)` or `.usually(default)` may follow.
macro_rules! arguments {
    ($($visibility:vis struct $name:ident($($input:ident: $input_type:ty),*) {
        $($field:ident: $type:ty = $need:ident($kind:expr, $meaning:expr) $(.$or:ident($default:expr))?,)*
    })*) => {$(
        $visibility struct $name { $(pub $field: $type),* }

        impl $name {
            pub fn parameters($($input: $input_type),*) -> Vec<$crate::tools::Parameter> {
                vec![$($crate::tools::Parameter::$need(stringify!($field), $kind, $meaning)$(.$or($default))?),*]
            }
        }

        impl $crate::tools::FromArguments for $name {
            fn from_arguments(arguments: &$crate::tools::Arguments) -> Self {
                Self { $($field: arguments.field(stringify!($field))),* }
            }
        }
    )*};
}
pub(super) use arguments;
