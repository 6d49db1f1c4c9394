/* tile.c: cut every map into the chip's 32x32 tiles, once the signature is one that it can take.
 *   before: (let y (map (over b 0 4) (over i 0 256) (over j 0 100) ...))
 *   after:  (parallel (carry y y_start) (over b 0 4) (over m 0 256 32) (over n 0 100 32) ...) */
#include "backends/tensix/frame.h"
#include "backends/tensix/passes.h"

static void choose_steps(Context *cx, const void *machine, Node *map, Node **steps, Nodes *before) {
    (void)machine, (void)before;
    Nodes indices = ir_indices(cx, map);
    Frame frame = frame_of_map(cx, map);
    for (size_t i = 0; i < indices.count; i++) {
        bool in_tile = indices.items[i] == frame.row || indices.items[i] == frame.column;
        steps[i] = ir_index(cx, in_tile ? TILE_SIDE : 1);
    }
}

static bool sizes_are_fixed(Context *cx, const Node *function, Nodes sizes) {
    if (sizes.count == 0) return true;
    Text options = {.arena = &cx->arena};
    for (size_t i = 0; i < sizes.count; i++)
        text_format(&options, " -D %s=...", sizes.items[i]->text);
    const Node *first = sizes.items[0];
    diag_error(&cx->diagnostics, first->loc.source ? first->loc : function->loc,
               "the size '%s' must be fixed to compile for tensix: add%s", first->text,
               text_string(&options));
    return false;
}

Node *tensix_tile(Context *cx, Node *function, const void *machine) {
    static const Tiling tiling = {choose_steps, TILE_SIDE};
    if (!sizes_are_fixed(cx, function, function_parts(cx, function).sizes)) return NULL;
    return tile(cx, function, &tiling, machine);
}
