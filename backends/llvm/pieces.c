#include "backends/llvm/pieces.h"

#include "compiler/ir/function.h"

#include <string.h>

/* The calls of nests cost up to a tenth on tiny matrices, so what compiles quickly stays whole. */
enum { LIGHT_FUNCTION = 1000 };

static bool is_computed(const Node *node) {
    return node->type && node->op != OP_CONSTANT && node->op != OP_VAR;
}

/* A text that two pieces share just if one's code can serve for the other. */
typedef struct {
    Context *cx;
    Piece *piece;
    bool has_lines;
    Text text;
    NodeMap numbers; /* in order of first sight, from 1 */
} Form;

/* Never a zero byte. */
static void add_number(Form *f, uint64_t number) {
    char bytes[11];
    size_t count = 0;
    for (; number >= 64; number >>= 7) bytes[count++] = (char)(0x80 | (number & 0x7f));
    bytes[count++] = (char)(0x40 | number);
    text_append(&f->text, bytes, count);
}

static void add_text(Form *f, const char *text) {
    add_number(f, strlen(text));
    text_add(&f->text, text);
}

static void add_node(Form *f, const Node *node) {
    int64_t number = map_count(&f->numbers, node);
    add_number(f, number ? OP_COUNT + (uint64_t)number : node->op);
    if (number) return;
    map_add(f->cx, &f->numbers, node, (int64_t)f->numbers.count + 1);
    if (node->type)
        add_number(f, (uint64_t)lanes_of(node) << 8 | element_of(node) << 1 | is_tensor(node));
    if (node->op == OP_VAR) {
        if (is_tensor(node)) add_number(f, (uint64_t)map_count(&f->piece->families, node));
        return;
    }
    f->piece->weight += is_computed(node);
    add_number(f, (uint64_t)node->value.i);
    add_number(f, node->count);
    if (node->text) add_text(f, node->text);
    if (node->op == OP_CHECK || (node->op == OP_LET && node->args[1]->op == OP_ALLOCATE))
        add_text(f, loc_string(&f->cx->arena, node->loc));
    if (f->has_lines) add_number(f, node->loc.line);
    if (node->op == OP_EXTENT)
        add_number(f, (uint64_t)map_count(&f->piece->positions, node->args[0]));
    for (size_t i = 0; node->op == OP_OVER && i < 3; i++) add_node(f, node->args[0]->args[i]);

    const PieceUse *use = map_get(&f->piece->uses, node);
    f->piece->has_loops |= node->op == OP_FOR && !use;
    if (use) add_text(f, use->piece->name);
    for (size_t i = 0; use && i < use->arguments.count; i++) {
        const PieceArgument *argument = &use->arguments.items[i];
        add_node(f, argument->value);
        add_node(f, argument->offset ? argument->offset : ir_index(f->cx, 0));
    }
    for (size_t i = 0; !use && i < node->count; i++) add_node(f, node->args[i]);
}

/* Gives an earlier piece if one is equal. */
static const Piece *add_piece(Pieces *pieces, Piece *piece, const char *function) {
    static const char *const kinds[] = {"body", "task", "nest"};
    Context *cx = pieces->cx;
    Form form = {cx, piece, pieces->has_lines, .text = {.arena = &cx->arena}};
    add_text(&form, piece->target->cpu);
    add_text(&form, piece->target->features);
    add_number(&form, piece->kind);
    for (size_t i = 0; i < piece->parameters.count; i++)
        add_node(&form, piece->parameters.items[i]);
    if (piece->kind == PIECE_TASK) add_node(&form, piece->code->args[1]->args[0]);
    add_node(&form, piece->kind == PIECE_TASK ? ir_last(piece->code) : piece->code);
    const Piece *equal = names_get(&pieces->by_form, text_string(&form.text));
    if (equal && piece->kind != PIECE_BODY) return equal;
    /* The user's name cannot come first, since LLVM reserves "llvm.". */
    piece->name =
        arena_format(&cx->arena, "tl.%s.%s.%zu", function, kinds[piece->kind], pieces->all.count);
    names_put(&cx->arena, &pieces->by_form, text_string(&form.text), piece);
    LIST_PUSH(&cx->arena, &pieces->all, piece);
    return piece;
}

