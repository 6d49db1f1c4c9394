/* generator.h: the state and the pieces that turn machine-level IR into an LLVM module. */
#ifndef TLC_LLVM_GENERATOR_H
#define TLC_LLVM_GENERATOR_H

#include "backends/llvm/pieces.h"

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
    NodeMap alias_tags;
    NodeMap computed; /* the expressions of the current statement */
} Routine;

typedef struct {
    Context *cx;
    const Target *target;
    LLVMContextRef llvm;
    LLVMModuleRef module;
    bool is_whole; /* no other module has pieces of the program */
    LLVMBuilderRef builder;
    struct Lines *lines; /* null without line tables */
    Type none, i8, i16, i32, i64, pointer;

    const Piece *piece;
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
void add_attribute(Value function, const char *name, uint64_t value);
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

/* Starts a function. `end_routine` takes up the interrupted one again. */
typedef struct {
    Routine routine;
    Block block;
    LLVMMetadataRef location;
} Interrupted;

Value new_function(Generator *g, const char *name, Type result, Type *parameters, size_t count);
Interrupted begin_routine(Generator *g, Value function);
Value end_routine(Generator *g, Interrupted outer);

/* lines.c. A move gives the place before it; one to no place stays. */
void lines_open(Generator *g, Loc loc);
void lines_begin(Generator *g, Loc loc); /* in the piece's routine */
Loc lines_move(Generator *g, Loc loc);
void lines_end(Generator *g);
void lines_close(Generator *g);

/* values.c. A bool is an i1, and a narrow float is its bits. */
Type gen_element_type(Generator *g, Element element);
/* Of a value; a tensor's is a pointer. */
Type gen_type(Generator *g, const Node *value);
Value gen_value(Generator *g, Node *node);
void bind_variable(Generator *g, const Node *variable, Value value);

/* dots.c. Any width will do. */
Value gen_dot(Generator *g, Op op, Value a, Value b, Value c);

/* memory.c. */
Type gen_stored_type(Generator *g, Element element);
Value gen_load(Generator *g, Node *load);
Value gen_load_scalar(Generator *g, Element element, Value address);
void gen_store(Generator *g, Node *store);
Value gen_phase(Generator *g, Node *tensor);
void gen_prefetch(Generator *g, Node *prefetch);
Value gen_address(Generator *g, Node *tensor, Node *offset);

/* statements.c. */
void gen_statement(Generator *g, Node *statement);
/* The body of a `tasks`, for these iterations. */
void gen_task_loop(Generator *g, Node *tasks, Value begin, Value end);
/* A pointer to these i64s, or null for none. */
Value gen_index_array(Generator *g, Node *const *indices, size_t count);
/* Returns from the routine with a status of libtl's, unless that is TL_OK. */
void return_on_failure(Generator *g, Value status);
Value gen_location(Generator *g, const Node *node);

/* calls.c. The carried variables are bound to their first values. */
void gen_call(Generator *g, Node *call);

/* functions.c. */
Value piece_function(Generator *g, const Piece *piece); /* declares it, if need be */
void gen_piece(Generator *g, const Piece *piece);
/* The exported function that chooses among the bodies of one function's variants. */
void gen_entry(Generator *g, const Piece *const *bodies, size_t count, const Exports *exports);

#endif
