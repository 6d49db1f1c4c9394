/* module.c: the top-level names of the user's file and of the library.
 *
 * The library's text is part of tlc. Each of its declarations starts a line, so they are found
 * without the parser, and a compilation parses only those that it uses. */
#include "lang/checker.h"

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

void module_from_file(Checker *c, Module *module, Node *file) {
    for (size_t i = 0; i < file->count; i++) {
        Node *syntax = file->args[i];
        locate(c, syntax->loc);
        if (i == MAX_NAMES) reject(c, "a file holds at most %d declarations", (int)i);
        if (syntax->op == OP_IMPORT) unsupported(c, "import");
        const Declaration *earlier = module_find(c, module, syntax->text);
        if (earlier)
            reject(c, "'%s' is already declared on line %u", syntax->text,
                   earlier->syntax->loc.line);
        LIST_PUSH(&c->cx->arena, &module->declarations,
                  (Declaration){.name = syntax->text, .module = module, .syntax = syntax});
    }
}

Declaration *module_find(Checker *c, Module *module, const char *name) {
    for (size_t i = 0; i < module->declarations.count; i++) {
        Declaration *declaration = &module->declarations.items[i];
        if (strcmp(declaration->name, name) != 0) continue;
        if (!declaration->syntax) {
            Node *file = parse_excerpt(c->cx, declaration->text);
            if (!file) longjmp(c->failure, 1);
            declaration->syntax = file->args[0];
        }
        return declaration;
    }
    return NULL;
}

Declaration *find_declaration(Checker *c, const char *name) {
    Declaration *own = module_find(c, c->frame->declaration->module, name);
    return own ? own : module_find(c, &c->library, name);
}

bool declares_function(const Declaration *declaration) {
    Op op = declaration->syntax->op;
    return op == OP_FN || op == OP_KERNEL || op == OP_EXTERN;
}
