/* report.c: the checker's diagnostics, where they point, and its limits. */
#include "lang/report.h"

#include <string.h>

enum { MAX_CALL_NOTES = 8 };

static bool in_library(const Frame *frame) {
    return frame && frame->declaration->module->is_library;
}

static void note_calls(Checker *c) {
    Loc last = c->place;
    size_t notes = 0;
    for (const Frame *frame = c->frame; frame && frame->caller; frame = frame->caller) {
        if (frame->call.line == last.line || notes++ >= MAX_CALL_NOTES) continue;
        diag_note(&c->cx->diagnostics, frame->call, "in '%s', which is used here",
                  frame->declaration->name);
        last = frame->call;
    }
}

static void report(Checker *c, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

static void report(Checker *c, const char *format, va_list arguments) {
    Text message = {.arena = &c->cx->arena};
    const Frame *called = c->frame;
    while (in_library(called) && in_library(called->caller)) called = called->caller;
    if (in_library(called)) text_format(&message, "in %s: ", called->declaration->name);
    text_vformat(&message, format, arguments);
    diag_error(&c->cx->diagnostics, c->place, "%s", text_string(&message));
}

void reject(Checker *c, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(c, format, arguments);
    va_end(arguments);
    note_calls(c);
    longjmp(c->failure, 1);
}

void reject_with_note(Checker *c, Loc other, const char *note, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(c, format, arguments);
    va_end(arguments);
    diag_note(&c->cx->diagnostics, other, "%s", note);
    note_calls(c);
    longjmp(c->failure, 1);
}

void attempt_statement(Checker *c, Node *syntax, void (*check)(Checker *c, Node *syntax)) {
    check(c, syntax);
}

void unsupported(Checker *c, const char *what) { reject(c, "not supported yet: %s", what); }

void warn_once(Checker *c, const char *message) {
    Diagnostics *diagnostics = &c->cx->diagnostics;
    for (size_t i = 0; i < diagnostics->list.count; i++) {
        const Diagnostic *earlier = &diagnostics->list.items[i];
        if (earlier->loc.line == c->place.line && !strcmp(earlier->message, message)) return;
    }
    diag_warning(diagnostics, c->place, "%s", message);
}

void locate(Checker *c, Loc loc) {
    if (!in_library(c->frame))
        c->place = c->cx->here = loc;
    else if (!c->file.declarations.count)
        c->place = loc; /* no user's code is being checked */
}

Loc enter_syntax(Checker *c, const Node *syntax) {
    Loc outer = c->place;
    locate(c, syntax->loc);
    if (++c->depth > MAX_CHECK_DEPTH)
        reject(c, "this nests more than %d deep once calls are inlined", MAX_CHECK_DEPTH);
    if (++c->steps > MAX_CHECK_STEPS)
        reject(c, "the entry point has more than %d operations once calls are inlined",
               MAX_CHECK_STEPS);
    return outer;
}

void leave_syntax(Checker *c, Loc outer) {
    c->depth--;
    locate(c, outer);
}

/* Half the IR's limit leaves room for the statements around a value, and for the passes. */
void limit_depth(Checker *c, const Node *node) {
    if (node->depth > IR_MAX_DEPTH / 2)
        reject(c, "this value nests more than %d operations deep once calls are inlined",
               IR_MAX_DEPTH / 2);
}

const char *describe_value(Checker *c, Value value) {
    switch (value.kind) {
    case VALUE_NOTHING: return "a call that returns nothing";
    case VALUE_DATA: return ir_describe(c->cx, value.node->type);
    case VALUE_LITERAL: return value.literal.is_float ? "a float" : "an integer";
    case VALUE_TYPE: return FORMAT(c, "the type %s", ir_describe(c->cx, value.node));
    case VALUE_SPAN: return FORMAT(c, "the span '%s'", value.node->text);
    case VALUE_LIST: return "a list";
    case VALUE_TUPLE: return FORMAT(c, "%zu results", value.items.count);
    case VALUE_STRING: return "a string";
    case VALUE_ANY: break;
    }
    return "'_'";
}

const char *suggestion_advice(Checker *c, const Suggestion *suggestion) {
    return suggestion->best ? FORMAT(c, "; did you mean '%s'?", suggestion->best) : "";
}
