//! Which model a review would use, and whether it has credentials. The provider is sent nothing.

use super::Check;
use crate::config::Settings;
use crate::pi;
use crate::pi::installation::Launcher;

pub(crate) fn check(launcher: Launcher, settings: &Settings) -> Vec<Check> {
    let selection = match pi::inspect(launcher, settings) {
        Ok(selection) => selection,
        Err(error) => return vec![Check::fault("model", error)],
    };
    if let Err(error) = selection.require_chosen() {
        return vec![Check::fault("model", error)];
    }
    let (provider, id) = (&selection.provider, &selection.id);
    let model = if !selection.is_listed() {
        Check::warning(
            "model",
            format!("pi knows no model `{id}` at {provider}"),
            "Set `model` to one that `pi --list-models` shows.",
        )
    } else if settings.model.is_none() {
        Check::good("model", format!("{}, pi's default", selection.name()))
    } else {
        Check::good("model", selection.name())
    };
    let credentials = match selection.require_credentials() {
        Ok(()) => Check::good("credentials", format!("present for {provider}")),
        Err(error) => Check::fault("credentials", error),
    };
    vec![model, credentials]
}
