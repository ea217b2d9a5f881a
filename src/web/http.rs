//! A small HTTP server side, with one request for each connection. It is our own because the page
//! needs the socket itself, to see a tab close and to stop at once.

use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::time::{Duration, Instant};

use crate::base::error::Error;

const HEAD_LIMIT: usize = 64 * 1024;
const BODY_LIMIT: usize = 8_000_000;
const TIMEOUT: Duration = Duration::from_secs(20);
/// How long a silent connection can delay the end of a review.
const POLL: Duration = Duration::from_millis(25);

const SAFETY_HEADERS: &str = "\
    Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; \
    connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'\r\n\
    Cross-Origin-Opener-Policy: same-origin\r\n\
    Cross-Origin-Resource-Policy: same-origin\r\n\
    Referrer-Policy: same-origin\r\n\
    X-Content-Type-Options: nosniff\r\n\
    Cache-Control: no-store\r\n\
    Connection: close\r\n";

#[derive(Debug, Default)]
pub(crate) struct HttpRequest {
    pub method: String,
    pub path: String,
    pub host: Option<String>,
    pub origin: Option<String>,
    body_length: usize,
}

/// Why a request gets no answer, in words for the person at the page.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Refusal {
    pub status: u16,
    pub reason: String,
}

impl Refusal {
    pub(crate) fn new(status: u16, reason: impl Into<String>) -> Self {
        let reason = reason.into();
        Self { status, reason }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::new(500, error.to_string())
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self::new(400, format!("The connection failed: {error}"))
    }
}

pub(crate) struct Connection<'a> {
    pub stream: TcpStream,
    unread: Vec<u8>,
    must_stop: &'a dyn Fn() -> bool,
}

impl<'a> Connection<'a> {
    pub(crate) fn new(stream: TcpStream, must_stop: &'a dyn Fn() -> bool) -> io::Result<Self> {
        stream.set_read_timeout(Some(POLL))?;
        stream.set_write_timeout(Some(TIMEOUT))?;
        stream.set_nodelay(true)?;
        Ok(Self {
            stream,
            unread: Vec::new(),
            must_stop,
        })
    }

    /// `None` when nothing was asked, as with a connection that a browser opened just in case.
    pub(crate) fn request(&mut self) -> Result<Option<HttpRequest>, Refusal> {
        let started = Instant::now();
        while self.unread.len() <= HEAD_LIMIT {
            if self.read_more(started).is_err() {
                return Ok(None);
            }
            if let Some((length, request)) = parse(&self.unread)? {
                self.unread.drain(..length);
                return Ok(Some(request));
            }
        }
        Err(Refusal::new(431, "The request's headers are too large."))
    }

    pub(crate) fn body(&mut self, request: &HttpRequest) -> Result<Vec<u8>, Refusal> {
        if request.body_length > BODY_LIMIT {
            return Err(Refusal::new(
                413,
                "The comments are larger than the limit of 8 MB. Shorten them.",
            ));
        }
        let started = Instant::now();
        while self.unread.len() < request.body_length {
            self.read_more(started)?;
        }
        Ok(self.unread.drain(..request.body_length).collect())
    }

    /// Waits a moment to see whether the other end hangs up.
    pub(crate) fn is_closed(&mut self) -> bool {
        match self.stream.read(&mut [0; 64]) {
            Ok(count) => count == 0,
            Err(error) => !is_timeout(&error),
        }
    }

    /// Reads and drops the rest of the request. Closing with part of it unread would reset the
    /// connection, and the browser would lose the response.
    pub(crate) fn drain(&mut self) {
        let _ = self.stream.shutdown(Shutdown::Write);
        let started = Instant::now();
        while self.read_more(started).is_ok() {
            self.unread.clear();
        }
    }

    pub(crate) fn send(&mut self, status: u16, media_type: &str, body: &[u8]) -> io::Result<()> {
        let length = body.len();
        let headers = format!("Content-Type: {media_type}\r\nContent-Length: {length}");
        let mut writer = self.head(status, &headers)?;
        writer.write_all(body)?;
        writer.flush()
    }

    pub(crate) fn redirect(&mut self, path: &str) -> io::Result<()> {
        self.head(303, &format!("Location: {path}\r\nContent-Length: 0"))?
            .flush()
    }

    /// Begins a response that lasts until the connection closes.
    pub(crate) fn begin(&mut self, media_type: &str) -> io::Result<BufWriter<TcpStream>> {
        self.head(200, &format!("Content-Type: {media_type}"))
    }

    fn head(&mut self, status: u16, headers: &str) -> io::Result<BufWriter<TcpStream>> {
        let mut writer = BufWriter::new(self.stream.try_clone()?);
        write!(
            writer,
            "HTTP/1.1 {status} \r\n{headers}\r\n{SAFETY_HEADERS}\r\n"
        )?;
        Ok(writer)
    }

    fn read_more(&mut self, started: Instant) -> io::Result<()> {
        let mut chunk = [0; 16 * 1024];
        while started.elapsed() < TIMEOUT && !(self.must_stop)() {
            match self.stream.read(&mut chunk) {
                Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
                Ok(count) => return self.unread.write_all(&chunk[..count]),
                Err(error) if is_timeout(&error) => {}
                Err(error) => return Err(error),
            }
        }
        Err(ErrorKind::TimedOut.into())
    }
}

fn is_timeout(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted
    )
}

/// The head's length and meaning, once all of it is there.
fn parse(bytes: &[u8]) -> Result<Option<(usize, HttpRequest)>, Refusal> {
    let mut headers = [httparse::EMPTY_HEADER; 64];
    let mut head = httparse::Request::new(&mut headers);
    let httparse::Status::Complete(length) = head.parse(bytes).map_err(|_| malformed())? else {
        return Ok(None);
    };
    let target = head.path.unwrap_or_default();
    let (path, _query) = target.split_once('?').unwrap_or((target, ""));
    let body_length = match header(&head, "content-length") {
        Some(length) => length.parse().map_err(|_| malformed())?,
        None => 0,
    };
    let request = HttpRequest {
        method: head.method.unwrap_or_default().to_owned(),
        path: path.to_owned(),
        host: header(&head, "host"),
        origin: header(&head, "origin"),
        body_length,
    };
    Ok(Some((length, request)))
}

fn header(head: &httparse::Request, name: &str) -> Option<String> {
    let mut headers = head.headers.iter();
    let found = headers.find(|header| header.name.eq_ignore_ascii_case(name))?;
    Some(String::from_utf8_lossy(found.value).into_owned())
}

fn malformed() -> Refusal {
    Refusal::new(400, "This is not an HTTP request.")
}
