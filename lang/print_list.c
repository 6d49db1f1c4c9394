/* print_list.c: a table, which the IR holds as a tree of choices, as a list again.
 *   over i in 0..2:   (select (lt i 1) 7 8)   is   [7, 8] */
#include "lang/printer.h"

typedef struct {
    Node *choice;
    Axes used;
    int64_t position[TL_MAX_RANK];
    size_t count;
    bool has_data; /* then the literals among its entries take that type */
} Table;

/* The entry at the table's position, or null. */
static Node *entry_of(Printer *p, const Table *table) {
    Node *node = table->choice;
    while (
        ir_mentions_any(p->cx, node, (Nodes){(Node **)table->used.indices, table->used.rank, 0})) {
        const Node *test = node->op == OP_SELECT ? node->args[0] : node;
        if (node == test || test->op != OP_LT || test->args[1]->op != OP_CONSTANT) return NULL;
        size_t axis = 0;
        while (axis < table->used.rank && table->used.indices[axis] != test->args[0]) axis++;
        if (axis == table->used.rank) return NULL;
        node = node->args[table->position[axis] < test->args[1]->value.i ? 1 : 2];
    }
    return node;
}

static Phrase *entry_phrase(Printer *p, Table *table) {
    /* A mask over a long axis is no table. */
    Node *entry = ++table->count <= table->choice->weight ? entry_of(p, table) : NULL;
    if (!entry) return NULL;
    if (entry->op == OP_CONSTANT) return stored_phrase(p, NULL, entry);
    table->has_data = true;
    return value_phrase(p, &(Axes){.may_be_empty = table->used.may_be_empty}, entry);
}

static Phrase *items_from(Printer *p, Table *table, size_t axis) {
    if (axis == table->used.rank) return entry_phrase(p, table);
    const Node *size = range_end(table->used.indices[axis]);
    if (size->op != OP_CONSTANT || size->value.i < 1) return NULL;
    Phrases items = {0};
    for (int64_t i = 0; i < size->value.i; i++) {
        table->position[axis] = i;
        Phrase *item = items_from(p, table, axis + 1);
        if (!item) return NULL;
        LIST_PUSH(p->arena, &items, item);
    }
    return FORM(p, "[$]", phrase_join(p->book, ",\n", items));
}

Phrase *list_phrase(Printer *p, Axes *axes, Node *choice) {
    Element element = element_of(choice);
    Table table = {.choice = choice, .used = used_axes(p, axes, choice)};
    if (!table.used.rank || element == TYPE_U64 || element == TYPE_STRING) return NULL;
    Phrase *items = items_from(p, &table, 0);
    if (!items || (table.has_data && element_is_narrow(element))) return NULL;
    Phrase typed = *items;
    typed.rank = (unsigned)table.used.rank;
    typed.axes = (1U << typed.rank) - 1;
    typed.element = element;
    if (!table.has_data && element != TYPE_BOOL) {
        typed.kind = PHRASE_LITERAL;
        typed.element = element_is_float(element) ? TYPE_F32 : TYPE_I64;
    }
    Phrase *list = phrase_make(p->book, typed);
    return spread_phrase(p, axes, &table.used,
                         typed.element == element ? list : cast_phrase(p, list, element));
}
