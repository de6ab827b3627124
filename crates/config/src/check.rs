//! Holds settings to their schema, in words meant for whoever typed them.

use reins_model::{Range, nearest, shortened};
use serde_json::{Map, Value};

#[derive(Clone, Debug)]
pub struct Problem {
    /// The setting's dotted key, such as `arm.keep_out.0.x`.
    pub key: String,
    pub message: String,
}

impl Problem {
    pub fn new(key: impl Into<String>, message: impl Into<String>) -> Self {
        Self { key: key.into(), message: message.into() }
    }
}

/// The most mistakes that are listed. A file with more is probably of another kind, and it takes time to word each.
pub const MAX_PROBLEMS: usize = 20;

/// Lists the mistakes, and tidies what is merely untidy: letter case, and sections left empty.
pub fn conform(value: &mut Value, schema: &Value) -> Vec<Problem> {
    let mut problems = Vec::new();
    visit(value, schema, "", &mut problems);
    problems
}

fn visit(value: &mut Value, schema: &Value, key: &str, problems: &mut Vec<Problem>) {
    if problems.len() > MAX_PROBLEMS {
        return;
    }
    let allows = |kind: &str| schema["type"] == kind || list(&schema["type"]).any(|allowed| allowed == kind);
    match value {
        Value::Null if allows("null") => {}
        Value::Null if allows("object") => *value = Value::Object(Map::new()),
        Value::Null if allows("array") => *value = Value::Array(Vec::new()),
        _ => {}
    }
    // `--set tools.disabled=drive,steer` is a list to whoever types it.
    if let (Value::String(text), true) = (&*value, allows("array")) {
        *value = text.split(',').map(str::trim).collect();
    }
    if value.is_number() && allows("string") {
        *value = value.to_string().into();
    }
    // YAML reads `010` as 10.0.
    if let Some(whole) = value.as_f64().filter(|number| allows("integer") && f64::from(*number as i32) == *number) {
        *value = (whole as i32).into();
    }
    let complaint = match value {
        Value::Null if allows("null") => None,
        Value::Bool(_) if allows("boolean") => None,
        Value::Object(section) if allows("object") => return visit_section(section, schema, key, problems),
        Value::Array(items) if allows("array") => {
            for (index, item) in items.iter_mut().enumerate() {
                visit(item, &schema["items"], &join(key, &index.to_string()), problems);
            }
            check_length(items.len(), schema)
        }
        Value::Number(number) if allows("number") || (allows("integer") && !number.is_f64()) => {
            let bound = |name: &str, open: f64| schema[name].as_f64().unwrap_or(open);
            let range = Range::new(bound("minimum", f64::NEG_INFINITY), bound("maximum", f64::INFINITY));
            let inside = number.as_f64().is_some_and(|number| range.contains(number));
            (!inside).then(|| format!("{number} is outside its {range}"))
        }
        Value::String(text) if allows("string") => check_choice(text, schema),
        // A choice between shapes is left to the type that reads it.
        _ if schema.get("type").is_none() => None,
        _ => Some(format!("expected {}, but found {}", expected(allows), shortened(&value.to_string(), 60))),
    };
    problems.extend(complaint.map(|message| Problem::new(key, message)));
}

fn visit_section(section: &mut Map<String, Value>, schema: &Value, key: &str, problems: &mut Vec<Problem>) {
    let Some(known) = schema["properties"].as_object() else {
        for (name, value) in section {
            visit(value, &schema["additionalProperties"], &join(key, name), problems);
        }
        return;
    };
    for (name, mut value) in std::mem::take(section) {
        let name = name.to_lowercase();
        let place = join(key, &name);
        match known.get(&name) {
            Some(schema) => visit(&mut value, schema, &place, problems),
            None if problems.len() > MAX_PROBLEMS => {}
            None => problems.push(Problem::new(&place, unknown_key(&name, &value, schema, key))),
        }
        if section.insert(name, value).is_some() {
            problems.push(Problem::new(place, "is given twice"));
        }
    }
    for name in list(&schema["required"]).filter(|name| !section.contains_key(*name)) {
        problems.push(Problem::new(join(key, name), "is missing"));
    }
}

fn unknown_key(name: &str, value: &Value, section: &Value, section_key: &str) -> String {
    let mut keys = Vec::new();
    collect_keys(section, "", &mut keys);
    if keys.iter().any(|key| key == name) {
        return "a file takes no dotted keys; write each part on its own line, indented under the one before".into();
    }
    // A misspelt section is easier to recognise together with its first key.
    let inner = value.as_object().and_then(|inner| inner.keys().next()).map(|inner| join(name, inner));
    let guess = |typed: &str| nearest(typed, keys.iter().map(String::as_str));
    match inner.and_then(|typed| guess(&typed)).or_else(|| guess(name)) {
        Some(near) => format!("unknown key; the nearest valid key is {}", join(section_key, near)),
        None => {
            let beside: Vec<&str> = keys.iter().map(String::as_str).filter(|key| !key.contains('.')).collect();
            format!("unknown key; the keys here are {}", beside.join(", "))
        }
    }
}

fn collect_keys(schema: &Value, key: &str, keys: &mut Vec<String>) {
    for (name, inner) in schema["properties"].as_object().into_iter().flatten() {
        keys.push(join(key, name));
        collect_keys(inner, &join(key, name), keys);
    }
}

fn check_length(length: usize, schema: &Value) -> Option<String> {
    let bound = |name: &str| schema[name].as_u64().and_then(|bound| usize::try_from(bound).ok());
    match (bound("minItems"), bound("maxItems")) {
        (Some(least), _) if length < least => Some(format!("has {length} values, but needs {least}")),
        (_, Some(most)) if length > most => Some(format!("has {length} values, but takes at most {most}")),
        _ => None,
    }
}

fn check_choice(text: &mut String, schema: &Value) -> Option<String> {
    let choices: Vec<&str> = list(&schema["enum"]).collect();
    if let Some(choice) = choices.iter().find(|choice| choice.eq_ignore_ascii_case(text.trim())) {
        *text = (*choice).to_owned();
        return None;
    }
    let near =
        nearest(text, choices.iter().copied()).map(|near| format!("; the nearest is {near}")).unwrap_or_default();
    (!choices.is_empty()).then(|| format!("{:?} is not one of {}{near}", shortened(text, 60), choices.join(", ")))
}

fn expected(allows: impl Fn(&str) -> bool) -> &'static str {
    let kinds = [
        ("object", "a section of indented keys"),
        ("array", "a list in square brackets"),
        ("boolean", "true or false"),
        ("integer", "a whole number"),
        ("number", "a number such as 0.5, with no quotes or unit"),
    ];
    kinds.iter().find(|(kind, _)| allows(kind)).map_or("text", |(_, words)| words)
}

fn list(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().into_iter().flatten().filter_map(Value::as_str)
}

fn join(section: &str, name: &str) -> String {
    if section.is_empty() { name.to_owned() } else { format!("{section}.{name}") }
}
