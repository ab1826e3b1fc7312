/* The thinker of pig_thinker.yaml, by hand. Usage: pig_thinker HOLD_AT THINK GAMES */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct { int scores[2], seat, pot; } Game;

static int hold_at;

static inline uint64_t word(uint64_t *state) {
    uint64_t z = *state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

/* Hold or not, then roll up to the next decision. Gives whether the game is over. */
static inline int advance(Game *game, int hold, uint64_t *state) {
    for (;;) {
        if (hold) {
            game->scores[game->seat] += game->pot;
            game->pot = 0;
            game->seat ^= 1;
        }
        int face = 1 + ((unsigned __int128)word(state) * 6 >> 64);
        game->pot = face == 1 ? 0 : game->pot + face;
        if (face > 1) return game->scores[game->seat] + game->pot >= 100;
        hold = 1;
    }
}

static inline int hunch(const Game *game) { return game->pot >= (game->seat ? 20 : hold_at); }

static int imagined(Game game, int hold, uint64_t state) {
    while (!advance(&game, hold, &state)) hold = hunch(&game);
    return game.seat == 0;
}

int main(int count, char **words) {
    if (count != 4) return 2;
    hold_at = atoi(words[1]);
    int think = atoi(words[2]), games = atoi(words[3]), wins = 0;
    uint64_t dice = 1, seeds = 2;
    for (int number = 0; number < games; number++) {
        Game game = {{0, 0}, 0, 0};
        for (int hold = 0; !advance(&game, hold, &dice);) {
            double total = 0, squares = 0;
            hold = hunch(&game);
            for (int n = 0; game.seat == 0 && n < think; n++) {
                uint64_t seed = word(&seeds);
                int gain = imagined(game, !hold, seed) - imagined(game, hold, seed);
                total += gain;
                squares += gain * gain;
            }
            if (total > 0 && total * total * (think - 1) > 4 * (think * squares - total * total))
                hold = !hold;
        }
        wins += game.seat == 0;
    }
    printf("%f\n", (double)wins / games);
}
