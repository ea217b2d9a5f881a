//! GitHub's API through `gh api`, which knows the host, the repository and the token.

use std::cell::{OnceCell, RefCell};
use std::io::{Seek, Write};
use std::process::{Command, Output};
use std::thread::sleep;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::base::error::{Context, Error, Result};
use crate::base::{interrupt, text};

const PAGE_SIZE: usize = 100;
const MINUTE: Duration = Duration::from_secs(60);
/// GitHub allows 80.
const WRITES_PER_MINUTE: usize = 60;
const MAX_ATTEMPTS: usize = 3;
/// A limit that lasts longer than this is a failure, since the job is paid for while it waits.
const MAX_WAIT: Duration = Duration::from_secs(120);

#[derive(Default)]
pub(super) struct Gh {
    writes: RefCell<Vec<Instant>>,
    /// A rate limit that we gave up waiting for. Nothing is sent after it.
    limit: OnceCell<Error>,
}

/// A list that belongs to a node in the GraphQL API.
pub(super) struct Connection<'a> {
    pub node_type: &'a str,
    pub name: &'a str,
    /// What is wanted of each item.
    pub fields: &'a str,
}

struct Response {
    status: u16,
    /// In lower case.
    headers: String,
    body: Value,
}

impl Gh {
    pub(super) fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        parse(self.request(&in_repository(path), None)?)
    }

    /// Every page of a list in the REST API.
    pub(super) fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        let (mut all, mut page) = (Vec::new(), 1);
        loop {
            let items: Vec<T> = self.get(&format!("{path}?per_page={PAGE_SIZE}&page={page}"))?;
            let is_last = items.len() < PAGE_SIZE;
            all.extend(items);
            if is_last {
                return Ok(all);
            }
            page += 1;
        }
    }

    /// Every page of a node's list in the GraphQL API.
    pub(super) fn nodes<T: DeserializeOwned>(&self, of: &str, list: &Connection) -> Result<Vec<T>> {
        let (node_type, name, fields) = (list.node_type, list.name, list.fields);
        let query = format!(
            "query($node: ID!, $after: String) {{ node(id: $node) {{ ... on {node_type} {{ \
             {name}(first: {PAGE_SIZE}, after: $after) {{ \
             pageInfo {{ hasNextPage endCursor }} nodes {{ {fields} }} }} }} }} }}"
        );
        let (mut all, mut after) = (Vec::new(), Value::Null);
        loop {
            let answer = self.graphql(&query, &json!({ "node": of, "after": after }))?;
            let page = &answer["data"]["node"][name];
            all.extend(parse::<Vec<T>>(page["nodes"].clone())?);
            if page["pageInfo"]["hasNextPage"] != true {
                return Ok(all);
            }
            after = page["pageInfo"]["endCursor"].clone();
        }
    }

    pub(super) fn post(&self, path: &str, body: &Value) -> Result<()> {
        self.pace_writes()?;
        self.request(&in_repository(path), Some(body)).map(drop)
    }

    pub(super) fn mutate(&self, name: &str, input: &Value) -> Result<()> {
        self.pace_writes()?;
        let kind = text::capitalized(name);
        let mutation = format!(
            "mutation($input: {kind}Input!) {{ {name}(input: $input) {{ clientMutationId }} }}"
        );
        let variables = json!({ "input": input });
        self.graphql(&mutation, &variables).map(drop)
    }

    fn pace_writes(&self) -> Result<()> {
        let mut writes = self.writes.borrow_mut();
        if let Some(earlier) = writes.iter().nth_back(WRITES_PER_MINUTE - 1) {
            wait(MINUTE.saturating_sub(earlier.elapsed()))?;
        }
        writes.push(Instant::now());
        Ok(())
    }

    fn graphql(&self, query: &str, variables: &Value) -> Result<Value> {
        let body = json!({ "query": query, "variables": variables });
        self.request("graphql", Some(&body))
    }

    /// Only a request that a rate limit refused is sent again. After any other failure it may have
    /// had its effect, and a comment would be posted twice.
    fn request(&self, endpoint: &str, body: Option<&Value>) -> Result<Value> {
        let mut attempts = 0;
        loop {
            if let Some(limit) = self.limit.get() {
                return Err(limit.clone());
            }
            let output = run_gh(endpoint, body)?;
            attempts += 1;
            let time = match Response::parse(&output.stdout) {
                Some(response) if output.status.success() => return Ok(response.body),
                response => response.and_then(|it| it.time_to_wait()),
            };
            match time {
                Some(time) if time <= MAX_WAIT && attempts < MAX_ATTEMPTS => wait(time)?,
                Some(_) => return Err(self.limit.get_or_init(|| failure(&output)).clone()),
                None => return Err(failure(&output)),
            }
        }
    }
}

