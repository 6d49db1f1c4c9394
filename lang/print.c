/* print.c: each function's signature, and its lines as text. */
#include "lang/print.h"

#include "compiler/ir/function.h"
#include "lang/printer.h"

#include <string.h>

enum { INDENT = 2 };

static const char NAME_CHARACTERS[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

/* The caller knows these by name, so they keep it. */
static void declare_given(Printer *p, Node *variable, bool is_ref) {
    Slot *slot = arena_alloc(p->arena, sizeof *slot);
    bool is_plain = !variable->text[strspn(variable->text, NAME_CHARACTERS)];
    bool is_free = is_plain && !names_get(&p->visible, variable->text);
    *slot = (Slot){.name = is_free ? variable->text : take_name(p, variable->text),
                   .is_parameter = !is_ref};
    names_put(p->arena, &p->visible, slot->name, p);
    names_put(p->arena, &p->used, slot->name, p);
    occupy(p, slot, variable);
}

static Phrase *parameter_phrase(Printer *p, const Node *parameter) {
    const Node *variable = parameter->args[0];
    Phrase *text = FORM(p, parameter->op == OP_REF ? "$: ref $" : "$: $",
                        WORD(p, slot_of(p, variable)->name), type_phrase(p, variable->type));
    if (parameter->count < 2) return text;
    return FORM(p, "$ = $", text, stored_phrase(p, NULL, parameter->args[1]));
}

/* A size that only the body knows is left open. */
static Phrase *result_type(Printer *p, const Node *result) {
    Nodes sizes = {0};
    for (size_t axis = 0; axis < rank_of(result); axis++) {
        Node *size = size_of(result, axis);
        Nodes variables = ir_free_variables(p->cx, size);
        bool is_known = !ir_contains(p->cx, size, OP_AT);
        for (size_t i = 0; i < variables.count; i++) {
            const Slot *slot = slot_of(p, variables.items[i]);
            is_known &= slot && slot->is_parameter;
        }
        if (!is_known) {
            size = ir_size_variable(p->cx, "_");
            map_put(p->cx, &p->spelled, size, name_phrase(p, "_", size));
        }
        nodes_push(p->cx, &sizes, size);
    }
    return type_phrase(p, sizes.count
                              ? type_tensor(p->cx, element_of(result), sizes.items, sizes.count)
                              : result->type);
}

static Phrase *with_hints(Printer *p, Phrase *head, const Node *body) {
    Phrases hints = {0};
    for (size_t i = 0; i < ir_run_length(body, 0, OP_HINT); i++) {
        const Node *hint = body->args[i];
        Phrases values = {0};
        for (size_t j = 0; j < hint->count; j++)
            LIST_PUSH(p->arena, &values, stored_phrase(p, NULL, hint->args[j]));
        LIST_PUSH(p->arena, &hints,
                  FORM(p, "$=[$]", WORD(p, hint->text), phrase_join(&p->book, ", ", values)));
    }
    return hints.count ? FORM(p, "$\nwith $", head, phrase_join(&p->book, ",\n", hints)) : head;
}

static Phrase *signature_phrase(Printer *p, const Node *function, FunctionParts parts) {
    Phrases parameters = {0};
    Phrases results = {0};
    for (size_t i = 0; i < parts.parameters.count; i++)
        LIST_PUSH(p->arena, &parameters, parameter_phrase(p, parts.parameters.items[i]));
    for (size_t i = 0; i < parts.outputs.count; i++)
        LIST_PUSH(p->arena, &results, result_type(p, ir_last(parts.body)->args[i]));
    Phrase *head =
        FORM(p, "fn $($)", WORD(p, function->text), phrase_join(&p->book, ",\n", parameters));
    if (results.count)
        head = FORM(p, results.count > 1 ? "$\n-> ($)" : "$\n-> $", head,
                    phrase_join(&p->book, ",\n", results));
    return with_hints(p, head, parts.body);
}

static Line function_line(Printer *p, const Node *function) {
    FunctionParts parts = function_parts(p->cx, function);
    Scope scope;
    Nodes refs = {0};
    p->cx->here = function->loc;
    begin_lines(p, &scope, parts.body);
    for (size_t i = 0; i < parts.parameters.count; i++) {
        const Node *parameter = parts.parameters.items[i];
        declare_given(p, parameter->args[0], parameter->op == OP_REF);
        if (parameter->op == OP_REF) nodes_push(p->cx, &refs, parameter->args[0]);
    }
    for (size_t i = 0; i < parts.sizes.count; i++) declare_given(p, parts.sizes.items[i], false);
    Line line = {.text = signature_phrase(p, function, parts), .has_body = true};
    print_statements(p, refs);
    line.body = end_lines(p);
    p->visible = p->used;
    p->used = (NameMap){0};
    line.body = name_repeats(p, line.body);
    return line;
}

/* The file's name alone, so that the text does not depend on where it was compiled. */
static void write_citation(Loc loc, size_t indent, Text *out) {
    const char *slash = strrchr(loc.source->path, '/');
    const char *name = slash ? slash + 1 : loc.source->path;
    text_format(out, "%*s# ", (int)indent, "");
    for (; *name; name++) text_append(out, (unsigned char)*name < ' ' ? "?" : name, 1);
    text_format(out, ":%u\n", loc.line);
}

static void write_lines(Printer *p, Lines lines, size_t indent, Text *out);

static bool is_if(const Line *line) { return line->has_body && !strcmp(line->text->form, "if $"); }

static void write_line(Printer *p, const Line *line, size_t indent, Text *out) {
    if (line->declared) text_add(out, line->declared->is_assigned ? "var " : "const ");
    phrase_write(line->has_body ? FORM(p, "$ {", line->text) : line->text, indent, out);
    if (!line->has_body) return;
    write_lines(p, line->body, indent + INDENT, out);
    if (line->otherwise.count == 1 && is_if(line->otherwise.items[0])) {
        text_add(out, " else ");
        write_line(p, line->otherwise.items[0], indent, out);
    } else if (line->otherwise.count) {
        text_add(out, " else {");
        write_lines(p, line->otherwise, indent + INDENT, out);
    }
}

/* From after the opening brace to the closing one. */
static void write_lines(Printer *p, Lines lines, size_t indent, Text *out) {
    text_add(out, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        const Line *line = lines.items[i];
        if (line->cited.source && line->cited.line) write_citation(line->cited, indent, out);
        text_format(out, "%*s", (int)indent, "");
        write_line(p, line, indent, out);
        text_add(out, "\n");
    }
    text_format(out, "%*s}", (int)(indent - INDENT), "");
}

bool lang_print(Context *cx, Node *module, Text *out) {
    Externs externs = {0};
    Phrasebook book = {.arena = &cx->arena};
    Text functions = {.arena = &cx->arena};
    for (size_t i = 0; i < module->count; i++) {
        Printer p = {cx, &cx->arena, module, book, .externs = &externs};
        Line function = function_line(&p, module->args[i]);
        if (i || externs.declarations.count) text_add(&functions, "\n");
        write_line(&p, &function, 0, &functions);
        text_add(&functions, "\n");
        book = p.book;
    }
    for (size_t i = 0; i < externs.declarations.count; i++) {
        phrase_write(externs.declarations.items[i], 0, out);
        text_add(out, "\n");
    }
    text_add(out, text_string(&functions));
    return !cx->diagnostics.error_count;
}
