/* groups.h: which of a block's maps can share one loop over tiles. */
#ifndef TLC_GROUPS_H
#define TLC_GROUPS_H

#include "compiler/ir/ir.h"

/* A `let` of a map, or of an update by one. */
typedef struct {
    Node *let;
    size_t axis[TL_MAX_RANK]; /* its own, for each axis of its group */
    bool is_product;
} Stage;

/* Stages with common axes: along those, each reads another only at its own position. So any tile of
 * them can be computed alone. A statement that is no stage is a group without any. */
typedef struct {
    LIST(Stage) stages;
    size_t rank;
    Node *statement;
    bool has_siblings; /* stages that only read the same tensor */
} Group;

typedef LIST(Group) Groups;

/* The block's statements, in an order that is as good as their own. */
Groups find_groups(Context *cx, const Node *block, bool with_products);

static inline Node *stage_tensor(const Stage *stage) { return stage->let->args[0]; }
Node *stage_map(const Stage *stage);
/* The stage's index for an axis of its group. */
Node *stage_index(const Stage *stage, size_t axis);

size_t product_count(const Group *group);
/* Whether it has a maximum between two products, so that `stream` may take it. */
bool has_maximum_between_products(Context *cx, const Group *group);
/* Whether any group from `first` on mentions the tensor. */
bool groups_mention(Context *cx, Groups groups, size_t first, const Node *tensor);
/* Whether the stage reads `tensor`, on that axis of it, nowhere but at `position`. */
bool stage_reads_only_at(Context *cx, const Stage *stage, const Node *tensor, size_t axis,
                         const Node *position);

#endif
