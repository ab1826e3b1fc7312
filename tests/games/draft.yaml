description: Pick a card and pass the rest. Is chasing sets better than taking points?
model:
  rules: |
    def points(pile):
        sets = 5 * (pile.count("tempura") // 2) + 10 * (pile.count("sashimi") // 3)
        dumplings = [0, 1, 3, 6, 10, 15][min(pile.count("dumpling"), 5)]
        return sets + dumplings + 2 * pile.count("nigiri")

    def pick(hand, pile, style):
        if style == "random":
            return die(hand)
        return max(set(hand), key=lambda card: points(pile + [card]) + 0.6 * pile.count(card))

    box = Bag(mix)
    hands = [box.draw(7) for _ in range(3)]
    piles = [[], [], []]
    while all(hands):
        for seat, (hand, pile) in enumerate(zip(hands, piles)):
            card = pick(hand, pile, first if seat == 0 else "greedy")
            pile.append(hand.pop(hand.index(card)))
        hands.insert(0, hands.pop())
    scores = [points(pile) for pile in piles]
    top = max(scores)
    share = (scores[0] == top) / scores.count(top)
  record:
    share: number
    scores: {kind: number, size: 3}
dials:
  mix:
    options:
      even: {tempura: 14, sashimi: 14, dumpling: 14, nigiri: 14}
      fishy: {tempura: 8, sashimi: 24, dumpling: 8, nigiri: 16}
  first: [random, greedy]
