/* report.c: the checker's diagnostics, where they point, and its limits. */
#include "lang/report.h"

#include <string.h>

enum { MAX_CALL_NOTES = 8 };

static bool in_library(const Frame *frame) {
    return frame && frame->declaration->module->is_library;
}

/* The library function that the user called, if the checker is inside one. */
static const Frame *library_call(const Checker *c) {
    const Frame *called = c->frame;
    while (in_library(called) && in_library(called->caller)) called = called->caller;
    return in_library(called) ? called : NULL;
}

/* The library's source means nothing to the user; what they passed to it does. */
static void note_arguments(Checker *c, const Frame *called) {
    if (called->declaration->syntax->op != OP_FN) return;
    const Node *parameters = called->declaration->syntax->args[FUNCTION_PARAMETERS];
    Text given = {.arena = &c->cx->arena};
    size_t count = 0;
    for (size_t i = 0; i < parameters->count; i++) {
        const Binding *binding = called->signature;
        while (binding && strcmp(binding->name, parameters->args[i]->text) != 0)
            binding = binding->outer;
        if (binding && binding->value.kind == VALUE_DATA && is_tensor(binding->value.node))
            text_format(&given, "%s'%s' is %s", count++ ? ", " : "", binding->name,
                        describe_value(c, binding->value));
    }
    if (count > 1) diag_note(&c->cx->diagnostics, c->place, "here %s", text_string(&given));
}

static void note_calls(Checker *c) {
    Loc last = c->place;
    size_t notes = 0;
    for (const Frame *frame = c->frame; frame && frame->caller; frame = frame->caller) {
        bool is_shown = frame->call.source == last.source && frame->call.line == last.line;
        if (is_shown || notes++ >= MAX_CALL_NOTES) continue;
        diag_note(&c->cx->diagnostics, frame->call,
                  declares_function(frame->declaration) ? "in the call of '%s' here"
                                                        : "in '%s', which is used here",
                  frame->declaration->name);
        last = frame->call;
    }
}

/* A function is checked anew for each call, and a constant for each use. */
static bool is_reported(const Checker *c) {
    const Diagnostics *diagnostics = &c->cx->diagnostics;
    for (size_t i = 0; c->recovery->failures && i < diagnostics->list.count; i++) {
        const Diagnostic *earlier = &diagnostics->list.items[i];
        if (earlier->severity == SEVERITY_ERROR && loc_equal(earlier->loc, c->place)) return true;
    }
    return false;
}

static void report(Checker *c, const char *message) {
    Diagnostics *diagnostics = &c->cx->diagnostics;
    struct Recovery *recovery = c->recovery;
    if (is_reported(c)) return;
    if (recovery->failures && diagnostics->error_count >= MAX_ERRORS) {
        diag_too_many(diagnostics, c->place);
        recovery->is_hopeless = true;
        return;
    }
    const Frame *called = library_call(c);
    if (called) message = FORMAT(c, "in %s: %s", called->declaration->name, message);
    diag_error(diagnostics, c->place, "%s", message);
    for (size_t i = 0; i < recovery->notes.count; i++)
        LIST_PUSH(&c->cx->arena, &diagnostics->list, recovery->notes.items[i]);
    if (called) note_arguments(c, called);
    note_calls(c);
}

void abandon(Checker *c) {
    c->recovery->failures++;
    c->recovery->notes.count = 0;
    longjmp(c->failure, 1);
}

void note(Checker *c, Loc loc, const char *format, ...) {
    const Source *library = c->library.declarations.items[0].text.source;
    if (!loc.line || loc.source == library || loc_equal(loc, c->place)) return;
    Text message = {.arena = &c->cx->arena};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&message, format, arguments);
    va_end(arguments);
    LIST_PUSH(&c->cx->arena, &c->recovery->notes,
              (Diagnostic){SEVERITY_NOTE, loc, text_string(&message)});
}

void reject(Checker *c, const char *format, ...) {
    Text message = {.arena = &c->cx->arena};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&message, format, arguments);
    va_end(arguments);
    report(c, text_string(&message));
    abandon(c);
}

void reject_with_note(Checker *c, Loc other, const char *remark, const char *format, ...) {
    Text message = {.arena = &c->cx->arena};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&message, format, arguments);
    va_end(arguments);
    note(c, other, "%s", remark);
    reject(c, "%s", text_string(&message));
}

void warn_once(Checker *c, const char *message) {
    Diagnostics *diagnostics = &c->cx->diagnostics;
    for (size_t i = 0; i < diagnostics->list.count; i++) {
        const Diagnostic *earlier = &diagnostics->list.items[i];
        if (earlier->loc.source == c->place.source && earlier->loc.line == c->place.line &&
            !strcmp(earlier->message, message))
            return;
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
    if (c->recovery->failures && syntax->op == OP_NAME) refuse_poison(c, syntax->text);
    c->recovery->is_hopeless |= c->depth >= MAX_CHECK_DEPTH || c->steps >= MAX_CHECK_STEPS;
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
    case VALUE_STRUCT: return FORMAT(c, "the struct %s", value.node->text);
    case VALUE_STRING: return "a string";
    case VALUE_BUFFER: return FORMAT(c, "the buffer '%s'", value.node->text);
    case VALUE_SEMAPHORE: return FORMAT(c, "the semaphore '%s'", value.node->text);
    case VALUE_ANY: break;
    }
    return "'_'";
}

const char *suggestion_advice(Checker *c, const Suggestion *suggestion) {
    return suggestion->best ? FORMAT(c, "; did you mean '%s'?", suggestion->best) : "";
}
