//! A digest of everything but the content that shapes what the model is asked. A verdict is
//! repeated only under the same one.

use serde_json::Value;

use super::{Review, remember};
use crate::base::ids;
use crate::pi::command::EXTENSION;
use crate::{pi, prompt};

/// Committed guidelines and attributes are not in it, since the base's id already stands for them.
pub(super) fn of(review: &Review) -> String {
    let settings = &review.rules.settings;
    let switches = format!("{} {}", settings.guidelines, review.subject.is_edit());
    let model = pi::model::identity(settings);
    let tools = Value::from(pi::command::tools()).to_string();
    let mut fields = vec![
        env!("CARGO_PKG_VERSION"),
        EXTENSION,
        prompt::instructions(review.rules),
        &settings.pi_binary,
        &model,
        &tools,
        &switches,
    ];
    for source in &settings.sources {
        let layer = &source.layer;
        let lists = [
            ("include", &layer.include),
            ("exclude", &layer.exclude),
            ("guidelines", &layer.guidelines),
            ("allow-credentials", &layer.allow_credentials),
        ];
        for (name, list) in lists {
            for item in list {
                fields.extend([name, item]);
            }
        }
    }
    for guideline in &review.rules.guidelines {
        // What `dismiss --remember` wrote is in the log already, and must not cost a review.
        if !guideline.committed && !remember::is_only_remembered(&guideline.text) {
            fields.extend(["guideline", &guideline.folder, &guideline.text]);
        }
    }
    ids::digest(fields)
}
