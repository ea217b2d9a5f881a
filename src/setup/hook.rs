//! The git hooks that pi-review uses.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hook {
    PreCommit,
    PostCommit,
    PostMerge,
    PostRewrite,
    PostIndexChange,
}

impl Hook {
    /// All but review-ahead's, which is opt-in.
    pub const STANDARD: [Self; 4] = [
        Self::PreCommit,
        Self::PostCommit,
        Self::PostMerge,
        Self::PostRewrite,
    ];
    pub const ALL: [Self; 5] = [
        Self::PreCommit,
        Self::PostCommit,
        Self::PostMerge,
        Self::PostRewrite,
        Self::PostIndexChange,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::PreCommit => "pre-commit",
            Self::PostCommit => "post-commit",
            Self::PostMerge => "post-merge",
            Self::PostRewrite => "post-rewrite",
            Self::PostIndexChange => "post-index-change",
        }
    }

    pub fn arguments(self) -> &'static [&'static str] {
        match self {
            Self::PreCommit => &[],
            Self::PostCommit | Self::PostMerge => &["notes"],
            Self::PostRewrite => &["notes", "--rewritten"],
            Self::PostIndexChange => &["ahead"],
        }
    }

    /// The shell command that does this hook's work.
    pub fn command(self, program: &str) -> String {
        [&[program], self.arguments()].concat().join(" ")
    }

    pub fn purpose(self) -> &'static str {
        match self {
            Self::PreCommit => "reviews each commit",
            Self::PostCommit => "attaches the review as a note",
            Self::PostMerge => "notes clean merges",
            Self::PostRewrite => "carries notes through amends and rebases",
            Self::PostIndexChange => "starts the review after `git add`",
        }
    }
}
