/* documents.c: the editor's open buffers, and the names that it knows files by. */
#include "compiler/driver/lsp/lsp.h"
#include "compiler/driver/pipeline/imports.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define FILE_SCHEME "file:"

/* Editors write file:///a, file://localhost/a and file:/a. */
const char *path_of_uri(Arena *arena, const char *uri) {
    if (!uri || strncasecmp(uri, FILE_SCHEME, strlen(FILE_SCHEME)) != 0) return NULL;
    const char *next = uri + strlen(FILE_SCHEME);
    if (starts_with(next, "//")) next = strchr(next + 2, '/');
    if (!next || *next != '/') return NULL;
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
    text_add(&uri, FILE_SCHEME "//");
    for (const unsigned char *c = (const unsigned char *)path; *c; c++)
        text_format(&uri, isalnum(*c) || strchr("/-._~", *c) ? "%c" : "%%%02X", *c);
    return text_string(&uri);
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
        /* A buffer that has no file, such as untitled:1, goes by its URI. */
        const char *path = path_of_uri(arena, uri);
        replace(&document->path, path ? path : uri);
    }
    replace(&document->real_path, real_path_of(arena, document->path));
    replace(&document->text, text);
    document->version = version;
    outdate(document);
    file_changed(server, document->real_path);
}

void change_document(Server *server, const Document *document, const cJSON *change, int version) {
    const char *text = cJSON_GetStringValue(member(change, "text"));
    const cJSON *range = member(change, "range");
    if (text && cJSON_IsObject(range)) {
        size_t start = offset_of_position(document->text, member(range, "start"));
        size_t end = offset_of_position(document->text, member(range, "end"));
        text = arena_format(&server->scratch->arena, "%.*s%s%s", (int)start, document->text, text,
                            document->text + (end > start ? end : start));
    }
    if (text) set_document(server, document->uri, text, version);
}

Document *read_document(const Server *server, const char *uri) {
    Arena *arena = &server->scratch->arena;
    const char *path = path_of_uri(arena, uri);
    char *text;
    size_t size;
    if (!path || !has_suffix(path, ".tl") || !holds_data(path) ||
        tl_os_read(path, MAX_SOURCE_BYTES, &text, &size) != TL_OK)
        return NULL;
    Document *document = arena_alloc(arena, sizeof *document);
    *document = (Document){.uri = arena_format(arena, "%s", uri),
                           .path = arena_format(arena, "%s", path),
                           .real_path = arena_format(arena, "%s", real_path_of(arena, path)),
                           .text = arena_copy(arena, text, size)};
    free(text);
    return document;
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
