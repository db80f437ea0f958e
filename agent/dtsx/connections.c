#include "agent/dtsx/connections.h"

#include "agent/base/text.h"
#include "agent/dtsx/files.h"

#define EXTENSION ".conmgr"

static bool matches(const char *pattern, const char *text)
{
    return text && g_regex_match_simple(pattern, text, G_REGEX_CASELESS, 0);
}

/* A handler's failure is silent, so whatever is sure to fail is refused here. */
static const char *objection_to(const Element *manager)
{
    const char *type = element_value(manager, "CreationName");
    const Element *data = element_child(element_child(manager, "ObjectData"), "ConnectionManager");
    if (!element_value(manager, "DTSID"))
        return "is encrypted or damaged";
    if (!matches("^(OLEDB$|ADO\\.NET)", type))
        return "is neither OLE DB nor ADO.NET";
    if (matches("^ADO\\.NET:(?!(System|Microsoft)\\.Data\\.SqlClient)", type) ||
        matches("(^|;)\\s*Provider\\s*=[\\s\"']*+(?!SQLNCLI|MSOLEDBSQL|SQLOLEDB)",
                element_value(data, "ConnectionString")))
        return "does not use a SQL Server provider";
    if (element_flag(data, "Retain"))
        return "has RetainSameConnection, so a rollback in the package would erase the log";
    return NULL;
}

static void connection_free(void *connection)
{
    g_free(((Connection *)connection)->name);
    g_free(((Connection *)connection)->id);
    g_free(connection);
}

static void add(GPtrArray *connections, const char *name, const Element *manager)
{
    const bool managed = matches("^ADO", element_value(manager, "CreationName"));
    const Connection connection = {.name = g_strdup(name),
                                   .id = g_strdup(element_value(manager, "DTSID")),
                                   .driver = managed ? DRIVER_ADO_NET : DRIVER_OLE_DB,
                                   .objection = objection_to(manager)};
    g_ptr_array_add(connections, g_memdup2(&connection, sizeof connection));
}

GPtrArray *connections_of_package(const Element *root)
{
    GPtrArray *connections = g_ptr_array_new_with_free_func(connection_free);
    const Element *list = element_child(root, "ConnectionManagers");
    for (const Element *manager = element_first(list); manager; manager = manager->next)
        if (element_value(manager, "ObjectName"))
            add(connections, element_value(manager, "ObjectName"), manager);
    return connections;
}

static Document *read_document(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GBytes) bytes = files_read(path, NULL);
    return bytes ? document_parse(bytes, NULL, NULL) : NULL;
}

/* The files that the folder's projects list, in lower case; NULL if no manifest can be read. */
static GHashTable *listed_files(const char *folder, const GPtrArray *names)
{
    GHashTable *listed = NULL;
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autoptr(Document) project =
            files_has_extension(name, ".dtproj") ? read_document(folder, name) : NULL;
        for (guint j = 0; project && j < project->elements->len; j++) {
            const Element *element = project->elements->pdata[j];
            const char *file = element_value(element, "Name");
            if (!listed && strcmp(element->name, "Packages") == 0)
                listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
            if (listed && file && strcmp(element->name, "ConnectionManager") == 0)
                g_hash_table_add(listed, g_utf8_strdown(file, -1));
        }
    }
    return listed;
}

GPtrArray *connections_of_project(const char *folder)
{
    GPtrArray *connections = g_ptr_array_new_with_free_func(connection_free);
    g_autoptr(GPtrArray) names = files_list(folder);
    g_autoptr(GHashTable) listed = names ? listed_files(folder, names) : NULL;
    for (guint i = 0; names && i < names->len; i++) {
        if (!files_has_extension(names->pdata[i], EXTENSION))
            continue;
        g_autoptr(Document) file = read_document(folder, names->pdata[i]);
        const Element *manager = file ? file->root : NULL;
        const char *name = element_value(manager, "ObjectName");
        g_autofree char *shown = g_utf8_make_valid(names->pdata[i], -1);
        g_autofree char *lower = g_utf8_strdown(shown, -1);
        shown[strlen(shown) - strlen(EXTENSION)] = '\0';
        add(connections, name ? name : shown, manager);
        Connection *added = connections->pdata[connections->len - 1];
        if (listed && !g_hash_table_contains(listed, lower))
            added->objection = "is a file that the project does not include";
    }
    return connections;
}

static const Connection *find(const GPtrArray *connections, const char *name, bool any_case)
{
    for (guint i = 0; i < connections->len; i++) {
        const Connection *each = connections->pdata[i];
        if (any_case ? text_equal_folded(each->name, name) : strcmp(each->name, name) == 0)
            return each;
    }
    return NULL;
}

const Connection *connections_find(const GPtrArray *own, const GPtrArray *project, const char *name)
{
    const Connection *found = NULL;
    for (int any_case = 0; !found && any_case <= 1; any_case++)
        if (!(found = find(own, name, any_case)))
            found = find(project, name, any_case);
    return found;
}

static void append_usable(GString *text, const GPtrArray *connections, const char *remark)
{
    for (guint i = 0; i < connections->len; i++) {
        const Connection *each = connections->pdata[i];
        if (!each->objection)
            g_string_append_printf(text, "%s'%s'%s", text->len ? ", " : "", each->name, remark);
    }
}

char *connections_choices(const GPtrArray *own, const GPtrArray *project)
{
    g_autoptr(GString) usable = g_string_new(NULL);
    append_usable(usable, own, "");
    append_usable(usable, project, " (project)");
    return g_strdup_printf("%s%s%sadd an OLE DB or ADO.NET connection for logging%s",
                           usable->len ? "choose " : "", usable->str, usable->len ? ", or " : "",
                           project->len ? "" : "; for a project's, name its folder with --project");
}
