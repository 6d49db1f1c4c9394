#include "compiler/driver/pipeline/settings.h"
#include "backends/tensix/machine.h"

#include <string.h>

static const char DEFINE[] = "-D";
static const char ENTRY[] = "--entry";

static Setting *find(const Program *program, const char *option) {
    for (size_t i = 0; i < program->settings.count; i++)
        if (!strcmp(program->settings.items[i].option, option)) return &program->settings.items[i];
    return NULL;
}

/* The command line's value wins. Gives the one that stands, or null. */
static const char *merge(Driver *d, Program *program, const char *option, const char *value) {
    Setting *setting = find(program, option);
    if (setting && value) setting->value = value;
    if (!setting && value) LIST_PUSH(d->arena, &program->settings, (Setting){option, value});
    return setting ? setting->value : value;
}

static const char *option_of(Driver *d, const Define *define) {
    return arena_format(d->arena, "%s%s", DEFINE, define->name);
}

bool settings_merge(Driver *d, const char *path, Program *program) {
    Options *options = &d->options;
    for (size_t i = 0; program->level != LEVEL_PARSED && i < options->defines.count; i++) {
        Define *define = &options->defines.items[i];
        const Setting *applied = find(program, option_of(d, define));
        if (applied && strcmp(applied->value, define->value) != 0)
            return FAIL(d, file_loc(d, path), "-D %s=%s: this IR was compiled with -D %s=%s",
                        define->name, define->value, define->name, applied->value);
        define->used |= applied != NULL;
    }
    for (size_t i = 0; i < options->defines.count; i++)
        merge(d, program, option_of(d, &options->defines.items[i]),
              options->defines.items[i].value);
    merge(d, program, ENTRY, options->entry);
    if (options->target & (TARGET_TENSIX | TARGET_REF)) {
        options->chip = merge(d, program, "--chip", options->chip);
        options->cores = merge(d, program, "--cores", options->cores);
        options->metalium = merge(d, program, "--metalium", options->metalium);
    }
    return true;
}

Node *settings_check(Driver *d, const Program *program) {
    LIST(Define) defines = {0};
    for (size_t i = 0; i < program->settings.count; i++) {
        Setting setting = program->settings.items[i];
        if (starts_with(setting.option, DEFINE))
            LIST_PUSH(d->arena, &defines,
                      (Define){.name = setting.option + strlen(DEFINE), .value = setting.value});
    }
    const Setting *entry = find(program, ENTRY);
    const TensixMachine *machine = tensix_machine(d->cx, d->options.chip, d->options.cores, NULL);
    if (!machine) {
        d->misused = true;
        return NULL;
    }
    CheckOptions options = {defines.items, defines.count, entry ? entry->value : NULL,
                            .grid = {machine->width, machine->height}};
    Node *module = lang_check(d->cx, program->root, &options);
    for (size_t i = 0; i < defines.count; i++)
        for (size_t j = 0; j < d->options.defines.count; j++)
            if (!strcmp(d->options.defines.items[j].name, defines.items[i].name))
                d->options.defines.items[j].used |= defines.items[i].used;
    return module;
}
