#include "agent/diagnosis/names.h"

#include "agent/base/phrases.h"
#include "agent/base/text.h"
#include "agent/diagnosis/task.h"

enum { MAX_SEARCH_BYTES = 600, MAX_FOLLOW_UPS = 8 };

#define NAME "\\h?(?<name>[^\\s" QUOTES "][^\\n" QUOTES "]{0,260}?)\\h?"
#define QUOTED_NAME "\\h?" QUOTE NAME QUOTE
#define BARE_NAME "(?<name>[^\\n\\[\\]" QUOTES "]{1,130}?)"
#define ORACLE_PART "\"[\\w$#]++\"\\."
#define ORACLE_NAME "\"(?<name>[\\w$#]++)\""

static Pattern table_pattern = PATTERN(
    "(?i)(?|(?:\\(|column )" ORACLE_PART ORACLE_NAME "\\.|"
    "(?:tab(?:le|elle|la|ela|ella)|relation|rowset for|obje[ck]t(?: ?name)?|objeto?|oggetto|"
    "таблиц[аеуы]|объект[ае]?|テーブル|オブジェクト名?|表|对象名?)(?:\\h?:)?" QUOTED_NAME "|"
    "(?<![\\w.])(?<name>[\\w.]{1,260}+)" QUOTE "?-(?:Tabelle|Objekt))");

static Pattern column_pattern = PATTERN(
    "(?i)(?|(?:column )?" ORACLE_PART ORACLE_PART ORACLE_NAME "|"
    "\\.(?:Columns|Spalten|Colonnes?|Columnas|Colunas|Столбцы|列)\\[(?<name>[^\\]]{1,130}+)\\]|"
    "(?:column(?: name)?|spalte(?:nname)?|colonne(?: non valide\\h?:)?|columna|colonna|field|"
    "coluna(?: inválido)?|столб(?:ец|ц[ае])|列名?)(?:\\h?:)?" QUOTED_NAME "|"
    "(?<![\\w.])(?<name>\\w{1,130}+)" QUOTE "?-Spalte(?=,)|"
    "(?:column \\d++|Key(?= \\([^()]++\\)=)) \\((?<name>[^()]{1,130}+)\\))");

static Pattern component_pattern = PATTERN(
    "(?|(?:[Cc]omponente?|Komponente|composant|компонент[ае]?|コンポーネント|组件)" QUOTED_NAME "|"
    "(?:error with |" QUOTE ")" BARE_NAME "\\.(?:Inputs|Outputs)\\[|"
    "PrimeOutput method on " BARE_NAME " returned|"
    "^(?!One or more)\"?" BARE_NAME "\"? failed (?:validation|the p))");

typedef enum { NAME_TABLE, NAME_COLUMN, NAME_COMPONENT, NAME_SORTS } NameSort;

/* A pattern is tried at each word that can open a match. It is searched for only in a text with
 * words that can come after the name. Most texts have neither. */
static const struct {
    Pattern *pattern;
    const char *openers, *followers;
} SORTS[] = {
    [NAME_TABLE] =
        {&table_pattern,
         "tab|relation|rowset for|obje|oggetto|таблиц|объект|テーブル|オブジェクト|表|对象",
         "'.'|-tabelle|-objekt"},
    [NAME_COLUMN] = {&column_pattern, "column|spalte|colonn|field|coluna|столб|列|key (",
                     "'.'|-spalte|.column|.spalte|.colonn|.coluna|.столб|.列"},
    [NAME_COMPONENT] = {&component_pattern,
                        "component|komponente|composant|компонент|コンポーネント|组件|primeoutput",
                        ".inputs[|.outputs[| failed validation| failed the p"},
};

static void add_clues(PhraseIndex *index)
{
    for (NameSort sort = 0; sort < NAME_SORTS; sort++) {
        phrase_index_add(index, SORTS[sort].openers, sort);
        phrase_index_add(index, SORTS[sort].followers, NAME_SORTS + sort);
    }
}

static char *name_matched(NameSort sort, Slice text)
{
    Slice name = pattern_group(SORTS[sort].pattern, text, "name");
    return g_strndup(name.start, name.length);
}

/* Fills in each name that is still missing, unless its slot is NULL. */
static void find_missing(char **const slots[NAME_SORTS], Slice text)
{
    static PhraseIndex *index;
    if (text.length > MAX_SEARCH_BYTES)
        text.length = g_utf8_find_prev_char(text.start, text.start + MAX_SEARCH_BYTES) - text.start;
    bool wanted[NAME_SORTS];
    for (NameSort sort = 0; sort < NAME_SORTS; sort++)
        wanted[sort] = slots[sort] && !*slots[sort];
    g_autofree char *folded = phrases_folded_copy(text);
    PhraseScan scan = phrase_scan(phrase_index_once(&index, add_clues), folded, text.length);
    for (guint id; phrase_scan_next(&scan, &id);) {
        const NameSort sort = id % NAME_SORTS;
        const bool is_opener = id < NAME_SORTS;
        if (!wanted[sort] || (is_opener && *slots[sort]))
            continue;
        Pattern *pattern = SORTS[sort].pattern;
        const MatchResult result = is_opener
                                       ? pattern_match_at(pattern, text, scan.offset, &(Match){0})
                                       : pattern_search(pattern, text, 0, &(Match){0});
        if (result == MATCH_FOUND)
            text_replace(slots[sort], name_matched(sort, text));
        /* A search has seen the whole text. */
        wanted[sort] = is_opener;
    }
}

void names_find(Diagnosis *diagnosis, const Candidate *winner, const GArray *candidates)
{
    char **slots[NAME_SORTS] = {[NAME_TABLE] = &diagnosis->table,
                                [NAME_COLUMN] = &diagnosis->column,
                                [NAME_COMPONENT] = &diagnosis->component};
    find_missing(slots, slice_of(diagnosis->cause));
    /* The errors after the cause often name a column or a component that it does not. */
    slots[NAME_TABLE] = NULL;
    const Candidate *end = &g_array_index(candidates, Candidate, candidates->len);
    for (const Candidate *at = winner + 1; at < end && at - winner <= MAX_FOLLOW_UPS; at++)
        if (at->rank == RANK_FOLLOW_UP || at->link == LINK_SUBJECT)
            find_missing(slots, at->piece.text);
    diagnosis->task = task_of(winner, candidates, diagnosis->component);
}
