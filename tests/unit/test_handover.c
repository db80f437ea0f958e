#include "agent/base/text.h"
#include "agent/delivery/send_queue_store.h"
#include "agent/executions/load_store.h"
#include "agent/incidents/incident_store.h"
#include "agent/incidents/outage_store.h"
#include "agent/servers/handover.h"
#include "tests/unit/unit.h"

static Spool *open_spool(void)
{
    Spool *spool = spool_open(":memory:", NULL);
    assert_non_null(spool);
    spool_begin(spool, SPOOL_WRITE);
    return spool;
}

static void commit_and_close(Spool *spool)
{
    g_autoptr(GError) error = NULL;
    assert_string_equal(spool_commit(spool, &error) ? "" : error->message, "");
    spool_close(spool);
}

static gint64 add_load(Spool *spool, const char *server, const char *name, const char *project,
                       const char *job_id)
{
    g_autoptr(Load) load = load_new(server, name, NULL, job_id != NULL);
    load->job_id = g_strdup(job_id);
    load->project = g_strdup(project);
    text_replace(&load->project_key, text_fold(project ? project : ""));
    load_store_save(spool, load);
    return load->id;
}

/* A child that failed under a master on dwh, which a job on another server ran. */
static void add_failure(Spool *spool)
{
    g_autoptr(Incident) incident = incident_new("0123456789ab", 1000);
    incident->load_id = add_load(spool, "dwh", "Child", "Folder/Project", NULL);
    incident->root_load_id = add_load(spool, "dwh", "Master", "Folder/Project", NULL);
    incident->job_load_id = add_load(spool, "scheduler", "Nightly", NULL, "JOB-1");
    incident->kind = KIND_FAILED;
    incident->severity = SEVERITY_WARNING;
    incident->flags = INCIDENT_FLAPPING;
    incident->last_ms = 2000;
    text_replace(&incident->signature, g_strdup("cause"));
    incident->pending_steps = g_strdup("Load\nBackup\n");
    incident_store_save(spool, incident);
}

static void transfer_record(Spool *from, Spool *to)
{
    g_autofree char *record = handover_export(from, "dwh", "Logging");
    handover_import(to, "dwh", record);
}

static Incident *get_only_open_incident(Spool *spool)
{
    g_autoptr(GPtrArray) incidents = incident_store_list_open(spool);
    assert_int_equal(incidents->len, 1);
    return g_ptr_array_steal_index(incidents, 0);
}

static guint count_loads(Spool *spool)
{
    g_autoptr(GPtrArray) loads = load_store_list_all(spool);
    return loads->len;
}

TEST(a_record_names_its_version_server_and_database)
{
    Spool *spool = open_spool();
    g_autofree char *text = handover_export(spool, "dwh", "Logging");
    commit_and_close(spool);
    g_autoptr(cJSON) record = cJSON_Parse(text);
    assert_int_equal(json_integer(record, "version"), 2);
    assert_string_equal(json_text(record, "server"), "dwh");
    assert_string_equal(json_text(record, "database"), "Logging");
}

TEST(an_incident_is_imported_with_its_loads_under_new_ids)
{
    Spool *active = open_spool(), *standby = open_spool();
    add_failure(active);
    add_load(standby, "other", "Unrelated", NULL, NULL);
    transfer_record(active, standby);
    g_autoptr(Incident) incident = get_only_open_incident(standby);
    g_autoptr(Load) load = load_store_get(standby, incident->load_id);
    g_autoptr(Load) root = load_store_get(standby, incident->root_load_id);
    g_autoptr(Load) job = load_store_get(standby, incident->job_load_id);
    commit_and_close(active);
    commit_and_close(standby);
    assert_string_equal(incident->public_id, "0123456789ab");
    assert_string_equal(incident->pending_steps, "Load\nBackup\n");
    assert_int_equal(incident->severity, SEVERITY_WARNING);
    assert_int_equal(incident->flags, INCIDENT_FLAPPING);
    assert_true(incident->acked_ms == NO_NUMBER);
    assert_string_equal(load->name, "Child");
    assert_string_equal(load->project, "Folder/Project");
    assert_string_equal(root->name, "Master");
    assert_string_equal(job->server, "scheduler");
    assert_string_equal(job->job_id, "JOB-1");
}

TEST(an_owed_failure_keeps_its_closed_incident_through_two_takeovers)
{
    Spool *first = open_spool(), *second = open_spool(), *third = open_spool();
    add_failure(first);
    g_autoptr(Incident) incident = get_only_open_incident(first);
    incident->closed_ms = 3000;
    incident_store_save(first, incident);
    g_autoptr(Notification) failure = notification_new(KIND_FAILED, "run", "dwh", 2000);
    send_queue_add(first, &(NewSend){notification_store_insert(
                                         first, failure, "{}",
                                         (NotificationOwner){.incident_id = incident->id}),
                                     "chat"});
    transfer_record(first, second);
    transfer_record(second, third);
    g_autofree char *id = spool_get_state(third, STATE_INHERITED_INCIDENT, failure->id);
    g_autoptr(Incident) inherited =
        incident_store_get(third, id ? g_ascii_strtoll(id, NULL, 10) : 0);
    commit_and_close(first);
    commit_and_close(second);
    commit_and_close(third);
    assert_int_equal(inherited ? inherited->closed_ms : 0, 3000);
}

