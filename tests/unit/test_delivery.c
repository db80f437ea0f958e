/* Dispatch, sending and write-back on a real spool, with channels that only record. */
#include "agent/base/text.h"
#include "agent/delivery/channel_sender.h"
#include "agent/delivery/delivery_store.h"
#include "agent/delivery/dispatch.h"
#include "agent/servers/write_back_store.h"
#include "agent/store/db.h"
#include "tests/unit/unit.h"

enum { HOOK, CHAT, PAGER, CHANNEL_COUNT };

static struct {
    Spool *spool;
    Channel channels[CHANNEL_COUNT];
    ChannelSender *senders[CHANNEL_COUNT];
    SendResult results[CHANNEL_COUNT]; /* that each channel gives */
    GString *sent_ids[CHANNEL_COUNT];
    GPtrArray *routed_channels;
    guint statement_count;
} environment;

static void record_send(Send *send)
{
    const gssize index = send->channel - environment.channels;
    g_string_append_printf(environment.sent_ids[index], "%s ",
                           send->json ? send->json_id : send->notification->id);
    if (environment.results[index] == SEND_DELIVERED)
        send_delivered(send);
    else
        send_finish(send, environment.results[index], "no");
}

static const ChannelType TYPES[] = {
    [HOOK] = {"hook", .kinds = KINDS_ALL, .takes_json = true, .at_once = 64, .send = record_send},
    [CHAT] = {"chat", .kinds = KINDS_ALL, .digest_room = 1000, .at_once = 1, .send = record_send},
    [PAGER] = {"pager", .kinds = ~KINDS_ROUTINE, .is_pager = true, .at_once = 1,
               .send = record_send},
};

static void ignore_health(Spool *, const char *, const Channel *, const char *, bool)
{
}

static void commit_transaction(void)
{
    g_autoptr(GError) error = NULL;
    assert_string_equal(spool_commit(environment.spool, &error) ? "" : error->message, "");
}

/* Each test then runs inside a transaction. */
static int set_up(void **)
{
    environment.spool = spool_open(":memory:", NULL);
    environment.routed_channels = g_ptr_array_new();
    spool_begin(environment.spool, SPOOL_WRITE);
    for (int i = 0; i < CHANNEL_COUNT; i++) {
        environment.channels[i] = (Channel){&TYPES[i], TYPES[i].name, .kinds = TYPES[i].kinds,
                                            .scope = scope_of_pattern("*", NULL)};
        environment.results[i] = SEND_DELIVERED;
        environment.sent_ids[i] = g_string_new(NULL);
        environment.senders[i] = channel_sender_new(
            &environment.channels[i],
            &(ChannelSenderSettings){environment.spool, .report_health = ignore_health});
        g_ptr_array_add(environment.routed_channels, &environment.channels[i]);
    }
    return 0;
}

static int tear_down(void **)
{
    commit_transaction();
    for (int i = 0; i < CHANNEL_COUNT; i++) {
        channel_sender_free(environment.senders[i]);
        scope_free(environment.channels[i].scope);
        g_string_free(environment.sent_ids[i], TRUE);
    }
    g_ptr_array_unref(environment.routed_channels);
    spool_close(environment.spool);
    return 0;
}

static Dispatcher *create_dispatcher(void)
{
    return dispatcher_new(environment.spool, environment.routed_channels, NULL, false);
}

/* Problems are of kind hung, which needs no summarizer. Returns the row's id. */
static gint64 dispatch(const char *id, NotificationKind kind, DispatchRequest request)
{
    g_autoptr(Notification) notification = notification_new(kind, NULL, "DWH", 0);
    g_autoptr(Dispatcher) dispatcher = create_dispatcher();
    text_replace(&notification->id, g_strdup(id));
    notification->package = g_strdup("Sales");
    notification->severity = request.incident.severity;
    request.notification = notification;
    request.incident.kind = KIND_HUNG;
    request.incident.problem_count = request.incident.alert_number = 1;
    return dispatch_notification(dispatcher, &request).notification_id;
}

