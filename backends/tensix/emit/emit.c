#include "backends/tensix/emit/emit.h"

#include "backends/tensix/spell.h"

#include <inttypes.h>

/* The text of each header in runtime/metalium, as NAME_hpp. */
#include "tensix_support.inc"

const SupportHeader support_headers[] = {
    {SUPPORT_BLOCKS, SUPPORT_CHECKS | SUPPORT_COPIES, "tlc_blocks.hpp", tlc_blocks_hpp},
    {SUPPORT_CHECKS, 0, "tlc_checks.hpp", tlc_checks_hpp},
    {SUPPORT_COMPUTE, 0, "tlc_compute.hpp", tlc_compute_hpp},
    {SUPPORT_COPIES, 0, "tlc_copies.hpp", tlc_copies_hpp},
    {SUPPORT_CORES, 0, "tlc_cores.hpp", tlc_cores_hpp},
    {SUPPORT_SCALARS, SUPPORT_BLOCKS | SUPPORT_CHECKS | SUPPORT_COPIES | SUPPORT_CORES,
     "tlc_scalars.hpp", tlc_scalars_hpp},
    {SUPPORT_SHARED, 0, "tlc_shared.hpp", tlc_shared_hpp},
    {0},
};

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
    Support support = 0;
    for (size_t i = 0; i < program.launches.count; i++) {
        const Launch *launch = &program.launches.items[i];
        for (size_t k = 0; k < launch->kernels.count; k++) {
            const Kernel *kernel = &launch->kernels.items[k];
            emit_kernel(cx, &program, launch, kernel, add_file(cx, files, kernel->file), &support);
        }
    }
    for (const SupportHeader *header = support_headers; header->file; header++)
        if (support & (header->id | header->includers))
            add_support(cx, files, header->file, header->text);

    emit_host(cx, &program, files);
    emit_manifest(cx, &program, add_file(cx, files, "program.json"));
    return !has_failed(cx);
}
