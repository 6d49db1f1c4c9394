/* generator.h: the state and the pieces that turn machine-level IR into an LLVM module. */
#ifndef TLC_LLVM_GENERATOR_H
#define TLC_LLVM_GENERATOR_H

#include "backends/llvm/target.h"
#include "compiler/ir/rewrite.h"

#include <llvm-c/Core.h>

typedef LLVMValueRef Value;
typedef LLVMTypeRef Type;
typedef LLVMBasicBlockRef Block;

/* One LLVM function under construction. */
typedef struct {
    Value function;
    Value frame, scratch;
    Value goes_on;     /* whether no `stop` of the innermost loop has held; null before the first */
    NodeMap variables; /* to their values; a tensor's is its address */
    NodeMap computed;  /* the expressions of the current statement */
} Routine;

typedef struct {
    Context *cx;
    const Target *target;
    LLVMContextRef llvm;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    Type none, i8, i16, i32, i64, pointer;

    const char *name;  /* of the IR function */
    NodeMap positions; /* of its parameters, in the signature */
    size_t first_result;
    NodeMap alias_tags; /* of its tensors */
    Routine routine;
} Generator;

#define VALUES(...) (Value[]){__VA_ARGS__}, sizeof((Value[]){__VA_ARGS__}) / sizeof(Value)
#define TYPES(...) (Type[]){__VA_ARGS__}, sizeof((Type[]){__VA_ARGS__}) / sizeof(Type)

/* builder.c: conveniences over LLVM's own. */
Value const_i32(Generator *g, int64_t value);
Value const_i64(Generator *g, int64_t value);
Value const_global(Generator *g, const char *name, Value contents);
Value const_string(Generator *g, const char *string);
/* The four bytes of a tl_dtype, which is also how one is passed. */
Value const_dtype(Generator *g, tl_dtype dtype);
void add_attribute(Generator *g, Value function, const char *name, uint64_t value);
Block new_block(Generator *g, const char *name);
/* Stack memory, set aside once on entry, that holds these values as a structure. */
Value build_record(Generator *g, Value *values, size_t count);
Value build_slot(Generator *g, Type type);
Value build_splat(Generator *g, Value scalar, unsigned lanes);
Value build_call(Generator *g, Value function, Value *arguments, size_t count);
/* Calls a C function, which it declares from the arguments' types. */
Value call_external(Generator *g, const char *name, Type result, Value *arguments, size_t count);
Value call_intrinsic(Generator *g, const char *name, Type *overloads, size_t overload_count,
                     Value *arguments, size_t count);

/* Starts an internal function. `end_routine` takes up the interrupted one again. */
typedef struct {
    Routine routine;
    Block block;
} Interrupted;

Interrupted begin_routine(Generator *g, const char *name, Type result, Type *parameters,
                          size_t count);
Value end_routine(Generator *g, Interrupted outer);

/* values.c. A bool is an i1, and a narrow float is its bits. */
Type gen_element_type(Generator *g, Element element);
Value gen_value(Generator *g, Node *node);
void bind_variable(Generator *g, const Node *variable, Value value);

/* memory.c. */
Type gen_stored_type(Generator *g, Element element);
Value gen_load(Generator *g, Node *load);
Value gen_load_scalar(Generator *g, Element element, Value address);
void gen_store(Generator *g, Node *store);
void gen_prefetch(Generator *g, Node *prefetch);
/* Tensors of different families do not overlap, unless both are only read. */
void set_alias_family(Generator *g, const Node *tensor, const char *family);

/* statements.c. */
void gen_statement(Generator *g, Node *statement);
/* A pointer to these i64s, or null for none. */
Value gen_index_array(Generator *g, Node *const *indices, size_t count);
/* Returns from the routine with a status of libtl's, unless that is TL_OK. */
void return_on_failure(Generator *g, Value status);
Value gen_location(Generator *g, const Node *node);

/* calls.c. The carried variables are bound to their first values. */
void gen_call(Generator *g, Node *call);

/* functions.c: the signature, the body and the exported wrapper. */
void gen_function(Generator *g, Node *function, const Exports *exports);

#endif
