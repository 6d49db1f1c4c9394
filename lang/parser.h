/* parser.h: from text to the parsed level. The lexer makes tokens, a filter settles those whose
 * meaning depends on their neighbours, and the grammar builds nodes from what is left. */
#ifndef TLC_LANG_PARSER_H
#define TLC_LANG_PARSER_H

#include "compiler/ir/ir.h"

enum { MAX_BRACKET_DEPTH = 200, MAX_SYNTAX_DEPTH = 1000 };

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

/* Each of these stops at the first error. */
bool lex(Context *cx, Excerpt excerpt, Tokens *tokens);
bool filter_tokens(Context *cx, Tokens raw, Tokens *tokens);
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
