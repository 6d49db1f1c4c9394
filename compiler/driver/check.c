/* check.c: tlc check FILE... */
#include "compiler/driver/execute.h"
#include "compiler/driver/pipeline.h"

bool command_check(Driver *d) {
    bool simulates = d->options.target == TARGET_TENSIX;
    if (!simulates && (d->options.arguments.count || d->options.in))
        return FAIL_USAGE(d, "'tlc check' takes arguments only with -t tensix, which it simulates; "
                             "to fix a size, use -D");
    Program *programs = pipeline_load(d);
    if (!programs) return false;
    if (simulates) {
        Call call = {0};
        bool ran = call_prepare(d, &call, programs->root->args[0]) && execute(d, programs, &call);
        call_release(&call);
        return ran;
    }
    bool lowered = true;
    for (size_t i = 0; i < d->options.files.count; i++) lowered &= pipeline_lower(d, &programs[i]);
    return lowered;
}
