//! The generated command reference, and the list of settings, against the program.

use std::path::{Path, PathBuf};

use clap::Command;

fn page(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("docs")
        .join(name)
}

fn section(command: &Command, name: &str, text: &mut String) {
    *text += &format!("\n## {name}\n\n");
    let about = command.get_long_about().unwrap_or_default().to_string();
    if let Some((_first_paragraph, details)) = about.split_once("\n\n") {
        *text += &format!("{details}\n\n");
    }

    let shown = command.clone().bin_name(name).term_width(116);
    *text += "```text\n";
    for line in shown
        .disable_help_flag(true)
        .render_help()
        .to_string()
        .lines()
    {
        *text += &format!("{}\n", line.trim_end());
    }
    *text += "```\n";

    for subcommand in command.get_subcommands() {
        if !subcommand.is_hide_set() {
            section(
                subcommand,
                &format!("{name} {}", subcommand.get_name()),
                text,
            );
        }
    }
}

#[test]
fn the_command_reference_is_current() {
    let mut text = String::from(
        "# Commands\n\nGenerated from the help texts by `UPDATE_DOCS=1 cargo test reference`.\n\
         [Configuration](configuration.md) gives each setting's variable and key.\n",
    );
    section(&super::command(), "pi-review", &mut text);
    let path = page("commands.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, &text).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == text,
        "run UPDATE_DOCS=1 cargo test reference"
    );
}

#[test]
fn the_configuration_page_names_every_setting() {
    let page = std::fs::read_to_string(page("configuration.md")).unwrap();
    for setting in crate::config::DECLARATIONS {
        let row = format!("| `{}` |", setting.key());
        assert!(page.contains(&row), "no {row}");
    }
}
