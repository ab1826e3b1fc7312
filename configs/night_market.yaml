# yaml-language-server: $schema=schema.json
description: A pick-and-pass draft with hidden hands. How much is skill, and what is each card worth to a player who thinks?

model:
  rules: |
    def points(stall, stalls):
        gems, lanterns = stall.count("gem"), stall.count("lantern")
        most_lanterns = max(other.count("lantern") for other in stalls)
        return (
            2 * stall.count("tea")
            + 6 * (stall.count("glove") // 2)            # for each pair
            + gems * (gems + 1) // 2                     # 1, 3, 6, 10, ...
            + 7 * (lanterns == most_lanterns > 0)        # for the most
            + stall.count("scales") * (len(set(stall)) - 2)  # for variety
        )

    def pick(seat, hand, stall, stalls):
        reveal(hand, to=seat)
        options = sorted({card for card in hand if seat > 0 or card != barred} or set(hand))
        greedy = max(options, key=lambda card: points([*stall, card], [*stalls, [*stall, card]]))
        return choose(options, seat, think=rivals if seat else skill, hunch=greedy, secret=True)

    deck = Bag({"tea": 16, "glove": 16, "gem": 16, "lantern": 14, "scales": 8})
    scores = [0] * players
    for night in range(2):
        hands = [deck.draw(8) for seat in range(players)]
        stalls = [[] for seat in range(players)]
        while hands[0]:
            picks = [pick(seat, hands[seat], stalls[seat], stalls) for seat in range(players)]
            reveal(picks)
            for seat, card in enumerate(picks):
                hands[seat].remove(card)
                stalls[seat].append(card)
            hands = hands[1:] + hands[:1]
        scores = [score + points(stall, stalls) for score, stall in zip(scores, stalls)]
        reveal(("scores", scores))
    leads = [score - (sum(scores) - score) / (players - 1) for score in scores]
    lead = leads[0]
    won = scores[0] > max(scores[1:])
  face_up: false
  aim: leads  # each seat wants to be ahead of the others' average
  record:
    lead: number
    won: flag

dials:
  players: 3
  skill: [0, 10]  # the games that seat 0 imagines for each option
  rivals: 0       # the same, for the other seats
  barred: nothing # a card that seat 0 takes only if it must

baseline: {barred: nothing}
trials: 100
