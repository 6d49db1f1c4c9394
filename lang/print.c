/* print.c: a module's declarations and functions, as lines of text. */
#include "lang/print.h"

#include "lang/printer.h"

#include <string.h>

enum { INDENT = 2 };

static bool survey_function(void *state, Node *node) {
    Printer *p = state;
    if (node->op == OP_OVER) map_put(p->cx, &p->stepped, range_step(node->args[0]), node->args[0]);
    if (node->op == OP_AT) note_subscripts(p, node->args[0], node->args + 1);
    if (node->op == OP_UPDATE || node->op == OP_WRITE)
        note_subscripts(p, node->args[0], node->args[1]->args);
    return true;
}

void survey_body(Printer *p, Node *body) { ir_walk(p->cx, body, survey_function, p); }

Lines with_repeats_named(Printer *p, Lines lines) {
    /* The names that are still to come must differ from those of every block. */
    p->visible = p->used;
    p->used = (NameMap){0};
    return name_repeats(p, lines);
}

static Line function_line(Printer *p, const Node *function) {
    Scope scope;
    Line line;
    p->cx->here = function->loc;
    if (print_as_kernel(p, function, &line)) return line;
    begin_lines(p, &scope, ir_last(function));
    line = (Line){.text = declare_signature(p, function, "fn"), .has_body = true};
    Nodes refs = {0};
    for (size_t i = 0; i < function->count; i++)
        if (function->args[i]->op == OP_REF) nodes_push(p->cx, &refs, function->args[i]->args[0]);
    survey_body(p, ir_last(function));
    print_statements(p, refs);
    line.body = with_repeats_named(p, end_lines(p));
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

static bool is_short_exit(const Line *line) {
    if (!is_if(line) || line->otherwise.count || line->body.count != 1) return false;
    const char *word = line->body.items[0]->text->form;
    return !strcmp(word, "break") || !strcmp(word, "continue");
}

static bool is_short_with(const Line *line, size_t indent) {
    enum { COLUMNS = 100, BRACES = 5 };
    const Line *only = line->taken && line->body.count == 1 ? line->body.items[0] : NULL;
    return only && !only->has_body && !only->declared &&
           indent + line->text->width + only->text->width + BRACES <= COLUMNS;
}

void write_line(Printer *p, const Line *line, size_t indent, Text *out) {
    if (line->declared) text_add(out, line->declared->is_assigned ? "var " : "const ");
    if (is_short_exit(line) || is_short_with(line, indent)) {
        phrase_write(FORM(p, "$ { $ }", line->text, line->body.items[0]->text), indent, out);
        return;
    }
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

/* Gives the name of a function that is needed but hidden, and then writes nothing. */
static const char *write_module(Context *cx, const Node *module, Text *out) {
    Declarations declarations = {0};
    Phrasebook book = {.arena = &cx->arena};
    Text functions = {.arena = &cx->arena};
    for (size_t i = 0; i < module->count; i++) {
        Printer p = {cx, &cx->arena, module, &book, .declarations = &declarations};
        Line function = function_line(&p, module->args[i]);
        if (i) text_add(&functions, "\n");
        write_line(&p, &function, 0, &functions);
        text_add(&functions, "\n");
    }
    if (declarations.hidden) return declarations.hidden;
    for (size_t i = 0; i < declarations.texts.count; i++) {
        phrase_write(declarations.texts.items[i], 0, out);
        text_add(out, "\n");
    }
    if (declarations.texts.count) text_add(out, "\n");
    for (size_t i = 0; i < declarations.kernels.count; i++)
        text_format(out, "%s\n\n", declarations.kernels.items[i]->form);
    text_add(out, text_string(&functions));
    return NULL;
}

static Node *with_entry_renamed(Context *cx, const Node *module, const char *name) {
    const char *other = name;
    while (is_hidden(&(Printer){.module = module}, other))
        other = arena_format(&cx->arena, "own_%s", other);
    Nodes functions = {0};
    for (size_t i = 0; i < module->count; i++) {
        Node *function = module->args[i];
        cx->here = function->loc;
        if (!strcmp(function->text, name)) {
            diag_warning(&cx->diagnostics, function->loc,
                         "'%s' is printed as '%s', since the source needs the library's '%s' too",
                         name, other, name);
            function = ir_make(cx, (Head){.op = function->op, .text = other}, function->args,
                               function->count);
        }
        nodes_push(cx, &functions, function);
    }
    return ir_list(cx, OP_MODULE, functions);
}

bool lang_print(Context *cx, Node *module, Text *out) {
    for (const char *hidden; (hidden = write_module(cx, module, out));)
        module = with_entry_renamed(cx, module, hidden);
    return !cx->diagnostics.error_count;
}
