/* statements.c: the body of a kernel as C++, a statement at a time. */
#include "backends/tensix/emit/emitter.h"
#include "backends/tensix/range.h"

#include <limits.h>
#include <string.h>

enum { WIDEST_LINE = 100, DEEPEST_INDENT = 16 };
enum { RECORD_VALUES = 7 }; /* as tlc-program(5) has it */

/* Where to break a line that is too long: after its outermost comma within `room`. Else 0. */
static size_t break_point(const char *text, size_t room) {
    if (strlen(text) <= room || strchr(text, '"') || !strncmp(text, "//", 2)) return 0;
    size_t best = 0;
    int best_depth = INT_MAX;
    for (int i = 0, depth = 0; (size_t)i < room; i++) {
        depth += (text[i] == '(' || text[i] == '[') - (text[i] == ')' || text[i] == ']');
        if (text[i] != ',' || text[i + 1] != ' ' || depth > best_depth) continue;
        best = (size_t)i + 1;
        best_depth = depth;
    }
    return best;
}

void cpp_line(Emitter *e, const char *format, ...) {
    Text line = {.arena = &e->cx->arena};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&line, format, arguments);
    va_end(arguments);
    const char *text = text_string(&line);
    int indent = 4 * (e->depth < DEEPEST_INDENT ? e->depth : DEEPEST_INDENT);
    if (e->wants_gap) text_add(&e->body, "\n");
    size_t length = break_point(text, (size_t)(WIDEST_LINE - indent));
    if (e->aside && length) {
        text_format(&e->body, "%*s// %s\n", indent, "", e->aside);
        e->aside = NULL;
        e->cited = (Loc){0};
    }
    for (int hanging = indent + 8; length; indent = hanging) {
        text_format(&e->body, "%*s%.*s\n", indent, "", (int)length, text);
        text += length + 1;
        length = break_point(text, (size_t)(WIDEST_LINE - hanging));
    }
    text_format(&e->body, "%*s%s%s%s\n", indent, "", text, e->aside ? "  // " : "",
                e->aside ? e->aside : "");
    e->aside = NULL;
    e->wants_gap = false;
}

static const char *spelled(Emitter *e, Node *value) { return cpp_expression(&e->speller, value); }

static void emit_let(Emitter *e, const Node *let) {
    Node *value = let->args[1];
    const char *text = spelled(e, value);
    const char *name = cpp_declare(&e->speller, let->args[0], "");
    if (is_address(value))
        cpp_line(e, "auto %s = %s;", name, text);
    else
        cpp_line(e, "const %s %s = %s;", scalar_type(e->cx, let->args[0]), name, text);
}

/* Loops and branches. */

static void declare_carries(Emitter *e, const Node *owner) {
    for (size_t i = 0; i < ir_run_length(owner, 0, OP_CARRY); i++) {
        Node *variable = owner->args[i]->args[0];
        const char *first = spelled(e, owner->args[i]->args[1]);
        const char *name = cpp_declare(&e->speller, variable, "");
        cpp_line(e, "%s %s = %s;", scalar_type(e->cx, variable), name, first);
    }
}

/* All change at once, so a value that needs an earlier one's old value is worked out first. */
static void emit_yield(Emitter *e, const Node *yield, const Node *owner) {
    Context *cx = e->cx;
    Nodes values = operands_of(cx, yield);
    Nodes changed = {0};
    for (size_t i = 0; i < values.count; i++) {
        Node *variable = owner->args[i]->args[0];
        if (values.items[i] == variable) continue;
        if (ir_mentions_any(cx, values.items[i], changed)) {
            Nodes let = {0};
            const char *name = arena_format(&cx->arena, "next_%s", variable->text);
            values.items[i] = ir_let(cx, &let, name, values.items[i]);
            emit_let(e, let.items[0]);
        }
        nodes_push(cx, &changed, variable);
    }
    for (size_t i = 0; i < values.count; i++) {
        Node *variable = owner->args[i]->args[0];
        if (values.items[i] != variable)
            cpp_line(e, "%s = %s;", spelled(e, variable), spelled(e, values.items[i]));
    }
}

static void emit_inner(Emitter *e, const Node *block, const Node *owner) {
    size_t scope = e->speller.declared.count;
    e->depth++;
    emit_block(e, block, owner);
    e->depth--;
    close_scope(&e->speller, scope);
}

