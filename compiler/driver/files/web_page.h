/* web_page.h: a page that needs no other file: its markup, its data as JSON, and its script. */
#ifndef TLC_WEB_PAGE_H
#define TLC_WEB_PAGE_H

#include "compiler/base/text.h"

typedef struct {
    const unsigned char *markup, *script;
    size_t markup_bytes, script_bytes;
    const char *data_id; /* of the element that holds the JSON */
} WebPage;

void web_page_write(const WebPage *page, Text json, Text *out);

#endif
