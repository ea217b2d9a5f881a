//! The commit hook's flags, for the reviews that run without that hook.
//!
//! Flags stand in a script or in a hook manager's file, in any syntax. So they are not parsed from
//! there. The hook notes them when it runs, together with a digest of the files that could hold
//! them.

use std::fs;

use super::folder::HookFolder;
use super::hook::Hook;
use super::script::{self, Authorship};
use crate::base::error::Result;
use crate::base::ids;
use crate::config::Layer;
use crate::git::Repo;
use crate::store::Store;

/// Notes the flags of a running commit hook. The digest costs a git call, so it is made only
/// `with_digest`.
pub(crate) fn note(repo: &Repo, store: &Store, flags: &Layer, with_digest: bool) -> Result<()> {
    let flags = Layer {
        format: None,
        json: false,
        ..flags.clone()
    };
    let setup = if with_digest {
        Some(setup_digest(repo)?)
    } else {
        None
    };
    if store.dir != store.shared && flags != Layer::default() {
        // A worktree that has made no commit yet has only the shared folder to ask.
        let shared = store.of_main_worktree();
        if shared.state()?.hook_flags == Layer::default() {
            save(&shared, flags.clone(), None)?;
        }
    }
    save(store, flags, setup)
}

/// The flags that the hook had at the last commit here or, failing that, in the clone.
pub(crate) fn last(store: &Store) -> Result<Layer> {
    let own = store.state()?.hook_flags;
    if own != Layer::default() {
        return Ok(own);
    }
    Ok(store.of_main_worktree().state()?.hook_flags)
}

fn save(store: &Store, flags: Layer, setup: Option<String>) -> Result<()> {
    let state = store.state()?;
    if state.hook_flags == flags && state.hook_setup == setup {
        return Ok(());
    }
    store.update_state(|state| {
        state.hook_flags = flags;
        state.hook_setup = setup;
    })
}

/// The flags that the hook will have at the next commit, if that is certain.
pub(crate) fn current(repo: &Repo, store: &Store) -> Result<Option<Layer>> {
    let state = store.state()?;
    if state.hook_setup == Some(setup_digest(repo)?) {
        return Ok(Some(state.hook_flags));
    }
    // The script that `install` writes passes no flag.
    let script = HookFolder::of(repo)?.file(Hook::PreCommit);
    if script::author_of(&script) == Authorship::Ours {
        return Ok(Some(Layer::default()));
    }
    Ok(None)
}

fn setup_digest(repo: &Repo) -> Result<String> {
    let folder = HookFolder::of(repo)?;
    let hook = Hook::PreCommit;
    let mut files = vec![folder.file(hook)];
    files.extend(folder.legacy_file(hook));
    if let Some(manager) = folder.manager {
        files.extend(manager.configurations(&folder.root, &folder.path, hook));
    }
    Ok(ids::digest(
        files.iter().map(|file| fs::read(file).unwrap_or_default()),
    ))
}
