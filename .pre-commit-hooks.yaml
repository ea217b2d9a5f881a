- id: pi-review
  name: pi-review
  description: Has the pi agent review the staged change, and blocks the commit on a no-go.
  entry: pi-review
  language: rust
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  require_serial: true
  # Without this, an approval's comments would be hidden.
  verbose: true
  minimum_pre_commit_version: "3.2.0"

- id: pi-review-notes
  name: pi-review-notes
  description: Attaches the review to the new commit as a git note.
  entry: pi-review notes
  language: rust
  stages: [post-commit, post-merge, post-rewrite]
  always_run: true
  pass_filenames: false
  require_serial: true
  minimum_pre_commit_version: "3.2.0"

- id: pi-review-push
  name: pi-review-push
  description: Reviews what a push would publish unreviewed, and blocks it while a finding is open.
  entry: pi-review push
  language: rust
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  require_serial: true
  verbose: true
  minimum_pre_commit_version: "3.2.0"
