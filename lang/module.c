/* module.c: the top-level names of the user's files and of the library.
 *
 * The library's text is part of tlc. Each of its declarations starts a line, so they are found
 * without the parser, and a compilation parses only those that it uses. */
#include "lang/report.h"

#include <stdlib.h>
#include <string.h>

static const unsigned char library_text[] = {
#include "lang/library.inc"
};

static const unsigned char vector_math_text[] = {
#include "lang/vector_math.inc"
};

static size_t keyword_length(const char *line, size_t length) {
    static const char *const keywords[] = {"fn ", "const ", "type ", "extern fn "};
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        size_t size = strlen(keywords[i]);
        if (length > size && !memcmp(line, keywords[i], size)) return size;
    }
    return 0;
}

/* Once the list is complete, and so no longer moves. */
static void index_names(Checker *c, Module *module) {
    for (size_t i = 0; i < module->declarations.count; i++) {
        Declaration *declaration = &module->declarations.items[i];
        names_put(&c->cx->arena, &module->by_name, declaration->name, declaration);
    }
}

static void index_library(Checker *c, Module *module, const Source *source) {
    module->is_library = true;
    size_t begin = 0;
    for (uint32_t number = 1; begin < source->length; number++) {
        const char *line = source->text + begin;
        const char *end = memchr(line, '\n', source->length - begin);
        size_t length = end ? (size_t)(end - line) + 1 : source->length - begin;
        size_t name = keyword_length(line, length);
        if (name) {
            size_t after = name;
            while (after < length && !strchr("(:= ", line[after])) after++;
            LIST_PUSH(&c->cx->arena, &module->declarations,
                      (Declaration){.name = arena_copy(&c->cx->arena, line + name, after - name),
                                    .module = module,
                                    .text = {source, begin, begin, number}});
        }
        begin += length;
        if (module->declarations.count)
            module->declarations.items[module->declarations.count - 1].text.end = begin;
    }
    index_names(c, module);
}

void module_from_library(Checker *c, Module *module) {
    static const Source source = {"std", (const char *)library_text, sizeof library_text};
    index_library(c, module, &source);
}

void module_from_vector_math(Checker *c, Module *module) {
    static const Source source = {"std/vector_math.tl", (const char *)vector_math_text,
                                  sizeof vector_math_text};
    index_library(c, module, &source);
}

typedef LIST(size_t) Numbers;

/* The files of a program, by number. */
typedef struct {
    LIST(Module *) modules;
    LIST(Numbers) imports;
    NameMap declared; /* to the syntax */
} Files;

typedef struct {
    NameMap *declared;
    Declaration declaration;
} Addition;

static void add_declaration(Checker *c, void *subject) {
    const Addition *addition = subject;
    const Declaration *added = &addition->declaration;
    locate(c, added->syntax->loc);
    const Node *earlier = names_get(addition->declared, added->name);
    if (earlier) {
        note(c, earlier->loc, "the other '%s' is here", added->name);
        reject(c, "'%s' is already declared", added->name);
    }
    names_put(&c->cx->arena, addition->declared, added->name, added->syntax);
    LIST_PUSH(&c->cx->arena, &c->file.declarations, *added);
}

static void add_file(Checker *c, Files *files, Module *module, const Node *file);

static void add_import(Checker *c, Files *files, const Module *module, const Node *import) {
    bool is_first = import->count == 2;
    bool has_number = import->count && import->args[0]->op == OP_NUMBER;
    size_t number = has_number ? strtoul(import->args[0]->text, NULL, 10) : SIZE_MAX;
    if (is_first ? number != files->modules.count : number >= files->modules.count)
        reject(c, "this parsed program does not hold the file '%s'", import->text);
    if (number == MAX_PROGRAM_FILES) reject(c, "a program has at most %zu files", number);
    LIST_PUSH(&c->cx->arena, &files->imports.items[module->number], number);
    if (is_first) add_file(c, files, arena_alloc(&c->cx->arena, sizeof(Module)), import->args[1]);
}

static void add_file(Checker *c, Files *files, Module *module, const Node *file) {
    module->number = files->modules.count;
    LIST_PUSH(&c->cx->arena, &files->modules, module);
    LIST_PUSH(&c->cx->arena, &files->imports, (Numbers){0});
    for (size_t i = 0; i < file->count; i++) {
        Node *syntax = file->args[i];
        locate(c, syntax->loc);
        if (c->file.declarations.count == MAX_NAMES)
            reject(c, "a file holds at most %d declarations, with those it imports", MAX_NAMES);
        if (syntax->op == OP_IMPORT)
            add_import(c, files, module, syntax);
        else
            attempt(c, add_declaration,
                    &(Addition){&files->declared,
                                {.name = syntax->text, .module = module, .syntax = syntax}});
    }
}

static void mark_seen(const Files *files, size_t number, bool *sees) {
    if (sees[number]) return;
    sees[number] = true;
    Numbers imports = files->imports.items[number];
    for (size_t i = 0; i < imports.count; i++) mark_seen(files, imports.items[i], sees);
}

/* A file does not see its importer, whose names would capture its sizes and library calls. */
void module_from_file(Checker *c, Module *module, Node *file) {
    Files files = {0};
    add_file(c, &files, module, file);
    /* Which of two declarations is meant, nobody knows. */
    if (c->recovery->failures) abandon(c);
    index_names(c, module);
    for (size_t i = 0; i < files.modules.count; i++) {
        Module *each = files.modules.items[i];
        each->declarations = module->declarations;
        each->by_name = module->by_name;
        each->sees = arena_array(&c->cx->arena, files.modules.count, sizeof *each->sees);
        mark_seen(&files, i, each->sees);
    }
}

Declaration *module_find(Checker *c, Module *module, const char *name) {
    Declaration *declaration = names_get(&module->by_name, name);
    if (!declaration || (module->sees && !module->sees[declaration->module->number])) return NULL;
    if (!declaration->syntax) {
        Node *file = parse_excerpt(c->cx, declaration->text);
        if (!file) abandon(c);
        declaration->syntax = file->args[0];
    }
    return declaration;
}

Declaration *find_declaration(Checker *c, const char *name) {
    Module *module = c->frame->declaration->module;
    Declaration *own = module_find(c, module, name);
    bool is_private = *name == '_' && !module->is_library;
    return own || is_private ? own : module_find(c, &c->library, name);
}

bool declares_function(const Declaration *declaration) {
    Op op = declaration->syntax->op;
    return op == OP_FN || op == OP_KERNEL || op == OP_EXTERN;
}
