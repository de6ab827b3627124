//! Who may speak to the server at all.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use anyhow::ensure;
use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use subtle::ConstantTimeEq;

use crate::config::ServerConfig;
use crate::model::Rank;

#[derive(Clone)]
pub struct Access(Arc<Rules>);

struct Rules {
    beyond_loopback: bool,
    allowed_hosts: Vec<String>,
    token: Option<String>,
    operator_key: String,
}

impl Access {
    pub fn new(listen: SocketAddr, config: &ServerConfig, operator_key: String) -> anyhow::Result<Self> {
        let beyond_loopback = !listen.ip().is_loopback();
        let token = config.token.clone().filter(|token| !token.is_empty());
        ensure!(
            token.is_some() || !beyond_loopback,
            "listening on {listen} lets other machines in, so it needs an agent token: set REINS_TOKEN or server.token"
        );
        ensure!(
            token.iter().flat_map(|token| token.chars()).all(|letter| letter.is_ascii_graphic()),
            "the agent token must be printable ASCII with no spaces, because it travels in a header"
        );
        ensure!(token.as_ref() != Some(&operator_key), "the agent token must differ from the operator key");
        Ok(Self(Arc::new(Rules { beyond_loopback, allowed_hosts: config.allowed_hosts.clone(), token, operator_key })))
    }

    pub(super) fn operator_key(&self) -> &str {
        &self.0.operator_key
    }

    fn takes_for_agent(&self, headers: &HeaderMap) -> bool {
        self.0.token.as_ref().is_none_or(|token| bears(headers, token))
    }

    /// Whether `host` is ours. A page that rebinds its name to this machine still sends it, so an address is safe.
    fn is_own_host(&self, host: &Authority) -> bool {
        let listed =
            |allowed: &String| [host.host(), host.as_str()].iter().any(|name| name.eq_ignore_ascii_case(allowed));
        is_loopback(host)
            || (self.0.beyond_loopback && address_of(host).is_some())
            || self.0.allowed_hosts.iter().any(listed)
    }
}

fn address_of(host: &Authority) -> Option<IpAddr> {
    host.host().trim_matches(['[', ']']).parse().ok()
}

fn is_loopback(host: &Authority) -> bool {
    host.host().eq_ignore_ascii_case("localhost") || address_of(host).is_some_and(|address| address.is_loopback())
}

fn is_same_origin(origin: &[u8], host: &Authority) -> bool {
    let Some(origin) = Uri::try_from(origin).ok().filter(|uri| uri.scheme().is_some()) else { return false };
    origin.authority().is_some_and(|origin| {
        origin == host || (is_loopback(origin) && is_loopback(host) && origin.port() == host.port())
    })
}

fn bears(headers: &HeaderMap, secret: &str) -> bool {
    let credentials = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    credentials.is_some_and(|(scheme, given)| {
        scheme.eq_ignore_ascii_case("bearer") && given.trim().as_bytes().ct_eq(secret.as_bytes()).into()
    })
}

fn unauthorised(message: &'static str) -> Response {
    (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], message).into_response()
}

pub async fn refuse_foreign(State(access): State<Access>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    let host = headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let Some(host) = host.filter(|host| access.is_own_host(host)) else {
        return (StatusCode::FORBIDDEN, "This Host is not the server's own. Add its name to server.allowed_hosts.")
            .into_response();
    };
    if !headers.get_all(header::ORIGIN).iter().all(|origin| is_same_origin(origin.as_bytes(), &host)) {
        return (StatusCode::FORBIDDEN, "A page of another origin may not use this server.").into_response();
    }
    next.run(request).await
}

pub fn token_needed() -> Response {
    unauthorised("This server needs its agent token, as `Authorization: Bearer TOKEN`.")
}

/// Tells the MCP endpoint who is asking. The operator key counts for nothing there.
pub async fn rank_agents(State(access): State<Access>, mut request: Request, next: Next) -> Response {
    let rank = if access.takes_for_agent(request.headers()) { Rank::Agent } else { Rank::Anonymous };
    request.extensions_mut().insert(rank);
    next.run(request).await
}

/// Refuses nobody, and tells the route who is asking.
pub async fn rank(State(access): State<Access>, mut request: Request, next: Next) -> Response {
    let rank = match request.headers() {
        headers if bears(headers, &access.0.operator_key) => Rank::Operator,
        headers if access.takes_for_agent(headers) => Rank::Agent,
        _ => Rank::Anonymous,
    };
    request.extensions_mut().insert(rank);
    next.run(request).await
}

pub async fn require_operator(State(access): State<Access>, request: Request, next: Next) -> Response {
    if !bears(request.headers(), &access.0.operator_key) {
        return unauthorised("This needs the operator key of the server's own state folder.");
    }
    next.run(request).await
}
