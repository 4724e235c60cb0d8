#!/bin/sh
# The scripted agent. It notes the call in the spy folder, then plays the script that the test gave its role.
spy=$(dirname "$0")
call=1
until mkdir "$spy/call-$call" 2>/dev/null; do call=$((call + 1)); done
cat >"$spy/call-$call/prompt"
env >"$spy/call-$call/env"
cp "$GATECREW_BRIEF" "$spy/call-$call/brief.part"
mv "$spy/call-$call/brief.part" "$spy/call-$call/brief"

# The id of the task, if there is one.
task=$(sed -n 's/^{[^{]*"task":"\([^"]*\)".*/\1/p' "$GATECREW_BRIEF")
# 1 on this role's first call for this task, whatever the round or attempt.
n=1
until mkdir "$spy/turn-$GATECREW_ROLE-$task-$n" 2>/dev/null; do n=$((n + 1)); done

report() { printf 'Notes from %s, call %s.\n\n%s\n{%s}\n%s\n' "$GATECREW_ROLE" "$n" '```json' "$1" '```'; }

# Answers every claim with the given result.
claims() {
  answers=$(grep -o '"id":"c[0-9]*","text"' "$GATECREW_BRIEF" |
    sed "s/\(.*\),\"text\"/{\1, \"result\": \"${1:-met}\", \"evidence\": \"Looked.\"}/" | paste -sd, -)
  printf '"claims": [%s]' "$answers"
}

approve() { report "\"verdict\": \"approve\", \"summary\": \"Fine.\", $(claims "$@")"; }

revise() {
  report "\"verdict\": \"revise\", $(claims),
    \"findings\": [{\"severity\": \"S4\", \"file\": \"${2:-double.sh}\", \"line\": 1, \"title\": \"$1\"}]"
}

# Does the job, with an optional mark to tell one version from another.
good() {
  if [ -n "$task" ]; then
    mkdir -p "$task" && echo "$task $*" >"$task/done.txt"
  else
    printf 'echo %s\n# %s\n' "\$((\$1 * 2))" "$*" >double.sh
    printf 'echo %s\n' "\$((\$1 + \$2))" >add.sh
  fi
}

# Turns the test check red.
broken() { printf 'echo 0\n# %s\n' "$*" >add.sh; }

# The coder's script also plays the specialists that have none.
script=$spy/role-$GATECREW_ROLE
case $GATECREW_ROLE in *-coder) [ -f "$script" ] || script=$spy/role-coder ;; esac

if [ -f "$script" ]; then
  # shellcheck source=/dev/null
  . "$script"
elif grep -q '"expects":\[[^]]*"verdict"' "$GATECREW_BRIEF"; then
  approve met
else
  if grep -q '"access":"write"' "$GATECREW_BRIEF"; then good ""; fi
  report '"summary": "Done."'
fi
