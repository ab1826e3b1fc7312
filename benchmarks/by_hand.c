/* The founding games in straightforward C: sweep's generator, one draw a die, dials at run time.
   Each function plays one cell, counts what the config records, and gives one figure to check. */
#include <stdint.h>

#define GAMMA 0x9E3779B97F4A7C15u

static inline uint64_t mix(uint64_t z) {
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9u;
    z = (z ^ z >> 27) * 0x94D049BB133111EBu;
    return z ^ z >> 31;
}

static inline int below(uint64_t *state, uint64_t n) {
    __uint128_t product = (__uint128_t)mix(*state += GAMMA) * n;
    if ((uint64_t)product < n)
        while ((uint64_t)product < -n % n) product = (__uint128_t)mix(*state += GAMMA) * n;
    return product >> 64;
}

long counts[3][4096];

double peoples_republic(uint64_t key, long trials, int players, int each, int draws) {
    long coop = 0;
    for (long trial = 0; trial < trials; trial++) {
        uint64_t state = mix(key += GAMMA);
        int bag[128], gains[8] = {0}, size = 0, defects = 0;
        for (int p = 0; p < players; p++)
            for (int i = 0; i < each; i++) bag[size++] = p;
        for (int i = 0; i < draws; i++) {
            int at = below(&state, size);
            gains[bag[at]]++;
            bag[at] = bag[--size];
        }
        for (int p = 0; p < players; p++) defects += gains[p] * players > draws;
        int coops = players - defects;
        counts[0][defects > coops ? 2 : coops > defects ? 0 : 1]++;
        coop += coops > defects;
    }
    return (double)coop / trials;
}

double chutes_and_ladders(uint64_t key, long trials, int spinner, int overshoot, const int *lands) {
    long all = 0;
    for (long trial = 0; trial < trials; trial++) {
        uint64_t state = mix(key += GAMMA);
        int square = 0, spins = 0;
        while (square != 100) {
            spins++;
            int target = square + 1 + below(&state, spinner);
            if (target <= 100) square = lands[target];
            else if (overshoot) square = 100;
        }
        counts[0][spins & 4095]++;
        all += spins;
    }
    return (double)all / trials;
}

double ability_scores(uint64_t key, long trials, int style) {
    long all = 0;
    for (long trial = 0; trial < trials; trial++) {
        uint64_t state = mix(key += GAMMA);
        int eighteens = 0, total = 0;
        for (int ability = 0; ability < 6; ability++) {
            int score = 0;
            if (style == 0) {
                int lowest = 6;
                for (int i = 0; i < 4; i++) {
                    int face = 1 + below(&state, 6);
                    score += face;
                    if (face < lowest) lowest = face;
                }
                score -= lowest;
            } else if (style == 1) {
                for (int i = 0; i < 3; i++) score += 1 + below(&state, 6);
            } else {
                score = 3 + below(&state, 16);
            }
            eighteens += score == 18;
            total += score;
        }
        counts[0][total]++;
        counts[1][eighteens >= 5]++;
        counts[2][eighteens == 6]++;
        all += total;
    }
    return (double)all / trials;
}
