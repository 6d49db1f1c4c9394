/* lexer.re: text to tokens. Every line end is a token here; token_filter.c drops the idle ones. */
#include "lang/grammar.h"
#include "lang/parser.h"

#include <string.h>

enum { BLANK = -1, INVALID = -2 };

static int invalid(Lexer *lexer, const char *problem) {
    lexer->problem = problem;
    return INVALID;
}

static int stray(Lexer *lexer, const char *format) {
    const char *text = arena_copy(&lexer->cx->arena, (const char *)lexer->start,
                                  (size_t)(lexer->cursor - lexer->start));
    return invalid(lexer, arena_format(&lexer->cx->arena, format, text));
}

static int foreign(Lexer *lexer) {
    return invalid(lexer, foreign_character(&lexer->cx->arena, (const char *)lexer->start,
                                            (size_t)(lexer->cursor - lexer->start)));
}

static int scan(Lexer *lexer) {
    const unsigned char *marker;
    /*!re2c
    re2c:api:style = free-form;
    re2c:define:YYCTYPE = "unsigned char";
    re2c:define:YYCURSOR = lexer->cursor;
    re2c:define:YYLIMIT = lexer->limit;
    re2c:define:YYMARKER = marker;
    re2c:yyfill:enable = 0;
    re2c:eof = 0;

    digits = [0-9]+ ("_" [0-9]+)*;
    hex = "0" [xX] [0-9a-fA-F]+ ("_" [0-9a-fA-F]+)*;
    number = hex | (digits ("." digits?)? | "." digits) ([eE] [+-]? digits)?;
    word = [A-Za-z_] [A-Za-z0-9_]*;
    tail = [\x80-\xbf];
    wide = [\xc2-\xdf] tail | "\xe0" [\xa0-\xbf] tail | [\xe1-\xec\xee\xef] tail{2}
         | "\xed" [\x80-\x9f] tail | "\xf0" [\x90-\xbf] tail{2} | [\xf1-\xf3] tail{3}
         | "\xf4" [\x80-\x8f] tail{2};
    space = [ \t\f\v] | "\xc2\xa0" | "\xe2\x80" [\x80-\x8b\xaf] | "\xe2\x81" [\x9f\xa0]
          | "\xe3\x80\x80" | "\xef\xbb\xbf"; // as pasted text has them, with those of no width
    quoted = ["] ([\t\x20-\x7e] \ ["\\] | wide | "\\" [ntr"\\])*;

    $ { return 0; }
    space+ | "#" [^\n]* { return BLANK; }
    "\n" { return T_NEWLINE; }
    ";" { return T_END; }

    "as" { return T_AS; }
    "break" { return T_BREAK; }
    "const" { return T_CONST; }
    "continue" { return T_CONTINUE; }
    "else" { return T_ELSE; }
    "extern" { return T_EXTERN; }
    "false" { return T_FALSE; }
    "fn" { return T_FN; }
    "for" { return T_FOR; }
    "if" { return T_IF; }
    "import" { return T_IMPORT; }
    "in" { return T_IN; }
    "kernel" { return T_KERNEL; }
    "ref" { return T_REF; }
    "return" { return T_RETURN; }
    "struct" { return T_STRUCT; }
    "true" { return T_TRUE; }
    "type" { return T_TYPE; }
    "var" { return T_VAR; }
    "while" { return T_WHILE; }
    "with" { return T_WITH; }
    word { return T_NAME; }

    digits / ".." { return T_NUMBER; }
    number { return T_NUMBER; }
    number word { return stray(lexer, "'%s' is not a number; a literal takes no suffix, and a product needs its '*'"); }

    quoted ["] { return T_STRING; }
    quoted "\\" { return invalid(lexer, "a string's escapes are \\n, \\t, \\r, \\\" and \\\\"); }
    quoted [\x00-\x08\x0b-\x1f\x7f] { return invalid(lexer, "this string holds a control character"); }
    quoted [\x80-\xff] { return invalid(lexer, "this string holds a byte that is not UTF-8 text; save the file as UTF-8"); }
    quoted "\xe2\x80" [\x9c\x9d] ([\t\x20-\x7e] \ ["\\])* {
        return invalid(lexer, "this string is not closed on its line; a curly quote does not end it, so write \"");
    }
    quoted { return invalid(lexer, "this string is not closed on its line"); }

    "(" { return T_LPAREN; }
    ")" { return T_RPAREN; }
    "[" { return T_LBRACKET; }
    "]" { return T_RBRACKET; }
    "{" { return T_LBRACE; }
    "}" { return T_RBRACE; }
    "," { return T_COMMA; }
    ":" { return T_COLON; }
    "." { return T_DOT; }
    ".." { return T_DOTS; }
    "->" { return T_ARROW; }
    "=" { return T_ASSIGN; }
    "+=" { return T_PLUS_ASSIGN; }
    "-=" { return T_MINUS_ASSIGN; }
    "*=" { return T_STAR_ASSIGN; }
    "/=" { return T_SLASH_ASSIGN; }
    "||" { return T_BARS; }
    "&&" { return T_AMPERSANDS; }
    "==" { return T_EQ; }
    "!=" { return T_NE; }
    "<" { return T_LT; }
    "<=" { return T_LE; }
    ">" { return T_GT; }
    ">=" { return T_GE; }
    "|" { return T_BAR; }
    "^" { return T_CARET; }
    "&" { return T_AMPERSAND; }
    "<<" { return T_SHL; }
    ">>" { return T_SHR; }
    "+" { return T_PLUS; }
    "-" { return T_MINUS; }
    "*" { return T_STAR; }
    "/" { return T_SLASH; }
    "%" { return T_PERCENT; }
    "@" { return T_AT; }
    "**" { return T_STARS; }
    "!" { return T_BANG; }
    "~" { return T_TILDE; }

    "//" { return invalid(lexer, "unexpected '//'; a comment starts with '#', and '/' on "
                                 "integers already rounds down"); }
    "/" "*" { return invalid(lexer, "unexpected '/' and '*'; a comment starts with '#'"); }
    "?" { return invalid(lexer, "unexpected '?'; a choice reads: if c { a } else { b }"); }
    "'" { return invalid(lexer, "unexpected \"'\"; a string goes in double quotes"); }
    ["]{3} { return invalid(lexer, "unexpected '\"\"\"'; a string takes one line, and a comment starts with '#'"); }
    "\\" { return invalid(lexer, "unexpected '\\'; a line goes on by itself after an operator, or inside brackets"); }
    "```" { return invalid(lexer, "unexpected '```'; remove this fence of Markdown"); }
    "\xff\xfe\x00\x00" | "\x00\x00\xfe\xff" { return invalid(lexer, "this file is UTF-32; save it as UTF-8"); }
    "\xff\xfe" | "\xfe\xff" { return invalid(lexer, "this file is UTF-16; save it as UTF-8"); }
    "\x00" { return invalid(lexer, "unexpected byte 0x00; if this file is UTF-16, save it as UTF-8"); }
    wide { return foreign(lexer); }
    [\x21-\x7e] { return stray(lexer, "unexpected character '%s'"); }
    * { return invalid(lexer, arena_format(&lexer->cx->arena,
                       "unexpected byte 0x%02x; a source file is UTF-8 text", *lexer->start)); }
    */
}

