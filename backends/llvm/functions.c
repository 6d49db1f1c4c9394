/* functions.c: a function as a tl_signature, a body for tl_call, and an exported wrapper. */
#include "backends/c/interface.h"
#include "backends/llvm/generator.h"
#include "compiler/ir/function.h"

#include <string.h>

static const char *part_name(Generator *g, const char *part) {
    return arena_format(&g->cx->arena, "%s.%s", g->name, part);
}

static Value gen_signature(Generator *g, const tl_signature *signature, int max_threads) {
    Type row = LLVMStructTypeInContext(g->llvm, TYPES(g->pointer, g->i32, g->i16, g->i16), false);
    Value *rows = (Value *)arena_array(&g->cx->arena, signature->count, sizeof(Value));
    for (int i = 0; i < signature->count; i++) {
        const tl_parameter *parameter = &signature->parameters[i];
        Value fields[] = {const_string(g, parameter->name), const_dtype(g, parameter->dtype),
                          LLVMConstInt(g->i16, parameter->role, false),
                          LLVMConstInt(g->i16, parameter->rank, false)};
        rows[i] = LLVMConstStructInContext(g->llvm, fields, COUNT_OF(fields), false);
    }
    Value name = const_string(g, signature->name);
    Value location = const_string(g, signature->location);
    Value parameters =
        const_global(g, part_name(g, "parameters"), LLVMConstArray2(row, rows, signature->count));
    Value fields[] = {name, location, parameters, const_i32(g, signature->count),
                      const_i32(g, max_threads)};
    return const_global(g, part_name(g, "signature"),
                        LLVMConstStructInContext(g->llvm, fields, COUNT_OF(fields), false));
}

static Value gen_body(Generator *g, Node *function) {
    FunctionParts parts = function_parts(g->cx, function);
    Interrupted outer = begin_routine(g, part_name(g, "body"), g->i32, TYPES(g->pointer));
    g->routine.frame = LLVMGetParam(g->routine.function, 0);
    g->positions = g->alias_tags = (NodeMap){0};
    g->first_result = parts.parameters.count;
    for (int i = 0; i < (int)parts.parameters.count; i++) {
        Node *variable = parts.parameters.items[i]->args[0];
        map_add(g->cx, &g->positions, variable, i);
        Value value = call_external(g, "tl_frame_data", g->pointer,
                                    VALUES(g->routine.frame, const_i64(g, i)));
        if (is_tensor(variable))
            set_alias_family(g, variable, arena_format(&g->cx->arena, "parameter %d", i));
        else
            value = gen_load_scalar(g, element_of(variable), value);
        bind_variable(g, variable, value);
    }
    gen_statement(g, function_prologue(g->cx, function));
    gen_statement(g, parts.body);
    LLVMBuildRet(g->builder, const_i32(g, TL_OK));
    return end_routine(g, outer);
}

static Type exported_type(Generator *g, const tl_parameter *parameter) {
    switch (c_passing(parameter)) {
    case PASS_VALUE: return gen_stored_type(g, c_element(parameter));
    case PASS_AS_FLOAT: return gen_element_type(g, TYPE_F32);
    case PASS_POINTER: break;
    }
    return g->pointer;
}

/* What tl_call takes for one of the wrapper's arguments. */
static Value argument_address(Generator *g, const tl_parameter *parameter, Value argument) {
    switch (c_passing(parameter)) {
    case PASS_VALUE: return build_record(g, &argument, 1);
    case PASS_AS_FLOAT: {
        Value slot = build_slot(g, g->i16);
        Value wide = LLVMBuildFPExt(g->builder, argument, gen_element_type(g, TYPE_F64), "");
        call_external(g, "tl_element_set", g->none,
                      VALUES(const_dtype(g, parameter->dtype), slot, const_i64(g, 0), wide));
        return slot;
    }
    case PASS_POINTER: break;
    }
    return argument;
}

static Value pack_arguments(Generator *g, const tl_signature *signature) {
    Value *addresses = (Value *)arena_array(&g->cx->arena, signature->count, sizeof(Value));
    for (int i = 0; i < signature->count; i++) {
        const tl_parameter *parameter = &signature->parameters[i];
        Value argument = LLVMGetParam(g->routine.function, i);
        LLVMSetValueName2(argument, parameter->name, strlen(parameter->name));
        addresses[i] = argument_address(g, parameter, argument);
    }
    return build_record(g, addresses, signature->count);
}

void gen_function(Generator *g, Node *function, const Exports *exports) {
    g->name = function->text;
    tl_signature signature = function_signature(g->cx, function);
    Value description = gen_signature(g, &signature, exports->max_threads);
    Value body = gen_body(g, function);

    size_t count = exports->packed ? 1 : signature.count;
    Type *types = (Type *)arena_array(&g->cx->arena, count, sizeof(Type));
    for (size_t i = 0; i < count; i++)
        types[i] = exports->packed ? g->pointer : exported_type(g, &signature.parameters[i]);
    const char *name = c_exported_name(g->cx, function, exports);
    Interrupted outer = begin_routine(g, name, g->i32, types, count);
    Value arguments =
        exports->packed ? LLVMGetParam(g->routine.function, 0) : pack_arguments(g, &signature);
    LLVMBuildRet(g->builder,
                 call_external(g, "tl_call", g->i32, VALUES(description, body, arguments)));
    LLVMSetLinkage(end_routine(g, outer), LLVMExternalLinkage);
}
