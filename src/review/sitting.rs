//! One run of the engine: memory first, then the credential check, then the model or a person.

use std::time::Instant;

use super::memory::Memory;
use super::round::Held;
use super::subject::Subject;
use super::{Occasion, Outcome, Review, cycle, person, round, turn};
use crate::base::error::{Error, ErrorKind, Result};
use crate::config::{OnError, Reviewer};
use crate::diff::Unreviewed;
use crate::plan::Plan;
use crate::store::records::{Record, Status};
use crate::store::state::{Cycle, Scope, State};
use crate::verdict::{Author, Decision, Verdict};

impl Review<'_> {
    pub fn run(&self) -> Result<Outcome> {
        let subject = Subject::of(self);
        let mut notices: Vec<String> = self.rules.notices.iter().map(ToString::to_string).collect();
        // A clean merge still needs a record, for its note.
        if self.change.entries.is_empty() && !subject.blank.resolution {
            return Ok(Outcome {
                record: subject.blank,
                remembered: false,
                notices,
            });
        }
        self.store.prepare()?;
        let turn = turn::take(
            self.store,
            &subject.blank.scope,
            &subject.key,
            self.occasion,
            self.watcher,
        )?;
        let state = self.store.state()?;
        if state.unreadable {
            notices
                .push("state.json is torn or is the Python hook's. It was set aside, and a new cycle starts.".into());
        }
        let found = self.store.records_of(&self.change.tree)?;
        notices.extend(found.notices);

        let cycle = cycle::continued(&state.cycles, subject.new_cycle(self));
        let parts_before = cycle.parts.clone();
        let mut sitting = Sitting {
            review: self,
            subject,
            turn,
            memory: Memory {
                store: self.store,
                records: found.records,
            },
            state,
            cycle,
            notices,
            fresh: false,
        };
        let decided = sitting.decide();
        // A failed round leaves no trace, except for the parts that it did finish.
        if decided.is_ok() || sitting.cycle.parts != parts_before {
            sitting.save_cycle(decided.as_ref().ok().map(|record| record.status))?;
        }
        let Sitting { fresh, notices, .. } = sitting;
        Ok(Outcome {
            record: decided?,
            remembered: !fresh,
            notices,
        })
    }
}

/// A run that holds its scope's turn.
struct Sitting<'a> {
    review: &'a Review<'a>,
    subject: Subject,
    turn: turn::Turn<'a>,
    memory: Memory<'a>,
    state: State,
    cycle: Cycle,
    notices: Vec<String>,
    /// Something was decided in this run, and not only remembered.
    fresh: bool,
}

