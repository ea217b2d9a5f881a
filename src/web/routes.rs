//! Answers the browser's requests: who may ask, and what each path gives or does.

use std::io::Write;
use std::net::TcpStream;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::address::Address;
use super::colour::Highlighter;
use super::draft::{self, Draft};
use super::file_lines::FileLines;
use super::guard::{self, Keys};
use super::http::{Connection, HttpRequest, Refusal};
use super::submission::{Submission, SubmittedComment};
use super::tabs::Tabs;
use super::view::{FindingView, PageView};
use super::{Answer, Mode, PageContent, Response, assets, preferences, socket_owner, takeover};
use crate::base::error::Result;
use crate::base::ids::FindingId;
use crate::config::Switch;
use crate::diff::DiffSide;
use crate::masked::Masked;
use crate::review::person::places::PlacedThread;

type Served = Result<(), Refusal>;

const TEXT: &str = "text/plain; charset=utf-8";
const WRONG_ADDRESS: &str = "This address is not that of the open review. \
    `pi-review gate status` prints the current one.";

pub(crate) struct Routes<'a> {
    page: &'a PageContent<'a>,
    tabs: &'a Tabs,
    address: &'a Address,
    keys: Keys,
    lines: FileLines<'a>,
    /// The page's findings as they are now, so that a reload shows the responses to them.
    findings: Mutex<Vec<PlacedThread>>,
}

impl<'a> Routes<'a> {
    pub(crate) fn new(
        page: &'a PageContent<'a>,
        tabs: &'a Tabs,
        address: &'a Address,
    ) -> Result<Self> {
        draft::delete_expired()?;
        Ok(Self {
            page,
            tabs,
            keys: Keys::new(&address.tab_secret),
            address,
            lines: FileLines::new(page),
            findings: Mutex::new(page.threads.clone()),
        })
    }

    pub(crate) fn serve(&self, stream: TcpStream) {
        let must_stop = || self.tabs.is_over();
        let Ok(mut connection) = Connection::new(stream, &must_stop) else {
            return;
        };
        if let Err(refusal) = self.admit(&mut connection) {
            // If the browser has gone, there is nobody left to tell.
            let _ = connection.send(refusal.status, TEXT, refusal.reason.as_bytes());
            connection.drain();
        }
    }

    /// Checks who is asking, and serves what needs no key.
    fn admit(&self, connection: &mut Connection) -> Served {
        let Some(request) = connection.request()? else {
            return Ok(());
        };
        guard::check_site(&request)?;
        let parts = request.path.split('/');
        let path: Vec<&str> = parts.filter(|part| !part.is_empty()).collect();
        match (request.method.as_str(), &path[..]) {
            ("GET", ["hello", challenge]) => send_json(connection, &self.keys.greeting(challenge)),
            // A service worker governs only the paths below its own.
            ("GET", ["keep-tab.js"]) => {
                Ok(connection.send(200, assets::JAVASCRIPT, assets::KEEP_TAB.as_bytes())?)
            }
            ("GET", [token]) if guard::is_secret(token, &self.address.token) => {
                self.redirect_to_page(connection)
            }
            ("GET", [ticket]) if self.tabs.ticket.matches(ticket) => {
                require_this_user(connection)?;
                if !self.tabs.ticket.spend() {
                    return Err(Refusal::new(403, WRONG_ADDRESS));
                }
                self.redirect_to_page(connection)
            }
            (_, [key, rest @ ..]) if guard::is_secret(key, &self.keys.key) => {
                self.serve_with_key(connection, &request, rest)
            }
            _ => Err(Refusal::new(403, WRONG_ADDRESS)),
        }
    }

    fn redirect_to_page(&self, connection: &mut Connection) -> Served {
        Ok(connection.redirect(&format!("/{}/", self.keys.key))?)
    }

    fn serve_with_key(
        &self,
        connection: &mut Connection,
        request: &HttpRequest,
        path: &[&str],
    ) -> Served {
        if request.method != "GET" {
            require_this_user(connection)?;
            return self.accept(connection, request, path);
        }
        // The page's own files are the same for everybody, and checking the user takes time.
        if let Some((media_type, text)) = assets::find(&path.join("/")) {
            if path.is_empty() {
                self.tabs.page_requested();
            }
            return Ok(connection.send(200, media_type, text.as_bytes())?);
        }
        require_this_user(connection)?;
        self.get(connection, path)
    }

    /// Serves the requests that only read.
    fn get(&self, connection: &mut Connection, path: &[&str]) -> Served {
        match path {
            ["review"] => {
                let findings = self.findings().clone();
                let view = PageView::new(self.page, &findings, self.address, preferences::read()?);
                send_json(connection, &view)
            }
            ["events"] => self.hold_tab(connection),
            ["draft"] if matches!(self.page.mode, Mode::Read) => {
                send_json(connection, &Draft::empty(self.page))
            }
            ["draft"] => send_json(connection, &takeover::load_draft(self.page, &self.lines)?),
            ["files", file, "text"] => {
                send_json(connection, &self.lines.all_after(self.file_index(file)?))
            }
            ["files", file, "colour", "old"] => self.send_colour(connection, file, DiffSide::Old),
            ["files", file, "colour", "new"] => self.send_colour(connection, file, DiffSide::New),
            _ => Err(no_such_page()),
        }
    }

