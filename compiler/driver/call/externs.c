#include "compiler/driver/call/externs.h"

#include "compiler/driver/files/paths.h"
#include "compiler/driver/files/toolchain.h"
#include "compiler/ir/foreign.h"
#include "compiler/ir/function.h"

#include <dlfcn.h>
#include <string.h>

bool externs_exist(Driver *d, Node *module) {
    Nodes calls = module_calls(d->cx, module);
    bool all = true;
    for (size_t i = 0; i < calls.count; i++) {
        const Node *call = calls.items[i];
        if (foreign_address(d->cx, call->text)) continue;
        all = FAIL(d, call->loc, "there is no C function '%s' in libc, libm%s", call->text,
                   d->options.links.count ? ", libtl or the files of --link"
                                          : " or libtl; supply it with --link FILE");
    }
    return all;
}

static bool load_library(Driver *d, const char *path, Nodes calls) {
    /* Without a slash, dlopen would search the system's folders. */
    void *library =
        dlopen(strchr(path, '/') ? path : path_join(d, ".", path), RTLD_NOW | RTLD_GLOBAL);
    if (!library) return FAIL(d, (Loc){0}, "--link: cannot load %s", dlerror());
    for (size_t i = 0; i < calls.count; i++) {
        const char *symbol = calls.items[i]->text;
        void *address = dlsym(library, symbol);
        /* dlsym goes on to the library's own dependencies, which must not hide an earlier file. */
        bool is_better =
            !names_get(&d->cx->linked, symbol) || address != dlsym(RTLD_DEFAULT, symbol);
        if (address && is_better) names_put(d->arena, &d->cx->linked, symbol, address);
    }
    return true;
}

bool externs_load(Driver *d, Node *module) {
    Nodes calls = module_calls(d->cx, module);
    bool needs_linking = false;
    if (!links_are_usable(d)) return false;
    for (size_t i = 0; i < d->options.links.count; i++) {
        const char *path = d->options.links.items[i];
        if (!is_shared_library(path))
            needs_linking = true;
        else if (!load_library(d, path, calls))
            return false;
    }
    const char *plugin = needs_linking ? link_user_plugin(d) : NULL;
    return (!needs_linking || (plugin && load_library(d, plugin, calls))) &&
           externs_exist(d, module);
}
