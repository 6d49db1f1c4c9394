/* interface.h: how a function looks from C, whichever back end compiled it. */
#ifndef TLC_C_INTERFACE_H
#define TLC_C_INTERFACE_H

#include "backends/c/c.h"
#include "backends/c/names.h"
#include "tl_kernel.h"

typedef enum {
    PASS_POINTER,
    PASS_VALUE,
    PASS_AS_FLOAT, /* a narrow float, which C lacks: the wrapper rounds it */
} Passing;

Passing c_passing(const tl_parameter *parameter);
Element c_element(const tl_parameter *parameter);
/* A narrow float is its bits. */
const char *c_scalar_type(Element element);
const char *c_exported_name(Context *cx, const Node *function, const Exports *exports);

/* "int name(...)". Declares the parameters in `names`, and gives them in *parameters. */
const char *c_prototype(Context *cx, const Node *function, const Exports *exports, Names *names,
                        const char ***parameters);
/* "fn name(...) -> ...", as the source had it. */
const char *c_source_signature(Context *cx, Node *function);

#endif
