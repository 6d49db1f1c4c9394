/* manifest.c: program.json, which tlc-program(5) describes. */
#include "backends/tensix/emit/emit.h"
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
                        element_name(element_is_block_float(element) ? TYPE_F32 : element));
        if (!value->is_scalar)
            text_format(m->out, ", \"shape\": [%s]", spell_shape(m->cx, value->variable));
        if (is_tensor(value->variable))
            text_format(m->out, ", \"format\": \"%s\"", format_name(element));
        if (value->fallback)
            text_format(m->out, ", \"default\": \"%s\"", constant_text(m->cx, value->fallback));
        text_add(m->out, "}");
    }
    text_add(m->out, count ? "\n  ],\n" : "],\n");
}

static void emit_word(const Manifest *m, const Launch *launch, Word word) {
    static const char *const keys[] = {[WORD_ADDRESS] = "address",
                                       [WORD_SCALAR] = "scalar",
                                       [WORD_LOW] = "scalar_low",
                                       [WORD_HIGH] = "scalar_high"};
    if (word.kind != WORD_PER_CORE) {
        text_format(m->out, "{\"%s\": %s}", keys[word.kind], json_string(m->cx, word.value->name));
        return;
    }
    for (int64_t core = 0; core < launch->cores; core++)
        text_format(m->out, "%s%" PRId64, core ? ", " : "[", word.per_core[core]);
    text_add(m->out, "]");
}

static void emit_coordinates(const Manifest *m, const Launch *launch) {
    text_add(m->out, "         \"common_runtime_args\": [");
    for (int x = 0; x < launch->width; x++)
        text_format(m->out, "%s{\"noc_x\": %d}", x ? ", " : "", x);
    for (int y = 0; y < launch->cores / launch->width; y++)
        text_format(m->out, ",%s{\"noc_y\": %d}", y ? " " : "\n           ", y);
    text_add(m->out, "],\n");
}

static void emit_checks(const Manifest *m) {
    const HostProgram *program = m->program;
    if (!program->status) return;
    text_format(m->out, "  \"checks\": {\"tensor\": %s, \"messages\": [",
                json_string(m->cx, program->status->name));
    for (size_t i = 0; i < program->messages.count; i++) {
        Message message = program->messages.items[i];
        Loc loc = message.loc.source ? message.loc : program->function->loc;
        text_format(m->out, "%s\n    {\"location\": %s, \"text\": %s}", i ? "," : "",
                    json_string(m->cx, loc_string(&m->cx->arena, loc)),
                    json_string(m->cx, message.text));
    }
    text_add(m->out, "]},\n");
}

static void emit_semaphores(const Manifest *m, const Launch *launch) {
    Speller speller = {.cx = m->cx};
    for (size_t i = 0; i < launch->semaphores.count; i++)
        text_format(m->out, "%s{\"name\": \"%s\"}", i ? ", " : "      \"semaphores\": [",
                    cpp_declare(&speller, launch->semaphores.items[i]->args[0], ""));
    if (launch->semaphores.count > 0) text_add(m->out, "],\n");
}

static void emit_config(const Manifest *m, const Launch *launch) {
    text_format(m->out,
                "         \"config\": {\"fidelity\": \"%s\", \"fp32_dest_acc\": true, "
                "\"dst_full_sync\": %s, \"unpack_to_dest\": [",
                fidelity_name(launch), launch->uses_full_dst ? "true" : "false");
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
    if (kernel->needs_coordinates) emit_coordinates(m, launch);
    size_t accessors = 0;
    for (size_t i = 0; m->program->machine->release->has_accessors && i < kernel->words.count; i++)
        if (kernel->words.items[i].kind == WORD_ADDRESS)
            text_format(m->out, "%s{\"accessor\": %s}",
                        accessors++ ? ", " : "         \"compile_args\": [",
                        json_string(m->cx, kernel->words.items[i].value->name));
    text_format(m->out, "%s         \"runtime_args\": [", accessors ? "],\n" : "");
    for (size_t i = 0; i < kernel->words.count; i++) {
        text_add(m->out, i ? ",\n           " : "\n           ");
        emit_word(m, launch, kernel->words.items[i]);
    }
    text_add(m->out, "]}");
}

static void emit_launch(const Manifest *m, const Launch *launch) {
    text_format(m->out, "    {\n      \"name\": %s,\n", json_string(m->cx, launch->name));
    emit_location(m, launch->loc, true);
    int rectangles[2][4];
    text_add(m->out, "      \"cores\": [");
    for (size_t i = 0, count = core_rectangles(launch, rectangles); i < count; i++)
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
    text_add(m->out, "\n      ],\n");
    emit_semaphores(m, launch);
    text_add(m->out, "      \"kernels\": [");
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
    emit_checks(&m);
    text_add(out, "  \"launches\": [");
    for (size_t i = 0; i < program->launches.count; i++) {
        text_add(out, i ? ",\n" : "\n");
        emit_launch(&m, &program->launches.items[i]);
    }
    text_add(out, "\n  ]\n}\n");
}
