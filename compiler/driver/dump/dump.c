/* The page gets each text as it is. Its script reads the places in them. */
#include "compiler/driver/dump/dump.h"

#include "backends/tensix/spell.h"
#include "backends/tensix/tensix.h"
#include "compiler/driver/activity.h"
#include "compiler/driver/files/outputs.h"
#include "compiler/driver/files/paths.h"
#include "compiler/driver/files/web_page.h"
#include "compiler/driver/pipeline/cpus.h"
#include "compiler/driver/pipeline/pipeline.h"
#include "runtime/host.h"

#include <string.h>

/* More than a browser can compare and show in a few seconds. */
enum { MOST_SHOWN_BYTES = 8 << 20 };

static const unsigned char markup[] = {
#include "dump/markup.inc"
};

static const unsigned char script[] = {
#include "dump/script.inc"
};

typedef struct {
    const char *name, *level;
    OutputFile file;
} Sheet;

struct Dump {
    LIST(Sheet) sheets;
    Node *lowered; /* once the passes have all run */
};

void dump_stage(Driver *d, const Program *program, size_t number, bool is_final) {
    if (!d->dump) d->dump = arena_alloc(d->arena, sizeof *d->dump);
    OutputFile file = {arena_format(d->arena, "%02zu-%s.sx", number, program->after),
                       {.arena = d->arena}};
    for (size_t i = 0; i < d->dump->sheets.count; i++) /* for another CPU */
        if (!strcmp(d->dump->sheets.items[i].file.path, file.path)) return;
    sx_print(d->cx, program, &file.contents);
    outputs_place(d, &d->outputs, d->options.dump_folder, (OutputFiles){&file, 1, 1});
    LIST_PUSH(d->arena, &d->dump->sheets,
              (Sheet){program->after, level_name(program->level), file});
    if (is_final) d->dump->lowered = program->root;
}

static void add_sheet(Driver *d, Sheet sheet, const char *notation, double seconds, Text *json) {
    Text text = sheet.file.contents;
    text_format(json, "%s\n{\"name\":%s,\"level\":\"%s\",\"file\":%s,\"notation\":\"%s\"",
                json->data[json->length - 1] == '[' ? "" : ",", json_quote(d->arena, sheet.name),
                sheet.level, json_quote(d->arena, sheet.file.path), notation);
    text_format(json, ",\"seconds\":%.6f,\"text\":%s}", seconds,
                text.length > MOST_SHOWN_BYTES ? "null" : json_quote(d->arena, text_string(&text)));
}

/* The host's files are the same for every program. */
static bool is_kernel(const char *path) {
    const char *name = path_name(path);
    return has_suffix(name, ".cpp") &&
           (strstr(name, "reader") || strstr(name, "compute") || strstr(name, "writer"));
}

static OutputFiles final_code(Driver *d, Node *module) {
    Context *cx = d->cx;
    OutputFiles files = {0}, kernels = {0};
    if (d->options.target == TARGET_TENSIX) {
        if (!tensix_emit(cx, module->args[0], d->machine, &files)) return kernels;
        for (size_t i = 0; i < files.count; i++)
            if (is_kernel(files.items[i].path)) LIST_PUSH(d->arena, &kernels, files.items[i]);
        return kernels;
    }
    bool is_c = d->options.target == TARGET_C;
    Exports exports = {d->options.prefix ? d->options.prefix : "", d->options.threads,
                       .has_lines = !is_c};
    if (!c_check_exports(cx, module, &exports)) exports.prefix = "kernel_"; /* as `run` allows */
    OutputFile file = {is_c ? "C" : "assembly", {.arena = d->arena}};
    LlvmTarget target = llvm_target(d);
    if (is_c) cpus_emit_one_c(d, module, &exports, &file.contents);
    if (is_c || llvm_emit(cx, module, &exports, &target, LLVM_ASSEMBLY, &file.contents))
        LIST_PUSH(d->arena, &files, file);
    return files;
}

/* It is emitted afresh, which has nothing to tell that the command has not told already. */
static void add_final_code(Driver *d, Text *json) {
    Diagnostics diagnostics = d->cx->diagnostics;
    Remarks remarks = d->cx->remarks;
    d->cx->remarks.wanted = false;
    double start = tl_clock(), seconds = activity_seconds(d, ACTIVITY_EMIT);
    OutputFiles files = final_code(d, d->dump->lowered);
    if (seconds == 0) seconds = tl_clock() - start; /* the command emitted nothing */
    d->cx->diagnostics = diagnostics;
    d->cx->remarks = remarks;
    for (size_t i = 0; i < files.count; i++)
        add_sheet(d, (Sheet){files.items[i].path, "final code", files.items[i]},
                  d->options.target == TARGET_CPU ? "assembly" : "c", i ? 0 : seconds, json);
}

bool dump_page(Driver *d) {
    if (!d->dump) return true;
    Text json = {.arena = d->arena}, page = {.arena = d->arena};
    text_format(&json, "{\"target\":\"%s\",\"sources\":[", target_name(d->options.target));
    for (size_t i = 0; i < d->sources.count; i++) {
        const Source *source = d->sources.items[i];
        text_format(&json, "%s\n{\"path\":%s,\"cited\":%s,\"text\":%s}", i ? "," : "",
                    json_quote(d->arena, source->path),
                    json_quote(d->arena, citation(d->cx, (Loc){.source = source})),
                    json_quote(d->arena, source->text));
    }
    text_add(&json, "],\"sheets\":[");
    for (size_t i = 0; i < d->dump->sheets.count; i++) {
        Sheet sheet = d->dump->sheets.items[i];
        const char *path = path_join(d, d->options.dump_folder, sheet.file.path);
        if (!outputs_may_replace(d, path, FILE_PRODUCT)) return false;
        add_sheet(d, sheet, "sx", activity_seconds(d, sheet.name), &json);
    }
    if (d->dump->lowered) add_final_code(d, &json);
    text_add(&json, "]}");
    web_page_write(&(WebPage){markup, script, sizeof markup, sizeof script, "dump"}, json, &page);
    return outputs_add(d, path_join(d, d->options.dump_folder, "passes.html"), FILE_PRODUCT, page);
}