/* A bound is read once, on entry. */
static const char *spell_bound(Emitter *e, Node *bound, const Node *loop, const char *suffix) {
    Context *cx = e->cx;
    bool may_change = ir_contains(cx, bound, OP_INVOKE);
    for (size_t i = 0; i < ir_run_length(loop, 0, OP_CARRY); i++)
        may_change |= ir_mentions(cx, bound, loop->args[i]->args[0]);
    if (!may_change) return cpp_operand(&e->speller, bound);
    Nodes let = {0};
    const char *stem = ir_defined(loop->args[loop->count - 2])->text;
    bound = ir_let(cx, &let, arena_format(&cx->arena, "%s_%s", stem, suffix), bound);
    emit_let(e, let.items[0]);
    return spelled(e, bound);
}

static void emit_loop(Emitter *e, const Node *loop) {
    Context *cx = e->cx;
    Node *index = ir_defined(loop->args[loop->count - 2]);
    declare_carries(e, loop);
    const char *first = spelled(e, range_first(index));
    const char *end = spell_bound(e, range_end(index), loop, "end");
    const char *step = spell_bound(e, range_step(index), loop, "step");
    double past = range_of(cx, range_end(index)).high + range_of(cx, range_step(index)).high;
    const char *type = past > INT32_MAX ? "int64_t" : scalar_type(cx, index);
    size_t scope = e->speller.declared.count;
    const char *name = cpp_declare(&e->speller, index, "");
    if (is_integer_constant(range_end(index), INT64_MAX) && !ir_mentions(cx, ir_last(loop), index))
        cpp_line(e, "while (true) {");
    else if (is_integer_constant(range_step(index), 1))
        cpp_line(e, "for (%s %s = %s; %s < %s; ++%s) {", type, name, first, name, end, name);
    else
        cpp_line(e, "for (%s %s = %s; %s < %s; %s += %s) {", type, name, first, name, end, name,
                 step);
    emit_inner(e, ir_last(loop), loop);
    cpp_line(e, "}");
    close_scope(&e->speller, scope);
}

static bool does_nothing(const Node *block, const Node *owner) {
    if (block->count == 0) return true;
    const Node *yield = block->args[0];
    for (size_t i = 0; yield->op == OP_YIELD && i < yield->count; i++)
        if (yield->args[i] != owner->args[i]->args[0]) return false;
    return yield->op == OP_YIELD;
}

static void emit_branch(Emitter *e, const Node *branch) {
    Node *condition = if_condition(branch);
    declare_carries(e, branch);
    bool first = !does_nothing(if_side(branch, true), branch);
    if (!first)
        condition = condition->op == OP_NOT ? condition->args[0] : IR(e->cx, OP_NOT, condition);
    cpp_line(e, "if (%s) {", spelled(e, condition));
    emit_inner(e, if_side(branch, first), branch);
    if (!does_nothing(if_side(branch, !first), branch)) {
        cpp_line(e, "} else {");
        emit_inner(e, if_side(branch, !first), branch);
    }
    cpp_line(e, "}");
}

/* Messages. */

static void add_escaped(Text *out, char c) {
    text_format(out, strchr("{}", c) ? "%c%c" : "%c", c, c);
}

static void emit_failure(Emitter *e, const Node *fail) {
    Context *cx = e->cx;
    Text text = {.arena = &cx->arena};
    Text values = {.arena = &cx->arena};
    size_t next = 1;
    for (const char *c = fail->text; *c; c++) {
        if (next == fail->count || strncmp(c, "{}", 2) != 0) {
            add_escaped(&text, *c);
            continue;
        }
        Node *value = fail->args[next++];
        c++;
        text_add(&text, next > RECORD_VALUES + 1 ? "?" : "{}");
        if (next <= RECORD_VALUES + 1) text_format(&values, ", %s", spelled(e, value));
    }
    cpp_line(e, "tlc::fail(%s, %zu%s);", spelled(e, fail->args[0]),
             message_number(cx, e->program, fail->loc, text_string(&text)), text_string(&values));
}

