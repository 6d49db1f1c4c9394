/* calls.c: calls of C functions.
 *
 * A header that this file includes may declare the symbol too, with other types. So each function
 * is declared under a name of its own, and an assembler label gives it the real one. */
#include "backends/c/emitter.h"

#include <inttypes.h>

static const char *parameter_types(Emitter *e, const Node *call) {
    Text types = {.arena = &e->cx->arena};
    for (size_t i = ir_run_length(call, 0, OP_CARRY); i < call->count; i++) {
        const Node *operand = call->args[i];
        text_format(&types, "%s%s%s", types.length ? ", " : "",
                    is_tensor(operand) ? "tl_tensor" : c_scalar_type(element_of(operand)),
                    is_tensor(operand) || call_carries(call, operand) ? " *" : "");
    }
    return types.length ? text_string(&types) : "void";
}

static const char *declare_function(Emitter *e, const Node *call) {
    const Node *returned = call_returned(call);
    const char *result = returned ? c_scalar_type(element_of(returned)) : "void";
    const char *parameters = parameter_types(e, call);
    /* `tlc run` has found the user's own functions, which the loader might take for libc's. */
    uintptr_t address = (uintptr_t)names_get(&e->cx->linked, call->text);
    if (address) return FORMAT(e, "((%s (*)(%s))0x%" PRIxPTR ")", result, parameters, address);

    const char *key = FORMAT(e, "%s %s(%s)", result, call->text, parameters);
    const char *name = names_get(&e->externs, key);
    if (name && need_helper(e, name)) return name;
    bool has_another_type = names_get(&e->externs, call->text);
    name = has_another_type ? FORMAT(e, "tl_extern%zu_%s", e->externs.count, call->text)
                            : FORMAT(e, "tl_extern_%s", call->text);
    names_put(&e->cx->arena, &e->externs, call->text, (void *)name);
    names_put(&e->cx->arena, &e->externs, key, (void *)name);
    const char *code =
        FORMAT(e, "%s %s(%s) __asm__(\"%s\");\n", result, name, parameters, call->text);
    define_helper(e, name, e->noted.count, (Helper){.is_scalar = true, .native = code});
    return name;
}

static const char *spell_tensor(Emitter *e, Node *tensor) {
    Text shape = {.arena = &e->cx->arena};
    for (size_t axis = 0; axis < rank_of(tensor); axis++)
        text_format(&shape, "%s%s", axis ? ", " : "", spell(e, size_of(tensor, axis)).text);
    return FORMAT(e, "&(tl_tensor){(void *)%s, {TL_CPU, 0}, %zu, %s, %s, NULL, 0}",
                  spell(e, tensor).text, rank_of(tensor),
                  dtype_initializer(e, element_dtype(element_of(tensor))),
                  shape.length ? FORMAT(e, "(int64_t[]){%s}", text_string(&shape)) : "NULL");
}

void emit_call(Emitter *e, Node *call) {
    size_t first = ir_run_length(call, 0, OP_CARRY);
    size_t count = call->count - first;
    Node *const *operands = call->args + first;
    Expression *arguments = arena_array(&e->cx->arena, count, sizeof *arguments);
    for (size_t i = 0; i < count; i++) announce_value(e, operands[i]);
    for (size_t i = 0; i < count; i++) {
        if (is_tensor(operands[i]))
            arguments[i] = primary(spell_tensor(e, operands[i]));
        else if (call_carries(call, operands[i]))
            arguments[i] = primary(FORMAT(e, "&%s", spell(e, operands[i]).text));
        else
            arguments[i] = spell(e, operands[i]);
    }
    const char *spelled = spell_call(e, declare_function(e, call), arguments, count).text;
    const Node *returned = call_returned(call);
    emit_line(e, "%s%s%s;", returned ? symbol_of(e, returned)->name : "", returned ? " = " : "",
              spelled);
    emit_return_on_failure(e, FORMAT(e, "tl_frame_resume(%s, %s)", need(e, e->routine.frame),
                                     spell_location(e, call)));
}
