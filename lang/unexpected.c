/* unexpected.c: words a syntax error: what was found, and the likely cause. */
#include "lang/grammar.h"
#include "lang/parser.h"

#include <string.h>

static const char *describe(Parser *p, Token token) {
    if (token.kind == T_STRING) return "string";
    if (!*token.text) return p->is_cut_short ? "end of the declaration" : "end of file";
    if (*token.text == '\n') return "end of line";
    return arena_format(&p->cx->arena, "'%s'", token.text);
}

static bool is_comparison(int kind) {
    return kind == T_EQ || kind == T_NE || kind == T_LT || kind == T_LE || kind == T_GT ||
           kind == T_GE;
}

static bool is_reserved(Token token) {
    return token.kind != T_NAME && token.kind != T_STRING && token.text[0] >= 'a' &&
           token.text[0] <= 'z';
}

const char *foreign_character(Arena *arena, const char *bytes, size_t length) {
    enum { FULL_WIDTH_OFFSET = 0xfee0 };
    static const struct {
        const char *characters, *advice;
    } lookalikes[] = {
        {"“”„‟‘’″«»", "a string goes in straight double quotes"},
        {"−–—‐‑‒", "write -"},
        {"×∗·⋅", "write *"},
        {"÷∕⁄", "write /"},
        {"≤", "write <="},
        {"≥", "write >="},
        {"≠", "write !="},
        {"→⟶", "write ->"},
        {"…‥", "a range reads a..b"},
        {"²³", "a power reads x ** 2"},
        {"∞", "write inf"},
        {"π", "write pi"},
        {"\u2028\u2029\xc2\x85", "end the line with LF or CRLF"},
    };
    uint32_t code = (unsigned char)*bytes & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) code = code << 6 | (bytes[i] & 0x3f);
    const char *character = arena_copy(arena, bytes, length);
    const char *advice = "outside strings and comments, source is ASCII";
    if (code > FULL_WIDTH_OFFSET + ' ' && code <= FULL_WIDTH_OFFSET + '~')
        advice = arena_format(arena, "write %c", (int)(code - FULL_WIDTH_OFFSET));
    for (size_t i = 0; i < COUNT_OF(lookalikes); i++)
        if (strstr(lookalikes[i].characters, character)) advice = lookalikes[i].advice;
    return arena_format(arena, "unexpected character '%s' (U+%04X); %s", character, code, advice);
}

/* What the tokens before the unexpected one have left open. */
typedef struct {
    size_t blocks;
    bool in_type;
    Token first; /* of the statement */
} Surroundings;

static Surroundings surroundings(const Parser *p) {
    Surroundings around = {.first = p->tokens.items[0]};
    for (size_t i = 0; i < p->position; i++) {
        int kind = p->tokens.items[i].kind;
        around.blocks += kind == T_LBRACE;
        around.blocks -= kind == T_RBRACE;
        if (kind == T_TYPE_BEGIN || kind == T_TYPE_END) around.in_type = kind == T_TYPE_BEGIN;
        if (kind == T_END || kind == T_LBRACE) around.first = p->tokens.items[i + 1];
    }
    return around;
}

static bool is_spelled(Token token, const char *text) {
    return !text || (token.kind != T_STRING && !strcmp(token.text, text));
}

/* Another language's way of saying it. A null spelling matches any token. */
static const char *foreign_spelling(Token before, Token found) {
    static const struct {
        const char *before, *found, *advice;
    } habits[] = {
        {NULL, "def", "a function reads: fn name(x) { ... }"},
        {NULL, "class", "a record reads: struct Name { field: f32 }"},
        {NULL, "and", "write &&"},
        {NULL, "or", "write ||"},
        {"not", NULL, "write !"},
        {NULL, "elif", "write else if"},
        {"elif", NULL, "write else if"},
        {"let", NULL, "declare a name with const or var"},
        {"auto", NULL, "declare a name with const or var"},
        {"lambda", NULL, "functions are declared with fn, at the top of a file"},
        {"assert", NULL, "write assert(condition, \"message\")"},
        {"import", NULL, "write import \"file.tl\"; the library needs no import"},
        {NULL, "from", "write import \"file.tl\"; the library needs no import"},
        {"+", "+", "write += 1"},
        {"%", "=", "write a = a % b; the short forms are +=, -=, *= and /="},
        {"&", "=", "write a = a & b; the short forms are +=, -=, *= and /="},
        {"|", "=", "write a = a | b; the short forms are +=, -=, *= and /="},
        {"^", "=", "write a = a ^ b; the short forms are +=, -=, *= and /="},
        {"<<", "=", "write a = a << b; the short forms are +=, -=, *= and /="},
        {">>", "=", "write a = a >> b; the short forms are +=, -=, *= and /="},
        {"**", "=", "write a = a ** b; the short forms are +=, -=, *= and /="},
        {"@", "=", "write a = a @ b; the short forms are +=, -=, *= and /="},
        {"<", ">", "write !="},
        {NULL, "is", "compare with =="},
        {"..", "=", "a range leaves out its end, so write a..b + 1"},
        {"[", "..", "a slice reads x[a:b], and a whole axis is ':'"},
        {"Tensor", NULL, "a tensor type reads Tensor<f32, [M, N]>"},
        {"Array", NULL, "an array type reads Array<f32, [N]>"},
    };
    for (size_t i = 0; i < COUNT_OF(habits); i++)
        if (is_spelled(before, habits[i].before) && is_spelled(found, habits[i].found))
            return habits[i].advice;
    return NULL;
}

