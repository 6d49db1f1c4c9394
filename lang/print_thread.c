/* print_thread.c: a thread's own statements. A `with` is not a scope of the IR, so its lines are
 * printed flat and wrapped at the release, when what outlives them is declared ahead. */
#include "compiler/ir/algebra.h"
#include "compiler/ir/kernel.h"
#include "lang/printer.h"

#include <string.h>

static bool releases_block(const Node *statement) {
    return statement->op == OP_PUSH || statement->op == OP_POP;
}

/* A release waits for those of the blocks that were taken after its own. */
static Node *nest_in_block(Rewriter *r, Node *block) {
    Printer *p = r->state;
    if (block->op != OP_BLOCK) return block;
    Nodes statements = {0};
    Nodes open = {0};
    NodeMap releases = {0};
    for (size_t i = 0; i < block->count; i++) {
        Node *statement = block->args[i];
        if (releases_block(statement))
            map_put(p->cx, &releases, statement->args[0], statement);
        else
            nodes_push(p->cx, &statements, statement);
        for (size_t k = 0; k < open.count; k++) {
            const Node *let = open.items[k];
            if (map_get(&releases, let->args[0]) &&
                ir_mentions(p->cx, statement, let->args[1]->args[0]))
                cannot_print(p, "blocks whose lifetimes overlap, and cannot be made to nest");
        }
        if (takes_block(statement)) nodes_push(p->cx, &open, statement);
        while (open.count && map_get(&releases, open.items[open.count - 1]->args[0]))
            nodes_push(p->cx, &statements, map_get(&releases, open.items[--open.count]->args[0]));
    }
    return ir_remake(p->cx, block, statements.items, statements.count);
}

Node *with_nested_blocks(Printer *p, Node *block) {
    return rewrite(&(Rewriter){.cx = p->cx, .after = nest_in_block, .state = p}, block);
}

static void print_taking(Printer *p, Node *let) {
    Node *taken = let->args[1];
    const char *function = taken->op == OP_WAIT ? "wait" : "reserve";
    Slot *slot = new_slot(p, let->args[0]->text);
    slot->is_parameter = true;
    occupy(p, slot, let->args[0]);
    Line *line = add_line(p, FORM(p, "$ = $($)", WORD(p, slot->name), WORD(p, function),
                                  WORD(p, slot_of(p, taken->args[0])->name)));
    line->taken = let->args[0];
    map_put(p->cx, &p->blocks, let->args[0], let);
}

static bool outlives(const Printer *p, const Slot *slot) {
    return map_count(&p->scope->last_use, slot->holder) > (int64_t)p->scope->position + 1;
}

/* `const x = e` inside becomes `var x: T` outside, and `x = e`. Gives whether that is left. */
static bool declare_ahead(Printer *p, Line *line) {
    Slot *slot = (Slot *)line->declared;
    slot->is_assigned = true;
    add_line(p, FORM(p, "$: $", WORD(p, slot->name), type_phrase(p, slot->holder->type)))
        ->declared = slot;
    if (strcmp(line->text->form, "$ =\n$") != 0) return false;
    *line = (Line){.text = FORM(p, "$ =\n$", WORD(p, slot->name), line->text->parts.items[1])};
    return true;
}

static void print_release(Printer *p, const Node *block) {
    Lines *lines = &p->scope->lines;
    size_t first = lines->count - 1;
    while (lines->items[first]->taken != block) first--;
    Line *head = lines->items[first];
    Lines inside = {0};
    for (size_t i = first + 1; i < lines->count; i++) LIST_PUSH(p->arena, &inside, lines->items[i]);
    lines->count = first;
    for (size_t i = 0; i < inside.count; i++) {
        Line *line = inside.items[i];
        if (!line->declared || !outlives(p, line->declared) || declare_ahead(p, line))
            LIST_PUSH(p->arena, &head->body, line);
    }
    const Line *only = head->body.count == 1 ? head->body.items[0] : NULL;
    if (only && only->taken) {
        head->text = FORM(p, "$,\n$", head->text, only->text->parts.items[0]);
        head->body = only->body;
    }
    head->text = FORM(p, "with $", head->text);
    head->has_body = true;
    LIST_PUSH(p->arena, lines, head);
    release_name(p, slot_of(p, block)->name);
}

static Phrase *cores_phrase(Printer *p, Node *first, Node *end) {
    if (is_integer_constant(index_sub(p->cx, end, first), 1)) return index_phrase(p, first);
    Phrase *from = index_phrase(p, first);
    return FORM(p, "$..$", from, index_phrase(p, end));
}

static void print_exchange(Printer *p, const Node *statement) {
    Node *const *args = statement->args;
    const char *function = statement->op == OP_TAKE ? "wait" : op_info(statement->op)->spelling;
    Phrase *rest = NULL;
    if (statement->op == OP_TAKE) {
        rest = index_phrase(p, args[1]);
    } else if (statement->op == OP_RECEIVE) {
        Phrase *x = index_phrase(p, args[1]);
        rest = FORM(p, "from=[$, $]", x, index_phrase(p, args[2]));
    } else {
        Phrase *x = cores_phrase(p, args[1], args[2]);
        rest = FORM(p, "to=[$, $]", x, cores_phrase(p, args[3], args[4]));
    }
    need_function(p, function);
    add_line(p, FORM(p, "$($,\n$)", WORD(p, function), WORD(p, slot_of(p, args[0])->name), rest));
}

static void print_print(Printer *p, const Node *print) {
    Phrases values = {0};
    for (size_t i = 0; i < print->count; i++)
        LIST_PUSH(p->arena, &values, scalar_phrase(p, print->args[i], false));
    need_function(p, "print");
    add_line(p, FORM(p, "print($)", phrase_join(p->book, ",\n", values)));
}

/* Whether nothing has been printed since the block was reserved, but for other blocks. */
static bool is_still_zero(const Printer *p, const Node *block) {
    const Scope *scope = p->scope;
    for (size_t i = scope->position; i-- > 0;)
        if (ir_mentions(p->cx, scope->block->args[i], block))
            return takes_block(scope->block->args[i]);
    return false;
}

static void print_fill(Printer *p, Node *block, Node *map) {
    Slot *slot = slot_of(p, block);
    if (thread_kind(p->thread) != THREAD_COMPUTE && store_corner(p, slot, map)) return;
    if (map->type != block->type && !is_still_zero(p, block))
        add_line(p, FORM(p, element_of(block) == TYPE_BOOL ? "$ = false" : "$ = 0",
                         WORD(p, slot->name)));
    store_region(p, slot, NULL, map);
}

bool print_kernel_statement(Printer *p, Node *statement) {
    Op op = statement->op == OP_LET ? statement->args[1]->op : statement->op;
    Node *const *args = statement->args;
    switch (op) {
    case OP_KERNEL_CALL: print_kernel_call(p, statement); break;
    case OP_QUEUE:
    case OP_SEMAPHORE: print_channels(p); break;
    case OP_THREAD: print_thread(p, statement); break;
    case OP_WAIT:
    case OP_RESERVE_BLOCK: print_taking(p, statement); break;
    case OP_PUSH:
    case OP_POP: print_release(p, args[0]); break;
    case OP_FILL: print_fill(p, args[0], args[1]); break;
    case OP_WRITE: store_region(p, slot_of(p, args[0]), args[1], args[2]); break;
    case OP_SEND:
    case OP_RECEIVE:
    case OP_SIGNAL:
    case OP_TAKE: print_exchange(p, statement); break;
    case OP_PRINT: print_print(p, statement); break;
    default: return false;
    }
    return true;
}
