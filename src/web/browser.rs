//! Opens the page in the user's browser, and makes sure that it did open.

use std::env;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::folder;
use super::tabs::Tabs;
use super::ticket::Pointer;
use crate::base::dirs::variable;
use crate::base::error::{Error, Result};
use crate::base::process::in_own_group;

pub(crate) const NEXT_STEP: &str = "Set BROWSER to a command that opens an address. Over SSH, set \
    PI_REVIEW_PORT, forward that port, and open the address that `pi-review gate status` prints.";

/// Long enough for a browser's cold start.
const TAB_OPENS_WITHIN: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(50);

pub(crate) struct Browser {
    /// The commands to try in turn, each as its program and arguments.
    commands: Vec<Vec<String>>,
    /// What they are given where the address must stay off the command line.
    pointer: Pointer,
}

impl Browser {
    /// `$BROWSER`, or else the desktop's opener. `None` when there is no desktop.
    pub(crate) fn find() -> Result<Option<Self>> {
        if let Some(list) = variable("BROWSER") {
            return Self::parse(&list).map(Some);
        }
        let Some(opener) = desktop_opener() else {
            return Ok(None);
        };
        let commands = vec![opener.iter().map(ToString::to_string).collect()];
        let pointer = if cfg!(windows) {
            Pointer::Shortcut
        } else {
            Pointer::AppleScript
        };
        Ok(Some(Self { commands, pointer }))
    }

    /// By convention the variable is a list like `PATH`, and `%s` stands for the address.
    fn parse(list: &str) -> Result<Self> {
        let entries: Option<Vec<_>> = env::split_paths(list)
            .map(|entry| split_command(&entry.to_string_lossy()))
            .collect();
        let mut commands = match entries {
            Some(commands) => commands,
            // A command such as `sh -c 'curl http://…'` holds the separator inside its quotes.
            None => split_command(list).into_iter().collect(),
        };
        commands.retain(|command| !command.is_empty());
        if commands.is_empty() {
            let error = Error::new(format!("BROWSER is not a command: {list}"));
            return Err(error.with_hint(NEXT_STEP));
        }
        Ok(Self {
            commands,
            pointer: Pointer::Page,
        })
    }

    /// Returns once a tab shows the page that is served on `port`.
    pub(crate) fn open(&self, port: u16, tabs: &Tabs) -> Result<()> {
        let url = tabs.ticket.url(port);
        // Over SSH the browser is on another machine, which does not have our files.
        if cfg!(any(target_os = "macos", windows)) && !is_remote() {
            let file = self.pointer.write(&folder()?, &url)?;
            return self.open_target(&file.to_string_lossy(), tabs);
        }
        self.open_target(&url, tabs)
    }

    fn open_target(&self, target: &str, tabs: &Tabs) -> Result<()> {
        let mut failures = Vec::new();
        for words in &self.commands {
            match failure_of(command(words, target), tabs)? {
                None => return Ok(()),
                Some(failure) => failures.push(format!("`{}` {failure}", words[0])),
            }
        }
        let failures = failures.join("; ");
        let error = Error::new(format!("the review page cannot be shown: {failures}"));
        Err(error.with_hint(NEXT_STEP))
    }
}

/// The path of a program may hold spaces without being quoted.
fn split_command(entry: &str) -> Option<Vec<String>> {
    if Path::new(entry).is_file() {
        return Some(vec![entry.to_owned()]);
    }
    shlex::split(entry)
}

/// Runs the command, and says what went wrong if no tab came of it.
fn failure_of(mut command: Command, tabs: &Tabs) -> Result<Option<String>> {
    let mut child = match command.spawn() {
        Ok(child) => child,
        Err(error) => return Ok(Some(format!("did not start: {error}"))),
    };
    let started = Instant::now();
    while !tabs.tab_arrives(POLL)? {
        let exit = child.try_wait();
        if let Ok(Some(status)) = exit
            && !status.success()
        {
            return Ok(Some(format!("failed ({status})")));
        }
        if started.elapsed() > TAB_OPENS_WITHIN {
            let seconds = TAB_OPENS_WITHIN.as_secs();
            return Ok(Some(format!("opened no tab within {seconds} seconds")));
        }
    }
    Ok(None)
}

fn command(words: &[String], target: &str) -> Command {
    let arguments = &words[1..];
    let mut command = Command::new(&words[0]);
    command.args(arguments.iter().map(|word| word.replace("%s", target)));
    if !arguments.iter().any(|word| word.contains("%s")) {
        command.arg(target);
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
    let opens_on_windows = cfg!(windows) || variable("WSL_DISTRO_NAME").is_some();
    if !opens_on_windows && !cfg!(target_os = "macos") {
        let has_display = variable("DISPLAY").is_some() || variable("WAYLAND_DISPLAY").is_some();
        return has_display.then_some(&["xdg-open"]);
    }
    if is_remote() {
        None
    } else if opens_on_windows {
        Some(&["rundll32.exe", "url.dll,FileProtocolHandler"])
    } else {
        Some(&["/usr/bin/osascript"])
    }
}

fn is_remote() -> bool {
    variable("SSH_CONNECTION").is_some()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn arguments(list: &str) -> Vec<Vec<String>> {
        let mut all = Vec::new();
        for words in Browser::parse(list).unwrap().commands {
            let command = command(&words, "URL");
            let arguments = command.get_args().map(|word| word.display().to_string());
            all.push(arguments.collect());
        }
        all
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
