/* checker.h: the state and the parts of the checker.
 *
 * The checker evaluates a function symbolically. Expressions give Values, statements append typed
 * SSA to `statements`, and a call evaluates the callee's body in place. An error unwinds to
 * its statement; everything lives in the arena, so nothing leaks. */
#ifndef TLC_LANG_CHECKER_H
#define TLC_LANG_CHECKER_H

#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/ir/sx.h"
#include "lang/editor.h"
#include "lang/lang.h"
#include "lang/parser.h"
#include "lang/value.h"

#include <setjmp.h>

enum {
    MAX_CHECK_DEPTH = 1200,   /* of expressions and statements, through calls */
    MAX_CHECK_STEPS = 200000, /* how many of them one entry point may inline */
    MAX_LOOP_DEPTH = 32,      /* of loops, and of indices */
    MAX_NAMES = 10000,        /* in scope in one function, and at the top of a file */
    MAX_LIST_ELEMENTS = 1024,
};

typedef struct Module Module;

/* A top-level name. A library's are parsed on first use. */
typedef struct {
    const char *name;
    Module *module;
    Excerpt text;
    Node *syntax;
    Value value;    /* of a constant, once known */
    bool is_active; /* being evaluated or inlined */
} Declaration;

struct Module {
    LIST(Declaration) declarations; /* in a user's file, those of all the program's files */
    NameMap by_name;                /* to those declarations */
    bool is_library;
    size_t number; /* among those files */
    bool *sees;    /* for each, whether this is it or imports it, directly or not */
};

typedef enum {
    ROLE_CONST,
    ROLE_VAR,
    ROLE_PARAMETER,
    ROLE_REF,
    ROLE_SIZE,
    ROLE_INDEX,
    ROLE_AWAITED
} Role;

typedef struct Binding Binding;
typedef LIST(Binding *) Bindings;

/* A variable, or part of one, that is assigned to. */
typedef struct {
    Binding *binding;
    View view;        /* empty for the whole of it */
    const char *name; /* as the user wrote it */
} Place;

struct Binding {
    const char *name;
    Role role;
    Value value; /* its present one; of an alias or a struct, only the type holds */
    Loc loc;
    size_t serial;      /* in order of making */
    unsigned region;    /* Checker.region where it was declared */
    Place alias;        /* where the value lives, if not here */
    Bindings fields;    /* of a struct */
    const Node *syntax; /* what declared it, if it is an index */
    bool is_cell;       /* a scalar that a parallel loop keeps in a tensor of one element */
    bool is_poisoned;   /* an error left it without a value */
    Binding *outer;
    size_t count; /* of this one and those outside it */
};

/* The loops of one `for` or `while`, as `break` sees them. */
typedef struct {
    Binding *stop; /* whether no other iteration starts */
    Loc loc;
    bool is_parallel;
    bool has_break;
} Nest;

/* A function being inlined, or a top-level constant being evaluated. */
typedef struct Frame Frame;
struct Frame {
    Declaration *declaration;
    Frame *caller;
    Loc call;
    Binding *caller_scope, *caller_block;
    Binding *signature; /* the scope of its parameters and sizes */
    Loc returned_at;
    bool returns_value;

    /* Exits are assignments to these variables, which branches and loops carry like any other. */
    Binding *result;
    Binding *has_returned; /* from inside a loop */
    Binding *has_left;     /* the present iteration, or outside loops the function */
    Nest *nest;            /* the innermost */
    const Nest *parallel;  /* the innermost that is parallel */
    bool is_followed;      /* by more statements, in the present iteration or function */
    bool is_in_expression; /* which no exit may leave */
};

/* A use of an index that tells how far it runs. */
typedef struct {
    Node *size;
    const char *name; /* "axis 1 of 'x'" */
    Loc loc;
} Extent;
typedef LIST(Extent) Extents;

/* An index of a reduction or an index statement. Its uses decide its range, so until they have all
 * been seen a placeholder stands for it. */
typedef struct OpenIndex OpenIndex;
struct OpenIndex {
    Node *placeholder;
    Node *first, *end; /* null until known */
    Extents axes;      /* each axis where it stands alone */
    Extents strides;   /* each n of e * n + i */
    Loc loc;
    bool is_closed;
    struct Loop *loop; /* if it runs as an explicit loop */
    OpenIndex *outer;
};

/* A message, and a value for each {} in it. */
typedef struct {
    const char *message;
    Node *values[2];
    bool is_per_element; /* void where no element is visited, unlike a claim about a shape */
} Complaint;

typedef struct Requirement Requirement;
typedef LIST(Requirement) Requirements;

