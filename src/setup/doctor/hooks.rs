//! Whether git's hooks reach pi-review.

use super::Check;
use crate::base::error::{Error, Result};
use crate::git::Repo;
use crate::setup::folder::{HookFolder, Reach, is_executable};
use crate::setup::hook::Hook;
use crate::setup::script::{self, Authorship};
use crate::setup::{calls, recipes};

pub fn check(repo: &Repo) -> Result<Vec<Check>> {
    let folder = HookFolder::of(repo)?;
    let mut checks: Vec<_> = Hook::ALL
        .into_iter()
        .filter_map(|hook| check_hook(&folder, hook))
        .collect();
    if let Some(caller) = folder.caller(Hook::PreCommit) {
        let text = calls::read(&caller);
        let too_early = format!(
            "a formatter in {} could change the commit after its review",
            folder.shown(&caller)
        );
        let advice = folder
            .manager
            .map(|manager| recipes::order_faults(manager, &text))
            .unwrap_or_default();
        checks.extend(
            advice
                .into_iter()
                .map(|advice| Check::warning("hooks", &too_early, advice)),
        );
        if let Some(manager) = folder
            .manager
            .filter(|_| caller.extension().is_some_and(|end| end == "legacy"))
        {
            let finding = format!(
                "the review runs before the hooks of {}, formatters included",
                manager.name()
            );
            checks.push(Check::warning(
                "hooks",
                finding,
                "Run `pi-review uninstall`, then `pi-review install`.",
            ));
        }
        if script::authorship(&text) == Authorship::Foreign && calls::needs_path(&text) {
            checks.extend(which::which("pi-review").is_err().then(|| {
                let error = Error::new(format!(
                    "{} runs pi-review, which is not on PATH",
                    folder.shown(&caller)
                ));
                Check::fault(
                    "hooks",
                    error.with_hint("Add the folder that holds pi-review to PATH."),
                )
            }));
        }
    }
    Ok(checks)
}

fn check_hook(folder: &HookFolder, hook: Hook) -> Option<Check> {
    if let Some(caller) = folder.caller(hook) {
        return Some(Check::good(
            hook.name(),
            format!("{} {}", folder.shown(&caller), hook.purpose()),
        ));
    }
    let file = folder.file(hook);
    let fix = if !is_executable(&file) && calls::in_script(&file, &folder.root, hook) {
        format!("Make {} executable.", folder.shown(&file))
    } else if folder.manager.is_some() || folder.reach != Reach::Private {
        "Run `pi-review install`, which prints what to add.".into()
    } else {
        "Run `pi-review install`.".into()
    };
    let finding = format!("nothing {}", hook.purpose());
    match hook {
        Hook::PreCommit => Some(Check::fault(
            hook.name(),
            Error::new(finding).with_hint(fix),
        )),
        Hook::PostIndexChange => None,
        _ => Some(Check::warning(hook.name(), finding, fix)),
    }
}
