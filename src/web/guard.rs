//! Who may see the page.
//!
//! The port is free between reviews, so whatever a waiting tab sends may reach a stranger. The
//! token in the address therefore only leads to a key that dies with this process, and the key is
//! what a tab has in its address bar. A waiting tab keeps a second secret in memory, has the next
//! server prove that it knows it too, and works out the new key itself.

use serde_json::{Value, json};

use super::http::{HttpRequest, Refusal};
use crate::base::ids;

pub(crate) struct Keys {
    tab_secret: String,
    salt: String,
    pub key: String,
}

impl Keys {
    pub(crate) fn new(tab_secret: &str) -> Self {
        let salt = ids::random();
        let key = ids::short(&ids::digest(["key", tab_secret, &salt]), 32).to_owned();
        Self {
            tab_secret: tab_secret.to_owned(),
            salt,
            key,
        }
    }

    /// The reply to a waiting tab's challenge. `link.js` holds the other half.
    pub(crate) fn greeting(&self, challenge: &str) -> Value {
        let proof = ids::digest(["proof", &self.tab_secret, &self.salt, challenge]);
        json!({ "salt": self.salt, "proof": proof })
    }
}

/// Compares digests, so that the time taken says nothing about the secret.
pub(crate) fn is_secret(offered: &str, secret: &str) -> bool {
    ids::digest([offered]) == ids::digest([secret])
}

/// Refuses other sites' pages. Any port will do, since SSH may forward from a different one.
pub(crate) fn check_site(request: &HttpRequest) -> Result<(), Refusal> {
    let host = request.host.as_deref().unwrap_or_default();
    let name = match host.rsplit_once(':') {
        Some((name, port)) if port.parse::<u16>().is_ok() => name,
        _ => host,
    };
    if !matches!(name, "127.0.0.1" | "localhost") {
        return Err(Refusal::new(
            403,
            "The review page answers only as 127.0.0.1 or localhost.",
        ));
    }
    match &request.origin {
        Some(origin) if origin.strip_prefix("http://") == Some(host) => Ok(()),
        None if request.method == "GET" => Ok(()),
        _ => Err(Refusal::new(
            403,
            "This request did not come from the review page.",
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(method: &str, host: &str, origin: Option<&str>) -> bool {
        let mut request = HttpRequest::default();
        request.method = method.into();
        request.host = Some(host.into());
        request.origin = origin.map(Into::into);
        check_site(&request).is_ok()
    }

    #[test]
    fn only_loopback_names_pass() {
        assert!(passes("GET", "127.0.0.1:7", None));
        assert!(passes("GET", "localhost:9000", None));
        for host in [
            "",
            "example.test:7",
            "127.0.0.1.example.test:7",
            "localhost:7@example.test",
        ] {
            assert!(!passes("GET", host, None), "{host}");
        }
    }

    #[test]
    fn a_write_must_name_the_page_as_its_origin() {
        assert!(passes("POST", "127.0.0.1:7", Some("http://127.0.0.1:7")));
        for origin in [
            None,
            Some("null"),
            Some("http://127.0.0.1:8"),
            Some("https://127.0.0.1:7"),
        ] {
            assert!(!passes("POST", "127.0.0.1:7", origin), "{origin:?}");
        }
    }

    #[test]
    fn every_review_has_its_own_key() {
        assert_ne!(Keys::new("token").key, Keys::new("token").key);
    }
}
