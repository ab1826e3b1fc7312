model:
  rules: tricks.py
  record: {careful_wins: flag, top_score: number}
dials:
  cards: [3, 5]
