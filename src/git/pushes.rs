//! What a `git push` is about to send, as its pre-push hook can learn it.

use std::collections::HashSet;

use super::Repo;
use super::branches::branch_of_ref;
use super::objects::Commit;
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::base::text;

/// `git push` options whose value is the next word.
const OPTIONS_WITH_VALUE: [&str; 6] = [
    "-o",
    "--push-option",
    "--repo",
    "--receive-pack",
    "--exec",
    "--recurse-submodules",
];

pub(crate) struct PushedRef {
    /// As the user named it: `refs/heads/topic`, `HEAD`, a tag or any other revision.
    pub local_name: String,
    pub tip: Commit,
    /// The commit, or the tag that leads to it.
    pub object: String,
    /// It sets a branch on the remote, and not a tag.
    pub is_branch: bool,
    /// That branch's name, if git has told it.
    pub remote_branch: Option<String>,
    /// The commit that the remote has under that name, if this clone has it too.
    pub remote_tip: Option<CommitId>,
}

/// The commits up to a tip that a push is concerned with, each after its parents.
pub(crate) struct Outgoing {
    pub tip: Commit,
    /// Those that no remote has.
    pub unpushed: Vec<Commit>,
    /// Those, and the user's own that only another remote has. Either can publish a credential.
    pub to_scan: Vec<Commit>,
}

/// The remotes' branches, whose commits a push need not check.
pub(crate) struct Remotes<'a> {
    /// The name of the remote that is pushed to.
    pub destination: Option<&'a str>,
    /// The branches that do not count, as in `origin/gh-pages`.
    pub ignored: &'a [String],
}

impl Remotes<'_> {
    /// The arguments with which `git rev-list` selects one remote's branches, or else all.
    fn branches(&self, remote: Option<&str>) -> Vec<String> {
        let ignored = self.ignored.iter().map(|name| format!("--exclude={name}"));
        let wanted = remote.map_or("--remotes".into(), |name| format!("--remotes={name}/*"));
        ignored.chain([wanted]).collect()
    }
}

impl Repo {
    /// Reads the lines that git gives a pre-push hook. Deletions, notes, and tags of anything but
    /// a commit are left out, since they send no commit of the project.
    pub(crate) fn pushed_refs(&self, lines: &str) -> Result<Vec<PushedRef>> {
        let mut refs = Vec::new();
        for line in lines.lines() {
            // The local name can hold spaces, as in `HEAD@{1 day ago}`.
            let words: Vec<&str> = line.trim().rsplitn(4, ' ').collect();
            let [remote_id, remote_name, local_id, local_name] = words[..] else {
                continue;
            };
            if remote_name.starts_with("refs/notes/") || is_null(local_id) {
                continue;
            }
            if let Some(tip) = self.commit(local_id)? {
                let remote_tip = if is_null(remote_id) {
                    None
                } else {
                    self.commit(remote_id)?
                };
                let remote_tip = remote_tip.map(|commit| commit.id);
                refs.push(PushedRef {
                    local_name: local_name.to_string(),
                    object: local_id.to_string(),
                    is_branch: branch_of_ref(remote_name).is_some(),
                    remote_branch: branch_of_ref(remote_name).map(String::from),
                    tip,
                    remote_tip,
                });
            }
        }
        Ok(refs)
    }

    /// The refs that these local names stand for. A name that is no commit is left out.
    pub(crate) fn refs_named(&self, names: &[String]) -> Result<Vec<PushedRef>> {
        let mut refs: Vec<PushedRef> = Vec::new();
        for name in names {
            let branch = format!("refs/heads/{name}");
            let local_name = if self.resolve(&branch)?.is_some() {
                branch
            } else {
                name.clone()
            };
            let is_new = refs.iter().all(|known| known.local_name != local_name);
            if let Some(tip) = self.commit(&local_name)?
                && is_new
                && !local_name.starts_with("refs/notes/")
            {
                let is_branch = local_name == "HEAD" || branch_of_ref(&local_name).is_some();
                refs.push(PushedRef {
                    object: self.resolve(&local_name)?.unwrap_or_default(),
                    local_name,
                    tip,
                    is_branch,
                    remote_branch: None,
                    remote_tip: None,
                });
            }
        }
        Ok(refs)
    }

