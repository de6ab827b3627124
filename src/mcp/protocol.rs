//! What MCP demands of a `tools/call` beside its arguments. rmcp checks the same of every other request.

use axum::http::{HeaderMap, header};
use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::ErrorData;
use rmcp::model::{ProtocolVersion, RequestMetaObject};
use serde::Deserialize;
use serde_json::Value;

/// From this version on there is no session, and each request describes itself.
const SESSIONLESS: ProtocolVersion = ProtocolVersion::V_2026_07_28;

pub fn text_of<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

pub fn is_json(headers: &HeaderMap) -> bool {
    let media_type = text_of(headers, header::CONTENT_TYPE.as_str()).split(';').next().unwrap_or_default();
    media_type.trim().eq_ignore_ascii_case("application/json")
}

pub fn is_sessionless(headers: &HeaderMap) -> bool {
    text_of(headers, "mcp-protocol-version") >= SESSIONLESS.as_str()
}

/// Checks that the headers match the body. `name` is the tool's, and `meta` the request's `_meta`.
pub fn check(headers: &HeaderMap, name: &str, meta: &Value) -> Result<(), ErrorData> {
    let mismatch =
        |header| Err(ErrorData::header_mismatch(format!("The {header} header does not match the body."), None));
    let (version, meta) =
        (text_of(headers, "mcp-protocol-version"), RequestMetaObject::deserialize(meta).unwrap_or_default());
    if meta.protocol_version().is_some_and(|named| named.as_str() != version) {
        return mismatch("MCP-Protocol-Version");
    }
    if !version.is_empty() && !ProtocolVersion::KNOWN_VERSIONS.iter().any(|known| known.as_str() == version) {
        let asked = ProtocolVersion::deserialize(Value::from(version)).unwrap_or_default();
        return Err(ErrorData::unsupported_protocol_version(asked, ProtocolVersion::KNOWN_VERSIONS));
    }
    if !is_sessionless(headers) {
        return Ok(());
    }
    let encoded = format!("=?base64?{}?=", BASE64_STANDARD.encode(name));
    match meta.missing_required_keys(&SESSIONLESS).join(", ") {
        missing if !missing.is_empty() => Err(ErrorData::invalid_params(format!("_meta lacks {missing}."), None)),
        _ if text_of(headers, "mcp-method") != "tools/call" => mismatch("Mcp-Method"),
        _ if ![name, &encoded].contains(&text_of(headers, "mcp-name")) => mismatch("Mcp-Name"),
        _ => Ok(()),
    }
}
