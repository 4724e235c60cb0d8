# Cargo starts this in place of each test program. It notes how to start that program again, as a shell script.
case " $* " in *" --list "*) exec "$@" ;; esac
unit=${0%/*}/units/$$
kind=tests
status=0

case $1 in */rust_out)
    # Rustdoc is about to delete the program. Only it knows whether a failure is expected, so it is told the truth.
    kind=doc
    cp "$1" "$unit.doc" || exit
    shift
    set -- "$unit.doc" "$@"
    # With this, merged doc tests each get a process, as they do without a runner.
    export RUSTDOC_DOCTEST_BIN_PATH="$1"
    "$@"
    status=$?
esac

quoted() {
    case $1 in
        *\'*) printf " '%s'" "$(printf %s "$1" | sed "s/'/'\\\\''/g")" ;;
        *) printf " '%s'" "$1" ;;
    esac
}
{
    export -p
    printf 'cd'; quoted "$PWD"
    printf '\nset --'; for word; do quoted "$word"; done
    echo
} >"$unit"
echo "$$ $kind $status" >>"${0%/*}/index"
exit $status
