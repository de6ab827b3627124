//! One argument of a tool: its schema and its check.

use serde_json::{Value, json};

use crate::model::{Code, Range, Refusal, rounded, shortened};
use crate::rules::check_range;

#[derive(Clone, Debug)]
pub enum Kind {
    /// A number, refused outside the range. An infinite end is left out of the schema.
    Number(Range),
    /// A number with no fraction, refused outside the range.
    Whole(Range),
    Choice(&'static [&'static str]),
    /// A list of any number of these.
    Choices(&'static [&'static str]),
    /// A list of tool calls, each with its `tool` and `arguments`.
    Calls,
    Flag,
    Text,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    /// The unit and sense, as a phrase. A clamp is told here and not in the schema's `maximum`,
    /// so that no client refuses the value first.
    pub meaning: String,
    pub kind: Kind,
    pub required: bool,
    pub default: Option<Value>,
    /// Whether the default is left for the core to choose, since a GO may lower it.
    pub is_late: bool,
}

impl Parameter {
    pub fn optional(name: &str, kind: Kind, meaning: impl Into<String>) -> Self {
        Self { name: name.to_owned(), meaning: meaning.into(), kind, required: false, default: None, is_late: false }
    }

    pub fn required(name: &str, kind: Kind, meaning: impl Into<String>) -> Self {
        Self { required: true, ..Self::optional(name, kind, meaning) }
    }

    pub fn or(self, default: impl Into<Value>) -> Self {
        Self { default: Some(default.into()), ..self }
    }

    /// A default that is shown, and not filled in.
    pub fn usually(self, default: impl Into<Value>) -> Self {
        Self { is_late: true, ..self.or(default) }
    }

    pub fn schema(&self) -> Value {
        let mut schema = match self.kind {
            Kind::Number(range) => {
                let mut schema = json!({"type": "number"});
                for (key, end) in [("minimum", range.min), ("maximum", range.max)] {
                    if end.is_finite() {
                        schema[key] = number(end, 9);
                    }
                }
                schema
            }
            Kind::Whole(Range { min, max }) => json!({"type": "integer", "minimum": min as i64, "maximum": max as i64}),
            Kind::Choice(choices) => json!({"type": "string", "enum": choices}),
            Kind::Choices(choices) => json!({"type": "array", "items": {"type": "string", "enum": choices}}),
            Kind::Calls => {
                let properties = json!({"tool": {"type": "string"}, "arguments": {"type": "object"}});
                json!({"type": "array", "items": {"type": "object", "properties": properties, "required": ["tool"]}})
            }
            Kind::Flag => json!({"type": "boolean"}),
            Kind::Text => json!({"type": "string"}),
        };
        schema["description"] = self.meaning.as_str().into();
        if let Some(default) = &self.default {
            schema["default"] = default.clone();
        }
        schema
    }

    /// What a valid value looks like, as a phrase.
    pub fn allowed(&self) -> String {
        match self.kind {
            Kind::Number(range) if range.max.is_finite() => format!("a number in the {range}"),
            Kind::Number(range) if range.min.is_finite() => format!("a number of {} or more", range.min),
            Kind::Number(_) => "a number".to_owned(),
            Kind::Whole(range) => format!("a whole number in the {range}"),
            Kind::Choice(choices) => format!("one of {}", choices.join(", ")),
            Kind::Choices(choices) => format!("a list of any of {}", choices.join(", ")),
            Kind::Calls => r#"a list such as [{"tool": "move_by", "arguments": {"up_m": 0.02}}]"#.to_owned(),
            Kind::Flag => "true or false".to_owned(),
            Kind::Text => "text".to_owned(),
        }
    }

    pub(super) fn check(&self, value: &Value) -> Result<(), Refusal> {
        let Self { name, meaning, kind, .. } = self;
        let code = match (kind, value) {
            (Kind::Number(range), Value::Number(number)) => {
                return check_range(name, number.as_f64().unwrap_or(f64::NAN), *range, meaning);
            }
            (Kind::Whole(range), _) if value.as_f64().is_some_and(|number| number.fract() == 0.0) => {
                return check_range(name, value.as_f64().unwrap_or(f64::NAN), *range, meaning);
            }
            (Kind::Choice(choices), Value::String(text)) if !choices.contains(&text.as_str()) => Code::OutOfRange,
            (Kind::Choice(_) | Kind::Text, Value::String(_)) | (Kind::Flag, Value::Bool(_)) => return Ok(()),
            (Kind::Choices(choices), Value::Array(items)) if items.iter().all(Value::is_string) => {
                if items.iter().all(|item| choices.iter().any(|choice| item == choice)) {
                    return Ok(());
                }
                Code::OutOfRange
            }
            (Kind::Calls, Value::Array(calls)) if calls.iter().all(is_call) => return Ok(()),
            _ => Code::WrongType,
        };
        let quoted = value.is_string() && matches!(kind, Kind::Number(_) | Kind::Whole(_) | Kind::Flag | Kind::Calls);
        let cure = if quoted { "Send it without quotes." } else { "Correct it and call again." };
        let given = shortened(&value.to_string(), 60);
        Err(Refusal::new(code, format!("{name} is {given}, but must be {} ({meaning}). {cure}", self.allowed())))
    }
}

pub(super) fn is_call(call: &Value) -> bool {
    let is_field = |(name, value): (&String, &Value)| {
        name == "tool" || (name == "arguments" && (value.is_object() || value.is_null()))
    };
    call["tool"].is_string() && call.as_object().is_some_and(|fields| fields.iter().all(is_field))
}

/// A JSON number that is rounded, and written without a fraction when it has none.
pub fn number(value: f64, decimals: i32) -> Value {
    let value = rounded(value, decimals);
    if value.fract() == 0.0 && value.abs() < 1e15 { (value as i64).into() } else { value.into() }
}
