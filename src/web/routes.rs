//! What each request gets.

use std::io::Write;
use std::net::TcpStream;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::address::Address;
use super::guard::{self, Keys};
use super::http::{Connection, Refusal, Request};
use super::saved::Saved;
use super::sources::{Side, Sources};
use super::submission::Submission;
use super::tabs::Tabs;
use super::{Answer, Review, assets, colour, socket_owner, view};
use crate::base::error::Result;

type Served = Result<(), Refusal>;

const TEXT: &str = "text/plain; charset=utf-8";

pub struct Routes<'a> {
    review: &'a Review<'a>,
    tabs: &'a Tabs,
    address: &'a Address,
    keys: Keys,
    sources: Sources<'a>,
    draft: Saved,
    preferences: Saved,
}

impl<'a> Routes<'a> {
    pub fn new(review: &'a Review<'a>, tabs: &'a Tabs, address: &'a Address) -> Result<Self> {
        let (draft, preferences) = (Saved::draft(&review.subject)?, Saved::preferences()?);
        Ok(Self {
            review,
            tabs,
            keys: Keys::new(&address.tab_secret),
            address,
            sources: Sources::new(review),
            draft,
            preferences,
        })
    }

    pub fn serve(&self, stream: TcpStream) {
        let must_stop = || self.tabs.is_over();
        let Ok(mut connection) = Connection::new(stream, &must_stop) else {
            return;
        };
        if let Err(Refusal(status, reason)) = self.admit(&mut connection) {
            let _ = connection.send(status, TEXT, reason.as_bytes());
            connection.linger();
        }
    }

    fn admit(&self, connection: &mut Connection) -> Served {
        let Some(request) = connection.request()? else {
            return Ok(());
        };
        guard::check_site(&request)?;
        let path: Vec<_> = request
            .path
            .split('/')
            .filter(|part| !part.is_empty())
            .collect();
        match (request.method.as_str(), &path[..]) {
            ("GET", ["hello", challenge]) => send_json(connection, &self.keys.greeting(challenge)),
            // A service worker governs only the paths below its own.
            ("GET", ["keep-tab.js"]) => {
                Ok(connection.send(200, assets::JAVASCRIPT, assets::KEEP_TAB.as_bytes())?)
            }
            ("GET", [token]) if guard::is_secret(token, &self.address.token) => {
                Ok(connection.redirect(&format!("/{}/", self.keys.key))?)
            }
            (_, [key, rest @ ..]) if guard::is_secret(key, &self.keys.key) => {
                if request.method == "GET"
                    && let Some((media_type, text)) = assets::find(&rest.join("/"))
                {
                    if rest.is_empty() {
                        self.tabs.page_requested();
                    }
                    return Ok(connection.send(200, media_type, text.as_bytes())?);
                }
                if !socket_owner::is_this_user(&connection.stream) {
                    return Err(Refusal::new(
                        403,
                        "This review belongs to another user of this machine.",
                    ));
                }
                self.route(connection, &request, rest)
            }
            _ => Err(Refusal::new(
                403,
                "This address is not that of the open review. `pi-review gate status` prints the current one.",
            )),
        }
    }

