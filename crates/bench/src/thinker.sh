#!/bin/sh
# The agent for real projects. It thinks, edits if it is an author, and runs the tests between two marks of the time.
here=$(dirname "$0")
if [ "$GATECREW_ROLE" = architect ]; then exec cat "$here/plan.json"; fi
task=$(sed -n 's/^{[^{]*"task":"\([^"]*\)".*/\1/p' "$GATECREW_BRIEF")
sleep "$(cat "$here/thinking")"
if [ "$GATECREW_ROLE" = reviewer ]; then
  part=reviewer
elif [ -n "$task" ]; then
  part=$task
  echo "$task" >"$task.txt"
else
  part=author
  sh "$here/edit"
fi
touch "$here/began-$part"
sh "$here/test" >"$here/log-$part" 2>&1 </dev/null || exit
touch "$here/ended-$part"
# Tasks stay until the disk has been measured.
while [ -n "$task" ] && [ ! -e "$here/measured" ]; do sleep 1; done
if [ "$part" = reviewer ]; then
  claims=$(grep -o '"id":"c[0-9]*","text"' "$GATECREW_BRIEF" | sed 's/\(.*\),"text"/{\1, "result": "met"}/' | paste -sd, -)
  echo "{\"verdict\": \"approve\", \"claims\": [$claims]}"
else
  echo Done.
fi
