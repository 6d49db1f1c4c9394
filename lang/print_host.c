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
    static const char *const names[] = {"sum",       "prod",   "where", "iota",
                                        "transpose", "assert", "dim"};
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

void print_call(Printer *p, Node *call) {
    /* The checker adds these itself. */
    if (!strcmp(call->text, "tl_host_mark") || !strcmp(call->text, "tl_host_sweep")) return;
    size_t carries = ir_run_length(call, 0, OP_CARRY);
    Nodes arguments = {call->args + carries, call->count - carries, 0};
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
    Phrases values = {0};
    for (size_t i = 0; i < arguments.count; i++)
        LIST_PUSH(p->arena, &values, scalar_phrase(p, arguments.items[i], true));
    const char *symbol = call->text;
    const char *stem = is_needed_name(p, symbol) ? arena_format(p->arena, "c_%s", symbol) : symbol;
    const char *name =
        declare_once(p, "extern fn $$", stem, signature_of(p, arguments, changed, result), symbol);
    Phrase *text = FORM(p, "$($)", WORD(p, name), phrase_join(p->book, ",\n", values));
    if (!result) {
        add_line(p, text);
        return;
    }
    Slot *slot = new_slot(p, result->text);
    add_line(p, FORM(p, "$ =\n$", WORD(p, slot->name), text))->declared = slot;
    occupy(p, slot, result);
}
