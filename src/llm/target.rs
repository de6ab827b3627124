//! Where a model's requests go, and with which key.
//!
//! No message here repeats a setting's value, because a key may have been pasted into any of them.

use std::net::IpAddr;

use anyhow::{Context, Result, bail, ensure};
use genai::adapter::AdapterKind;
use genai::resolver::{AuthData, Endpoint};
use genai::{ModelIden, ServiceTarget};
use reqwest::Url;

use crate::config::LlmConfig;

/// A server that needs no key takes any.
const NO_KEY: &str = "none";

pub struct Target {
    pub api: AdapterKind,
    pub url: Url,
    /// The variable that has, or should have, the key.
    pub key_env: String,
    name: String,
    key: Option<String>,
}

impl Target {
    pub fn new(config: &LlmConfig, variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let variable = |name: &str| variable(name).map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        let (prefix, name) = config.model.as_deref().and_then(|model| model.trim().split_once('/')).unwrap_or_default();
        let prefix = prefix.to_uppercase();
        let (api, home) = match prefix.as_str() {
            "ANTHROPIC" if !name.is_empty() => (AdapterKind::Anthropic, "https://api.anthropic.com"),
            "OPENAI" if !name.is_empty() => (AdapterKind::OpenAI, "https://api.openai.com"),
            _ => bail!("a model is written anthropic/NAME, or openai/NAME for any OpenAI-compatible API"),
        };
        let elsewhere = config.base_url.clone().or_else(|| variable(&format!("{prefix}_BASE_URL")));
        let url = base_url(api, elsewhere.as_deref().unwrap_or(home))?;

        let key_env = config.key_env.clone().unwrap_or_else(|| format!("{prefix}_API_KEY"));
        let is_name = key_env.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
        ensure!(is_name, "give the name of the key's variable, such as MY_API_KEY, and not the key");
        // A key that was meant for the provider must not cross a home network in the clear.
        let may_send = config.key_env.is_some() || url.scheme() == "https" || is_local(&url);
        let key = variable(&key_env).filter(|_| may_send);
        let needs_key = elsewhere.is_none() || config.key_env.is_some();
        ensure!(key.is_some() || !needs_key, "{key_env} is not set; put the API key in it");
        let is_plain = key.iter().flat_map(|key| key.bytes()).all(|byte| byte.is_ascii_graphic());
        ensure!(is_plain, "{key_env} holds a space or another character that no key has");
        Ok(Self { api, url, key_env, name: name.to_owned(), key })
    }

    pub fn service(&self) -> ServiceTarget {
        ServiceTarget {
            endpoint: Endpoint::from_owned(self.url.as_str()),
            auth: AuthData::from_single(self.key.as_deref().unwrap_or(NO_KEY)),
            model: ModelIden::new(self.api, self.name.clone()),
        }
    }

    pub fn has_key(&self) -> bool {
        self.key.is_some()
    }

    pub fn is_local(&self) -> bool {
        is_local(&self.url)
    }

    /// Some servers repeat the key in their errors.
    pub fn redacted(&self, text: &str) -> String {
        self.key.as_ref().map_or_else(|| text.to_owned(), |key| text.replace(key, "[key]"))
    }
}

/// Ends in a slash, for the endpoint's name to follow.
fn base_url(api: AdapterKind, typed: &str) -> Result<Url> {
    let url = Url::parse(typed.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.context("the base URL must begin with http:// or https://, as http://localhost:11434/v1 does")?;
    let is_bare = url.username().is_empty() && url.password().is_none() && url.query().or(url.fragment()).is_none();
    ensure!(is_bare, "the base URL takes no user, password or query; a key belongs in an environment variable");
    let path = url.path().trim_end_matches('/').trim_end_matches("/chat/completions").trim_end_matches("/messages");
    // Anthropic's own clients take the address without its version, and OpenAI's take it with.
    let lacks_version = path.is_empty() || (api == AdapterKind::Anthropic && !path.ends_with("/v1"));
    let path = format!("{path}{}/", if lacks_version { "/v1" } else { "" });
    url.set_path(&path);
    Ok(url)
}

fn is_local(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

/// These only work out addresses. Nothing is sent.
#[cfg(test)]
mod tests {
    use super::*;

    fn target(model: &str, url: Option<&str>, key_env: Option<&str>, variables: &[(&str, &str)]) -> Result<Target> {
        let (model, base_url, key_env) = (Some(model.into()), url.map(Into::into), key_env.map(Into::into));
        let variable = |name: &str| variables.iter().find(|each| each.0 == name).map(|each| each.1.to_owned());
        Target::new(&LlmConfig { model, base_url, key_env, timeout_s: 1.0 }, variable)
    }

    #[test]
    fn an_address_may_be_written_as_any_client_takes_it() {
        for (model, typed, expected) in [
            ("anthropic/m", "http://localhost:1", "/v1/"),
            ("Anthropic/m", "http://localhost:1/gate/", "/gate/v1/"),
            ("anthropic/m", "http://localhost:1/v1/messages", "/v1/"),
            ("openai/m", " http://localhost:1 ", "/v1/"),
            ("openai/m", "http://localhost:1/api/v4", "/api/v4/"),
            ("openai/maker/m", "http://localhost:1/v1/chat/completions", "/v1/"),
        ] {
            assert_eq!(target(model, Some(typed), None, &[]).unwrap().url.path(), expected);
        }
        let variables = [("OPENAI_BASE_URL", "http://localhost:2")];
        assert_eq!(target("openai/m", None, None, &variables).unwrap().url.port(), Some(2));
        assert_eq!(target("openai/m", Some("http://localhost:1"), None, &variables).unwrap().url.port(), Some(1));
    }

    #[test]
    fn the_providers_key_leaves_this_machine_in_the_clear_only_when_it_is_named() {
        let key = |url, key_env| target("openai/m", Some(url), key_env, &[("OPENAI_API_KEY", "k\r\n")]).unwrap().key;
        for url in ["https://box.invalid", "http://localhost", "http://127.0.0.1", "http://[::1]"] {
            assert_eq!(key(url, None).as_deref(), Some("k"));
        }
        assert_eq!(key("http://box.invalid", None), None);
        assert_eq!(key("http://box.invalid", Some("OPENAI_API_KEY")).as_deref(), Some("k"));
    }

    #[test]
    fn a_mistake_is_named_and_a_misplaced_key_is_not_repeated() {
        let local = Some("http://localhost");
        for (target, cause) in [
            (target("sk-secret", local, None, &[]), "anthropic/NAME"),
            (target("openai/", local, None, &[]), "anthropic/NAME"),
            (target("openai/m", Some("localhost:1/sk-secret"), None, &[]), "must begin with http"),
            (target("openai/m", Some("http://me:sk-secret@localhost"), None, &[]), "takes no user"),
            (target("openai/m", Some("http://localhost?key=sk-secret"), None, &[]), "or query"),
            (target("openai/m", local, Some("sk-secret"), &[]), "and not the key"),
            (target("openai/m", local, Some("MINE"), &[("MINE", "")]), "MINE is not set"),
            (target("openai/m", local, Some("MINE"), &[("MINE", "Bearer sk-secret")]), "holds a space"),
            (target("anthropic/m", None, None, &[]), "ANTHROPIC_API_KEY is not set"),
        ] {
            let message = target.err().unwrap().to_string();
            assert!(message.contains(cause) && !message.contains("secret"), "{message}");
        }
    }
}
