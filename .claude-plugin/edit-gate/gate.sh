#!/bin/sh
# Runs `pi-review gate`: as the hook, or after `switch` for the slash command.

# Hooks may get a minimal PATH.
PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin:$HOME/.local/bin:/opt/homebrew/bin:/usr/local/bin

# It has the same name, and would exit with 2 on `gate`, which blocks every edit.
is_python_hook() { command -v pi-review-notes >/dev/null 2>&1 && [ -e "$(command -v pi-review)-notes" ]; }

if ! command -v pi-review >/dev/null 2>&1 || is_python_hook; then
    missing='The pi-review plugin cannot find the pi-review program, so edits are not reviewed. Put it on PATH.'
    if [ $# -gt 0 ]; then echo "$missing"; else echo "{\"systemMessage\": \"$missing\"}"; fi
    exit 0
fi

[ $# -gt 0 ] || exec pi-review gate
shift
[ $# -gt 0 ] || set -- status
exec pi-review gate "$@" 2>&1
