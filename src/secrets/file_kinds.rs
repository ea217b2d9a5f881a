//! What a file's name says about the text in it.

/// Programs, in which a word outside quotes is a name and never a value.
const SOURCE_TYPES: &str = "c h cc cpp cxx hpp hh ino m mm cs fs vb java kt kts scala sbt groovy \
    gradle jenkinsfile clj cljs go rs zig nim swift dart js jsx mjs cjs ts tsx mts cts vue svelte \
    astro coffee py pyi rb rake gemspec gemfile rakefile vagrantfile fastfile php pl pm lua r jl \
    ex exs erl hs ml elm sol sql graphql proto prisma tf hcl bicep nix jsonnet cue pp ps1 psm1 \
    html htm erb haml twig jsp cshtml razor css scss less";

/// Scripts for a shell or a build, in which `NAME=word` gives a value.
const SCRIPT_TYPES: &str = "sh bash zsh fish ksh bat cmd mk makefile justfile dockerfile \
    containerfile procfile bashrc zshrc profile bash_profile envrc";

/// Files of settings that can hold comments.
const SETTINGS_TYPES: &str = "yml yaml toml ini cfg cnf conf config properties env xml plist \
    tfvars xcconfig service jsonc json5 neon npmrc yarnrc pypirc gitconfig s3cfg boto msmtprc \
    muttrc credentials";

/// Files of settings that cannot.
const PLAIN_SETTINGS_TYPES: &str = "json tfstate dockercfg";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    Source,
    Script,
    Settings,
    /// A manual, data, or a file of a type that we do not know.
    Other,
}

impl FileKind {
    pub fn of(path: &str) -> Self {
        // The last part that we know decides, as in `app.yml.j2` and `Dockerfile.prod`.
        for part in file_name(path).rsplit('.') {
            if lists(SOURCE_TYPES, part) {
                return Self::Source;
            }
            if lists(SCRIPT_TYPES, part) {
                return Self::Script;
            }
            if lists(SETTINGS_TYPES, part) || lists(PLAIN_SETTINGS_TYPES, part) {
                return Self::Settings;
            }
        }
        Self::Other
    }
}

/// Whether the file is known to have a syntax for comments, in which an allow marker can stand.
pub fn can_hold_comment(path: &str) -> bool {
    let name = file_name(path);
    let is_plain = name
        .split('.')
        .any(|part| lists(PLAIN_SETTINGS_TYPES, part));
    !is_plain && (FileKind::of(path) != FileKind::Other || name.ends_with(".md"))
}

/// The last part of the path, in small letters.
pub fn file_name(path: &str) -> String {
    path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase()
}

fn lists(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}
