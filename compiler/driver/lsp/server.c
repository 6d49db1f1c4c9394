/* server.c: tlc lsp. It answers one message at a time, and checks what has changed whenever the
 * editor has nothing more to say. */
#include "compiler/driver/cli/commands.h"
#include "compiler/driver/lsp/lsp.h"
#include "lang/format.h"

#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum {
    PARSE_ERROR = -32700,
    INVALID_REQUEST = -32600,
    METHOD_NOT_FOUND = -32601,
    INVALID_PARAMS = -32602,
    NOT_INITIALIZED = -32002,
};

typedef enum { STARTING, SERVING, SHUT_DOWN, EXITED, ABANDONED } Phase;

typedef struct {
    Server server;
    Driver *d;
    FILE *out;
    Phase phase;
} Connection;

#define SAY(c, ...) say(c, arena_format(&(c)->server.scratch->arena, __VA_ARGS__))

static void say(Connection *c, const char *members) {
    if (!write_message(c->out, members)) c->phase = ABANDONED;
}

static void answer_formatting(Request *r) {
    const Page *page = &r->analysis->pages.items[0];
    Text formatted = {.arena = r->arena};
    if (!lang_format(r->server->scratch, page->source, &formatted)) return;
    formatted = in_convention_of(r->document->text, formatted);
    text_add(r->out, "[");
    if (strcmp(text_string(&formatted), r->document->text) != 0)
        text_format(
            r->out,
            "{\"range\":{\"start\":{\"line\":0,\"character\":0},\"end\":%s},\"newText\":%s}",
            position_json(r->arena, page, UINT32_MAX, 1),
            json_quote(r->arena, text_string(&formatted)));
    text_add(r->out, "]");
}

static const struct {
    const char *method;
    void (*answer)(Request *r);
    const char *capability;
} features[] = {
    {"textDocument/hover", answer_hover, "\"hoverProvider\":true"},
    {"textDocument/inlayHint", answer_inlay_hints, "\"inlayHintProvider\":true"},
    {"textDocument/definition", answer_definition, "\"definitionProvider\":true"},
    {"textDocument/references", answer_references, "\"referencesProvider\":true"},
    {"textDocument/documentSymbol", answer_symbols, "\"documentSymbolProvider\":true"},
    {"textDocument/completion", answer_completion,
     "\"completionProvider\":{\"triggerCharacters\":[\".\"]}"},
    {"textDocument/formatting", answer_formatting, "\"documentFormattingProvider\":true"},
};

static const char *uri_in(const cJSON *params) {
    return cJSON_GetStringValue(member(member(params, "textDocument"), "uri"));
}

static void add_root(Connection *c, const cJSON *uri) {
    const char *path = path_of_uri(c->d->arena, cJSON_GetStringValue(uri));
    if (path) LIST_PUSH(c->d->arena, &c->server.roots, path);
}

/* The formats come in order of preference. */
static Abilities read_abilities(const cJSON *capabilities) {
    const cJSON *each = member(capabilities, "textDocument");
    const char *format =
        cJSON_GetStringValue(cJSON_GetArrayItem(member(member(each, "hover"), "contentFormat"), 0));
    const cJSON *items = member(member(each, "completion"), "completionItemKind");
    const cJSON *symbols = member(member(each, "documentSymbol"), "symbolKind");
    return (Abilities){.wants_plain_text = format && !strcmp(format, "plaintext"),
                       .knows_later_items = cJSON_IsArray(member(items, "valueSet")),
                       .knows_later_symbols = cJSON_IsArray(member(symbols, "valueSet"))};
}

static void initialize(Connection *c, const cJSON *params, Text *out) {
    const cJSON *folder;
    cJSON_ArrayForEach(folder, member(params, "workspaceFolders"))
        add_root(c, member(folder, "uri"));
    if (!c->server.roots.count) add_root(c, member(params, "rootUri"));
    c->server.abilities = read_abilities(member(params, "capabilities"));
    text_add(
        out,
        "{\"capabilities\":{\"textDocumentSync\":{\"openClose\":true,\"change\":1,\"save\":true}");
    for (size_t i = 0; i < COUNT_OF(features); i++) text_format(out, ",%s", features[i].capability);
    text_add(out, "},\"serverInfo\":{\"name\":\"tlc\",\"version\":\"" TLC_VERSION "\"}}");
    c->phase = SERVING;
}

static int refuse(Text *out, int code, const char *message) {
    text_add(out, message);
    return code;
}

/* Gives 0 with the result in `out`, or an error's code with its message. */
static int answer(Connection *c, const char *method, const cJSON *params, Text *out) {
    bool initializes = !strcmp(method, "initialize");
    if (c->phase == STARTING && !initializes)
        return refuse(out, NOT_INITIALIZED, "the first request must be 'initialize'");
    if (c->phase == SHUT_DOWN) return refuse(out, INVALID_REQUEST, "the server has been shut down");
    if (c->phase == SERVING && initializes)
        return refuse(out, INVALID_REQUEST, "the server is already initialized");
    if (initializes) initialize(c, params, out);
    if (!strcmp(method, "shutdown")) c->phase = SHUT_DOWN;
    if (initializes || c->phase == SHUT_DOWN) return 0;
    for (size_t i = 0; i < COUNT_OF(features); i++) {
        if (strcmp(features[i].method, method) != 0) continue;
        Document *open = find_document(&c->server, uri_in(params));
        Document *document = open ? open : read_document(&c->server, uri_in(params));
        if (!document)
            return refuse(out, INVALID_PARAMS, "that document is not open, and cannot be read");
        const Analysis *analysis = analysis_of(&c->server, document);
        Loc at = read_position(&analysis->pages.items[0], member(params, "position"));
        features[i].answer(&(Request){&c->server, out->arena, params, document, analysis, at, out});
        if (!open) analysis_free(document->analysis);
        return 0;
    }
    return refuse(out, METHOD_NOT_FOUND, "tlc does not have that method");
}

