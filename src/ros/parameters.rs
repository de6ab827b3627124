//! The config as ROS parameters: they override its keys at the start, can be read, and never change.

use r2r::rcl_interfaces::msg::{
    ListParametersResult, ParameterDescriptor, ParameterType, ParameterValue, SetParametersResult,
};
use r2r::rcl_interfaces::srv::{
    DescribeParameters, GetParameterTypes, GetParameters, ListParameters, SetParameters, SetParametersAtomically,
};
use r2r::{ParameterValue as Given, WrappedServiceTypeSupport};
use serde_json::{Value, json};

use super::action::SERVICE_QOS;
use super::parameter_files::SIM_TIME;
use super::{Node, parameter_files, respond, sendable};
use crate::config::yaml::schema_of;
use crate::config::{Config, Override};

/// What `-p` and `--params-file` give this node.
pub fn overrides(node: &Node) -> anyhow::Result<Vec<Override>> {
    let arguments: Vec<_> = std::env::args_os().collect();
    let foreign = parameter_files::foreign_keys(&arguments, &node.ros.name()?, &node.ros.fully_qualified_name()?)?;
    let given = node.ros.params.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    let ours =
        given.iter().filter(|(name, _)| *name != SIM_TIME && !foreign.contains(parameter_files::section_of(name)));
    Ok(ours.map(|(name, parameter)| Override::new(name, to_json(&parameter.value))).collect())
}

/// Offers the standard parameter services, and follows `/clock` if `use_sim_time` says so.
pub fn serve(node: &mut Node, config: &Config) -> anyhow::Result<()> {
    let sim_time = node.ros.get_parameter::<Option<bool>>(SIM_TIME);
    let sim_time = sim_time.map_err(|_| anyhow::anyhow!("{SIM_TIME} must be true or false"))?.unwrap_or(false);
    if sim_time {
        node.ros.get_time_source().enable_sim_time(&mut node.ros)?;
    }
    let mut table = Table(Vec::new());
    table.add(SIM_TIME, &sim_time.into(), &json!({"description": "Take stamps from /clock. No timeout follows it."}));
    // The token is never serialised, and so is not among these.
    table.add("", &serde_json::to_value(config)?, &schema_of::<Config>());

    let table = std::sync::Arc::new(table);
    let known = table.clone();
    offer::<GetParameters::Service>(node, "get_parameters", move |request| GetParameters::Response {
        values: request.names.iter().map(|name| known.find(name).1).collect(),
    })?;
    let known = table.clone();
    offer::<GetParameterTypes::Service>(node, "get_parameter_types", move |request| GetParameterTypes::Response {
        types: request.names.iter().map(|name| known.find(name).0.type_).collect(),
    })?;
    let known = table.clone();
    offer::<DescribeParameters::Service>(node, "describe_parameters", move |request| DescribeParameters::Response {
        descriptors: request.names.iter().map(|name| known.find(name).0).collect(),
    })?;
    offer::<ListParameters::Service>(node, "list_parameters", move |request| ListParameters::Response {
        result: table.list(&request.prefixes, request.depth),
    })?;
    offer::<SetParameters::Service>(node, "set_parameters", |request| SetParameters::Response {
        results: vec![unchangeable(); request.parameters.len()],
    })?;
    offer::<SetParametersAtomically::Service>(node, "set_parameters_atomically", |_| {
        SetParametersAtomically::Response { result: unchangeable() }
    })?;
    Ok(())
}

fn unchangeable() -> SetParametersResult {
    let reason = "reins reads its settings once. Restart it with -p NAME:=VALUE, or change its config.".to_owned();
    SetParametersResult { successful: false, reason }
}

struct Table(Vec<(ParameterDescriptor, ParameterValue)>);

impl Table {
    fn add(&mut self, key: &str, value: &Value, schema: &Value) {
        if let Value::Object(section) = value {
            for (name, value) in section {
                self.add(format!("{key}.{name}").trim_start_matches('.'), value, &schema["properties"][name]);
            }
            return;
        }
        let value = to_message(value);
        let description = schema["description"].as_str().unwrap_or_default().replace('\n', " ");
        let (name, type_) = (sendable(key), value.type_);
        self.0.push((ParameterDescriptor { name, type_, description, read_only: true, ..Default::default() }, value));
    }

