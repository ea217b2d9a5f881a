//! Gaps in a configuration of lefthook.

use std::path::Path;

use serde_json::Value;

use super::Gap;
use crate::setup::calls;
use crate::setup::folder::HookFolder;
use crate::setup::hook::Hook;
use crate::setup::manager::{Manager, items, read_configuration};

/// The keys with which a hook, a group or a job is left out of some runs.
const CONDITIONS: [&str; 7] = [
    "skip",
    "only",
    "exclude_tags",
    "glob",
    "exclude",
    "file_types",
    "root",
];

/// A job or a command, with the hook and the groups that it is in.
struct LefthookJob<'a> {
    keys: &'a Value,
    parents: Vec<&'a Value>,
}

pub(crate) fn at_commit(folder: &HookFolder, file: &Path, configuration: &Value) -> Vec<Gap> {
    let section = &configuration[Hook::PreCommit.name()];
    let jobs = jobs_in(section, &[]);
    let mut gaps = Vec::new();
    if let Some(job) = our_job(&jobs, Hook::PreCommit)
        && !always_has_a_file(folder, job)
    {
        let problem = "skips the review of some commits, such as one that only makes a file a link";
        gaps.push(Gap::skip(problem, name_a_file(folder, file)));
    }

    let too_early = "lets a formatter change the commit after its review";
    if jobs.iter().any(|job| job.keys["stage_fixed"] == true) {
        let fix = "Replace `stage_fixed` with `&& git add {staged_files}`: \
                   it stages after the review.";
        gaps.push(Gap::weakness(too_early, fix));
    }
    if section["parallel"] == true {
        let fix = "Move `parallel` into a `group` of the other jobs, \
                   so that they end before the review.";
        gaps.push(Gap::weakness(too_early, fix));
    }
    let only_commands = section["jobs"].is_null() && our_job(&jobs, Hook::PreCommit).is_some();
    if !section["commands"].is_null() && !only_commands {
        let fix = "Turn formatters under `commands` into `jobs`: commands run after jobs.";
        gaps.push(Gap::weakness(too_early, fix));
    }
    gaps
}

pub(crate) fn at_push(folder: &HookFolder, file: &Path, configuration: &Value) -> Vec<Gap> {
    let jobs = jobs_in(&configuration[Hook::PrePush.name()], &[]);
    let Some(job) = our_job(&jobs, Hook::PrePush) else {
        return vec![Gap::unclear(Hook::PrePush)];
    };
    let mut gaps = Vec::new();
    if job.keys["use_stdin"] != true {
        let problem = "does not give pi-review the refs that git pushes";
        gaps.push(Gap::skip(problem, "Add `use_stdin: true` to its job."));
    }
    if !always_has_a_file(folder, job) {
        let problem = "skips pi-review at some pushes, such as one of another branch";
        gaps.push(Gap::skip(problem, name_a_file(folder, file)));
    }
    let is_conditional = has_condition(job.keys) || job.parents.iter().copied().any(has_condition);
    if is_conditional || command_of(job).contains("||") || is_overridden(folder, file) {
        let fix = "Let its job run and fail with no condition, in any local configuration too.";
        gaps.push(Gap::skip("does not always run and obey pi-review", fix));
    }
    gaps
}

fn jobs_in<'a>(section: &'a Value, parents: &[&'a Value]) -> Vec<LefthookJob<'a>> {
    let parents = [parents, &[section]].concat();
    let listed = items(&section["jobs"]);
    let named = section["commands"].as_object().into_iter().flatten();
    let mut jobs = Vec::new();
    for keys in listed.chain(named.map(|(_, keys)| keys)) {
        if keys["group"].is_object() {
            jobs.extend(jobs_in(&keys["group"], &[&parents[..], &[keys]].concat()));
        }
        let parents = parents.clone();
        jobs.push(LefthookJob { keys, parents });
    }
    jobs
}

fn command_of<'a>(job: &LefthookJob<'a>) -> &'a str {
    job.keys["run"].as_str().unwrap_or_default()
}

fn our_job<'a>(jobs: &'a [LefthookJob], hook: Hook) -> Option<&'a LefthookJob<'a>> {
    jobs.iter()
        .find(|job| calls::in_text(command_of(job), hook))
}

/// lefthook skips a command when it counts no changed file, and its count misses some changes. A
/// command that takes its own list of files is skipped only if none of those exists.
fn always_has_a_file(folder: &HookFolder, job: &LefthookJob) -> bool {
    let lister = job.keys["files"].as_str().unwrap_or_default();
    let Some(name) = lister.strip_prefix("echo ") else {
        return false;
    };
    command_of(job).contains("{files}") && folder.root.join(name.trim()).is_file()
}

fn name_a_file(folder: &HookFolder, configuration: &Path) -> String {
    let name = folder.shown(configuration);
    format!("Quote its command, end that with ` # {{files}}`, and add `files: echo {name}`.")
}

fn has_condition(keys: &Value) -> bool {
    CONDITIONS
        .iter()
        .any(|&key| !matches!(keys[key], Value::Null | Value::Bool(false)))
}

/// Whether another file, such as `lefthook-local.yml`, may put a condition on anything at push.
fn is_overridden(folder: &HookFolder, file: &Path) -> bool {
    for other in Manager::Lefthook.configurations(&folder.root, &folder.path, Hook::PrePush) {
        if other == file {
            continue;
        }
        let Ok(configuration) = read_configuration(&other) else {
            return true;
        };
        let section = &configuration[Hook::PrePush.name()];
        let jobs = jobs_in(section, &[]);
        if has_condition(section) || jobs.iter().any(|job| job.keys["skip"] == true) {
            return true;
        }
    }
    false
}
