/* objects.c: several of LLVM's ELF objects as one, much as `ld -r` would write it. Sections of one
 * name are joined, and hidden symbols, which the objects offer only to each other, become local. */
#include "backends/llvm/target.h"

#include <elf.h>
#include <string.h>

typedef struct {
    const char *name;
    Elf64_Shdr header;
    Text bytes, relocations;
    size_t index;
} Section;

/* Where a section of an input went. */
typedef struct {
    Section *section;
    uint64_t offset;
} Place;

typedef struct {
    Elf64_Sym entry;
    size_t index;
} Symbol;

typedef struct {
    Arena *arena;
    LIST(Section *) sections;
    LIST(Symbol *) symbols;
    NameMap sections_by_name, globals;
    Text names; /* of sections and symbols alike */
} Linker;

typedef struct {
    const char *bytes;
    const Elf64_Shdr *headers;
    size_t count;
    Place *places;
    const Elf64_Sym *entries;
    Symbol **symbols;
} Input;

static void align_to(Text *text, uint64_t alignment) {
    while (alignment && text->length % alignment) text_append(text, "", 1);
}

static Elf64_Word add_name(Linker *l, const char *name) {
    size_t position = l->names.length;
    text_append(&l->names, name, strlen(name) + 1);
    return (Elf64_Word)position;
}

static Section *section_named(Linker *l, const char *name, Elf64_Shdr like) {
    Section *section = names_get(&l->sections_by_name, name);
    if (section) return section;
    section = arena_alloc(l->arena, sizeof *section);
    *section =
        (Section){name, like, {.arena = l->arena}, {.arena = l->arena}, l->sections.count + 1};
    section->header.sh_name = add_name(l, name);
    names_put(l->arena, &l->sections_by_name, name, section);
    LIST_PUSH(l->arena, &l->sections, section);
    return section;
}

static void place_sections(Linker *l, Input *input) {
    const Elf64_Ehdr *file = (const Elf64_Ehdr *)input->bytes;
    const char *names = input->bytes + input->headers[file->e_shstrndx].sh_offset;
    for (size_t i = 1; i < input->count; i++) {
        Elf64_Shdr header = input->headers[i];
        Elf64_Word type = header.sh_type;
        if (type == SHT_SYMTAB || type == SHT_STRTAB || type == SHT_RELA) continue;
        if (type != SHT_PROGBITS && type != SHT_X86_64_UNWIND)
            internal_error("cannot join the section '%s'", names + header.sh_name);
        Section *section = section_named(l, names + header.sh_name, header);
        if (header.sh_addralign > section->header.sh_addralign)
            section->header.sh_addralign = header.sh_addralign;
        align_to(&section->bytes, header.sh_addralign);
        input->places[i] = (Place){section, section->bytes.length};
        text_append(&section->bytes, input->bytes + header.sh_offset, header.sh_size);
    }
}

/* A section's own symbol keeps the value 0; its uses move instead. */
static Symbol *add_symbol(Linker *l, const Input *input, Elf64_Sym entry, const char *name) {
    bool is_global = ELF64_ST_BIND(entry.st_info) != STB_LOCAL;
    Symbol *symbol = is_global ? names_get(&l->globals, name) : NULL;
    if (symbol && entry.st_shndx == SHN_UNDEF) return symbol;
    /* The JIT of older LLVMs finds even local symbols by name. */
    if (!is_global && *name && ELF64_ST_TYPE(entry.st_info) != STT_FILE)
        name = arena_format(l->arena, "%s.%zu", name, l->symbols.count);
    if (!symbol) {
        symbol = arena_alloc(l->arena, sizeof *symbol);
        symbol->entry.st_name = *name ? add_name(l, name) : 0;
        LIST_PUSH(l->arena, &l->symbols, symbol);
        if (is_global) names_put(l->arena, &l->globals, name, symbol);
    }
    if (entry.st_shndx != SHN_UNDEF && entry.st_shndx < input->count) {
        Place place = input->places[entry.st_shndx];
        entry.st_shndx = (Elf64_Section)place.section->index;
        if (ELF64_ST_TYPE(entry.st_info) != STT_SECTION) entry.st_value += place.offset;
        if (ELF64_ST_VISIBILITY(entry.st_other) == STV_HIDDEN) {
            entry.st_info = ELF64_ST_INFO(STB_LOCAL, ELF64_ST_TYPE(entry.st_info));
            entry.st_other = STV_DEFAULT;
        }
    }
    entry.st_name = symbol->entry.st_name;
    symbol->entry = entry;
    return symbol;
}

static Input read_object(Linker *l, const char *bytes) {
    const Elf64_Ehdr *file = (const Elf64_Ehdr *)bytes;
    Input input = {bytes, (const Elf64_Shdr *)(bytes + file->e_shoff), file->e_shnum,
                   .places = arena_array(l->arena, file->e_shnum, sizeof(Place))};
    place_sections(l, &input);
    for (const Elf64_Shdr *table = input.headers; table < input.headers + input.count; table++) {
        if (table->sh_type != SHT_SYMTAB) continue;
        const char *names = bytes + input.headers[table->sh_link].sh_offset;
        size_t count = table->sh_size / sizeof(Elf64_Sym);
        input.entries = (const Elf64_Sym *)(bytes + table->sh_offset);
        input.symbols = (Symbol **)arena_array(l->arena, count, sizeof(Symbol *));
        for (size_t i = 1; i < count; i++)
            input.symbols[i] =
                add_symbol(l, &input, input.entries[i], names + input.entries[i].st_name);
    }
    return input;
}

