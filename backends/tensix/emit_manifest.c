/* emit_manifest.c: program.json, which tlc-program(5) describes. */
#include "backends/tensix/emit.h"
#include "backends/tensix/spell.h"

#include <inttypes.h>

enum { MANIFEST_VERSION = 1 };

typedef struct {
    Context *cx;
    const HostProgram *program;
    Text *out;
} Manifest;

static void emit_location(const Manifest *m, Loc loc, bool is_launch) {
    if (!loc.source) return;
    /* The IR's text keeps a statement's line, but not its column. */
    const char *text = is_launch ? arena_format(&m->cx->arena, "%s:%u", loc.source->path, loc.line)
                                 : loc_string(&m->cx->arena, loc);
    text_format(m->out, "%*s\"location\": %s,\n", is_launch ? 6 : 2, "", json_string(m->cx, text));
}

static void emit_values(const Manifest *m, bool scratch) {
    text_format(m->out, "  \"%s\": [", scratch ? "scratch" : "parameters");
    size_t count = 0;
    for (size_t i = 0; i < m->program->values.count; i++) {
        const HostValue *value = m->program->values.items[i];
        if (!value->role != scratch) continue;
        Element element = element_of(value->variable);
        text_format(m->out, "%s\n    {\"name\": %s", count++ ? "," : "",
                    json_string(m->cx, value->name));
        if (value->role)
            text_format(m->out, ", \"role\": \"%s\", \"dtype\": \"%s\"", value->role,
                        element_name(element));
        if (!value->is_scalar)
            text_format(m->out, ", \"shape\": [%s]", spell_shape(m->cx, value->variable));
        if (is_tensor(value->variable))
            text_format(m->out, ", \"format\": \"%s\"", format_name(element));
        text_add(m->out, "}");
    }
    text_add(m->out, count ? "\n  ],\n" : "],\n");
}

/* The first `total % cores` cores take one iteration more. */
static int64_t share_start(int64_t total, int64_t cores, int64_t core) {
    return core * (total / cores) + (core < total % cores ? core : total % cores);
}

static const char *source_name(const Manifest *m, const Node *source) {
    const HostValue *value = map_get(&m->program->value_of, source);
    return json_string(m->cx, value->name);
}

static void emit_argument(const Manifest *m, const Launch *launch, const Node *let) {
    const Node *source = argument_source(let);
    if (source) {
        text_format(m->out, "{\"%s\": %s}", is_tensor(source) ? "address" : "scalar",
                    source_name(m, source));
        return;
    }
    const Node *share = let->args[1];
    for (int64_t core = 0; core < launch->cores; core++)
        text_format(m->out, "%s%" PRId64, core ? ", " : "[",
                    share_start(share->value.i, launch->cores, core + (share->op == OP_SHARE_END)));
    text_add(m->out, "]");
}

static void emit_config(const Manifest *m, const Launch *launch) {
    text_format(m->out,
                "         \"config\": {\"fidelity\": \"HiFi4\", \"fp32_dest_acc\": true, "
                "\"dst_full_sync\": %s, \"unpack_to_dest\": [",
                launch->uses_full_dst ? "true" : "false");
    for (size_t i = 0, count = 0; i < launch->buffers.count; i++) {
        const Node *circular = launch->buffers.items[i]->args[1];
        if (unpacks_to_dest(circular))
            text_format(m->out, "%s%" PRId64, count++ ? ", " : "", circular->value.i);
    }
    text_add(m->out, "]},\n");
}

static void emit_kernel_entry(const Manifest *m, const Launch *launch, const Kernel *kernel) {
    text_format(m->out, "        {\"kind\": \"%s\", \"file\": \"%s\",\n", kernel->thread->text,
                kernel->file);
    if (is_thread(kernel->thread, "compute")) emit_config(m, launch);
    size_t accessors = 0;
    for (size_t i = 0; m->program->machine->release->has_accessors && i < kernel->arguments.count;
         i++) {
        const Node *source = argument_source(kernel->arguments.items[i]);
        if (source && is_tensor(source))
            text_format(m->out, "%s{\"accessor\": %s}",
                        accessors++ ? ", " : "         \"compile_args\": [",
                        source_name(m, source));
    }
    text_format(m->out, "%s         \"runtime_args\": [", accessors ? "],\n" : "");
    for (size_t i = 0; i < kernel->arguments.count; i++) {
        text_add(m->out, i ? ",\n           " : "\n           ");
        emit_argument(m, launch, kernel->arguments.items[i]);
    }
    text_add(m->out, "]}");
}

static void emit_launch(const Manifest *m, const Launch *launch) {
    text_format(m->out, "    {\n      \"name\": %s,\n", json_string(m->cx, launch->name));
    emit_location(m, launch->loc, true);
    int rectangles[2][4];
    text_add(m->out, "      \"cores\": [");
    for (size_t i = 0, count = core_rectangles(m->program, launch, rectangles); i < count; i++)
        text_format(m->out, "%s[%d, %d, %d, %d]", i ? ", " : "", rectangles[i][0], rectangles[i][1],
                    rectangles[i][2], rectangles[i][3]);
    text_add(m->out, "],\n      \"buffers\": [");
    Speller speller = {.cx = m->cx};
    for (size_t i = 0; i < launch->buffers.count; i++) {
        const Node *let = launch->buffers.items[i];
        text_format(m->out,
                    "%s\n        {\"index\": %" PRId64 ", \"name\": \"%s\", \"format\": \"%s\", "
                    "\"pages\": %" PRId64 "}",
                    i ? "," : "", let->args[1]->value.i, cpp_declare(&speller, let->args[0], ""),
                    format_name(element_of(let->args[0])), circular_pages(let->args[1]));
    }
    text_add(m->out, "\n      ],\n      \"kernels\": [");
    for (size_t i = 0; i < launch->kernels.count; i++) {
        text_add(m->out, i ? ",\n" : "\n");
        emit_kernel_entry(m, launch, &launch->kernels.items[i]);
    }
    text_add(m->out, "\n      ]\n    }");
}

void emit_manifest(Context *cx, const HostProgram *program, Text *out) {
    Manifest m = {cx, program, out};
    text_format(out, "{\n  \"version\": %d,\n  \"entry\": %s,\n", MANIFEST_VERSION,
                json_string(cx, program->function->text));
    emit_location(&m, program->function->loc, false);
    text_format(out, "  \"chip\": \"%s\",\n  \"metalium\": \"%s\",\n", program->machine->chip->name,
                program->machine->release->name);
    emit_values(&m, false);
    emit_values(&m, true);
    text_add(out, "  \"launches\": [");
    for (size_t i = 0; i < program->launches.count; i++) {
        text_add(out, i ? ",\n" : "\n");
        emit_launch(&m, &program->launches.items[i]);
    }
    text_add(out, "\n  ]\n}\n");
}
