#include "shell/signals.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>

#include "shell/display/display.h"

/* timeout(1) sends one signal both to its child and to its group: that is not asking twice. */
enum { ECHO_MILLISECONDS = 300 };

static cql *_Atomic handle;
static atomic_bool interactive, resumed, typed, beating;
static atomic_int request, stop;
static atomic_llong stopped_at; /* In milliseconds. */

static void handle_with(int number, void (*handler)(int)) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    sigaction(number, &action, NULL);
}

/* nohup, and a shell that starts a job in the background, ask for a signal to be ignored. */
static void handle_unless_ignored(int number, void (*handler)(int)) {
    struct sigaction old;
    if (sigaction(number, NULL, &old) == 0 && old.sa_handler == SIG_DFL)
        handle_with(number, handler);
}

void signals_die(int number) {
    terminal_restore();
    handle_with(number, SIG_DFL);
    raise(number);
}

static void on_stop(int number) {
    int saved_errno = errno;
    long long now = (long long)(display_clock() * 1000);
    bool again = stop && now - stopped_at > ECHO_MILLISECONDS;
    if (!stop)
        stopped_at = now;
    if (!stop || number != SIGINT)
        stop = number;
    cql *db = handle;
    if (again && !(interactive && number == SIGINT))
        signals_die(number);
    else if (db)
        cql_interrupt(db, again ? CQL_ABANDON : (cql_request)request);
    errno = saved_errno;
}

static void on_suspend(int number) {
    (void)number;
    int saved_errno = errno;
    terminal_suspend();
    resumed = true;
    errno = saved_errno;
}

static void set_beat(bool on) {
    beating = on;
    struct timeval period = {.tv_usec = on ? 100000 : 0};
    setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
}

/* The library may be just about to sleep, and so miss this signal; it will not miss the beat. */
static void on_key(int number) {
    (void)number;
    typed = true;
    if (!beating)
        set_beat(true);
}

/* Its only work is to cut a sleep short. */
static void on_wake(int number) {
    (void)number;
}

void signals_install(cql *db, bool at_terminal) {
    static const int FATAL[] = {SIGQUIT, SIGHUP, SIGABRT, SIGSEGV, SIGBUS, SIGUSR1, SIGUSR2};
    handle = db;
    interactive = at_terminal;
    request = CQL_FINISH;
    handle_with(SIGINT, on_stop);
    handle_with(SIGTERM, on_stop);
    for (int i = 0; i < COUNT(FATAL); i++)
        handle_unless_ignored(FATAL[i], signals_die);
    handle_unless_ignored(SIGTSTP, on_suspend);
    handle_with(SIGWINCH, on_wake);
    handle_with(SIGALRM, on_wake);
    handle_with(SIGIO, on_key);
    handle_with(SIGCHLD, SIG_DFL); /* If it is ignored, a command's status is lost. */
    /* The write that would have raised these fails instead. */
    handle_with(SIGPIPE, SIG_IGN);
    handle_with(SIGXFSZ, SIG_IGN);
}

void signals_release(void) {
    signals_beat(false);
    handle = NULL;
}

void signals_set_request(cql_request wanted) {
    request = wanted;
}

int signals_stop(void) {
    return stop;
}

void signals_carry_on(void) {
    if (atomic_compare_exchange_strong(&stop, &(int){SIGINT}, 0))
        cql_interrupt(handle, CQL_CARRY_ON);
}

bool signals_take_resumed(void) {
    return atomic_exchange(&resumed, false);
}

bool signals_take_typed(void) {
    return atomic_exchange(&typed, false);
}

void signals_beat(bool on) {
    if (on != beating)
        set_beat(on);
    if (typed && !beating)
        set_beat(true);
}