/* Numbered afresh, so that it does not matter which of the caller's tensors they are. */
static void inherit_families(Context *cx, const Piece *caller, PieceArguments arguments,
                             Piece *piece) {
    for (size_t i = 0; i < arguments.count; i++) {
        int64_t family = map_count(&caller->families, arguments.items[i].value);
        size_t first = 0;
        while (map_count(&caller->families, arguments.items[first].value) != family) first++;
        bool is_kept =
            family == FAMILY_UNKNOWN || (family == FAMILY_SCRATCH && piece->kind == PIECE_TASK);
        map_add(cx, &piece->families, piece->parameters.items[i],
                is_kept ? family : FAMILY_FIRST_OTHER + (int64_t)first);
    }
}

/* Notes the family of each tensor that the piece defines, and gives its `tasks`. */
static void survey(Context *cx, Piece *piece, Node *statement, Nodes *tasks) {
    if (statement->op == OP_TASKS) {
        nodes_push(cx, tasks, statement);
    } else if (statement->op == OP_LET && !map_count(&piece->families, statement->args[0])) {
        const Node *value = statement->args[1];
        if (value->op == OP_SCRATCH || value->op == OP_ALLOCATE)
            map_add(cx, &piece->families, statement->args[0], FAMILY_SCRATCH);
        if (value->op == OP_RESULT)
            map_add(cx, &piece->families, statement->args[0],
                    FAMILY_FIRST_OTHER + (int64_t)piece->positions.count + value->value.i);
    } else if (op_info(statement->op)->kind == KIND_STATEMENT) {
        for (size_t i = 0; i < statement->count; i++) survey(cx, piece, statement->args[i], tasks);
    }
}

static PieceArguments capture(Context *cx, Node *tasks, Piece *piece) {
    PieceArguments arguments = {0};
    Nodes used = ir_free_variables(cx, ir_last(tasks));
    for (size_t i = 0; i < used.count; i++) {
        if (used.items[i] == tasks->args[1]->args[0]) continue;
        nodes_push(cx, &piece->parameters, used.items[i]);
        LIST_PUSH(&cx->arena, &arguments, (PieceArgument){.value = used.items[i]});
    }
    piece->code = tasks;
    return arguments;
}

static void cut_piece(Pieces *pieces, Piece *caller, const char *function, bool cuts_nests) {
    Context *cx = pieces->cx;
    Nodes parts = cuts_nests ? find_nests(cx, ir_last(caller->code)) : (Nodes){0};
    survey(cx, caller, ir_last(caller->code), &parts);
    for (size_t i = 0; i < parts.count; i++) {
        Node *part = parts.items[i];
        Piece *piece = arena_alloc(&cx->arena, sizeof *piece);
        *piece = (Piece){.kind = part->op == OP_TASKS ? PIECE_TASK : PIECE_NEST,
                         .target = caller->target,
                         .positions = caller->positions};
        PieceUse *use = arena_alloc(&cx->arena, sizeof *use);
        use->arguments = (piece->kind == PIECE_TASK ? capture : abstract_nest)(cx, part, piece);
        inherit_families(cx, caller, use->arguments, piece);
        if (piece->kind == PIECE_TASK) cut_piece(pieces, piece, function, cuts_nests);
        use->piece = add_piece(pieces, piece, function);
        map_put(cx, &caller->uses, part, use);
    }
}

static bool weigh(void *weight, Node *node) {
    *(int64_t *)weight += is_computed(node);
    return true;
}

const Piece *pieces_add(Pieces *pieces, Node *function, const Target *target) {
    Context *cx = pieces->cx;
    Piece *body = arena_alloc(&cx->arena, sizeof *body);
    *body = (Piece){.kind = PIECE_BODY, .target = target, .code = function};
    Nodes parameters = function_parts(cx, function).parameters;
    for (size_t i = 0; i < parameters.count; i++) {
        Node *variable = parameters.items[i]->args[0];
        nodes_push(cx, &body->parameters, variable);
        map_add(cx, &body->positions, variable, (int64_t)i);
        if (is_tensor(variable))
            map_add(cx, &body->families, variable, FAMILY_FIRST_OTHER + (int64_t)i);
    }
    int64_t weight = 0;
    ir_walk(cx, function, weigh, &weight);
    cut_piece(pieces, body, function->text, weight > LIGHT_FUNCTION);
    return add_piece(pieces, body, function->text);
}
