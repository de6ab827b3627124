//! The code in the console's link. A browser keeps links in its history, so this one works once, and not for long.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use parking_lot::Mutex;
use serde_json::json;
use subtle::ConstantTimeEq;

use super::Access;
use crate::model::Time;
use crate::robot::Robot;
use crate::tools::Answer;

const LIFE: Duration = Duration::from_secs(300);
const MAX_CODES: usize = 16;

/// The codes that have been issued, each with the time at which it ends.
#[derive(Default)]
struct Codes(VecDeque<(String, Time)>);

impl Codes {
    fn add(&mut self, now: Time, code: String) {
        self.0.truncate(MAX_CODES - 1);
        self.0.push_front((code, now + LIFE));
    }

    fn redeem(&mut self, now: Time, given: &[u8]) -> bool {
        let found = self.0.iter().position(|(code, _)| code.as_bytes().ct_eq(given).into());
        found.and_then(|index| self.0.remove(index)).is_some_and(|(_, ends)| now < ends)
    }
}

type Shared = State<Arc<(Robot, Access, Mutex<Codes>)>>;

/// The route that issues a code, which is the operator's, and the one that redeems it.
pub fn routes(robot: &Robot, access: &Access) -> (Router, Router) {
    let shared = Arc::new((robot.clone(), access.clone(), Mutex::default()));
    let issuing = Router::new().route("/operator/link", post(issue)).with_state(shared.clone());
    (issuing, Router::new().route("/console/login", post(redeem)).with_state(shared))
}

async fn issue(State(shared): Shared) -> Response {
    let (robot, _, codes) = &*shared;
    let Ok(code) = crate::store::new_secret::<16>() else {
        return (StatusCode::SERVICE_UNAVAILABLE, "There is no randomness for a code.").into_response();
    };
    codes.lock().add(robot.clock().now(), code.clone());
    let answer = Answer::plain("link", robot.clock().wall(), Ok(format!("it works once, within {} s", LIFE.as_secs())));
    Json(answer.with(json!({"link_code": code})).into_json()).into_response()
}

async fn redeem(State(shared): Shared, code: Bytes) -> Response {
    let (robot, access, codes) = &*shared;
    if codes.lock().redeem(robot.clock().now(), &code) {
        return ([(header::CACHE_CONTROL, "no-store")], Json(json!({"key": access.operator_key()}))).into_response();
    }
    (StatusCode::UNAUTHORIZED, "This link has been used, or is too old. Run `reins console` for a new one.")
        .into_response()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_works_once_and_for_five_minutes() {
        let (mut codes, at) = (Codes::default(), |seconds| Time::ZERO + Duration::from_secs(seconds));
        ["a", "b"].into_iter().for_each(|code| codes.add(at(0), code.into()));
        let tries = [(1, "c"), (1, ""), (299, "a"), (299, "a"), (300, "b")];
        assert_eq!(tries.map(|(now, code)| codes.redeem(at(now), code.as_bytes())), [false, false, true, false, false]);
    }
}
