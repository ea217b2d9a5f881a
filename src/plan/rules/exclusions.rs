//! Honours exclusions that are newer than a change's base.
//!
//! Rules come from the base, but whoever excludes a file means it from that moment on. So each
//! newer version of the settings file hides its files from the reviewer's tools. A changed file is
//! different. If the exclusion was committed on its own, the file is left out as usual. If it comes
//! with the change or is not committed, to leave the file out would let a change waive its own
//! review, and to send it would be a leak, so the review stops.
//!
//! A branch's commits can be reviewed later and from anywhere. So their newer versions are those of
//! their own branch and the uncommitted ones, and not whatever happens to be checked out. A coding
//! agent can switch branches or stash the file, so its turn also keeps to the version that it found.

use std::path::Path;

use super::reader::on_disk;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::ids::TreeId;
use crate::base::{files, text};
use crate::change::{Change, ChangeSource, Entry, commits};
use crate::config::globs::{self, Globs, NEWER_REPO_FILE};
use crate::config::{self, Layer, REPO_FILE, Settings, Source, TEXT_LIMIT};
use crate::git::Repo;
use crate::git::objects::Commit;
use crate::git::trees::Renames;

const COMMIT_IT_FIRST: &str = "Commit the exclusion on its own first: \
    git add :/.pi-review.toml && git commit :/.pi-review.toml\n\
    From then on those files are left out.";
const REVIEW_IT_FIRST: &str = "Have the exclusion reviewed and merged on its own first. \
    Or decide just this once: --exclude PATTERN leaves those files out, and --include sends them.";
const COMMIT_IT_THERE: &str = "The agent's turn began with that exclusion, and its work is on a \
    commit that lacks it. Commit the exclusion there on its own, or undo the changes to those files.";

/// The author's own commits that are reviewed as one change, and what has been excluded since.
pub(crate) struct Series<'a> {
    pub commits: &'a [Commit],
    /// The trees of later commits on their own branch.
    pub later_trees: Vec<TreeId>,
    /// The trees of the other branches that have them. These hide files, but waive no review.
    pub stacked_trees: Vec<TreeId>,
    /// What [`uncommitted`] gave for their worktree when they were made. It may be gone by now.
    pub excluded_then: Vec<String>,
}

/// The exclusions that the worktree at `root` has on disk, and not in its commit `head`.
pub(crate) fn uncommitted(repo: &Repo, root: &Path, head: &str) -> Vec<String> {
    let Ok(bytes) = files::read(&root.join(REPO_FILE), TEXT_LIMIT) else {
        return Vec::new();
    };
    let (mut on_disk, committed) = (patterns(&bytes).exclude, patterns_in(repo, head).exclude);
    on_disk.retain(|pattern| !committed.contains(pattern));
    on_disk
}

/// The `exclude` and `include` that this worktree has on disk.
pub(crate) fn patterns_on_disk(repo: &Repo) -> Layer {
    match on_disk(repo, REPO_FILE) {
        Ok(Some(bytes)) => patterns(&bytes),
        _ => Layer::default(),
    }
}

/// The settings with the patterns that an agent's turn began with. These can waive nothing.
pub(crate) fn add_those_of_turn(
    settings: &Settings,
    change: &Change,
    of_turn: &[Layer],
) -> Result<Settings> {
    let mut stack = SourceStack {
        sources: settings.sources.clone(),
    };
    for patterns in of_turn {
        stack.add_unless_touched(patterns.clone(), &change.entries, COMMIT_IT_THERE)?;
    }
    Settings::resolve(stack.sources)
}

/// The `sources` that are in force, with a layer added for each newer version of the settings file.
pub(crate) fn add_newer(
    repo: &Repo,
    change: &Change,
    series: Option<&Series>,
    sources: Vec<Source>,
) -> Result<Vec<Source>> {
    let mut stack = SourceStack { sources };
    let is_committed = change.source == ChangeSource::Commits;
    let way_out = if is_committed {
        REVIEW_IT_FIRST
    } else {
        COMMIT_IT_FIRST
    };

    // The other side of a merge committed its exclusions long before this resolution.
    if let Some(staging) = change.staging() {
        for parent in staging.parents.iter().skip(1) {
            stack.add(patterns_in(repo, parent));
        }
    }
    if let Some(series) = series {
        add_for_series(repo, change, series, &mut stack)?;
        return Ok(stack.sources);
    }
    if let Some((_, tree)) = change.surroundings() {
        stack.add_unless_touched(patterns_in(repo, tree), &change.entries, way_out)?;
    }
    stack.add_unless_touched(patterns_in_memory(change), &change.entries, way_out)?;
    if is_committed {
        stack.add(patterns_in(repo, "HEAD"));
    }
    // While a rebase has stopped, the branch's later commits are only in its old tip.
    if let Some(old_tip) = repo.tip_before_rebase()? {
        stack.add(patterns_in(repo, &old_tip.tree));
    }
    stack.add_unless_touched(patterns_on_disk(repo), &change.entries, COMMIT_IT_FIRST)?;
    Ok(stack.sources)
}

