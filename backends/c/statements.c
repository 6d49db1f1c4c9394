/* statements.c: control flow, and what a body asks of its frame. */
#include "backends/c/emitter.h"
#include "backends/c/spelling.h"

#include <string.h>

static void close_brace(Emitter *e, const char *code) {
    begin_statement(e, (Loc){0});
    e->routine.depth--;
    emit_line(e, "%s", code);
}

const char *spell_index_array(Emitter *e, Node *const *indices, size_t count) {
    if (!count) return "NULL";
    Text array = {.arena = &e->cx->arena};
    for (size_t i = 0; i < count; i++)
        text_format(&array, "%s%s", i ? ", " : "", spell(e, indices[i]).text);
    return FORMAT(e, "(const int64_t[]){%s}", text_string(&array));
}

const char *spell_location(Emitter *e, const Node *node) {
    return c_string_literal(&e->cx->arena, loc_string(&e->cx->arena, node->loc));
}

void emit_return_on_failure(Emitter *e, const char *call) {
    const char *status = names_declare(&e->names, "status");
    emit_line(e, "int %s = %s;", status, call);
    emit_line(e, "if (%s) return %s;", status, status);
}

/* With the opposite comparison, where there is one: floats have none, because of NaN. */
static void begin_unless(Emitter *e, Node *condition) {
    static const Op opposites[OP_COUNT] = {[OP_EQ] = OP_NE, [OP_NE] = OP_EQ, [OP_LT] = OP_GE,
                                           [OP_LE] = OP_GT, [OP_GT] = OP_LE, [OP_GE] = OP_LT};
    Op opposite = opposites[condition->op];
    Node *negated = opposite && !element_is_float(element_of(condition->args[0]))
                        ? IR(e->cx, opposite, condition->args[0], condition->args[1])
                        : IR(e->cx, OP_NOT, condition);
    announce_value(e, negated);
    emit_line(e, "if (%s) {", spell_whole(e, negated).text);
}

static void emit_check(Emitter *e, Node *check) {
    begin_unless(e, check->args[0]);
    begin_statement(e, check->loc);
    size_t scope = names_open_scope(&e->names);
    e->routine.depth++;
    for (size_t i = 1; i < check->count; i++) announce_value(e, check->args[i]);
    const char *values = spell_index_array(e, check->args + 1, check->count - 1);
    emit_line(e, "return tl_frame_fail(%s, TL_ERROR_CHECK, %s, %s, %s);", need(e, e->routine.frame),
              spell_location(e, check), c_string_literal(&e->cx->arena, check->text), values);
    close_brace(e, "}");
    names_close_scope(&e->names, scope);
}

static Symbol *emit_storage(Emitter *e, const char *wish, const char *type, const char *request) {
    Symbol *symbol = new_symbol(e, wish, FORMAT(e, "%s *", type));
    emit_definition(e, symbol, request, 0);
    emit_line(e, "if (!%s) return TL_ERROR_MEMORY;", need(e, symbol));
    return symbol;
}

static const char *spell_shape(Emitter *e, const Node *type) {
    for (size_t axis = 0; axis < rank_of(type); axis++) announce_value(e, size_of(type, axis));
    return spell_index_array(e, type->args + 1, rank_of(type));
}

static Symbol *emit_allocate(Emitter *e, const Node *let) {
    Node *type = let->args[1]->args[0];
    const char *shape = spell_shape(e, type);
    const char *request =
        FORMAT(e, "tl_frame_allocate(%s, %s, %d, %zu, %s)", need(e, e->routine.frame),
               spell_location(e, let), element_bytes(element_of(type)), rank_of(type), shape);
    return emit_storage(e, let->args[0]->text, stored_type(element_of(type)), request);
}

static Symbol *emit_result(Emitter *e, Node *variable, Node *result) {
    Node *type = result->args[0];
    const char *shape = spell_shape(e, type);
    const char *request = FORMAT(e, "tl_frame_result(%s, %d, %s)", need(e, e->routine.frame),
                                 (int)e->first_result + (int)result->value.i, shape);
    return emit_storage(e, variable->text, stored_type(element_of(type)), request);
}

static void emit_reserve(Emitter *e, Node *reserve) {
    announce_value(e, reserve->args[0]);
    announce_value(e, reserve->args[1]);
    const char *shared = spell(e, reserve->args[0]).text;
    const char *per_worker = spell(e, reserve->args[1]).text;
    const char *request =
        FORMAT(e, "tl_frame_scratch(%s, %s, %s)", need(e, e->routine.frame), shared, per_worker);
    e->routine.scratch = emit_storage(e, "shared", "void", request);
}

/* A buffer may take over the memory of a dead one of another type. */
static const char *scratch_type(Emitter *e, Element element) {
    const char *name = FORMAT(e, "tl_scratch_%s", element_name(element));
    if (need_helper(e, name)) return name;
    const char *type = stored_type(element);
    const char *code = FORMAT(e,
                              "#ifdef __GNUC__\ntypedef %s %s "
                              "__attribute__((may_alias));\n#else\ntypedef %s %s;\n#endif\n",
                              type, name, type, name);
    define_helper(e, name, e->noted.count, (Helper){.is_scalar = true, .native = code});
    return name;
}

