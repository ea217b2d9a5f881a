//! What a file's name says about the text in it.

use super::names::{self, Topic};
use super::scan::{self, lists};

/// Programs, in which a word outside quotes is a name and never a value.
const SOURCE_TYPES: &str = "c h cc cpp cxx hpp hh ino m mm cs fs vb java kt kts scala sbt groovy \
    gradle jenkinsfile clj cljs go rs zig nim swift dart js jsx mjs cjs ts tsx mts cts vue svelte \
    astro coffee py pyi rb rake gemspec gemfile rakefile vagrantfile fastfile php pl pm lua r jl \
    ex exs erl hs ml elm sol cr pas cob bas vbs sql graphql proto prisma bicep nix jsonnet cue pp \
    ps1 psm1 html htm erb haml twig jsp cshtml razor css scss less";

/// Scripts for a shell or a build, in which `NAME=word` gives a value.
const SCRIPT_TYPES: &str = "sh bash zsh fish ksh bat cmd mk makefile justfile dockerfile \
    containerfile procfile bashrc zshrc profile bash_profile envrc";

/// Files of settings that can hold comments.
const SETTINGS_TYPES: &str = "yml yaml toml ini cfg cnf conf config properties env xml plist tf \
    tfvars hcl xcconfig service jsonc json5 neon csproj props pubxml npmrc yarnrc pypirc \
    gitconfig s3cfg boto msmtprc muttrc credentials args ovpn network nmconnection repo ora cf \
    ldif reg";

/// Files of settings that cannot.
const PLAIN_SETTINGS_TYPES: &str = "json tfstate dockercfg";

const DOCUMENT_TYPES: &str = "md mdx rst adoc txt csv tsv ipynb po pot svg map snap log";

/// The names of lock files, besides those that end in `.lock`.
const LOCK_FILES: &str = "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml packages.lock.json \
    go.sum go.mod";

/// With one of these words in its path, a file of settings holds a program's messages.
const TRANSLATION_WORDS: &str = "locale locales lang langs language languages translation \
    translations messages strings intl labels";
/// A translation is often named for its language. `es` and `it` also name servers and tests.
const LANGUAGES: &str = "ar bg cs da de el en fa fi fr he hu ja ko lt lv nb nl pl pt ro ru sk sl \
    sr sv th tr vi zh";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FileKind {
    /// Text that is no file, such as a finding, a commit message or a file's name.
    Prose,
    Source,
    Script,
    Settings,
    /// A package manager's list of digests, which stand beside names such as `js-tokens`.
    Lock,
    /// A manual, a translation or data, which holds no settings however its lines look.
    Document,
    Unknown,
}

impl FileKind {
    pub(crate) fn of(path: &str) -> Self {
        if path.is_empty() {
            return Self::Prose;
        }
        let name = file_name(path);
        if name.ends_with(".lock") || name.starts_with("pylock.") || lists(LOCK_FILES, &name) {
            return Self::Lock;
        }
        match Self::of_type(&name) {
            Self::Settings if is_translation(path) => Self::Document,
            kind => kind,
        }
    }

    /// Whether the text is mostly sentences, which quote code and ids without marking them.
    pub(crate) fn is_prose(self) -> bool {
        matches!(self, Self::Prose | Self::Document)
    }

    /// The last part that we know decides, as in `app.yml.j2` and `Dockerfile.prod`.
    fn of_type(name: &str) -> Self {
        for part in name.rsplit('.') {
            if lists(SOURCE_TYPES, part) {
                return Self::Source;
            }
            if lists(SCRIPT_TYPES, part) {
                return Self::Script;
            }
            if lists(SETTINGS_TYPES, part) || lists(PLAIN_SETTINGS_TYPES, part) {
                return Self::Settings;
            }
            if lists(DOCUMENT_TYPES, part) {
                return Self::Document;
            }
        }
        let endings = [
            "config",
            "conf",
            "rc",
            "settings",
            "proj",
            "secrets",
            "hosts",
            "caddyfile",
        ];
        if endings.iter().any(|ending| name.ends_with(ending)) {
            return Self::Settings;
        }
        Self::Unknown
    }
}

fn is_translation(path: &str) -> bool {
    let has_word = scan::words(path).any(|word| lists(TRANSLATION_WORDS, word));
    has_word || path.contains("i18n") || path.contains("l10n") || is_named_for_language(path)
}

/// Whether the name is like `de.json`, `pt-BR.yml` or `devise.fr.yml`.
fn is_named_for_language(path: &str) -> bool {
    let name = file_name(path);
    let mut parts = name.rsplit('.');
    let extension = parts.next().unwrap_or_default();
    let locale = parts.next().unwrap_or_default();
    let (language, region) = locale.split_once(['-', '_']).unwrap_or((locale, ""));
    lists("json yml yaml", extension) && lists(LANGUAGES, language) && region.len() <= 2
}

/// Whether the file is known to have a syntax for comments, in which an allow marker can stand.
pub(crate) fn can_hold_comment(path: &str) -> bool {
    let name = file_name(path);
    if name
        .split('.')
        .any(|part| lists(PLAIN_SETTINGS_TYPES, part))
    {
        return false;
    }
    match FileKind::of_type(&name) {
        FileKind::Source | FileKind::Script | FileKind::Settings => true,
        _ => name.ends_with(".md"),
    }
}

/// Whether the file is a test or its data, where most random values are made up or public.
pub(crate) fn is_test(path: &str) -> bool {
    scan::words(path).any(|word| lists("test tests testdata spec fixture fixtures", word))
}

/// Whether a file of data is named for secrets, as `api_key.txt` and `secrets/db` are.
pub(crate) fn is_named_for_secrets(path: &str, kind: FileKind) -> bool {
    let name = file_name(path);
    let is_manual = name.ends_with(".md") || name.ends_with(".mdx") || name.ends_with(".rst");
    if !matches!(
        kind,
        FileKind::Settings | FileKind::Document | FileKind::Unknown
    ) || is_manual
    {
        return false;
    }
    let folder = path.rsplit('/').nth(1).unwrap_or_default();
    let topic = names::read_name(&name, 0..name.len()).map(|name| name.topic);
    topic >= Some(Topic::Token)
        || name.ends_with(".key")
        || lists("secrets .secrets credentials", folder)
}

/// The last part of the path, in small letters.
pub(crate) fn file_name(path: &str) -> String {
    path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase()
}
