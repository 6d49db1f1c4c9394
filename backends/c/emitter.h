/* emitter.h: the state and the pieces that turn machine-level IR into C.
 *
 * Nothing unused is printed. Spelling a name notes that it is needed; each line or helper keeps
 * what was noted while it was spelled; and a finished function is read backwards, dropping the
 * definitions that no later line needs. */
#ifndef TLC_C_EMITTER_H
#define TLC_C_EMITTER_H

#include "backends/c/interface.h"
#include "compiler/ir/rewrite.h"

typedef struct Symbol Symbol;
typedef LIST(Symbol *) Symbols;

/* A variable or a helper. */
struct Symbol {
    const char *name;
    const char *type; /* of a variable, ready to have the name appended */
    bool used;
    Symbols needs; /* of a helper */
};

/* A type or a function ahead of the kernels. */
typedef struct {
    Symbol *symbol;
    bool is_scalar;
    const char *native;   /* with vector extensions */
    const char *portable; /* without; the same pointer if one text serves both */
} Helper;

typedef struct {
    const char *code;
    int depth;
    Loc loc;
    Symbols needs;
    Symbol *subject; /* if there is one, the line stays only where its `used` is `when_used` */
    bool when_used;
} Line;

/* One C function under construction. */
typedef struct {
    LIST(Line) lines;
    int depth;
    Symbol *frame, *scratch;
    NodeMap variables; /* to symbols */
    Symbols stops;     /* the conditions that end the innermost loop after this iteration */

    /* Of the current statement. */
    Loc loc;
    NodeMap uses;        /* how often each expression occurs */
    NodeMap subscripts;  /* the arithmetic that finds places in memory */
    NodeMap temporaries; /* to symbols */
} Routine;

typedef struct {
    Context *cx;
    Names names;
    Symbols noted;
    LIST(Helper) helpers;
    NodeMap magnitudes;
    NameMap externs; /* from a symbol, alone and with its C type, to its name here */
    Text code;       /* all that follows the helpers */

    bool has_lines; /* as Exports has it */

    const CpuMachine *machine; /* whose extensions this variant may take for granted, or null */
    const char *suffix;        /* of its functions, where there are several variants */

    const char *name;  /* of the IR function */
    NodeMap positions; /* of its parameters, in the signature */
    size_t first_result;
    Routine routine;
} Emitter;

#define FORMAT(e, ...) arena_format(&(e)->cx->arena, __VA_ARGS__)

static inline const char *name_for_cpu(Emitter *e, const char *name) {
    return e->suffix ? FORMAT(e, "%s_%s", name, e->suffix) : name;
}

