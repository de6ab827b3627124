//! The console: a page for the person in charge, and the routes by which it watches and stops.
//!
//! The page polls, so a console that stalls holds nothing here. GO, approvals, reset and the switches are the
//! routes under `/operator`, which the command line uses too.

mod entry;
mod history;
mod state;
mod troubles;

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use include_dir::{Dir, include_dir};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::Semaphore;

pub use self::history::CallHistory;
use crate::config::ToolName;
use crate::model::{Caller, Rank, Source, stop_routes};
use crate::observers::Scenery;
use crate::robot::shutting_down;
use crate::tools::{Answer, Toolbox};

static PAGE: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/console/page");
/// The content security policy: nothing loads from elsewhere, no markup can run, and no page can frame the GO button.
const POLICY: &str = "default-src 'self'; img-src 'self' blob:; base-uri 'none'; frame-ancestors 'none'";
const PICTURE_PX: usize = 640;
const PICTURE_QUALITY: u8 = 75;
const PLACES_TIMEOUT: Duration = Duration::from_millis(500);

struct Console {
    toolbox: Toolbox,
    history: CallHistory,
    scenery: Arc<Scenery>,
    /// Slow reads take turns, so that they hold one thread between them and GO never waits for one.
    slow_turn: Arc<Semaphore>,
}

type Shared = State<Arc<Console>>;
type Failure = (StatusCode, String);

/// The console's routes. Each request must come with its [`Rank`].
pub fn routes(toolbox: &Toolbox, history: CallHistory, scenery: Arc<Scenery>) -> Router {
    Router::new()
        .route("/", get(|| file(Path("index.html".to_owned()))))
        .route("/console/state", get(state))
        .route("/console/panel", get(panel))
        .route("/console/picture", get(picture))
        .route("/console/log", get(log))
        .route("/console/saved", get(saved))
        .route("/console/plan", get(plan))
        .route(stop_routes::CONSOLE_STOP, post(stop))
        .route("/console/{file}", get(file))
        .with_state(Arc::new(Console {
            toolbox: toolbox.clone(),
            history,
            scenery,
            slow_turn: Semaphore::new(1).into(),
        }))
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

/// What the routes take in their queries.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Wanted {
    seen: String,
    camera: String,
    before: Option<String>,
    trouble: bool,
    file: String,
    request_id: u64,
}

async fn state(
    State(console): Shared,
    Extension(rank): Extension<Rank>,
    Query(wanted): Query<Wanted>,
) -> Result<Json<Value>, Failure> {
    // Drawing must not hold up a thread that a stop might need.
    let describe = move || state::state(&console.scenery, &console.history, rank, &wanted.seen);
    tokio::task::spawn_blocking(describe).await.map(Json).map_err(failed)
}

async fn panel(State(console): Shared, Extension(rank): Extension<Rank>) -> Json<Value> {
    let robot = console.toolbox.robot();
    if rank != Rank::Anonymous
        && robot.limits().base.is_some()
        && let Ok(Ok(Ok(places))) = tokio::time::timeout(PLACES_TIMEOUT, robot.navigator().places()).await
    {
        console.scenery.set_places(places);
    }
    Json(state::panel(&console.toolbox, rank, console.check_cameras(rank).is_ok()))
}

async fn log(
    State(console): Shared,
    Extension(rank): Extension<Rank>,
    Query(wanted): Query<Wanted>,
) -> Result<Json<Value>, Failure> {
    check_known(rank)?;
    let page = console.slowly(move |console| console.history.page(wanted.before.as_deref(), wanted.trouble)).await?;
    page.map(Json).map_err(|error| failed(format!("The log cannot be read: {error}.")))
}

/// What a camera sees now.
async fn picture(
    State(console): Shared,
    Extension(rank): Extension<Rank>,
    Query(wanted): Query<Wanted>,
) -> Result<Response, Failure> {
    console.check_cameras(rank)?;
    let camera = console.toolbox.robot().cameras().named(&wanted.camera);
    let frame = camera
        .map_err(|refusal| (StatusCode::NOT_FOUND, refusal.message))?
        .frame()
        .await
        .map_err(failed)?
        .map_err(failed)?;
    let jpeg = tokio::task::spawn_blocking(move || frame.picture.fitted(PICTURE_PX).to_jpeg(PICTURE_QUALITY)).await;
    Ok(as_jpeg(jpeg.map_err(failed)?.map_err(failed)?))
}

/// A picture that went with a call's answer.
async fn saved(
    State(console): Shared,
    Extension(rank): Extension<Rank>,
    Query(wanted): Query<Wanted>,
) -> Result<Response, Failure> {
    console.check_cameras(rank)?;
    let read = move |console: &Console| std::fs::read(console.toolbox.robot().cameras().file_of(&wanted.file)?).ok();
    console
        .slowly(read)
        .await?
        .map(as_jpeg)
        .ok_or((StatusCode::NOT_FOUND, "This picture is no longer kept.".to_owned()))
}

/// The picture of a request's plan.
async fn plan(
    State(console): Shared,
    Extension(rank): Extension<Rank>,
    Query(wanted): Query<Wanted>,
) -> Result<Response, Failure> {
    check_known(rank)?;
    let asked = console.toolbox.robot().requests().into_iter().find(|(request, _)| request.id.0 == wanted.request_id);
    let picture = console.slowly(move |console| console.scenery.picture_of(&asked?.1)).await?;
    picture
        .map(|picture| as_jpeg(picture.jpeg.to_vec()))
        .ok_or((StatusCode::NOT_FOUND, "This call has no path.".to_owned()))
}

fn as_jpeg(jpeg: Vec<u8>) -> Response {
    ([(header::CONTENT_TYPE, "image/jpeg"), (header::CACHE_CONTROL, "no-store")], jpeg).into_response()
}

fn failed(error: impl ToString) -> Failure {
    (StatusCode::SERVICE_UNAVAILABLE, error.to_string())
}

fn check_known(rank: Rank) -> Result<(), Failure> {
    if rank == Rank::Anonymous {
        Err((StatusCode::UNAUTHORIZED, "This needs the operator key.".to_owned()))
    } else {
        Ok(())
    }
}

impl Console {
    /// Nobody sees here what the `snapshot` tool would refuse them.
    fn check_cameras(&self, rank: Rank) -> Result<(), Failure> {
        let is_open = rank == Rank::Agent && self.toolbox.robot().check_enabled(ToolName::Snapshot.switch()).is_ok();
        if is_open || rank == Rank::Operator {
            Ok(())
        } else {
            Err((StatusCode::UNAUTHORIZED, "The cameras need the operator key.".to_owned()))
        }
    }

    async fn slowly<T: Send + 'static>(
        self: Arc<Self>,
        read: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> Result<T, Failure> {
        // The turn goes with the work, which outlasts a page that has given up.
        let turn = self.slow_turn.clone().acquire_owned().await.map_err(failed)?;
        tokio::task::spawn_blocking(move || (read(&self), turn).0).await.map_err(failed)
    }
}