/* For what goes wrong in a signature, before any block is open. */
static const char *header_advice(Token before, Token found) {
    if (found.kind == T_COLON && before.kind == T_RPAREN)
        return "a result's type follows '->', and the body goes in { }";
    if (found.kind == T_COLON && before.kind != T_COMMA) return "the body goes in { }";
    if (found.kind == T_LBRACKET || found.kind == T_LT)
        return "a tensor type reads Tensor<f32, [M, N]>, and its sizes need no declaration";
    if (found.kind == T_NAME && before.kind == T_NAME) return "a parameter reads name: type";
    return found.kind == T_REF ? "write name: ref Tensor<f32, [N]>" : NULL;
}

/* As in mean(i) x[i]. */
static bool follows_call_on_name(const Parser *p) {
    static const int kinds[] = {T_NAME, T_LPAREN, T_NAME, T_RPAREN};
    if (p->position < COUNT_OF(kinds)) return false;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (p->tokens.items[p->position - COUNT_OF(kinds) + i].kind != kinds[i]) return false;
    return true;
}

/* For what goes wrong in a statement that starts with `first`. */
static const char *statement_advice(const Parser *p, Token first, Token before, Token found) {
    bool is_condition = first.kind == T_IF || first.kind == T_WHILE;
    if (found.kind == T_LPAREN && p->position > 1 && p->tokens.items[p->position - 2].kind == T_DOT)
        return "there are no methods or modules; call a function as f(x)";
    if (is_comparison(found.kind) && before.kind != T_ASSIGN)
        return "comparisons do not chain; join them with &&";
    if (found.kind == T_ASSIGN && is_condition) return "compare with ==";
    if (found.kind == T_COLON && (is_condition || before.kind == T_ELSE))
        return "a block goes in { }";
    if (found.kind == T_COLON && before.kind == T_NAME && loc_equal(first.loc, before.loc))
        return "declare a name with const or var";
    if (found.kind == T_COMMA && first.kind == T_RETURN)
        return "several results go in brackets: return (a, b)";
    if (found.kind == T_COMMA && before.kind == T_NAME && first.kind != T_FOR &&
        first.kind != T_PARALLEL)
        return "unpack several results with const (a, b) = ...";
    if (first.kind == T_FOR || first.kind == T_PARALLEL)
        return "a loop reads: for i in 0..N { ... }";
    if (found.kind == T_REF) return "only a parameter is marked ref, and not its argument";
    if (found.kind == T_NAME && follows_call_on_name(p))
        return "only sum, prod, max, min, argmax and argmin take indices, or an operator is "
               "missing";
    if (found.kind == T_IF) return "a choice reads: if c { a } else { b }";
    if (found.kind == T_FOR) return "write an index statement, such as y[i] = x[i] + 1";
    if (found.kind == T_NAME && first.kind == T_NAME && loc_equal(first.loc, before.loc))
        return "a declaration reads: var name: type = value";
    if (found.kind == T_END && first.kind == T_CONST) return "a const needs a value";
    if (found.kind == T_END && first.kind == T_VAR) return "a var needs a type or a value";
    return found.kind == T_DOTS ? "a slice reads x[a:b]" : NULL;
}

/* The likely cause, for the common mistakes. */
static const char *advice(const Parser *p) {
    Token found = p->tokens.items[p->position];
    Token before =
        p->position ? p->tokens.items[p->position - 1] : (Token){T_END, found.loc, .text = ""};
    Surroundings around = surroundings(p);
    bool starts_line = before.kind == T_END;
    const char *habit = foreign_spelling(before, found);
    if (habit) return habit;
    if (found.kind == T_STRING && is_spelled(before, "f")) return "join strings with + and str(x)";
    if (starts_line && !around.blocks && found.kind == T_NAME &&
        p->tokens.items[p->position + 1].kind == T_ASSIGN)
        return "a constant reads: const NAME = value";
    if (around.in_type) return "a tensor type reads Tensor<f32, [M, N]>";
    if (starts_line && !around.blocks)
        return "a file holds fn, kernel, const, type, struct, extern and import declarations";
    if (!around.blocks && before.kind == T_CONST && found.kind == T_LPAREN)
        return "results are unpacked inside a function; a struct can hold several constants";
    if (starts_line && found.kind == T_FN) return "functions do not nest; is a '}' missing?";
    if (!around.blocks && around.first.kind == T_FN && header_advice(before, found))
        return header_advice(before, found);
    if (is_reserved(found) && (before.kind == T_CONST || before.kind == T_VAR ||
                               before.kind == T_FN || around.first.kind == T_FN))
        return "that word is reserved";
    if (starts_line && !is_reserved(found))
        return "to continue a line, end the one before with the operator";
    return statement_advice(p, around.first, before, found);
}

void parser_unexpected(Parser *p) {
    Token found = p->tokens.items[p->position];
    Text message = {.arena = &p->cx->arena};
    Loc loc = found.loc;
    text_format(&message, "unexpected %s", describe(p, found));
    if (p->position && p->tokens.items[p->position - 1].kind != T_END) {
        Token before = p->tokens.items[p->position - 1];
        text_format(&message, " after %s", describe(p, before));
        /* A line that stops short swallows the start of the next. */
        if (before.loc.line != found.loc.line) loc = before.loc;
    }
    const char *cause = advice(p);
    if (cause) text_format(&message, "; %s", cause);
    parser_report(p, loc, text_string(&message));
}
