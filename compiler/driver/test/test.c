/* test.c: tlc test FILE [NAME=VALUE]... */
#include "compiler/driver/cli/command_line.h"
#include "compiler/driver/cli/commands.h"
#include "compiler/driver/files/paths.h"
#include "compiler/driver/progress.h"
#include "compiler/driver/test/blame.h"
#include "compiler/driver/test/findings.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    Driver *d;
    Progress progress;
    size_t passed, failed, skipped;
} Tester;

static void print_indented(const char *lines) {
    while (*lines) {
        int length = (int)strcspn(lines, "\n");
        printf("        %.*s\n", length, lines);
        lines += length + (lines[length] != '\0');
    }
}

/* What a file expects says nothing of the passes, unless the interpreter is contradicted too. */
static bool print_blame(Tester *t, const Examination *x, const Finding *finding) {
    if (finding->kind != FINDING_MISMATCH || x->options.target == TARGET_REF) return true;
    Examination against_interpreter = *x;
    Finding other = *finding;
    if (option_value(&x->options, "--expect")) {
        against_interpreter.options = options_without(t->d->arena, &x->options, "--expect");
        against_interpreter.only = &finding->at;
        if (!examine(t->d, t->d->arena, &against_interpreter, &other)) return false;
        if (other.kind == FINDING_NONE)
            print_indented("it agrees with the interpreter, so compare the source with the file");
        if (other.kind != FINDING_MISMATCH) return true;
    }
    if (t->progress.columns)
        progress_show(&t->progress, false, "looking for the pass and the line");
    const char *lines = blame(t->d, &against_interpreter, &other);
    progress_end(&t->progress);
    if (lines) print_indented(lines);
    return lines;
}

static bool print_fault(Tester *t, const Examination *x, const Finding *finding) {
    Driver *d = t->d;
    const char *words = fault_in_words(d, x, finding), *rest = strchr(words, '\n');
    printf("FAIL  %s: %.*s\n", finding_subject(d, x, finding), (int)(rest - words), words);
    print_indented(rest + 1);
    fflush(stdout);
    if (!print_blame(t, x, finding)) return false;
    Options again = options_to_repeat(&x->options, finding);
    if (finding->kind != FINDING_SLOW_JUDGE && !option_value(&again, "--expect"))
        printf("        to see it again:  %s\n", command_line_for(d, &again, COMMAND_TEST));
    if (finding->kind == FINDING_SLOW_JUDGE)
        print_indented("give smaller sizes, a longer --timeout, or --expect");
    else if (!option_value(&again, "--expect") && has_suffix(again.files.items[0], ".tl"))
        printf("        to shrink it:     %s\n", command_line_for(d, &again, COMMAND_REDUCE));
    return true;
}

static bool report(Tester *t, const Examination *x, const Finding *finding) {
    Driver *d = t->d;
    const char *subject = finding_subject(d, x, finding);
    if (finding->kind == FINDING_NONE) {
        t->passed++;
        printf("ok    %s: %zu case%s", subject, finding->passed, finding->passed == 1 ? "" : "s");
        if (finding->rejected) printf("; the program rejects %zu more", finding->rejected);
        if (finding->too_slow) printf("; %zu too slow for the interpreter", finding->too_slow);
        printf("\n");
    } else if (finding->kind == FINDING_UNSUPPORTED && !d->options.names_target) {
        t->skipped++;
        printf("skip  %s: %s\n", subject, first_cause(d->arena, finding->message));
    } else if (finding->kind == FINDING_UNSUPPORTED && !finding->is_misuse) {
        t->failed++;
        printf("FAIL  %s: the target cannot compile it\n", subject);
        fflush(stdout);
        fputs(finding->message, stderr);
    } else if (finding->kind == FINDING_NO_CASE) {
        t->failed++;
        printf("FAIL  %s: no case could be called; give --sizes, or arguments\n", subject);
        print_indented(finding->message);
    } else if (finding->kind == FINDING_SLOW_JUDGE || is_fault(finding)) {
        t->failed++;
        return print_fault(t, x, finding);
    } else {
        d->misused = finding->is_misuse;
        fputs(finding->message, stderr);
        return false;
    }
    return true;
}

bool command_test(Driver *d) {
    Strings entries = {0};
    if (d->options.target == TARGET_REF && !option_value(&d->options, "--expect"))
        return FAIL_USAGE(d, "-t ref is what the others are compared with; it needs --expect");
    if (!list_entries(d, &entries)) return false;
    Tester t = {.d = d, .progress = progress_start(0)};
    Examinations all = examinations_for(d, entries);
    for (size_t i = 0; i < all.count; i++) {
        Examination *x = &all.items[i];
        Finding finding = {0};
        if (t.progress.columns)
            progress_show(&t.progress, false, "%s", finding_subject(d, x, &finding));
        bool is_examined = examine(d, d->arena, x, &finding);
        progress_end(&t.progress);
        if (!is_examined || !report(&t, x, &finding)) return false;
    }
    printf("%zu passed, %zu failed, %zu skipped\n", t.passed, t.failed, t.skipped);
    if (fflush(stdout) != 0) return FAIL(d, (Loc){0}, "cannot write to standard output");
    return !t.failed && (t.passed || FAIL(d, (Loc){0}, "no target could run the program"));
}
