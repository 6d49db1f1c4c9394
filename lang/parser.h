/* parser.h: from text to the parsed level. The lexer makes tokens, a filter settles those whose
 * meaning depends on their neighbours, and the grammar builds nodes from what is left. */
#ifndef TLC_LANG_PARSER_H
#define TLC_LANG_PARSER_H

#include "compiler/ir/ir.h"

enum { MAX_TOKENS = 1000000, MAX_BRACKET_DEPTH = 200, MAX_SYNTAX_DEPTH = 1000 };

typedef struct {
    int kind; /* a T_ code of grammar.h, or 0 at the end */
    Loc loc;
    const char *text;  /* a name, a number, a string's contents, or any other token's spelling */
    size_t begin, end; /* its bytes in the source */
} Token;

typedef LIST(Token) Tokens;

/* Whole lines of a source: the bytes from begin to end. */
typedef struct {
    const Source *source;
    size_t begin, end;
    uint32_t line;
} Excerpt;

typedef struct {
    Context *cx;
    const unsigned char *text, *start, *cursor, *limit;
    size_t offset; /* of `text`, in the source */
    Loc next;
    const char *problem;
} Lexer;

/* It reads a copy of the excerpt, which it keeps in `scratch`. */
Lexer lexer_new(Context *cx, Arena *scratch, Excerpt excerpt);
/* The next token, without its text. False after reporting an error. */
bool lex(Lexer *lexer, Token *token);
const char *token_text(const Lexer *lexer, Token token);

/* Tokens are made as they are asked for, so an error costs only the memory of what precedes it.
 * The filter and its list are in `scratch`. Null after an error in a token or among the brackets.
 */
typedef struct Filter Filter;
Filter *filter_new(Context *cx, Arena *scratch, Excerpt excerpt);
/* Those so far: at least `count`, or else all. */
Tokens filter_tokens(Filter *f, size_t count);

/* Reports the place where a source gets too long to parse, if there is one. */
bool is_too_long(Context *cx, const Source *source);
/* Stops at the first error. */
Node *parse_excerpt(Context *cx, Excerpt excerpt);
/* The lines after `part`, up to the next that starts a declaration. */
Excerpt next_declaration(Excerpt part);
bool token_ends_operand(int kind);
/* The complaint about a character outside ASCII, with what was probably meant. */
const char *foreign_character(Arena *arena, const char *bytes, size_t length);

typedef struct {
    Context *cx;
    Tokens tokens;
    size_t position;
    Node *file;
    bool is_cut_short; /* more of the source follows the tokens */
    bool failed;
} Parser;

/* For the grammar's actions. */
Node *parser_node(Parser *p, Op op, Token at, Node *const *args, size_t count);
/* The node, with its place grown to hold a bracket. */
Node *parser_through(Node *node, Token token);
Node *parser_truth(Parser *p, Token at, bool value);
Nodes parser_push(Parser *p, Nodes list, Node *node);
Nodes parser_prepend(Parser *p, Node *node, Nodes list);
Node *parser_tensor_type(Parser *p, Token at, Node *element, Node *sizes);
void parser_report(Parser *p, Loc loc, const char *message);
void parser_unexpected(Parser *p);
void parser_too_deep(Parser *p);

/* What lemon generates. */
void *grammarAlloc(void *(*allocate)(size_t), Parser *p);
void grammar(void *engine, int kind, Token token);
void grammarFree(void *engine, void (*release)(void *));

#endif
