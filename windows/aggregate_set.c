#include "windows/aggregate_set.h"

status aggregate_set_add(aggregate_set *set, const aggregate *function, arena *a) {
    set_member added = {function, set->size};
    set->size += function->size;
    set->owns_memory |= function->release != NULL;
    return APPEND(a, set->members, set->count, added);
}

status aggregate_set_combine(const aggregate_set *set, char *states, const char *newer,
                             memory *mem) {
    for (int i = 0; i < set->count; i++) {
        const set_member *m = &set->members[i];
        TRY(m->function->combine(m->function, states + m->offset, newer + m->offset, mem));
    }
    return OK;
}

void aggregate_set_release(const aggregate_set *set, char *states) {
    for (int i = 0; set->owns_memory && i < set->count; i++) {
        const set_member *m = &set->members[i];
        if (m->function->release)
            m->function->release(m->function, states + m->offset);
    }
}

void aggregate_set_persist(const aggregate_set *set, char *states, memory *mem, archive *a) {
    for (int i = 0; i < set->count && a->status == OK; i++) {
        const set_member *m = &set->members[i];
        m->function->persist(m->function, states + m->offset, mem, a);
    }
}
