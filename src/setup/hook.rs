//! The git hooks that pi-review uses.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hook {
    PreCommit,
    PostCommit,
    PostMerge,
    PostRewrite,
    PostIndexChange,
    PrePush,
}

impl Hook {
    /// What a plain `install` writes. Review-ahead and the push gate are opt-in.
    pub(crate) const STANDARD: [Self; 4] = [
        Self::PreCommit,
        Self::PostCommit,
        Self::PostMerge,
        Self::PostRewrite,
    ];
    pub(crate) const ALL: [Self; 6] = [
        Self::PreCommit,
        Self::PostCommit,
        Self::PostMerge,
        Self::PostRewrite,
        Self::PostIndexChange,
        Self::PrePush,
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::PreCommit => "pre-commit",
            Self::PostCommit => "post-commit",
            Self::PostMerge => "post-merge",
            Self::PostRewrite => "post-rewrite",
            Self::PostIndexChange => "post-index-change",
            Self::PrePush => "pre-push",
        }
    }

    /// The command of pi-review that does this hook's work. The commit hook needs none.
    pub(crate) fn subcommand(self) -> Option<&'static str> {
        match self {
            Self::PreCommit => None,
            Self::PostCommit | Self::PostMerge | Self::PostRewrite => Some("notes"),
            Self::PostIndexChange => Some("ahead"),
            Self::PrePush => Some("push"),
        }
    }

    /// The line of a shell script that does this hook's work.
    pub(crate) fn command(self, program: &str) -> String {
        let mut parts = vec![program];
        parts.extend(self.subcommand());
        match self {
            Self::PostRewrite => parts.push("--rewritten"),
            Self::PrePush => parts.push("\"$@\""),
            _ => {}
        }
        parts.join(" ")
    }

    /// The git command that this hook can stop, if any.
    pub(crate) fn blocks(self) -> Option<&'static str> {
        match self {
            Self::PreCommit => Some("commit"),
            Self::PrePush => Some("push"),
            _ => None,
        }
    }

    /// Whether git writes to this hook's standard input.
    pub(crate) fn has_input(self) -> bool {
        matches!(self, Self::PostRewrite | Self::PrePush)
    }

    pub(crate) fn purpose(self) -> &'static str {
        match self {
            Self::PreCommit => "reviews each commit",
            Self::PostCommit => "attaches the review as a note",
            Self::PostMerge => "notes clean merges",
            Self::PostRewrite => "carries notes through amends and rebases",
            Self::PostIndexChange => "starts the review after `git add`",
            Self::PrePush => "checks each `git push`",
        }
    }
}