impl Sitting<'_> {
    fn decide(&mut self) -> Result<Record> {
        let Review {
            change,
            rules,
            occasion,
            ..
        } = *self.review;
        let reviewer = rules.settings.reviewer;
        if let Some(record) = self.memory.settled(self.review, &self.subject, &self.cycle) {
            return self.conclude(record);
        }
        let mut plan = Plan::new(change, &rules.settings, &self.cycle.disputed_files())?;
        self.notices
            .extend(plan.notices.drain(..).map(|notice| notice.to_string()));
        self.subject.blank.unreviewed = plan.not_read();

        let leaks = self.cycle.report_leaks(&plan.credentials);
        if !leaks.is_empty() {
            self.fresh = true;
            let summary = "No model was called, and nothing left this machine.".into();
            let verdict = Verdict {
                decision: Decision::NoGo,
                summary,
                suggestions: Vec::new(),
                findings: leaks,
            };
            let blocked = Record {
                verdict: Some(verdict),
                ..self.subject.blank.clone()
            };
            // An agent may have good cause to write a key to a file, and a person can tell.
            let ask = occasion == Occasion::Edit && reviewer != Reviewer::Ai;
            return if ask {
                self.ask_person(&plan, Some(blocked))
            } else {
                self.conclude(blocked)
            };
        }
        if plan.files.is_empty() {
            self.fresh = true;
            return self.conclude(self.subject.blank.clone());
        }
        match reviewer {
            Reviewer::Ai => self.ask_model(&plan),
            Reviewer::Human => self.ask_person(&plan, None),
            Reviewer::Both => {
                let first = match self.ask_model(&plan) {
                    Err(error) if error.kind == ErrorKind::PiMissing => {
                        self.unreviewed(&plan, error)
                    }
                    first => first?,
                };
                self.notices.extend(
                    first
                        .failure
                        .iter()
                        .map(|cause| format!("The AI did not review this: {cause}")),
                );
                self.ask_person(&plan, Some(first))
            }
        }
    }

    fn ask_model(&mut self, plan: &Plan) -> Result<Record> {
        if self.review.reply.is_none()
            && let Some(record) = self.memory.recall(&self.subject.key, &self.subject.blank)
        {
            return self.conclude(record);
        }
        self.fresh = true;
        let started = Instant::now();
        let settings = &self.review.rules.settings;
        let model = settings.model.clone().unwrap_or_default();
        let mut window = self.state.windows.get(&model).copied();
        let held = round::hold(self.review, plan, &mut self.cycle, &mut window, &|| {
            self.turn.is_cancelled()
        });
        self.state
            .windows
            .extend(window.map(|window| (model, window)));
        match held.and_then(|held| self.record_round(held, started)) {
            Ok(record) => self.conclude(record),
            Err(error)
                if error.kind == ErrorKind::Reviewer
                    && settings.on_error == OnError::Allow
                    && self.review.reply.is_none() =>
            {
                self.conclude(self.unreviewed(plan, error))
            }
            Err(error) => Err(error),
        }
    }

    /// A round in which a part failed is an error, unless another part blocks the change anyway.
    fn record_round(&mut self, mut held: Held, started: Instant) -> Result<Record> {
        let mut cycle = Cycle {
            round: self.cycle.round + 1,
            ..self.cycle.clone()
        };
        let resolved = cycle.report(Author::Model, &mut held.verdict.findings);
        let record = Record {
            verdict: Some(held.verdict),
            model: Some(held.model),
            round: cycle.round,
            parts: cycle.parts.len(),
            usage: held.usage,
            seconds: started.elapsed().as_secs_f64(),
            ..self.subject.blank.clone()
        };
        match held.failure {
            None => {
                self.cycle = cycle;
                Ok(Record {
                    key: Some(self.subject.key.clone()),
                    resolved,
                    ..record
                })
            }
            Some(error) if record.blocking().next().is_some() => {
                self.notices.push(format!(
                    "Another part of the change is not reviewed yet: {}",
                    error.cause()
                ));
                Ok(Record {
                    failure: Some(error.cause()),
                    ..record
                })
            }
            Some(error) => Err(error),
        }
    }

    fn unreviewed(&self, plan: &Plan, error: Error) -> Record {
        let mut record = Record {
            status: Status::NotReviewed,
            failure: Some(error.cause()),
            ..self.subject.blank.clone()
        };
        let files = plan.files.iter().map(|file| Unreviewed {
            file: file.path.clone(),
            reason: "pi failed".into(),
        });
        record.unreviewed.extend(files);
        record
    }

    fn ask_person(&mut self, plan: &Plan, first: Option<Record>) -> Result<Record> {
        self.fresh = true;
        let first = first.filter(|first| first.verdict.is_some());
        let verdict = first.as_ref().and_then(|first| first.verdict.as_ref());
        let Some(mut verdict) =
            person::ask(self.review, plan, verdict, &self.cycle, &self.notices)?
        else {
            return Ok(Record {
                status: Status::Closed,
                ..self.subject.blank.clone()
            });
        };
        self.cycle.round += u32::from(first.is_none());
        self.cycle.hear_person(&mut verdict.findings);
        self.conclude(Record {
            key: self.subject.final_key(self.review),
            verdict: Some(verdict),
            by_person: true,
            round: self.cycle.round,
            at_commit: self.subject.blank.at_commit,
            ..first.unwrap_or_else(|| self.subject.blank.clone())
        })
    }

    /// Judges a new or remembered verdict by today's dismissals and threshold, and stores it.
    fn conclude(&mut self, mut record: Record) -> Result<Record> {
        let Review {
            rules, occasion, ..
        } = *self.review;
        self.cycle.judge(&mut record);
        if record.status == Status::Approved
            && rules.settings.archive_sessions
            && record.archives.is_empty()
        {
            record.archives = self.archive()?;
        }
        if !(occasion == Occasion::Edit && record.by_person) {
            self.memory.keep(&mut record)?;
        }
        self.cycle.record.clone_from(&record.name);
        Ok(record)
    }

    /// The archives' paths, from the worktree's root where they are under it.
    fn archive(&self) -> Result<Vec<String>> {
        let store = self.review.store;
        let root = self
            .review
            .change
            .repo
            .map_or(&store.dir, |repo| &repo.root);
        let mut paths = Vec::new();
        for session in self.cycle.sessions() {
            let Some(path) = session.archive(&store.dir.join("archive"), root)? else {
                continue;
            };
            let inside = path
                .strip_prefix(root)
                .ok()
                .filter(|_| self.review.change.repo.is_some());
            paths.push(inside.map_or(path.display().to_string(), |inside| {
                format!("./{}", inside.display())
            }));
        }
        Ok(paths)
    }

    fn save_cycle(&mut self, status: Option<Status>) -> Result<()> {
        let Review {
            store, occasion, ..
        } = *self.review;
        let passed = status.is_some_and(Status::passes);
        self.cycle.rejections +=
            u32::from(occasion == Occasion::Edit && status == Some(Status::Rejected));
        // Only a commit can be amended, so any other change is done with once it passes.
        let done = passed && matches!(self.cycle.scope, Scope::Target(_));
        store.update(|state| {
            state.windows.append(&mut self.state.windows);
            cycle::put(&mut state.cycles, &self.cycle, occasion, passed);
            state
                .cycles
                .retain(|cycle| !done || cycle.scope != self.cycle.scope);
        })?;
        self.cycle
            .sessions()
            .filter(|_| done)
            .for_each(|session| session.delete(&store.dir));
        Ok(())
    }
}
