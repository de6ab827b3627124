//! What every HTTP client here starts from.

use std::error::Error;

/// It follows no redirect, which would take a key or a token along.
pub fn client_builder() -> reqwest::ClientBuilder {
    // reqwest wants one even for plain HTTP. It is in place already if this fails.
    #[allow(deprecated, reason = "ring lacks post-quantum ciphers, but builds wherever a C compiler does")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder().redirect(reqwest::redirect::Policy::none())
}

/// The innermost cause, which unlike the error itself holds no URL.
pub fn root_cause(error: &reqwest::Error) -> String {
    let causes = std::iter::successors(Some(error as &dyn Error), |&error| error.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}
