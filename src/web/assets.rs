//! The page's files, built into the binary.

use std::sync::LazyLock;

pub const JAVASCRIPT: &str = "text/javascript; charset=utf-8";
/// The service worker, which is served without a key.
pub const KEEP_TAB: &str = include_str!("assets/keep-tab.js");

macro_rules! embed {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("assets/", $name)))),*] };
}

const FILES: &[(&str, &str)] = embed![
    "base.css",
    "page.css",
    "diff.css",
    "cards.css",
    "bar.js",
    "cards.js",
    "code.js",
    "cursor.js",
    "dom.js",
    "draft.js",
    "file.js",
    "keys.js",
    "link.js",
    "main.js",
    "overview.js",
    "page.js",
    "rows.js",
    "segments.js",
    "sidebar.js",
    "source.js",
    "threads.js",
    "ticker.js",
];

/// Naming every module up front saves the browser a round of requests for each level of imports.
static PAGE: LazyLock<String> = LazyLock::new(|| {
    let modules = FILES
        .iter()
        .filter(|(name, _)| name.ends_with(".js") && *name != "ticker.js");
    let links: String = modules
        .map(|(name, _)| format!(r#"<link rel="modulepreload" href="{name}">"#))
        .collect();
    include_str!("assets/index.html").replace("<!-- modules -->", &links)
});

/// The media type and text of the file with this name. No name means the page itself.
pub fn find(name: &str) -> Option<(&'static str, &'static str)> {
    if name.is_empty() {
        return Some(("text/html; charset=utf-8", &PAGE));
    }
    let (_, text) = FILES.iter().find(|(known, _)| *known == name)?;
    Some((
        if name.ends_with(".css") {
            "text/css; charset=utf-8"
        } else {
            JAVASCRIPT
        },
        text,
    ))
}