    fn route(&self, connection: &mut Connection, request: &Request, path: &[&str]) -> Served {
        let writable = !self.review.read_only;
        match (request.method.as_str(), path) {
            ("GET", ["review"]) => send_json(
                connection,
                &view::of(self.review, self.address, self.preferences.read()),
            ),
            ("GET", ["events"]) => self.hold_tab(connection),
            ("GET", ["draft"]) => send_json(
                connection,
                &if writable {
                    self.draft.read()
                } else {
                    Value::Null
                },
            ),
            ("GET", ["files", file, "text"]) => {
                send_json(connection, &self.sources.whole_after(self.file(file)?))
            }
            ("GET", ["files", file, "colour", "old"]) => {
                self.send_colour(connection, self.file(file)?, Side::Old)
            }
            ("GET", ["files", file, "colour", "new"]) => {
                self.send_colour(connection, self.file(file)?, Side::New)
            }
            ("PUT", ["preferences"]) => {
                save(&self.preferences, &read_json(connection, request)?)?;
                send_json(connection, &json!({}))
            }
            ("PUT", ["draft", tab]) if writable => {
                let draft = read_json(connection, request)?;
                if !self.tabs.is_answered() {
                    save(&self.draft, &draft)?;
                    self.tabs.draft_saved(tab);
                }
                send_json(connection, &json!({}))
            }
            ("POST", ["decision"]) if writable => {
                let submission: Submission = read_json(connection, request)?;
                let verdict = submission
                    .into_verdict(self.review, &self.sources)
                    .map_err(|why| Refusal(400, why))?;
                self.answer(Answer::Decided(verdict))?;
                self.draft.discard();
                send_json(connection, &json!({}))
            }
            ("POST", ["goodbye"]) => {
                self.tabs.tab_said_goodbye();
                send_json(connection, &json!({}))
            }
            ("POST", ["close"]) => {
                self.answer(Answer::Closed)?;
                send_json(connection, &json!({}))
            }
            _ => Err(Refusal::new(404, "There is no such page.")),
        }
    }

    fn answer(&self, answer: Answer) -> Served {
        self.tabs
            .set_answer(answer)
            .then_some(())
            .ok_or_else(|| Refusal::new(409, "This review has ended already."))
    }

    /// A tab keeps this connection open, which is how we know that it is there.
    fn hold_tab(&self, connection: &mut Connection) -> Served {
        let _tab = self.tabs.tab_connected();
        let mut events = connection.begin("text/event-stream")?;
        let mut told = None;
        while !self.tabs.is_over() {
            let news = Some(self.tabs.news());
            if news != told {
                write!(events, "data: {}\n\n", json!(news))?;
                events.flush()?;
                told = news;
            }
            if connection.is_closed() {
                return Ok(());
            }
        }
        if self.tabs.is_answered() || self.review.read_only {
            write!(events, "event: ended\ndata:\n\n")?;
        }
        Ok(events.flush()?)
    }

    /// A line of JSON for each line of code, so that the top of a long file need not wait for the rest.
    fn send_colour(&self, connection: &mut Connection, file: usize, side: Side) -> Served {
        let diff = &self.review.files[file];
        let path = diff
            .old_path
            .as_ref()
            .filter(|_| side == Side::Old)
            .unwrap_or(&diff.path);
        let lines = self.sources.lines(file, side);
        let mut out = connection.begin(TEXT)?;
        let colours = colour::lines(path, lines.iter().map(|&(_, text)| text));
        for ((number, _), runs) in lines
            .iter()
            .zip(colours)
            .take_while(|_| !self.tabs.is_over())
        {
            writeln!(out, "{}", json!([number, runs]))?;
        }
        Ok(out.flush()?)
    }

    fn file(&self, index: &str) -> Result<usize, Refusal> {
        let index = index
            .parse()
            .ok()
            .filter(|&index| index < self.review.files.len());
        index.ok_or_else(|| Refusal::new(404, "There is no such file in this change."))
    }
}

fn save(place: &Saved, value: &Value) -> Served {
    place
        .write(value)
        .map_err(|error| Refusal(500, error.to_string()))
}

fn read_json<T: DeserializeOwned>(
    connection: &mut Connection,
    request: &Request,
) -> Result<T, Refusal> {
    serde_json::from_slice(&connection.body(request)?)
        .map_err(|error| Refusal(400, format!("Bad request: {error}.")))
}

fn send_json(connection: &mut Connection, value: &impl Serialize) -> Served {
    let body = serde_json::to_vec(value).map_err(|error| Refusal(500, error.to_string()))?;
    Ok(connection.send(200, "application/json", &body)?)
}
