#!/bin/sh
# usage: llvm-check.sh BUILD
# Builds without LLVM, and with each one from 15 up that is installed, and uses the results.
set -eu
make -s BUILD="$1" LLVM=0
test/packaging/try.sh "$1" c
echo 'ok   LLVM=0'

for version in $(seq 15 40); do
    command -v "llvm-config-$version" >/dev/null || continue
    [ -e "$("llvm-config-$version" --includedir)/llvm-c/Core.h" ] || continue
    make -s BUILD="$1" LLVM=1 LLVM_CONFIG="llvm-config-$version"
    test/packaging/try.sh "$1" cpu
    # shellcheck disable=SC2086
    /usr/bin/python3 -B test/cases/run.py --tlc "$1/bin/tlc" -t cpu ${CASES:-test/cases}
    echo "ok   LLVM $version"
done
