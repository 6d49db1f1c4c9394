#include "compiler/driver/pipeline/imports.h"

#include "compiler/driver/files/paths.h"
#include "lang/lang.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_IMPORT_DEPTH = 100 };

typedef struct {
    Driver *d;
    LIST(struct stat) files; /* by number; two paths may name one file */
    size_t depth;
    const Editor *editor;
} Importer;

static Node *parse_source(Importer *importer, const Source *source);

static void report_missing(Driver *d, const Node *import, Strings tried) {
    Text places = {.arena = d->arena};
    for (size_t i = 0; i < tried.count; i++)
        text_format(&places, "%s'%s'", i ? ", " : "", tried.items[i]);
    const char *advice = strchr(import->text, '\\')        ? "write / between folders"
                         : has_suffix(import->text, ".tl") ? "-I DIR adds a folder to search"
                                                           : "write the name with its .tl";
    diag_error(&d->cx->diagnostics, import->loc, "cannot find '%s': there is no %s; %s",
               import->text, text_string(&places), advice);
}

static const char *find_file(Driver *d, const Node *import, const Source *from,
                             struct stat *about) {
    const char *name = import->text;
    bool is_absolute = *name == '/';
    Strings paths = {0};
    LIST_PUSH(d->arena, &paths,
              arena_format(d->arena, "%s%s", is_absolute ? "" : path_folder(d, from->path), name));
    for (size_t i = 0; !is_absolute && i < d->options.import_folders.count; i++)
        LIST_PUSH(d->arena, &paths, path_join(d, d->options.import_folders.items[i], name));
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        int problem = stat(path, about) ? errno : 0;
        if (problem == ENOENT || problem == ENOTDIR) continue;
        if (!problem && access(path, R_OK) != 0) problem = errno;
        if (!problem && S_ISREG(about->st_mode)) return path;
        diag_error(&d->cx->diagnostics, import->loc, "cannot import '%s': %s", path,
                   problem ? strerror(problem) : "it is not a regular file");
        return NULL;
    }
    report_missing(d, import, paths);
    return NULL;
}

const Source *read_source(Driver *d, const char *path) {
    char *bytes;
    size_t size;
    if (!runtime_ok(d, tl_os_read(path, MAX_SOURCE_BYTES, &bytes, &size))) return NULL;
    const Source *source = add_source(d, path, bytes, size);
    free(bytes);
    return source;
}

static bool has_room(const Importer *importer, const Node *import) {
    if (importer->depth == MAX_IMPORT_DEPTH)
        return FAIL(importer->d, import->loc, "imports nest more than %d deep", MAX_IMPORT_DEPTH);
    return importer->files.count < MAX_PROGRAM_FILES ||
           FAIL(importer->d, import->loc, "a program has at most %d files", MAX_PROGRAM_FILES);
}

static Node *resolve_import(Importer *importer, const Node *import, const Source *from) {
    Driver *d = importer->d;
    struct stat about;
    const char *path = find_file(d, import, from, &about);
    if (!path) return NULL;
    size_t number = 0;
    while (number < importer->files.count &&
           (importer->files.items[number].st_dev != about.st_dev ||
            importer->files.items[number].st_ino != about.st_ino))
        number++;
    Head numeral = {.op = OP_NUMBER, .text = arena_format(d->arena, "%zu", number)};
    Node *parts[2] = {ir_syntax(d->cx, numeral, import->loc, NULL, 0)};
    if (number == importer->files.count) {
        if (!has_room(importer, import)) return NULL;
        const Editor *editor = importer->editor;
        const char *unsaved = editor ? editor->unsaved_text(editor->state, path) : NULL;
        const Source *source =
            unsaved ? add_source(d, path, unsaved, strlen(unsaved)) : read_source(d, path);
        if (!source) return NULL;
        LIST_PUSH(d->arena, &importer->files, about);
        LIST_PUSH(d->arena, &d->options.imported, path);
        importer->depth++;
        parts[1] = parse_source(importer, source);
        importer->depth--;
        if (!parts[1]) return NULL;
    }
    Head head = {.op = OP_IMPORT, .text = import->text};
    return ir_syntax(d->cx, head, import->loc, parts, parts[1] ? 2 : 1);
}

static Node *parse_source(Importer *importer, const Source *source) {
    Context *cx = importer->d->cx;
    const Editor *editor = importer->editor;
    Node *file =
        editor ? lang_parse_unfinished(cx, source, editor->damage) : lang_parse(cx, source);
    if (!file) return NULL;
    Nodes declarations = {0};
    for (size_t i = 0; i < file->count; i++) {
        Node *declaration = file->args[i];
        if (declaration->op == OP_IMPORT)
            declaration = resolve_import(importer, declaration, source);
        if (declaration) nodes_push(cx, &declarations, declaration);
    }
    if (declarations.count < file->count && !editor) return NULL;
    if (declarations.count < file->count) editor->damage->lacks_import = true;
    return ir_syntax(cx, (Head){.op = OP_FILE}, file->loc, declarations.items, declarations.count);
}

Node *parse_with_imports(Driver *d, const Source *source) {
    return parse_for_editor(d, source, NULL);
}

Node *parse_for_editor(Driver *d, const Source *source, const Editor *editor) {
    Importer importer = {.d = d, .editor = editor};
    struct stat about = {0};
    (void)stat(source->path, &about); /* if it has gone, no import can name it */
    LIST_PUSH(d->arena, &importer.files, about);
    return parse_source(&importer, source);
}
