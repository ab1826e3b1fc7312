description: Kuhn poker with classes, a shuffled list, and a look at the hand before each choice.
model:
  rules: |
    import random
    class Card:
        def __init__(self, rank):
            self.rank = rank
    class Player:
        def __init__(self, seat):
            self.seat, self.hand, self.paid = seat, [], 1
        def act(self, options):
            reveal(self.hand, to=self.seat)
            return choose(options, self.seat)
    class Game:
        def __init__(self):
            self.deck = [Card(r) for r in range(3)]
            random.shuffle(self.deck)
            self.players = [Player(s) for s in range(2)]
            for p in self.players:
                p.hand.append(self.deck.pop())
        def play(self):
            a, b = self.players
            for opener, other in ((a, b), (b, a)):
                if opener.act(["check", "bet"]) == "bet":
                    if other.act(["fold", "call"]) == "fold":
                        return 1 if opener is a else -1
                    a.paid = b.paid = 2
                    break
            return a.paid if a.hand[0].rank > b.hand[0].rank else -a.paid
    game = Game()
    x = game.play()
  face_up: false
  aim: {versus: x}
  record: {x: number}
method: exact
