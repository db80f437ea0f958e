/* A phrase is filed under a hash of its first six bytes, or of three if it is shorter. A bit for
 * each hash in use lets a scan pass nearly every place in a text without looking at a phrase. */
#include "agent/base/phrases.h"

enum {
    SHORT_KEY_BYTES = 3,
    LONG_KEY_BYTES = 6,
    HASH_BITS = 16,
    BUCKETS = 2048,
    MAX_GAP_BYTES = 160,
};

typedef struct {
    const char *phrase;
    guint16 id;
    guint16 next; /* an earlier entry; entry 0 is unused, so 0 ends a chain */
    guint16 hash;
    guint8 literal_bytes; /* before its first * */
} Entry;

struct PhraseIndex {
    GArray *entries;
    guint64 hashes_in_use[(1U << HASH_BITS) / 64];
    guint16 buckets[BUCKETS];
};

/* Without branches and of a fixed length, so that the compiler does all its bytes at once. */
static guchar fold_ascii_block(guchar *bytes)
{
    guchar all_bits = 0;
    for (int i = 0; i < PHRASES_PADDING; i++) {
        guchar byte = MAX(bytes[i], ' ');
        byte += (guchar)(byte - 'A') <= 'Z' - 'A' ? 'a' - 'A' : 0;
        bytes[i] = byte == '"' ? '\'' : byte;
        all_bits |= byte;
    }
    return all_bits;
}

static void fold_two_byte_letter(guchar *letter)
{
    bool latin = letter[0] == 0xC3 && letter[1] <= 0x9E && letter[1] != 0x97;
    if (latin || (letter[0] == 0xD0 && letter[1] >= 0x90 && letter[1] <= 0x9F)) {
        letter[1] += 0x20;
    } else if (letter[0] == 0xD0 && letter[1] >= 0xA0 && letter[1] <= 0xAF) {
        letter[0] = 0xD1;
        letter[1] -= 0x20;
    }
}

void phrases_fold(char *padded, gsize length)
{
    guchar *bytes = (guchar *)padded;
    memset(bytes + length, 0, PHRASES_PADDING);
    for (gsize block = 0; block < length; block += PHRASES_PADDING)
        if (fold_ascii_block(bytes + block) & 0x80)
            for (gsize i = block; i < block + PHRASES_PADDING; i++)
                if (bytes[i] == 0xC3 || bytes[i] == 0xD0)
                    fold_two_byte_letter(bytes + i);
    memset(bytes + length, 0, PHRASES_PADDING);
}

char *phrases_folded_copy(Slice text)
{
    char *copy = memcpy(g_malloc(text.length + PHRASES_PADDING), text.start, text.length);
    phrases_fold(copy, text.length);
    return copy;
}

static guint hash_of(const char *padded, guint key_bytes)
{
    guint64 word;
    memcpy(&word, padded, sizeof word);
    /* The shift drops the bytes after the key. */
    const guint64 factor = 0x9E3779B97F4A7C15U << (64 - 8 * key_bytes);
    return (guint)(GUINT64_FROM_LE(word) * factor >> (64 - HASH_BITS));
}

static guint key_bytes_for(gsize literal_bytes)
{
    return literal_bytes < LONG_KEY_BYTES ? SHORT_KEY_BYTES : LONG_KEY_BYTES;
}

static bool is_in_use(const PhraseIndex *index, guint hash)
{
    return index->hashes_in_use[hash / 64] >> hash % 64 & 1;
}

const PhraseIndex *phrase_index_once(PhraseIndex **index, void (*fill)(PhraseIndex *))
{
    if (g_once_init_enter(index)) {
        PhraseIndex *built = g_new0(PhraseIndex, 1);
        built->entries = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Entry)), 1);
        fill(built);
        g_once_init_leave(index, built);
    }
    return *index;
}

void phrase_index_add(PhraseIndex *index, const char *phrases, guint id)
{
    for (char *rest = phrases_folded_copy(slice_of(phrases)); rest;) {
        const char *phrase = strsep(&rest, "|");
        const gsize literal_bytes = strcspn(phrase, "*");
        g_assert(literal_bytes >= SHORT_KEY_BYTES && literal_bytes <= G_MAXUINT8);
        g_assert(index->entries->len < G_MAXUINT16);
        const guint16 hash = (guint16)hash_of(phrase, key_bytes_for(literal_bytes));
        guint16 *bucket = &index->buckets[hash % BUCKETS];
        const Entry entry = {phrase, (guint16)id, *bucket, hash, (guint8)literal_bytes};
        index->hashes_in_use[hash / 64] |= G_GUINT64_CONSTANT(1) << hash % 64;
        *bucket = (guint16)index->entries->len;
        g_array_append_val(index->entries, entry);
    }
}

static bool starts_with_phrase(const Entry *entry, const char *text, const char *end)
{
    if (end - text < entry->literal_bytes || memcmp(text, entry->phrase, entry->literal_bytes) != 0)
        return false;
    text += entry->literal_bytes;
    const char *phrase = entry->phrase + entry->literal_bytes;
    while (*phrase++ == '*') {
        const gsize length = strcspn(phrase, "*");
        text = memmem(text, MIN((gsize)(end - text), MAX_GAP_BYTES + length), phrase, length);
        if (!text)
            return false;
        text += length;
        phrase += length;
    }
    return true;
}

PhraseScan phrase_scan(const PhraseIndex *index, const char *folded, gsize length)
{
    return (PhraseScan){.index = index, .folded = {folded, length}};
}

/* The first entry, from this one on in its chain, whose phrase starts at the offset; 0 if none. */
static inline guint match_in_chain(const PhraseScan *scan, guint at, guint key_bytes)
{
    const Entry *entries = (const Entry *)scan->index->entries->data;
    const char *text = scan->folded.start + scan->offset;
    const char *end = scan->folded.start + scan->folded.length;
    const guint hash = hash_of(text, key_bytes);
    while (at &&
           !(entries[at].hash == hash && key_bytes_for(entries[at].literal_bytes) == key_bytes &&
             starts_with_phrase(&entries[at], text, end)))
        at = entries[at].next;
    return at;
}

static inline guint first_match(const PhraseScan *scan, guint key_bytes)
{
    const guint hash = hash_of(scan->folded.start + scan->offset, key_bytes);
    return is_in_use(scan->index, hash)
               ? match_in_chain(scan, scan->index->buckets[hash % BUCKETS], key_bytes)
               : 0;
}

static gsize next_likely_offset(const PhraseIndex *index, Slice folded, gsize offset)
{
    while (offset < folded.length &&
           !is_in_use(index, hash_of(folded.start + offset, SHORT_KEY_BYTES)) &&
           !is_in_use(index, hash_of(folded.start + offset, LONG_KEY_BYTES)))
        offset++;
    return offset;
}

bool phrase_scan_next(PhraseScan *scan, guint *id)
{
    while (!scan->short_entry && !scan->long_entry) {
        scan->offset = next_likely_offset(scan->index, scan->folded, scan->next_offset);
        if (scan->offset >= scan->folded.length)
            return false;
        scan->next_offset = scan->offset + 1;
        scan->short_entry = first_match(scan, SHORT_KEY_BYTES);
        scan->long_entry = first_match(scan, LONG_KEY_BYTES);
    }
    guint *later = scan->short_entry > scan->long_entry ? &scan->short_entry : &scan->long_entry;
    const Entry *entry = &g_array_index(scan->index->entries, Entry, *later);
    *id = entry->id;
    *later = match_in_chain(scan, entry->next, key_bytes_for(entry->literal_bytes));
    return true;
}
