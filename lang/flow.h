/* flow.h: the parts of the checker that turn variables and control flow into SSA.
 *
 * Every assignment goes into a journal. At the end of a branch or a loop the journal tells which
 * outer variables changed, and those are what the `if` or the `for` carries. */
#ifndef TLC_LANG_FLOW_H
#define TLC_LANG_FLOW_H

#include "lang/report.h"

typedef struct {
    Binding *binding;
    Value value;
} Change;

typedef LIST(Change) Changes;

typedef struct Ledger {
    Changes journal; /* the value that each assignment replaced */
    size_t binding_count;
    NodeMap meanings; /* from a bool variable to the condition that it holds */
    NodeMap departed; /* variables that a meaning may mention, though they are out of scope */
    NodeMap sums;     /* variables that only add to a tensor from outside their parallel loop */
} Ledger;

/* A moment in the journal, and the bindings and nodes that existed by then. */
typedef struct {
    size_t change, serial;
    uint32_t node;
} Mark;

/* Forgets the notes for an error that did not happen. */
static inline void drop_notes(Checker *c) { c->recovery->notes.count = 0; }

/* variable.c */
Binding *new_binding(Checker *c, const char *name, Role role, Value value);
Binding *new_flag(Checker *c, const char *name); /* false */
Node *truth(Checker *c, bool value);
bool has_items(Value value);
void set_binding(Checker *c, Binding *binding, Value value);
const Change *find_change(Changes changes, const Binding *binding);
Mark mark_journal(const Checker *c);
/* Undoes the assignments since `mark`, and gives the last value of each older binding. */
Changes take_changes(Checker *c, Mark mark);
/* What a name or a path of fields stands for, or null. */
Binding *find_variable(Checker *c, const Node *syntax);
/* Adds the bindings that hold a variable's data, each once. */
void add_leaves(Checker *c, Bindings *leaves, Binding *binding);
Value read_binding(Checker *c, Binding *binding);
Place whole_place(Checker *c, Binding *binding);
/* The part of a variable that the subscripts of `syntax`, if it has any, select. */
Place place_within(Checker *c, Binding *binding, Node *syntax);
Value value_at(Checker *c, Place place);
/* Declares a ref parameter. `value` is that of the place, with the parameter's type. */
Binding *declare_alias(Checker *c, const char *name, Place place, Value value);
void require_apart(Checker *c, Place a, Place b, Loc a_loc);

/* naming.c */
/* Whether a value cannot be computed ahead of the formula that it is part of. */
bool must_stay_inline(Checker *c, Node *node);
/* Whether it uses an index of a formula, or of one that runs as loops. */
bool mentions_index(Checker *c, Node *node);
Value named_value(Checker *c, Value value, const char *name);

/* struct.c */
Declaration *named_struct(Checker *c, Node *type); /* null for any other type */
/* What can be checked of a declaration without an instance. */
void check_struct(Checker *c, Declaration *structure);
size_t field_position(Checker *c, const Node *structure, const char *name);
Value struct_value(Checker *c, Node *structure, Values fields);
Value build_struct(Checker *c, Declaration *structure, Node *call);
Value zero_of_type(Checker *c, Node *type);

/* vast.c */
/* Adds the variables of an index that may be any i64. */
void add_unbounded(Checker *c, Node *index, Nodes *found);
Node *any_is_vast(Context *cx, Nodes variables); /* outside an i32; null if there are none */
/* The condition that no product takes an index past an i64; null if none can. */
Node *stays_within_i64(Checker *c, Node *index);
void require_countable(Checker *c, Node *size);

/* facts.c */
/* Whether a <= b wherever `known`, which may be null, holds. */
bool proves_le(Checker *c, Node *known, Node *a, Node *b);
/* A condition on some variables, of which one must be vast for a <= b to fail there; or null. */
Node *proves_le_unless(Checker *c, Node *known, Node *a, Node *b);
Node *negation(Checker *c, Node *condition);
/* A scalar select, or with `is_lazy` a branch, in its simplest form. */
Node *choose(Checker *c, Node *condition, Node *a, Node *b, bool is_lazy);
/* Makes a select of each branch whose reads are in range anyway. */
Node *relax_branches(Checker *c, Node *term);

/* branch.c */
typedef struct Side Side;
struct Side {
    Node *known; /* all that holds here */
    Node *guard; /* under open indices, the part of that which no statement around has tested */
    OpenIndex *open;
    bool is_relied_on; /* something here may be out of range if the side is not taken */
    bool pins_values;  /* even something that no index around the side reaches */
    Nodes statements;
    Changes changes;
    Value value;

    Mark start;
    Side *outer;
    Nodes *outer_statements;
    bool was_skippable;
};

/* A choice made at run time. Each side is begun and ended, and then the two are joined. */
typedef struct {
    Node *condition;
    Side sides[2]; /* by the condition's value */
    Mark start;
} Fork;

void begin_fork(Checker *c, Fork *fork, Node *condition);
void begin_side(Checker *c, Fork *fork, bool taken);
void end_side(Checker *c, Value value);
/* Emits the `if`, or selects, and gives the value of the side taken. */
Value join_sides(Checker *c, Fork *fork);
/* What a carried variable starts as when nothing will read that. */
Node *blank_of(Checker *c, Node *type);

