//! Where a person finds the console, and `reins console`, which adds a code for the operator key to that.

use std::net::{IpAddr, SocketAddr};

use anyhow::Context;
use qrcode::QrCode;
use qrcode::render::unicode::Dense1x2;
use serde_json::json;

use crate::client::Client;
use crate::store::StateFolder;

/// The console's URL. If the server listens on every address, it uses the first that a phone could reach.
pub fn console_address(mut listening: SocketAddr) -> String {
    if listening.ip().is_unspecified() {
        let interfaces = if_addrs::get_if_addrs().unwrap_or_default().into_iter();
        let mut usable = interfaces.filter(|each| each.is_oper_up() && !each.is_loopback() && !each.is_link_local());
        let outside = usable.find(|each| each.ip().is_ipv4()).map(|each| each.ip());
        listening.set_ip(outside.unwrap_or(IpAddr::from([127, 0, 0, 1])));
    }
    format!("http://{listening}/")
}

pub struct ConsoleLink {
    /// The link. Its secret code is in the fragment, which a browser sends to nobody.
    pub url: String,
    /// The link as a QR code, if another device can follow it.
    pub qr_code: Option<String>,
}

pub fn console_link(folder: &StateFolder) -> anyhow::Result<ConsoleLink> {
    let server = folder.last_server().filter(|_| folder.is_owned()).and_then(|server| server.listening);
    let listening =
        server.context("No server owns this state folder. Start one with `reins serve`, or give --state-dir")?;
    let issued = Client::find(None, None, Some(folder))?.operate("link", &folder.operator_key()?, &json!({}))?;
    let secret = issued.get("link_code").as_str().context("the server gave no code")?;
    let url = format!("{}#code={secret}", console_address(listening));
    let code = (!listening.ip().is_loopback()).then(|| QrCode::new(&url).ok()).flatten();
    // Most terminals draw light on dark.
    let draw = |code: QrCode| code.render().dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build();
    Ok(ConsoleLink { qr_code: code.map(draw), url })
}
