#include "agent/policy/scope_index.h"

#include "agent/base/text.h"
#include "agent/config/pattern_list.h"

/* A trie over the bytes of case-folded substrings. */
typedef struct TrieNode {
    struct TrieNode *first_child, *next_sibling;
    GArray *section_numbers; /* NULL where no substring ends */
    char byte;
} TrieNode;

struct ScopeIndex {
    TrieNode *root;   /* the empty substring, for sections that any target may match */
    GPtrArray *nodes; /* owns them */
};

/* The substrings of one selector. `cost` counts the sections that have them already. */
typedef struct {
    GPtrArray *substrings;
    guint64 cost;
} IndexKeys;

constexpr guint64 COST_OF_FULL_SCAN = G_MAXUINT32;

static void free_node(gpointer data)
{
    TrieNode *node = data;
    g_clear_pointer(&node->section_numbers, g_array_unref);
    g_free(node);
}

static TrieNode *create_node(ScopeIndex *index)
{
    TrieNode *node = g_new0(TrieNode, 1);
    g_ptr_array_add(index->nodes, node);
    return node;
}

ScopeIndex *scope_index_new(void)
{
    ScopeIndex *index = g_new(ScopeIndex, 1);
    index->nodes = g_ptr_array_new_with_free_func(free_node);
    index->root = create_node(index);
    return index;
}

void scope_index_free(ScopeIndex *index)
{
    g_ptr_array_unref(index->nodes);
    g_free(index);
}

static TrieNode *find_child(const TrieNode *parent, char byte)
{
    TrieNode *child = parent->first_child;
    while (child && child->byte != byte)
        child = child->next_sibling;
    return child;
}

static void insert_substring(ScopeIndex *index, const char *substring, guint section_number)
{
    TrieNode *node = index->root;
    for (; *substring; substring++) {
        TrieNode *child = find_child(node, *substring);
        if (!child) {
            child = create_node(index);
            *child = (TrieNode){.byte = *substring, .next_sibling = node->first_child};
            node->first_child = child;
        }
        node = child;
    }
    if (!node->section_numbers)
        node->section_numbers = g_array_new(FALSE, FALSE, sizeof(guint));
    g_array_append_val(node->section_numbers, section_number);
}

static guint64 get_cost(const ScopeIndex *index, const char *substring)
{
    if (!*substring)
        return COST_OF_FULL_SCAN;
    const TrieNode *node = index->root;
    while (node && *substring)
        node = find_child(node, *substring++);
    return node && node->section_numbers ? node->section_numbers->len : 0;
}

/* Of the texts between the wildcards, the least used, so that Load_*_1 and Load_*_2 separate. */
static void add_pattern_key(const ScopeIndex *index, IndexKeys *keys, const char *pattern)
{
    g_autofree char *without_extension = scope_package_name(pattern);
    g_autofree char *folded = text_fold(without_extension);
    g_auto(GStrv) substrings = g_strsplit_set(folded, "*?", -1);
    const char *best = "";
    for (char **substring = substrings; *substring; substring++)
        if (get_cost(index, *substring) < get_cost(index, best))
            best = *substring;
    keys->cost += get_cost(index, best);
    g_ptr_array_add(keys->substrings, g_strdup(best));
}

/* A target passes the selector only if it matches an inclusion in one of these settings. */
static IndexKeys choose_keys(const ScopeIndex *index, const Section *section,
                             const char *const *setting_names)
{
    IndexKeys keys = {.substrings = g_ptr_array_new_with_free_func(g_free)};
    for (; *setting_names; setting_names++) {
        const guint previous_count = keys.substrings->len;
        g_auto(GStrv) items = section_list(section, *setting_names);
        for (char **item = items; *item; item++)
            if (!pattern_get_excluded(*item))
                add_pattern_key(index, &keys, *item);
        if (*items && keys.substrings->len == previous_count)
            add_pattern_key(index, &keys, "*");
    }
    if (keys.substrings->len == 0)
        add_pattern_key(index, &keys, "*");
    return keys;
}

void scope_index_add(ScopeIndex *index, const Section *section, guint section_number)
{
    static const char *const SELECTORS[][3] = {{"packages", "jobs"}, {"servers"}, {"machines"}};
    IndexKeys best = choose_keys(index, section, SELECTORS[0]);
    for (gsize i = 1; i < G_N_ELEMENTS(SELECTORS); i++) {
        const IndexKeys keys = choose_keys(index, section, SELECTORS[i]);
        const bool is_cheaper = keys.cost < best.cost;
        g_ptr_array_unref(is_cheaper ? best.substrings : keys.substrings);
        if (is_cheaper)
            best = keys;
    }
    for (guint i = 0; i < best.substrings->len; i++)
        insert_substring(index, best.substrings->pdata[i], section_number);
    g_ptr_array_unref(best.substrings);
}

static void append_sections(GArray *candidates, const TrieNode *node)
{
    if (node && node->section_numbers)
        g_array_append_vals(candidates, node->section_numbers->data, node->section_numbers->len);
}

static void search_name(const ScopeIndex *index, const char *name, GArray *candidates)
{
    g_autofree char *folded = text_fold(name);
    for (const char *start = folded; *start; start++) {
        const TrieNode *node = index->root;
        for (const char *byte = start; node && *byte; byte++) {
            node = find_child(node, *byte);
            append_sections(candidates, node);
        }
    }
}

static int compare_numbers(gconstpointer left, gconstpointer right)
{
    const guint left_number = *(const guint *)left, right_number = *(const guint *)right;
    return (left_number > right_number) - (left_number < right_number);
}

static void sort_unique(GArray *numbers)
{
    g_array_sort(numbers, compare_numbers);
    guint unique_count = 0;
    for (guint i = 0; i < numbers->len; i++) {
        const guint number = g_array_index(numbers, guint, i);
        if (unique_count == 0 || number != g_array_index(numbers, guint, unique_count - 1))
            g_array_index(numbers, guint, unique_count++) = number;
    }
    g_array_set_size(numbers, unique_count);
}

GArray *scope_index_find_candidates(const ScopeIndex *index, const Target *target)
{
    const char *const names[] = {target->server, target->package, target->job,
                                 target->child_package, target->machine};
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(guint));
    append_sections(candidates, index->root);
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
        if (names[i])
            search_name(index, names[i], candidates);
    sort_unique(candidates);
    return candidates;
}