typedef struct {
    Context *cx;
    const CheckOptions *options;
    Module file, library;
    jmp_buf failure;
    struct Recovery *recovery;
    Loc place; /* where errors go: in library code, the user's call */
    size_t depth, steps;

    Frame *frame;
    Binding *scope;
    Binding *block;    /* `scope` as it was when the innermost block began */
    Binding *fallback; /* searched last: the body's names, for a result's type */

    Nodes fixed_at_one; /* the entry point's sizes that become 1 once it is checked */
    Nodes *statements;
    struct Ledger *ledger;
    struct KernelScope *kernel; /* null outside a kernel */
    struct Side *side;          /* the innermost side of a run-time `if` */
    struct Attempt *attempt;    /* the innermost statement that is being tried as a formula */
    OpenIndex *open;            /* the innermost index of a formula */
    OpenIndex *looped;          /* the innermost that runs as a loop instead */
    Requirements pending;       /* until the outermost open index has its range */
    unsigned region;            /* grows under open indices, where outer names are read-only */
    size_t shared_below;        /* bindings with a lower serial are outside a parallel loop */
    unsigned loop_depth;
    bool may_be_skipped; /* in a loop or a branch that may not run */
} Checker;

/* report.c */
_Noreturn void reject(Checker *c, const char *format, ...) __attribute__((format(printf, 2, 3)));
void warn_once(Checker *c, const char *message);
void locate(Checker *c, Loc loc);
/* Brackets the work on a piece of syntax, and keeps it within the limits. */
Loc enter_syntax(Checker *c, const Node *syntax);
void leave_syntax(Checker *c, Loc outer);
void limit_depth(Checker *c, const Node *node);
const char *describe_value(Checker *c, Value value);
const char *suggestion_advice(Checker *c, const Suggestion *suggestion);
#define FORMAT(c, ...) arena_format(&(c)->cx->arena, __VA_ARGS__)
static inline const char *plural(size_t count) { return count == 1 ? "" : "s"; }

/* module.c */
void module_from_file(Checker *c, Module *module, Node *file);
void module_from_library(Checker *c, Module *module);
void module_from_vector_math(Checker *c, Module *module);
Declaration *module_find(Checker *c, Module *module, const char *name);
/* As the present function sees it: in its own module, else in the library. */
Declaration *find_declaration(Checker *c, const char *name);
bool declares_function(const Declaration *declaration);

/* scope.c */
Binding *find_binding(const Checker *c, const char *name);
Binding *declare_name(Checker *c, const char *name, Role role, Value value);
bool names_value(Checker *c, const char *name);
Value evaluate_name(Checker *c, const char *name);
Value evaluate_constant(Checker *c, Declaration *constant);
_Noreturn void reject_unknown(Checker *c, const char *name, bool is_called);
void enter_frame(Checker *c, Frame *frame, Declaration *declaration);
void leave_frame(Checker *c);
bool syntax_mentions(const Node *syntax, const char *name);
bool syntax_is_name(const Node *syntax, const char *name);

/* define.c */
Define *take_define(Checker *c, const char *name);
Value define_as_value(Checker *c, const Define *define);
int64_t define_as_size(Checker *c, const Define *define);
Node *define_as_type(Checker *c, const Define *define);

/* literal.c */
bool literal_parse(const char *text, Literal *literal);
/* `op` is arithmetic, a bit operation, min, max or abs. A unary one ignores `b`. */
Literal literal_apply(Checker *c, Op op, Literal a, Literal b);
bool literal_compare(Op op, Literal a, Literal b);
Node *literal_as(Checker *c, Literal literal, Element element);

/* convert.c */
bool is_bool(Checker *c, Value value); /* one, or a tensor or a list of them */
Node *to_data(Checker *c, Value value);
/* Gives a literal, or those in a list, the type that it has where nothing asks for one. */
Value without_context(Checker *c, Value value);
Node *to_index(Checker *c, Value value, const char *what);
Node *to_bool(Checker *c, Value value, const char *what);
int64_t to_known_integer(Checker *c, Value value, const char *what);
Node *to_element(Checker *c, Value value, Element element);
/* As storing and passing convert; `what` names the destination. */
Node *to_stored(Checker *c, Value value, Element element, const char *what);
Node *cast_explicitly(Checker *c, Value value, Element element);
/* The type in which arithmetic on these is done. */
Element common_element(Checker *c, Value a, Value b);
Element common_float(Checker *c, Value a, Value b);

/* list.c */
Node *list_as(Checker *c, Value list, Element element);
Shape list_shape(Checker *c, Value list);
/* A scalar or a literal of the type that the items have in common. */
Value list_sample(Checker *c, Value list);

