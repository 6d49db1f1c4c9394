#include "compiler/base/remarks.h"

void remark_add(Arena *arena, Remarks *remarks, Loc loc, const char *rule, const char *format,
                ...) {
    if (!remarks->wanted) return;
    Text message = {.arena = arena};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&message, format, arguments);
    va_end(arguments);
    LIST_PUSH(arena, &remarks->list, (Remark){loc, rule, .message = text_string(&message)});
}

void remark_add_item(Arena *arena, Remarks *remarks, Remark remark) {
    if (remarks->wanted) LIST_PUSH(arena, &remarks->list, remark);
}
