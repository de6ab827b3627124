//! Where a model's requests go, and with which key.
//!
//! No message here repeats a setting's value, because a key may have been pasted into any of them.

use std::net::IpAddr;

use anyhow::{Context, Result, bail, ensure};
use reqwest::{RequestBuilder, Url};

use super::api::Api;
use crate::config::LlmConfig;

/// What is sent when there is no key. A server that needs none takes any.
const NO_KEY: &str = "none";

pub struct Target {
    pub api: Api,
    /// The endpoint's full URL.
    pub url: Url,
    /// The variable that has, or should have, the key.
    pub key_env: String,
    pub model: String,
    key: Option<String>,
}

impl Target {
    pub fn new(config: &LlmConfig, variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let variable = |name: &str| variable(name).map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        let (prefix, name) = config.model.as_deref().and_then(|model| model.trim().split_once('/')).unwrap_or_default();
        let prefix = prefix.to_uppercase();
        let (api, home) = match prefix.as_str() {
            "ANTHROPIC" if !name.is_empty() => (Api::Messages, "https://api.anthropic.com"),
            "OPENAI" if !name.is_empty() => (Api::ChatCompletions, "https://api.openai.com"),
            _ => bail!("a model is written anthropic/NAME, or openai/NAME for any OpenAI-compatible API"),
        };
        let elsewhere = config.base_url.clone().or_else(|| variable(&format!("{prefix}_BASE_URL")));
        let (api, url) = endpoint(api, elsewhere.as_deref().unwrap_or(home))?;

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
        Ok(Self { api, url, key_env, model: name.to_owned(), key })
    }

    pub fn authorised(&self, request: RequestBuilder) -> RequestBuilder {
        let key = self.key.as_deref().unwrap_or(NO_KEY);
        match self.api {
            Api::Messages => request.header("x-api-key", key).header("anthropic-version", "2023-06-01"),
            Api::ChatCompletions | Api::Responses => request.bearer_auth(key),
        }
    }

    pub fn has_key(&self) -> bool {
        self.key.is_some()
    }

    pub fn is_local(&self) -> bool {
        is_local(&self.url)
    }

    /// `text` with the key taken out. Some servers repeat it in their errors.
    pub fn redacted(&self, text: &str) -> String {
        self.key.as_ref().map_or_else(|| text.to_owned(), |key| text.replace(key, "[key]"))
    }
}

/// The API to speak, and its URL. Of OpenAI's two, an address that names one gets that one.
fn endpoint(usual: Api, typed: &str) -> Result<(Api, Url)> {
    let url = Url::parse(typed.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.context("the base URL must begin with http:// or https://, as http://localhost:11434/v1 does")?;
    let is_bare = url.username().is_empty() && url.password().is_none() && url.query().or(url.fragment()).is_none();
    ensure!(is_bare, "the base URL takes no user, password or query; a key belongs in an environment variable");
    let path = url.path().trim_end_matches('/');
    let named = Api::ALL.into_iter().find_map(|api| Some((api, path.strip_suffix(api.endpoint())?)));
    let is_openai = url.host_str().is_some_and(|host| host == "api.openai.com" || host.ends_with(".api.openai.com"));
    let api = match (usual, named) {
        (Api::Messages, _) | (_, Some((Api::ChatCompletions, _))) => usual,
        (_, Some((Api::Responses, _))) => Api::Responses,
        // OpenAI's current models take tools only there.
        _ if is_openai => Api::Responses,
        _ => usual,
    };
    let base = named.map_or(path, |(_, base)| base);
    // Anthropic's own clients take the address without its version, and OpenAI's take it with.
    let lacks_version = base.is_empty() || (api == Api::Messages && !base.ends_with("/v1"));
    let path = format!("{base}{}{}", if lacks_version { "/v1" } else { "" }, api.endpoint());
    url.set_path(&path);
    Ok((api, url))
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
            ("anthropic/m", "http://localhost:1", "/v1/messages"),
            ("Anthropic/m", "http://localhost:1/gate/", "/gate/v1/messages"),
            ("anthropic/m", "http://localhost:1/v1/messages", "/v1/messages"),
            ("openai/m", " http://localhost:1 ", "/v1/chat/completions"),
            ("openai/m", "http://localhost:1/api/v4", "/api/v4/chat/completions"),
            ("openai/maker/m", "http://localhost:1/v1/chat/completions", "/v1/chat/completions"),
            ("openai/m", "http://localhost:1/v1/responses/", "/v1/responses"),
        ] {
            assert_eq!(target(model, Some(typed), None, &[]).unwrap().url.path(), expected);
        }
        let variables = [("OPENAI_BASE_URL", "http://localhost:2")];
        assert_eq!(target("openai/m", None, None, &variables).unwrap().url.port(), Some(2));
        assert_eq!(target("openai/m", Some("http://localhost:1"), None, &variables).unwrap().url.port(), Some(1));
    }

    #[test]
    fn openais_own_address_gets_the_responses_api_unless_the_other_is_named() {
        for (typed, expected) in [
            (None, Api::Responses),
            (Some("https://api.openai.com/v1"), Api::Responses),
            (Some("https://eu.api.openai.com/v1/"), Api::Responses),
            (Some("https://api.openai.com/v1/chat/completions"), Api::ChatCompletions),
            (Some("https://api.openai.com.invalid/v1"), Api::ChatCompletions),
        ] {
            let target = target("openai/m", typed, None, &[("OPENAI_API_KEY", "k")]).unwrap();
            assert_eq!((target.api, target.url.path()), (expected, &*format!("/v1{}", expected.endpoint())));
        }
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
