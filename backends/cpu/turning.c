#include "backends/cpu/turning.h"

#include "backends/cpu/blocking.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

Nodes turned_accesses(Context *cx, Node *element, Node *row, Node *column) {
    Nodes reads = accesses_of(cx, element, NULL);
    Nodes turned = {0};
    for (size_t i = 0; i < reads.count; i++) {
        Node *at = reads.items[i];
        if (ir_mentions(cx, at, row) &&
            strided_access_count(cx, at, row) < strided_access_count(cx, at, column))
            nodes_push(cx, &turned, at);
    }
    return turned;
}

Node *turning_index(Context *cx, Node *element, Nodes indices, Node *column) {
    Node *best = NULL;
    size_t most = 1;
    for (size_t i = 0; column && i < indices.count && indices.items[i] != column; i++) {
        size_t count = turned_accesses(cx, element, indices.items[i], column).count;
        if (count < most || is_single_trip(cx, indices.items[i])) continue;
        best = indices.items[i];
        most = count;
    }
    return best;
}
