//! What went wrong with a request.

use std::time::Duration;

use reqwest::StatusCode;
use serde_json::Value;

const FIRST_PAUSE: Duration = Duration::from_millis(500);

pub enum Failure {
    Transport(reqwest::Error),
    Status {
        status: StatusCode,
        retry_after: Option<Duration>,
        body: String,
    },
    TooLarge,
    NotJson,
    /// JSON that is no reply in this API.
    Unexpected(String),
    /// The reply was cut short. None of it is used, since a call may lack the argument that mattered.
    OutOfTokens,
    Declined,
}

impl Failure {
    /// How long to wait before another try, if one could help.
    pub fn pause(&self, tries: u32) -> Option<Duration> {
        let Self::Status { status, retry_after, .. } = self else { return None };
        (status.is_server_error() || matches!(status.as_u16(), 408 | 429))
            .then(|| retry_after.unwrap_or(FIRST_PAUSE * 2u32.pow(tries - 1)))
    }

    /// Whether the provider has refused the request for this one of its fields.
    pub fn is_about(&self, field: &str) -> bool {
        let Self::Status { status: StatusCode::BAD_REQUEST, body, .. } = self else { return false };
        serde_json::from_str::<Value>(body).is_ok_and(|body| body["error"]["param"] == field)
    }
}
