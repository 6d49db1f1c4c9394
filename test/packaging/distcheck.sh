#!/bin/sh
# usage: distcheck.sh ARCHIVE
# Builds and installs the archive, removes its source, moves the installation, and uses that.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/source"
tar -x -f "$1" --strip-components=1 -C "$work/source"
make -s -C "$work/source" install BUILD=build DESTDIR= PREFIX="$work/installed"
rm -rf "$work/source"
mv "$work/installed" "$work/moved here"
targets='c tensix'
[ "${LLVM:-1}" = 0 ] || targets="cpu $targets"
# shellcheck disable=SC2086
"$(dirname "$0")/try.sh" "$work/moved here" $targets
echo "ok   $1"
