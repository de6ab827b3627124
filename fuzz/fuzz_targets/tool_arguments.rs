//! A tool call on a robot that has GO: it gets a short answer, and a refused one moves nothing.
//!
//! An input is a tool's name, a space and its arguments.
#![no_main]

use std::time::Duration;

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use reins::config::Vocabulary;
use reins::tools::ToolRegistry;
use reins_fuzz::{CONFIG, check_call, seed};
use serde_json::{Map, Value, json};

const PATIENCE: Duration = Duration::from_millis(60);

fn valid(schema: &Value) -> Value {
    match (schema["type"].as_str(), schema["minimum"].as_f64(), schema["maximum"].as_f64()) {
        _ if schema["enum"].is_array() => schema["enum"][0].clone(),
        (Some("number"), Some(least), Some(most)) => json!((least + most) / 2.0),
        (Some("number" | "integer"), least, _) => json!(least.unwrap_or_default() + 1.0),
        (Some("array"), ..) => json!([valid(&schema["items"])]),
        (Some("boolean"), ..) => json!(false),
        _ => json!("head"),
    }
}

/// Each tool of each vocabulary, with all its arguments.
fn samples() -> Vec<String> {
    let mut config = CONFIG.clone();
    let tools = [Vocabulary::Reins, Vocabulary::Picarx, Vocabulary::Yahboom].into_iter().flat_map(|vocabulary| {
        config.tools.vocabulary = vocabulary;
        ToolRegistry::listing_for(&config)
    });
    let calls = tools.flat_map(|tool| {
        let schemas = tool["inputSchema"]["properties"].as_object().unwrap();
        let arguments: Map<_, _> = schemas.iter().map(|(name, schema)| (name.clone(), valid(schema))).collect();
        let call = format!("{} {}", tool["name"].as_str().unwrap(), Value::from(arguments));
        [call.replace("\"dry_run\":false", "\"dry_run\":true"), call]
    });
    calls.collect()
}

/// The same call with one value changed. A change of bytes seldom leaves a tool's name and JSON.
fn with_other_value(input: &[u8], random: &mut fastrand::Rng) -> Option<String> {
    let (name, arguments) = str::from_utf8(input).ok()?.split_once(' ')?;
    let mut arguments: Map<String, Value> = serde_json::from_str(arguments).ok()?;
    let value = random.choice(arguments.values_mut())?;
    *value = match random.u8(..4) {
        0 => json!(value.as_f64()? * (random.f64() * 4.0 - 2.0)),
        1 => json!(f64::from_bits(random.u64(..))),
        2 => json!(String::from_iter((0..random.usize(..8)).map(|_| random.char(..='\u{2100}')))),
        _ => {
            random.choice(json!([null, true, 0, -0.0, -1, 5e-324, f64::MAX, u64::MAX, "", [], {}]).as_array()?)?.clone()
        }
    };
    Some(format!("{name} {}", Value::from(arguments)))
}

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut random = fastrand::Rng::with_seed(seed.into());
    match with_other_value(&data[..size], &mut random).filter(|call| call.len() <= max_size && random.bool()) {
        Some(call) => {
            data[..call.len()].copy_from_slice(call.as_bytes());
            call.len()
        }
        None => fuzzer_mutate(data, size, max_size),
    }
});

fuzz_target!(init: seed("tool_arguments", samples()), |input: &[u8]| {
    let text = String::from_utf8_lossy(input);
    let (name, arguments) = text.split_once(' ').unwrap_or((&text, "null"));
    let arguments = serde_json::from_str(arguments).unwrap_or_else(|_| arguments.into());
    check_call(name, arguments, PATIENCE);
});
