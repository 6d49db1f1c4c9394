/* grammar.y: the syntax of tl(7), over the tokens that token_filter.c leaves. */
%include {
#include "lang/parser.h"

#define YYNOERRORRECOVERY 1

/* A node takes its place, and its text if it has one, from a token. */
#define NODE(op, at, ...) parser_node(p, OP_##op, at, IR_ARGS(__VA_ARGS__))
#define LEAF(op, at) parser_node(p, OP_##op, at, NULL, 0)
#define GROUP(op, at, list) parser_node(p, OP_##op, at, (list).items, (list).count)
#define THROUGH(node, token) parser_through(node, token)
#define PUSH(list, node) parser_push(p, list, node)
#define ONE(node) PUSH(NONE, node)
#define NONE ((Nodes){0})
#define HERE (p->tokens.items[p->position])
#define AT(node) ((Token){.loc = (node)->loc})
}

%name grammar
%token_prefix T_
%token_type {Token}
%default_type {Node *}
%extra_context {Parser *p}
%stack_size 2000
%syntax_error { parser_unexpected(p); }
%stack_overflow { parser_too_deep(p); }

/* Only the filter sees this one. */
%token NEWLINE.

%left BARS.
%left AMPERSANDS.
%nonassoc EQ NE LT LE GT GE.
%left BAR.
%left CARET.
%left AMPERSAND.
%left SHL SHR.
%left PLUS MINUS.
%right REDUCE.
%left STAR SLASH PERCENT AT.
%left AS.
%right BANG TILDE.
%right STARS.

/* Declarations. */

file ::= declarations(L). { p->file = GROUP(FILE, p->tokens.items[0], L); }

%type declarations {Nodes}
declarations(R) ::= . { R = NONE; }
declarations(R) ::= declarations(L) END. { R = L; }
declarations(R) ::= declarations(L) declaration(D) END. { R = PUSH(L, D); }

declaration(R) ::= IMPORT STRING(S). { R = LEAF(IMPORT, S); }
declaration(R) ::= TYPE NAME(N) ASSIGN type(T). { R = NODE(ALIAS, N, T); }
declaration(R) ::= constant(C). { R = C; }
declaration(R) ::= STRUCT NAME(N) LBRACE fields(L) RBRACE. { R = GROUP(STRUCT, N, L); }
declaration(R) ::= EXTERN FN NAME(N) parameters(P) results(T). { R = NODE(EXTERN, N, P, T); }
declaration(R) ::= EXTERN FN NAME(N) parameters(P) results(T) ASSIGN name(S). {
    R = NODE(EXTERN, N, P, T, S);
}
declaration(R) ::= FN NAME(N) parameters(P) results(T) hints(H) body(B). {
    R = NODE(FN, N, P, T, H, B);
}
declaration(R) ::= KERNEL NAME(N) parameters(P) results(T) hints(H) body(B). {
    R = NODE(KERNEL, N, P, T, H, B);
}

constant(R) ::= CONST NAME(N) annotation(T) ASSIGN expression(E). {
    R = NODE(DECLARE_CONST, N, T, E);
}

%type fields {Nodes}
fields(R) ::= ended_fields(L). { R = L; }
fields(R) ::= ended_fields(L) field(F). { R = PUSH(L, F); }
%type ended_fields {Nodes}
ended_fields(R) ::= . { R = NONE; }
ended_fields(R) ::= fields(L) END|COMMA. { R = L; }
field(R) ::= NAME(N) COLON type(T). { R = NODE(NAMED, N, T); }

/* Any list may end in a comma. */
comma ::= .
comma ::= COMMA.

parameters(R) ::= LPAREN(O) RPAREN. { R = LEAF(PARAMETERS, O); }
parameters(R) ::= LPAREN(O) parameter_list(L) comma RPAREN. { R = GROUP(PARAMETERS, O, L); }
%type parameter_list {Nodes}
parameter_list(R) ::= parameter(P). { R = ONE(P); }
parameter_list(R) ::= parameter_list(L) COMMA parameter(P). { R = PUSH(L, P); }
parameter(R) ::= NAME(N) annotation(T). { R = NODE(BY_VALUE, N, T); }
parameter(R) ::= NAME(N) annotation(T) ASSIGN expression(E). { R = NODE(BY_VALUE, N, T, E); }
parameter(R) ::= NAME(N) COLON REF type(T). { R = NODE(BY_REF, N, T); }

