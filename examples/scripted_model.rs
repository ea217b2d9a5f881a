//! The tests' scripted model as a program, for `scripts/try` and the browser tests.
//!
//!     scripted_model PI_FOLDER DECISION...
//!
//! It fills PI_FOLDER (a throwaway `~/.pi/agent`) so that pi uses it, prints its address, and
//! serves until it is killed. Each DECISION is the JSON of one `submit_review_decision` call. The
//! last one repeats.

#[allow(dead_code)]
#[path = "../tests/harness/model.rs"]
mod model;

use std::error::Error;
use std::path::Path;

use model::{Model, Reply};

const USAGE: &str = "usage: scripted_model PI_FOLDER DECISION...";

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args().skip(1);
    let folder = args.next().ok_or(USAGE)?;
    let folder = Path::new(&folder);
    let replies = args.map(|json| serde_json::from_str(&json).map(Reply::decision));
    let mut replies = replies.collect::<Result<Vec<_>, _>>()?;
    let last = replies.pop().ok_or(USAGE)?;
    if ["models.json", "settings.json"]
        .iter()
        .any(|name| folder.join(name).exists())
    {
        return Err(format!(
            "{} already holds pi's settings; name an empty folder",
            folder.display()
        )
        .into());
    }

    let model = Model::start();
    model.script(replies);
    model.answer(move |_| last.clone());
    model.configure_pi(folder);
    println!("{}", model.url());
    loop {
        std::thread::park();
    }
}
