/* print_list.c: a table of constants, which the IR holds as a tree of choices, as a list again.
 *   over i in 0..2:   (select (lt i 1) 7 8)   is   [7, 8] */
#include "lang/printer.h"

enum { LONGEST_LIST = 1 << 16 };

typedef struct {
    Node *choice;
    Axes used;
    int64_t position[TL_MAX_RANK];
    size_t count;
} Table;

/* The constant at the table's position, or null. */
static Node *entry_of(const Table *table) {
    Node *node = table->choice;
    while (node->op == OP_SELECT) {
        const Node *test = node->args[0];
        if (test->op != OP_LT || test->args[1]->op != OP_CONSTANT) return NULL;
        size_t axis = 0;
        while (axis < table->used.rank && table->used.indices[axis] != test->args[0]) axis++;
        if (axis == table->used.rank) return NULL;
        node = node->args[table->position[axis] < test->args[1]->value.i ? 1 : 2];
    }
    return node->op == OP_CONSTANT ? node : NULL;
}

static Phrase *items_from(Printer *p, Table *table, size_t axis) {
    if (axis == table->used.rank) {
        Node *entry = entry_of(table);
        return entry && ++table->count <= LONGEST_LIST ? stored_phrase(p, NULL, entry) : NULL;
    }
    const Node *size = range_end(table->used.indices[axis]);
    if (size->op != OP_CONSTANT || size->value.i < 1) return NULL;
    Phrases items = {0};
    for (int64_t i = 0; i < size->value.i; i++) {
        table->position[axis] = i;
        Phrase *item = items_from(p, table, axis + 1);
        if (!item) return NULL;
        LIST_PUSH(p->arena, &items, item);
    }
    unsigned rank = (unsigned)(table->used.rank - axis);
    return phrase_make(p->book,
                       (Phrase){"[$]", PARTS(phrase_join(p->book, ",\n", items)), BINDS_ATOM,
                                .kind = items.items[0]->kind, .element = items.items[0]->element,
                                .rank = rank, .axes = (1U << rank) - 1});
}

Phrase *list_phrase(Printer *p, Axes *axes, Node *choice) {
    Element element = element_of(choice);
    Table table = {choice, used_axes(p, axes, choice), {0}, 0};
    if (!table.used.rank || element == TYPE_U64 || element == TYPE_STRING) return NULL;
    Phrase *list = items_from(p, &table, 0);
    /* A mask over a long axis is no table. */
    if (!list || table.count > choice->weight) return NULL;
    if (list->element != element) list = cast_phrase(p, list, element);
    return spread_phrase(p, axes, &table.used, list);
}
