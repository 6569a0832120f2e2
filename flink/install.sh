#!/bin/sh
# install.sh FOLDER VERSION: installs Apache Flink there, from conda-forge.
# The packages are made for Python, which is not needed, so only their Java parts are kept.
set -eu

if ! command -v micromamba >/dev/null; then
    cat >&2 <<END
\`make flink\` gets Apache Flink from conda-forge with micromamba. Install micromamba
(https://mamba.readthedocs.io) and try again, or name a Flink 2:  make flink FLINK_HOME=FOLDER
END
    exit 1
fi
echo "Installing Apache Flink $2 in $1" >&2
mkdir -p "$1"
packages=$(mktemp -d "$1/packages.XXXXXX")
trap 'rm -rf "$packages"' EXIT
micromamba create --quiet --yes --no-deps --prefix "$packages/all" --override-channels \
    --channel conda-forge "apache-flink=$2" "apache-flink-libraries=$2"
for part in bin conf lib; do
    find "$packages" -type d -path "*/pyflink/$part" -exec cp -r {} "$1" \;
done
rm -f "$1"/bin/*.py
chmod +x "$1"/bin/*.sh "$1/bin/flink"