TEST(a_second_import_adds_nothing)
{
    Spool *active = open_spool(), *standby = open_spool();
    add_failure(active);
    transfer_record(active, standby);
    transfer_record(active, standby);
    incident_free(get_only_open_incident(standby));
    assert_int_equal(count_loads(standby), 3);
    commit_and_close(active);
    commit_and_close(standby);
}

TEST(an_import_updates_the_load_that_it_knew_by_another_name)
{
    Spool *active = open_spool(), *standby = open_spool();
    g_autoptr(Load) job = load_store_get(active, add_load(active, "dwh", "New", NULL, "JOB-1"));
    job->agent_state = AGENT_JOB_DISABLED;
    job->retired_ms = 5000;
    load_store_save(active, job);
    const gint64 id = add_load(standby, "dwh", "Old", NULL, "JOB-1");
    transfer_record(active, standby);
    g_autoptr(Load) imported = load_store_get(standby, id);
    commit_and_close(active);
    commit_and_close(standby);
    assert_string_equal(imported->name, "New");
    assert_int_equal(imported->agent_state, AGENT_JOB_DISABLED);
    assert_int_equal(imported->retired_ms, 5000);
}

TEST(only_the_outages_of_a_servers_sources_are_transferred)
{
    Spool *active = open_spool(), *standby = open_spool();
    outage_store_record(active, "dwh", "SSIS catalog", "denied", OUTAGE_TRANSIENT);
    outage_store_record(active, "dwh", "connection", "refused", OUTAGE_TRANSIENT);
    transfer_record(active, standby);
    g_autoptr(GPtrArray) outages = outage_store_list(standby);
    commit_and_close(active);
    commit_and_close(standby);
    assert_int_equal(outages->len, 1);
    assert_string_equal(((Outage *)outages->pdata[0])->error, "denied");
}

TEST(a_yield_drops_only_that_servers_incidents)
{
    Spool *spool = open_spool();
    add_failure(spool);
    handover_yield(spool, "scheduler");
    incident_free(get_only_open_incident(spool));
    handover_yield(spool, "DWH");
    g_autoptr(GPtrArray) incidents = incident_store_list_open(spool);
    commit_and_close(spool);
    assert_int_equal(incidents->len, 0);
}

TEST(a_damaged_record_imports_nothing_and_fails_no_transaction)
{
    static const char *const RECORDS[] = {
        NULL,
        "{\"subjects\":[",
        "[1]",
        "{\"subjects\":[1,[]],\"incidents\":[[0]],\"runs\":[[]],\"mutes\":[[]],\"owed\":[[]]}",
        ("{\"version\":2,\"loads\":[{},1],\"outages\":[{}],\"executions\":[{\"observations\":[{}]}]"
         ","
         "\"incidents\":[{\"load_id\":9}],\"mutes\":[{\"server\":\"\"}],\"owed\":[{}]}"),
    };
    Spool *spool = open_spool();
    for (gsize i = 0; i < G_N_ELEMENTS(RECORDS); i++)
        handover_import(spool, "dwh", RECORDS[i]);
    assert_int_equal(count_loads(spool), 0);
    commit_and_close(spool);
}

TEST(a_record_of_version_0_3_0_is_migrated)
{
    g_autofree char *record = NULL;
    assert_true(g_file_get_contents("tests/tsql/handover_0.3.0/record.json", &record, NULL, NULL));
    Spool *spool = open_spool();
    handover_import(spool, "dwh", record);
    g_autoptr(Incident) incident = incident_store_find_latest(spool, "111a94fef719");
    assert_non_null(incident);
    g_autoptr(Load) load = load_store_get(spool, incident->load_id);
    g_autoptr(Load) job = load_store_get(spool, incident->job_load_id);
    g_autoptr(Notification) notification = incident_store_get_notification(spool, incident);
    commit_and_close(spool);
    assert_string_equal(load->project, "fin/Billing");
    assert_string_equal(job->name, "Billing");
    assert_string_equal(notification->id, "7991b4b1631a77f2d2c5c93e5eb6f0aa");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_record_names_its_version_server_and_database),
        cmocka_unit_test(an_incident_is_imported_with_its_loads_under_new_ids),
        cmocka_unit_test(an_owed_failure_keeps_its_closed_incident_through_two_takeovers),
        cmocka_unit_test(a_second_import_adds_nothing),
        cmocka_unit_test(an_import_updates_the_load_that_it_knew_by_another_name),
        cmocka_unit_test(only_the_outages_of_a_servers_sources_are_transferred),
        cmocka_unit_test(a_yield_drops_only_that_servers_incidents),
        cmocka_unit_test(a_damaged_record_imports_nothing_and_fails_no_transaction),
        cmocka_unit_test(a_record_of_version_0_3_0_is_migrated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
