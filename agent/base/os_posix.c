#include "agent/base/os.h"

#include "agent/base/fault.h"
#include "agent/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <malloc.h>
#include <netdb.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

static volatile sig_atomic_t stop_requested;
static atomic_bool reload_requested;

void os_init(void)
{
    signal(SIGPIPE, SIG_IGN);
    umask(S_IRWXG | S_IRWXO);
}

static void note_stop(int signal_number G_GNUC_UNUSED)
{
    stop_requested = 1;
}

void os_catch_stop(void)
{
    const struct sigaction action = {.sa_handler = note_stop, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

bool os_stop_requested(void)
{
    return stop_requested;
}

static void note_reload(int signal_number G_GNUC_UNUSED)
{
    reload_requested = true;
}

void os_catch_reload(void)
{
    sigaction(SIGHUP, &(struct sigaction){.sa_handler = note_reload, .sa_flags = SA_RESTART}, NULL);
}

bool os_take_reload_request(void)
{
    return atomic_exchange(&reload_requested, false);
}

void os_exit_now(int code)
{
    fflush(NULL);
    _Exit(code);
}

void os_announce(OsServiceState state, const char *status)
{
    static const char *const NAMES[] = {"READY", "RELOADING", "STOPPING"};
    sd_notifyf(false, "%s=1\nSTATUS=%s\nMONOTONIC_USEC=%" G_GINT64_FORMAT, NAMES[state], status,
               g_get_monotonic_time());
}

void os_feed_watchdog(void)
{
    sd_notify(false, "WATCHDOG=1");
}

void os_extend_start_timeout(void)
{
    sd_notifyf(false, "EXTEND_TIMEOUT_USEC=%d", 10 * 60 * G_USEC_PER_SEC);
}

static bool can_write_as(const struct stat *owner, const char *path)
{
    const bool can =
        seteuid(owner->st_uid) == 0 && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0;
    if (seteuid(0) != 0)
        g_error("cannot become root again: %s", g_strerror(errno));
    return can;
}

char *os_act_as_owner_of(const char *path)
{
    g_autofree char *nearest = g_canonicalize_filename(path, NULL);
    struct stat owner;
    if (geteuid() != 0)
        return NULL;
    while (stat(nearest, &owner) != 0)
        text_replace(&nearest, g_path_get_dirname(nearest));
    if (owner.st_uid == 0)
        return NULL;
    const struct passwd *user = getpwuid(owner.st_uid);
    const gid_t group = user ? user->pw_gid : owner.st_gid;
    /* An owner who cannot reach the place, as after unpacking an archive, runs no service there. */
    if ((user ? initgroups(user->pw_name, group) : setgroups(0, NULL)) != 0 || setgid(group) != 0 ||
        !can_write_as(&owner, nearest) || setuid(owner.st_uid) != 0)
        return NULL;
    return user ? g_strdup(user->pw_name) : g_strdup_printf("%u", owner.st_uid);
}

bool os_provide_for_service(GError **error)
{
    g_autofree char *settings = g_path_get_dirname(OS_CONFIG_PATH);
    g_autofree char *state = g_path_get_dirname(OS_SPOOL_PATH);
    const struct passwd *user = getpwnam(OS_SERVICE_USER);
    if (!user)
        return fail(error,
                    "there is no user " OS_SERVICE_USER ", so only root can use this file; for the "
                    "service, delete it, run systemd-sysusers, and run init again");
    /* A folder that is there already may hold another user's spool. */
    const bool is_new = mkdir(state, S_IRWXU) == 0;
    if (chown(OS_CONFIG_PATH, user->pw_uid, user->pw_gid) != 0 ||
        chown(settings, 0, user->pw_gid) != 0 ||
        chmod(settings, S_IRWXU | S_IRGRP | S_IXGRP) != 0 ||
        (is_new && chown(state, user->pw_uid, user->pw_gid) != 0))
        return fail(error, "cannot give the files to " OS_SERVICE_USER ": %s", g_strerror(errno));
    return true;
}

FILE *os_create_preallocated_file(const char *path, gsize byte_count)
{
    g_autofree char *zeros = g_malloc0(byte_count);
    g_autofree char *directory_path = g_path_get_dirname(path);
    FILE *file = fopen(path, "wbe");
    const int directory = open(directory_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const bool is_on_disk = file && directory >= 0 && fwrite(zeros, byte_count, 1, file) == 1 &&
                            os_sync_file_data(file) && fsync(directory) == 0 &&
                            fseek(file, 0, SEEK_SET) == 0;
    if (directory >= 0)
        close(directory);
    if (!is_on_disk)
        g_clear_pointer(&file, fclose);
    return file;
}

bool os_sync_file_data(FILE *stream)
{
    return fflush(stream) == 0 && fdatasync(fileno(stream)) == 0;
}

bool os_create_file(const char *path, const char *contents)
{
    FILE *file = fopen(path, "wxe");
    if (!file)
        return false;
    const bool is_written = fputs(contents, file) != EOF;
    if (fclose(file) == 0 && is_written)
        return true;
    unlink(path);
    return false;
}

/* Closes the file. A copy belongs to whoever makes it, and is theirs to change. */
static bool fill(int file, GBytes *bytes, const struct stat *original, bool is_copy)
{
    gsize left;
    const char *at = g_bytes_get_data(bytes, &left);
    for (gssize count; left && (count = write(file, at, left)) > 0; left -= count)
        at += count;
    const int reason = errno;
    /* Only root may give a file away, and some shares have no permissions at all. */
    if (!is_copy && fchown(file, original->st_uid, original->st_gid) != 0)
        (void)!fchown(file, (uid_t)-1, original->st_gid);
    fchmod(file, (original->st_mode & ACCESSPERMS) | S_IWUSR);
    errno = reason;
    const bool synced = !left && fsync(file) == 0;
    return close(file) == 0 && synced;
}

bool os_write_like(const char *model, const char *path, GBytes *bytes, bool is_copy)
{
    struct stat status;
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *draft = g_build_filename(folder, ".etlrelay-XXXXXX", NULL);
    if (stat(model, &status) != 0 || g_mkdir_with_parents(folder, ACCESSPERMS) != 0)
        return false;
    const int file = g_mkstemp(draft);
    if (file < 0)
        return false;
    /* Renaming would replace a file that has appeared meanwhile, so a copy claims its name first.
     */
    if (fill(file, bytes, &status, is_copy) && (!is_copy || os_create_file(path, "")) &&
        rename(draft, path) == 0)
        return true;
    const int reason = errno;
    unlink(draft);
    errno = reason;
    return false;
}

char *os_real_path(const char *path)
{
    return realpath(path, NULL);
}

bool os_is_read_only(const char *path)
{
    struct stat status;
    return stat(path, &status) != 0 || !(status.st_mode & S_IWUSR) || access(path, W_OK) != 0;
}

bool os_is_same_file(const char *left, const char *right)
{
    struct stat a, b;
    return stat(left, &a) == 0 && stat(right, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

bool os_restart(GError **error)
{
    g_autofree char *line = NULL;
    gsize length = 0;
    if (!g_file_get_contents("/proc/self/cmdline", &line, &length, error))
        return false;
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (char *word = line; word < line + length; word += strlen(word) + 1)
        g_ptr_array_add(words, word);
    g_ptr_array_add(words, NULL);
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    fflush(NULL);
    execv(program ? program : line, (char **)words->pdata);
    return fail(error, "cannot start anew: %s", g_strerror(errno));
}

bool os_lock_file(const char *path, bool *taken, GError **error)
{
    const int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return fail(error, "cannot open %s: %s", path, g_strerror(errno));
    *taken = fcntl(file, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0;
    if (!*taken)
        close(file);
    return true;
}

bool os_file_is_locked(const char *path)
{
    struct flock lock = {.l_type = F_WRLCK};
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    const bool locked = fcntl(file, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(file);
    return locked;
}

char *os_memory_file(const char *name, const char *contents, GError **error)
{
    static GData *files;
    int file = GPOINTER_TO_INT(g_datalist_get_data(&files, name));
    const int fresh = memfd_create("etlrelay", MFD_CLOEXEC);
    const gssize length = (gssize)strlen(contents);
    if (fresh < 0 || write(fresh, contents, length) != length ||
        (file && dup3(fresh, file, O_CLOEXEC) < 0)) {
        fail(error, "cannot make a file in memory: %s", g_strerror(errno));
        close(fresh);
        return NULL;
    }
    if (file)
        close(fresh);
    else
        file = fresh;
    g_datalist_set_data(&files, name, GINT_TO_POINTER(file));
    return g_strdup_printf("/proc/self/fd/%d", file);
}

int os_listen(const char *address, int *port, GError **error)
{
    g_autofree char *service = g_strdup_printf("%d", *port);
    const struct addrinfo hints = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
    struct addrinfo *place = NULL;
    if (getaddrinfo(address, service, &hints, &place) != 0) {
        fail(error, "%s is not an IP address", address);
        return -1;
    }
    int file = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (file >= 0 && setsockopt(file, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(file, place->ai_addr, place->ai_addrlen) == 0 && listen(file, SOMAXCONN) == 0 &&
        getsockname(file, place->ai_addr, &place->ai_addrlen) == 0) {
        /* IPv6 keeps its port in the same place. */
        *port = g_ntohs(((struct sockaddr_in *)place->ai_addr)->sin_port);
    } else {
        fail(error, "cannot listen on port %d of %s: %s", *port, address, g_strerror(errno));
        if (file >= 0)
            close(file);
        file = -1;
    }
    freeaddrinfo(place);
    return file;
}

gssize os_read_input(char *buffer, gsize size)
{
    return TEMP_FAILURE_RETRY(read(STDIN_FILENO, buffer, size));
}

bool os_output_ready(void)
{
    return poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, 0) != 0;
}

bool os_is_terminal(FILE *stream)
{
    return isatty(fileno(stream)) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

void os_release_memory(void)
{
    malloc_trim(0);
}
