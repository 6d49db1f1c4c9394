/* tasks.c: the body of `tasks` as a function of its own, and the call that shares it out. */
#include "backends/c/emitter.h"
#include "backends/c/spelling.h"

typedef struct {
    const char *function;
    const char *record; /* the type that holds the captures */
    Symbols outside;    /* the variables that it may capture */
    Symbols inside;     /* its copies of them */
} Task;

static Symbol *copy_of(Emitter *e, const Symbol *symbol) {
    Symbol *copy = arena_alloc(&e->cx->arena, sizeof *copy);
    *copy = (Symbol){.name = symbol->name, .type = symbol->type};
    return copy;
}

static void unpack_captures(Emitter *e, Task *task, Nodes variables, Symbol *captures) {
    Symbol *record = new_symbol(e, "captured", FORMAT(e, "const %s *", task->record));
    emit_definition(e, record, need(e, captures), 0);
    for (size_t i = 0; i < variables.count; i++) {
        Symbol *copy = copy_of(e, task->outside.items[i]);
        LIST_PUSH(&e->cx->arena, &task->inside, copy);
        bind_symbol(e, variables.items[i], copy);
        emit_definition(e, copy, FORMAT(e, "%s->%s", need(e, record), copy->name), 0);
    }
}

static void print_record(Emitter *e, const Task *task) {
    Text fields = {.arena = &e->cx->arena};
    for (size_t i = 0; i < task->inside.count; i++)
        if (task->inside.items[i]->used)
            text_format(&fields, "    %s%s;\n", task->inside.items[i]->type,
                        task->inside.items[i]->name);
    if (fields.length)
        text_format(&e->code, "\ntypedef struct {\n%s} %s;\n", text_string(&fields), task->record);
}

static void define_task(Emitter *e, Node *tasks, Task *task, Nodes variables) {
    Routine outer = e->routine;
    size_t scope = names_open_scope(&e->names);
    e->routine = (Routine){.depth = 1, .frame = copy_of(e, outer.frame)};
    Symbol *captures = new_symbol(e, "captures", NULL);
    const char *begin = names_declare(&e->names, "begin");
    const char *end = names_declare(&e->names, "end");
    e->routine.scratch = new_symbol(e, "scratch", NULL);
    emit_discard(e, e->routine.frame);
    emit_discard(e, captures);
    emit_discard(e, e->routine.scratch);
    unpack_captures(e, task, variables, captures);

    Node *index = tasks->args[1]->args[0];
    Symbol *symbol = new_symbol(e, index->text, "int64_t ");
    bind_symbol(e, index, symbol);
    begin_statement(e, tasks->loc);
    emit_line(e, "for (int64_t %s = %s; %s < %s; %s++) {", symbol->name, begin, symbol->name, end,
              symbol->name);
    emit_loop_body(e, tasks);
    emit_line(e, "return TL_OK;");

    const char *body = finish_routine(e);
    print_record(e, task);
    text_add(&e->code, "\n");
    c_add_line(
        &e->code, 0,
        FORMAT(e, "static int %s(tl_frame *%s, const void *%s, int64_t %s, int64_t %s, void *%s) {",
               task->function, e->routine.frame->name, captures->name, begin, end,
               e->routine.scratch->name));
    text_format(&e->code, "%s}\n", body);
    names_close_scope(&e->names, scope);
    e->routine = outer;
}

static const char *spell_captures(Emitter *e, const Task *task) {
    Text values = {.arena = &e->cx->arena};
    for (size_t i = 0; i < task->inside.count; i++)
        if (task->inside.items[i]->used)
            text_format(&values, "%s%s", values.length ? ", " : "",
                        need(e, task->outside.items[i]));
    return values.length ? FORMAT(e, "&(%s){%s}", task->record, text_string(&values)) : "NULL";
}

void emit_tasks(Emitter *e, Node *tasks) {
    Node *index = tasks->args[1]->args[0];
    Task task = {.function = names_declare_global(&e->names, FORMAT(e, "%s_task", e->name))};
    task.record = names_declare_global(&e->names, FORMAT(e, "%s_captures", task.function));
    Nodes mentioned = ir_free_variables(e->cx, ir_last(tasks));
    Nodes variables = {0};
    for (size_t i = 0; i < mentioned.count; i++) {
        if (mentioned.items[i] == index) continue;
        nodes_push(e->cx, &variables, mentioned.items[i]);
        LIST_PUSH(&e->cx->arena, &task.outside, symbol_of(e, mentioned.items[i]));
    }
    define_task(e, tasks, &task, variables);

    announce_index(e, range_end(index));
    announce_value(e, tasks->args[0]);
    const char *count = spell(e, range_end(index)).text;
    const char *cost = spell(e, tasks->args[0]).text;
    const char *captures = spell_captures(e, &task);
    emit_return_on_failure(e,
                           FORMAT(e, "tl_frame_parallel(%s, %s, %s, %s, %s)",
                                  need(e, e->routine.frame), task.function, captures, count, cost));
}