results(R) ::= . { R = LEAF(RESULTS, HERE); }
results(R) ::= ARROW(A) type(T). { R = NODE(RESULTS, A, T); }
results(R) ::= ARROW(A) LPAREN types(L) comma RPAREN. { R = GROUP(RESULTS, A, L); }

hints(R) ::= . { R = LEAF(HINTS, HERE); }
hints(R) ::= WITH(W) settings(L) comma. { R = GROUP(HINTS, W, L); }
%type settings {Nodes}
settings(R) ::= setting(S). { R = ONE(S); }
settings(R) ::= settings(L) COMMA setting(S). { R = PUSH(L, S); }
setting(R) ::= named(N). { R = N; }
setting(R) ::= NAME(N) ASSIGN LBRACE(O) fields(L) RBRACE. { R = NODE(NAMED, N, GROUP(TABLE, O, L)); }
named(R) ::= NAME(N) ASSIGN expression(E). { R = NODE(NAMED, N, E); }

/* Types. */

annotation(R) ::= . { R = LEAF(OMITTED, HERE); }
annotation(R) ::= COLON type(T). { R = T; }
type(R) ::= name(N). { R = N; }
type(R) ::= tensor_type(T). { R = T; }
tensor_type(R) ::= TENSOR(T) TYPE_BEGIN name(E) COMMA list(S) comma TYPE_END(C). {
    R = THROUGH(parser_tensor_type(p, T, E, S), C);
}
%type types {Nodes}
types(R) ::= type(T). { R = ONE(T); }
types(R) ::= types(L) COMMA type(T). { R = PUSH(L, T); }

/* Statements. A body takes the place of its closing brace. */

body(R) ::= LBRACE statements(L) RBRACE(C). { R = GROUP(BODY, C, L); }
%type statements {Nodes}
statements(R) ::= ended_statements(L). { R = L; }
statements(R) ::= ended_statements(L) statement(S). { R = PUSH(L, S); }
%type ended_statements {Nodes}
ended_statements(R) ::= . { R = NONE; }
ended_statements(R) ::= statements(L) END. { R = L; }

statement(R) ::= constant(C). { R = C; }
statement(R) ::= VAR NAME(N) COLON type(T). { R = NODE(DECLARE_VAR, N, T); }
statement(R) ::= VAR NAME(N) annotation(T) ASSIGN expression(E). { R = NODE(DECLARE_VAR, N, T, E); }
statement(R) ::= CONST(K) LPAREN names(N) RPAREN ASSIGN expression(E). {
    R = NODE(UNPACK_CONST, K, N, E);
}
statement(R) ::= VAR(K) LPAREN names(N) RPAREN ASSIGN expression(E). {
    R = NODE(UNPACK_VAR, K, N, E);
}
statement(R) ::= expression(E). { R = NODE(EVALUATE, AT(E), E); }
statement(R) ::= postfix(T) ASSIGN(O) expression(E). { R = NODE(ASSIGN, O, T, E); }
statement(R) ::= postfix(T) PLUS_ASSIGN(O) expression(E). { R = NODE(ASSIGN_ADD, O, T, E); }
statement(R) ::= postfix(T) MINUS_ASSIGN(O) expression(E). { R = NODE(ASSIGN_SUB, O, T, E); }
statement(R) ::= postfix(T) STAR_ASSIGN(O) expression(E). { R = NODE(ASSIGN_MUL, O, T, E); }
statement(R) ::= postfix(T) SLASH_ASSIGN(O) expression(E). { R = NODE(ASSIGN_DIV, O, T, E); }
statement(R) ::= FOR(K) loop(L). { R = GROUP(LOOP, K, L); }
statement(R) ::= PARALLEL(K) FOR loop(L). { R = GROUP(PARALLEL_LOOP, K, L); }
statement(R) ::= WHILE(K) expression(C) hints(H) body(B). { R = NODE(WHILE_LOOP, K, C, H, B); }
statement(R) ::= BREAK(K). { R = LEAF(BREAK_LOOP, K); }
statement(R) ::= CONTINUE(K). { R = LEAF(CONTINUE_LOOP, K); }
statement(R) ::= RETURN(K). { R = LEAF(LEAVE, K); }
statement(R) ::= RETURN(K) expression(E). { R = NODE(LEAVE, K, E); }
statement(R) ::= BUFFER(K) names(N) COLON type(T) hints(H). { R = NODE(DECLARE_BUFFER, K, N, T, H); }
statement(R) ::= SEMAPHORE(K) names(N). { R = NODE(DECLARE_SEMAPHORE, K, N); }
statement(R) ::= THREAD(K) body(B). { R = NODE(THREAD_BODY, K, B); }
statement(R) ::= WITH(K) settings(L) comma body(B). {
    L = PUSH(L, B);
    R = GROUP(WITH_BLOCKS, K, L);
}

