//! Files that exist to hold secrets, such as `.env`, in which every value is masked.

use std::collections::HashSet;
use std::ops::Range;

use super::fields::{self, Field};
use super::file_kinds::{self, FileKind, file_name};
use super::scan::{self, is_blank, is_name_byte, line_end, lists, run_end, skip_blanks};
use super::{Detection, UNKNOWN_LINE, code};

const KIND: &str = "value in a file of secrets";

/// Files of `NAME=value` lines, besides `.env` and its variations.
const ASSIGNMENT_FILES: &str = "envrc flaskenv dev.vars";
/// These name one of a project's environments, or a copy that was set aside.
const ENVIRONMENT_ENDINGS: &str = "local dev development staging prod production bak backup old \
    orig save copy";
/// Files in which each line is a login or a key.
const LOGIN_FILES: &str = "netrc authinfo pgpass htpasswd htdigest git-credentials chap-secrets \
    pap-secrets ipsec.secrets rsyncd.secrets sasl_passwd smbpasswd passwd-s3fs passwd.client \
    master.key";
/// Every file of data within a folder of one of these names holds secrets.
const FOLDERS: &str = "secret secrets .secret .secrets .envs";
/// Within one of these, such a folder is a module that deals with secrets.
const CODE_FOLDERS: &str = "src lib pkg internal cmd packages crates modules roles charts docs";
/// These start the lines of a shell in a file such as `.envrc`, which give no value.
const SHELL_WORDS: &str = ". source if then else elif fi for do done case esac set unset use \
    layout eval dotenv dotenv_if_exists source_env source_up watch_file PATH_add export echo";
/// How deep a manifest may lie in the text of others, which keeps the time linear.
const NESTED_MANIFESTS: usize = 2;
/// Parts of a name that make it a template to copy.
const TEMPLATE_PARTS: &str = "example sample template tpl dist schema";
/// With one of these, `.env.ts` and its like are programs or pages about the secrets.
const CODE_EXTENSIONS: &str = "js mjs cjs ts mts tsx py pyi rb php go rs c h cpp cs java kt lua \
    pl md mdx rst html";

/// Whether the name makes every value in the file a secret. See also [`may_be_script`].
pub(crate) fn holds_values(path: &str) -> bool {
    let name = file_name(path);
    let is_variation = [".env.", ".env-", ".env_"]
        .iter()
        .any(|it| name.starts_with(it));
    let is_environment = is_variation
        || name.ends_with(".env")
        || name.contains(".env.") && FileKind::of(path) != FileKind::Source
        || is_environment_without_leading_dot(&name)
        || lists(".secrets .env~", &name)
        || is_named_like(ASSIGNMENT_FILES, &name);
    (is_environment || holds_logins(&name)) && !is_template_or_code(&name)
}

/// Whether it is like `env.bak` or `dotenv_prod`. `env.yml` and `env-setup` are other things.
fn is_environment_without_leading_dot(name: &str) -> bool {
    let Some((first, rest)) = name.split_once(['.', '-', '_']) else {
        return false;
    };
    let mut endings = rest.split(['.', '-', '_']);
    lists("env dotenv", first) && endings.all(|it| lists(ENVIRONMENT_ENDINGS, it))
}

/// Whether it is like `env-backup`, which holds values unless its first line makes it a program.
pub(crate) fn may_be_script(path: &str) -> bool {
    let name = file_name(path);
    !name.contains('.') && is_environment_without_leading_dot(&name)
}

fn holds_logins(name: &str) -> bool {
    let is_program = matches!(FileKind::of(name), FileKind::Source | FileKind::Script);
    is_named_like(LOGIN_FILES, name) && !is_program && !is_tree(name)
}

fn is_tree(name: &str) -> bool {
    name.split('.').any(|part| lists("json yml yaml", part))
}

/// Whether the name can be the only reason why the file's content is masked.
pub(crate) fn is_masked_by_name(path: &str) -> bool {
    let kind = FileKind::of(path);
    holds_values(path) || is_store(path, kind) || file_kinds::is_named_for_secrets(path, kind)
}

