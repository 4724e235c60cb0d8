#!/bin/sh
# Prints the number of days in a month of a common year.
case $1 in
  2) echo 28 ;;
  4 | 6 | 9 | 11) echo 30 ;;
  *) echo 31 ;;
esac
