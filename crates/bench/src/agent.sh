#!/bin/sh
# The agent of every case, for gatecrew, the shell loop and the peers. It starts no program unless it has to wait.
case ${GATECREW_ROLE:-} in
architect) cat "$HOME/plan.json" ;;
reviewer) echo '{"verdict": "approve"}' ;;
*)
  brief=
  [ -z "${GATECREW_BRIEF:-}" ] || read -r brief <"$GATECREW_BRIEF"
  case $brief in
  *'"task":"'*)
    # A task's id ends in the tenths of a second that it takes.
    task=${brief#*'"task":"'}
    task=${task%%'"'*}
    tenths=${task##*-}
    [ "$tenths" = 0 ] || sleep "$((tenths / 10)).$((tenths % 10))"
    echo "$task" >"$task.txt"
    ;;
  *)
    # One file is edited and one is added.
    echo "A step." >>notes.txt
    set -- notes*
    echo "Step $#." >"notes-$#.txt"
    ;;
  esac
  echo Done.
  ;;
esac