/// Whether it is a listed name, or one with more around it, as `.netrc.bak` and `ci.pgpass` are.
fn is_named_like(list: &str, name: &str) -> bool {
    let dotted = format!(".{}.", name.trim_matches(['_', '~'])).replace(['_', '-'], ".");
    let mut listed = list.split(' ');
    listed.any(|it| dotted.contains(&format!(".{}.", it.replace(['_', '-'], "."))))
}

fn is_template_or_code(name: &str) -> bool {
    let mut parts = name.split(['.', '-', '_']);
    let extension = name.rsplit('.').next().unwrap_or_default();
    parts.any(|part| lists(TEMPLATE_PARTS, part)) || lists(CODE_EXTENSIONS, extension)
}

/// Whether it is a file of data such as `secrets/prod/db` or `secrets.toml`.
fn is_store(path: &str, kind: FileKind) -> bool {
    let name = file_name(path);
    let is_within = |list| path.rsplit('/').skip(1).any(|folder| lists(list, folder));
    let is_in_folder = is_within(FOLDERS) && !is_within(CODE_FOLDERS);
    let is_named = name.split('.').any(|part| lists("secret secrets", part));
    let is_data = matches!(kind, FileKind::Settings | FileKind::Unknown) || name.ends_with(".txt");
    // Workflows, playbooks and Terraform's files are programs, and a reviewer must see them.
    let is_program = is_within(".github tasks") || name.ends_with(".tf");
    let is_other = is_program || name.starts_with(".git") || is_template_or_code(&name);
    (is_in_folder || is_named) && is_data && !is_other
}

pub(crate) fn find(path: &str, kind: FileKind, text: &str) -> Vec<Detection> {
    let mut detections = Vec::new();
    for value in values(path, kind, text) {
        let pieces = lines_of(text, value.clone());
        if !pieces.is_empty() && !is_computed(&text[value]) {
            detections.push(Detection {
                kind: KIND,
                pieces,
                blocks_unless_allowed_in: None,
            });
        }
    }
    detections
}

fn values(path: &str, kind: FileKind, text: &str) -> Vec<Range<usize>> {
    let name = file_name(path);
    let content = text[scan::after_bom(text)..].trim();
    let is_manifest =
        text.contains("kind") && text.contains("Secret") || text.contains("apiVersion");
    let is_script = content.starts_with("#!/");
    let is_store = is_store(path, kind) && !is_manifest && !is_script;
    let holds_values = holds_values(path) && !(is_script && may_be_script(path));
    // A file such as `db_password.txt` holds the value and nothing else.
    let is_named = file_kinds::is_named_for_secrets(path, kind) && !code::is_code(content);
    let is_one_value = match kind {
        FileKind::Settings => !content.contains(char::is_whitespace) && is_named,
        _ => !content.contains('\n') && (is_store || is_named),
    };
    if is_one_value && !holds_values {
        return vec![scan::range_of(text, content)];
    }
    if holds_values || is_store {
        if is_tree(&name) || content.starts_with('{') {
            return fields::read(text).into_iter().map(|it| it.value).collect();
        }
        return values_of_lines(text, holds_logins(&name));
    }
    if name == "userlist.txt" {
        return pgbouncer_passwords(text);
    }
    if is_manifest && kind != FileKind::Source {
        return kubernetes_values(text, NESTED_MANIFESTS);
    }
    Vec::new()
}

/// Each line is `"user" "password"`. Other files of the same name only list users.
fn pgbouncer_passwords(text: &str) -> Vec<Range<usize>> {
    let mut passwords = Vec::new();
    for line in text.split(['\r', '\n']) {
        if let Some(rest) = line.splitn(4, '"').nth(3)
            && let Some((password, _)) = rest.rsplit_once('"')
        {
            passwords.push(scan::range_of(text, password));
        }
    }
    passwords
}