%type loop {Nodes}
loop(R) ::= loop_ranges(L) comma hints(H) body(B). { R = PUSH(PUSH(L, H), B); }
%type loop_ranges {Nodes}
loop_ranges(R) ::= loop_range(I). { R = ONE(I); }
loop_ranges(R) ::= loop_ranges(L) COMMA loop_range(I). { R = PUSH(L, I); }
loop_range(R) ::= ranged(I). { R = I; }
loop_range(R) ::= NAME(N) IN expression(A) DOTS expression(B) BY expression(S). {
    R = NODE(IN_BY, N, A, B, S);
}
ranged(R) ::= NAME(N) IN expression(A) DOTS expression(B). { R = NODE(IN, N, A, B); }

name(R) ::= NAME(N). { R = LEAF(NAME, N); }
names(R) ::= name_list(L) comma. { R = GROUP(NAMES, AT(L.items[0]), L); }
%type name_list {Nodes}
name_list(R) ::= name(N). { R = ONE(N); }
name_list(R) ::= name_list(L) COMMA name(N). { R = PUSH(L, N); }

/* Expressions. */

expression(R) ::= postfix(E). { R = E; }
expression(R) ::= expression(A) BARS(O) expression(B). { R = NODE(LOGICAL_OR, O, A, B); }
expression(R) ::= expression(A) AMPERSANDS(O) expression(B). { R = NODE(LOGICAL_AND, O, A, B); }
expression(R) ::= expression(A) EQ(O) expression(B). { R = NODE(EQ, O, A, B); }
expression(R) ::= expression(A) NE(O) expression(B). { R = NODE(NE, O, A, B); }
expression(R) ::= expression(A) LT(O) expression(B). { R = NODE(LT, O, A, B); }
expression(R) ::= expression(A) LE(O) expression(B). { R = NODE(LE, O, A, B); }
expression(R) ::= expression(A) GT(O) expression(B). { R = NODE(GT, O, A, B); }
expression(R) ::= expression(A) GE(O) expression(B). { R = NODE(GE, O, A, B); }
expression(R) ::= expression(A) BAR(O) expression(B). { R = NODE(OR, O, A, B); }
expression(R) ::= expression(A) CARET(O) expression(B). { R = NODE(XOR, O, A, B); }
expression(R) ::= expression(A) AMPERSAND(O) expression(B). { R = NODE(AND, O, A, B); }
expression(R) ::= expression(A) SHL(O) expression(B). { R = NODE(SHL, O, A, B); }
expression(R) ::= expression(A) SHR(O) expression(B). { R = NODE(SHR, O, A, B); }
expression(R) ::= expression(A) PLUS(O) expression(B). { R = NODE(ADD, O, A, B); }
expression(R) ::= expression(A) MINUS(O) expression(B). { R = NODE(SUB, O, A, B); }
expression(R) ::= expression(A) STAR(O) expression(B). { R = NODE(MUL, O, A, B); }
expression(R) ::= expression(A) SLASH(O) expression(B). { R = NODE(DIV, O, A, B); }
expression(R) ::= expression(A) PERCENT(O) expression(B). { R = NODE(MOD, O, A, B); }
expression(R) ::= expression(A) AT(O) expression(B). { R = NODE(MATMUL, O, A, B); }
expression(R) ::= expression(A) STARS(O) expression(B). { R = NODE(POW, O, A, B); }
expression(R) ::= expression(E) AS(O) type(T). { R = NODE(AS, O, E, T); }
expression(R) ::= MINUS(O) expression(E). [BANG] { R = NODE(NEG, O, E); }
expression(R) ::= BANG(O) expression(E). { R = NODE(LOGICAL_NOT, O, E); }
expression(R) ::= TILDE(O) expression(E). { R = NODE(NOT, O, E); }
expression(R) ::= REDUCE(K) LPAREN(O) indices(L) comma INDICES_END expression(E). [REDUCE] {
    R = NODE(REDUCTION, K, GROUP(INDICES, O, L), E);
}

