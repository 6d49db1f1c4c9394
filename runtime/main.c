/* main.c: the command line of an executable that tlc linked. */
#include "runtime/format.h"
#include "runtime/host.h"
#include "tl_kernel.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

/* Null unless the program calls TensaLang's tokenizer, which links it. */
#ifdef __GNUC__
__attribute__((weak)) void tensalang_use_tokenizer(tl_string path);
#else
static void (*const tensalang_use_tokenizer)(tl_string path) = NULL;
#endif

typedef struct {
    const char *text;
    tl_tensor tensor;
    uint64_t scalar; /* room for one of any type */
} Operand;

typedef struct {
    const char *name;
    const tl_signature *signature;
    const char *const *defaults;
    Operand *operands;
    void **arguments;
    const char *tokenizer;
} Command;

__attribute__((format(printf, 2, 3))) static bool complain(const Command *command,
                                                           const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: error: ", command->name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return false;
}

/* A dash may stand for an underscore. */
static int find_parameter(const tl_signature *signature, const char *word, size_t length) {
    for (int i = 0; i < signature->count && signature->parameters[i].role != TL_RESULT; i++) {
        const char *name = signature->parameters[i].name;
        size_t same = 0;
        while (same < length && name[same] == (word[same] == '-' ? '_' : word[same])) same++;
        if (same == length && !name[same]) return i;
    }
    return -1;
}

static void print_usage(const Command *command) {
    printf("usage: %s [NAME=VALUE | --NAME VALUE]...\n", command->name);
    for (int i = 0; i < command->signature->count; i++) {
        const tl_parameter *parameter = &command->signature->parameters[i];
        const char *fallback = command->defaults[i];
        if (parameter->role != TL_RESULT)
            printf("  %s: %s%s%s\n", parameter->name, tl_dtype_name(parameter->dtype),
                   fallback ? " = " : "", fallback ? fallback : "");
    }
    if (tensalang_use_tokenizer &&
        find_parameter(command->signature, "tokenizer", strlen("tokenizer")) < 0)
        printf("  tokenizer: string\n");
}

static bool read_words(Command *command, int count, char **words) {
    for (int i = 1; i < count; i++) {
        bool is_dashed = !strncmp(words[i], "--", 2);
        const char *name = words[i] + (is_dashed ? 2 : 0);
        int length = (int)strcspn(name, "=");
        if (!is_dashed && !name[length])
            return complain(command, "expected NAME=VALUE or --NAME VALUE, not '%s'", name);
        int index = find_parameter(command->signature, name, (size_t)length);
        bool is_tokenizer = tensalang_use_tokenizer && length == (int)strlen("tokenizer") &&
                            !strncmp(name, "tokenizer", (size_t)length);
        if (index < 0 && !is_tokenizer)
            return complain(command, "there is no parameter '%.*s'; --help lists them", length,
                            name);
        if (!name[length] && i + 1 == count) return complain(command, "--%s needs a value", name);
        const char **text = index < 0 ? &command->tokenizer : &command->operands[index].text;
        if (*text) return complain(command, "'%.*s' is given twice", length, name);
        *text = name[length] ? name + length + 1 : words[++i];
        if (is_tokenizer) command->tokenizer = *text;
    }
    return true;
}

static bool prepare_operand(Command *command, int index) {
    const tl_parameter *parameter = &command->signature->parameters[index];
    Operand *operand = &command->operands[index];
    if (!parameter->rank)
        operand->tensor = (tl_tensor){.data = &operand->scalar, .dtype = parameter->dtype};
    command->arguments[index] = parameter->rank ? &operand->tensor : operand->tensor.data;
    if (parameter->role == TL_RESULT) return true;
    const char *text = operand->text ? operand->text : command->defaults[index];
    if (!text)
        return complain(command, "'%s' has no value; give it as %s=VALUE", parameter->name,
                        parameter->name);
    return tl_parse_scalar(text, parameter->dtype, &operand->scalar) ||
           complain(command, "'%s' has the type %s, and '%s' is not a value of that type",
                    parameter->name, tl_dtype_name(parameter->dtype), text);
}

static bool print_and_release_results(const Command *command) {
    bool printed = true;
    for (int i = 0; i < command->signature->count; i++) {
        const tl_parameter *parameter = &command->signature->parameters[i];
        tl_tensor *tensor = &command->operands[i].tensor;
        if (parameter->role == TL_INPUT) continue;
        char *lines = tl_format_named(parameter->name, tensor);
        printed &= lines && fputs(lines, stdout) >= 0;
        free(lines);
        if (parameter->dtype.code == TL_STRING) tl_string_free(*(tl_string *)tensor->data);
        if (parameter->rank) tl_free(tensor);
    }
    return (printed && fflush(stdout) == 0) || complain(command, "cannot print the results");
}

static int run_command(Command *command, int (*entry)(void *const *), int count, char **words) {
    if (count == 2 && !strcmp(words[1], "--help")) {
        print_usage(command);
        return EXIT_SUCCESS;
    }
    if (!read_words(command, count, words)) return EXIT_USAGE;
    for (int i = 0; i < command->signature->count; i++)
        if (!prepare_operand(command, i)) return EXIT_USAGE;
    if (command->tokenizer) tensalang_use_tokenizer(command->tokenizer);
    if (tl_host_take_failure() != TL_OK) {
        complain(command, "%s", tl_last_error());
        return EXIT_FAILURE;
    }
    if (entry(command->arguments) != TL_OK) {
        fprintf(stderr, "%s\n", tl_last_error());
        return EXIT_FAILURE;
    }
    return print_and_release_results(command) ? EXIT_SUCCESS : EXIT_FAILURE;
}

int tl_main(const tl_signature *signature, const char *const *defaults,
            int (*entry)(void *const *arguments), int count, char **words) {
    Command command = {.name = count > 0 ? words[0] : signature->name,
                       .signature = signature,
                       .defaults = defaults,
                       .operands = calloc((size_t)signature->count + 1, sizeof(Operand)),
                       .arguments = (void **)calloc((size_t)signature->count + 1, sizeof(void *))};
    int status = EXIT_FAILURE;
    if (command.operands && command.arguments)
        status = run_command(&command, entry, count, words);
    else
        complain(&command, "out of memory");
    free(command.operands);
    free((void *)command.arguments);
    return status;
}
