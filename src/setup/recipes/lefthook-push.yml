pre-push:
  follow: true
  jobs:
    - name: pi-review-push
      run: "pi-review push '{1}' # {files}"
      files: echo lefthook.yml
      use_stdin: true
