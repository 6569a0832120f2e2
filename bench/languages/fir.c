/* fir.c: fir.str in plain C. `fir LINES` prints what `cql -f fir.str --items LINES` does. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TAPS = 64, BLOCK = 1000, BLOCKS_IN_A_LINE = 100 };

static float noise(uint32_t *seed) {
    *seed = *seed * 1103515245 + 12345;
    return (float)((int32_t)*seed >> 16) / 32768.0F;
}

int main(int argc, char **argv) {
    float taps[TAPS], window[BLOCK + TAPS - 1];
    uint32_t seed = 1;
    for (int i = 0; i < TAPS; i++) {
        double angle = 2 * (float)M_PI * (float)i / (TAPS - 1);
        taps[i] = (0.54F - 0.46F * (float)cos(angle)) / TAPS;
    }
    for (int i = 0; i < TAPS - 1; i++)
        window[i] = noise(&seed);
    for (long lines = argc > 1 ? strtol(argv[1], NULL, 10) : 1; lines > 0; lines--) {
        float total = 0;
        for (int block = 0; block < BLOCKS_IN_A_LINE; block++) {
            for (int n = 0; n < BLOCK; n++)
                window[TAPS - 1 + n] = noise(&seed);
            for (int n = 0; n < BLOCK; n++) {
                float sum = 0;
                for (int i = 0; i < TAPS; i++)
                    sum += window[n + i] * taps[i];
                total += sum;
            }
            memmove(window, window + BLOCK, (TAPS - 1) * sizeof *window);
        }
        printf("%d\n", (int)(total * 1000));
    }
    return fflush(stdout) != 0;
}
