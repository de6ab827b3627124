//! The HTTP adapter: MCP at `/mcp` for agents, the joint stream at `/stream`, and `/operator` for the person in charge.

mod access;
mod changes;
mod connections;
mod endpoint;
mod handler;
mod login;
mod operator;
mod progress;
mod protocol;
mod salvage;
mod sessions;
mod stop_lane;
mod stream;

use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::from_fn_with_state;

pub use access::Access;
pub use changes::{ChangeNotifier, tell_listener};
pub use handler::{list_result, server_info, tool_result};
pub use salvage::salvaged_stop;
pub use sessions::MAX_SESSIONS;
pub use stop_lane::StopLane;

use crate::observers::Scenery;
use crate::robot::Operator;
use crate::tools::Toolbox;

pub const MAX_REQUEST_BYTES: usize = 1024 * 1024;

/// All of the server's routes. `console` is open to anyone, and is told each request's rank.
pub fn router(
    toolbox: &Toolbox,
    operator: &Operator,
    scenery: Arc<Scenery>,
    console: Router,
    access: Access,
) -> Router {
    let agents = endpoint::routes(toolbox)
        .merge(stream::routes(toolbox.robot()))
        .route_layer(from_fn_with_state(access.clone(), access::rank_agents));
    let (issuing, redeeming) = login::routes(toolbox.robot(), &access);
    let operator = operator::routes(operator, toolbox, scenery)
        .merge(issuing)
        .route_layer(from_fn_with_state(access.clone(), access::require_operator));
    agents
        .merge(operator)
        .merge(redeeming)
        .merge(console.route_layer(from_fn_with_state(access.clone(), access::rank)))
        .layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES))
        .layer(from_fn_with_state(access, access::refuse_foreign))
}
