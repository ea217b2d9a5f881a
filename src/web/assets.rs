//! The page's files, built into the binary.

macro_rules! embed {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("assets/", $name)))),*] };
}

const FILES: &[(&str, &str)] = embed![
    "index.html",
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

/// The media type and text of the file with this name. No name means the page itself.
pub fn find(name: &str) -> Option<(&'static str, &'static str)> {
    let name = if name.is_empty() { "index.html" } else { name };
    let (_, text) = FILES.iter().find(|(known, _)| *known == name)?;
    let media_type = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        _ => "text/javascript; charset=utf-8",
    };
    Some((media_type, text))
}
