/* tuning.c: random answers to the choices that the passes leave open, none of which may matter. */
#include "backends/cpu/cpu.h"
#include "compiler/ir/choices.h"
#include "test/fuzz/harness/job.h"

static int64_t random_candidate(uint64_t *state, Candidates candidates) {
    int64_t chosen = candidates.least;
    uint64_t seen = 0;
    for (int64_t value = chosen; value <= candidates.most;
         value = candidate_after(candidates, value))
        if (next_random(state) % ++seen == 0) chosen = value;
    return chosen;
}

void job_answer_choices(Job *job, Node *function, const CpuMachine *machine) {
    Context *cx = job->cx;
    job_record(job, "stage", "asking for choices");
    Choices *choices = cx->choices = arena_alloc(&cx->arena, sizeof *choices);
    choices->function = function;
    Remarks remarks = cx->remarks;
    cx->remarks.wanted = false;
    for (const Pass *pass = cpu_passes; function && pass->name; pass++)
        if (!job_lists(job, job->skipped, pass->name)) function = pass->run(cx, function, machine);
    cx->remarks = remarks;

    uint64_t state = job->tuning_seed;
    for (size_t i = 0; i < choices->questions.count; i++) {
        const Question *question = &choices->questions.items[i];
        Answer answer = {question->key, .value = random_candidate(&state, question->candidates)};
        LIST_PUSH(&cx->arena, &choices->answers, answer);
    }
}
