#include "io/kafka/link.h"

#include <errno.h>
#include <stdio.h>

#include "core/module.h"
#include "core/paths.h"
#include "io/schema/field.h"

enum { LONGEST_TOPIC = 249, LARGEST_FILE = 64 << 10 };

static status read_address(const char *address, kafka_request *r, arena *a, failure *err) {
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    const char *brokers = address + strlen(TOPIC_SCHEME), *slash = strchrnul(brokers, '/');
    if (strchr(address, '@'))
        return with_hint(err, fail(err, ERR_QUERY, "a Kafka address cannot hold a user's name"),
                         "Put sasl.username and sasl.password in a file, for --kafka-config.");
    r->topic = slash + (*slash != '\0');
    size_t length = strlen(r->topic);
    if (slash == brokers || *brokers == ':' || !length || length > LONGEST_TOPIC ||
        strspn(r->topic, allowed) < length)
        return with_hint(err, fail(err, ERR_QUERY, "%.300s does not name a topic", address),
                         "Write kafka://HOST:PORT/TOPIC. A topic's name has only letters, digits, "
                         "points, dashes and _.");
    return (r->brokers = arena_strndup(a, brokers, (size_t)(slash - brokers))) ? OK : ERR_MEMORY;
}

/* ---- Settings ---- */

typedef struct {
    kafka_setting *items;
    int count;
    arena *arena;
} setting_list;

static const char *keep_trimmed(const char *from, const char *to, arena *a) {
    record_field text = field_trim((record_field){from, (uint32_t)(to - from)});
    return arena_strndup(a, text.bytes, text.length);
}

/* A line that makes no sense is not quoted, since it may be a secret. */
static status add_lines(setting_list *list, const char *text, const char *origin, failure *err) {
    for (int number = 1; text && *text; number++) {
        const char *start = text + strspn(text, " \t\r"), *end = strchrnul(start, '\n');
        const char *sign = start + strcspn(start, "= \t\n");
        sign += strspn(sign, " \t");
        text = end + (*end != '\0');
        if (start == end || *start == '#')
            continue;
        if (*sign != '=')
            return fail(err, ERR_USAGE, "%s %d is not NAME=VALUE", origin, number);
        kafka_setting s = {keep_trimmed(start, sign, list->arena),
                           keep_trimmed(sign + 1, end, list->arena)};
        TRY(s.name && s.value ? APPEND(list->arena, list->items, list->count, s) : ERR_MEMORY);
    }
    return OK;
}

static status add_file(setting_list *list, const char *path, failure *err) {
    char *text = arena_zalloc(list->arena, LARGEST_FILE + 2);
    const char *origin = arena_printf(list->arena, "%s: line", path);
    if (!text || !origin)
        return ERR_MEMORY;
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(text, 1, LARGEST_FILE + 1, file) : 0;
    int error = !file || ferror(file) ? errno : size > LARGEST_FILE ? EFBIG : 0;
    if (file)
        fclose(file);
    if (error)
        return fail(err, ERR_IO, "cannot read %s: %s", path, strerror(error));
    if (strlen(text) < size)
        return fail(err, ERR_USAGE, "%s holds a NUL byte: it is not UTF-8 text", path);
    return add_lines(list, text, origin, err);
}

static status list_settings(const kafka_options *o, kafka_request *r, arena *a, failure *err) {
    setting_list list = {.arena = a};
    TRY(o->file ? add_file(&list, o->file, err) : OK);
    TRY(add_lines(&list, o->lines, "--kafka number", err));
    for (const kafka_setting *s = o->settings; s < o->settings + o->setting_count; s++) {
        char *name = arena_strndup(a, s->name, strlen(s->name));
        for (char *dash = name; dash && (dash = strchr(dash, '-'));)
            *dash = '_'; /* As it was typed: the parser spells every option with dashes. */
        TRY(name ? APPEND(a, list.items, list.count, ((kafka_setting){name, s->value}))
                 : ERR_MEMORY);
    }
    r->settings = list.items;
    r->setting_count = list.count;
    return OK;
}

/* ---- The client ---- */

static status open_client(kafka_link *link, const char *address, const kafka_options *options,
                          kafka_request *r, arena *a, failure *err) {
    char why[KAFKA_WORDS];
    const void *table;
    TRY(read_address(address, r, a, err));
    const char *purpose = arena_printf(a, "%s %.150s", r->produces ? "write" : "read", address);
    TRY(purpose ? list_settings(options, r, a, err) : ERR_MEMORY);
    TRY(module_load("kafka", KAFKA_MODULE_VERSION, purpose, &table, err));
    link->module = table;
    link->client = link->module->open(r, why);
    return link->client ? OK : fail(err, ERR_IO, "cannot %s: %s", purpose, why);
}

status kafka_link_open(kafka_link *link, const char *address, const kafka_options *options,
                       kafka_request how, memory *mem, failure *err) {
    arena scratch = {.mem = mem};
    status outcome = open_client(link, address, options, &how, &scratch, err);
    arena_free(&scratch);
    return outcome;
}

void kafka_link_close(kafka_link *link) {
    if (link->client)
        link->module->close(link->client);
    link->client = NULL;
}
