/* calls.c: calls of C functions, by the platform's convention. */
#include "backends/llvm/generator.h"

#include <string.h>

static Value gen_tensor(Generator *g, Node *tensor) {
    Value data = gen_value(g, tensor);
    Value shape = gen_index_array(g, tensor->type->args + 1, rank_of(tensor));
    return build_record(g, VALUES(data, const_i32(g, TL_CPU), const_i32(g, 0),
                                  const_i32(g, (int64_t)rank_of(tensor)),
                                  const_dtype(g, element_dtype(element_of(tensor))), shape,
                                  LLVMConstNull(g->pointer), const_i64(g, 0)));
}

static Value gen_argument(Generator *g, const Node *call, Node *operand) {
    if (is_tensor(operand)) return gen_tensor(g, operand);
    Element element = element_of(operand);
    Value value = gen_value(g, operand);
    if (call_carries(call, operand)) {
        value = LLVMBuildZExtOrBitCast(g->builder, value, gen_stored_type(g, element), "");
        return build_record(g, &value, 1);
    }
    return value;
}

static void mark_call(Generator *g, Value call, LLVMAttributeIndex place, const char *name) {
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    LLVMAddCallSiteAttribute(call, place, LLVMCreateEnumAttribute(g->llvm, kind, 0));
}

/* How far a narrow argument is widened depends on the platform, and on whether it is stacked. */
static void mark_narrow_arguments(Generator *g, Value made, const Node *call, size_t first) {
    for (size_t i = first; i < call->count; i++) {
        const Node *operand = call->args[i];
        if (is_tensor(operand) || call_carries(call, operand)) continue;
        if (element_is_narrow(element_of(operand)))
            mark_call(g, made, (LLVMAttributeIndex)(i - first + 1),
                      element_is_signed(element_of(operand)) ? "signext" : "zeroext");
    }
}

void gen_call(Generator *g, Node *call) {
    size_t first = ir_run_length(call, 0, OP_CARRY);
    size_t count = call->count - first;
    Value *arguments = (Value *)arena_array(&g->cx->arena, count, sizeof(Value));
    for (size_t i = 0; i < count; i++) arguments[i] = gen_argument(g, call, call->args[first + i]);
    const Node *returned = call_returned(call);
    Type type = returned ? gen_element_type(g, element_of(returned)) : g->none;
    Value result = call_external(g, call->text, type, arguments, count);

    /* What LLVM knows of a name in libc need not hold for the user's function of that name. */
    mark_call(g, result, LLVMAttributeFunctionIndex, "nobuiltin");
    mark_narrow_arguments(g, result, call, first);

    return_on_failure(g, call_external(g, "tl_frame_resume", g->i32,
                                       VALUES(g->routine.frame, gen_location(g, call))));
    if (returned) bind_variable(g, returned, result);
    for (size_t i = 0; i < count; i++) {
        const Node *operand = call->args[first + i];
        if (!is_tensor(operand) && call_carries(call, operand))
            bind_variable(g, operand, gen_load_scalar(g, element_of(operand), arguments[i]));
    }
}
