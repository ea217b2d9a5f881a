//! Each way to install pi-review gives one program that runs real reviews, away from this checkout.
//!
//! These compile the whole project, so `scripts/test` runs them and plain `cargo test` does not.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::harness::{Run, Sandbox, story, tools};

/// What cargo needs of the real environment in order to reach its registry.
const NETWORK: [&str; 7] = [
    "CARGO_HTTP_",
    "CARGO_NET_",
    "CARGO_REGISTR",
    "SSL_CERT_",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NO_PROXY",
];

/// A sandbox with Rust and without pi-review. All builds share one folder and skip optimising, to be quick.
fn with_rust() -> Sandbox {
    let toolchain = Path::new(env!("CARGO")).parent().unwrap();
    let sandbox = Sandbox::new().without("pi-review");
    let path = sandbox.run("sh", &["-c", "printf %s \"$PATH\""]).stdout;
    let home = |variable: &str, usual: &str| {
        env::var_os(variable).map_or_else(|| env::home_dir().unwrap().join(usual), PathBuf::from)
    };
    let network = env::vars().filter(|(name, _)| {
        NETWORK
            .iter()
            .any(|start| name.to_uppercase().starts_with(start))
    });
    (network.fold(sandbox.clone(), |sandbox, (name, value)| {
        sandbox.env(&name, value)
    }))
    .env(
        "PATH",
        format!(
            "{}:{}:{path}",
            sandbox.root.join("installed/bin").display(),
            toolchain.display()
        ),
    )
    .env("CARGO_HOME", home("CARGO_HOME", ".cargo"))
    .env(
        "CARGO_TARGET_DIR",
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("packaging"),
    )
    .env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0")
}

/// A new repository that holds this checkout's files as they are now, committed or not.
fn published(sandbox: &Sandbox) -> Sandbox {
    let copy = sandbox.at(sandbox.root.join("published"));
    let mut list = Command::new("git");
    list.current_dir(tools::project()).args([
        "ls-files",
        "-z",
        "--cached",
        "--others",
        "--exclude-standard",
    ]);
    for name in Run::of(&mut list).exits(0).stdout.split_terminator('\0') {
        if let Ok(bytes) = fs::read(tools::project().join(name)) {
            copy.write(name, bytes);
        }
    }
    copy.git(&["init", "--quiet", "--initial-branch=main"]);
    copy.git(&["add", "."]);
    copy.commit_unreviewed("Publish");
    copy
}

fn url(repository: &Sandbox) -> String {
    format!("file://{}", repository.current.display())
}

/// The files in every folder named `bin` under this one.
fn programs(folder: &Path) -> Vec<String> {
    let paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let found = paths.flat_map(|path| match path.is_dir() {
        true => programs(&path),
        false if folder.ends_with("bin") => {
            vec![path.file_name().unwrap().to_string_lossy().into_owned()]
        }
        false => Vec::new(),
    });
    found.collect()
}

fn install_and_review(sandbox: &Sandbox, source: &[&str]) {
    let outside = sandbox.at(&sandbox.root);
    outside
        .run(
            "cargo",
            &[&["install", "--locked", "--root", "installed"], source].concat(),
        )
        .exits(0);
    assert_eq!(programs(&sandbox.root.join("installed")), ["pi-review"]);
    fs::remove_dir_all(sandbox.root.join("published")).unwrap();
    sandbox.pi_review(&["install"]).exits(0);
    story::reject_fix_approve_amend(sandbox);
}

#[test]
#[ignore = "compiles the project; scripts/test runs it"]
fn cargo_installs_the_package() {
    let sandbox = with_rust();
    let source = published(&sandbox);
    source
        .run(
            "cargo",
            &[
                "package",
                "--locked",
                "--no-verify",
                "--target-dir",
                "packed",
            ],
        )
        .exits(0);
    let name = concat!("pi-review-", env!("CARGO_PKG_VERSION"));
    source
        .run(
            "tar",
            &["xzf", &format!("packed/package/{name}.crate"), "-C", ".."],
        )
        .exits(0);
    install_and_review(&sandbox, &["--path", name]);
}

#[test]
#[ignore = "compiles the project; scripts/test runs it"]
fn cargo_installs_from_git() {
    let sandbox = with_rust();
    install_and_review(&sandbox, &["--git", &url(&published(&sandbox))]);
}

/// `builds` is where the manager keeps what it has built, under the home folder.
fn manager_builds_and_reviews(manager: &str, builds: &str) {
    let sandbox = with_rust();
    let source = published(&sandbox);
    let (url, rev) = (url(&source), source.git(&["rev-parse", "HEAD"]));
    sandbox.stage(
        ".pre-commit-config.yaml",
        format!(
            "default_install_hook_types: [pre-commit, post-commit, post-merge, post-rewrite]
repos:
  - repo: {url}
    rev: '{rev}'
    hooks:
      - id: pi-review
      - id: pi-review-notes
"
        ),
    );
    sandbox.commit_unreviewed("Add hooks");
    sandbox
        .run(manager, &["install", "--install-hooks"])
        .exits(0);
    assert_eq!(programs(&sandbox.home.join(builds)), ["pi-review"]);
    story::reject_fix_approve_amend(&sandbox);
    sandbox
        .run(tools::BINARY, &["doctor"])
        .exits(0)
        .omits("warning");
}

#[test]
#[ignore = "compiles the project; scripts/test runs it"]
fn pre_commit_installs_from_git() {
    manager_builds_and_reviews("pre-commit", ".cache/pre-commit");
}

#[test]
#[ignore = "compiles the project; scripts/test runs it"]
fn prek_installs_from_git() {
    manager_builds_and_reviews("prek", ".cache/prek/hooks");
}