    /// Serves the requests that change something.
    fn accept(&self, connection: &mut Connection, request: &HttpRequest, path: &[&str]) -> Served {
        let body = connection.body(request)?;
        let mode = self.page.mode;
        let keeps_draft = !matches!(mode, Mode::Read);
        match (request.method.as_str(), path) {
            ("PUT", ["preferences"]) => preferences::write(&parse(&body)?)?,
            ("PUT", ["draft", tab]) if keeps_draft => self.save_draft(&parse(&body)?, tab)?,
            // A tab brings what was written for the last review after that one's process ended.
            ("PUT", ["earlier-draft"]) => parse::<Draft>(&body)?.save()?,
            ("POST", ["decision"]) if mode.awaits_decision() => self.decide(parse(&body)?)?,
            ("POST", ["preview"]) => {
                let preview = parse::<SubmittedComment>(&body)?.preview(self.page)?;
                return send_json(connection, &preview);
            }
            ("POST", ["findings", id]) => return self.respond(connection, id, parse(&body)?),
            ("POST", ["findings", id, "reply"]) if matches!(mode, Mode::Respond(_)) => {
                let text = Masked::prose(&parse::<String>(&body)?);
                self.answer(Answer::Replied(FindingId::new(*id), text))?;
            }
            ("POST", ["goodbye"]) => self.tabs.tab_said_goodbye(),
            ("POST", ["close"]) => self.answer(Answer::Closed)?,
            _ => return Err(no_such_page()),
        }
        send_json(connection, &json!({}))
    }

    fn save_draft(&self, draft: &Draft, tab: &str) -> Served {
        // A save that arrives after the decision would bring back a draft that has been sent.
        if !self.tabs.is_answered() {
            draft.save()?;
            self.tabs.draft_saved(tab);
        }
        Ok(())
    }

    fn decide(&self, submission: Submission) -> Served {
        let decision = submission.check(self.page, &self.lines)?;
        self.answer(Answer::Decided(decision))?;
        draft::discard(self.page);
        Ok(())
    }

    fn respond(&self, connection: &mut Connection, id: &str, response: Response) -> Served {
        let Mode::Respond(apply) = self.page.mode else {
            return Err(no_such_page());
        };
        let mut findings = self.findings();
        let mut all = findings.iter_mut();
        let Some(placed) = all.find(|it| it.thread.finding.id.as_str() == id) else {
            return Err(Refusal::new(404, "There is no such finding on this page."));
        };
        placed.thread.statements = apply(&placed.thread.finding.id, response)?.statements;
        send_json(connection, &FindingView::new(placed))
    }

    fn findings(&self) -> MutexGuard<'_, Vec<PlacedThread>> {
        self.findings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn answer(&self, answer: Answer) -> Served {
        if !self.tabs.set_answer(answer) {
            return Err(Refusal::new(409, "This review has ended already."));
        }
        Ok(())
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
        if self.tabs.is_answered() || !self.page.mode.awaits_decision() {
            write!(events, "event: ended\ndata:\n\n")?;
        } else if self.is_gate_switched_off() {
            write!(events, "event: released\ndata:\n\n")?;
        }
        Ok(events.flush()?)
    }

    fn is_gate_switched_off(&self) -> bool {
        let is_off = |per| Switch::read().is_ok_and(|switch| !switch.is_on_for(per));
        self.page.gate.is_some_and(is_off)
    }

    /// Sends a line of JSON for each line of code, so that the top of a long file need not wait
    /// for the rest.
    fn send_colour(&self, connection: &mut Connection, file: &str, side: DiffSide) -> Served {
        let index = self.file_index(file)?;
        let diff = &self.page.files[index].diff;
        let path = match (side, &diff.old_path) {
            (DiffSide::Old, Some(old_path)) => old_path,
            _ => &diff.path,
        };
        let lines = self.lines.numbered(index, side);
        let first_line = lines.first().map_or("", |(_, text)| text);
        let mut out = connection.begin(TEXT)?;
        if let Some(mut highlighter) = Highlighter::for_file(path, first_line) {
            for (number, text) in lines {
                match highlighter.next_line(text) {
                    Some(runs) if !self.tabs.is_over() => {
                        writeln!(out, "{}", json!([number, runs]))?;
                    }
                    _ => break,
                }
            }
        }
        Ok(out.flush()?)
    }

    fn file_index(&self, file: &str) -> Result<usize, Refusal> {
        match file.parse() {
            Ok(index) if index < self.page.files.len() => Ok(index),
            _ => Err(Refusal::new(404, "There is no such file in this change.")),
        }
    }
}

fn require_this_user(connection: &Connection) -> Served {
    if !socket_owner::is_this_user(&connection.stream) {
        let reason = "This review belongs to another user of this machine.";
        return Err(Refusal::new(403, reason));
    }
    Ok(())
}

fn no_such_page() -> Refusal {
    Refusal::new(404, "There is no such page.")
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Refusal> {
    serde_json::from_slice(body)
        .map_err(|error| Refusal::new(400, format!("Bad request: {error}.")))
}

fn send_json(connection: &mut Connection, value: &impl Serialize) -> Served {
    let body = serde_json::to_vec(value).map_err(|error| Refusal::new(500, error.to_string()))?;
    Ok(connection.send(200, "application/json", &body)?)
}
