//! A failure in words that say what to do.

use serde_json::Value;

use super::failure::Failure;
use super::target::Target;
use crate::http::root_cause;
use crate::model::shortened;

const MAX_QUOTE: usize = 300;

impl Failure {
    /// Says what went wrong, in words that follow "the model at ADDRESS".
    pub fn in_words(&self, target: &Target) -> String {
        let quoted = |text: &str| {
            let words: Vec<_> = text.split_whitespace().collect();
            shortened(target.redacted(&words.join(" ")).trim_end_matches('.'), MAX_QUOTE)
        };
        let not_this_api = |what: &str| format!("answered with {what}. Check the base URL, and which API it speaks");
        match self {
            Self::Transport(error) => {
                let what = if error.is_connect() { "cannot be reached" } else { "broke off its answer" };
                format!("{what}: {}", quoted(&root_cause(error)))
            }
            Self::Status { status, body, .. } => {
                let reason = status.canonical_reason().map(|reason| format!(" {reason}")).unwrap_or_default();
                let (status, said) = (status.as_u16(), quoted(&complaint(body)));
                let colon = if said.is_empty() { "" } else { ": " };
                format!("answered {status}{reason}{colon}{said}. {}", advice(status, target))
            }
            Self::TooLarge => not_this_api(&format!("more than {} MiB", super::MAX_REPLY_BYTES >> 20)),
            Self::NotJson => not_this_api("something other than JSON"),
            Self::Unexpected(body) => not_this_api(&format!("something unexpected: {}", quoted(&complaint(body)))),
            Self::OutOfTokens => "ran out of tokens in the middle of its answer".to_owned(),
            Self::Declined => "declined to answer".to_owned(),
        }
    }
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
