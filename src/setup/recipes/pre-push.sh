refs=$(cat)
printf '%s\n' "$refs" | pi-review push "$@" || exit
[ -z "$refs" ] || exec <<END
$refs
END
