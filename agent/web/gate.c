#include "agent/web/gate.h"

#include "agent/base/clock.h"

#include <stdatomic.h>

enum { PAUSE_MS = 200 };

struct Gate {
    GMutex lock;
    GThreadPool *keeper; /* one thread, which sleeps in the server's place */
    gint64 opens_ms;     /* for the next to come, on the steady clock */
    atomic_bool is_open_for_good;
};

typedef struct {
    struct MHD_Connection *connection;
    gint64 due_ms;
} Waiter;

static void let_through(gpointer item, gpointer data)
{
    g_autofree Waiter *waiter = item;
    const Gate *gate = data;
    const gint64 wait_ms = waiter->due_ms - clock_steady_ms();
    if (wait_ms > 0 && !gate->is_open_for_good)
        g_usleep(wait_ms * 1000);
    MHD_resume_connection(waiter->connection);
}

Gate *gate_new(void)
{
    Gate *gate = g_new0(Gate, 1);
    g_mutex_init(&gate->lock);
    gate->keeper = g_thread_pool_new(let_through, gate, 1, FALSE, NULL);
    return gate;
}

bool gate_pass(Gate *gate, struct MHD_Connection *connection, bool is_wrong)
{
    const gint64 now_ms = clock_steady_ms();
    const Waiter waiter = {connection, MAX(gate->opens_ms, now_ms)};
    gate->opens_ms = waiter.due_ms + (is_wrong ? PAUSE_MS : 0);
    g_mutex_lock(&gate->lock);
    const bool passes = waiter.due_ms == now_ms || gate->is_open_for_good;
    if (!passes) {
        MHD_suspend_connection(connection);
        g_thread_pool_push(gate->keeper, g_memdup2(&waiter, sizeof waiter), NULL);
    }
    g_mutex_unlock(&gate->lock);
    return passes;
}

void gate_open_for_good(Gate *gate)
{
    g_mutex_lock(&gate->lock);
    gate->is_open_for_good = true;
    g_mutex_unlock(&gate->lock);
    g_thread_pool_free(g_steal_pointer(&gate->keeper), FALSE, TRUE);
}

void gate_free(Gate *gate)
{
    g_mutex_clear(&gate->lock);
    g_free(gate);
}