/* The local symbols come first. Gives their number. */
static Elf64_Word write_symbols(Linker *l, Text *out) {
    size_t locals = 0;
    text_append(out, (const char *)&(Elf64_Sym){0}, sizeof(Elf64_Sym));
    for (int is_global = 0; is_global < 2; is_global++) {
        locals = out->length / sizeof(Elf64_Sym);
        for (size_t i = 0; i < l->symbols.count; i++) {
            Symbol *symbol = l->symbols.items[i];
            if ((ELF64_ST_BIND(symbol->entry.st_info) != STB_LOCAL) != is_global) continue;
            symbol->index = out->length / sizeof(Elf64_Sym);
            text_append(out, (const char *)&symbol->entry, sizeof(Elf64_Sym));
        }
    }
    return (Elf64_Word)locals;
}

static void move_relocations(const Input *input, const Elf64_Shdr *table) {
    Place place = input->places[table->sh_info];
    const Elf64_Rela *entries = (const Elf64_Rela *)(input->bytes + table->sh_offset);
    for (size_t i = 0; i < table->sh_size / sizeof *entries; i++) {
        Elf64_Rela entry = entries[i];
        size_t which = ELF64_R_SYM(entry.r_info);
        if (ELF64_ST_TYPE(input->entries[which].st_info) == STT_SECTION)
            entry.r_addend += (int64_t)input->places[input->entries[which].st_shndx].offset;
        entry.r_offset += place.offset;
        entry.r_info =
            ELF64_R_INFO(which ? input->symbols[which]->index : 0, ELF64_R_TYPE(entry.r_info));
        text_append(&place.section->relocations, (const char *)&entry, sizeof entry);
    }
}

static void write_file(const Linker *l, Elf64_Ehdr file, Text *out) {
    Text image = {.arena = l->arena};
    Text headers = {.arena = l->arena};
    text_append(&image, (const char *)&file, sizeof file);
    text_append(&headers, (const char *)&(Elf64_Shdr){0}, sizeof(Elf64_Shdr));
    for (size_t i = 0; i < l->sections.count; i++) {
        Section *section = l->sections.items[i];
        align_to(&image, section->header.sh_addralign);
        section->header.sh_offset = image.length;
        section->header.sh_size = section->bytes.length;
        text_append(&image, text_string(&section->bytes), section->bytes.length);
        text_append(&headers, (const char *)&section->header, sizeof(Elf64_Shdr));
    }
    align_to(&image, _Alignof(Elf64_Shdr));
    file.e_shoff = image.length;
    file.e_shnum = (Elf64_Half)(l->sections.count + 1);
    file.e_shstrndx = (Elf64_Half)l->sections.count;
    memcpy(image.data, &file, sizeof file);
    text_append(out, image.data, image.length);
    text_append(out, headers.data, headers.length);
}

static Elf64_Shdr table_header(Elf64_Word type, size_t entry_bytes) {
    return (Elf64_Shdr){.sh_type = type, .sh_addralign = 8, .sh_entsize = entry_bytes};
}

void join_objects(Context *cx, const Text *objects, size_t count, Text *out) {
    Linker l = {.arena = &cx->arena, .names = {.arena = &cx->arena}};
    add_name(&l, "");
    Input *inputs = arena_array(l.arena, count, sizeof *inputs);
    for (size_t i = 0; i < count; i++) inputs[i] = read_object(&l, objects[i].data);
    size_t joined = l.sections.count;
    Section *symbols = section_named(&l, ".symtab", table_header(SHT_SYMTAB, sizeof(Elf64_Sym)));
    symbols->header.sh_info = write_symbols(&l, &symbols->bytes);

    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < inputs[i].count; j++)
            if (inputs[i].headers[j].sh_type == SHT_RELA)
                move_relocations(&inputs[i], &inputs[i].headers[j]);
    for (size_t i = 0; i < joined; i++) {
        const Section *section = l.sections.items[i];
        if (!section->relocations.length) continue;
        Elf64_Shdr header = table_header(SHT_RELA, sizeof(Elf64_Rela));
        header.sh_flags = SHF_INFO_LINK;
        header.sh_link = (Elf64_Word)symbols->index;
        header.sh_info = (Elf64_Word)section->index;
        section_named(&l, arena_format(l.arena, ".rela%s", section->name), header)->bytes =
            section->relocations;
    }
    Section *names = section_named(&l, ".strtab", table_header(SHT_STRTAB, 0));
    names->bytes = l.names;
    symbols->header.sh_link = (Elf64_Word)names->index;
    write_file(&l, *(const Elf64_Ehdr *)objects[0].data, out);
}
