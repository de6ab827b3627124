//! Bounds on the JSON that callers send.

use serde_json::{Map, Value};

use super::shortened;

/// The most values in a request. A megabyte of `0,` takes a hundred times that to parse, on a thread that a stop needs.
pub const MAX_JSON_VALUES: usize = 10_000;
/// The longest arguments that are logged whole, so that no caller can flush the log with a few calls.
const LOGGED_CHARS: usize = 4096;
/// The deepest nesting that is logged, so that no caller can write a line that is too deep to be read back.
const LOGGED_DEPTH: usize = 16;

/// Whether the text has more than [`MAX_JSON_VALUES`] values. It counts them without building any.
pub fn has_too_many_values(json: &[u8]) -> bool {
    let (mut quoted, mut escaped) = (false, false);
    let begins_value = |byte: &&u8| {
        quoted ^= **byte == b'"' && !escaped;
        escaped = **byte == b'\\' && !escaped;
        !quoted && matches!(byte, b',' | b'[' | b'{')
    };
    json.len() > MAX_JSON_VALUES && json.iter().filter(begins_value).nth(MAX_JSON_VALUES).is_some()
}

/// A call's arguments as the log keeps them. Those that are too long or too deep become their text, cut short.
pub fn fit_for_log(arguments: Value) -> Value {
    let text = arguments.to_string();
    let fits = text.len() <= LOGGED_CHARS && depth(&arguments) <= LOGGED_DEPTH;
    if fits { arguments } else { shortened(&text, LOGGED_CHARS).into() }
}

fn depth(value: &Value) -> usize {
    let inside = value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(Map::values));
    inside.map(|inner| depth(inner) + 1).max().unwrap_or(0)
}
