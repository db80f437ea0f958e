/* A webhook receiver that is faster than any sender. It prints its loopback port, and keeps a tally
 * in the file that it is given, which the benchmark maps too. */
#include <err.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { FIRST_BUFFER_BYTES = 4096, EVENTS_AT_ONCE = 256, LISTEN_BACKLOG = 65535 };

/* In an execution id, the run's number follows this. See workload.py. */
static const char RUN_MARK[] = "-4711-8150-";
static const char LENGTH_HEADER[] = "\r\ncontent-length:";
static const char REPLY[] = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n";

typedef struct {
    int64_t requests;
    int64_t distinct;
    int64_t arrived_ns[]; /* by run; 0 until its first request */
} Tally;

typedef struct {
    int socket;
    char *buffer;
    size_t used;
    size_t size;
} Client;

static Tally *tally;
static size_t most_runs;

static void map_tally(const char *path)
{
    struct stat status;
    const int file = open(path, O_RDWR);
    if (file < 0 || fstat(file, &status) != 0)
        err(EXIT_FAILURE, "%s", path);
    tally = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (tally == MAP_FAILED)
        err(EXIT_FAILURE, "%s", path);
    most_runs = (status.st_size - sizeof *tally) / sizeof tally->arrived_ns[0];
}

static int listen_on_loopback(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    const int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, size) != 0 ||
        listen(listener, LISTEN_BACKLOG) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &size) != 0)
        err(EXIT_FAILURE, "listen");
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);
    return listener;
}

static void count_request(const char *body, size_t length)
{
    const char *mark = memmem(body, length, RUN_MARK, sizeof RUN_MARK - 1);
    const size_t run = mark ? strtoul(mark + sizeof RUN_MARK - 1, NULL, 10) : most_runs;
    tally->requests++;
    if (run >= most_runs || tally->arrived_ns[run])
        return;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    tally->arrived_ns[run] = now.tv_sec * 1000000000LL + now.tv_nsec;
    __atomic_add_fetch(&tally->distinct, 1, __ATOMIC_RELEASE);
}

/* No sender pipelines, so the buffer holds at most one request. Returns 0 when the client left. */
static int serve(Client *client)
{
    if (client->used + 1 >= client->size) {
        client->size = client->size ? 2 * client->size : FIRST_BUFFER_BYTES;
        // NOLINTNEXTLINE(bugprone-suspicious-realloc-usage): a failure ends the process
        client->buffer = realloc(client->buffer, client->size);
        if (!client->buffer)
            err(EXIT_FAILURE, "realloc");
    }
    const ssize_t got =
        read(client->socket, client->buffer + client->used, client->size - client->used - 1);
    if (got <= 0)
        return 0;
    client->used += got;
    client->buffer[client->used] = '\0';
    const char *gap = strstr(client->buffer, "\r\n\r\n");
    if (!gap)
        return 1;
    const char *header = strcasestr(client->buffer, LENGTH_HEADER);
    const size_t length = header ? strtoul(header + sizeof LENGTH_HEADER - 1, NULL, 10) : 0;
    const char *body = gap + 4;
    if (body + length > client->buffer + client->used)
        return 1;
    count_request(body, length);
    client->used = 0;
    return send(client->socket, REPLY, sizeof REPLY - 1, MSG_NOSIGNAL) > 0;
}

static void watch(int poller, int socket, Client *client)
{
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = client};
    if (epoll_ctl(poller, EPOLL_CTL_ADD, socket, &event) != 0)
        err(EXIT_FAILURE, "epoll_ctl");
}

static void accept_clients(int poller, int listener)
{
    for (int socket; (socket = accept(listener, NULL, NULL)) >= 0;) {
        Client *client = calloc(1, sizeof *client);
        if (!client)
            err(EXIT_FAILURE, "calloc");
        client->socket = socket;
        watch(poller, socket, client); // NOLINT(clang-analyzer-unix.Malloc): epoll keeps it
    }
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(EXIT_FAILURE, "usage: receiver TALLY_FILE");
    map_tally(argv[1]);
    const int poller = epoll_create1(0);
    const int listener = listen_on_loopback();
    watch(poller, listener, NULL);
    for (;;) {
        struct epoll_event events[EVENTS_AT_ONCE];
        const int ready = epoll_wait(poller, events, EVENTS_AT_ONCE, -1);
        for (int i = 0; i < ready; i++) {
            Client *client = events[i].data.ptr;
            if (!client) {
                accept_clients(poller, listener);
            } else if (!serve(client)) {
                close(client->socket);
                free(client->buffer);
                free(client);
            }
        }
    }
}
