/* ir.h: the one node type, and how nodes are made.
 *
 * Nodes are immutable. Typed expressions and types are shared: equal ones are one pointer, so the
 * IR is a graph, and a walk that does not remember where it has been can take exponential time.
 * A shared node keeps the place where it was first made. Variables differ by identity. */
#ifndef TLC_IR_H
#define TLC_IR_H

#include "compiler/base/diagnostics.h"
#include "compiler/base/names.h"
#include "compiler/base/remarks.h"
#include "compiler/ir/ops.h"
#include "compiler/ir/scalar.h"

typedef struct Node Node;

struct Node {
    Op op;
    uint32_t id;        /* dense, in order of making, so above those of its operands */
    uint32_t depth;     /* of the tree below */
    uint32_t weight;    /* its size as a tree, saturating */
    uint64_t variables; /* a bit for each variable below, by id modulo 64 */
    uint32_t mark;      /* the last search that came by */
    uint32_t walks[2];  /* likewise the last walk, and the last that ran inside another */
    uint32_t verified_levels;
    const struct VerifiedScope *verified_in;
    Loc loc;
    Node *type;                    /* null unless this is a typed value */
    Scalar value;                  /* a constant, or in .i an integer or operator attribute */
    const char *text;              /* a text attribute, or a variable's name */
    struct Polynomial *polynomial; /* the algebra's note of what an index equals */
    size_t count;
    Node *args[];
};

/* Walks recurse, so the front end and the IR reader refuse anything deeper. */
enum { IR_MAX_DEPTH = 4000 };

typedef LIST(Node *) Nodes;

typedef struct {
    Arena arena;
    Diagnostics diagnostics;
    Remarks remarks;
    struct Choices *choices; /* see choices.h; null where every choice takes its default */
    Loc here;                /* new nodes get this place */
    uint32_t node_count;
    uint32_t searches, walks, walk_depth;
    struct SharedNode *shared; /* a hash table */
    size_t shared_count, shared_capacity;
    struct Proof *proofs;   /* recent ones */
    Arena workings;         /* the algebra's, which it soon takes back */
    void *spare_tables[32]; /* of NodeMaps, in a list for each power of two */
    Node *scalar_types[TYPE_COUNT];
    NameMap texts;  /* to string constants */
    NameMap linked; /* to the addresses of C functions that the user supplied for running */
} Context;

Context *context_new(void);
void context_free(Context *cx);

/* Records a decision for --explain. `rule` names its kind, such as "fuse-map" or "copy". */
#define EXPLAIN(cx, loc, rule, ...) remark_add(&(cx)->arena, &(cx)->remarks, loc, rule, __VA_ARGS__)
#define EXPLAIN_ITEM(cx, loc, rule, message, item, ending) \
    remark_add_item(&(cx)->arena, &(cx)->remarks, (Remark){loc, rule, message, item, ending})

void nodes_push(Context *cx, Nodes *list, Node *node);
void nodes_append(Context *cx, Nodes *list, Node *const *nodes, size_t count);

/* Everything about a node but its operands. */
typedef struct {
    Op op;
    int64_t integer;
    const char *text;
} Head;

/* Makes a typed node: infers its type, folds constants, and puts subscripts, origins, offsets and
 * sizes in canonical form. Ill-typed operands are an internal error. */
Node *ir_make(Context *cx, Head head, Node *const *args, size_t count);
/* The same for operands that may be ill-typed: gives null, and the reason in *problem. */
Node *ir_try_make(Context *cx, Head head, Node *const *args, size_t count, const char **problem);
/* Makes a node of a parsed program: untyped, unshared and unchecked. */
Node *ir_syntax(Context *cx, Head head, Loc loc, Node *const *args, size_t count);
/* `node` with other operands, or itself if they are the same. */
Node *ir_remake(Context *cx, Node *node, Node *const *args, size_t count);

/* A function, a loop, a map or a reduction with another last operand. */
Node *ir_with_body(Context *cx, Node *node, Node *body);

#define IR_ARGS(...) (Node *[]){__VA_ARGS__}, sizeof((Node *[]){__VA_ARGS__}) / sizeof(Node *)
/* IR(cx, OP_ADD, a, b). C leaves the order of arguments open, and ids decide the order of terms, so
 * name the operands first where more than one of them makes nodes. */
#define IR(cx, operator, ...) ir_make(cx, (Head){.op = (operator)}, IR_ARGS(__VA_ARGS__))
Node *ir_list(Context *cx, Op op, Nodes operands);

