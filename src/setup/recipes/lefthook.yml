pre-commit:
  piped: true
  follow: true
  jobs:
    - run: pi-review
post-commit:
  jobs:
    - run: pi-review notes
post-merge:
  jobs:
    - run: pi-review notes
post-rewrite:
  jobs:
    - run: pi-review notes --rewritten
      use_stdin: true
