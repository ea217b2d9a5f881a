//! Opens the page in the user's browser, and makes sure that it did open.

use std::env;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::tabs::Tabs;
use crate::base::dirs::variable;
use crate::base::error::{Error, Result};
use crate::base::process::in_own_group;

pub const NEXT_STEP: &str = "Set BROWSER to a command that opens an address. Over SSH, set PI_REVIEW_PORT, forward that \
                             port, and open the address that `pi-review gate status` prints.";

/// Long enough for a browser's cold start.
const TAB_OPENS_WITHIN: Duration = Duration::from_secs(30);

/// Commands to try in turn, each as its words.
pub struct Browser(Vec<Vec<String>>);

impl Browser {
    /// `$BROWSER`, or else the desktop's opener. `None` when there is no desktop.
    pub fn find() -> Result<Option<Self>> {
        match variable("BROWSER") {
            Some(list) => Self::parse(&list).map(Some),
            None => Ok(desktop_opener()
                .map(|words| Self(vec![words.iter().map(ToString::to_string).collect()]))),
        }
    }

    /// By convention the variable is a list like `PATH`, and `%s` stands for the address.
    fn parse(list: &str) -> Result<Self> {
        let words = |entry: &str| {
            if Path::new(entry).is_file() {
                Some(vec![entry.to_owned()])
            } else {
                shlex::split(entry)
            }
        };
        // A command such as `sh -c 'curl http://…'` holds the list's separator inside its quotes.
        let commands: Option<Vec<_>> = env::split_paths(list)
            .map(|entry| words(&entry.to_string_lossy()))
            .collect();
        let mut commands = commands
            .or_else(|| Some(vec![words(list)?]))
            .unwrap_or_default();
        commands.retain(|words| !words.is_empty());
        if commands.is_empty() {
            return Err(
                Error::new(format!("BROWSER is not a command: {list}")).with_hint(NEXT_STEP)
            );
        }
        Ok(Self(commands))
    }

    /// Returns once a tab shows the page.
    pub fn open(&self, url: &str, tabs: &Tabs) -> Result<()> {
        let mut failures = Vec::new();
        for words in &self.0 {
            match failure_of(command(words, url), tabs)? {
                None => return Ok(()),
                Some(failure) => failures.push(format!("`{}` {failure}", words[0])),
            }
        }
        Err(Error::new(format!(
            "the review page cannot be shown: {}",
            failures.join("; ")
        ))
        .with_hint(NEXT_STEP))
    }
}

fn failure_of(mut command: Command, tabs: &Tabs) -> Result<Option<String>> {
    let mut child = match command.spawn() {
        Ok(child) => child,
        Err(error) => return Ok(Some(format!("did not start: {error}"))),
    };
    let started = Instant::now();
    while !tabs.tab_arrives(Duration::from_millis(50))? {
        if let Ok(Some(status)) = child.try_wait()
            && !status.success()
        {
            return Ok(Some(format!("failed ({status})")));
        }
        if started.elapsed() > TAB_OPENS_WITHIN {
            return Ok(Some(format!(
                "opened no tab within {} seconds",
                TAB_OPENS_WITHIN.as_secs()
            )));
        }
    }
    Ok(None)
}

fn command(words: &[String], url: &str) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(words[1..].iter().map(|word| word.replace("%s", url)));
    if !words[1..].iter().any(|word| word.contains("%s")) {
        command.arg(url);
    }
    // An agent waits for every holder of its hook's pipes.
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    // Ctrl-C at the commit must not close the user's browser.
    in_own_group(&mut command);
    command
}

fn desktop_opener() -> Option<&'static [&'static str]> {
    let is_local = variable("SSH_CONNECTION").is_none();
    if cfg!(target_os = "macos") {
        is_local.then_some(&["/usr/bin/open"])
    } else if cfg!(windows) || variable("WSL_DISTRO_NAME").is_some() {
        is_local.then_some(&["rundll32.exe", "url.dll,FileProtocolHandler"])
    } else {
        variable("DISPLAY")
            .or_else(|| variable("WAYLAND_DISPLAY"))
            .and(Some(&["xdg-open"]))
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn arguments(list: &str) -> Vec<Vec<String>> {
        let of = |words: &Vec<String>| {
            command(words, "URL")
                .get_args()
                .map(|a| a.display().to_string())
                .collect()
        };
        Browser::parse(list).unwrap().0.iter().map(of).collect()
    }

    #[test]
    fn the_address_goes_last_or_in_place_of_the_marker() {
        assert_eq!(
            arguments("firefox --new-tab:chromium --app=%s"),
            [vec!["--new-tab", "URL"], vec!["--app=URL"]]
        );
    }

    #[test]
    fn a_colon_inside_quotes_does_not_split() {
        assert_eq!(arguments("open -a 'a:b'"), [["-a", "a:b", "URL"]]);
    }

    #[test]
    fn a_value_without_a_command_is_an_error() {
        assert!(Browser::parse(" : ").is_err());
        assert!(Browser::parse("firefox '").is_err());
    }
}
