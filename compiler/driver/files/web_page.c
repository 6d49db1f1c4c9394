#include "compiler/driver/files/web_page.h"

#include <string.h>

void web_page_write(const WebPage *page, Text json, Text *out) {
    text_append(out, (const char *)page->markup, page->markup_bytes);
    text_format(out, "<script type=\"application/json\" id=\"%s\">", page->data_id);
    /* Only a string can hold a '<', which might start a tag or a comment. */
    for (const char *rest = text_string(&json); *rest;) {
        size_t length = strcspn(rest, "<");
        text_append(out, rest, length);
        text_add(out, rest[length] ? "\\u003c" : "");
        rest += length + (rest[length] != '\0');
    }
    text_add(out, "</script>\n<script>\n");
    text_append(out, (const char *)page->script, page->script_bytes);
    text_add(out, "</script>\n");
}
