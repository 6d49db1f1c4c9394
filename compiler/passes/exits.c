/* exits.c: splits a loop's body on each condition under which the rest of it does next to nothing.
 *   before: (block (stop (not c)) (yield (select c (add x 1) x)))
 *   after:  (block (hint "break" (not c) x) (yield (add x 1))) */
#include "compiler/passes/exits.h"

#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

#include <string.h>

enum { LONGEST_BODY = 200, HEAVIEST_EXIT = 40 };

static Node *rest_of(Context *cx, const Node *block, size_t first) {
    return ir_block(cx, (Nodes){(Node **)block->args + first, block->count - first, 0});
}

/* Reads stay where they are, since a later one may need a copy of what has changed by then. */
static bool can_move(Context *cx, Node *value) {
    return !is_tensor(value) && value->weight <= HEAVIEST_EXIT && !ir_contains(cx, value, OP_AT) &&
           !ir_contains(cx, value, OP_REDUCE);
}

/* The statements of the side that is taken, and then `rest` with the values that it gives. */
static Node *take_side(Context *cx, const Node *choice, Node *rest) {
    Nodes variables = {0};
    Nodes values = {0};
    for (size_t i = 0; choice->args[i]->op == OP_CARRY; i++) {
        nodes_push(cx, &variables, choice->args[i]->args[0]);
        nodes_push(cx, &values, choice->args[i]->args[1]);
    }
    Nodes statements = {0};
    for (size_t i = 0; i < values.count; i++)
        values.items[i] = ir_name(cx, &statements, variables.items[i]->text, values.items[i]);
    Node *side = if_side(choice, if_condition(choice)->value.i != 0);
    side = ir_substitute(cx, side, variables.items, values.items, variables.count);
    nodes_append(cx, &statements, side->args, side->count - (variables.count > 0));
    for (size_t i = 0; i < variables.count; i++) {
        Node *value = ir_last(side)->args[i];
        values.items[i] =
            can_move(cx, value) ? value : ir_name(cx, &statements, variables.items[i]->text, value);
    }
    nodes_push(cx, &statements,
               ir_substitute(cx, rest, variables.items, values.items, values.count));
    return ir_block(cx, statements);
}

/* Without the branches that are decided, and without names for flags. */
static Node *flattened(Context *cx, Node *block) {
    Nodes kept = {0};
    while (block->count) {
        Node *first = block->args[0];
        block = rest_of(cx, block, 1);
        if (first->op == OP_IF && if_condition(first)->op == OP_CONSTANT)
            block = take_side(cx, first, block);
        else if (first->op == OP_LET && element_of(first->args[0]) == TYPE_BOOL &&
                 can_move(cx, first->args[1]))
            block = ir_replace(cx, block, first->args[0], first->args[1]);
        else
            nodes_push(cx, &kept, first);
    }
    return ir_block(cx, kept);
}

static Node *assuming(Context *cx, Node *block, Node *condition, bool holds) {
    return flattened(cx, ir_replace(cx, block, condition, ir_number(cx, TYPE_BOOL, holds)));
}

/* An exit that does what the block does, or null if that is too much. */
static Node *as_exit(Context *cx, Node *condition, Node *block) {
    Node *stop = NULL;
    while (block->count && block->args[0]->op != OP_YIELD) {
        Node *first = block->args[0];
        block = rest_of(cx, block, 1);
        if (first->op == OP_LET && can_move(cx, first->args[1]))
            block = ir_replace(cx, block, first->args[0], first->args[1]);
        else if (first->op == OP_STOP && first->args[0]->op == OP_CONSTANT && !stop)
            stop = first;
        else
            return NULL;
    }
    if (!stop) return NULL;
    Nodes values = {0};
    nodes_push(cx, &values, condition);
    if (block->count) nodes_append(cx, &values, block->args[0]->args, block->args[0]->count);
    for (size_t i = 1; i < values.count; i++)
        if (values.items[i]->op != OP_VAR && !can_move(cx, values.items[i])) return NULL;
    Head head = {.op = OP_HINT, .text = stop->args[0]->value.i ? "break" : "continue"};
    return ir_make(cx, head, values.items, values.count);
}