static inline Node *ir_last(const Node *node) { return node->args[node->count - 1]; }
/* What an update writes; any other value as it is. */
static inline Node *ir_written(Node *value) {
    return value->op == OP_UPDATE ? value->args[2] : value;
}
/* The parts of an `if`, which follow what it carries. */
static inline Node *if_condition(const Node *node) { return node->args[node->count - 3]; }
static inline Node *if_side(const Node *node, bool taken) {
    return node->args[node->count - 1 - taken];
}
/* The parts of a `call`: whether a variable is among its carries, or among the C arguments that
 * follow them, and the carried variable that is not, which is what the function returns. */
bool call_carries(const Node *call, const Node *variable);
bool call_passes(const Node *call, const Node *variable);
Node *call_returned(const Node *call);
/* How many operands in a row, from `first` on, have this operator. */
size_t ir_run_length(const Node *node, size_t first, Op op);

/* Types. A tensor's operands are its element type, then its sizes. */
Node *type_scalar(Context *cx, Element element);
Node *type_tensor(Context *cx, Element element, Node *const *sizes, size_t rank);
Node *type_vector(Context *cx, Element element, int64_t lanes);
/* The same shape, or number of lanes, of another element. */
Node *type_with_element(Context *cx, Node *type, Element element);
/* These take a type or a value. */
static inline const Node *ir_type_of(const Node *node) { return node->type ? node->type : node; }
static inline bool is_tensor(const Node *node) { return ir_type_of(node)->op == OP_TENSOR; }
static inline Element element_of(const Node *node) {
    const Node *type = ir_type_of(node);
    return (Element)(type->op == OP_SCALAR ? type : type->args[0])->value.i;
}
size_t rank_of(const Node *node);   /* 0 unless a tensor */
int64_t lanes_of(const Node *node); /* 0 unless a vector */
Node *size_of(const Node *tensor, size_t axis);
bool is_index(const Node *value); /* an i64 scalar */

/* Constants. */
Node *ir_constant(Context *cx, Element element, Scalar value);
Node *ir_index(Context *cx, int64_t value);
Node *ir_number(Context *cx, Element element, double value); /* converted as by a cast */
Node *ir_text(Context *cx, const char *text);                /* a string */
/* A string's Scalar is its address. */
const char *scalar_text(Scalar value);
/* As the language's str gives it, and a command line takes it. */
const char *constant_text(Context *cx, const Node *constant);
bool is_integer_constant(const Node *node, int64_t value);

/* Variables. A loop index has the operands (first, end, step), and an i64 bound by `let` has its
 * value, so that the algebra knows their bounds. A size is an i64 that is not negative. */
Node *ir_variable(Context *cx, const char *name, Node *type);
Node *ir_data_variable(Context *cx, const char *name, Node *type); /* computed by the function */
Node *ir_size_variable(Context *cx, const char *name);
Node *ir_loop_variable(Context *cx, const char *name, Node *first, Node *end, Node *step);
Node *ir_index_variable(Context *cx, const char *name, Node *end); /* 0..end by 1 */
Node *ir_let_variable(Context *cx, const char *name, Node *value);
bool is_size_variable(const Node *node);
bool is_data_variable(const Node *node);
bool is_loop_variable(const Node *node);
static inline Node *range_first(const Node *variable) { return variable->args[0]; }
static inline Node *range_end(const Node *variable) { return variable->args[1]; }
static inline Node *range_step(const Node *variable) { return variable->args[2]; }
/* A new variable like this one, with another type and operands. */
Node *ir_variable_like(Context *cx, const Node *variable, Node *type, Node *const *args);
/* The variable that a definition or a `let` binds, else null. */
Node *ir_defined(const Node *node);
/* The variables that a statement defines for those after it. */
Nodes defined_by(Context *cx, const Node *statement);

/* Common forms. */
Node *ir_cast(Context *cx, Element element, Node *value);
Node *ir_at(Context *cx, Node *tensor, Node *const *indices);
Node *ir_map(Context *cx, Node *const *indices, size_t rank, Node *element);
Node *ir_reduce(Context *cx, Op combine, Node *const *indices, size_t count, Node *term);
Node *ir_origin(Context *cx, Node *const *indices, size_t rank); /* null indices: all 0 */
Node *ir_block(Context *cx, Nodes statements);
Node *ir_for(Context *cx, Node *index, Nodes body); /* carries nothing */
/* Appends a `let`, and gives its variable. */
Node *ir_let(Context *cx, Nodes *statements, const char *name, Node *value);
/* The same, but a constant or a variable stands for itself. */
Node *ir_name(Context *cx, Nodes *statements, const char *name, Node *value);
Node *ir_check(Context *cx, Node *condition, const char *message, Node *const *values,
               size_t count);

/* The indices of a map, a reduction or a loop. */
Nodes ir_indices(Context *cx, const Node *binder);
/* Fresh indices for each axis of a tensor or a tensor type. */
Nodes ir_indices_for(Context *cx, const Node *tensor);
/* The length of the run that a loop index starts: min(step, end - index). */
Node *ir_span_length(Context *cx, Node *index);

#endif
