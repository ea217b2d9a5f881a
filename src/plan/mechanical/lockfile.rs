//! Picks the lines of a lockfile that make a package come from another host.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use crate::diff::{self, FileDiff, Hunk};
use crate::masked;
use crate::masked::{Masked, MaskedStr};

/// Once a host has been shown this often, further lines add nothing.
const LINES_PER_HOST: usize = 20;
/// Up to this many lines above an address are shown, if it takes them to name the package.
const NAME_LINES: usize = 2;

/// Where package managers get packages unless they are told otherwise.
const PUBLIC_REGISTRIES: [&str; 17] = [
    "https://cdn.cocoapods.org",
    "https://cloud.r-project.org",
    "https://conda.anaconda.org",
    "https://bcr.bazel.build",
    "https://deno.land",
    "https://files.pythonhosted.org",
    "https://github.com/rust-lang/crates.io-index",
    "https://index.crates.io",
    "https://jsr.io",
    "https://packagist.org",
    "https://pub.dev",
    "https://pypi.org",
    "https://registry.npmjs.org",
    "https://registry.terraform.io",
    "https://registry.yarnpkg.com",
    "https://repo.anaconda.com",
    "https://rubygems.org",
];

/// The keys of addresses that are there for people, and from which nothing is fetched.
const FOR_PEOPLE: &str = "chat deprecated description docs documentation forum funding homepage \
    irc issues license rss security wiki";

/// The scheme and host of an address. Anybody can publish on a forge, so there the repository
/// counts too.
static ORIGIN: LazyLock<Regex> = LazyLock::new(|| {
    let forge = r"(?:github\.com|gitlab\.com|bitbucket\.org|codeberg\.org)[/:][\w.-]+/[\w.-]+";
    let host = r#"[^\s"'/?#,]+"#;
    let shorthand = r"\b(?:github|gitlab|bitbucket|file):[\w./-]+";
    let pattern = format!(r"(?:\b[a-z]+://(?:git@)?|\bgit@)(?:{forge}|{host})|{shorthand}");
    let regex = RegexBuilder::new(&pattern)
        .unicode(false)
        .case_insensitive(true)
        .build();
    regex.expect("the pattern is valid")
});

/// The indexes of an added line, and of the removed line with an address that it replaces.
struct Pick {
    old: Option<usize>,
    new: usize,
    /// The old line that would follow it.
    old_position: usize,
}

#[derive(Default)]
pub(crate) struct NewHosts {
    picks: Vec<Pick>,
    /// How many more lines name the same hosts.
    further: usize,
    added: HashSet<usize>,
}

pub(crate) fn new_hosts(path: &str, old: &[&[u8]], new: &[&[u8]]) -> NewHosts {
    // In npm's lockfile, `url` is always where to send donations.
    let url_is_for_people =
        path.ends_with("package-lock.json") || path.ends_with("shrinkwrap.json");
    let old_origins: Vec<Vec<String>> = old
        .iter()
        .map(|it| origins(it, url_is_for_people))
        .collect();
    let known: HashSet<&str> = old_origins.iter().flatten().map(String::as_str).collect();
    let mut found = NewHosts::default();
    let mut times_shown: HashMap<String, usize> = HashMap::new();
    for edit in diff::edits(old, new) {
        let removed = edit.old.start as usize..edit.old.end as usize;
        let replaced: HashSet<&String> = old_origins[removed.clone()].iter().flatten().collect();
        let mut partners = removed.filter(|&index| !old_origins[index].is_empty());
        let added = edit.new.start as usize..edit.new.end as usize;
        for (index, line) in added.clone().zip(&new[added]) {
            found.added.insert(index);
            let mut origins = origins(line, url_is_for_people);
            if origins.is_empty() {
                continue;
            }
            let partner = partners.next();
            // A package can also switch between two hosts that are both in use.
            origins.retain(|origin| match partner {
                Some(_) => !replaced.contains(origin),
                None => !known.contains(&**origin) && !PUBLIC_REGISTRIES.contains(&&**origin),
            });
            if origins.is_empty() {
                continue;
            }
            let times = times_shown.entry(origins.join(" ")).or_default();
            *times += 1;
            if *times > LINES_PER_HOST {
                found.further += 1;
                continue;
            }
            found.picks.push(Pick {
                old: partner,
                new: index,
                old_position: partner.unwrap_or(edit.old.end as usize),
            });
        }
    }
    found
}

fn origins(line: &[u8], url_is_for_people: bool) -> Vec<String> {
    if !line.contains(&b'/') {
        return Vec::new();
    }
    // JSON may escape a slash.
    let line = String::from_utf8_lossy(line).replace("\\/", "/");
    let key = line.split([':', '=']).next().unwrap_or_default();
    let key = key.trim().trim_matches('"');
    let is_for_people = FOR_PEOPLE.split(' ').any(|word| word == key);
    if is_for_people || (key == "url" && url_is_for_people) || key.starts_with('#') {
        return Vec::new();
    }
    let found = ORIGIN.find_iter(line.as_bytes());
    found
        .map(|origin| String::from_utf8_lossy(origin.as_bytes()).to_lowercase())
        .collect()
}

impl NewHosts {
    pub(crate) fn is_empty(&self) -> bool {
        self.picks.is_empty()
    }

    /// Gives `file` a hunk for each line that was picked.
    pub(crate) fn fill(&self, file: &mut FileDiff, old: &Masked, new: &Masked) {
        let old: Vec<MaskedStr> = old.masked_lines().collect();
        let new: Vec<MaskedStr> = new.masked_lines().collect();
        let mut unshown = 0;
        for pick in &self.picks {
            let reach = pick.new.saturating_sub(NAME_LINES).max(unshown)..pick.new;
            let name_line = reach.rev().find(|&index| names_package(&new[index]));
            let first = name_line.unwrap_or(pick.new);
            let mut body = Masked::default();
            let mut old_start = pick.old_position + 1;
            for (index, line) in new.iter().enumerate().take(pick.new).skip(first) {
                if self.added.contains(&index) {
                    body.push(masked!("+{}\n", *line));
                } else {
                    body.push(masked!(" {}\n", *line));
                    old_start = old_start.saturating_sub(1).max(1);
                }
            }
            if let Some(index) = pick.old {
                body.push(masked!("-{}\n", old[index]));
            }
            body.push(masked!("+{}\n", new[pick.new]));
            file.hunks.push(Hunk {
                old_start: old_start as u32,
                new_start: first as u32 + 1,
                body,
            });
            unshown = pick.new + 1;
        }
        file.is_excerpt = true;
        let remark = "a lockfile: only the lines that point at another host";
        file.remarks.push(remark.into());
        if self.further > 0 {
            let remark = masked!("{} more lines name the same hosts", self.further);
            file.remarks.push(remark);
        }
    }
}

fn names_package(line: &str) -> bool {
    line.starts_with("name = ") || line.ends_with(['{', ':'])
}
