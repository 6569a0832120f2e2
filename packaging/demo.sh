#!/usr/bin/env bash
# The main job in three commands: over a file, from a batch file, and on a live pipe.
set -eu
lines=12
format=csv
[[ -t 1 ]] && format=table

show() {
    printf '\n$ %s\n' "$1"
}

# Keeps the head and the tail of a long result.
shorten() {
    awk -v n=$((lines / 2)) '
        { if (NR <= n) print; else kept[NR] = $0; delete kept[NR - n] }
        END { if (NR > 2 * n) print "..."
              for (i = NR - n + 1; i <= NR; i++) if (i in kept) print kept[i] }'
}

set -o pipefail
query='select Sum(shares) from trades where trades.ticker = "FNM"'
show "cql '$query' examples/trades.csv"
cql "$query" examples/trades.csv

show 'cql -f examples/bars.cql'
cql --format $format -f examples/bars.cql | shorten

# tail -f never ends, so it is stopped here, as Ctrl-C would stop it.
follow() {
    timeout --foreground 2 tail -n +1 -f examples/trades.csv || (($? == 124))
}
query='select ticker, avg(price) from trades [range 1 minute] group by ticker'
show "tail -n +1 -f examples/trades.csv | cql '$query'"
if [[ -t 1 ]]; then
    follow | cql "$query"
else
    follow | cql "$query" | shorten
fi
printf '\nThe program is %s. Run it with no query for the shell, or with --help.\n' \
    "$(realpath --relative-base=. "$(command -v cql)")"
