#include "compiler/driver/pipeline/emit.h"

#include "compiler/driver/files/outputs.h"
#include "compiler/driver/pipeline/describe.h"
#include "compiler/passes/unschedule.h"
#include "lang/print.h"

#include <string.h>

static bool print_source(Driver *d, const Program *program, Text *out) {
    Context *cx = d->cx;
    if (program->level > LEVEL_NORMAL)
        return FAIL(d, file_loc(d, d->options.files.items[0]),
                    "--emit tl cannot show IR at the %s level", level_name(program->level));
    /* What the printer has done to the program is no decision of the compiler's. */
    cx->remarks.wanted = false;
    Nodes functions = {0};
    for (size_t i = 0; i < program->root->count; i++)
        nodes_push(cx, &functions, unschedule(cx, program->root->args[i], program->level));
    return lang_print(cx, ir_list(cx, OP_MODULE, functions), out);
}

bool emit_program(Driver *d, const Program *program) {
    Text text = {.arena = d->arena};
    bool writes_file = d->options.output && strcmp(d->options.output, "-") != 0;
    if (writes_file && emits_source(&d->options))
        text_add(&text,
                 "# " GENERATED_MARK " Delete this line to keep tlc from replacing the file.\n");
    if (emits_json(&d->options))
        describe_module(d, program->root, &text);
    else if (!emits_source(&d->options))
        sx_print(d->cx, program, &text);
    else if (!print_source(d, program, &text))
        return false;
    if (writes_file) return outputs_add(d, d->options.output, FILE_PRODUCT, text);
    d->outputs.printed = text;
    return true;
}
