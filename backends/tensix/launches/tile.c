/* tile.c: cut every map into the units of work that cores share out.
 *   before: (let y (map (over b 0 4) (over i 0 256) (over j 0 100) ...))
 *   after:  (parallel (carry y y_start) (over b 0 4) (over m 0 256 32) (over n 0 100 64) ...)
 * A unit is a block of 32x32 tiles, of the size for which the launch is expected to be quickest. */
#include "backends/tensix/launches/nests.h"
#include "compiler/passes/passes.h"

#include <string.h>

static void choose_steps(Context *cx, const void *machine, Node *map, Node **steps, Nodes *before) {
    (void)before;
    Node *let = trial_let(cx, map);
    Tiles tiles = best_tiles(cx, machine, (Nodes){&let, 1, 0});
    memcpy((void *)steps, (const void *)tiles.steps, rank_of(map) * sizeof(Node *));
}

Node *tensix_tile(Context *cx, Node *function, const void *machine) {
    machine = machine_for(cx, function, machine);
    static const Tiling tiling = {choose_steps, TILE_SIDE, "fidelity"};
    return tile(cx, function, &tiling, machine);
}