fn in_repository(path: &str) -> String {
    format!("repos/{{owner}}/{{repo}}/{path}")
}

fn parse<T: DeserializeOwned>(answer: Value) -> Result<T> {
    serde_json::from_value(answer).context("GitHub's answer is not as expected")
}

/// gh fails for a status of 400 or more, and for an answer of GraphQL that has `errors`.
fn run_gh(endpoint: &str, body: Option<&Value>) -> Result<Output> {
    if interrupt::received().is_some() {
        return Err(Error::interrupted());
    }
    let program = which::which("gh").map_err(|_| {
        Error::new("gh is not installed").with_hint("Get it from https://cli.github.com.")
    })?;
    let mut command = Command::new(program);
    command.args(["api", "--include", endpoint]);
    // With either of these, gh would colour the JSON.
    command.env_remove("GH_FORCE_TTY");
    command.env_remove("CLICOLOR_FORCE");
    if let Some(body) = body {
        let attempt = "cannot write the request for gh";
        let mut file = tempfile::tempfile().context(attempt)?;
        file.write_all(body.to_string().as_bytes())
            .context(attempt)?;
        file.rewind().context(attempt)?;
        command.args(["--input", "-"]).stdin(file);
    }
    command.output().context("cannot run gh")
}

fn failure(output: &Output) -> Error {
    let said = text::one_line(&String::from_utf8_lossy(&output.stderr));
    if said.is_empty() {
        return Error::new(format!("gh gave no answer ({})", output.status));
    }
    Error::new(said)
}

fn wait(time: Duration) -> Result<()> {
    let end = Instant::now() + time;
    while interrupt::received().is_none() {
        if Instant::now() >= end {
            return Ok(());
        }
        sleep(Duration::from_millis(50));
    }
    Err(Error::interrupted())
}

impl Response {
    fn parse(printed: &[u8]) -> Option<Self> {
        let printed = String::from_utf8_lossy(printed);
        let (headers, body) = printed.split_once("\r\n\r\n")?;
        Some(Self {
            status: headers.split(' ').nth(1)?.parse().ok()?,
            headers: headers.to_lowercase(),
            body: serde_json::from_str(body).ok()?,
        })
    }

    fn number(&self, header: &str) -> Option<u64> {
        let mut headers = self.headers.lines().filter_map(|it| it.split_once(": "));
        headers.find(|(name, _)| *name == header)?.1.parse().ok()
    }

    /// How long GitHub wants us to wait, if it was a rate limit that refused the request.
    fn time_to_wait(&self) -> Option<Duration> {
        let (message, error) = (&self.body["message"], &self.body["errors"][0]);
        let mut messages = [message, &error["message"]].into_iter();
        let names_limit =
            messages.any(|it| it.as_str().is_some_and(|it| it.contains("rate limit")));
        if self.status != 429 && !names_limit {
            return None;
        }
        if let Some(seconds) = self.number("retry-after") {
            return Some(Duration::from_secs(seconds));
        }
        if self.number("x-ratelimit-remaining") == Some(0) {
            let now = Timestamp::now().as_second().unsigned_abs();
            let reset = self.number("x-ratelimit-reset")?;
            return Some(Duration::from_secs(reset.saturating_sub(now)));
        }
        Some(MINUTE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_rate_limit_is_waited_for() {
        let limit = r#"{"message": "You have exceeded a secondary rate limit."}"#;
        let of_graphql = r#"{"errors": [{"message": "API rate limit exceeded"}]}"#;
        let spent = "X-Ratelimit-Remaining: 0\r\nX-Ratelimit-Reset: 1";
        for (status, headers, body, seconds) in [
            (403, "Retry-After: 7", limit, Some(7)),
            (403, "X-Ratelimit-Remaining: 9", limit, Some(60)),
            (200, spent, of_graphql, Some(0)),
            (403, spent, r#"{"message": "Not accessible"}"#, None),
            (502, "Retry-After: 7", "{}", None),
        ] {
            let printed = format!("HTTP/2.0 {status} Words\n{headers}\r\n\r\n{body}");
            let time = Response::parse(printed.as_bytes()).unwrap().time_to_wait();
            assert_eq!(time, seconds.map(Duration::from_secs), "{printed}");
        }
    }
}
