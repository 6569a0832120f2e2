#!/usr/bin/env bash
# make install gives a program, and libraries that examples/embed.c builds against.
set -euo pipefail
BUILD=${BUILD:-build}
prefix=$(mktemp -d)
trap 'rm -rf "$prefix"' EXIT
read -ra compile <<<"${CC:-cc} ${CFLAGS:-}"

# With a DESTDIR, the system's loader cache is left alone.
install_make() {
    make -s "$1" BUILD="$BUILD" PREFIX="$prefix" DESTDIR=/
}

expect() {
    [[ $2 == "$3" ]] || { printf '%s: expected\n%s\nbut got\n%s\n' "$1" "$3" "$2"; exit 1; }
}

install_make install
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
expect program "$("$prefix/bin/cql" 'select 6 * 7 as n')" $'n\n42'

means=$'before 10 s: attic 21.75\nbefore 10 s: cellar 10.50\nbefore 20 s: attic 23.00'
read -ra shared <<<"$(pkg-config --cflags --libs cql)"
read -ra static <<<"$(pkg-config --static --cflags --libs cql | sed 's/-lcql/-l:libcql.a/')"
"${compile[@]}" examples/embed.c "${shared[@]}" -o "$prefix/embed"
expect shared "$(LD_LIBRARY_PATH=$prefix/lib "$prefix/embed")" "$means"
"${compile[@]}" examples/embed.c "${static[@]}" -o "$prefix/embed"
expect static "$("$prefix/embed")" "$means"
rm "$prefix/embed"

declared=$(grep -v '^ \*\|^typedef' engine/cql.h | grep -oP '\bcql_\w+(?=\()' | sort)
expect 'shared exports' "$(nm -D --defined-only -j "$prefix/lib/libcql.so" | sort)" "$declared"
expect 'static exports' "$(nm -g --defined-only -j "$prefix/lib/libcql.a" | sort)" "$declared"

make -s "$BUILD/option_pages" BUILD="$BUILD"
for page in docs/command-line.md docs/functions.md packaging/cql.1 packaging/cql.bash; do
    expect "$page, after make pages" "$(<$page)" "$("$BUILD/option_pages" "${page##*.}" <$page)"
done
completed=$(
    # shellcheck source=/dev/null
    . packaging/cql.bash
    COMP_WORDS=("$prefix/bin/cql" --late) COMP_CWORD=1 _cql "$prefix/bin/cql" --late cql
    echo "${COMPREPLY[*]}"
)
expect completion "$completed" --lateness

install_make uninstall
expect uninstall "$(find "$prefix" ! -type d)" ''
echo 'install: 1 passed'