static Symbol *emit_scratch(Emitter *e, Node *variable, Node *scratch) {
    Node *offset = scratch->args[1];
    const char *address = need(e, e->routine.scratch);
    if (!is_integer_constant(offset, 0)) {
        announce_index(e, offset);
        address = FORMAT(e, "(void *)((char *)%s + %s)", address,
                         bracketed(e, spell(e, offset), BINDS_PRODUCT));
    }
    Symbol *symbol =
        new_symbol(e, variable->text, FORMAT(e, "%s *", scratch_type(e, element_of(scratch))));
    emit_definition(e, symbol, address, 0);
    return symbol;
}

static Symbol *emit_view(Emitter *e, Node *variable, Node *view) {
    announce_value(e, view->args[1]);
    const char *address = FORMAT(e, "(void *)(uintptr_t)(%s)", spell(e, view->args[1]).text);
    Symbol *symbol =
        new_symbol(e, variable->text, FORMAT(e, "const %s *", stored_type(element_of(view))));
    emit_definition(e, symbol, address, 0);
    return symbol;
}

static Symbol *emit_let(Emitter *e, const Node *let) {
    Node *variable = let->args[0];
    Node *value = let->args[1];
    if (value->op == OP_ALLOCATE) return emit_allocate(e, let);
    if (value->op == OP_RESULT) return emit_result(e, variable, value);
    if (value->op == OP_SCRATCH) return emit_scratch(e, variable, value);
    if (value->op == OP_VIEW) return emit_view(e, variable, value);
    announce_value(e, value);
    return spell_into(e, variable->text, value);
}

static bool is_read_after(Emitter *e, const Node *yield, size_t position, const Node *variable) {
    for (size_t i = position + 1; i < yield->count; i++)
        if (ir_mentions(e->cx, yield->args[i], variable)) return true;
    return false;
}

/* The assignment is parallel, so a variable that a later value reads is assigned last. The others
 * are assigned at once: GCC allocates registers in the order given, and would spill. */
static void emit_yield(Emitter *e, const Node *loop, const Node *yield) {
    begin_statement(e, yield->loc);
    for (size_t i = 0; i < yield->count; i++) announce_value(e, yield->args[i]);
    Symbol **deferred = (Symbol **)arena_array(&e->cx->arena, yield->count, sizeof(Symbol *));
    for (size_t i = 0; i < yield->count; i++) {
        const Node *variable = loop->args[i]->args[0];
        Node *value = yield->args[i];
        if (value == variable) continue;
        if (is_read_after(e, yield, i, variable))
            deferred[i] = spell_into(e, FORMAT(e, "next_%s", variable->text), value);
        else
            emit_line(e, "%s = %s;", symbol_of(e, variable)->name, spell_whole(e, value).text);
    }
    for (size_t i = 0; i < yield->count; i++) {
        const Symbol *variable = symbol_of(e, loop->args[i]->args[0]);
        if (deferred[i]) emit_line(e, "%s = %s;", variable->name, need(e, deferred[i]));
    }
}

/* The block of a loop or an `if`, one level deeper. */
static void emit_yielding(Emitter *e, const Node *statement, Node *block) {
    e->routine.depth++;
    emit_statement(e, block);
    if (statement->args[0]->op == OP_CARRY) emit_yield(e, statement, ir_last(block));
    for (size_t i = 0; i < block->count; i++) {
        const Node *let = block->args[i];
        if (let->op == OP_LET && let->args[1]->op == OP_ALLOCATE)
            emit_line(e, "tl_frame_release(%s, %s);", need(e, e->routine.frame),
                      need(e, symbol_of(e, let->args[0])));
    }
}

void emit_loop_body(Emitter *e, Node *loop) {
    Symbols outer_stops = e->routine.stops;
    e->routine.stops = (Symbols){0};
    emit_yielding(e, loop, ir_last(loop));
    for (size_t i = 0; i < e->routine.stops.count; i++)
        emit_line(e, "if (%s) break;", need(e, e->routine.stops.items[i]));
    e->routine.stops = outer_stops;
    close_brace(e, "}");
}

/* The condition is copied, since the yield may change what it reads. */
static void emit_stop(Emitter *e, Node *stop) {
    announce_value(e, stop->args[0]);
    const char *condition = spell_whole(e, stop->args[0]).text;
    Symbol *symbol = new_symbol(e, "is_last", "bool ");
    emit_definition(e, symbol, condition, 0);
    LIST_PUSH(&e->cx->arena, &e->routine.stops, symbol);
}

/* Declares what the statement carries, and gives the number of variables. */
static size_t begin_carries(Emitter *e, const Node *statement) {
    size_t count = ir_run_length(statement, 0, OP_CARRY);
    for (size_t i = 0; i < count; i++) announce_value(e, statement->args[i]->args[1]);
    for (size_t i = 0; i < count; i++) {
        Node *variable = statement->args[i]->args[0];
        const char *initial = spell_whole(e, statement->args[i]->args[1]).text;
        Symbol *symbol = new_symbol(e, variable->text, spell_type(e, variable));
        emit_line(e, "%s%s = %s;", symbol->type, symbol->name, initial);
        emit_discard(e, symbol);
        bind_symbol(e, variable, symbol);
    }
    return count;
}