    /// The local names of all that a `git push` with these arguments may send.
    pub(crate) fn names_pushed_by(&self, argv: &[String]) -> Result<Vec<String>> {
        let mut patterns = Vec::new();
        let mut operands = Vec::new();
        let mut words = argv.iter().skip_while(|word| *word != "push").skip(1);
        while let Some(word) = words.next() {
            match word.as_str() {
                "--all" | "--branches" => patterns.push("refs/heads/"),
                "--tags" => patterns.push("refs/tags/"),
                "--mirror" => patterns.extend(["refs/heads/", "refs/tags/"]),
                "--delete" | "-d" => return Ok(Vec::new()),
                option if OPTIONS_WITH_VALUE.contains(&option) => drop(words.next()),
                option if option.starts_with('-') => {}
                operand => operands.push(operand),
            }
        }
        let mut names = Vec::new();
        // The first operand is the remote.
        for refspec in operands.into_iter().skip(1) {
            let source = refspec
                .trim_start_matches('+')
                .split(':')
                .next()
                .unwrap_or_default();
            if source.contains('*') {
                patterns.push(source);
            } else if !source.is_empty() {
                names.push(source.to_string());
            }
        }
        if !patterns.is_empty() {
            let listed =
                self.run(&[&["for-each-ref", "--format=%(refname)"], &patterns[..]].concat())?;
            names.extend(text::decode(&listed).text.lines().map(String::from));
        }
        Ok(names)
    }

    /// `on_remote` are further commits that the destination is known to have. No list is longer
    /// than `most`.
    pub(crate) fn outgoing(
        &self,
        tip: Commit,
        remotes: &Remotes,
        on_remote: &[&CommitId],
        most: usize,
    ) -> Result<Outgoing> {
        let limit = format!("--max-count={most}");
        let mut selection = vec![&limit, tip.id.as_str(), "--not"];
        selection.extend(on_remote.iter().map(|id| id.as_str()));
        let commits_beyond = |branches: &[String]| {
            let branches: Vec<&str> = branches.iter().map(String::as_str).collect();
            self.commits(&[&selection[..], &branches].concat())
        };
        let unpushed = commits_beyond(&remotes.branches(None))?;
        let of_destination = remotes.destination.map(|name| remotes.branches(Some(name)));
        let mut to_scan = commits_beyond(&of_destination.unwrap_or_default())?;
        if to_scan.len() > unpushed.len() {
            let address = format!("<{}>", self.user_identity()?.1);
            let is_unpushed: HashSet<&CommitId> =
                unpushed.iter().map(|commit| &commit.id).collect();
            to_scan.retain(|it| {
                is_unpushed.contains(&it.id)
                    || it.author.contains(&address)
                    || it.committer.contains(&address)
            });
        }
        Ok(Outgoing {
            tip,
            unpushed,
            to_scan,
        })
    }

    /// Drops the tags that bring the remote no new commit, in one git call however many there are.
    pub(crate) fn drop_known_tags(
        &self,
        refs: &mut Vec<PushedRef>,
        remotes: &Remotes,
    ) -> Result<()> {
        if refs.iter().all(|pushed| pushed.is_branch) {
            return Ok(());
        }
        let tips: String = refs
            .iter()
            .map(|pushed| format!("{}\n", pushed.tip.id))
            .collect();
        let branches = remotes.branches(remotes.destination);
        let mut arguments = vec!["rev-list", "--stdin", "--not"];
        arguments.extend(branches.iter().map(String::as_str));
        let listed = self.run_with_input(&arguments, tips.as_bytes())?;
        let listed = text::decode(&listed).text;
        let unpushed: HashSet<&str> = listed.lines().collect();
        refs.retain(|pushed| pushed.is_branch || unpushed.contains(pushed.tip.id.as_str()));
        Ok(())
    }
}

fn is_null(id: &str) -> bool {
    id.bytes().all(|digit| digit == b'0')
}
