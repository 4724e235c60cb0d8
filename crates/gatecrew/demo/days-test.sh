# shellcheck shell=sh
expect 31 days.sh 1
expect 28 days.sh 2
