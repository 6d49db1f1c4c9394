/* memory.c: loads and stores, whole or of the first few lanes. */
#include "backends/llvm/generator.h"

#include <inttypes.h>
#include <string.h>

Type gen_stored_type(Generator *g, Element element) {
    return element == TYPE_BOOL ? g->i8 : gen_element_type(g, element);
}

static Type stored_type_of(Generator *g, const Node *value) {
    Type scalar = gen_stored_type(g, element_of(value));
    return lanes_of(value) ? LLVMVectorType(scalar, lanes_of(value)) : scalar;
}

/* To LLVM a family is a type of its own, which type-based alias analysis keeps from the others. */
static Value alias_tag(Generator *g, int64_t number) {
    const char *family = arena_format(&g->cx->arena, "family %d", (int)number);
    LLVMMetadataRef zero = LLVMValueAsMetadata(const_i64(g, 0));
    LLVMMetadataRef title = LLVMMDStringInContext2(g->llvm, "tensors", strlen("tensors"));
    LLVMMetadataRef description[] = {LLVMMDStringInContext2(g->llvm, family, strlen(family)),
                                     LLVMMDNodeInContext2(g->llvm, &title, 1), zero};
    LLVMMetadataRef type = LLVMMDNodeInContext2(g->llvm, description, COUNT_OF(description));
    LLVMMetadataRef tag = LLVMMDNodeInContext2(g->llvm, (LLVMMetadataRef[]){type, type, zero}, 3);
    return LLVMMetadataAsValue(g->llvm, tag);
}

static Value tagged(Generator *g, Value access, const Node *tensor) {
    int64_t family = map_count(&g->piece->families, tensor);
    if (family == FAMILY_UNKNOWN) return access;
    Value tag = map_get(&g->routine.alias_tags, tensor);
    if (!tag) map_put(g->cx, &g->routine.alias_tags, tensor, tag = alias_tag(g, family));
    LLVMSetMetadata(access, LLVMGetMDKindIDInContext(g->llvm, "tbaa", 4), tag);
    return access;
}

static Value aligned(Value access, Element element) {
    LLVMSetAlignment(access, element_bytes(element));
    return access;
}

/* One step for each term, so that those which a loop does not change become a pointer before it. */
Value gen_address(Generator *g, Node *tensor, Node *offset) {
    bool is_sum = offset->op == OP_ADD;
    Value base = is_sum ? gen_address(g, tensor, offset->args[0]) : gen_value(g, tensor);
    Value index = gen_value(g, is_sum ? offset->args[1] : offset);
    Type type = gen_stored_type(g, element_of(tensor));
    return LLVMBuildGEP2(g->builder, type, base, &index, 1, "");
}

/* How many lanes of a load or a store touch memory; null if all do. */
static Value gen_count(Generator *g, Node *access, const Node *value) {
    if (access->count < 4 || !lanes_of(value)) return NULL;
    return is_integer_constant(access->args[3], lanes_of(value)) ? NULL
                                                                 : gen_value(g, access->args[3]);
}

/* Older releases take the alignment too. */
#if LLVM_VERSION_MAJOR >= 22
#define MASKED_ADDRESS(g, address) (address)
#else
#define MASKED_ADDRESS(g, address) (address), const_i32(g, 1)
#endif

/* Compares in the width of the lanes, which is how AVX wants its masks. */
static Value first_lanes(Generator *g, const Node *vector, Value count) {
    unsigned lanes = lanes_of(vector);
    Type type = LLVMIntTypeInContext(g->llvm, 8 * element_bytes(element_of(vector)));
    Value *positions = (Value *)arena_array(&g->cx->arena, lanes, sizeof(Value));
    for (unsigned i = 0; i < lanes; i++) positions[i] = LLVMConstInt(type, i, false);
    Value limit = build_splat(g, LLVMBuildTrunc(g->builder, count, type, ""), lanes);
    return LLVMBuildICmp(g->builder, LLVMIntSLT, LLVMConstVector(positions, lanes), limit, "");
}

/* Without masks LLVM would branch on each lane at each use. This function, one for a type and a
 * direction, takes (address, count, vector), and copies that many lanes through the stack. */
