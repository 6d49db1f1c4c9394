/* statements.c: control flow, and what a body asks of its frame. */
#include "backends/llvm/generator.h"

static void forget_expressions(Generator *g) { g->routine.computed = (NodeMap){0}; }

static Value *gen_values(Generator *g, Node *const *nodes, size_t count) {
    Value *values = (Value *)arena_array(&g->cx->arena, count, sizeof(Value));
    for (size_t i = 0; i < count; i++) values[i] = gen_value(g, nodes[i]);
    return values;
}

Value gen_index_array(Generator *g, Node *const *indices, size_t count) {
    if (!count) return LLVMConstNull(g->pointer);
    return build_record(g, gen_values(g, indices, count), count);
}

/* Goes on in a block for the failure, which must return, and gives the block for success. */
static Block begin_failure(Generator *g, Value succeeded) {
    Block success = new_block(g, "ok");
    Block failure = LLVMAppendBasicBlockInContext(g->llvm, g->routine.function, "failed");
    LLVMBuildCondBr(g->builder, succeeded, success, failure);
    LLVMPositionBuilderAtEnd(g->builder, failure);
    return success;
}

static void return_unless(Generator *g, Value succeeded, Value status) {
    Block success = begin_failure(g, succeeded);
    LLVMBuildRet(g->builder, status);
    LLVMPositionBuilderAtEnd(g->builder, success);
}

void return_on_failure(Generator *g, Value status) {
    return_unless(g, LLVMBuildIsNull(g->builder, status, ""), status);
}

Value gen_location(Generator *g, const Node *node) {
    return const_string(g, loc_string(&g->cx->arena, node->loc));
}

static Value required(Generator *g, Value storage) {
    return_unless(g, LLVMBuildIsNotNull(g->builder, storage, ""), const_i32(g, TL_ERROR_MEMORY));
    return storage;
}

static void gen_check(Generator *g, Node *check) {
    Block success = begin_failure(g, gen_value(g, check->args[0]));
    Value values = gen_index_array(g, check->args + 1, check->count - 1);
    Value location = gen_location(g, check);
    Value message = const_string(g, check->text);
    Value status = call_external(
        g, "tl_frame_fail", g->i32,
        VALUES(g->routine.frame, const_i64(g, TL_ERROR_CHECK), location, message, values));
    add_attribute(LLVMGetCalledValue(status), "cold", 0);
    LLVMBuildRet(g->builder, status);
    LLVMPositionBuilderAtEnd(g->builder, success);
}

static Value gen_result(Generator *g, Node *result) {
    Node *type = result->args[0];
    Value shape = gen_index_array(g, type->args + 1, rank_of(type));
    Value position = const_i64(g, (int64_t)g->piece->parameters.count + result->value.i);
    return required(g, call_external(g, "tl_frame_result", g->pointer,
                                     VALUES(g->routine.frame, position, shape)));
}

static Value gen_scratch(Generator *g, Node *scratch) {
    Value offset = gen_value(g, scratch->args[1]);
    return LLVMBuildGEP2(g->builder, g->i8, g->routine.scratch, &offset, 1, "");
}

static Value gen_allocate(Generator *g, const Node *let) {
    Node *type = let->args[1]->args[0];
    Value shape = gen_index_array(g, type->args + 1, rank_of(type));
    Value location = gen_location(g, let);
    return required(g, call_external(g, "tl_frame_allocate", g->pointer,
                                     VALUES(g->routine.frame, location,
                                            const_i64(g, element_bytes(element_of(type))),
                                            const_i64(g, (int64_t)rank_of(type)), shape)));
}

static void gen_let(Generator *g, const Node *let) {
    Node *variable = let->args[0];
    Node *value = let->args[1];
    switch (value->op) {
    case OP_ALLOCATE: bind_variable(g, variable, gen_allocate(g, let)); break;
    case OP_RESULT: bind_variable(g, variable, gen_result(g, value)); break;
    case OP_SCRATCH: bind_variable(g, variable, gen_scratch(g, value)); break;
    case OP_VIEW:
        bind_variable(g, variable,
                      LLVMBuildIntToPtr(g->builder, gen_value(g, value->args[1]), g->pointer, ""));
        break;
    default: bind_variable(g, variable, gen_value(g, value)); break;
    }
}

