/* watch.c: runs a command for a limited time, and ends stderr with a line of its seconds and peak
 * kilobytes.
 *
 * A child's peak starts from its parent's size, so the parent has to be this small. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    if (argc < 3) {
        fputs("usage: watch SECONDS COMMAND...\n", stderr);
        return 2;
    }
    double start = now();
    pid_t child = fork();
    if (child == 0) {
        alarm((unsigned)strtoul(argv[1], NULL, 10));
        execvp(argv[2], argv + 2);
    }
    int status;
    struct rusage usage;
    if (child <= 0 || wait4(child, &status, 0, &usage) < 0) {
        perror(argv[2]);
        return 127;
    }
    fprintf(stderr, "\n%f %ld\n", now() - start, usage.ru_maxrss);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
