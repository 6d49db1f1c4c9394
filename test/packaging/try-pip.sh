#!/bin/sh
# usage: try-pip.sh PYTHON PIP-ARGUMENT...
# Installs with pip into a new environment, and uses the package and the command from there.
set -eu
unset PYTHONPATH
python=$1
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
environment="$work/new environment"
"$python" -m venv --without-pip --system-site-packages "$environment"
"$environment/bin/python" -m pip install "$@"
cd "$work"
cp "$("$environment/bin/tlc" --print-prefix)/share/doc/tlc/examples/linear/linear.tl" .
"$environment/bin/tlc" check linear.tl
TLC_CACHE_DIR=cache "$environment/bin/python" - <<'END'
import sys
import numpy as np
import tlc

assert tlc.__file__.startswith(sys.prefix), tlc.__file__
x, w, b = np.ones((3, 40), "f4"), np.ones((40, 2), "f4"), np.array([-50, 2], "f4")
for target in "cpu", "tensix":
    y = tlc.load("linear.tl", target=target).linear(x, w, b)
    assert y.tolist() == [[0, 42]] * 3, (target, y)
END
