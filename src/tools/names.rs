//! `find` and `ls`: the names in the tree.

use std::collections::BTreeSet;

use super::answer::ToolAnswer;
use super::call::ToolCall;
use crate::base::error::Result;

pub(crate) fn find(call: &ToolCall, answer: &mut ToolAnswer) -> Result<()> {
    let scope = call.scope("pattern")?;
    let paths = call.view.paths()?.filter(|path| scope.covers(path));
    answer.add_names(paths, call.number("limit").unwrap_or(1000));
    Ok(())
}

pub(crate) fn list(call: &ToolCall, answer: &mut ToolAnswer) -> Result<()> {
    call.require_path()?;
    let below = call.view.paths()?.filter_map(|path| call.below(path));
    let names: BTreeSet<&str> = below
        .filter_map(|rest| rest.split_inclusive('/').next())
        .collect();
    answer.add_names(names, call.number("limit").unwrap_or(500));
    Ok(())
}
