- repo: local
  hooks:
    - id: pi-review
      name: pi-review
      entry: pi-review
      language: system
      stages: [pre-commit]
      always_run: true
      pass_filenames: false
      verbose: true
    - id: pi-review-notes
      name: pi-review-notes
      entry: pi-review notes
      language: system
      stages: [post-commit, post-merge, post-rewrite]
      always_run: true
      pass_filenames: false
