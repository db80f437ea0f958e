#include "agent/diagnosis/task.h"

#include <string.h>

enum { MAX_FOLLOW_UPS = 16, MAX_SOURCE_BYTES = 4000 };

/* Only a task raises the first. The second comes from each container around it as well. */
#define TASK_VALIDATION_FAILED 0xC0024107U
#define TOO_MANY_ERRORS 0x80019002U

static Pattern connection_manager =
    PATTERN("(?i)(?:connection manager|verbindungs-manager|gestionnaire de connexions|"
            "administrador de conexiones|gerenciador de conexões|gestione connessione|"
            "диспетчер соединений|接続マネージャー?|连接管理器)\\h?" QUOTE);

/* dtexec writes a source as "Task Component [id]", and the designer as "Component [id]". */
static char *task_in(Slice source, const char *component)
{
    if (!source.start)
        return NULL;
    g_autofree char *name =
        g_strstrip(g_utf8_make_valid(source.start, (gssize)MIN(source.length, MAX_SOURCE_BYTES)));
    if (pattern_search(&connection_manager, slice_of(name), 0, &(Match){0}) == MATCH_FOUND)
        return NULL;
    Slice task = slice_of(name);
    const char *id = g_strrstr(name, " [");
    if (id && g_ascii_isdigit(id[2]) && strcmp(id + 2 + strspn(id + 2, "0123456789"), "]") == 0) {
        task.length = id - name;
        slice_drop_suffix(&task, component ? component : "");
    } else if (!slice_drop_suffix(&task, "SSIS.Pipeline")) {
        slice_drop_suffix(&task, "DTS.Pipeline");
    }
    name[task.length] = '\0';
    return *g_strchomp(name) ? g_steal_pointer(&name) : NULL;
}

static Slice reporter_of(const Piece *piece)
{
    return piece->task ? slice_of(piece->task) : (Slice){0};
}

/* A source in the text is closer to the fault than the step that reported it. */
static char *task_named_by(const Candidate *candidate, const char *component)
{
    const Piece *piece = &candidate->piece;
    return task_in(piece->source.start ? piece->source : reporter_of(piece), component);
}

static bool has_code(const Candidate *candidate, guint32 code)
{
    return (guint32)candidate->piece.code == code;
}

static bool is_raised_by_task(const Candidate *candidate)
{
    return has_code(candidate, TASK_VALIDATION_FAILED);
}

static bool names_task_in_text(const Candidate *candidate)
{
    return candidate->piece.source.start && candidate->rank == RANK_FOLLOW_UP &&
           !has_code(candidate, TOO_MANY_ERRORS);
}

static bool may_name_task(const Candidate *candidate)
{
    return !candidate->piece.minor && !has_code(candidate, TOO_MANY_ERRORS);
}

static char *task_in_follow_ups(const Candidate *winner, const GArray *candidates,
                                const char *component, bool (*counts)(const Candidate *))
{
    const Candidate *end = &g_array_index(candidates, Candidate, candidates->len);
    char *task = NULL;
    for (const Candidate *at = winner + 1; !task && at < end && at - winner <= MAX_FOLLOW_UPS; at++)
        if (counts(at))
            task = task_named_by(at, component);
    return task;
}

static bool adds_component_to(const Candidate *winner, const char *task)
{
    Slice source = winner->piece.source;
    gsize length = strlen(task);
    return source.length > length && memcmp(source.start, task, length) == 0 &&
           source.start[length] == ' ' && slice_holds(source, " [");
}

char *task_of(const Candidate *winner, const GArray *candidates, const char *component)
{
    g_autofree char *own = task_named_by(winner, component);
    char *task = task_in_follow_ups(winner, candidates, component, is_raised_by_task);
    if (!task)
        task = task_in_follow_ups(winner, candidates, component, names_task_in_text);
    if (task && own && g_strcmp0(own, component) != 0 && !adds_component_to(winner, task))
        g_clear_pointer(&task, g_free);
    if (!task)
        task = g_steal_pointer(&own);
    if (!task)
        task = task_in_follow_ups(winner, candidates, component, may_name_task);
    return task ? task : task_in(reporter_of(&winner->piece), component);
}
