/* lines.c: line tables, for debuggers and profilers. Without them all of this does nothing. */
#include "backends/llvm/generator.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

enum { DWARF_VERSION = 4 };

struct Lines {
    LLVMDIBuilderRef builder;
    LLVMMetadataRef function; /* null between pieces */
    Loc here;
};

static LLVMMetadataRef file_of(Generator *g, Loc loc) {
    const char *path = loc.source ? loc.source->path : "tlc";
    return LLVMDIBuilderCreateFile(g->lines->builder, path, strlen(path), ".", 1);
}

static void add_flag(Generator *g, const char *name, int64_t value) {
    LLVMAddModuleFlag(g->module, LLVMModuleFlagBehaviorWarning, name, strlen(name),
                      LLVMValueAsMetadata(const_i32(g, value)));
}

void lines_open(Generator *g, Loc loc) {
    g->lines = arena_alloc(&g->cx->arena, sizeof *g->lines);
    g->lines->builder = LLVMCreateDIBuilder(g->module);
    add_flag(g, "Debug Info Version", LLVMDebugMetadataVersion());
    add_flag(g, "Dwarf Version", DWARF_VERSION);
    LLVMDIBuilderCreateCompileUnit(g->lines->builder, LLVMDWARFSourceLanguageC, file_of(g, loc),
                                   "tlc", strlen("tlc"), true, "", 0, 0, "", 0,
                                   LLVMDWARFEmissionFull, 0, false, false, "", 0, "", 0);
}

void lines_begin(Generator *g, Loc loc) {
    if (!g->lines) return;
    const char *name = g->piece->name;
    LLVMMetadataRef file = file_of(g, loc);
    LLVMMetadataRef type =
        LLVMDIBuilderCreateSubroutineType(g->lines->builder, file, NULL, 0, LLVMDIFlagZero);
    g->lines->function =
        LLVMDIBuilderCreateFunction(g->lines->builder, file, name, strlen(name), "", 0, file,
                                    loc.line, type, true, true, loc.line, LLVMDIFlagZero, true);
    LLVMSetSubprogram(g->routine.function, g->lines->function);
    g->lines->here = loc;
    lines_move(g, loc);
}

Loc lines_move(Generator *g, Loc loc) {
    if (!g->lines || !g->lines->function) return loc;
    Loc before = g->lines->here;
    if (loc.source && loc.line) g->lines->here = loc;
    LLVMMetadataRef scope = LLVMDIBuilderCreateLexicalBlockFile(
        g->lines->builder, g->lines->function, file_of(g, g->lines->here), 0);
    LLVMSetCurrentDebugLocation2(
        g->builder, LLVMDIBuilderCreateDebugLocation(g->llvm, g->lines->here.line, 0, scope, NULL));
    return before;
}

void lines_end(Generator *g) {
    if (g->lines) g->lines->function = NULL;
}

void lines_close(Generator *g) {
    if (!g->lines) return;
    LLVMDIBuilderFinalize(g->lines->builder);
    LLVMDisposeDIBuilder(g->lines->builder);
}
