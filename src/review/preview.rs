//! `--dry-run`: what a review would do, found without calling a model or storing anything.

use super::draft::Draft;
use super::memory::Memory;
use super::subject::Subject;
use super::{Review, cycle};
use crate::base::error::Result;
use crate::config::Reviewer;
use crate::pi::command::{self, Pi};
use crate::plan::Plan;
use crate::plan::view::View;
use crate::prompt;
use crate::store::records::Status;

pub struct Preview {
    pub title: String,
    pub round: u32,
    pub plan: Plan,
    /// The outcome of an earlier review, which would be repeated.
    pub remembered: Option<Status>,
    pub system_prompt: String,
    /// One for each part that would be sent.
    pub calls: Vec<Call>,
    pub notices: Vec<String>,
}

pub struct Call {
    pub command: Vec<String>,
    pub prompt: String,
}

impl Review<'_> {
    pub fn preview(&self) -> Result<Preview> {
        let settings = &self.rules.settings;
        let (subject, state) = (Subject::of(self), self.store.state()?);
        let mut cycle = cycle::continued(&state.cycles, subject.new_cycle(self));
        let memory = Memory {
            store: self.store,
            records: self.store.records_of(&self.change.tree)?.records,
        };
        let remembered = memory.settled(self, &subject, &cycle).map(|mut record| {
            cycle.judge(&mut record);
            record.status
        });

        let mut plan = Plan::new(self.change, settings, &cycle.disputed_files())?;
        plan.credentials = cycle.report_leaks(&plan.credentials);
        let mut notices: Vec<String> = self
            .rules
            .notices
            .iter()
            .chain(&plan.notices)
            .map(ToString::to_string)
            .collect();
        let program = command::locate(settings).unwrap_or_else(|error| {
            notices.push(format!("{}.", error.cause()));
            settings.pi_binary.clone().into()
        });
        let pi = Pi::new(
            program,
            settings,
            &self.store.dir,
            prompt::system(self.rules),
        );

        let mut calls = Vec::new();
        if remembered.is_none()
            && plan.credentials.is_empty()
            && settings.reviewer != Reviewer::Human
        {
            let window = state
                .windows
                .get(settings.model.as_deref().unwrap_or_default())
                .copied();
            let draft = Draft::new(
                self,
                &plan,
                &View::new(self.change, &settings.globs),
                &pi,
                &cycle,
                window,
            )?;
            for at in (0..draft.assignments.len()).filter(|&at| draft.standing(at).is_none()) {
                let message = draft.message(at)?;
                let command = pi.command(
                    message.session.map_or("NEW-SESSION", |session| &session.id),
                    &draft.sessions,
                );
                let words = std::iter::once(command.get_program()).chain(command.get_args());
                calls.push(Call {
                    command: words
                        .map(|word| word.to_string_lossy().into_owned())
                        .collect(),
                    prompt: message.text,
                });
            }
        }
        let system_prompt = pi.system_prompt().into();
        Ok(Preview {
            title: subject.blank.title.to_string(),
            round: cycle.round + 1,
            plan,
            remembered,
            system_prompt,
            calls,
            notices,
        })
    }
}
