/* native.c: when to compile, running the compiler, and loading what it makes.
 *
 * The source and the library are files in memory, with no names, so nothing is left behind and
 * nobody else can replace them. */
#include "functions/native/native.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* How many instructions are interpreted, at about a million in a millisecond, before compiling. */
enum {
    COST_OF_STARTING = 12000000,
    COST_OF_INSTRUCTION = 40000,
    LARGEST_ROUTINE = 20000,
    MAX_LIBRARIES = 8
};

typedef struct {
    int fd; /* It stays open, because the loader knows a library by its path. */
    void *handle;
} library;

struct native_unit {
    const unit *unit;
    memory *mem;
    atomic_int_fast64_t work; /* Since the last compilation began. */
    pthread_mutex_t lock;     /* Guards the rest. */
    bool gave_up;
    pid_t compiler; /* 0 if none is at work; else it is making the last library. */
    library libraries[MAX_LIBRARIES];
    int library_count;
};

typedef struct {
    char text[32];
} path;

static path path_of(int fd) {
    path p;
    (void)snprintf(p.text, sizeof p.text, "/proc/self/fd/%d", fd);
    return p;
}

static const char *compiler_name(void) {
    const char *chosen = secure_getenv("CQL_CC");
    return chosen && *chosen ? chosen : "cc";
}

static bool is_wanted(const native_unit *n, const routine *r) {
    return !r->yields && r->length + r->above + r->below <= LARGEST_ROUTINE && !r->native &&
           (r->is_hot || n->unit->options.native == NATIVE_ON);
}

static int64_t count_wanted(const native_unit *n) {
    int64_t instructions = 0;
    for (int i = 0; i < n->unit->routine_count; i++)
        instructions += is_wanted(n, n->unit->routines[i]) ? n->unit->routines[i]->length : 0;
    return instructions;
}

static status write_source(const native_unit *n, int fd) {
    buffer text = {.mem = n->mem};
    status outcome = OK;
    native_print_start(&text);
    for (int i = 0; i < n->unit->routine_count && outcome == OK; i++)
        if (is_wanted(n, n->unit->routines[i]))
            outcome = native_print_routine(n->unit->routines[i], &text);
    if (outcome == OK && pwrite(fd, text.data, text.length, 0) != (ssize_t)text.length)
        outcome = ERR_IO;
    buffer_free(&text);
    return outcome;
}

/* It has a process group of its own, so that it can be stopped whole, and Ctrl-C is left to us. */
static pid_t spawn_compiler(int source, int output) {
    path target = path_of(output);
    const char *arguments[] = {compiler_name(),
                               "-O2",
                               "-w",
                               "-pipe",
                               "-fPIC",
                               "-shared",
                               "-nostdlib",
                               "-fwrapv",
                               "-ffp-contract=off",
                               "-fno-math-errno",
                               "-fno-stack-protector",
                               "-o",
                               target.text,
                               "-x",
                               "c",
                               "-",
                               NULL};
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none; /* A worker thread blocks every signal. */
    pid_t child = 0;
    if (posix_spawn_file_actions_init(&files))
        return 0;
    if (!posix_spawnattr_init(&attributes)) {
        if (sigemptyset(&none) || posix_spawnattr_setsigmask(&attributes, &none) ||
            posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK) ||
            posix_spawn_file_actions_adddup2(&files, source, STDIN_FILENO) ||
            posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0) ||
            posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO) ||
            posix_spawn_file_actions_adddup2(&files, output, output) ||
            posix_spawnp(&child, *arguments, &files, &attributes, (char **)arguments, environ))
            child = 0;
        posix_spawnattr_destroy(&attributes);
    }
    posix_spawn_file_actions_destroy(&files);
    return child;
}

static status start_compiler(native_unit *n) {
    int source = memfd_create("cql-source", MFD_CLOEXEC);
    int output = memfd_create("cql-native", MFD_CLOEXEC);
    status outcome = source < 0 || output < 0 ? ERR_IO : write_source(n, source);
    if (outcome == OK && !(n->compiler = spawn_compiler(source, output)))
        outcome = ERR_IO;
    if (source >= 0)
        close(source);
    if (outcome == OK)
        n->libraries[n->library_count++] = (library){.fd = output};
    else if (output >= 0)
        close(output);
    return outcome;
}

static bool load_library(const native_unit *n, library *l) {
    if (!(l->handle = dlopen(path_of(l->fd).text, RTLD_NOW | RTLD_LOCAL)))
        return false;
    for (int i = 0; i < n->unit->routine_count; i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "r%d", i);
        native_code *code = (native_code *)dlsym(l->handle, name);
        if (code)
            atomic_store_explicit(&n->unit->routines[i]->native, code, memory_order_release);
    }
    return true;
}

/* A host may have reaped the compiler itself. Half a library must not be loaded, so that fails. */
static void await_compiler(native_unit *n, int options) {
    int result = 0;
    pid_t ended = (pid_t)TEMP_FAILURE_RETRY(waitpid(n->compiler, &result, options));
    if (!ended)
        return;
    n->compiler = 0;
    n->gave_up |= ended < 0 || result || !load_library(n, &n->libraries[n->library_count - 1]);
    n->work = 0;
}

static void consider(native_unit *n) {
    if (n->compiler) {
        await_compiler(n, WNOHANG);
        return;
    }
    int64_t wanted = n->gave_up || n->library_count == MAX_LIBRARIES ? 0 : count_wanted(n);
    if (wanted && n->work >= COST_OF_STARTING + wanted * COST_OF_INSTRUCTION)
        n->gave_up = start_compiler(n) != OK;
}

static void on_work(void *context, int64_t instructions) {
    native_unit *n = context;
    if (atomic_fetch_add_explicit(&n->work, instructions, memory_order_relaxed) <
            COST_OF_STARTING ||
        pthread_mutex_trylock(&n->lock))
        return;
    consider(n);
    pthread_mutex_unlock(&n->lock);
}

/* SIGTERM lets the compiler remove its own files. */
static void detach(void *context) {
    native_unit *n = context;
    if (n->compiler) {
        kill(-n->compiler, SIGTERM);
        (void)TEMP_FAILURE_RETRY(waitpid(n->compiler, NULL, 0));
    }
    for (const library *l = n->libraries; l < n->libraries + n->library_count; l++) {
        if (l->handle)
            dlclose(l->handle);
        close(l->fd);
    }
}

status native_attach(unit *u, arena *a, native_unit **out) {
    if (u->options.native == NATIVE_OFF)
        return OK;
    native_unit *n = *out = ARENA_NEW(a, native_unit);
    if (!n)
        return ERR_MEMORY;
    *n = (native_unit){u, a->mem, .lock = PTHREAD_MUTEX_INITIALIZER};
    u->on_work = u->options.native == NATIVE_AUTO ? on_work : NULL;
    u->context = n;
    return arena_defer(a, detach, n);
}

status native_compile_all(native_unit *n, failure *err) {
    if (!count_wanted(n) || n->library_count == MAX_LIBRARIES)
        return OK;
    status started = start_compiler(n);
    if (started == OK)
        await_compiler(n, 0);
    if (started == ERR_MEMORY || (started == OK && !n->gave_up))
        return started;
    return with_hint(err,
                     fail(err, ERR_IO, "native=on needs a C compiler, and \"%s\" %s",
                          compiler_name(), started == OK ? "failed" : "cannot be run"),
                     "Install gcc (on Debian: apt-get install gcc), or name another in CQL_CC.");
}