static void gen_reserve(Generator *g, Node *reserve) {
    Value *bytes = gen_values(g, reserve->args, 2);
    g->routine.scratch = required(g, call_external(g, "tl_frame_scratch", g->pointer,
                                                   VALUES(g->routine.frame, bytes[0], bytes[1])));
}

static Value build_phi(Generator *g, Value value, Block from) {
    Value phi = LLVMBuildPhi(g->builder, LLVMTypeOf(value), "");
    LLVMAddIncoming(phi, &value, &from, 1);
    return phi;
}

/* Binds what the statement carries to the initial values, and gives their number. */
static size_t begin_carries(Generator *g, const Node *statement) {
    size_t count = ir_run_length(statement, 0, OP_CARRY);
    for (size_t i = 0; i < count; i++)
        bind_variable(g, statement->args[i]->args[0], gen_value(g, statement->args[i]->args[1]));
    return count;
}

/* Gives the values that the block yields, which may read the temporaries that then end. */
static Value *gen_yielding(Generator *g, Node *block, size_t carry_count) {
    gen_statement(g, block);
    forget_expressions(g);
    Value *yielded = carry_count ? gen_values(g, ir_last(block)->args, carry_count) : NULL;
    for (size_t i = 0; i < block->count; i++) {
        Node *let = block->args[i];
        if (let->op == OP_LET && let->args[1]->op == OP_ALLOCATE)
            call_external(g, "tl_frame_release", g->none,
                          VALUES(g->routine.frame, gen_value(g, let->args[0])));
    }
    return yielded;
}

static void gen_if(Generator *g, Node *branch) {
    size_t carry_count = begin_carries(g, branch);
    Value condition = gen_value(g, if_condition(branch));
    Block after = new_block(g, "endif");
    Block otherwise = new_block(g, "else");
    Block arms[] = {new_block(g, "then"), otherwise};
    Value *yielded[COUNT_OF(arms)];
    LLVMBuildCondBr(g->builder, condition, arms[0], arms[1]);
    for (size_t i = 0; i < COUNT_OF(arms); i++) {
        LLVMPositionBuilderAtEnd(g->builder, arms[i]);
        yielded[i] = gen_yielding(g, if_side(branch, i == 0), carry_count);
        arms[i] = LLVMGetInsertBlock(g->builder);
        LLVMBuildBr(g->builder, after);
    }
    LLVMPositionBuilderAtEnd(g->builder, after);
    for (size_t i = 0; i < carry_count; i++) {
        Value merged = build_phi(g, yielded[0][i], arms[0]);
        LLVMAddIncoming(merged, &yielded[1][i], &arms[1], 1);
        bind_variable(g, branch->args[i]->args[0], merged);
    }
}

static void go_on_if(Generator *g, Value condition) {
    Value so_far = g->routine.goes_on;
    g->routine.goes_on = so_far ? LLVMBuildAnd(g->builder, so_far, condition, "") : condition;
}

typedef struct {
    Node *index, *body;
    Value first, end, step;
    Node *const *carries; /* their variables are bound to the initial values */
    size_t carry_count;
} Loop;

/* Tests once before the loop and then at its foot, the form that LLVM would rotate it into. */
static void gen_loop(Generator *g, Loop loop) {
    LLVMBuilderRef b = g->builder;
    Block before = LLVMGetInsertBlock(b);
    Block after = new_block(g, "done");
    Block top = new_block(g, "loop");
    LLVMBuildCondBr(b, LLVMBuildICmp(b, LLVMIntSLT, loop.first, loop.end, ""), top, after);

    Value *current = (Value *)arena_array(&g->cx->arena, loop.carry_count, sizeof(Value));
    Value *last = (Value *)arena_array(&g->cx->arena, loop.carry_count, sizeof(Value));
    for (size_t i = 0; i < loop.carry_count; i++) {
        Node *variable = loop.carries[i]->args[0];
        Value initial = gen_value(g, variable);
        LLVMPositionBuilderAtEnd(b, after);
        last[i] = build_phi(g, initial, before);
        LLVMPositionBuilderAtEnd(b, top);
        current[i] = build_phi(g, initial, before);
        bind_variable(g, variable, current[i]);
    }
    LLVMPositionBuilderAtEnd(b, top);
    Value index = build_phi(g, loop.first, before);
    bind_variable(g, loop.index, index);

    Value outer_goes_on = g->routine.goes_on;
    g->routine.goes_on = NULL;
    Value *next = gen_yielding(g, loop.body, loop.carry_count);
    Value next_index =
        (g->routine.goes_on ? LLVMBuildAdd : LLVMBuildNSWAdd)(b, index, loop.step, "");
    go_on_if(g, LLVMBuildICmp(b, LLVMIntSLT, next_index, loop.end, ""));
    /* The same value wherever it is used, but no longer a series that LLVM can follow. It would
     * spend long on giving an outer loop more counters, only to spill them. */
    if (ir_contains(g->cx, loop.body, OP_FOR))
        next_index = call_intrinsic(g, "llvm.smin", &g->i64, 1, VALUES(next_index, loop.end));
    Block foot = LLVMGetInsertBlock(b);
    LLVMBuildCondBr(b, g->routine.goes_on, top, after);
    g->routine.goes_on = outer_goes_on;
    LLVMAddIncoming(index, &next_index, &foot, 1);
    for (size_t i = 0; i < loop.carry_count; i++) {
        LLVMAddIncoming(current[i], &next[i], &foot, 1);
        LLVMAddIncoming(last[i], &next[i], &foot, 1);
        bind_variable(g, loop.carries[i]->args[0], last[i]);
    }
    LLVMPositionBuilderAtEnd(b, after);
}

