#!/bin/sh
# Plays both roles of the demo from a script. No model is involved.
cat >/dev/null
round=$(sed 's/.*"round":\([0-9]*\).*/\1/' "$GATECREW_BRIEF")
sleep 1

# Writes leap.sh with the given rule for a leap year.
leap() {
  printf '#!/bin/sh\n# Says whether a year is a leap year.\nyear=%s\nif [ %s -eq 1 ]; then echo yes; else echo no; fi\n' \
    "\$1" "\$(($1))" >leap.sh
}

report() {
  printf '(scripted)\n\n%s\n%s\n%s\n' '```json' "$1" '```'
}

case $GATECREW_ROLE-$round in
  coder-1)
    leap 'year % 4 == 1'
    printf 'expect yes leap.sh 2024\nexpect no leap.sh 2023\n' >tests/leap.sh
    report '{"summary": "Added leap.sh. All tests pass.", "commit": "Add leap.sh to tell leap years"}'
    ;;
  coder-2)
    leap 'year % 4 == 0'
    report '{"summary": "The remainder was compared with 1. It is now compared with 0."}'
    ;;
  coder-*)
    leap 'year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)'
    printf 'expect no leap.sh 1900\nexpect yes leap.sh 2000\n' >>tests/leap.sh
    report '{"summary": "A century is now a leap year only every 400 years. Added tests for 1900 and 2000."}'
    ;;
  reviewer-1)
    report '{"verdict": "revise", "summary": "Right for most years, wrong for centuries.",
 "findings": [{"severity": "S4", "confidence": "high", "kind": "bug", "file": "leap.sh", "line": 4,
   "title": "1900 is called a leap year", "detail": "A century is a leap year only if 400 divides it."}]}'
    ;;
  reviewer-*)
    report '{"verdict": "approve", "summary": "Right for ordinary years and for centuries.",
 "claims": [{"id": "c1", "result": "met", "evidence": "leap.sh says no for 1900 and yes for 2000, and both are tested."}],
 "omitted": "Arguments that are not numbers."}'
    ;;
esac
