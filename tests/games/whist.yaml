description: Trick-taking. Does the lead win more than its share?
model:
  rules: |
    def strength(card, led):
        rank, suit = card
        return (suit == trump, suit == led, rank)

    deck = shuffled([(rank, suit) for suit in "SHDC" for rank in range(2, 15)])
    hands = [sorted(deck[seat::players][:hand_size]) for seat in range(players)]
    trump = deck[-1][1] if trumps else None
    tricks = [0 for _ in hands]
    leader = 0
    for _ in range(hand_size):
        table = []
        led = None
        for offset in range(players):
            seat = (leader + offset) % players
            legal = [c for c in hands[seat] if c[1] == led] or hands[seat]
            card = max(legal) if led is None else min(legal, key=lambda c: -c[0])
            hands[seat].remove(card)
            led = led or card[1]
            table.append((seat, card))
        leader = max(table, key=lambda play: strength(play[1], led))[0]
        tricks[leader] += 1
  record:
    tricks: {kind: number, size: 4}
constants: {hand_size: 7}
dials:
  players: 3..4
  trumps: [true, false]
