/* advice.c: what to write in place of an unknown name: one from another language, or one that
 * stands where nothing declares it. */
#include "lang/report.h"

#include <string.h>

typedef struct {
    const char *names; /* each between spaces */
    const char *advice;
} Habit;

static const Habit value_habits[] = {
    {" None null NULL ", "a new axis is x[:, new], and an argument can be left out"},
    {" newaxis ", "a new axis is x[:, new]"},
    {" True ", "write true"},
    {" False ", "write false"},
    {" np numpy torch F nn math tl jnp ", "the library's functions need no prefix"},
    {" float float32 fp32 Float ", "that type is called f32"},
    {" double float64 fp64 ", "that type is called f64"},
    {" half float16 fp16 ", "that type is called f16"},
    {" bfloat16 ", "that type is called bf16"},
    {" int long int64 usize size_t Int ", "integer types have a width, as in i64 or i32"},
    {" int32 ", "that type is called i32"},
    {" int16 ", "that type is called i16"},
    {" int8 ", "that type is called i8"},
    {" uint8 ", "that type is called u8"},
    {" uint32 ", "that type is called u32"},
    {" str String ", "that type is called string"},
    {" Tensor tensor Array ", "a tensor type reads Tensor<f32, [M, N]>"},
    {" infinity Infinity INFINITY ", "write inf"},
    {" pass ", "a block may be empty"},
};

static const Habit call_habits[] = {
    {" range arange ", "iota(n) counts from 0, and a loop reads: for i in 0..n { ... }"},
    {" matmul dot mm bmm ", "write a @ b"},
    {" einsum ", "write the indices out, as in y[i, j] = sum(k) a[i, k] * b[k, j]"},
    {" outer ", "write a[:, new] * b"},
    {" array asarray tensor Tensor ", "a list such as [1, 2, 3] is a tensor"},
    {" zeros_like ones_like empty empty_like ",
     "'var y: Tensor<f32, [M, N]>' starts at zero, and full([M, N], v) at v"},
    {" cat concatenate hstack vstack ", "write concat(a, b, axis=0)"},
    {" stack ", "the list [a, b] stacks tensors"},
    {" view flatten ravel squeeze ", "write reshape(x, [..]), where one size may be -1"},
    {" unsqueeze expand_dims ", "x[:, new] adds an axis"},
    {" swapaxes moveaxis ", "write permute(x, [..]), or transpose(x) for the last two axes"},
    {" shape size numel ", "dim(x, axis) is a size, and len(x) the first"},
    {" maximum amax fmax fmaxf ", "write max(a, b), or max(x, axis=0)"},
    {" minimum amin fmin fminf ", "write min(a, b), or min(x, axis=0)"},
    {" clip ", "write clamp(x, lo, hi)"},
    {" power square powf ", "write x ** y"},
    {" ln ", "the natural logarithm is log(x)"},
    {" arcsin arccos arctan arctan2 ", "these are called asin, acos, atan and atan2"},
    {" select masked_fill ", "write where(c, a, b)"},
    {" take gather index_select ", "gather with an index, as in y[i] = x[at[i]]"},
    {" tril triu ", "mask with indices, as in y[i, j] = if j <= i { x[i, j] } else { 0 }"},
    {" flip ", "write x[::-1]"},
    {" sorted ", "write sort(x)"},
    {" float int double astype cast ", "convert with 'x as f32' or 'x as i64'"},
    {" printf println ", "write print(..)"},
};

const char *habit_advice(const char *name, bool is_called) {
    const Habit *habits = is_called ? call_habits : value_habits;
    size_t length = strlen(name);
    for (size_t i = 0; length && i < (is_called ? COUNT_OF(call_habits) : COUNT_OF(value_habits));
         i++)
        for (const char *s = strstr(habits[i].names, name); s; s = strstr(s + 1, name))
            if (s > habits[i].names && s[-1] == ' ' && s[length] == ' ') return habits[i].advice;
    return NULL;
}

/* Lists the syntax from `wanted`'s name outwards, as far as `syntax`. */
static bool find_path(Context *cx, Node *syntax, Loc wanted, Nodes *path) {
    bool is_inside = syntax->op == OP_NAME && loc_equal(syntax->loc, wanted);
    for (size_t i = 0; i < syntax->count && !is_inside; i++)
        is_inside = find_path(cx, syntax->args[i], wanted, path);
    if (is_inside) nodes_push(cx, path, syntax);
    return is_inside;
}

static const Node *reduction_over(const Node *syntax, const char *name) {
    for (size_t i = 0; syntax->op == OP_REDUCTION && i < syntax->args[0]->count; i++)
        if (!strcmp(syntax->args[0]->args[i]->text, name)) return syntax;
    const Node *found = NULL;
    for (size_t i = 0; i < syntax->count && !found; i++)
        found = reduction_over(syntax->args[i], name);
    return found;
}

static bool could_be_head(const Node *call) {
    Op op;
    return call->op == OP_CALL &&
           reduction_operator(call->text + (strncmp(call->text, "arg", 3) ? 0 : 3), &op);
}

const char *placement_advice(Checker *c, const char *name) {
    Nodes path = {0};
    if (!find_path(c->cx, c->frame->declaration->syntax, c->place, &path) || path.count < 3)
        return NULL;
    const Node *parent = path.items[1];
    if (parent->op == OP_TENSOR_TYPE)
        return FORMAT(c, "declare an element type at the top of the file, as in 'type %s = f32'",
                      name);
    size_t level = 1;
    while (level + 2 < path.count && path.items[level + 1]->op != OP_BODY &&
           path.items[level + 1]->op != OP_PARAMETERS)
        level++;
    const Node *whole = path.items[level]; /* the statement, or the parameter */
    if (whole->op == OP_BY_VALUE || whole->op == OP_BY_REF)
        return path.items[level - 1]->op == OP_TENSOR_TYPE
                   ? "a size gets its value from an axis where it stands alone"
                   : NULL;
    const Node *reduction = reduction_over(whole, name);
    if (reduction)
        return FORMAT(c, "%s(%s) ends at the next '+' or '-', so put a longer term in brackets",
                      reduction->text, name);
    if (could_be_head(parent) && path.items[2]->op == OP_SUB && path.items[2]->args[0] == parent)
        return FORMAT(c, "to reduce a negated term, put it in brackets: %s(%s) (-x[%s])",
                      parent->text, name, name);
    if (parent->op == OP_SUBSCRIPT && parent->args[0] != path.items[0])
        return FORMAT(
            c, "an index needs a loop, a place on the left, or a reduction such as sum(%s)", name);
    return NULL;
}

const char *signature_advice(Checker *c, const char *function, const char *const *parameters,
                             size_t count) {
    Text text = {.arena = &c->cx->arena};
    for (size_t i = 0; i < count; i++) text_format(&text, "%s%s", i ? ", " : "", parameters[i]);
    return FORMAT(c, "; it is called as %s(%s)", function, text_string(&text));
}
