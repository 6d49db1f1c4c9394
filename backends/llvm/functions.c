/* functions.c: pieces as LLVM's functions, and a function's signature and exported wrapper. */
#include "backends/c/interface.h"
#include "backends/llvm/generator.h"
#include "compiler/ir/function.h"

#include <string.h>

static const char *part_name(Generator *g, const tl_signature *signature, const char *part) {
    return arena_format(&g->cx->arena, "tl.%s.%s", signature->name, part);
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
    Value parameters = const_global(g, part_name(g, signature, "parameters"),
                                    LLVMConstArray(row, rows, signature->count));
    Value fields[] = {name, location, parameters, const_i32(g, signature->count),
                      const_i32(g, max_threads)};
    return const_global(g, part_name(g, signature, "signature"),
                        LLVMConstStructInContext(g->llvm, fields, COUNT_OF(fields), false));
}

static Type *parameter_types(Generator *g, const Piece *piece) {
    Type *types = (Type *)arena_array(&g->cx->arena, piece->parameters.count, sizeof(Type));
    for (size_t i = 0; i < piece->parameters.count; i++)
        types[i] = gen_type(g, piece->parameters.items[i]);
    return types;
}

Value piece_function(Generator *g, const Piece *piece) {
    Value function = LLVMGetNamedFunction(g->module, piece->name);
    if (function) return function;
    if (piece->kind == PIECE_BODY)
        function = new_function(g, piece->name, g->i32, TYPES(g->pointer));
    else if (piece->kind == PIECE_TASK)
        function = new_function(g, piece->name, g->i32,
                                TYPES(g->pointer, g->pointer, g->i64, g->i64, g->pointer));
    else
        function = new_function(g, piece->name, g->none, parameter_types(g, piece),
                                piece->parameters.count);
    add_attribute(function, "nounwind", 0);
    if (g->is_whole)
        LLVMSetLinkage(function, LLVMInternalLinkage);
    else
        LLVMSetVisibility(function, LLVMHiddenVisibility);
    return function;
}

static void gen_body(Generator *g, const Piece *body) {
    g->routine.frame = LLVMGetParam(g->routine.function, 0);
    for (size_t i = 0; i < body->parameters.count; i++) {
        Node *variable = body->parameters.items[i];
        Value value = call_external(g, "tl_frame_data", g->pointer,
                                    VALUES(g->routine.frame, const_i64(g, (int64_t)i)));
        if (!is_tensor(variable)) value = gen_load_scalar(g, element_of(variable), value);
        bind_variable(g, variable, value);
    }
    gen_statement(g, function_prologue(g->cx, body->code));
    gen_statement(g, ir_last(body->code));
}

static void gen_task(Generator *g, const Piece *piece) {
    enum { FRAME, CAPTURES, BEGIN, END, SCRATCH };
    Value task = g->routine.function;
    g->routine.frame = LLVMGetParam(task, FRAME);
    g->routine.scratch = LLVMGetParam(task, SCRATCH);
    Type *types = parameter_types(g, piece);
    Type record = LLVMStructTypeInContext(g->llvm, types, piece->parameters.count, false);
    for (size_t i = 0; i < piece->parameters.count; i++) {
        Value field = LLVMBuildStructGEP2(g->builder, record, LLVMGetParam(task, CAPTURES), i, "");
        bind_variable(g, piece->parameters.items[i],
                      LLVMBuildLoad2(g->builder, types[i], field, ""));
    }
    gen_task_loop(g, piece->code, LLVMGetParam(task, BEGIN), LLVMGetParam(task, END));
}

static void gen_nest(Generator *g, const Piece *nest) {
    for (size_t i = 0; i < nest->parameters.count; i++)
        bind_variable(g, nest->parameters.items[i], LLVMGetParam(g->routine.function, i));
    gen_statement(g, nest->code);
}

void gen_piece(Generator *g, const Piece *piece) {
    g->piece = piece;
    g->target = piece->target;
    Interrupted outer = begin_routine(g, piece_function(g, piece));
    lines_begin(g, piece->code->loc);
    switch (piece->kind) {
    case PIECE_BODY: gen_body(g, piece); break;
    case PIECE_TASK: gen_task(g, piece); break;
    case PIECE_NEST: gen_nest(g, piece); break;
    }
    LLVMBuildRet(g->builder, piece->kind == PIECE_NEST ? NULL : const_i32(g, TL_OK));
    lines_end(g);
    end_routine(g, outer);
}

/* An array of tl_variant. */
static Value gen_variants(Generator *g, const char *name, const Piece *const *bodies,
                          size_t count) {
    Value *rows = (Value *)arena_array(&g->cx->arena, count, sizeof(Value));
    for (size_t i = 0; i < count; i++) {
        const Target *target = bodies[i]->target;
        Value fields[] = {piece_function(g, bodies[i]),
                          const_i64(g, (int64_t)target->machine.features),
                          const_string(g, target->cpu)};
        rows[i] = LLVMConstStructInContext(g->llvm, fields, COUNT_OF(fields), false);
    }
    return const_global(g, name, LLVMConstArray(LLVMTypeOf(rows[0]), rows, count));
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

void gen_entry(Generator *g, const Piece *const *bodies, size_t body_count,
               const Exports *exports) {
    Node *function = bodies[0]->code;
    tl_signature signature = function_signature(g->cx, function);
    Value description = gen_signature(g, &signature, exports->max_threads);
    Value variants = gen_variants(g, part_name(g, &signature, "variants"), bodies, body_count);

    size_t count = exports->packed ? 1 : signature.count;
    Type *types = (Type *)arena_array(&g->cx->arena, count, sizeof(Type));
    for (size_t i = 0; i < count; i++)
        types[i] = exports->packed ? g->pointer : exported_type(g, &signature.parameters[i]);
    const char *name = c_exported_name(g->cx, function, exports);
    Interrupted outer = begin_routine(g, new_function(g, name, g->i32, types, count));
    Value arguments =
        exports->packed ? LLVMGetParam(g->routine.function, 0) : pack_arguments(g, &signature);
    LLVMBuildRet(g->builder, call_external(g, "tl_call_variant", g->i32,
                                           VALUES(description, variants,
                                                  const_i64(g, (int64_t)body_count), arguments)));
    end_routine(g, outer);
}
