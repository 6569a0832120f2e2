#!/bin/sh
# dependencies.sh [--list] GROUP...: makes sure that what the groups in NEEDS need is there.
# On Debian and Ubuntu it installs what is missing; elsewhere, or after --list, it lists it.
set -eu

# Each line: group, Debian package, and a command or <header> that shows it to be installed.
NEEDS='
build gcc                    cc
build g++                    c++
build binutils               objcopy
build libc6-dev              <stdio.h>
build lemon                  lemon
build libcsv-dev             <csv.h>
build libsqlite3-dev         <sqlite3.h>
build libpcre2-dev           <pcre2.h>
build libsimdjson-dev        <simdjson.h>
build libcctz-dev            <cctz/time_zone.h>
build zlib1g-dev             <zlib.h>
build libisal-dev            <isa-l/igzip_lib.h>
build libarchive-dev         <archive.h>
build libxxhash-dev          <xxhash.h>
build libutf8proc-dev        <utf8proc.h>
build libmd-dev              <md5.h>
build libedit-dev            <histedit.h>
build libfast-float-dev      <fast_float/fast_float.h>
build libdragonbox-dev       <dragonbox-1.1.3/dragonbox/dragonbox.h>
build tzdata                 /usr/share/zoneinfo/UTC
test  libcmocka-dev          <cmocka.h>
test  pkg-config             pkg-config
test  python3                python3
kafka librdkafka-dev         <librdkafka/rdkafka.h>
kafka kcat                   kcat
flink default-jdk-headless   javac
flink python3                python3
ci    default-jdk-headless   javac
ci    librdkafka-dev         <librdkafka/rdkafka.h>
ci    clang-format           clang-format
ci    clang-tidy             clang-tidy
ci    python3-dev            /usr/bin/python3-config
ci    shellcheck             shellcheck
ci    g++-aarch64-linux-gnu  aarch64-linux-gnu-g++
'

present() {
    case $1 in
    '<'*) printf '#if !__has_include(%s)\n#error\n#endif\n' "$1" |
        ${CC:-cc} ${CPPFLAGS:-} -E - >/dev/null 2>&1 ;;
    /*) [ -e "$1" ] ;;
    *) command -v "$1" >/dev/null ;;
    esac
}

missing=$(echo "$NEEDS" | while read -r group package sign; do
    case " $* " in *" $group "*) present "$sign" || printf ' %s' "$package" ;; esac
done)
[ -n "$missing" ] || exit 0

if [ "$1" = --list ] || [ ! -f /etc/debian_version ]; then
    echo "Install these first (the names are Debian's):$missing" >&2
    exit 1
fi
echo "Installing missing packages:$missing" >&2
sudo=
if [ "$(id -u)" != 0 ]; then
    sudo=sudo
    present sudo || { echo "As root, run: apt-get install$missing" >&2; exit 1; }
fi
# One unreachable source fails the update, though the others may have all that is needed.
$sudo apt-get update -qq || true
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
