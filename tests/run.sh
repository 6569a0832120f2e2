#!/usr/bin/env bash
# run.sh TEST...: runs test programs and scripts side by side, from the top of the tree.
# A test passes by exiting with 0, and finds the program in $CQL. The output of those that fail is
# shown whole; then come the summary lines of all.
set -u
logs=${BUILD:-build}/test-logs
rm -rf "$logs"
mkdir -p "$logs"

name_of() {
    local name=${1##*tests/}
    echo "${name//\//.}"
}

run_one() {
    local log command=("$1")
    log=$logs/$(name_of "$1")
    [[ $1 == *.sh ]] && command=(bash "$1")
    [[ $1 == *.py ]] && command=(env PYTHONPATH=tests/support python3 -B "$1")
    env -u MAKEFLAGS -u MAKELEVEL timeout 300 "${command[@]}" >"$log" 2>&1 </dev/null ||
        echo "$?" >"$log.failed"
}

export logs
export -f name_of run_one
printf '%s\n' "$@" | xargs -r -P "$(nproc)" -n 1 bash -c 'run_one "$1"' _

failed=()
for test; do
    log=$logs/$(name_of "$test")
    if [[ -e $log.failed ]]; then
        failed+=("$test")
        echo "---- $test: exit status $(<"$log.failed")"
        grep -av -e '^\[ RUN ' -e '^\[  *OK \]' "$log"
    fi
done
for test; do
    log=$logs/$(name_of "$test")
    { grep -aE '^\[  (PASSED|FAILED|SKIPPED) +\] [0-9]|[0-9] passed' "$log" || tail -n 1 "$log"; } |
        sed "s|\$|  (${test##*tests/})|"
done
skipped=$(cat "$logs"/* | sed -n 's/.* failed, \([0-9]*\) skipped.*/\1/p' | awk '{n += $1} END {print n + 0}')
echo "programs: $(($# - ${#failed[@]})) passed, ${#failed[@]} failed; tests skipped: $skipped"
((${#failed[@]} == 0)) || echo "failed: ${failed[*]}"
(($# > 0 && ${#failed[@]} == 0))
