//! The page's files, built into the binary.

use std::sync::LazyLock;

pub(crate) const JAVASCRIPT: &str = "text/javascript; charset=utf-8";
/// The service worker, which is served without a key.
pub(crate) const KEEP_TAB: &str = include_str!("assets/keep-tab.js");

macro_rules! embed {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("assets/", $name)))),*] };
}

const FILES: &[(&str, &str)] = embed![
    "base.css",
    "page.css",
    "diff.css",
    "cards.css",
    "bar.js",
    "card.js",
    "code.js",
    "comment-card.js",
    "content.js",
    "cursor.js",
    "dom.js",
    "draft.js",
    "file.js",
    "finding-card.js",
    "finding.js",
    "help.js",
    "keys.js",
    "link.js",
    "main.js",
    "markdown.js",
    "overview.js",
    "page.js",
    "preferences.js",
    "rows.js",
    "segments.js",
    "shortcuts.js",
    "sidebar.js",
    "threads.js",
    "ticker.js",
    "typing.js",
    "viewport.js",
];

static PAGE: LazyLock<String> = LazyLock::new(page_with_preloads);

/// The media type and text of the file with this name. No name means the page itself.
pub(crate) fn find(name: &str) -> Option<(&'static str, &'static str)> {
    if name.is_empty() {
        return Some(("text/html; charset=utf-8", &PAGE));
    }
    let (_, text) = FILES.iter().find(|(known, _)| *known == name)?;
    if name.ends_with(".css") {
        return Some(("text/css; charset=utf-8", text));
    }
    Some((JAVASCRIPT, text))
}

/// Naming every module up front saves the browser a round of requests for each level of imports.
fn page_with_preloads() -> String {
    let mut links = Vec::new();
    for (name, _) in FILES {
        // The ticker runs as a worker, and no module imports it.
        if name.ends_with(".js") && *name != "ticker.js" {
            links.push(format!(r#"<link rel="modulepreload" href="{name}">"#));
        }
    }
    include_str!("assets/index.html").replace("<!-- modules -->", &links.concat())
}