/* escape.c */
/* Whether every variable that `node` uses existed at `mark`. */
bool is_older(Checker *c, Node *node, Mark mark);
/* Appends a copy of a statement whose last carried variable is a size, and gives that size. */
Node *measure_ahead(Checker *c, Node *statement, Nodes *statements);
/* A size of one side, in variables that exist before the fork. */
Node *size_ahead_of_fork(Checker *c, const Fork *fork, bool taken, Node *size);

/* statement.c and exit.c */
void check_statement(Checker *c, Node *syntax);
/* With `wants_value`, gives that of the last statement. */
Value check_body(Checker *c, Node *body, bool wants_value);
Node *evaluate_condition(Checker *c, Node *syntax, const char *keyword);
Value evaluate_conditional(Checker *c, Node *syntax);
void check_return(Checker *c, Node *syntax);
void check_loop_exit(Checker *c, Node *syntax);
/* Whether every path through the syntax of a body ends in an exit. */
bool always_leaves(const Node *body);
/* An assignment or return of an if-expression that holds an exit, as an `if` statement; or null. */
Node *distribute_over_sides(Checker *c, Node *statement);

/* carry.c */
typedef struct Loop {
    Nodes *outer_statements;
    Nodes body;
    Mark outside, inside;
    Changes carried; /* what stands for each in the body */
    bool was_skippable;
} Loop;

/* Every variable in scope that this syntax may assign. */
void find_assigned(Checker *c, Node *syntax, Bindings *found);
/* Statements go into the body from here on. A binding that is not `assigned` may be changed too,
 * if nothing else has its value. `indices` may be empty where the ranges are not known yet. */
void begin_loop(Checker *c, Loop *loop, Nodes indices, Bindings assigned);
/* Gives the statement, for the caller to append. `stop` may be null. */
Node *end_loop(Checker *c, Loop *loop, Op op, Nodes indices, Node *stop);

/* loop.c, split.c and independence.c */
void check_loop(Checker *c, Node *syntax);
void check_while(Checker *c, Node *syntax);

/* One loop of a nest. */
typedef struct {
    Op op;
    Nodes indices;
} Tier;
typedef LIST(Tier) Tiers;

/* The ranges of a `for` up to `end`, once they are evaluated; the rest are part of the body. */
typedef struct {
    Node *syntax;
    size_t end;
    Nodes indices;
} Ranges;

Bindings assigned_within(Checker *c, const Ranges *ranges);
/* The body in these loops, outermost first. */
Node *build_nest(Checker *c, const Ranges *ranges, const Tier *tiers, size_t count);
void check_parallel(Checker *c, const Ranges *ranges);

/* How the iterations of a parallel loop use a tensor that it carries. */
typedef struct {
    enum { USE_APART, USE_UNDECIDED, USE_SUMS, USE_SUMS_AND_MORE } kind;
    uint64_t separating; /* for sums: a bit for each index whose values never meet */
    Node *first[TL_MAX_RANK], *last[TL_MAX_RANK]; /* for sums: bounds on each axis, or null */
} Use;

/* Rejects a provable breach of independence. `binding` is the carried variable's. */
Use judge_use(Checker *c, Node *loop, size_t carry, const Binding *binding);
/* A `for` that the compiler made, as a parallel loop if that is proved to mean the same. */
Node *parallel_if_apart(Checker *c, Node *loop);

/* indices.c and per_element.c */
OpenIndex *open_index(Checker *c, Node *syntax);
OpenIndex *find_open_index(const Checker *c, const Node *placeholder);
void infer_range(Checker *c, OpenIndex *index);

/* Indices that have their ranges: each placeholder equals its value, in variables from 0. */
typedef struct {
    Nodes placeholders, values, variables;
} Closed;

Closed close_indices(Checker *c, size_t count, bool is_map);
Node *in_variables(Checker *c, const Closed *closed, Node *node);

/* Evaluates syntax that has indices of its own as a formula, or failing that as loops. */
Value with_indices(Checker *c, Node *syntax, Value (*as_formula)(Checker *c, Node *syntax),
                   Value (*as_loops)(Checker *c, Node *syntax));
/* Begins a loop over an index of `statement`. */
void open_as_loop(Checker *c, Node *index, Node *statement);

/* A variable that open loops carry, though its type is known only once their body is checked. */
typedef struct {
    Binding *binding;
    Node *stand_in, *initial;
} Accumulator;

Accumulator new_accumulator(Checker *c, const char *name, Node *initial, size_t loops);
/* Ends the innermost `count`. */
void close_loops(Checker *c, size_t count, const Accumulator *accumulators,
                 size_t accumulator_count);

/* subscript.c, assign.c and scatter.c */
/* `inner` selects from what `outer` does. An empty view selects everything. */
View compose_views(Checker *c, View outer, View inner);
const char *written_path(Checker *c, const Node *syntax); /* "a.b", or null */
/* `op` is that of a compound assignment, or OP_ASSIGN. Closes the innermost `count` indices. */
void assign_place(Checker *c, Place place, Op op, Value value, size_t count);
void update_region(Checker *c, Binding *binding, Nodes origin, Node *region);
/* The same as assign_place, for a value that has the element type to compute in, and is a scalar or
 * of the place's shape. */
void write_elements(Checker *c, Place place, Op op, Node *value, size_t count);

#endif