/// The values under `data` and `stringData` in each mapping whose `kind` is `Secret`.
fn kubernetes_values(text: &str, depth: usize) -> Vec<Range<usize>> {
    let fields = fields::read(text);
    let mut secrets = HashSet::new();
    for Field { key, value, .. } in &fields {
        if key.name == "kind" && &text[value.clone()] == "Secret" {
            secrets.insert(key.mapping);
        }
    }
    let mut values = Vec::new();
    for Field { parent, value, .. } in fields {
        let written = &text[value.clone()];
        if matches!(parent.name, "data" | "stringData") && secrets.contains(&parent.mapping) {
            values.push(value);
        } else if depth > 0 && written.contains("Secret") {
            // An annotation or a chart's values can hold a whole manifest as text. Blanks in
            // place of its escapes keep every position.
            for inner in kubernetes_values(&written.replace("\\\"", " \""), depth - 1) {
                values.push(value.start + inner.start..value.start + inner.end);
            }
        }
    }
    values
}

/// What each line gives to a name. A line that we cannot read in this way is a value as a whole.
fn values_of_lines(text: &str, holds_logins: bool) -> Vec<Range<usize>> {
    let mut values = Vec::new();
    let mut at = scan::after_bom(text);
    while at < text.len() {
        let start = run_end(text, at, |byte| byte.is_ascii_whitespace());
        let line = text[start..line_end(text, start)].trim_end();
        at = start + line.len();
        let is_comment = line.starts_with('#');
        if !holds_logins && let Some(offset) = value_start(line) {
            let value = value_at(text, start + offset, is_comment);
            at = value.end;
            values.push(value);
        } else if !is_layout(line) {
            values.push(start..at);
        }
        at = line_end(text, at);
    }
    values
}

/// Whether the line is a remark, the head of a section or a shell's command.
fn is_layout(line: &str) -> bool {
    if line.starts_with('#') {
        return !line.contains("password ") && line.matches(':').count() < 4;
    }
    let first = line.split([' ', ';']).next().unwrap_or_default();
    let gives_value = first == "set" && line.split(' ').count() > 2;
    line.starts_with('[') && line.ends_with(']') || lists(SHELL_WORDS, first) && !gives_value
}

/// Where the value starts in `NAME=value`, also behind words such as `export` or commented out.
fn value_start(line: &str) -> Option<usize> {
    let name = run_end(line, 0, |byte| byte == b'#' || is_blank(byte));
    let sign = run_end(line, name, |byte| {
        is_name_byte(byte) || b". \t".contains(&byte)
    });
    let has_colon = line[sign..].starts_with(": ") && !line.starts_with('#');
    // Base64 with no name ends in the same sign.
    let is_padding = line[sign..].trim_matches('=').is_empty() && scan::has_both_cases(line);
    if name == sign || is_padding || !(line[sign..].starts_with('=') || has_colon) {
        return None;
    }
    Some(skip_blanks(line, sign + 1))
}

/// The value without its quotes or a comment after it. Outside comments, quotes can span lines.
fn value_at(text: &str, start: usize, is_comment: bool) -> Range<usize> {
    let end_of_line = line_end(text, start);
    let limit = if is_comment { end_of_line } else { text.len() };
    let mut last_line = start;
    if let Some(closing) = scan::closing_quote(text, start, limit) {
        let rest = text[closing + 1..line_end(text, closing)].trim_matches([' ', '\t', ';', ',']);
        if rest.is_empty() || rest.starts_with('#') {
            return start + 1..closing;
        }
        last_line = closing;
    }
    let (bytes, end) = (text.as_bytes(), line_end(text, last_line));
    let comment = (last_line..end).find(|&at| bytes[at] == b'#' && is_blank(bytes[at - 1]));
    scan::range_of(text, text[start..comment.unwrap_or(end)].trim_end())
}

/// Whether a command, a template or another variable gives it, with no literal part.
fn is_computed(value: &str) -> bool {
    let brackets = [("$(", ")"), ("{{", "}}"), ("<%", "%>")];
    let is_filled_in = |&(open, close)| value.starts_with(open) && value.ends_with(close);
    brackets.iter().any(is_filled_in) || code::is_variable(value)
}

fn lines_of(text: &str, value: Range<usize>) -> Vec<Range<usize>> {
    let mut lines = Vec::new();
    for line in text[value].split(['\r', '\n']).map(str::trim) {
        if !matches!(line, "" | UNKNOWN_LINE) {
            lines.push(scan::range_of(text, line));
        }
    }
    lines
}
