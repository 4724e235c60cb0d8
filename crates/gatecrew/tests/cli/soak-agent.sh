#!/bin/sh
# The soak's agent. Each call leaves a file of its own, and logs how far it got.
cat >/dev/null
round=$(sed -n 's/^{[^{]*"round":\([0-9]*\).*/\1/p' "$GATECREW_BRIEF")
attempt=$(sed -n 's/^{[^{]*"attempt":\([0-9]*\).*/\1/p' "$GATECREW_BRIEF")
log() { echo "$1 $GATECREW_ROLE $round $attempt $2" >>"$SPY/log"; }
log start
sleep 600 >/dev/null 2>&1 &

if [ "$GATECREW_ROLE" = coder ]; then
  piece=$(mktemp piece-XXXXXXXX) && echo "$piece" >"$piece" && log wrote "$piece"
  if [ "$round" = 1 ]; then echo 'echo 0' >add.sh; else echo "echo \$((\$1 + \$2))" >add.sh; fi
  if grep -q 'Unmarked' "$GATECREW_BRIEF"; then touch marked; fi
  report='"summary": "Done."'
else
  touch scratch
  claims=$(grep -o '"id":"c[0-9]*","text"' "$GATECREW_BRIEF" |
    sed 's/\(.*\),"text"/{\1, "result": "met", "evidence": "Looked."}/' | paste -sd, -)
  verdict='"revise", "findings": [{"severity": "S4", "title": "Unmarked"}]'
  if [ -e marked ]; then verdict='"approve"'; fi
  report="\"verdict\": $verdict, \"claims\": [$claims]"
fi
sleep 0.02
echo "{$report}"
log end
