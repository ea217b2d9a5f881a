//! Each way to install pi-review gives one program that runs real reviews, away from this checkout.
//!
//! These compile the whole project, so `scripts/test` runs them and plain `cargo test` does not.
//! They all build in one folder and skip optimising, so the dependencies are compiled once.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use crate::harness::{Run, Sandbox, story, tools};
use crate::samples::documented;
use crate::samples::github_token;

/// The starts of the variables that cargo and pip need in order to reach their registries.
const NETWORK: [&str; 8] = [
    "CARGO_HTTP_",
    "CARGO_NET_",
    "CARGO_REGISTR",
    "PIP_",
    "SSL_CERT_",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NO_PROXY",
];

const HOOK_TYPES: &str =
    "default_install_hook_types: [pre-commit, post-commit, post-merge, post-rewrite, pre-push]";

/// The files that `scripts/package` wrote. It runs once for all tests.
static PACKAGED: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let mut package = Command::new(tools::project().join("scripts/package"));
    let run = Run::of(package.envs(build_settings())).exits(0);
    let names = run.stdout.lines().filter(|line| line.starts_with("dist/"));
    names.map(|name| tools::project().join(name)).collect()
});

fn build_settings() -> [(&'static str, PathBuf); 2] {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("packaging");
    [
        ("CARGO_TARGET_DIR", folder),
        ("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0".into()),
    ]
}

/// A sandbox with no Rust, whose PATH has pi-review only once it is in `installed/bin`.
fn without_rust() -> Sandbox {
    let mut sandbox = Sandbox::new();
    for program in ["pi-review", "cargo", "rustc"] {
        sandbox = sandbox.without(program);
    }
    for (name, value) in env::vars() {
        let upper_name = name.to_uppercase();
        if NETWORK.iter().any(|start| upper_name.starts_with(start)) {
            sandbox = sandbox.env(&name, value);
        }
    }
    with_first_on_path(&sandbox, &sandbox.root.join("installed/bin"))
}

fn with_rust() -> Sandbox {
    let toolchain = Path::new(env!("CARGO")).parent().unwrap();
    let mut sandbox = with_first_on_path(&without_rust(), toolchain);
    for (name, value) in build_settings() {
        sandbox = sandbox.env(name, value);
    }
    let usual_home = env::home_dir().unwrap().join(".cargo");
    sandbox.env(
        "CARGO_HOME",
        env::var_os("CARGO_HOME").unwrap_or(usual_home.into()),
    )
}

fn with_first_on_path(sandbox: &Sandbox, folder: &Path) -> Sandbox {
    let path = sandbox.run("sh", &["-c", "printf %s \"$PATH\""]).stdout;
    sandbox.env("PATH", format!("{}:{path}", folder.display()))
}

/// Copies the packaged file with this extension into the sandbox.
fn download(sandbox: &Sandbox, extension: &str) -> String {
    let mut files = PACKAGED.iter();
    let file = files.find(|file| file.extension().unwrap() == extension);
    let file = file.unwrap();
    let copy = sandbox.root.join(file.file_name().unwrap());
    fs::copy(file, &copy).unwrap();
    copy.display().to_string()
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

/// The names of the files in every folder named `bin` under this one.
fn programs(folder: &Path) -> Vec<String> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            names.extend(programs(&path));
        } else if folder.ends_with("bin") {
            names.push(path.file_name().unwrap().to_string_lossy().into_owned());
        }
    }
    names
}

fn installed_program_reviews(sandbox: &Sandbox) {
    assert_eq!(programs(&sandbox.root.join("installed")), ["pi-review"]);
    sandbox.pi_review(&["install"]).exits(0);
    story::reject_fix_approve_amend(sandbox);
}

fn manager_installs_and_reviews(sandbox: &Sandbox, manager: &str, repos: &str) {
    sandbox.base(
        ".pre-commit-config.yaml",
        format!("{HOOK_TYPES}\nrepos:\n{repos}"),
    );
    sandbox
        .run(manager, &["install", "--install-hooks"])
        .exits(0);
    story::reject_fix_approve_amend(sandbox);
    sandbox
        .run(tools::BINARY, &["doctor"])
        .exits(0)
        .says("only the first ref of a push")
        .says("and 1 warning.");

    sandbox.base("settings.py", format!("token = '{}'\n", github_token()));
    sandbox.git(&["init", "--quiet", "--bare", "../origin.git"]);
    sandbox
        .run("git", &["push", "../origin.git", "main"])
        .exits(1)
        .says("settings.py:1");
}

#[test]
#[ignore = "compiles the project; scripts/test-release runs it"]
fn uv_installs_the_wheel() {
    let sandbox = without_rust();
    let wheel = download(&sandbox, "whl");
    sandbox
        .env("UV_TOOL_BIN_DIR", sandbox.root.join("installed/bin"))
        .run("uv", &["tool", "install", "--offline", &wheel])
        .exits(0);
    installed_program_reviews(&sandbox);
}

#[test]
#[ignore = "compiles the project; scripts/test-release runs it"]
fn the_archive_holds_a_program_that_works() {
    let sandbox = without_rust();
    let archive = download(&sandbox, "gz");
    sandbox
        .at("../installed/bin")
        .run("tar", &["xzf", &archive, "--strip-components=1"])
        .exits(0);
    sandbox
        .run(tools::project().join("scripts/smoke"), &[])
        .exits(0);
}

#[test]
#[ignore = "compiles the project; scripts/test-release runs it"]
fn pre_commit_and_prek_install_the_wheel() {
    for manager in ["pre-commit", "prek"] {
        let sandbox = without_rust();
        let wheel = format!("file://{}", download(&sandbox, "whl"));
        let repos = documented("pre-commit and prek")[0]
            .replace("URL_OF_THE_LINUX_WHEEL", &wheel)
            .replace("URL_OF_THE_MACOS_WHEEL", &wheel);
        manager_installs_and_reviews(&sandbox, manager, &repos);
    }
}

#[test]
#[ignore = "compiles the project; scripts/test-release runs it"]
fn cargo_installs_the_package() {
    let sandbox = with_rust();
    let source = published(&sandbox);
    let package = [
        "package",
        "--locked",
        "--no-verify",
        "--target-dir",
        "packed",
    ];
    source.run("cargo", &package).exits(0);
    let name = concat!("pi-review-", env!("CARGO_PKG_VERSION"));
    let packed = format!("packed/package/{name}.crate");
    source.run("tar", &["xzf", &packed, "-C", ".."]).exits(0);
    fs::remove_dir_all(&source.current).unwrap();

    let install = ["install", "--locked", "--root", "installed", "--path", name];
    sandbox.at(&sandbox.root).run("cargo", &install).exits(0);
    fs::remove_dir_all(sandbox.root.join(name)).unwrap();
    installed_program_reviews(&sandbox);
}

#[test]
#[ignore = "compiles the project; scripts/test-release runs it"]
fn pre_commit_and_prek_build_from_git() {
    let builds = [
        ("pre-commit", ".cache/pre-commit"),
        ("prek", ".cache/prek/hooks"),
    ];
    for (manager, built) in builds {
        let sandbox = with_rust();
        let source = published(&sandbox);
        let revision = format!("'{}'", source.git(&["rev-parse", "HEAD"]));
        let repos = documented("pre-commit and prek")[1]
            .replace("URL_OF_THE_CLONE", &url(&source))
            .replace("A_COMMIT_OF_IT", &revision);
        manager_installs_and_reviews(&sandbox, manager, &repos);
        assert_eq!(programs(&sandbox.home.join(built)), ["pi-review"]);
    }
}
