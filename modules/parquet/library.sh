#!/bin/sh
# library.sh FOLDER PACKAGE: installs Apache Arrow's library there, from conda-forge.
set -eu

if ! command -v micromamba >/dev/null; then
    cat >&2 <<END
Parquet needs Apache Arrow's C++ library, which \`make parquet\` gets from conda-forge with
micromamba. Install micromamba (https://mamba.readthedocs.io) and try again, or name a folder
that has the library's include/ and lib/:  make parquet ARROW_PREFIX=FOLDER
END
    exit 1
fi
# `create` would empty a folder that is an environment already.
verb=create
[ ! -d "$1/conda-meta" ] || verb=install
echo "Installing $2 in $1" >&2
micromamba $verb --quiet --yes --prefix "$1" --override-channels --channel conda-forge "$2"
