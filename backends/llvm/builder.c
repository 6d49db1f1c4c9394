/* builder.c: constants, calls and functions, in fewer words than the C API needs. */
#include "backends/llvm/generator.h"

#include <string.h>

Value const_i32(Generator *g, int64_t value) { return LLVMConstInt(g->i32, (uint64_t)value, true); }
Value const_i64(Generator *g, int64_t value) { return LLVMConstInt(g->i64, (uint64_t)value, true); }

Value const_global(Generator *g, const char *name, Value contents) {
    Value global = LLVMAddGlobal(g->module, LLVMTypeOf(contents), name);
    LLVMSetInitializer(global, contents);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    LLVMSetUnnamedAddress(global, LLVMGlobalUnnamedAddr);
    return global;
}

Value const_string(Generator *g, const char *string) {
    Value bytes = LLVMConstStringInContext(g->llvm, string, strlen(string), false);
    Value global = const_global(g, ".text", bytes);
    LLVMSetAlignment(global, 1);
    return global;
}

Value const_dtype(Generator *g, tl_dtype dtype) {
    return const_i32(g, dtype.code | dtype.bits << 8 | dtype.lanes << 16);
}

void add_attribute(Value function, const char *name, uint64_t value) {
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    LLVMAddAttributeAtIndex(
        function, LLVMAttributeFunctionIndex,
        LLVMCreateEnumAttribute(LLVMGetTypeContext(LLVMTypeOf(function)), kind, value));
}

Block new_block(Generator *g, const char *name) {
    Block block = LLVMCreateBasicBlockInContext(g->llvm, name);
    LLVMInsertExistingBasicBlockAfterInsertBlock(g->builder, block);
    return block;
}

Value build_slot(Generator *g, Type type) {
    Block current = LLVMGetInsertBlock(g->builder);
    Block entry = LLVMGetEntryBasicBlock(g->routine.function);
    /* Moving before an instruction also takes its line. */
    LLVMMetadataRef location = LLVMGetCurrentDebugLocation2(g->builder);
    LLVMPositionBuilder(g->builder, entry, LLVMGetFirstInstruction(entry));
    Value slot = LLVMBuildAlloca(g->builder, type, "");
    LLVMPositionBuilderAtEnd(g->builder, current);
    LLVMSetCurrentDebugLocation2(g->builder, location);
    return slot;
}

static Type *types_of(Generator *g, Value *values, size_t count) {
    Type *types = (Type *)arena_array(&g->cx->arena, count, sizeof(Type));
    for (size_t i = 0; i < count; i++) types[i] = LLVMTypeOf(values[i]);
    return types;
}

Value build_record(Generator *g, Value *values, size_t count) {
    Type type = LLVMStructTypeInContext(g->llvm, types_of(g, values, count), count, false);
    Value record = build_slot(g, type);
    for (size_t i = 0; i < count; i++)
        LLVMBuildStore(g->builder, values[i], LLVMBuildStructGEP2(g->builder, type, record, i, ""));
    return record;
}

Value build_splat(Generator *g, Value scalar, unsigned lanes) {
    Value poison = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(scalar), lanes));
    Value first = LLVMBuildInsertElement(g->builder, poison, scalar, const_i32(g, 0), "");
    Value zeros = LLVMConstNull(LLVMVectorType(g->i32, lanes));
    return LLVMBuildShuffleVector(g->builder, first, poison, zeros, "");
}

Value build_call(Generator *g, Value function, Value *arguments, size_t count) {
    Type type = LLVMGlobalGetValueType(function);
    return LLVMBuildCall2(g->builder, type, function, arguments, count, "");
}

Value call_external(Generator *g, const char *name, Type result, Value *arguments, size_t count) {
    /* Externs may give one symbol several types, so the call has its own. */
    Type type = LLVMFunctionType(result, types_of(g, arguments, count), count, false);
    Value function = LLVMGetNamedFunction(g->module, name);
    if (!function) {
        function = LLVMAddFunction(g->module, name, type);
        add_attribute(function, "nounwind", 0);
    }
    return LLVMBuildCall2(g->builder, type, function, arguments, count, "");
}

Value call_intrinsic(Generator *g, const char *name, Type *overloads, size_t overload_count,
                     Value *arguments, size_t count) {
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    Value function = LLVMGetIntrinsicDeclaration(g->module, id, overloads, overload_count);
    /* Releases differ in the lanes that they see in the same bits. */
    for (unsigned i = 0; i < count; i++)
        arguments[i] =
            LLVMBuildBitCast(g->builder, arguments[i], LLVMTypeOf(LLVMGetParam(function, i)), "");
    return build_call(g, function, arguments, count);
}

Value new_function(Generator *g, const char *name, Type result, Type *parameters, size_t count) {
    return LLVMAddFunction(g->module, name, LLVMFunctionType(result, parameters, count, false));
}

Interrupted begin_routine(Generator *g, Value function) {
    enum { ASYNCHRONOUS_UNWIND_TABLE = 2 }; /* for debuggers and profilers */
    Interrupted outer = {g->routine, LLVMGetInsertBlock(g->builder),
                         LLVMGetCurrentDebugLocation2(g->builder)};
    LLVMSetCurrentDebugLocation2(g->builder, NULL);
    add_attribute(function, "nounwind", 0);
    add_attribute(function, "uwtable", ASYNCHRONOUS_UNWIND_TABLE);
    LLVMAddTargetDependentFunctionAttr(function, "tune-cpu", g->target->tuning);
    if (*g->target->features)
        LLVMAddTargetDependentFunctionAttr(function, "target-features", g->target->features);
    if (g->target->is_x86) {
        /* Without these, CPUs that prefer 256 bits would have wider vectors split. */
        const char *bits =
            arena_format(&g->cx->arena, "%d", (int)g->target->machine.vector_bytes * 8);
        LLVMAddTargetDependentFunctionAttr(function, "prefer-vector-width", bits);
        LLVMAddTargetDependentFunctionAttr(function, "min-legal-vector-width", bits);
    }
    g->routine = (Routine){.function = function};
    LLVMPositionBuilderAtEnd(g->builder, LLVMAppendBasicBlockInContext(g->llvm, function, "entry"));
    return outer;
}

Value end_routine(Generator *g, Interrupted outer) {
    Value function = g->routine.function;
    g->routine = outer.routine;
    LLVMSetCurrentDebugLocation2(g->builder, outer.location);
    if (outer.block)
        LLVMPositionBuilderAtEnd(g->builder, outer.block);
    else
        LLVMClearInsertionPosition(g->builder);
    return function;
}