static void send_due(const char *const *fenced_server_keys)
{
    for (bool has_ended = true; has_ended;) {
        has_ended = false;
        for (int i = 0; i < CHANNEL_COUNT; i++) {
            channel_sender_plan(environment.senders[i], true, fenced_server_keys);
            has_ended |= channel_sender_act(environment.senders[i], true);
        }
    }
}

#define assert_sent(channel, expected_ids)                                                         \
    assert_string_equal(environment.sent_ids[channel]->str, expected_ids)

TEST(two_executions_that_are_merged_keep_their_order)
{
    environment.results[HOOK] = SEND_RETRY;
    dispatch("start", KIND_STARTED, (DispatchRequest){.execution_id = 2});
    send_due(NULL);
    environment.results[HOOK] = SEND_DELIVERED;
    dispatch("end", KIND_SUCCEEDED, (DispatchRequest){.execution_id = 1});
    dispatch("other", KIND_SUCCEEDED, (DispatchRequest){.execution_id = 3});
    notification_store_reassign(environment.spool, 2, 1);
    send_due(NULL);
    assert_sent(HOOK, "start other ");
    delivery_store_reset_due_times(environment.spool);
    send_due(NULL);
    assert_sent(HOOK, "start other start end ");
}

TEST(a_pager_gets_neither_a_warning_nor_its_recovery)
{
    const DispatchRequest warning = {.incident = {1, .severity = SEVERITY_WARNING}};
    dispatch("warning", KIND_HUNG, warning);
    dispatch("recovery", KIND_RECOVERED, warning);
    dispatch("critical", KIND_HUNG, (DispatchRequest){.incident = {2}});
    dispatch("resolve", KIND_RECOVERED,
             (DispatchRequest){.incident = {2, .severity = SEVERITY_WARNING}});
    send_due(NULL);
    assert_sent(CHAT, "warning recovery critical resolve ");
    assert_sent(PAGER, "critical resolve ");
}

TEST(people_get_one_recovery_for_two_incidents_and_a_pager_both)
{
    dispatch("a", KIND_HUNG, (DispatchRequest){.incident = {1}});
    dispatch("b", KIND_HUNG, (DispatchRequest){.incident = {2}});
    dispatch("b-over", KIND_RECOVERED,
             (DispatchRequest){.incident = {2}, .covering_incident_id = 1});
    dispatch("a-over", KIND_RECOVERED, (DispatchRequest){.incident = {1}});
    dispatch("b-again", KIND_RECOVERED, (DispatchRequest){.incident = {2}});
    send_due(NULL);
    assert_sent(CHAT, "a b a-over ");
    assert_sent(PAGER, "a b b-over a-over ");
}

TEST(a_new_problem_withdraws_an_unsent_recovery_from_people)
{
    dispatch("a", KIND_HUNG, (DispatchRequest){.incident = {1}});
    dispatch("a-over", KIND_RECOVERED, (DispatchRequest){.incident = {1}});
    dispatch("b", KIND_HUNG, (DispatchRequest){.incident = {2, .previous_id = 1}});
    send_due(NULL);
    assert_sent(CHAT, "a b ");
    assert_true(text_contains(environment.sent_ids[HOOK]->str, "a-over"));
}

TEST(a_recovery_follows_its_retried_problem_again)
{
    environment.results[PAGER] = SEND_REFUSED;
    dispatch("a", KIND_HUNG, (DispatchRequest){.incident = {1}});
    send_due(NULL);
    environment.results[PAGER] = SEND_DELIVERED;
    dispatch("a-over", KIND_RECOVERED, (DispatchRequest){.incident = {1}});
    send_due(NULL);
    assert_int_equal(delivery_store_retry_parked(environment.spool, "PAGER"), 1);
    send_due(NULL);
    assert_sent(PAGER, "a a-over a a-over ");
    g_autoptr(cJSON) totals = delivery_store_get_channel_totals(environment.spool, "pager");
    assert_int_equal(json_integer(totals, "delivered"), 2);
}

TEST(a_fenced_server_sends_nothing)
{
    dispatch("a", KIND_STARTED, (DispatchRequest){0});
    send_due((const char *[]){"dwh", NULL});
    assert_sent(HOOK, "");
    send_due((const char *[]){"other", NULL});
    assert_sent(HOOK, "a ");
}

