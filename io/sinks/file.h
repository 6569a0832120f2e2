/* file.h: a file that `copy` writes, plain or gzipped. */
#pragma once

#include "core/failure.h"
#include "core/memory.h"

typedef struct output_file output_file;

typedef struct {
    const char *path; /* Borrowed. */
    bool gzip;
    bool direct;  /* Write in place. Otherwise the old file stays until output_file_finish. */
    int64_t keep; /* With `direct`: how many bytes of the old file to go on from. */
} output_file_options;

status output_file_open(const output_file_options *options, memory *mem, failure *err,
                        output_file **out);
status output_file_write(output_file *f, const char *bytes, size_t size, failure *err);
/* Lets a reader of the file see all that was written. */
status output_file_flush(output_file *f, failure *err);
/* Makes the file durable, and whole if it is later cut back to its present size. */
status output_file_sync(output_file *f, failure *err);
status output_file_finish(output_file *f, failure *err);
/* NULL is harmless. */
void output_file_close(output_file *f);

int64_t output_file_size(const output_file *f);

/* Writes every byte, through short writes and signals; false leaves the cause in errno. */
bool write_fully(int fd, const void *bytes, size_t size);