static Value partial_copier(Generator *g, const Node *vector, bool stores) {
    LLVMBuilderRef b = g->builder;
    Element element = element_of(vector);
    const char *name =
        arena_format(&g->cx->arena, "tl.%s_first.%sx%d.%" PRIx64, stores ? "store" : "load",
                     element_name(element), (int)lanes_of(vector), g->target->machine.features);
    Value function = LLVMGetNamedFunction(g->module, name);
    if (function) return function;

    Type type = stored_type_of(g, vector);
    Type parameters[] = {g->pointer, g->i64, type};
    function = new_function(g, name, stores ? g->none : type, parameters, stores ? 3 : 2);
    LLVMSetLinkage(function, LLVMInternalLinkage);
    Interrupted outer = begin_routine(g, function);
    add_attribute(function, "noinline", 0);
    Value address = LLVMGetParam(function, 0);
    Value count = LLVMGetParam(function, 1);
    Value value = stores ? LLVMGetParam(function, 2) : LLVMConstNull(type);
    Value slot = build_slot(g, type);
    Block part = new_block(g, "part");
    Block whole = new_block(g, "whole");
    Value is_whole = LLVMBuildICmp(b, LLVMIntEQ, count, const_i64(g, lanes_of(vector)), "");
    LLVMBuildCondBr(b, is_whole, whole, part);

    LLVMPositionBuilderAtEnd(b, whole);
    if (stores) aligned(LLVMBuildStore(b, value, address), element);
    LLVMBuildRet(b, stores ? NULL : aligned(LLVMBuildLoad2(b, type, address, ""), element));

    LLVMPositionBuilderAtEnd(b, part);
    LLVMBuildStore(b, value, slot);
    Value bytes = LLVMBuildMul(b, count, const_i64(g, element_bytes(element)), "");
    LLVMBuildMemCpy(b, stores ? address : slot, 1, stores ? slot : address, 1, bytes);
    LLVMBuildRet(b, stores ? NULL : LLVMBuildLoad2(b, type, slot, ""));
    return end_routine(g, outer);
}

static Value from_stored(Generator *g, Element element, Value stored) {
    if (element != TYPE_BOOL) return stored;
    return LLVMBuildICmp(g->builder, LLVMIntNE, stored, LLVMConstNull(LLVMTypeOf(stored)), "");
}

Value gen_load_scalar(Generator *g, Element element, Value address) {
    Value stored = LLVMBuildLoad2(g->builder, gen_stored_type(g, element), address, "");
    return from_stored(g, element, stored);
}

Value gen_load(Generator *g, Node *load) {
    Node *tensor = load->args[1];
    Element element = element_of(load);
    Type type = stored_type_of(g, load);
    Value address = gen_address(g, tensor, load->args[2]);
    Value count = gen_count(g, load, load);
    Value stored = NULL;
    if (!count) {
        stored = aligned(LLVMBuildLoad2(g->builder, type, address, ""), element);
    } else if (target_has_masks(g->target, element)) {
        Value mask = first_lanes(g, load, count);
        stored = call_intrinsic(g, "llvm.masked.load", TYPES(type, g->pointer),
                                VALUES(MASKED_ADDRESS(g, address), mask, LLVMConstNull(type)));
    } else {
        stored = build_call(g, partial_copier(g, load, false), VALUES(address, count));
    }
    return from_stored(g, element, tagged(g, stored, tensor));
}

static Value bypassing(Generator *g, Value store, const Node *vector) {
    int64_t bytes = lanes_of(vector) * element_bytes(element_of(vector));
    LLVMSetAlignment(store, bytes < CACHE_LINE_BYTES ? bytes : CACHE_LINE_BYTES);
    LLVMMetadataRef one = LLVMValueAsMetadata(const_i32(g, 1));
    LLVMSetMetadata(store, LLVMGetMDKindIDInContext(g->llvm, "nontemporal", strlen("nontemporal")),
                    LLVMMetadataAsValue(g->llvm, LLVMMDNodeInContext2(g->llvm, &one, 1)));
    return store;
}

Value gen_phase(Generator *g, Node *tensor) {
    Value address = LLVMBuildPtrToInt(g->builder, gen_value(g, tensor), g->i64, "");
    Value bytes = LLVMBuildAnd(g->builder, address, const_i64(g, CACHE_LINE_BYTES - 1), "");
    return LLVMBuildUDiv(g->builder, bytes, const_i64(g, element_bytes(element_of(tensor))), "");
}

void gen_store(Generator *g, Node *store) {
    Node *tensor = store->args[0];
    Node *source = store->args[2];
    Element element = element_of(source);
    Type type = stored_type_of(g, source);
    Value value = gen_value(g, source);
    if (element == TYPE_BOOL) value = LLVMBuildZExt(g->builder, value, type, "");
    Value address = gen_address(g, tensor, store->args[1]);
    Value count = gen_count(g, store, source);
    Value access = NULL;
    if (store->op == OP_BYPASS) {
        access = bypassing(g, LLVMBuildStore(g->builder, value, address), source);
    } else if (!count) {
        access = aligned(LLVMBuildStore(g->builder, value, address), element);
    } else if (target_has_masks(g->target, element)) {
        Value mask = first_lanes(g, source, count);
        access = call_intrinsic(g, "llvm.masked.store", TYPES(type, g->pointer),
                                VALUES(value, MASKED_ADDRESS(g, address), mask));
    } else {
        access = build_call(g, partial_copier(g, source, true), VALUES(address, count, value));
    }
    tagged(g, access, tensor);
}

void gen_prefetch(Generator *g, Node *prefetch) {
    enum { FOR_READING = 0, INTO_EVERY_LEVEL = 3, OF_DATA = 1 };
    Value address = gen_address(g, prefetch->args[0], prefetch->args[1]);
    call_intrinsic(g, "llvm.prefetch", TYPES(g->pointer),
                   VALUES(address, const_i32(g, FOR_READING), const_i32(g, INTO_EVERY_LEVEL),
                          const_i32(g, OF_DATA)));
}
