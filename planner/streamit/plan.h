/* plan.h: from a checked StreamIt program to operators that the executor runs. */
#pragma once

#include "functions/streamit/streamit.h"
#include "planner/pacing.h"
#include "planner/planner.h"

typedef struct {
    const plan_options *options;
    const char *input; /* The name for options->find; NULL if there are several inputs. */
    const char *field; /* --field, or NULL. */
    int64_t items;     /* --items, or -1. */
    bool is_explained; /* No input is opened, and no filter's init is run. */
    bool may_copy;     /* Fission is on, and there are threads for it. */
} streamit_settings;

typedef struct {
    const result_shape *shape;
    int queue; /* Of the result. */
    pacing *pacing;
} streamit_plan;

/* Into a program that holds nothing else. Everything lives in the module's arena. */
status streamit_translate(const si_program *checked, const streamit_settings *settings,
                          translation *t, streamit_plan *out, failure *err);
