#!/bin/sh
# deb.sh STAGE VERSION OUT: makes OUT/cql_VERSION_ARCH.deb of the files installed in STAGE/root.
set -eu
umask 022
stage=$1 version=$2 out=$3
root=$stage/root
doc=$root/usr/share/doc/cql
arch=$(dpkg --print-architecture)

strip --strip-unneeded "$root/usr/bin/cql" "$root"/usr/lib/libcql.so.*
strip --strip-debug "$root/usr/lib/libcql.a"
gzip -9n "$root/usr/share/man/man1/cql.1"
mkdir -p "$doc" "$root/DEBIAN" "$stage/debian"
cp -R README.md docs examples "$doc"
cp LICENSE "$doc/copyright"

# dpkg-shlibdeps names the packages of the libraries that are linked. It wants a source tree.
: >"$stage/debian/control"
depends=$(cd "$stage" && dpkg-shlibdeps -O root/usr/bin/cql root/usr/lib/libcql.so.*)

cat >"$root/DEBIAN/control" <<END
Package: cql
Version: $version
Architecture: $arch
Maintainer: the cql authors
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: ${depends#shlibs:Depends=}, libarchive13, tzdata
Section: database
Priority: optional
Description: continuous SQL queries over CSV files, logs and pipes
 cql runs SQL with time windows over finished files and live input, and keeps
 the answer up to date as rows arrive. This package has the command, the
 library and its header.
END
echo 'activate-noawait ldconfig' >"$root/DEBIAN/triggers"
chmod -R u=rwX,go=rX "$root"
dpkg-deb --root-owner-group --build "$root" "$out/cql_${version}_$arch.deb"
