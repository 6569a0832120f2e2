/* civil.h: the proleptic Gregorian calendar, from cctz. Days count from 1970. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    int year, month, day; /* Month and day count from 1. */
} civil_date;

/* A month or a day that is out of range runs on into the next year or month. */
int64_t days_from_civil(civil_date date);
civil_date civil_from_days(int64_t days);
bool civil_date_exists(civil_date date);

#ifdef __cplusplus
}
#endif
