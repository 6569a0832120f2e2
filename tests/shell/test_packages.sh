#!/usr/bin/env bash
# The demo, a staged install with spaces in its path, and the Debian package.
set -euo pipefail
BUILD=${BUILD:-build}
CQL=${CQL:-$PWD/$BUILD/cql}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
passed=0

expect() {
    [[ $2 == *"$3"* ]] || { printf '%s: expected\n%s\nin\n%s\n' "$1" "$3" "$2"; exit 1; }
    passed=$((passed + 1))
}

first_bar=2010-01-21T09:31:00,AAPL,208.08,208.14,207.97,208.08,14500,208.047
demo=$(PATH=$(dirname "$CQL"):$PATH packaging/demo.sh)
expect 'demo of a file' "$demo" $'Sum(shares)\n25700'
expect 'demo of a batch file' "$demo" $first_bar
expect 'demo of a pipe' "$demo" 2010-01-21T09:34:57,+,GE,16.436

staged=(BUILD="$BUILD" DESTDIR="$work/a stage" PREFIX='/my tools')
make -s install "${staged[@]}"
expect install "$(cat "$work/a stage/my tools/lib/pkgconfig/cql.pc")" 'prefix=/my tools'
make -s uninstall "${staged[@]}"
expect uninstall "[$(find "$work" ! -type d)]" '[]'

if command -v dpkg-shlibdeps >/dev/null; then
    make -s deb BUILD="$BUILD"
    deb=("$BUILD/cql_$("$CQL" --version | cut -d ' ' -f 2)"_*.deb)
    expect depends "$(dpkg-deb --field "${deb[0]}" Depends)" libsqlite3
    dpkg-deb --extract "${deb[0]}" "$work/root"
    cd "$work/root/usr/share/doc/cql"
    expect package "$(../../../bin/cql -f examples/bars.cql)" $first_bar
fi
echo "packages: $passed passed"