TEST(a_fallback_takes_a_refused_send_once)
{
    environment.channels[HOOK].fallback = &environment.channels[CHAT];
    environment.channels[CHAT].only_fallback = true;
    environment.results[HOOK] = SEND_REFUSED;
    dispatch("a", KIND_STARTED, (DispatchRequest){0});
    for (int round = 0; round < 2; round++) {
        send_due(NULL);
        g_autoptr(Dispatcher) dispatcher = create_dispatcher();
        g_array_unref(dispatch_to_fallback(dispatcher, &environment.channels[HOOK], false));
    }
    send_due(NULL);
    assert_sent(CHAT, "a ");
}

static void add_receipt(gint64 outbox_id, gint64 notification_id, bool is_start)
{
    db_run(environment.spool,
           "INSERT INTO event_receipts (observation_id, event_id, is_start, notification_id,"
           " server, outbox_id) VALUES (1, 1, ?, ?, 'dwh', ?)",
           DB_INT(is_start), DB_INT(notification_id), DB_INT(outbox_id));
}

TEST(a_later_notification_counts_for_every_event_but_the_start)
{
    const DispatchRequest request = {.execution_id = 1};
    add_receipt(1, dispatch("start", KIND_STARTED, request), true);
    add_receipt(2, dispatch("end", KIND_SUCCEEDED, request), false);
    send_due(NULL);
    g_autoptr(GArray) first = write_back_store_list_unreported(environment.spool, "dwh", 9);
    assert_int_equal(first->len, 2);
    assert_string_equal(g_array_index(first, WriteBack, 1).status, "delivered");
    write_back_store_mark_reported(environment.spool, first);

    environment.results[CHAT] = SEND_REFUSED;
    dispatch("anomaly", KIND_ANOMALY, request);
    send_due(NULL);
    g_autoptr(GArray) second = write_back_store_list_unreported(environment.spool, "dwh", 9);
    assert_int_equal(second->len, 1);
    const WriteBack *write_back = &g_array_index(second, WriteBack, 0);
    assert_int_equal(write_back->outbox_id, 2);
    assert_string_equal(write_back->status, "failed");
    assert_string_equal(write_back->last_error, "chat: no");
    assert_string_equal(write_back->settled_on, "{\"hook\":1,\"pager\":1}");
}

static int count_statement(unsigned, void *, void *, void *)
{
    environment.statement_count++;
    return 0;
}

TEST(a_webhook_send_takes_four_statements)
{
    constexpr guint SEND_COUNT = 640;
    g_ptr_array_set_size(environment.routed_channels, HOOK + 1);
    environment.statement_count = 0;
    sqlite3_trace_v2(environment.spool->db, SQLITE_TRACE_STMT, count_statement, NULL);
    for (guint i = 1; i <= SEND_COUNT; i++)
        dispatch("a", KIND_STARTED, (DispatchRequest){.execution_id = i});
    send_due(NULL);
    assert_int_equal(environment.sent_ids[HOOK]->len, SEND_COUNT * strlen("a "));
    assert_in_range(environment.statement_count, 4 * SEND_COUNT, 4.1 * SEND_COUNT);
}

#define WITH_SPOOL(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    json_init();
    const struct CMUnitTest tests[] = {
        WITH_SPOOL(two_executions_that_are_merged_keep_their_order),
        WITH_SPOOL(a_pager_gets_neither_a_warning_nor_its_recovery),
        WITH_SPOOL(people_get_one_recovery_for_two_incidents_and_a_pager_both),
        WITH_SPOOL(a_new_problem_withdraws_an_unsent_recovery_from_people),
        WITH_SPOOL(a_recovery_follows_its_retried_problem_again),
        WITH_SPOOL(a_fenced_server_sends_nothing),
        WITH_SPOOL(a_fallback_takes_a_refused_send_once),
        WITH_SPOOL(a_later_notification_counts_for_every_event_but_the_start),
        WITH_SPOOL(a_webhook_send_takes_four_statements),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