static void emit_print(Emitter *e, const Node *print) {
    Context *cx = e->cx;
    bool has_format = e->release->prints_by_format;
    Text words = {.arena = &cx->arena};
    Text out = {.arena = &cx->arena};
    for (size_t i = 0; i < print->count; i++) {
        Node *value = print->args[i];
        Element element = element_of(value);
        text_add(&words, i ? " " : "");
        if (element == TYPE_STRING) {
            for (const char *c = scalar_text(value->value); *c; c++)
                has_format ? add_escaped(&words, *c) : text_append(&words, c, 1);
            continue;
        }
        const char *type = element == TYPE_F64 ? "float" : scalar_type(cx, value);
        const char *text = spelled(e, value);
        if (element == TYPE_BOOL && !has_format)
            text = arena_format(&cx->arena, "((%s) ? \"true\" : \"false\")", text);
        else if (value->op != OP_VAR || element == TYPE_F64)
            text = arena_format(&cx->arena, "%s(%s)", type, text);
        if (has_format) {
            text_add(&words, "{}");
            text_format(&out, ", %s", text);
            continue;
        }
        if (words.length) text_format(&out, " << %s", cpp_string(cx, text_string(&words)));
        text_format(&out, " << %s", text);
        words = (Text){.arena = &cx->arena};
    }
    text_add(&words, has_format ? "\n" : "");
    const char *rest = cpp_string(cx, text_string(&words));
    if (has_format)
        cpp_line(e, "DPRINT(%s%s);", rest, text_string(&out));
    else
        cpp_line(e, "DPRINT%s%s%s << ENDL();", text_string(&out), words.length ? " << " : "",
                 words.length ? rest : "");
}

/* Blocks. */

static bool is_same_line(Loc a, Loc b) { return a.source == b.source && a.line == b.line; }

static bool is_cited(const Node *statement) {
    return statement->loc.source && statement->op != OP_LET && statement->op != OP_YIELD &&
           statement->op != OP_DST && statement->op != OP_STOP;
}

/* A comment on a line of its own covers what follows, and one after a call only that call. */
static void cite(Emitter *e, const Node *block, size_t position) {
    const Node *statement = block->args[position];
    if (!is_cited(statement) || is_same_line(statement->loc, e->cited)) return;
    size_t next = position + 1;
    while (next < block->count && !is_cited(block->args[next])) next++;
    if (statement->op == OP_DO &&
        (next == block->count || !is_same_line(statement->loc, block->args[next]->loc))) {
        e->aside = citation(e->cx, statement->loc);
    } else {
        cpp_line(e, "// %s", citation(e->cx, statement->loc));
        e->cited = statement->loc;
    }
}

static bool starts_paragraph(const Node *block, size_t position, bool is_outermost) {
    const Node *previous = block->args[position - 1];
    const Node *statement = block->args[position];
    bool ends_step = calls_function(previous, "cb_push") || calls_function(previous, "cb_pop");
    bool starts_step = statement->op == OP_FOR || calls_function(statement, "cb_wait") ||
                       calls_function(statement, "cb_reserve");
    return (is_outermost && position == ir_run_length(block, 0, OP_LET)) ||
           ((ends_step || previous->op == OP_FOR) && starts_step);
}

/* These others are quick only with constant arguments, or start the engines. */
static bool is_worth_sharing(const Node *call) {
    static const char *const others[] = {"matmul_", "mm_", "compute_kernel_", "init_",
                                         "binary_op_"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (!strncmp(call->text, others[i], strlen(others[i]))) return false;
    return true;
}

static void emit_call(Emitter *e, const Node *call) {
    const char *text = cpp_call(&e->speller, call);
    if (e->shares_code && is_worth_sharing(call))
        cpp_line(e, "TLC_SHARED(%s)%s;", call->text, text + strlen(call->text));
    else
        cpp_line(e, "%s;", text);
}

void emit_block(Emitter *e, const Node *block, const Node *owner) {
    Context *cx = e->cx;
    Node *stops = ir_number(cx, TYPE_BOOL, false);
    for (size_t i = 0; i < block->count; i++) {
        Node *statement = block->args[i];
        if (i > 0 && starts_paragraph(block, i, !owner)) e->wants_gap = true;
        cite(e, block, i);
        Nodes let = {0};
        switch (statement->op) {
        case OP_DO: emit_call(e, statement); break;
        case OP_FOR: emit_loop(e, statement); break;
        case OP_IF: emit_branch(e, statement); break;
        case OP_YIELD: emit_yield(e, statement, owner); break;
        case OP_FAIL: emit_failure(e, statement); break;
        case OP_PRINT: emit_print(e, statement); break;
        case OP_DST: break;
        case OP_STOP:
            stops = IR(cx, OP_OR, stops, ir_let(cx, &let, "is_last", statement->args[0]));
            emit_let(e, let.items[0]);
            break;
        case OP_LET:
            (is_runtime_argument(statement) && !owner ? emit_argument : emit_let)(e, statement);
            break;
        default:
            cannot(cx, statement->loc, "run a '%s' in a kernel", op_info(statement->op)->spelling);
        }
    }
    if (stops->op != OP_CONSTANT) cpp_line(e, "if (%s) break;", spelled(e, stops));
}
