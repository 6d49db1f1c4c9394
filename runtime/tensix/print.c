/* print.c: what kernels have to say: DPRINT's text, and failed run-time checks. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/tensix/machine.h"

enum { MAX_WIDTH = 64, NUMBER_BYTES = 512, FLOAT_DIGITS = 9 };

/* Threads take turns at any call, so each holds its text back until a line is whole. */
static void put(Thread *thread, const char *text, size_t length) {
    Line *line = &thread->line;
    for (size_t i = 0; i < length; i++) {
        if (line->length == line->capacity)
            line->text = sim_grow(thread->machine, line->text, &line->capacity, 1);
        line->text[line->length++] = text[i];
        if (text[i] != '\n') continue;
        for (size_t done = 0; done < line->length && !thread->machine->call->options->quiet;) {
            ssize_t written = write(STDOUT_FILENO, line->text + done, line->length - done);
            if (written < 0) sim_fail(thread->machine, "cannot print: %m");
            done += (size_t)written;
        }
        line->length = 0;
    }
}

/* The fewest digits that read back as the same f32. */
static void spell_shortest(char *text, float value) {
    for (int digits = 1; digits <= FLOAT_DIGITS; digits++) {
        snprintf(text, NUMBER_BYTES, "%.*e", digits - 1, value);
        if (strtof(text, NULL) == value) break;
    }
    snprintf(text, NUMBER_BYTES, "%.*g", FLOAT_DIGITS, strtod(text, NULL));
}

/* `spec` is what follows the colon of a field, as in {:#010x} or {:8.3f}. */
static void put_value(Thread *thread, const char *spec, const tl_printed *value) {
    char text[NUMBER_BYTES];
    size_t flags = strspn(spec, "#+0");
    char *end = NULL;
    long width = strtol(spec + flags, &end, 10);
    long precision = *end == '.' ? strtol(end + 1, &end, 10) : -1;
    bool is_float = value->kind == TL_PRINT_FLOAT;
    bool typed = *end != '}' && *end && strchr(is_float ? "efg" : "dxXo", *end);
    if (end[typed] != '}' || flags > 3 || labs(width) > MAX_WIDTH || precision > MAX_WIDTH)
        sim_fault(thread, "the simulator cannot print the field {:%.*s}", (int)strcspn(spec, "}"),
                  spec);
    if (value->kind == TL_PRINT_TEXT) {
        put(thread, value->text, strlen(value->text));
        return;
    }
    char type = is_float ? 'g' : 'd';
    if (typed) type = *end;
    if (type == 'd' && value->kind == TL_PRINT_UNSIGNED) type = 'u';
    char format[sizeof "%#+0*.*llx"];
    snprintf(format, sizeof format, "%%%.*s*.*%s%c", (int)flags, spec, is_float ? "" : "ll", type);
    if (!is_float)
        snprintf(text, sizeof text, format, (int)width, -1, (long long)value->integer);
    else if (*spec == '}')
        spell_shortest(text, (float)value->real);
    else
        snprintf(text, sizeof text, format, (int)width, (int)precision, value->real);
    put(thread, text, strlen(text));
}

void sim_print(Thread *thread, tl_printer only, const char *format, const tl_printed *values,
               uint32_t count) {
    uint32_t own = thread->kernel->kind == KERNEL_COMPUTE
                       ? TL_ON_UNPACK + thread->role - ROLE_UNPACK
                       : TL_ON_NOC_0 + thread->noc;
    if (only != TL_ON_ALL && only != own) return;
    uint32_t next = 0;
    for (const char *at = format; *at; at++) {
        if (*at != '{' || at[1] == '{') {
            put(thread, at, 1);
            at += (*at == '{' || *at == '}') && at[1] == *at;
            continue;
        }
        char *spec = NULL;
        unsigned long index = strtoul(at + 1, &spec, 10);
        if (spec == at + 1) index = next++;
        if (index >= count) sim_fault(thread, "DPRINT has more fields than values");
        put_value(thread, spec + (*spec == ':'), &values[index]);
        at = strchr(at, '}');
    }
}

void sim_finish_printing(Thread *thread) {
    if (thread->line.length > 0)
        sim_fault(thread, "the kernel returned with text that no newline ends, which a card "
                          "would never print");
}

static const char *spell_check(Machine *machine, const char *format, const uint8_t *values) {
    const char *text = "";
    for (const char *at = format; *at;) {
        size_t length = sim_check_field(at);
        if (length == 0) {
            bool doubled = (*at == '{' || *at == '}') && at[1] == *at;
            text = sim_text(machine, "%s%c", text, *at);
            at += 1 + doubled;
            continue;
        }
        uint64_t bits;
        memcpy(&bits, values, sizeof bits);
        char number[NUMBER_BYTES];
        if (at[1] == 'f')
            spell_shortest(number, float_of((uint32_t)bits));
        else
            snprintf(number, sizeof number, at[1] == 'u' ? "%" PRIu64 : "%" PRId64, bits);
        text = sim_text(machine, "%s%s", text, number);
        values += sizeof bits;
        at += length;
    }
    return text;
}

void sim_check_status(const Thread *thread, uint32_t at, const uint8_t *records, uint32_t bytes) {
    const Checks *checks = &thread->machine->program->checks;
    if (at % CHECK_RECORD_BYTES != 0 || bytes % CHECK_RECORD_BYTES != 0)
        sim_fault(thread, "%s must write whole records of %d bytes to '%s'", thread->site.call,
                  CHECK_RECORD_BYTES, checks->tensor->name);
    for (const uint8_t *record = records; record < records + bytes; record += CHECK_RECORD_BYTES) {
        uint32_t number;
        memcpy(&number, record, sizeof number);
        if (number == 0) continue;
        if (number > checks->count)
            sim_fault(thread, "%s reports check %u, but the program has %zu", thread->site.call,
                      number, checks->count);
        const CheckMessage *message = &checks->messages[number - 1];
        sim_fail_check(thread, message->location,
                       spell_check(thread->machine, message->text, record + sizeof(uint64_t)));
    }
}
