#!/bin/sh
# usage: try.sh PREFIX TARGET...
# Uses an installation from an empty folder: each target must give the interpreter's answer.
set -eu
prefix=$(cd "$1" && pwd)
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp "$prefix"/share/doc/tlc/examples/linear/linear.tl "$prefix"/share/doc/tlc/examples/linear/main.c .

# Small integers are exact on every target.
cat >exact.tl <<'END'
import "linear.tl"
fn exact() -> Tensor<f32, [3, 5]> {
  const x = ((iota(3)[:, new] + iota(40)) % 3) as f32
  const w = ((iota(40)[:, new] * iota(5)) % 4) as f32
  return linear(x, w, (iota(5) - 30) as f32)
}
END
"$prefix/bin/tlc" run exact.tl -t ref >expected
for target in "$@"; do
    "$prefix/bin/tlc" run exact.tl -t "$target" >actual
    diff expected actual
    [ "$target" != tensix ] || continue
    "$prefix/bin/tlc" linear.tl -t "$target" -o "linear.$(echo "$target" | sed s/cpu/o/)"
    flags=$(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs tl)
    eval "cc -march=native main.c linear.[co] $flags -o linear"
    ./linear >/dev/null
    rm linear.[co]
done
