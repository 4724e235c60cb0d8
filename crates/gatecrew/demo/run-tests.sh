#!/bin/sh
# Runs every file in tests/. Each line there is `expect OUTPUT SCRIPT ARGUMENT`.
failures=0
expect() {
  got=$(sh "$2" "$3")
  if [ "$got" != "$1" ]; then
    echo "FAILED: $2 $3 printed $got, not $1"
    failures=$((failures + 1))
  fi
}
for file in tests/*.sh; do
  # shellcheck source=/dev/null
  . "./$file"
done
[ "$failures" -eq 0 ]