static const char *unquote(Arena *arena, const char *quoted, size_t length) {
    char *text = arena_alloc(arena, length);
    size_t kept = 0;
    for (size_t i = 1; i + 1 < length; i++) {
        char c = quoted[i];
        if (c == '\\') {
            c = quoted[++i];
            c = c == 'n' ? '\n' : c == 't' ? '\t' : c == 'r' ? '\r' : c;
        }
        text[kept++] = c;
    }
    return text;
}

Lexer lexer_new(Context *cx, Arena *scratch, Excerpt excerpt) {
    /* The scanner wants a NUL at its limit. */
    size_t size = excerpt.end - excerpt.begin;
    const unsigned char *text =
        (const unsigned char *)arena_copy(scratch, excerpt.source->text + excerpt.begin, size);
    return (Lexer){.cx = cx,
                   .text = text,
                   .cursor = text,
                   .limit = text + size,
                   .offset = excerpt.begin,
                   .next = {.source = excerpt.source, .line = excerpt.line, .column = 1}};
}

bool lex(Lexer *lexer, Token *token) {
    do {
        lexer->start = lexer->cursor;
        *token = (Token){.kind = scan(lexer), .loc = lexer->next};
        token->begin = lexer->offset + (size_t)(lexer->start - lexer->text);
        token->end = lexer->offset + (size_t)(lexer->cursor - lexer->text);
        for (const unsigned char *c = lexer->start; c < lexer->cursor; c++)
            token->loc.length += (*c & 0xc0) != 0x80;
        lexer->next.column = token->kind == T_NEWLINE ? 1 : lexer->next.column + token->loc.length;
        lexer->next.line += token->kind == T_NEWLINE;
    } while (token->kind == BLANK);
    if (token->kind == INVALID)
        diag_error(&lexer->cx->diagnostics, token->loc, "%s", lexer->problem);
    return token->kind != INVALID;
}

const char *token_text(const Lexer *lexer, Token token) {
    const char *start = (const char *)lexer->text + (token.begin - lexer->offset);
    size_t length = token.end - token.begin;
    Arena *arena = &lexer->cx->arena;
    return token.kind == T_STRING ? unquote(arena, start, length) : arena_copy(arena, start, length);
}
