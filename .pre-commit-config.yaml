default_install_hook_types: [pre-commit, post-commit, post-merge, post-rewrite]
default_stages: [pre-commit]
# A change that fails a free check is not worth a paid review.
fail_fast: true

repos:
  - repo: local
    hooks:
      - id: rustfmt
        name: rustfmt
        entry: cargo fmt
        language: system
        types: [rust]
        pass_filenames: false
      - id: clippy
        name: clippy
        entry: cargo clippy --quiet --all-targets -- -D warnings
        language: system
        types: [rust]
        pass_filenames: false
      - id: pi-review
        name: pi-review
        entry: cargo run --quiet --
        language: system
        always_run: true
        pass_filenames: false
        verbose: true
      - id: pi-review-notes
        name: pi-review-notes
        entry: cargo run --quiet -- notes
        language: system
        stages: [post-commit, post-merge, post-rewrite]
        always_run: true
        pass_filenames: false
