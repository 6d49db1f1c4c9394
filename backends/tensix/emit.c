#include "backends/tensix/emit.h"

#include "backends/tensix/spell.h"

#include <inttypes.h>

/* The text of each header in runtime/metalium, as NAME_hpp. */
#include "tensix_support.inc"

const char *spell_shape(Context *cx, const Node *tensor) {
    Text text = {.arena = &cx->arena};
    for (size_t axis = 0; axis < rank_of(tensor); axis++)
        text_format(&text, "%s%" PRId64, axis ? ", " : "", size_of(tensor, axis)->value.i);
    return text_string(&text);
}

/* Valid until the next file is added. */
static Text *add_file(Context *cx, OutputFiles *files, const char *path) {
    LIST_PUSH(&cx->arena, files, (OutputFile){path, {.arena = &cx->arena}});
    return &files->items[files->count - 1].contents;
}

static void add_support(Context *cx, OutputFiles *files, const char *path, const char *text) {
    text_format(add_file(cx, files, path), "// " GENERATED_MARK "\n%s", text);
}

bool tensix_emit(Context *cx, Node *function, const TensixMachine *machine, OutputFiles *files) {
    HostProgram program;
    if (!read_host_program(cx, function, machine, &program)) return false;
    Support support = {0};
    for (size_t i = 0; i < program.launches.count; i++) {
        const Launch *launch = &program.launches.items[i];
        for (size_t k = 0; k < launch->kernels.count; k++) {
            const Kernel *kernel = &launch->kernels.items[k];
            emit_kernel(cx, &program, launch, kernel, add_file(cx, files, kernel->file), &support);
        }
    }
    if (support.integers) add_support(cx, files, "tlc_integers.hpp", tlc_integers_hpp);
    if (support.tiles) add_support(cx, files, "tlc_tiles.hpp", tlc_tiles_hpp);

    emit_host(cx, &program, files);
    emit_manifest(cx, &program, add_file(cx, files, "program.json"));
    return !has_failed(cx);
}