/* lines.c. */
Symbol *new_symbol(Emitter *e, const char *wish, const char *type);
/* Notes the symbol as needed, and gives its name. */
const char *need(Emitter *e, Symbol *symbol);
void emit_line(Emitter *e, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Defines the symbol, if it turns out to be used. */
void emit_definition(Emitter *e, Symbol *symbol, const char *value, size_t mark);
/* Keeps the compiler quiet about the symbol, if it turns out not to be. */
void emit_discard(Emitter *e, Symbol *symbol);
/* Settles which symbols are used, and gives the function's statements. */
const char *finish_routine(Emitter *e);

/* These note the helper as needed. One is defined with what was noted since `mark`. */
bool need_helper(Emitter *e, const char *name);
void define_helper(Emitter *e, const char *name, size_t mark, Helper helper);

/* How tightly an expression binds, loosest first. */
typedef enum {
    BINDS_CONDITIONAL,
    BINDS_OR,
    BINDS_AND,
    BINDS_BITWISE,
    BINDS_COMPARISON,
    BINDS_SHIFT,
    BINDS_SUM,
    BINDS_PRODUCT,
    BINDS_UNARY,
    BINDS_PRIMARY,
} Binding;

typedef struct {
    const char *text;
    Binding binding;
    bool is_int; /* an i64 that C takes for an int, as it does a small literal */
} Expression;

static inline Expression primary(const char *text) {
    return (Expression){.text = text, .binding = BINDS_PRIMARY};
}

/* An elementwise operator, apart from any node. */
typedef struct {
    Op op;
    Element from, to; /* of the last operand, and of the result */
    size_t arity;
    bool cannot_overflow;
} Operation;

/* scalars.c. */
const char *bracketed(Emitter *e, Expression x, Binding least);
Expression spell_call(Emitter *e, const char *function, const Expression *arguments, size_t count);
Expression spell_constant(Emitter *e, Element element, Scalar value);
Expression spell_scalar(Emitter *e, Operation operation, const Expression *x);
/* The infix operator, or null. */
const char *operator_symbol(Op op);
Element integer_element(int bytes, bool is_signed);
const char *dtype_initializer(Emitter *e, tl_dtype dtype);

/* vectors.c. Each gives the name of a helper, which it notes as needed. */
const char *vector_type(Emitter *e, Element element, int lanes);
const char *vector_operation(Emitter *e, Operation operation, int lanes);
const char *vector_bypass(Emitter *e, Element element, int lanes);
const char *vector_access(Emitter *e, Element element, int lanes, bool stores, bool counted);
/* Keeps 8 or 16 loaded f32s in a register, which GCC would load again for each use. */
const char *vector_held(Emitter *e, int lanes);
/* For a splat, lanes or a shuffle. */
const char *vector_builder(Emitter *e, const Node *node);
const char *vector_words(Emitter *e, const Node *words);
/* One lane of a vector that binds as a primary. */
Expression spell_lane(Emitter *e, const Node *vector, const char *text, int lane);

/* extensions.c: the statements of an operation's helper, with vector extensions. */
const char *native_operation(Emitter *e, Operation operation, int lanes);
/* vectors.c: the same as a loop, where `member` reaches a vector's lanes. */
const char *lane_loop(Emitter *e, Operation operation, int lanes, const char *member);

/* instructions.c. A condition for #if; and statements under one, and under its #else. */
const char *when_cpu_has(Emitter *e, uint64_t features);
const char *either_way(Emitter *e, const char *condition, const char *taken, const char *otherwise);
/* The statements of a helper, with `otherwise` for other CPUs. No lanes is a scalar. */
const char *with_half_instruction(Emitter *e, Operation o, int lanes, const char *otherwise);
const char *with_resizing_instruction(Emitter *e, Operation o, int lanes, const char *otherwise);
const char *with_masked_instruction(Emitter *e, Element element, int lanes, bool stores,
                                    const char *otherwise);

/* dots.c: the statements of a helper for scalars, and of one with vector extensions. */
const char *plain_dot(Emitter *e, Op op);
const char *native_dot(Emitter *e, Op op, int lanes);

/* expressions.c. A statement first announces each expression that it will spell. */
void begin_statement(Emitter *e, Loc loc);
void announce_value(Emitter *e, Node *node);
void announce_index(Emitter *e, Node *node);
/* May first emit temporaries. */
Expression spell(Emitter *e, Node *node);
/* For a value that has a line to itself, and so needs no temporary for being long. */
Expression spell_whole(Emitter *e, Node *node);
Symbol *spell_into(Emitter *e, const char *wish, Node *node);
const char *spell_type(Emitter *e, const Node *value);
const char *spell_store(Emitter *e, Node *store);
/* What a tensor's pointer points to. */
const char *stored_type(Element element);
Symbol *symbol_of(Emitter *e, const Node *variable);
void bind_symbol(Emitter *e, const Node *variable, Symbol *symbol);

/* statements.c. */
void emit_statement(Emitter *e, Node *statement);
/* The body of a loop whose opening line is out, and its closing brace. */
void emit_loop_body(Emitter *e, Node *loop);

/* An array literal of these i64s, which are announced; NULL for none. */
const char *spell_index_array(Emitter *e, Node *const *indices, size_t count);
const char *spell_location(Emitter *e, const Node *node);
/* Returns from the routine with the status that this call of libtl gives, unless it is TL_OK. */
void emit_return_on_failure(Emitter *e, const char *call);

/* calls.c. The carried variables are declared, with their first values. */
void emit_call(Emitter *e, Node *call);

/* tasks.c. */
void emit_tasks(Emitter *e, Node *tasks);

#endif
