/* printer.h: what the files of the source printer share.
 *
 * print_statement.c and print_control.c turn SSA back into variables and lines; print_value.c and
 * print_tensor.c turn expressions into phrases; print_share.c names those that repeat. */
#ifndef TLC_PRINTER_H
#define TLC_PRINTER_H

#include "compiler/ir/rewrite.h"
#include "lang/print_phrase.h"

/* A variable of the source, which holds one SSA value after another. */
typedef struct {
    const char *name;
    Node *holder;
    bool is_assigned;  /* so it is a var */
    bool is_parameter; /* by value, so it cannot be assigned */
} Slot;

typedef struct Line Line;
typedef LIST(Line *) Lines;

struct Line {
    Phrase *text;
    const Slot *declared; /* `var` or `const` goes before the text */
    const Node *variable; /* that it declares, if that is given its value whole */
    Phrase *string;       /* that value, if it is a string that may move into the next line */
    Node *condition;      /* of an `if` */
    const Node *taken;    /* the first block of a `with` */
    Phrase *raised;       /* the message, if all it does is fail an assertion */
    bool has_body;
    Lines body, otherwise;
    Loc cited; /* in a comment above it */
};

typedef struct Scope Scope;

/* A block of the IR, while it is printed. */
struct Scope {
    Scope *outer;
    const Node *block;
    size_t position;
    NodeMap owned;    /* variables whose slots it may reuse: its own, and what it carries */
    NodeMap last_use; /* one more than the position of each variable's */
    NodeMap wanted;   /* the slot in which a variable is due at the block's end */
    Nodes facts;      /* conditions that a check has established */
    Strings names;
    Lines lines;
    bool replaces_carried; /* a carried variable was assigned as a whole */
};

/* The structs, externs and kernels that the functions need. */
typedef struct {
    NameMap by_name;
    Phrases texts, kernels;
    const char *hidden; /* a library function that is needed, but hidden by an entry point */
} Declarations;

typedef struct {
    Context *cx;
    Arena *arena;
    const Node *module;
    Phrasebook *book;
    Declarations *declarations;
    Scope *scope;
    const Node *thread; /* that is being printed, if any */
    NameMap visible;    /* names, to a pointer that is null once they are out of scope */
    NameMap used;       /* every name that has been taken */
    NodeMap slots;      /* of variables */
    NodeMap spelled;    /* indices with a phrase of their own, such as m.len */
    NodeMap spans;      /* from the length of each, unless constant */
    NodeMap ends;       /* from each span, a variable that stands for its end */
    NodeMap subscripts; /* from a size, the Nodes that subscript an axis of that size */
    NodeMap blocks;     /* the variables that a `with` holds */
    NodeMap stepped;    /* from a variable that is a step, to the index of its loop */
    /* Of the statement in hand. */
    NodeMap scalars; /* phrases in index notation */
    Nodes indices;   /* those that have been named */
    /* Of print_share.c. */
    NodeMap renamed; /* constants that only repeat a phrase, to its name */
    size_t countings;
} Printer;

#define WORD(p, text) phrase_word((p)->book, text)
#define FORM(p, form, ...) phrase_form((p)->book, form, PHRASE_ARGS(__VA_ARGS__))

/* print.c */

void survey_body(Printer *p, Node *body);
/* Finishes the lines of a whole function or kernel. */
Lines with_repeats_named(Printer *p, Lines lines);
void write_line(Printer *p, const Line *line, size_t indent, Text *out);

/* print_names.c */

bool is_reserved_name(const char *name);
/* A name like `wanted` that hides nothing. It is taken until it is released. */
const char *take_name(Printer *p, const char *wanted);
void release_name(Printer *p, const char *name);
/* A new slot, which lasts to the end of the scope. */
Slot *new_slot(Printer *p, const char *name);
void occupy(Printer *p, Slot *slot, Node *variable);
Slot *slot_of(const Printer *p, const Node *variable);
/* Names an index of the statement in hand. */
Phrase *name_index(Printer *p, Node *index);
void forget_indices(Printer *p);
/* Whether an entry point has taken the name of this library function. */
bool is_hidden(const Printer *p, const char *function);
/* For one that has no other spelling. The entry point must then give up the name. */
void need_function(Printer *p, const char *function);
void cannot_print(Printer *p, const char *what);
Phrase *quoted_phrase(Printer *p, const char *text);
/* Adds `form`, of a name and then `rest`, unless it is there. The name is `stem` if that is free;
 * `= symbol` follows if it differs from a `symbol` that is not null. */
const char *declare_once(Printer *p, const char *form, const char *stem, Phrase *rest,
                         const char *symbol);

/* print_signature.c */

/* Gives the parameters and the sizes their names. */
Phrase *declare_signature(Printer *p, const Node *function, const char *keyword);
Phrase *hint_phrase(Printer *p, const Node *hint);

/* print_value.c */

/* The axes over which a scalar expression is printed as a whole tensor. */
typedef struct {
    Node *indices[TL_MAX_RANK]; /* null for an axis of size 1 */
    size_t rank;
    bool may_be_empty; /* then no element is read, but a slice would still be checked */
    NodeMap done;
    NodeMap subsets; /* other Axes, by a constant with a bit for each that they keep */
} Axes;

