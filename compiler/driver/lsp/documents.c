/* documents.c: the editor's open buffers, and the names that it knows files by. */
#include "compiler/driver/lsp/lsp.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define FILE_SCHEME "file://"

/* A buffer that has no file, such as untitled:1, goes by its URI. */
const char *path_of_uri(Arena *arena, const char *uri) {
    bool is_file = !strncmp(uri, FILE_SCHEME, strlen(FILE_SCHEME));
    const char *next = is_file ? strchr(uri + strlen(FILE_SCHEME), '/') : NULL;
    if (!next) return uri;
    Text path = {.arena = arena};
    for (; *next; next++) {
        char byte = *next;
        if (byte == '%' && isxdigit((unsigned char)next[1]) && isxdigit((unsigned char)next[2])) {
            byte = (char)strtol((char[]){next[1], next[2], '\0'}, NULL, 16);
            next += 2;
        }
        text_append(&path, &byte, 1);
    }
    return text_string(&path);
}

const char *uri_of_path(Arena *arena, const char *path) {
    Text uri = {.arena = arena};
    text_add(&uri, FILE_SCHEME);
    for (const unsigned char *c = (const unsigned char *)path; *c; c++)
        text_format(&uri, isalnum(*c) || strchr("/-._~", *c) ? "%c" : "%%%02X", *c);
    return text_string(&uri);
}

const char *real_path_of(Arena *arena, const char *path) {
    char real[PATH_MAX];
    return realpath(path, real) ? arena_copy(arena, real, strlen(real)) : path;
}

Document *find_document(const Server *server, const char *uri) {
    Document *document = uri ? server->documents : NULL;
    while (document && strcmp(document->uri, uri) != 0) document = document->next;
    return document;
}

const Document *document_at(const Server *server, const char *path) {
    const char *real = real_path_of(&server->scratch->arena, path);
    const Document *document = server->documents;
    while (document && strcmp(document->real_path, real) != 0) document = document->next;
    return document;
}

static void outdate(Document *document) {
    analysis_free(document->analysis);
    document->analysis = NULL;
    document->is_published = false;
}

void file_changed(Server *server, const char *real_path) {
    for (Document *document = server->documents; document; document = document->next) {
        const Analysis *analysis = document->analysis;
        bool has_read = !real_path || !analysis || analysis->damage.lacks_import;
        for (size_t i = 0; !has_read && i < analysis->pages.count; i++)
            has_read = !strcmp(analysis->pages.items[i].real_path, real_path);
        if (has_read) outdate(document);
    }
}

static void *or_die(void *memory) {
    if (!memory) internal_error("out of memory");
    return memory;
}

static void replace(char **string, const char *text) {
    free(*string);
    *string = or_die(strdup(text));
}

void set_document(Server *server, const char *uri, const char *text, int version) {
    Arena *arena = &server->scratch->arena;
    Document *document = find_document(server, uri);
    if (!document) {
        document = or_die(calloc(1, sizeof *document));
        document->next = server->documents;
        server->documents = document;
        replace(&document->uri, uri);
        replace(&document->path, path_of_uri(arena, uri));
    }
    replace(&document->real_path, real_path_of(arena, document->path));
    replace(&document->text, text);
    document->version = version;
    outdate(document);
    file_changed(server, document->real_path);
}

void close_document(Server *server, Document *document) {
    Document **link = &server->documents;
    while (*link != document) link = &(*link)->next;
    *link = document->next;
    file_changed(server, document->real_path);
    outdate(document);
    free(document->uri);
    free(document->path);
    free(document->real_path);
    free(document->text);
    free(document);
}
