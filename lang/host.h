/* host.h: what a program does through C functions: externs, strings, printing and loading. */
#ifndef TLC_LANG_HOST_H
#define TLC_LANG_HOST_H

#include "lang/checker.h"

/* extern.c */
/* Append a call of a function of libtl, whose tensor arguments are variables. */
void host_do(Checker *c, const char *symbol, Node *const *arguments, size_t count);
Node *host_get(Checker *c, Element result, const char *symbol, Node *const *arguments,
               size_t count);
/* Calls the present frame's extern, once its parameters are bound. */
Value call_extern(Checker *c);
/* A place for a tensor whose storage a C function provides, and then that tensor, where it lies. */
Node *new_pending(Checker *c);
Node *receive_pending(Checker *c, Node *pending, const Node *type, const char *what);

/* handles.c */
/* As value_of, but a string subscript on a handle loads a tensor of the declared type. */
Value value_of_initialiser(Checker *c, Node *declaration);
/* False, with nothing done, unless the left side is a string subscript on a handle. */
bool assign_to_handle(Checker *c, Node *assignment);

/* strings.c */
bool is_string(Value value);
/* For a place that needs a number. */
void reject_string(Checker *c, Value value);
/* Converts where either side is a string, which is possible only if both are. */
Node *to_string(Checker *c, Value value, Element element);
Value apply_to_strings(Checker *c, Op op, Value a, Value b);
/* print, str and assert. */
bool evaluate_host_builtin(Checker *c, Node *call, Value *result);
void suggest_host_builtins(Suggestion *suggestion);

/* effects.c: keeps calls in order in parallel loops, and releases strings in loops. */
Node *finish_effects(Context *cx, Node *function);

#endif