/* With null axes, in index notation. Otherwise null where whole tensors cannot say it. */
Phrase *value_phrase(Printer *p, Axes *axes, Node *value);
/* The same, but for the conversion that storing it in a variable of its type would do. */
Phrase *stored_phrase(Printer *p, Axes *axes, Node *value);
/* An i64 where any integer will do. */
Phrase *index_phrase(Printer *p, Node *index);
Node *negated(Context *cx, Node *condition);
Phrase *cast_phrase(Printer *p, Phrase *value, Element element);
Phrase *size_phrase(Printer *p, Node *size);
Phrase *type_phrase(Printer *p, const Node *type);
Phrase *name_phrase(Printer *p, const char *name, const Node *variable);
/* `form` is completed with the parts' broadcast shape, unless one of them is null. */
Phrase *computed_phrase(Printer *p, Phrase form);
Phrase *call_phrase(Printer *p, const char *function, Element element, Phrases arguments);
Phrase *guarded_phrase(Printer *p, PhraseKind kind, Phrase *phrase);
/* Drops the casts that promotion to `element` would repeat. False if either has no phrase. */
bool promoted_operands(Printer *p, Axes *const *axes, Node *const *values, Phrase **phrases);

/* print_tensor.c */

void declare_span(Printer *p, Node *start);
/* The index with each span's start and length that add up restated by the span's end. */
Node *with_span_ends(Printer *p, Node *index);
Phrase *slice_phrase(Printer *p, Node *start, Node *length, Node *size);
/* Trailing colons are left out. */
Phrase *subscripted_phrase(Printer *p, Phrase *tensor, Phrases subscripts, Phrase shape);
/* The value over its own axes alone, spread afterwards; null where that is no different. */
Phrase *spread_afterwards(Printer *p, Axes *axes, Node *value);
Phrase *read_phrase(Printer *p, Axes *axes, Node *read);
/* Null unless `index` is one of the axes, or one plus its span's start. */
Phrase *iota_phrase(Printer *p, Axes *axes, Node *index);
/* A tensor over the `used` axes, with a new axis for each later one of the others. */
Phrase *spread_phrase(Printer *p, const Axes *axes, const Axes *used, Phrase *tensor);
void add_axis(Printer *p, Axes *axes, Node *index);
/* Those along which the value varies. */
Axes used_axes(Printer *p, const Axes *axes, Node *value);
/* `first..end` */
Phrase *bounds_phrase(Printer *p, const Node *index, PhraseKind guard);
/* `i in first..end`, or `i` if its subscripts in `users` give that range. */
Phrase *range_phrase(Printer *p, Node *index, Node *users, Node *own_size);

/* print_list.c */

/* Null unless the choice is among scalars, by position alone. */
Phrase *list_phrase(Printer *p, Axes *axes, Node *choice);

/* print_reduction.c */

Phrase *reduction_phrase(Printer *p, Axes *axes, Node *reduction);

/* print_statement.c */

Line *add_line(Printer *p, Phrase *text);
/* Whether the variable's slot may be overwritten by the statement in hand. */
bool is_spent(const Printer *p, const Node *variable);
/* Gives `variable` a slot that holds `value`: that of `value` itself, if `may_share`. */
Slot *start_from(Printer *p, Node *variable, Node *value, bool may_share);
/* `slot = value`; as a declaration if the slot holds nothing yet. */
void assign_slot(Printer *p, Slot *slot, Node *value);
Phrase *scalar_phrase(Printer *p, Node *value, bool is_stored);
/* A null origin is all zeros. */
void store_region(Printer *p, Slot *slot, const Node *origin, Node *value);
/* A mover's `block = slice`; false if the map is no slice. */
bool store_corner(Printer *p, Slot *slot, Node *map);
void print_let(Printer *p, Node *let);

/* print_check.c */

/* From the ranges of the variables, and the checks that have passed by now. */
bool is_known_le(Printer *p, Node *a, Node *b);
/* Whether a run of this length, or one element if it is null, is sure to lie within the size. */
bool is_within(Printer *p, Node *start, Node *length, Node *size);
void note_subscripts(Printer *p, const Node *tensor, Node *const *subscripts);
void print_check(Printer *p, Node *check);

/* print_control.c */

void begin_lines(Printer *p, Scope *scope, const Node *block);
Lines end_lines(Printer *p);
/* Gives a slot to one of the variables that the statement carries. */
Slot *start_carrying(Printer *p, const Node *statement, size_t carry);
/* The statements of the open scope's block, which leave its last values in `carried`. */
void print_statements(Printer *p, Nodes carried);

/* print_host.c */

void print_call(Printer *p, Node *call);
/* Source has no tensors at an address, so this fills the variable with a copy. */
void print_view(Printer *p, Node *variable, Node *address);
/* If all that happens on failure is an assertion's error, prints the `assert`. */
bool print_assertion(Printer *p, Node *condition, Lines on_failure);

/* print_kernel.c */

/* Of a function that only runs its own kernel; false for any other. */
bool print_as_kernel(Printer *p, const Node *function, Line *line);
void print_kernel_call(Printer *p, Node *kernel);
/* The queue or the semaphore in hand, and those like it that follow. */
void print_channels(Printer *p);
void print_thread(Printer *p, const Node *thread);

/* print_thread.c */

/* With its releases in the opposite order of its waits and reserves, as `with` has them. */
Node *with_nested_blocks(Printer *p, Node *block);
/* False if the statement is not of kernel IR. */
bool print_kernel_statement(Printer *p, Node *statement);

/* print_share.c */

Lines name_repeats(Printer *p, Lines lines);

#endif
