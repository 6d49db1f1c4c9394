#include "test/parsers/targets.h"

#include "compiler/driver/lsp/lsp.h"
#include "compiler/driver/tune/tuning.h"
#include "compiler/ir/verify.h"
#include "lang/format.h"
#include "runtime/format.h"
#include "runtime/text/tokenizer.h"
#include "tl_files.h"
#include "tl_tensix.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPECT(claim) ((claim) ? (void)0 : internal_error("expected %s", #claim))

static const char *as_file(const char *path, const char *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    EXPECT(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    return path;
}

static bool stays_inside(const char *bytes, size_t size) {
    static const char *const ways_out[] = {"\"/", "../", "\\/", "\\u002", "\\u003", "file:"};
    for (size_t i = 0; i < COUNT_OF(ways_out); i++)
        if (memmem(bytes, size, ways_out[i], strlen(ways_out[i]))) return false;
    return true;
}

/* A failure has a message, and that can be shown. */
static void expect_reason(Driver *d) {
    Text text = {.arena = d->arena};
    EXPECT(d->cx->diagnostics.error_count);
    diag_render(&d->cx->diagnostics, &text);
    diag_render_json(&d->cx->diagnostics, &text);
}

static void check_parsed(Driver *d, Node *parsed) {
    Node *module = lang_check(d->cx, parsed, &(CheckOptions){.grid = {2, 2}});
    const char *problem = module ? ir_verify(d->cx, module, LEVEL_CHECKED) : NULL;
    if (problem) internal_error("the checker left invalid IR: %s", problem);
    if (!module) expect_reason(d);
}

static void read_tl(Driver *d, const char *bytes, size_t size) {
    const Source *source = add_source(d, "a.tl", bytes, size);
    Text once = {.arena = d->arena}, twice = once;
    if (!lang_format(d->cx, source, &once)) {
        expect_reason(d);
        return;
    }
    EXPECT(lang_format(d->cx, add_source(d, "a.tl", text_string(&once), once.length), &twice));
    EXPECT(once.length == twice.length &&
           !memcmp(text_string(&once), text_string(&twice), once.length));
    check_parsed(d, lang_parse(d->cx, source));
}

static void read_sx(Driver *d, const char *bytes, size_t size) {
    Program program = {0}, again = {0};
    if (!sx_read(d->cx, add_source(d, "a.sx", bytes, size), &program)) {
        expect_reason(d);
        return;
    }
    Text text = {.arena = d->arena};
    sx_print(d->cx, &program, &text);
    EXPECT(sx_read(d->cx, add_source(d, "b.sx", text.data, text.length), &again));
    if (program.level == LEVEL_PARSED) check_parsed(d, program.root);
}

static void serve(Driver *d, Text input) {
    char *output = NULL;
    size_t size = 0;
    FILE *in = fmemopen(input.data, input.length, "r"), *out = open_memstream(&output, &size);
    EXPECT(in && out);
    lsp_serve(d, in, out);
    fclose(in);
    fclose(out);
    in = size ? fmemopen(output, size, "r") : NULL;
    for (cJSON *reply = NULL; in && read_message(in, &reply) == READ_MESSAGE; cJSON_Delete(reply))
        EXPECT(reply);
    if (in) fclose(in);
    free(output);
}

static void add_message(Text *input, const char *bytes, size_t size) {
    text_format(input, "Content-Length: %zu\r\n\r\n", size);
    text_append(input, bytes, size);
}

/* Each line is a message, but for the last, which goes as it is. */
static void read_lsp(Driver *d, const char *bytes, size_t size) {
    if (!size || !stays_inside(bytes, size)) return;
    Text input = {.arena = d->arena};
    const char *limit = bytes + size;
    for (const char *end; (end = memchr(bytes, '\n', (size_t)(limit - bytes))); bytes = end + 1)
        add_message(&input, bytes, (size_t)(end - bytes));
    text_append(&input, bytes, (size_t)(limit - bytes));
    serve(d, input);
}

/* Source in an editor, with every request at a few places. */
static void read_buffer(Driver *d, const char *bytes, size_t size) {
    enum { PLACES = 4 };
    static const char *const methods[] = {"didOpen",        "hover",      "definition",
                                          "references",     "completion", "inlayHint",
                                          "documentSymbol", "formatting"};
    static const char start[] = "{\"id\":0,\"method\":\"initialize\"}";
    if (!stays_inside(bytes, size)) return;
    const char *text = arena_copy(d->arena, bytes, size);
    Text input = {.arena = d->arena};
    add_message(&input, start, strlen(start));
    for (size_t place = 0; place < PLACES; place++) {
        size_t line = 0, column = 0;
        for (size_t i = 0; i < size - (size * place / PLACES); i++) {
            line += bytes[i] == '\n';
            column = bytes[i] == '\n' ? 0 : column + 1;
        }
        for (size_t i = place > 0; i < (place ? 5 : COUNT_OF(methods)); i++) {
            const char *message =
                arena_format(d->arena,
                             "{%s\"method\":\"textDocument/"
                             "%s\",\"params\":{\"textDocument\":{\"uri\":\"a.tl\",\"text\":%s},"
                             "\"position\":{\"line\":%zu,\"character\":%zu},\"range\":{\"end\":{"
                             "\"line\":999}}}}",
                             i ? "\"id\":1," : "", methods[i],
                             i ? "null" : json_quote(d->arena, text), line, column);
            add_message(&input, message, strlen(message));
        }
    }
    serve(d, input);
}

static void read_tokenizer(Driver *d, const char *bytes, size_t size) {
    (void)d;
    tl_tokenizer *tokenizer = tl_tokenizer_load(as_file("tokenizer.json", bytes, size));
    if (!tokenizer) return;
    tl_buffer ids = {0}, text = {0};
    tl_stream stream = {0};
    tl_encode(tokenizer, tl_span_of(" The ab  aaa's 12<s>é\u0301 世界😀\n"), true, &ids);
    for (size_t i = 0; i < ids.size / sizeof(int32_t); i++)
        tl_decode(tokenizer, &stream, ((const int32_t *)ids.data)[i], true, &text);
    for (int id = 0; id < 16; id++) tl_decode(tokenizer, &stream, id, true, &text);
    tl_decode_flush(tokenizer, &stream, &text);
    EXPECT(tl_utf8_valid_size(text.data, text.size) == text.size);
    free(ids.data);
    free(text.data);
    tl_tokenizer_release(tokenizer);
}

/* Printing reads both ends of each axis. */
static void touch(const tl_tensor *tensor) { free(tl_format_named("x", tensor)); }

static void read_safetensors(Driver *d, const char *bytes, size_t size) {
    (void)d;
    tl_safetensors *file;
    if (tl_safetensors_open(as_file("a.safetensors", bytes, size), &file) != TL_OK) return;
    const tl_tensor *tensor;
    for (int64_t i = 0; i < tl_safetensors_count(file); i++)
        if (tl_safetensors_get(file, tl_safetensors_name(file, i), &tensor) == TL_OK) touch(tensor);
    tl_safetensors_close(file);
}

static void read_npy(Driver *d, const char *bytes, size_t size) {
    (void)d;
    tl_tensor tensor = {0};
    if (tl_npy_read(as_file("a.npy", bytes, size), &tensor) == TL_OK) touch(&tensor);
    tl_free(&tensor);
}

static void read_program(Driver *d, const char *bytes, size_t size) {
    (void)d;
    tl_tensix_program *program;
    if (stays_inside(bytes, size) &&
        tl_tensix_open(as_file("program.json", bytes, size), &program) == TL_OK)
        tl_tensix_close(program);
}

static void read_tuning(Driver *d, const char *bytes, size_t size) {
    Tunings tunings = {0}, again = {0};
    if (!tunings_read(d, as_file("a.tuning", bytes, size), &tunings)) {
        expect_reason(d);
        return;
    }
    Text text = tunings_text(d, tunings);
    EXPECT(tunings_read(d, as_file("a.tuning", text.data, text.length), &again));
    EXPECT(again.count == tunings.count);
}

static char *folder;

static void remove_folder(void) {
    tl_os_remove_tree(folder);
    free(folder);
}

Reader *reader_named(const char *name) {
    static const struct {
        const char *name;
        Reader *reader;
    } readers[] = {{"tl", read_tl},
                   {"sx", read_sx},
                   {"lsp", read_lsp},
                   {"buffer", read_buffer},
                   {"tokenizer", read_tokenizer},
                   {"safetensors", read_safetensors},
                   {"npy", read_npy},
                   {"program", read_program},
                   {"tuning", read_tuning}};
    EXPECT(tl_os_temporary_folder(&folder) == TL_OK && chdir(folder) == 0 &&
           !atexit(remove_folder));
    as_file("reader.cpp", "", 0);
    as_file("compute.cpp", "", 0);
    as_file("writer.cpp", "", 0);
    for (size_t i = 0; name && i < COUNT_OF(readers); i++)
        if (!strcmp(readers[i].name, name)) return readers[i].reader;
    internal_error("there is no reader '%s'", name ? name : "");
}

void feed(Reader *reader, const void *bytes, size_t size) {
    Context *cx = context_new();
    reader(&(Driver){.cx = cx, .arena = &cx->arena}, bytes, size);
    context_free(cx);
}
