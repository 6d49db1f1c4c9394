/* rules_compute.c: the type rules of ops_compute.def. */
#include "compiler/ir/rules.h"

enum { TILE_SIDE = 32, MOST_PANEL_TILES = 4 };

const char *rule_panel(Context *cx, Node *node) {
    Node *height = ir_index(cx, TILE_SIDE);
    Node *width = ir_index(cx, TILE_SIDE * (int64_t)node->count);
    node->type = type_tensor(cx, TYPE_F32, IR_ARGS(height, width));
    return node->count <= MOST_PANEL_TILES ? NULL : "a panel has 4 tiles at most";
}

const char *rule_multiply(Context *cx, Node *node) {
    (void)cx;
    const Node *rows = node->args[3];
    bool valid = rank_of(node->args[0]) == 2 && is_index(rows) && rows->value.i > 0;
    return valid ? NULL : "this needs a panel, and its number of rows";
}
