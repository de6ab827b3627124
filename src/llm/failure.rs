//! What went wrong with a request, in words that say what to do. The client's own errors hold
//! whole requests and bodies, so none is ever printed.

use std::time::Duration;

use genai::{Error, webc};
use serde_json::Value;

use super::target::Target;
use crate::model::shortened;

const LONGEST_QUOTE: usize = 300;
const FIRST_PAUSE: Duration = Duration::from_millis(500);

/// Follows "the model at ADDRESS".
pub fn in_words(error: &Error, target: &Target) -> String {
    let quoted = |text: &str| {
        let words: Vec<_> = text.split_whitespace().collect();
        shortened(target.redacted(&words.join(" ")).trim_end_matches('.'), LONGEST_QUOTE)
    };
    let not_this_api = |what: &str| format!("answered with {what}. Check the base URL, and which API it speaks");
    match error {
        Error::WebModelCall { webc_error, .. } => match webc_error {
            webc::Error::ResponseFailedStatus { status, body, .. } => {
                let reason = status.canonical_reason().map(|reason| format!(" {reason}")).unwrap_or_default();
                let (status, said) = (status.as_u16(), quoted(&complaint(body)));
                let colon = if said.is_empty() { "" } else { ": " };
                format!("answered {status}{reason}{colon}{said}. {}", advice(status, target))
            }
            webc::Error::Reqwest(error) => {
                let cause = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source()).last();
                let what = if error.is_connect() { "cannot be reached" } else { "broke off its answer" };
                format!("{what}: {}", quoted(&cause.map(ToString::to_string).unwrap_or_default()))
            }
            _ => not_this_api("something other than JSON"),
        },
        Error::ChatResponseGeneration { response_body, .. } => {
            not_this_api(&format!("something unexpected: {}", quoted(&complaint(&response_body.to_string()))))
        }
        other => format!("cannot be asked: {}", quoted(&other.to_string())),
    }
}

/// How long to wait before another try, if one could help.
pub fn pause(error: &Error, tries: u32) -> Option<Duration> {
    let status = error.status()?;
    let asked = || error.headers()?.get("retry-after")?.to_str().ok()?.parse().ok().map(Duration::from_secs);
    (status.is_server_error() || matches!(status.as_u16(), 408 | 429))
        .then(|| asked().unwrap_or(FIRST_PAUSE * 2u32.pow(tries - 1)))
}

fn complaint(body: &str) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let places = [&json["error"]["message"], &json["error"], &json["message"]];
    places.into_iter().find_map(Value::as_str).unwrap_or(body).to_owned()
}

fn advice(status: u16, target: &Target) -> String {
    match status {
        401 | 403 if target.has_key() => format!("Check the key in {}", target.key_env),
        401 | 403 => format!("No key was sent: set {}, and over plain http name that variable too", target.key_env),
        300..=399 | 404 | 405 => "Check the model's name and the base URL".to_owned(),
        402 | 429 => "Wait, or check the account's limits".to_owned(),
        408 | 500.. => "Try again later".to_owned(),
        _ => "Check that this model can take tools and pictures".to_owned(),
    }
}
