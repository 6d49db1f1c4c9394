#include "compiler/ir/ops.h"

#include "compiler/base/arena.h"

#include <string.h>

/* The table's names for levels and sets of them. */
enum {
    PARSED = LEVEL_PARSED,
    CHECKED = LEVEL_CHECKED,
    BUFFER = LEVEL_BUFFER,
    MACHINE = LEVEL_MACHINE,
    DATAFLOW = LEVEL_DATAFLOW,
    TENSIX = LEVEL_TENSIX,
    ON_CHIP = DATAFLOW | TENSIX,
    VALUES = LEVEL_CHECKED | LEVEL_NORMAL | ON_CHIP,
    THREADS = LEVEL_CHECKED | LEVEL_NORMAL | DATAFLOW,
    VECTORS = LEVEL_VECTOR | MACHINE,
    MEMORY = BUFFER | VECTORS,
    TYPED = VALUES | MEMORY,
    ALL = PARSED | TYPED,
};

static const OpInfo table[] = {
#define OP(id, spelling, kind, attribute, operands, levels, rule) \
    {spelling, KIND_##kind, ATTRIBUTE_##attribute, operands, levels},
#include "compiler/ir/ops.def"
#undef OP
};

const OpInfo *op_info(Op op) { return &table[op]; }

bool op_from_spelling(const char *spelling, Level level, Op *op) {
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        if ((table[i].levels & level) && !strcmp(table[i].spelling, spelling)) {
            *op = (Op)i;
            return true;
        }
    }
    return false;
}

static const char *const level_names[] = {"parsed", "checked", "normal",   "buffer",
                                          "vector", "machine", "dataflow", "tensix"};

const char *level_name(Level level) { return level_names[__builtin_ctz(level)]; }

bool level_from_name(const char *name, Level *level) {
    for (size_t i = 0; i < COUNT_OF(level_names); i++) {
        if (!strcmp(level_names[i], name)) {
            *level = (Level)(1 << i);
            return true;
        }
    }
    return false;
}
