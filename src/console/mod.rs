//! The console: a page for the person in charge, and the routes by which it watches and stops.
//!
//! The page polls, so a console that stalls holds nothing here. GO, reset and the switches are the
//! routes under `/operator`, which the command line uses too.

mod history;
mod scenery;

use std::sync::Arc;

use axum::extract::{Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use include_dir::{Dir, include_dir};
use serde::Deserialize;
use serde_json::{Value, json};

pub use self::history::CallHistory;
pub use self::scenery::Scenery;
use crate::config::ToolName;
use crate::model::{Caller, Rank, Source, Stop};
use crate::robot::shutting_down;
use crate::rules::Faults;
use crate::tools::{Answer, Toolbox, health};

static PAGE: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/console/page");
/// The content security policy: nothing loads from elsewhere, no markup can run, and no page can frame the GO button.
const POLICY: &str = "default-src 'self'; img-src 'self' blob:; base-uri 'none'; frame-ancestors 'none'";
const PICTURE_PX: usize = 640;
const PICTURE_QUALITY: u8 = 75;

struct Console {
    toolbox: Toolbox,
    history: CallHistory,
    scenery: Scenery,
}

type Shared = State<Arc<Console>>;

/// The console's routes. Each request must come with its [`Rank`].
pub fn routes(toolbox: &Toolbox, history: CallHistory, scenery: Scenery) -> Router {
    Router::new()
        .route("/", get(|| file(Path("index.html".to_owned()))))
        .route("/console/state", get(state))
        .route("/console/panel", get(panel))
        .route("/console/picture", get(picture))
        .route("/console/stop", post(stop))
        .route("/console/{file}", get(file))
        .with_state(Arc::new(Console { toolbox: toolbox.clone(), history, scenery }))
}

async fn file(Path(name): Path<String>) -> Response {
    let kind = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript",
    };
    let headers =
        [(header::CONTENT_TYPE, kind), (header::CONTENT_SECURITY_POLICY, POLICY), (header::CACHE_CONTROL, "no-cache")];
    PAGE.get_file(name).map(|file| (headers, file.contents())).ok_or(StatusCode::NOT_FOUND).into_response()
}

/// The STOP button's route. It takes no body, so none can be wrong.
async fn stop(State(console): Shared) -> Json<Value> {
    let robot = console.toolbox.robot();
    let stop_result =
        robot.stop(&robot.call(Caller::new(Source::Console, "")), "STOP was pressed on the console").await;
    Json(Answer::plain("stop", robot.clock().wall(), stop_result.unwrap_or_else(|_| Err(shutting_down()))).into_json())
}

#[derive(Deserialize)]
struct Seen {
    #[serde(default)]
    seen: String,
}

async fn state(
    State(console): Shared,
    Extension(rank): Extension<Rank>,
    Query(Seen { seen }): Query<Seen>,
) -> Response {
    // Drawing must not hold up a thread that a stop might need.
    let describe = move || {
        let robot = console.toolbox.robot();
        let state = robot.state();
        let stop = state.safety.stop.as_ref();
        let is_anonymous = rank == Rank::Anonymous;
        let mut fields =
            if is_anonymous { json!({"guest": true, "faults": [], "views": []}) } else { console.history.since(&seen) };
        // The id is too long for a JavaScript number.
        let shown = |stop: &Stop| json!({"id": stop.id.to_string(), "reason": (!is_anonymous).then_some(&stop.reason), "source": stop.source.to_string()});
        fields["stop"] = json!(stop.map(shown));
        fields["go"] = state.safety.go.into();
        fields["go_seconds_left"] = state.safety.go_left.map(|left| left.as_secs_f64()).into();
        fields["moving"] = state.moving.into();
        if !is_anonymous {
            let arm = robot.limits().arm.as_ref().zip(state.arm.as_ref());
            fields["faults"] = Faults::of(robot.limits(), &state).all().into();
            fields["arm_powered"] = arm.is_some_and(|(limits, arm)| limits.build.torque_switch && arm.torque).into();
            fields["arm_after_stop"] =
                json!(arm.and_then(|(_, arm)| arm.after_stop).map(|after_stop| after_stop.words()));
            fields["objects"] = robot.planner().map_or(0, |(_, scene)| scene.current().objects().len()).into();
            fields["views"] = json!(console.scenery.views(robot, &state));
        }
        Json(fields).into_response()
    };
    tokio::task::spawn_blocking(describe).await.map_err(|_| StatusCode::SERVICE_UNAVAILABLE).into_response()
}

async fn panel(State(console): Shared, Extension(rank): Extension<Rank>) -> Json<Value> {
    if rank == Rank::Anonymous {
        return Json(json!({"operator": false, "health": null, "tools": [], "cameras": []}));
    }
    let robot = console.toolbox.robot();
    let cameras: Vec<_> =
        robot.cameras().all().map(|camera| &camera.name).filter(|_| console.shows_cameras_to(rank)).collect();
    Json(json!({
        "operator": rank == Rank::Operator,
        "health": health(robot).fields,
        "tools": console.toolbox.switches(),
        "cameras": cameras,
    }))
}

#[derive(Deserialize)]
struct Wanted {
    camera: String,
}

async fn picture(
    State(console): Shared,
    Extension(rank): Extension<Rank>,
    Query(Wanted { camera }): Query<Wanted>,
) -> Result<impl IntoResponse, (StatusCode, String)> {
    fn failed(error: impl ToString) -> (StatusCode, String) {
        (StatusCode::SERVICE_UNAVAILABLE, error.to_string())
    }
    if !console.shows_cameras_to(rank) {
        return Err((StatusCode::UNAUTHORIZED, "The cameras need the operator key.".to_owned()));
    }
    let camera =
        console.toolbox.robot().cameras().named(&camera).map_err(|refusal| (StatusCode::NOT_FOUND, refusal.message))?;
    let frame = camera.frame().await.map_err(failed)?.map_err(failed)?;
    let jpeg = tokio::task::spawn_blocking(move || frame.picture.fitted(PICTURE_PX).to_jpeg(PICTURE_QUALITY)).await;
    let headers = [(header::CONTENT_TYPE, "image/jpeg"), (header::CACHE_CONTROL, "no-store")];
    Ok((headers, jpeg.map_err(failed)?.map_err(failed)?))
}

impl Console {
    /// Whether this rank may see the cameras. Nobody sees here what the `snapshot` tool would refuse them.
    fn shows_cameras_to(&self, rank: Rank) -> bool {
        rank == Rank::Operator
            || (rank == Rank::Agent && self.toolbox.robot().check_enabled(ToolName::Snapshot.switch()).is_ok())
    }
}
