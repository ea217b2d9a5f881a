#!/bin/sh
# With no arguments this is the plugin's hook. After `switch`, it is the slash command.

# Hooks may get a minimal PATH.
PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin:$HOME/.local/bin:/opt/homebrew/bin:/usr/local/bin

has_program() {
    command -v pi-review >/dev/null 2>&1 || return 1
    # The Python hook has the same name, and would exit with 2 on `gate`, which blocks the agent.
    if command -v pi-review-notes >/dev/null 2>&1; then
        [ ! -e "$(command -v pi-review)-notes" ]
    fi
}

if ! has_program; then
    missing='The pi-review plugin cannot find the pi-review program, so nothing is reviewed.'
    missing="$missing Put it on PATH."
    if [ $# -eq 0 ]; then
        echo "{\"systemMessage\": \"$missing\"}"
    else
        echo "$missing"
    fi
    exit 0
fi

if [ $# -eq 0 ]; then
    exec pi-review gate
fi
shift
if [ $# -eq 0 ]; then
    set -- status
fi
exec pi-review gate "$@" 2>&1
