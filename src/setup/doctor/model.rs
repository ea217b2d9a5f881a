//! Which model pi would use, and whether it has credentials. pi's RPC mode tells both with no request to the provider.

use std::path::Path;

use serde_json::Value;

use super::{Check, programs};
use crate::base::error::Error;

const QUESTIONS: &str = "{\"type\": \"get_state\"}\n{\"type\": \"get_available_models\"}\n";
const CHOOSE: &str = "Set `model` to one that `pi --list-models` shows.";

pub fn check(pi: &Path, wanted: Option<&str>) -> Vec<Check> {
    let mut args = vec![
        "--mode",
        "rpc",
        "--no-session",
        "--offline",
        "--no-approve",
        "--no-mcp",
    ];
    args.extend(wanted.into_iter().flat_map(|model| ["--model", model]));
    let fault = |error| vec![Check::fault("model", error)];
    let said = match programs::ask(pi, &args, QUESTIONS) {
        Ok(said) => said,
        Err(error) if wanted.is_some() && error.cause().contains("Model") => {
            return fault(error.with_hint(CHOOSE));
        }
        Err(error) => return fault(error.with_hint("Mend pi's set-up until plain `pi` starts.")),
    };
    let responses: Vec<Value> = said
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok())
        .collect();
    let data = |command: &str| {
        responses
            .iter()
            .find(|line| line["command"] == command)
            .map(|line| &line["data"])
    };
    let name = |model: &Value| {
        Some((
            model["provider"].as_str()?.to_owned(),
            model["id"].as_str()?.to_owned(),
        ))
    };
    let (Some(state), Some(available)) = (data("get_state"), data("get_available_models")) else {
        return fault(
            Error::new("pi did not say which model it uses")
                .with_hint("A wrapper must pass stdin on to pi."),
        );
    };
    let Some((provider, id)) = name(&state["model"]).filter(|(provider, _)| provider != "unknown")
    else {
        return fault(
            Error::new("pi has no model to use")
                .with_hint("Start `pi` and type /login, or set a provider's API key."),
        );
    };

    let usable: Vec<_> = available["models"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(name)
        .collect();
    let ids: Vec<_> = usable
        .iter()
        .filter(|(other, _)| *other == provider)
        .map(|(_, id)| id)
        .collect();
    let origin = if wanted.is_some() {
        ""
    } else {
        ", pi's default"
    };
    let model = match ids.is_empty() || ids.contains(&&id) {
        true => Check::good("model", format!("{provider}/{id}{origin}")),
        false => Check::warning(
            "model",
            format!("pi knows no model `{id}` at {provider}"),
            CHOOSE,
        ),
    };
    let credentials = match ids.is_empty() {
        true => Err(Error::new(format!("pi has none for {provider}"))
            .with_hint("Start `pi` and type /login, or set that provider's API key.")),
        false => Ok(format!("present for {provider}")),
    };
    vec![model, Check::of("credentials", credentials)]
}
