# Reports each #include that goes against the layers. A folder may include from itself, and from the
# folders that stand after it here.
BEGIN {
    base = "compiler/base runtime"
    ir = "compiler/ir " base
    passes = "compiler/passes " ir
    allows["runtime"] = ""
    allows["compiler/base"] = "runtime"
    allows["compiler/ir"] = base
    allows["lang"] = ir
    allows["compiler/passes"] = ir
    allows["backends/c"] = "backends/cpu " ir
    allows["backends/cpu"] = passes
    allows["backends/llvm"] = "backends/cpu backends/c " ir
    allows["backends/tensix"] = "backends/c " passes
    allows["compiler/driver"] = "backends/c backends/cpu backends/llvm backends/tensix lang " passes
}

function layer_of(path, layer) {
    for (layer in allows) if (index(path, layer "/") == 1) return layer
    return ""
}

/^#include "/ {
    split($0, quoted, "\"")
    from = layer_of(FILENAME)
    to = layer_of(quoted[2])
    if (from != "" && to != "" && to != from && !index(" " allows[from] " ", " " to " ")) {
        print FILENAME ":" FNR ": error: " from " may not include from " to
        failed = 1
    }
}

END { exit failed }
