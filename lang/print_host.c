/* print_host.c: calls of C functions, and the `extern` lines that they need. */
#include "lang/printer.h"

#include <string.h>

static bool is_among(const Node *variable, Nodes nodes) {
    for (size_t i = 0; i < nodes.count; i++)
        if (nodes.items[i] == variable) return true;
    return false;
}

static const char *any_size_type(Printer *p, const Node *value) {
    const char *element = element_name(element_of(value));
    if (!is_tensor(value)) return element;
    Text type = {.arena = p->arena};
    text_format(&type, "Tensor<%s, [_", element);
    for (size_t axis = 1; axis < rank_of(value); axis++) text_add(&type, ", _");
    text_add(&type, "]>");
    return text_string(&type);
}

/* Whether a function of this name would hide one that the printed source may call. */
static bool is_needed_name(Printer *p, const char *name) {
    static const char *const names[] = {"sum",    "prod", "where", "iota", "transpose",
                                        "assert", "dim",  "print", "str"};
    Op op;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!strcmp(names[i], name)) return true;
    return is_reserved_name(name) || is_hidden(p, name) ||
           op_from_spelling(name, LEVEL_CHECKED, &op);
}

static Phrase *signature_of(Printer *p, Nodes arguments, Nodes changed, const Node *result) {
    Phrases parameters = {0};
    for (size_t i = 0; i < arguments.count; i++) {
        const Node *argument = arguments.items[i];
        LIST_PUSH(p->arena, &parameters,
                  WORD(p, arena_format(p->arena, "a%zu: %s%s", i,
                                       is_among(argument, changed) ? "ref " : "",
                                       any_size_type(p, argument))));
    }
    Phrase *signature = FORM(p, "($)", phrase_join(p->book, ",\n", parameters));
    return result ? FORM(p, "$\n-> $", signature, WORD(p, any_size_type(p, result))) : signature;
}

/* Takes back the last line, if that only works out a string for the statement in hand. */
static Phrase *argument_phrase(Printer *p, Node *argument) {
    Scope *scope = p->scope;
    const Line *last = scope->lines.count ? scope->lines.items[scope->lines.count - 1] : NULL;
    if (!last || last->variable != argument || !last->string || !is_spent(p, argument))
        return scalar_phrase(p, argument, false);
    size_t mentions = 0;
    for (size_t i = scope->position + 1; i-- > 0;) {
        Node *statement = scope->block->args[i];
        for (size_t j = 0; j < statement->count; j++)
            mentions += ir_mentions(p->cx, statement->args[j], argument);
        if (statement->count && ir_defined(statement->args[0]) == argument) break;
    }
    if (mentions > 2) return scalar_phrase(p, argument, false);
    scope->lines.count--;
    release_name(p, last->declared->name);
    return last->string;
}

static Phrase *string_operator(Printer *p, const char *form, Precedence precedence,
                               Nodes operands) {
    Phrase *right = argument_phrase(p, operands.items[1]);
    Phrase *left = argument_phrase(p, operands.items[0]);
    return phrase_make(
        p->book, (Phrase){form, PARTS(left, right), precedence, BINDS_SUM, .rest_need = BINDS_SUM});
}

/* What str(x) was given, or null. */
static Node *shown_value(const char *symbol, Nodes arguments) {
    if (!starts_with(symbol, "tl_string_of_") || !arguments.count) return NULL;
    Node *value = arguments.items[0];
    if (arguments.count == 1) return value;
    if (value->op == OP_CAST && element_is_float(element_of(value->args[1])) &&
        element_of(value) == TYPE_F64)
        value = value->args[1];
    const Node *type = arguments.items[1];
    bool is_exact = type->op == OP_CONSTANT && element_of(type) == TYPE_STRING &&
                    !strcmp(scalar_text(type->value), element_name(element_of(value)));
    return is_exact ? value : NULL;
}

