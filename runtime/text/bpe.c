/* bpe.c: byte-pair encoding of one word. The symbols are a linked list and the possible merges a
 * heap, so n characters take n log n: a SentencePiece-style "word" is the whole text. */
#include "runtime/error.h"
#include "runtime/text/tokenizer.h"
#include "tl.h"

#include <stdio.h>
#include <stdlib.h>

enum { NONE = -1 };

typedef struct {
    int32_t id, previous, next;
} Symbol;

/* The rank above the left symbol's index, so the least is the best merge, and the leftmost. */
typedef uint64_t Candidate;

typedef struct {
    const tl_bpe *bpe;
    Symbol *symbols;
    int32_t count;
    Candidate *heap;
    size_t heap_size;
} Word;

static void add_symbol(Word *word, int32_t id) {
    word->symbols[word->count] = (Symbol){id, word->count - 1, word->count + 1};
    word->count++;
}

static bool add_numbered_bytes(Word *word, tl_span character) {
    int32_t start = word->count;
    for (size_t i = 0; i < character.size; i++) {
        char name[sizeof "<0x00>"];
        snprintf(name, sizeof name, "<0x%02X>", (uint8_t)character.data[i]);
        int32_t id = tl_table_get(&word->bpe->ids, tl_span_of(name));
        if (id == NONE) {
            word->count = start;
            return false;
        }
        add_symbol(word, id);
    }
    return true;
}

/* With no token for the unknown, the format drops a character that the vocabulary lacks. */
static bool add_characters(Word *word, tl_span text) {
    const tl_bpe *bpe = word->bpe;
    bool owes_unknown = false;
    for (size_t begin = 0, end = 0; begin < text.size; begin = end) {
        tl_utf8_next(text, &end);
        tl_span character = tl_span_part(text, begin, end);
        int32_t id = tl_table_get(&bpe->ids, character);
        if (id == NONE && bpe->falls_back_on_bytes && add_numbered_bytes(word, character)) continue;
        if (id == NONE && bpe->lacks_unknown) {
            tl_fail(TL_ERROR_CHECK, "the vocabulary has neither '%.*s' nor its 'unk_token'",
                    (int)character.size, character.data);
            return false;
        }
        if (owes_unknown && (id != NONE || !bpe->fuses_unknown)) add_symbol(word, bpe->unknown);
        owes_unknown = id == NONE && bpe->unknown != NONE;
        if (id != NONE) add_symbol(word, id);
    }
    if (owes_unknown) add_symbol(word, bpe->unknown);
    return true;
}

static int32_t rank_at(const Word *word, int32_t left) {
    if (left == NONE || word->symbols[left].next == word->count) return NONE;
    int32_t pair[] = {word->symbols[left].id, word->symbols[word->symbols[left].next].id};
    return tl_table_get(&word->bpe->ranks, (tl_span){(const char *)pair, sizeof pair});
}

static void offer(Word *word, int32_t left) {
    int32_t rank = rank_at(word, left);
    if (rank == NONE) return;
    Candidate candidate = (Candidate)rank << 32 | (Candidate)left;
    size_t place = word->heap_size++;
    for (; place && word->heap[(place - 1) / 2] > candidate; place = (place - 1) / 2)
        word->heap[place] = word->heap[(place - 1) / 2];
    word->heap[place] = candidate;
}

static Candidate take_best(Word *word) {
    Candidate *heap = word->heap, best = heap[0], last = heap[--word->heap_size];
    size_t place = 0;
    for (size_t child = 1; child < word->heap_size; place = child, child = 2 * child + 1) {
        child += child + 1 < word->heap_size && heap[child + 1] < heap[child];
        if (last <= heap[child]) break;
        heap[place] = heap[child];
    }
    heap[place] = last;
    return best;
}

static void merge_all(Word *word) {
    for (int32_t i = 0; i < word->count; i++) offer(word, i);
    while (word->heap_size) {
        Candidate best = take_best(word);
        int32_t rank = (int32_t)(best >> 32), index = (int32_t)(best & INT32_MAX);
        if (rank_at(word, index) != rank) continue; /* an earlier merge took one of the two */
        Symbol *left = &word->symbols[index], *right = &word->symbols[left->next];
        left->id = word->bpe->merges[rank].merged;
        left->next = right->next;
        right->id = NONE;
        if (left->next < word->count) word->symbols[left->next].previous = index;
        offer(word, left->previous);
        offer(word, index);
    }
}

bool tl_bpe_encode(const tl_bpe *bpe, tl_span text, tl_buffer *ids) {
    int32_t whole = bpe->ignores_merges ? tl_table_get(&bpe->ids, text) : NONE;
    if (whole != NONE) {
        tl_buffer_add(ids, &whole, sizeof whole);
        return tl_buffer_check(ids);
    }
    if (text.size > INT32_MAX) {
        tl_fail(TL_ERROR_CHECK, "a word is longer than 2 GiB");
        return false;
    }
    /* A merge takes one candidate and offers two. */
    Word word = {.bpe = bpe,
                 .symbols = calloc(text.size, sizeof *word.symbols),
                 .heap = calloc(2 * text.size, sizeof *word.heap)};
    ids->has_failed |= !word.symbols || !word.heap;
    bool is_spelt = tl_buffer_check(ids) && add_characters(&word, text);
    if (is_spelt) {
        merge_all(&word);
        for (int32_t i = 0; i < word.count; i = word.symbols[i].next)
            tl_buffer_add(ids, &word.symbols[i].id, sizeof(int32_t));
    }
    free(word.symbols);
    free(word.heap);
    return is_spelt && tl_buffer_check(ids);
}
