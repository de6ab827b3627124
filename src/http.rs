//! What every asynchronous HTTP client here starts from.

/// It follows no redirect, which would take a key or a token along.
pub fn client_builder() -> reqwest::ClientBuilder {
    // reqwest wants one even for plain HTTP. It is in place already if this fails.
    #[allow(deprecated, reason = "ring lacks post-quantum ciphers, but builds wherever a C compiler does")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder().redirect(reqwest::redirect::Policy::none())
}
