//! Finds a stop or a halt in a request that is not JSON, as when Python has written a bare `NaN` among its arguments.

use serde::Deserialize;
use serde_json::{Value, json};

const MAX_TRIES: usize = 64;

/// The strings and numbers that follow this key, wherever it stands.
fn values_of<'a>(key: &'a str, text: &'a str) -> impl Iterator<Item = Value> + 'a {
    text.split(key).skip(1).take(MAX_TRIES).filter_map(|after| {
        let value = after.trim_start().strip_prefix(':')?.trim_start();
        let is_plain = !value.starts_with(['{', '[']);
        Value::deserialize(&mut serde_json::Deserializer::from_str(is_plain.then_some(value)?)).ok()
    })
}

/// The same call with no arguments. To take another tool's call for a stop errs on the safe side.
pub fn salvaged_stop(request: &[u8], ends_motion: impl Fn(&str) -> bool) -> Option<Vec<u8>> {
    let text = String::from_utf8_lossy(request);
    values_of("\"method\"", &text).find(|method| method == "tools/call")?;
    let name = values_of("\"name\"", &text).find(|name| name.as_str().is_some_and(&ends_motion))?;
    let id = values_of("\"id\"", &text).next().unwrap_or_else(|| 0.into());
    Some(json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": name}}).to_string().into())
}