/* shape.c */
Shape shape_of(const Node *node);
void shape_add(Checker *c, Shape *shape, Node *size);
Node *shape_type(Checker *c, Element element, Shape shape);
Shape common_shape(Checker *c, Shape a, Shape b);
/* `what` begins the complaint about a mismatch. */
Node *fit_shape(Checker *c, Node *value, Shape shape, const char *what);
Node *broadcast_shape(Checker *c, Node *value, Shape shape, const char *what);
/* A tensor under other expressions for its sizes, which the caller knows to be equal. */
Node *with_sizes(Checker *c, Node *tensor, Shape shape);
Nodes fresh_indices(Checker *c, Shape shape);
Node *element_at(Checker *c, Node *tensor, Node *const *indices, const char *name);

/* types.c */
Node *evaluate_type(Checker *c, Node *syntax);
/* Follows aliases, to a tensor type's syntax or a name. */
Node *expand_type(Checker *c, Node *syntax);
Element evaluate_element(Checker *c, Node *syntax);
void require_tensor_for_block_float(Checker *c, const Node *type);
Node *to_size(Checker *c, Value value);
/* Binds the type's unknown bare names to the value's sizes. */
void bind_sizes(Checker *c, Node *type, Value value);
typedef enum { FIT_PASS, FIT_INITIALISE, FIT_EXACTLY } Fit;
Node *conform(Checker *c, Value value, Node *type, Fit fit, const char *what);
/* The same where the type may be a struct's. */
Value conform_value(Checker *c, Value value, Node *type, Fit fit, const char *what);

/* naming.c */
bool depends_on_indices(Checker *c, Node *node);
Node *to_variable(Checker *c, Node *value, const char *name);
/* The value to keep under a name: a variable where that is possible and worth it. */
Node *to_named(Checker *c, Node *value, const char *name);
/* A size with what it reads from tensors named, so that it outlives a change to them. */
Node *read_once(Checker *c, Node *size);

/* require.c */
void require_le(Checker *c, Node *a, Node *b, Complaint complaint);
void require_same_size(Checker *c, Node *a, Node *b, const char *what);
void require_true(Checker *c, Node *condition, const char *message);
void settle_requirements(Checker *c);
void settle_before(Checker *c, Node *hoisted);

/* per_element.c and indices.c */
/* Under open indices, starts their statement again as explicit loops, and so does not return. */
void need_statements(Checker *c);
/* The same before what has an effect, which must happen once for each element. */
void begin_effect(Checker *c);
bool reduction_operator(const char *name, Op *op);
Value evaluate_reduction(Checker *c, Node *syntax);

/* expression.c and operators.c */
Value value_of(Checker *c, Node *syntax);
Node *index_value_of(Checker *c, Node *syntax, const char *what);
Value apply_binary(Checker *c, Op op, Value a, Value b);
Value apply_unary(Checker *c, Op op, Value a);
Value apply_float(Checker *c, Op op, Value a, Value b);
Value apply_select(Checker *c, Node *condition, Value a, Value b);

/* subscript.c */
Pick pick_run(Checker *c, Node *start, Node *length);
View whole_view(Checker *c, const Node *tensor);
/* Applies the subscripts of x[..][..] to a view of x. */
View apply_subscripts(Checker *c, View view, Node *syntax);
Node *subscripted(Node *syntax);
Shape view_shape(Checker *c, View view);
Node *read_view(Checker *c, Node *tensor, View view, const char *name);
Value evaluate_subscript(Checker *c, Node *syntax);

/* variable.c and assign.c */
Place evaluate_place(Checker *c, Node *syntax, const char *action);
Node *read_place(Checker *c, Place place);
void write_place(Checker *c, Place place, Value value);
void check_assignment(Checker *c, Node *syntax);

/* call.c and builtin.c */
enum { FUNCTION_PARAMETERS, FUNCTION_RESULTS, FUNCTION_HINTS, FUNCTION_BODY };
Value evaluate_call(Checker *c, Node *syntax);
/* For each of `names`, the call's argument or null. */
Node **match_arguments(Checker *c, Node *call, const char *const *names, size_t count);
/* Checks the present frame's body, once its parameters are bound. */
Value check_function_body(Checker *c);
bool evaluate_builtin(Checker *c, Node *call, Value *result);
bool is_builtin(const char *name);
void suggest_builtins(Suggestion *suggestion);
void list_builtins(Context *cx, LibraryEntries *entries);

/* statement.c and hints.c */
Value initial_value(Checker *c, Node *declaration, Value value);
void check_hints(Checker *c, Node *hints);

/* sightings.c: tells an editor, if there is one, what stands at a place. */
void sight_value(Checker *c, Loc loc, Value value);

/* entry.c */
bool is_entry_point(const Declaration *declaration);
Node *check_entry(Checker *c, Declaration *function);

#endif