static bool side_is_idle(const Node *branch, bool taken) {
    const Node *block = if_side(branch, taken);
    if (block->count == 0) return true;
    const Node *yield = block->args[0];
    for (size_t i = 0; yield->op == OP_YIELD && i < yield->count; i++)
        if (yield->args[i] != branch->args[i]->args[0]) return false;
    return yield->op == OP_YIELD;
}

static void emit_side(Emitter *e, const Node *branch, bool taken, const char *closing) {
    size_t scope = names_open_scope(&e->names);
    emit_yielding(e, branch, if_side(branch, taken));
    close_brace(e, closing);
    names_close_scope(&e->names, scope);
}

static void emit_if(Emitter *e, Node *branch) {
    begin_carries(e, branch);
    if (side_is_idle(branch, true)) {
        begin_unless(e, if_condition(branch));
        emit_side(e, branch, false, "}");
        return;
    }
    announce_value(e, if_condition(branch));
    emit_line(e, "if (%s) {", spell_whole(e, if_condition(branch)).text);
    bool has_else = !side_is_idle(branch, false);
    emit_side(e, branch, true, has_else ? "} else {" : "}");
    if (has_else) emit_side(e, branch, false, "}");
}

/* A bound is read once: unless it is a constant or a variable that stays as it is, it is copied. */
static const char *spell_bound(Emitter *e, const Node *loop, Node *bound, const char *wish) {
    bool stays = bound->op == OP_CONSTANT || bound->op == OP_VAR;
    for (size_t i = 0; i + 2 < loop->count; i++) stays &= bound != loop->args[i]->args[0];
    return stays ? spell(e, bound).text : need(e, spell_into(e, wish, bound));
}

static void emit_for(Emitter *e, Node *loop) {
    Node *index = loop->args[loop->count - 2]->args[0];
    for (size_t i = 0; i < index->count; i++) announce_value(e, index->args[i]);
    begin_carries(e, loop);
    const char *first = spell(e, range_first(index)).text;
    const char *end = spell_bound(e, loop, range_end(index), FORMAT(e, "%s_end", index->text));
    const char *step = spell_bound(e, loop, range_step(index), FORMAT(e, "%s_step", index->text));

    size_t scope = names_open_scope(&e->names);
    Symbol *symbol = new_symbol(e, index->text, "int64_t ");
    bind_symbol(e, index, symbol);
    const char *i = symbol->name;
    emit_line(e, "for (int64_t %s = %s; %s < %s; %s%s) {", i, first, i, end, i,
              !strcmp(step, "1") ? "++" : FORMAT(e, " += %s", step));
    emit_loop_body(e, loop);
    names_close_scope(&e->names, scope);
}

/* The address may lie outside the array, so it is computed as an integer. */
static void emit_prefetch(Emitter *e, Node *prefetch) {
    if (!need_helper(e, "TL_PREFETCH")) {
        const char *code = "#ifdef __GNUC__\n#define TL_PREFETCH(p, i) \\\n"
                           "    __builtin_prefetch((const void *)((uintptr_t)(p) + (uintptr_t)(i) "
                           "* sizeof *(p)))\n"
                           "#else\n#define TL_PREFETCH(p, i) ((void)(p), (void)(i))\n#endif\n";
        define_helper(e, "TL_PREFETCH", e->noted.count,
                      (Helper){.is_scalar = true, .native = code});
    }
    announce_index(e, prefetch->args[1]);
    const char *offset = spell(e, prefetch->args[1]).text;
    emit_line(e, "TL_PREFETCH(%s, %s);", spell(e, prefetch->args[0]).text, offset);
}

void emit_statement(Emitter *e, Node *statement) {
    begin_statement(e, statement->loc);
    switch (statement->op) {
    case OP_BLOCK:
        for (size_t i = 0; i < statement->count; i++) emit_statement(e, statement->args[i]);
        break;
    case OP_LET: bind_symbol(e, statement->args[0], emit_let(e, statement)); break;
    case OP_CHECK: emit_check(e, statement); break;
    case OP_FOR: emit_for(e, statement); break;
    case OP_YIELD: break; /* its loop reads it */
    case OP_IF: emit_if(e, statement); break;
    case OP_STOP: emit_stop(e, statement); break;
    case OP_CALL_HOST:
        begin_carries(e, statement);
        emit_call(e, statement);
        break;
    case OP_BYPASS:
    case OP_STORE: emit_line(e, "%s;", spell_store(e, statement)); break;
    case OP_PREFETCH: emit_prefetch(e, statement); break;
    case OP_TASKS: emit_tasks(e, statement); break;
    case OP_RESERVE: emit_reserve(e, statement); break;
    default: internal_error("the C emitter cannot spell '%s'", op_info(statement->op)->spelling);
    }
}
