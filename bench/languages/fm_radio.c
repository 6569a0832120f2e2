/* fm_radio.c: fm_radio.str in plain C. `fm_radio LINES` prints what
 * `cql -f fm_radio.str --items LINES` does. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TAPS = 64, BANDS = 10, STEP = 5, BLOCK = 1000, BLOCKS_IN_A_LINE = 10 };

#define PI ((float)M_PI)

typedef struct {
    uint32_t seed;
    float front_taps[TAPS], band_taps[BANDS][2][TAPS];
    float samples[TAPS - STEP + STEP * BLOCK], last;
    float audio[TAPS - 1 + BLOCK];
} radio;

static void design(float *taps, float cutoff) {
    for (int i = 0; i < TAPS; i++) {
        float x = (float)i - (TAPS - 1) / 2.0F;
        double phase = 2 * PI * cutoff * x, angle = 2 * PI * (float)i / (TAPS - 1);
        taps[i] = (float)sin(phase) / (PI * x) * (0.54F - 0.46F * (float)cos(angle));
    }
}

static float low_pass(const float *window, const float *taps) {
    float sum = 0;
    for (int i = 0; i < TAPS; i++)
        sum += window[i] * taps[i];
    return sum;
}

static void add_noise(radio *r, float *out, int count) {
    for (int i = 0; i < count; i++) {
        r->seed = r->seed * 1103515245 + 12345;
        out[i] = (float)((int32_t)r->seed >> 16) / 32768.0F;
    }
}

static void demodulate(radio *r, float *out, int count) {
    add_noise(r, r->samples + TAPS - STEP, STEP * count);
    for (int n = 0; n < count; n++) {
        float next = low_pass(r->samples + STEP * n, r->front_taps);
        double product = r->last * next;
        out[n] = (float)atan(product);
        r->last = next;
    }
    memmove(r->samples, r->samples + STEP * count, (TAPS - STEP) * sizeof(float));
}

static float equalise(const radio *r, const float *window) {
    float sum = 0;
    for (int b = 0; b < BANDS; b++)
        sum += (low_pass(window, r->band_taps[b][0]) - low_pass(window, r->band_taps[b][1])) *
               (1 + (float)b / 4);
    return sum;
}

int main(int argc, char **argv) {
    radio r = {.seed = 1};
    design(r.front_taps, 0.1F);
    for (int b = 0; b < BANDS; b++)
        for (int side = 0; side < 2; side++)
            design(r.band_taps[b][side], 0.002F + (float)(b + side) / 25);
    add_noise(&r, r.samples, TAPS - STEP);
    demodulate(&r, r.audio, 1); /* Only to have a last sample. */
    demodulate(&r, r.audio, TAPS - 1);
    for (long lines = argc > 1 ? strtol(argv[1], NULL, 10) : 1; lines > 0; lines--) {
        float total = 0;
        for (int block = 0; block < BLOCKS_IN_A_LINE; block++) {
            demodulate(&r, r.audio + TAPS - 1, BLOCK);
            for (int n = 0; n < BLOCK; n++)
                total += fabsf(equalise(&r, r.audio + n));
            memmove(r.audio, r.audio + BLOCK, (TAPS - 1) * sizeof(float));
        }
        printf("%d\n", (int)(total * 1000));
    }
    return fflush(stdout) != 0;
}