    /// A parameter by its name. An unknown name gives one that is not set.
    fn find(&self, name: &str) -> (ParameterDescriptor, ParameterValue) {
        let found = self.0.iter().find(|(descriptor, _)| descriptor.name == name).cloned();
        let unset = || ParameterDescriptor { name: name.to_owned(), ..Default::default() };
        found.unwrap_or_else(|| (unset(), ParameterValue::default()))
    }

    /// The names under these prefixes. A `depth` of 0 is any depth.
    fn list(&self, prefixes: &[String], depth: u64) -> ListParametersResult {
        let near = |rest: &str| depth == 0 || (rest.matches('.').count() as u64) < depth;
        let under = |name: &str, prefix: &str| {
            name == prefix || name.strip_prefix(prefix).and_then(|rest| rest.strip_prefix('.')).is_some_and(near)
        };
        let wanted = |name: &&String| match prefixes {
            [] => near(name),
            _ => prefixes.iter().any(|prefix| under(name, prefix)),
        };
        let names: Vec<String> =
            self.0.iter().map(|(descriptor, _)| &descriptor.name).filter(wanted).cloned().collect();
        let sections: std::collections::BTreeSet<_> =
            names.iter().filter_map(|name| Some(name.rsplit_once('.')?.0.to_owned())).collect();
        ListParametersResult { names, prefixes: sections.into_iter().collect() }
    }
}

fn to_json(given: &Given) -> Value {
    // JSON would make null of NaN, and null means the default.
    let number = |number: &f64| if number.is_finite() { json!(number) } else { json!(number.to_string()) };
    match given {
        Given::NotSet => Value::Null,
        Given::Bool(value) => json!(value),
        Given::Integer(value) => json!(value),
        Given::Double(value) => number(value),
        // ROS has no list of sections, such as arm.keep_out, so that comes as its YAML text.
        Given::String(text) if text.starts_with(['[', '{']) => {
            format!("={text}").parse::<Override>().map_or_else(|_| json!(text), |parsed| parsed.value)
        }
        Given::String(text) => json!(text),
        Given::BoolArray(values) => json!(values),
        Given::ByteArray(values) => json!(values),
        Given::IntegerArray(values) => json!(values),
        Given::DoubleArray(values) => values.iter().map(number).collect(),
        Given::StringArray(values) => json!(values),
    }
}

fn to_message(value: &Value) -> ParameterValue {
    let of = |type_| ParameterValue { type_, ..Default::default() };
    let text =
        |text: &str| ParameterValue { string_value: sendable(text), ..of(ParameterType::PARAMETER_STRING as u8) };
    match value {
        Value::Null => ParameterValue::default(),
        &Value::Bool(bool_value) => ParameterValue { bool_value, ..of(ParameterType::PARAMETER_BOOL as u8) },
        Value::Number(number) => match (number.as_i64(), number.as_f64().unwrap_or_default()) {
            (Some(integer_value), _) => ParameterValue { integer_value, ..of(ParameterType::PARAMETER_INTEGER as u8) },
            (None, double_value) => ParameterValue { double_value, ..of(ParameterType::PARAMETER_DOUBLE as u8) },
        },
        Value::String(value) => text(value),
        Value::Array(items) if items.iter().all(Value::is_string) => ParameterValue {
            string_array_value: items.iter().filter_map(Value::as_str).map(sendable).collect(),
            ..of(ParameterType::PARAMETER_STRING_ARRAY as u8)
        },
        Value::Array(items) if items.iter().all(Value::is_number) => ParameterValue {
            double_array_value: items.iter().filter_map(Value::as_f64).collect(),
            ..of(ParameterType::PARAMETER_DOUBLE_ARRAY as u8)
        },
        nested => text(&nested.to_string()),
    }
}

fn offer<S: WrappedServiceTypeSupport + 'static>(
    node: &mut Node,
    name: &str,
    answer: impl Fn(&S::Request) -> S::Response + Send + 'static,
) -> r2r::Result<()> {
    let requests = node.ros.create_service::<S>(&format!("~/{name}"), SERVICE_QOS)?;
    node.listen(requests, move |_, request| {
        let response = answer(&request.message);
        respond(request, response);
    });
    Ok(())
}
