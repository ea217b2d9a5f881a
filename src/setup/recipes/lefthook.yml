pre-commit:
  piped: true
  follow: true
  jobs:
    - name: pi-review
      run: "pi-review # {files}"
      files: echo lefthook.yml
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