fn add_for_series(
    repo: &Repo,
    change: &Change,
    series: &Series,
    stack: &mut SourceStack,
) -> Result<()> {
    for commit in series.commits {
        refuse_self_exclusion(repo, commit, stack)?;
    }
    for tree in std::iter::once(&change.tree).chain(&series.later_trees) {
        stack.add(patterns_in(repo, tree));
    }
    for tree in &series.stacked_trees {
        stack.add_unless_touched(patterns_in(repo, tree), &change.entries, REVIEW_IT_FIRST)?;
    }
    // git does not tell in which worktree a commit was made, and these patterns can waive nothing.
    let mut exclude = series.excluded_then.clone();
    for (root, head) in repo.worktrees()? {
        exclude.extend(uncommitted(repo, &root, &head));
    }
    let patterns = Layer {
        exclude,
        ..Layer::default()
    };
    stack.add_unless_touched(patterns, &change.entries, COMMIT_IT_FIRST)
}

/// Fails if one commit both adds an exclusion and touches a file that it covers.
fn refuse_self_exclusion(repo: &Repo, commit: &Commit, in_force: &SourceStack) -> Result<()> {
    if commit.parents.len() > 1 {
        return Ok(());
    }
    let parent = repo.parent_tree(commit)?;
    if repo.entry(&parent, REPO_FILE)? == repo.entry(&commit.tree, REPO_FILE)? {
        return Ok(());
    }
    let differences = repo.compare(&parent, &commit.tree, Renames::Ignore)?;
    let entries: Vec<Entry> = differences.into_iter().map(Entry::from).collect();
    let way_out = format!(
        "Split {} so that the exclusion comes first, in a commit of its own.",
        commits::title(commit)
    );
    let mut stack = in_force.clone();
    stack.add(patterns_in(repo, &parent));
    let mut added = stack.add_unless_touched(patterns_in(repo, &commit.tree), &entries, &way_out);
    if let Err(error) = &mut added {
        error.kind = ErrorKind::SelfExcluded;
    }
    added
}

/// The layers of settings, from the strongest down.
#[derive(Clone)]
struct SourceStack {
    sources: Vec<Source>,
}

impl SourceStack {
    /// Puts the patterns just above the base's. Returns false if they say nothing new.
    fn add(&mut self, patterns: Layer) -> bool {
        let is_known = self.sources.iter().any(|source| {
            globs::is_of_repository(source)
                && source.layer.exclude == patterns.exclude
                && source.layer.include == patterns.include
        });
        if is_known || patterns.exclude.is_empty() {
            return false;
        }
        let at = self.sources.iter().position(globs::is_of_repository);
        let source = Source::new(NEWER_REPO_FILE, patterns);
        self.sources.insert(at.unwrap_or(0), source);
        true
    }

    /// Like [`Self::add`], but fails if that would leave out one of the `entries`.
    fn add_unless_touched(
        &mut self,
        patterns: Layer,
        entries: &[Entry],
        way_out: &str,
    ) -> Result<()> {
        let earlier = self.sources.clone();
        if !self.add(patterns) {
            return Ok(());
        }
        let (before, after) = (Globs::new(&earlier)?, Globs::new(&self.sources)?);
        let mut touched = Vec::new();
        for version in entries.iter().flat_map(Entry::sides) {
            if after.excludes(&version.path) && !before.excludes(&version.path) {
                touched.push(version.path.as_str());
            }
        }
        touched.dedup();
        let files = match touched[..] {
            [] => return Ok(()),
            [only] => only.to_string(),
            [first, ..] => format!(
                "{first} and {}",
                text::count(touched.len() - 1, "other file")
            ),
        };
        let cause = format!(
            "{REPO_FILE} excludes {files}, but that exclusion is not in force yet. Nothing was sent"
        );
        Err(Error::new(cause).with_hint(way_out))
    }
}

fn patterns_in(repo: &Repo, tree: &str) -> Layer {
    match repo.file(tree, REPO_FILE, TEXT_LIMIT) {
        Ok(Some(bytes)) => patterns(&bytes),
        _ => Layer::default(),
    }
}

/// The patterns of the version that a patch or a proposal brings.
fn patterns_in_memory(change: &Change) -> Layer {
    for entry in change.entries.iter().rev() {
        if let Some(new) = &entry.new
            && new.path == REPO_FILE
            && let Some(bytes) = new.bytes()
        {
            return patterns(bytes);
        }
    }
    Layer::default()
}

/// The `exclude` and `include` of a settings file, which may be broken.
fn patterns(file: &[u8]) -> Layer {
    let mut patterns = Layer::default();
    match config::parse_repo_file(file) {
        Ok(layer) => {
            patterns.exclude = layer.exclude;
            patterns.include = layer.include;
        }
        Err(_) => patterns.exclude = intended_exclusions(&text::decode(file).text),
    }
    patterns
}

/// The quoted strings after `exclude`, so that a typo in the file does not send what they name.
fn intended_exclusions(broken_file: &str) -> Vec<String> {
    let mut patterns = Vec::new();
    let mut is_exclusion = false;
    for line in broken_file.lines().map(str::trim) {
        if line.starts_with('#') {
            continue;
        }
        let mut value = line;
        if let Some((key, rest)) = line.split_once('=') {
            is_exclusion = key.to_lowercase().contains("exclud");
            value = rest;
        }
        if !is_exclusion {
            continue;
        }
        for quoted in value.split(['"', '\'']).skip(1).step_by(2) {
            if globs::compile(quoted).is_ok() {
                patterns.push(quoted.to_string());
            }
        }
    }
    patterns
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_broken_file_still_names_what_to_keep_back() {
        for file in [
            "exclude = [\"private/\"",
            "exclude = 'private/'",
            "model = \"a\"\nExcludes = [\n  \"private/\",\n  # \"src\",\n]\ninclude = [\"b\"]",
        ] {
            assert_eq!(patterns(file.as_bytes()).exclude, ["private/"], "{file}");
        }
    }
}
