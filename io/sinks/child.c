#include "io/sinks/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/time/calendar.h"
#include "io/feed.h"

enum { GRACE_SECONDS = 5, FIRST_NAP = 100, LONGEST_NAP = 50000 };

static status fail_command(const destination *d, const char *what, const char *why, failure *err) {
    return fail(err, ERR_IO, "program '%.200s' %s%s", d->options.path, what, why);
}

/* Over live input Ctrl-C is the end of the rows, which the child must live to read. So it is then
 * kept out of the terminal's process group. Returns an errno. */
static int spawn(child *c, const char *command, int input, char *const *environment) {
    posix_spawn_file_actions_t files;
    posix_spawnattr_t how;
    sigset_t none, ignored_for_writing;
    sigemptyset(&none);
    sigemptyset(&ignored_for_writing);
    sigaddset(&ignored_for_writing, SIGPIPE);
    sigaddset(&ignored_for_writing, SIGXFSZ);
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&how);
    posix_spawnattr_setsigmask(&how, &none);
    posix_spawnattr_setsigdefault(&how, &ignored_for_writing);
    posix_spawnattr_setflags(&how, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                       (c->leads ? POSIX_SPAWN_SETPGROUP : 0));
    int error = input >= 0 ? posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO)
                           : posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null",
                                                              O_RDONLY, 0);
    if (!error)
        error = posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    if (!error)
        error = posix_spawn(&c->pid, "/bin/sh", &files, &how,
                            (char *[]){"sh", "-c", (char *)command, NULL}, environment);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&how);
    return error;
}

status child_start(child *c, const destination *d, bool reads, char *const *environment,
                   failure *err) {
    int ends[2] = {-1, -1};
    if (reads && pipe2(ends, O_CLOEXEC))
        return fail_command(d, "cannot start: ", strerror(errno), err);
    *c = (child){.leads = d->shape->live, .input = ends[1], .reads = reads};
    int error = reads && fcntl(c->input, F_SETFL, O_NONBLOCK)
                    ? errno
                    : spawn(c, d->options.path, ends[0], environment);
    if (reads)
        close(ends[0]);
    if (!error)
        return OK;
    fail_command(d, "cannot start: ", strerror(error), err);
    if (error == E2BIG)
        failure_hint(err, "A value is too long for the environment. Shorten it with substr.");
    return ERR_IO;
}

static void end_input(child *c) {
    if (c->reads)
        close(c->input);
    c->reads = false;
}

static void hurry(child *c) {
    if (!c->last_chance)
        c->last_chance = source_clock() + GRACE_SECONDS * MICROS_PER_SECOND;
}

/* Sleeps until it has room for input, or for `micros`; unless its time is up. */
static status nap(child *c, const destination *d, long micros, failure *err) {
    bool abandoned = *d->options.abandoned;
    if (*d->options.interrupted)
        hurry(c);
    if (!abandoned && (!c->last_chance || source_clock() < c->last_chance)) {
        struct pollfd room = {.fd = c->reads ? c->input : -1, .events = POLLOUT};
        (void)ppoll(&room, 1, &(struct timespec){.tv_nsec = micros * 1000}, NULL);
        return OK;
    }
    kill(c->leads ? -c->pid : c->pid, SIGKILL);
    while (waitpid(c->pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    c->pid = 0;
    end_input(c);
    return abandoned ? ERR_STOPPED
                     : fail_command(d, "was killed", ", as it did not end with the run", err);
}

/* A write to a pipe that has no reader also raises SIGPIPE, which the host must not get. */
static ssize_t write_quietly(int fd, const char *bytes, size_t size) {
    sigset_t broken, before;
    sigemptyset(&broken);
    sigaddset(&broken, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken, &before);
    ssize_t written = write(fd, bytes, size);
    int error = errno;
    if (written != (ssize_t)size)
        sigtimedwait(&broken, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = error;
    return written;
}

status child_write(child *c, const destination *d, const char *bytes, size_t size, failure *err) {
    for (size_t done = 0; done < size && c->reads;) {
        ssize_t written = write_quietly(c->input, bytes + done, size - done);
        if (written >= 0) {
            done += (size_t)written;
            c->last_chance = 0;
        } else {
            TRY(errno == EAGAIN ? nap(c, d, LONGEST_NAP, err) : child_wait(c, d, err));
        }
    }
    return OK;
}

status child_check(child *c, const destination *d, failure *err) {
    int how = 0;
    pid_t ended = c->pid ? waitpid(c->pid, &how, WNOHANG) : 0;
    if (!ended)
        return OK;
    int error = errno;
    c->pid = 0;
    end_input(c);
    if (*d->options.abandoned)
        return ERR_STOPPED;
    if (ended < 0)
        return fail_command(d, "cannot be waited for: ", strerror(error), err);
    if (WIFSIGNALED(how))
        return fail_command(d, "died of a signal: ", strsignal(WTERMSIG(how)), err);
    return how ? fail(err, ERR_IO, "program '%.200s' exited with status %d", d->options.path,
                      WEXITSTATUS(how))
               : OK;
}

status child_wait(child *c, const destination *d, failure *err) {
    end_input(c);
    for (long micros = FIRST_NAP; c->pid; micros = MIN(micros + micros / 4, LONGEST_NAP)) {
        TRY(child_check(c, d, err));
        TRY(c->pid ? nap(c, d, micros, err) : OK);
    }
    return OK;
}

void child_close(child *c, const destination *d) {
    failure ignored;
    hurry(c);
    (void)child_wait(c, d, &ignored);
}