%type indices {Nodes}
indices(R) ::= index(I). { R = ONE(I); }
indices(R) ::= indices(L) COMMA index(I). { R = PUSH(L, I); }
index(R) ::= name(N). { R = N; }
index(R) ::= ranged(I). { R = I; }

postfix(R) ::= name(N). { R = N; }
postfix(R) ::= NUMBER(N). { R = LEAF(NUMBER, N); }
postfix(R) ::= STRING(S). { R = LEAF(STRING, S); }
postfix(R) ::= TRUE(K). { R = parser_truth(p, K, true); }
postfix(R) ::= FALSE(K). { R = parser_truth(p, K, false); }
postfix(R) ::= tensor_type(T). { R = T; }
postfix(R) ::= list(L). { R = L; }
postfix(R) ::= conditional(C). { R = C; }
postfix(R) ::= LPAREN(O) items(L) comma RPAREN(C). {
    R = THROUGH(L.count == 1 ? THROUGH(L.items[0], O) : GROUP(TUPLE, O, L), C);
}
postfix(R) ::= NAME(N) LPAREN RPAREN(C). { R = THROUGH(LEAF(CALL, N), C); }
postfix(R) ::= NAME(N) LPAREN arguments(L) comma RPAREN(C). { R = THROUGH(GROUP(CALL, N, L), C); }
postfix(R) ::= postfix(E) DOT NAME(N). { R = NODE(FIELD, N, E); }
postfix(R) ::= postfix(E) LBRACKET subscripts(L) comma RBRACKET(C). {
    L = parser_prepend(p, E, L);
    R = THROUGH(GROUP(SUBSCRIPT, AT(E), L), C);
}

conditional(R) ::= IF(K) expression(C) body(A). { R = NODE(CONDITIONAL, K, C, A); }
conditional(R) ::= IF(K) expression(C) body(A) ELSE body(B). { R = NODE(CONDITIONAL, K, C, A, B); }
conditional(R) ::= IF(K) expression(C) body(A) ELSE conditional(B). {
    R = NODE(CONDITIONAL, K, C, A, NODE(BODY, AT(B), NODE(EVALUATE, AT(B), B)));
}

list(R) ::= LBRACKET(O) RBRACKET(C). { R = THROUGH(LEAF(LIST, O), C); }
list(R) ::= LBRACKET(O) items(L) comma RBRACKET(C). { R = THROUGH(GROUP(LIST, O, L), C); }
%type items {Nodes}
items(R) ::= item(I). { R = ONE(I); }
items(R) ::= items(L) COMMA item(I). { R = PUSH(L, I); }
item(R) ::= expression(E). { R = E; }
item(R) ::= expression(A) DOTS(O) expression(B). { R = NODE(RANGE, O, A, B); }

%type arguments {Nodes}
arguments(R) ::= argument(A). { R = ONE(A); }
arguments(R) ::= arguments(L) COMMA argument(A). { R = PUSH(L, A); }
argument(R) ::= expression(E). { R = E; }
argument(R) ::= named(N). { R = N; }

%type subscripts {Nodes}
subscripts(R) ::= subscript(S). { R = ONE(S); }
subscripts(R) ::= subscripts(L) COMMA subscript(S). { R = PUSH(L, S); }
subscript(R) ::= expression(E). { R = E; }
subscript(R) ::= ranged(I). { R = I; }
subscript(R) ::= bound(A) COLON(O) bound(B). { R = NODE(SLICE, O, A, B, LEAF(OMITTED, O)); }
subscript(R) ::= bound(A) COLON(O) bound(B) COLON bound(S). { R = NODE(SLICE, O, A, B, S); }
bound(R) ::= . { R = LEAF(OMITTED, HERE); }
bound(R) ::= expression(E). { R = E; }
