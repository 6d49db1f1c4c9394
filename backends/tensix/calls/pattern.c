#include "backends/tensix/calls/pattern.h"

#include "backends/tensix/passes.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OPERANDS = 3, LONGEST_WORD = 24 };

typedef struct {
    char word[LONGEST_WORD];
    const char *operands[MOST_OPERANDS];
    size_t count;
} Form;

static const char *skip(const char *text) {
    for (int depth = 0; *text && (depth > 0 || !strchr(" )", *text)); text++)
        depth += (*text == '(') - (*text == ')');
    return text;
}

static Form read_form(const char *text) {
    Form form = {.count = 0};
    bool is_list = *text == '(';
    text += is_list;
    size_t length = strcspn(text, " )");
    memcpy(form.word, text, length);
    for (text += length; is_list && *text == ' '; text = skip(text))
        form.operands[form.count++] = ++text;
    return form;
}

static bool is_letter(const Form *form) { return isalpha(form->word[0]) && !form->word[1]; }

static bool is_commutative(Op op) {
    return op == OP_ADD || op == OP_MUL || op == OP_MIN || op == OP_MAX || op == OP_EQ ||
           op == OP_NE;
}

static bool is_number(const Node *value, double number) {
    if (value->op == OP_FULL) value = value->args[0];
    if (value->op != OP_CONSTANT) return false;
    return (element_is_float(element_of(value)) ? value->value.f : (double)value->value.i) ==
           (float)number;
}

static bool bind_letter(char letter, Node *tile, const NodeMap *blocks, Bindings *bindings) {
    if (letter == 's' && tile->op != OP_FULL) return false;
    if (strchr("AB", letter) && tile->op != OP_ABS) return false;
    if (strchr("pqPQ", letter) && !map_get(blocks, block_of(tile))) return false;
    if (strchr("pq", letter) && tile_bytes(element_of(tile)) == tile_bytes(TYPE_F32)) return false;
    Node **binding = &bindings->of[tolower(letter) - 'a'];
    if (!*binding) *binding = tile;
    return *binding == tile;
}

bool pattern_match(const char *pattern, Node *tile, const NodeMap *blocks, Bindings *bindings) {
    Form form = read_form(pattern);
    tile = without_widening(tile);
    if (form.count == 0)
        return is_letter(&form) ? bind_letter(form.word[0], tile, blocks, bindings)
                                : is_number(tile, strtod(form.word, NULL));
    if (tile->op == OP_CAST)
        return !strcmp(form.word, element_name(element_of(tile))) &&
               pattern_match(form.operands[0], tile->args[1], blocks, bindings);
    if (strcmp(form.word, op_info(tile->op)->spelling) != 0) return false;

    for (size_t swap = 0; swap <= is_commutative(tile->op); swap++) {
        Bindings tried = *bindings;
        size_t i = 0;
        while (i < form.count &&
               pattern_match(form.operands[i], tile->args[i ^ swap], blocks, &tried))
            i++;
        if (i < form.count) continue;
        *bindings = tried;
        return true;
    }
    return false;
}

Node *pattern_make(Context *cx, const char *pattern, const Bindings *bindings) {
    Form form = read_form(pattern);
    if (form.count == 0)
        return is_letter(&form) ? bound_to(bindings, form.word[0])
                                : IR(cx, OP_FULL, ir_number(cx, TYPE_F32, strtod(form.word, NULL)));
    Op op = OP_COUNT;
    if (!op_from_spelling(form.word, LEVEL_DATAFLOW, &op))
        internal_error("a formula uses '%s'", form.word);
    Nodes operands = {0};
    for (size_t i = 0; i < form.count; i++) {
        Node *operand = pattern_make(cx, form.operands[i], bindings);
        bool is_condition = op == OP_AND || op == OP_OR || op == OP_NOT || (op == OP_SELECT && !i);
        nodes_push(cx, &operands, is_condition ? operand : ir_cast(cx, TYPE_F32, operand));
    }
    return ir_list(cx, op, operands);
}
