/* rehearse.h: the language's verdict on a function's kernels, from a run without the arithmetic on
 * float tensors. Whatever follows from that, or from an argument that is not given, is unknown. */
#ifndef TLC_REHEARSE_H
#define TLC_REHEARSE_H

#include "compiler/ir/ir.h"

typedef struct {
    bool failed;       /* which has been reported */
    const char *doubt; /* why the run ended without a verdict, or null */
    Loc doubt_loc;
} Verdict;

/* `arguments` is as for interpret(), and is only read. It may be null, as may the data of any. */
Verdict rehearse(Context *cx, Node *function, const tl_tensor *arguments);

#endif
