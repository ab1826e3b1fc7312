# yaml-language-server: $schema=schema.json
description: A two-player card race, with its cards in a spreadsheet. Which card is too strong?

tables:
  cards: {file: card_race.csv, key: name, blank: 0}

model:
  rules: |
    # Each turn, draw a card and play the dearest that you can afford. Damage removes the foe's
    # most powerful card that has no more armor than that. Then your cards score their power.
    def draw(seat, count):
        for _ in range(min(count, len(decks[seat]))):
            hands[seat].append(decks[seat].pop())

    def take_turn(seat, gold):
        hand, foes, cost = hands[seat], fields[1 - seat], costs[seat]
        draw(seat, 1)
        while any(cost[name] <= gold for name in hand):
            name = max((name for name in hand if cost[name] <= gold), key=lambda name: cost[name])
            hand.remove(name)
            gold -= cost[name]
            weak = [foe for foe in foes if cards[foe].armor <= cards[name].damage]
            if weak:
                foes.remove(max(weak, key=lambda foe: cards[foe].power))
            if cards[name].power:
                fields[seat].append(name)
            draw(seat, cards[name].draw)
        scores[seat] += sum(cards[name].power for name in fields[seat])

    costs = [{name: cards[name].cost for name in cards} for seat in range(2)]
    deck = [name for name in cards for _ in range(cards[name].copies)]
    decks = [shuffled(deck), shuffled(deck)]
    hands, fields, scores = [[], []], [[], []], [0, head_start]
    draw(0, 3)
    draw(1, 3)
    lead = []
    while max(scores) < goal and len(lead) < 30:
        take_turn(0, len(lead) + 1)
        if scores[0] < goal:
            take_turn(1, len(lead) + 1)
        lead.append(scores[0] - scores[1])
    rounds = len(lead)
    won = scores[0] > scores[1]
    won_when_drawn = {name: won for name in cards if decks[0].count(name) < cards[name].copies}
  record:
    won: flag  # by the player who starts
    rounds: number
    won_when_drawn: {kind: flag, per: card}
    lead: {kind: number, per: round}

constants:
  goal: 40
  head_start: 9  # points for the player who goes second

trials: 20000