/* The first test that the statement's condition makes, or null. */
static Node *first_test(const Node *statement) {
    if (statement->op != OP_STOP && statement->op != OP_IF) return NULL;
    Node *test = statement->op == OP_STOP ? statement->args[0] : if_condition(statement);
    while (test->op == OP_NOT || test->op == OP_SELECT || test->op == OP_BRANCH ||
           (test->op == OP_OR && statement->op == OP_STOP))
        test = test->args[0];
    return test->op == OP_CONSTANT ? NULL : test;
}

/* Moves what precedes the exit, and the exit, to `done`. Gives what follows it, or null. */
static Node *split_on(Context *cx, const Node *block, size_t position, Nodes *done) {
    Node *test = first_test(block->args[position]);
    for (size_t i = 0; i < position; i++)
        if (block->args[i]->op == OP_STOP) return NULL;
    if (!test) return NULL;
    for (size_t i = 0; i < position && can_move(cx, test); i++)
        if (block->args[i]->op == OP_LET && block->args[i]->args[0] != test &&
            ir_mentions(cx, block->args[i], test))
            position = i;
    Node *rest = rest_of(cx, block, position);
    Node *sides[] = {assuming(cx, rest, test, false), assuming(cx, rest, test, true)};
    Node *exits[] = {as_exit(cx, IR(cx, OP_NOT, test), sides[0]), as_exit(cx, test, sides[1])};
    if (!exits[0] && !exits[1]) return NULL;
    bool holds = !exits[0] || (exits[1] && !strcmp(exits[1]->text, "break"));
    nodes_append(cx, done, block->args, position);
    nodes_push(cx, done, exits[holds]);
    return sides[!holds];
}

static Node *split_loop(Rewriter *r, Node *loop) {
    Context *cx = r->cx;
    if (loop->op != OP_FOR || ir_last(loop)->count > LONGEST_BODY) return loop;
    Node *block = ir_last(loop);
    size_t stops = 0;
    for (size_t i = 0; i < block->count; i++) stops += block->args[i]->op == OP_STOP;
    if (stops != 1) return loop;
    block = flattened(cx, block);
    Nodes done = {0};
    for (size_t i = 0; i < block->count;) {
        Node *rest = split_on(cx, block, i++, &done);
        if (!rest) continue;
        block = rest;
        i = 0;
    }
    if (!done.count) return loop;
    nodes_push(cx, &done, block);
    return ir_with_body(cx, loop, ir_block(cx, done));
}

/* A condition needs no name if only the test that follows it reads it. */
static Node *inline_conditions(Rewriter *r, Node *block) {
    Context *cx = r->cx;
    if (block->op != OP_BLOCK) return block;
    Nodes kept = {0};
    for (size_t i = 0; i < block->count; i++) {
        Node *statement = block->args[i];
        const Node *let = kept.count ? kept.items[kept.count - 1] : block;
        bool tests = statement->op == OP_IF || (statement->op == OP_HINT && statement->count);
        if (tests && let->op == OP_LET && element_of(let->args[0]) == TYPE_BOOL) {
            size_t own = statement->op == OP_IF ? statement->count - 3 : 0;
            bool is_shared = mentioned_from(cx, block, i + 1, let->args[0]);
            for (size_t j = 0; j < statement->count; j++)
                is_shared |= j != own && ir_mentions(cx, statement->args[j], let->args[0]);
            if (!is_shared && !is_tensor(let->args[0])) {
                statement = ir_replace(cx, statement, let->args[0], let->args[1]);
                kept.count--;
            }
        }
        nodes_push(cx, &kept, statement);
    }
    return ir_remake(cx, block, kept.items, kept.count);
}

Node *with_early_exits(Context *cx, Node *function) {
    function = rewrite(&(Rewriter){.cx = cx, .after = split_loop}, function);
    return rewrite(&(Rewriter){.cx = cx, .after = inline_conditions}, function);
}
