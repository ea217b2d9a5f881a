//! The commit hook's flags, for the reviews that run without that hook.
//!
//! Flags stand in a script, a hook manager's file or git's configuration, in any syntax. So they
//! are not parsed from there. The hook notes them when it runs, together with a digest of the
//! places that could hold them.

use std::fs;

use super::callers;
use super::folder::HookFolder;
use super::hook::Hook;
use super::script::{self, Authorship};
use crate::base::error::Result;
use crate::base::ids;
use crate::config::Layer;
use crate::git::Repo;
use crate::store::Store;
use crate::store::hook_flags::SeenFlags;

/// Notes the flags of a running commit hook. The digest costs git calls, so a hook that has never
/// had a flag makes it only if `is_needed`.
pub(crate) fn note(repo: &Repo, store: &Store, flags: &Layer, is_needed: bool) -> Result<()> {
    let flags = Layer {
        format: None,
        json: false,
        ..flags.clone()
    };
    if !is_needed && flags == Layer::default() && store.hook_flags()?.is_empty() {
        return Ok(());
    }
    let setup = setup_digest(repo)?;
    store.note_hook_flags(SeenFlags { setup, flags })
}

/// The flags that the hook has. Where it has been edited since it last ran, these are only the old
/// flags that keep content from a model, or choose the model. Any other could let a fault through.
pub(crate) fn last(repo: &Repo, store: &Store) -> Result<Layer> {
    let Some(latest) = store.hook_flags()?.into_iter().next() else {
        return Ok(Layer::default());
    };
    Ok(noted_for_this_setup(repo, store)?.unwrap_or_else(|| Layer {
        exclude: latest.flags.exclude,
        model: latest.flags.model,
        pi_binary: latest.flags.pi_binary,
        reviewer: latest.flags.reviewer,
        ..Layer::default()
    }))
}

/// The flags that the hook will have at the next commit, if that is certain.
pub(crate) fn current(repo: &Repo, store: &Store) -> Result<Option<Layer>> {
    if let Some(flags) = noted_for_this_setup(repo, store)? {
        return Ok(Some(flags));
    }
    // The script that `install` writes passes no flag.
    let script = HookFolder::of(repo)?.file(Hook::PreCommit);
    if script::author_of(&script) == Authorship::Ours {
        return Ok(Some(Layer::default()));
    }
    Ok(None)
}

/// Whether the commit hook, as it now is, has been seen to pass us flags.
pub(super) fn are_in_use(repo: &Repo) -> Result<bool> {
    let noted = noted_for_this_setup(repo, &Store::of(Some(repo))?)?;
    Ok(noted.is_some_and(|flags| flags != Layer::default()))
}

fn noted_for_this_setup(repo: &Repo, store: &Store) -> Result<Option<Layer>> {
    let setup = setup_digest(repo)?;
    let seen = store
        .hook_flags()?
        .into_iter()
        .find(|seen| seen.setup == setup);
    Ok(seen.map(|seen| seen.flags))
}

fn setup_digest(repo: &Repo) -> Result<String> {
    let folder = HookFolder::of(repo)?;
    let hook = Hook::PreCommit;
    let mut files = vec![folder.file(hook)];
    files.extend(folder.legacy_file(hook));
    if let Some(manager) = folder.manager {
        files.extend(manager.configurations(&folder.root, &folder.path, hook));
    }
    let contents = files.iter().map(|file| fs::read(file).unwrap_or_default());
    let commands = callers::in_git_config(&folder, hook).into_iter();
    Ok(ids::digest(
        contents.chain(commands.map(|caller| caller.text.into_bytes())),
    ))
}