/* The language's own spelling of a call of libtl, or null. */
static Phrase *built_in_call(Printer *p, const char *symbol, Nodes arguments) {
    if (!strcmp(symbol, "tl_string_join") && arguments.count == 2)
        return string_operator(p, "$ +\n$", BINDS_SUM, arguments);
    if (!strcmp(symbol, "tl_string_equals") && arguments.count == 2)
        return string_operator(p, "$ ==\n$", BINDS_COMPARISON, arguments);
    if (!strcmp(symbol, "tl_string_copy") && arguments.count == 1)
        return argument_phrase(p, arguments.items[0]);
    if (!strcmp(symbol, "tl_print") && arguments.count == 1 && !is_hidden(p, "print"))
        return FORM(p, "print($)", argument_phrase(p, arguments.items[0]));
    Node *shown = is_hidden(p, "str") ? NULL : shown_value(symbol, arguments);
    return shown ? FORM(p, "str($)", scalar_phrase(p, shown, false)) : NULL;
}

static Phrase *extern_call(Printer *p, const char *symbol, Nodes arguments, Phrase *signature) {
    Phrases values = {0};
    for (size_t i = 0; i < arguments.count; i++)
        LIST_PUSH(p->arena, &values, scalar_phrase(p, arguments.items[i], true));
    const char *stem = is_needed_name(p, symbol) ? arena_format(p->arena, "c_%s", symbol) : symbol;
    const char *name = declare_once(p, "extern fn $$", stem, signature, symbol);
    return FORM(p, "$($)", WORD(p, name), phrase_join(p->book, ",\n", values));
}

void print_view(Printer *p, Node *variable, Node *address) {
    Nodes arguments = {(Node *[]){address, variable}, 2, 0};
    Phrase *signature = signature_of(p, arguments, (Nodes){&variable, 1, 0}, NULL);
    add_line(p, extern_call(p, "tl_pending_copy", arguments, signature));
}

bool print_assertion(Printer *p, Node *condition, Lines on_failure) {
    Phrase *text = on_failure.count == 1 ? on_failure.items[0]->raised : NULL;
    if (!text) return false;
    add_line(p, FORM(p, "assert($,\n$)", scalar_phrase(p, condition, false),
                     guarded_phrase(p, PHRASE_GUARDED, text)));
    return true;
}

static bool print_raise(Printer *p, Node *message) {
    const Lines *lines = &p->scope->lines;
    const Line *last = lines->count ? lines->items[lines->count - 1] : NULL;
    const Phrase *text = last && last->variable == message ? last->string : NULL;
    if (!text || text->precedence != BINDS_SUM || is_hidden(p, "assert") ||
        text->parts.items[0] != value_phrase(p, NULL, ir_text(p->cx, "assertion failed: ")))
        return false;
    argument_phrase(p, message);
    Phrase *own = text->parts.items[1];
    add_line(p, FORM(p, "assert(false,\n$)", own))->raised = own;
    return true;
}

void print_call(Printer *p, Node *call) {
    /* The checker adds these itself. */
    static const char *const implied[] = {"tl_host_mark", "tl_host_keep", "tl_host_sweep"};
    for (size_t i = 0; i < COUNT_OF(implied); i++)
        if (!strcmp(call->text, implied[i])) return;
    size_t carries = ir_run_length(call, 0, OP_CARRY);
    Nodes arguments = {call->args + carries, call->count - carries, 0};
    if (!strcmp(call->text, "tl_raise") && call->count == 1 && print_raise(p, call->args[0]))
        return;
    Nodes changed = {0};
    Node *result = NULL;
    for (size_t i = 0; i < carries; i++) {
        Node *variable = call->args[i]->args[0];
        if (!is_among(variable, arguments)) {
            result = variable;
            continue;
        }
        start_carrying(p, call, i)->is_assigned = true;
        nodes_push(p->cx, &changed, variable);
    }
    Phrase *own = changed.count ? NULL : built_in_call(p, call->text, arguments);
    Phrase *text =
        own ? own
            : extern_call(p, call->text, arguments, signature_of(p, arguments, changed, result));
    if (!result) {
        add_line(p, text);
        return;
    }
    Slot *slot = new_slot(p, result->text);
    Line *line = add_line(p, FORM(p, "$ =\n$", WORD(p, slot->name), text));
    *line =
        (Line){line->text, slot, result, .string = element_of(result) == TYPE_STRING ? own : NULL};
    occupy(p, slot, result);
}
