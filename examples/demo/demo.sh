#!/bin/sh
# One kernel on three targets. `make demo` builds what this needs, and runs it.
set -eu

build=${1:?usage: examples/demo/demo.sh BUILD_FOLDER}
tlc=$build/tlc
out=$build/demo
source=examples/linear/linear.tl

step() { printf '\n== %s\n' "$1"; }

show() {
    printf '$ %s\n' "$*"
    "$@"
}

agree() {
    printf '%-8s and %-12s ' "$1" "$2"
    "$out/agree" "$out/$1.safetensors" "$out/$2.safetensors" "$3"
}

step "The kernel, $source"
grep -v '^#' "$source"

step "Native code: $out/linear.o, called from C at M = K = N = 1024"
"$out/native" time 1024 1024 1024

step 'Tensix C++, at a size that the interpreter can check too'
m=256 k=128 n=256
show "$tlc" "$source" -t tensix -D M=$m -D K=$k -D N=$n -o "$out/tensix"
find "$out/tensix" -type f | sort

step 'Those files on the simulator, and the source on the interpreter'
"$out/native" save $m $k $n "$out/in.safetensors" "$out/native.safetensors"
show "$tlc" run "$out/tensix/program.json" --in "$out/in.safetensors" \
    --out "$out/tensix.safetensors" --stats "$out/tensix.json"
tr -d '{}",' <"$out/tensix.json" | grep .
echo 'The cycles are an estimate. Nothing has run on a card.'
show "$tlc" run "$source" -t ref --in "$out/in.safetensors" --out "$out/interpreter.safetensors"

# The Tensix matrix engine keeps about 10 bits of each f32 operand's fraction.
step 'The results'
agree native interpreter 3e-5
agree tensix interpreter 1e-2
agree tensix native 1e-2
