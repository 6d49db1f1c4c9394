/* rules_tensix.c: the type rules of ops_tensix.def. */
#include "compiler/ir/rules.h"

#include <string.h>

enum { TILE_SIDE = 32, MAX_COUNT = 1 << 16 };

static Node *tile_type(Context *cx, Element element) {
    Node *side = ir_index(cx, TILE_SIDE);
    return type_tensor(cx, element, IR_ARGS(side, side));
}

/* How many tiles a block or its type has, or 0 if it is no row of tiles. */
static int64_t tiles_in(const Node *block) {
    if (rank_of(block) != 2 || !is_integer_constant(size_of(block, 0), TILE_SIDE)) return 0;
    const Node *width = size_of(block, 1);
    if (width->op != OP_CONSTANT || width->value.i % TILE_SIDE) return 0;
    return width->value.i > 0 && width->value.i < MAX_COUNT ? width->value.i / TILE_SIDE : 0;
}

static bool is_count(int64_t number) { return number > 0 && number < MAX_COUNT; }

const char *rule_launch(Context *cx, Node *node) {
    (void)cx;
    return is_count(node->value.i) ? NULL : "a launch needs a number of cores";
}

const char *rule_thread(Context *cx, Node *node) {
    (void)cx;
    bool known = !strcmp(node->text, "reader") || !strcmp(node->text, "compute") ||
                 !strcmp(node->text, "writer");
    return known ? NULL : "a thread is reader, compute or writer";
}

const char *rule_buffer(Context *cx, Node *node) {
    (void)cx;
    node->type = node->args[0];
    if (!is_count(node->value.i)) return "a buffer needs a depth";
    return tiles_in(node->type) ? NULL : "a block is a row of 32x32 tiles";
}

const char *rule_block_of(Context *cx, Node *node) {
    (void)cx;
    node->type = node->args[0]->type;
    return NULL;
}

const char *rule_tile_of(Context *cx, Node *node) {
    node->type = tile_type(cx, element_of(node->args[0]));
    return tiles_in(node->args[0]) ? NULL : "a block is a row of 32x32 tiles";
}

const char *rule_copy(Context *cx, Node *node) {
    (void)cx;
    if (tiles_in(node->args[0]) != 1) return "a copy moves one tile";
    return rank_of(node->args[1]) == node->args[2]->count ? NULL : "the origin has another rank";
}

const char *rule_gather(Context *cx, Node *node) {
    (void)cx;
    bool fits = tiles_in(node->args[0]) == 1 && rank_of(node->args[1]) == 2;
    return fits ? NULL : "a gather fills one tile from a map of rank 2";
}

const char *rule_set(Context *cx, Node *node) {
    (void)cx;
    bool tiles = tiles_in(node->args[0]) == 1 && tiles_in(node->args[1]) == 1;
    return tiles ? NULL : "the operands must be tiles";
}

const char *rule_pack(Context *cx, Node *node) {
    (void)cx;
    return tiles_in(node->args[0]) == 1 ? NULL : "only a tile can be packed";
}

const char *rule_full(Context *cx, Node *node) {
    node->type = tile_type(cx, element_of(node->args[0]));
    return is_tensor(node->args[0]) ? "the operand must be a scalar" : NULL;
}

const char *rule_rearrange(Context *cx, Node *node) {
    (void)cx;
    node->type = node->args[0]->type;
    return tiles_in(node->type) == 1 ? NULL : "the operand must be a tile";
}

const char *rule_cpp_name(Context *cx, Node *node) {
    (void)cx;
    size_t length = strspn(node->text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                       "0123456789_:<>, ");
    return length > 0 && !node->text[length] ? NULL : "this is not the name of a C++ function";
}

const char *rule_invoke(Context *cx, Node *node) {
    bool is_typed = node->count > 0 && node->args[0]->op == OP_SCALAR;
    node->type = is_typed ? node->args[0] : type_scalar(cx, TYPE_I64);
    return rule_cpp_name(cx, node);
}

const char *rule_math(Context *cx, Node *node) {
    node->type = tile_type(cx, TYPE_F32);
    return rule_cpp_name(cx, node);
}

const char *rule_circular(Context *cx, Node *node) {
    (void)cx;
    node->type = node->args[0];
    bool valid = tiles_in(node->type) && is_index(node->args[1]) &&
                 is_count(node->args[1]->value.i) && element_of(node->args[2]) == TYPE_BOOL;
    return valid ? NULL : "a circular buffer has a block's type, a number of pages and a bool";
}

const char *rule_argument(Context *cx, Node *node) {
    (void)cx;
    node->type = node->args[0]->type;
    return NULL;
}