static void publish(Connection *c, Document *document, bool is_closing) {
    Text list = {.arena = &c->server.scratch->arena};
    if (!is_closing) write_diagnostics(analysis_of(&c->server, document), &list);
    SAY(c,
        "\"method\":\"textDocument/"
        "publishDiagnostics\",\"params\":{\"uri\":%s,\"version\":%d,\"diagnostics\":%s}",
        json_quote(list.arena, document->uri), document->version,
        is_closing ? "[]" : text_string(&list));
    document->is_published = true;
}

static void take_notice(Connection *c, const char *method, const cJSON *params) {
    Server *server = &c->server;
    if (!strcmp(method, "exit")) c->phase = c->phase == SHUT_DOWN ? EXITED : ABANDONED;
    if (c->phase != SERVING) return;
    const cJSON *named = member(params, "textDocument"), *number = member(named, "version"),
                *change;
    const char *text = cJSON_GetStringValue(member(named, "text"));
    int version = number ? number->valueint : 0;
    Document *document = find_document(server, uri_in(params));
    if (text && uri_in(params) && !strcmp(method, "textDocument/didOpen"))
        set_document(server, uri_in(params), text, version);
    if (document && !strcmp(method, "textDocument/didChange"))
        cJSON_ArrayForEach(change, member(params, "contentChanges"))
            change_document(server, document, change, version);
    if (!strcmp(method, "textDocument/didSave") ||
        !strcmp(method, "workspace/didChangeWatchedFiles"))
        file_changed(server, NULL);
    if (document && !strcmp(method, "textDocument/didClose")) {
        publish(c, document, true);
        close_document(server, document);
    }
}

/* Null for what cannot be a request's. */
static const char *id_json(Arena *arena, const cJSON *id) {
    if (cJSON_IsString(id)) return json_quote(arena, id->valuestring);
    if (cJSON_IsNumber(id) && isfinite(id->valuedouble))
        return arena_format(arena, "%.17g", id->valuedouble);
    return NULL;
}

static void handle(Connection *c, const cJSON *message) {
    Text result = {.arena = &c->server.scratch->arena};
    const char *method = cJSON_GetStringValue(member(message, "method"));
    const cJSON *params = member(message, "params");
    if (method && !member(message, "id")) {
        take_notice(c, method, params);
        return;
    }
    if (!method && (member(message, "result") || member(message, "error"))) return;
    const char *id = id_json(result.arena, member(message, "id"));
    int error = !message  ? refuse(&result, PARSE_ERROR, "the message is not JSON in UTF-8")
                : !method ? refuse(&result, INVALID_REQUEST, "the message has no method")
                : !id     ? refuse(&result, INVALID_REQUEST, "an id is a number or a string")
                          : answer(c, method, params, &result);
    if (error)
        SAY(c, "\"id\":%s,\"error\":{\"code\":%d,\"message\":\"%s\"}", id ? id : "null", error,
            text_string(&result));
    else
        SAY(c, "\"id\":%s,\"result\":%s", id, result.length ? text_string(&result) : "null");
}

/* A stream that has no descriptor is never waited for. */
static bool has_more_to_say(FILE *in) {
    return poll(&(struct pollfd){.fd = fileno(in), .events = POLLIN}, 1, 0) > 0;
}

bool lsp_serve(Driver *d, FILE *in, FILE *out) {
    Connection c = {
        {.options = &d->options, .library = lang_library_entries(d->cx)}, d, out, STARTING};
    Reading reading = READ_MESSAGE;
    while (c.phase < EXITED && reading == READ_MESSAGE) {
        cJSON *message = NULL;
        c.server.scratch = context_new();
        for (Document *each = c.server.documents; each && c.phase == SERVING; each = each->next)
            if (!each->is_published && !has_more_to_say(in)) publish(&c, each, false);
        reading = read_message(in, &message);
        if (reading == READ_MESSAGE) handle(&c, message);
        cJSON_Delete(message);
        context_free(c.server.scratch);
    }
    while (c.server.documents) close_document(&c.server, c.server.documents);
    if (reading == READ_BROKEN)
        return FAIL(d, (Loc){0},
                    "a message is cut short, or has no usable Content-Length; 'tlc lsp' is for an "
                    "editor to run");
    return c.phase == EXITED || c.phase == SHUT_DOWN;
}

bool command_lsp(Driver *d) {
    if (d->options.files.count)
        return FAIL_USAGE(d, "'tlc lsp' takes no file; the editor opens '%s'",
                          d->options.files.items[0]);
    signal(SIGPIPE, SIG_IGN);
    /* What waited in a buffer, poll would not see. */
    setvbuf(stdin, NULL, _IONBF, 0);
    return lsp_serve(d, stdin, stdout);
}