static void gen_for(Generator *g, Node *node) {
    size_t carry_count = begin_carries(g, node);
    Node *index = node->args[carry_count]->args[0];
    Value *range = gen_values(g, index->args, 3);
    gen_loop(g,
             (Loop){index, ir_last(node), range[0], range[1], range[2], node->args, carry_count});
}

void gen_task_loop(Generator *g, Node *tasks, Value begin, Value end) {
    gen_loop(g, (Loop){.index = tasks->args[1]->args[0],
                       .body = ir_last(tasks),
                       .first = begin,
                       .end = end,
                       .step = const_i64(g, 1)});
}

/* A statement that another piece stands for. */
static void gen_use(Generator *g, Node *statement, const PieceUse *use) {
    size_t count = use->arguments.count;
    Value *arguments = (Value *)arena_array(&g->cx->arena, count, sizeof(Value));
    for (size_t i = 0; i < count; i++) {
        PieceArgument argument = use->arguments.items[i];
        arguments[i] = argument.offset ? gen_address(g, argument.value, argument.offset)
                                       : gen_value(g, argument.value);
    }
    Value function = piece_function(g, use->piece);
    if (statement->op != OP_TASKS) {
        build_call(g, function, arguments, count);
        return;
    }
    Value cost = gen_value(g, statement->args[0]);
    Value end = gen_value(g, range_end(statement->args[1]->args[0]));
    Value record = build_record(g, arguments, count);
    return_on_failure(g, call_external(g, "tl_frame_parallel", g->i32,
                                       VALUES(g->routine.frame, function, record, end, cost)));
}

static void gen_in_place(Generator *g, Node *statement) {
    forget_expressions(g);
    const PieceUse *use = map_get(&g->piece->uses, statement);
    if (use) {
        gen_use(g, statement, use);
        return;
    }
    switch (statement->op) {
    case OP_BLOCK:
        for (size_t i = 0; i < statement->count; i++) gen_statement(g, statement->args[i]);
        break;
    case OP_LET: gen_let(g, statement); break;
    case OP_CHECK: gen_check(g, statement); break;
    case OP_FOR: gen_for(g, statement); break;
    case OP_YIELD: break; /* its loop reads it */
    case OP_IF: gen_if(g, statement); break;
    case OP_STOP:
        go_on_if(g, LLVMBuildNot(g->builder, gen_value(g, statement->args[0]), ""));
        break;
    case OP_CALL_HOST:
        begin_carries(g, statement);
        gen_call(g, statement);
        break;
    case OP_BYPASS:
    case OP_STORE: gen_store(g, statement); break;
    case OP_PREFETCH: gen_prefetch(g, statement); break;
    case OP_RESERVE: gen_reserve(g, statement); break;
    default: internal_error("the LLVM emitter cannot spell '%s'", op_info(statement->op)->spelling);
    }
}

void gen_statement(Generator *g, Node *statement) {
    Loc outer = lines_move(g, statement->op == OP_BLOCK ? (Loc){0} : statement->loc);
    gen_in_place(g, statement);
    lines_move(g, outer);
}
