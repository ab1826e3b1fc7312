model:
  rules: auction.py
  record: {bold_wins: flag, mean_price: number, spread: number}
dials:
  boldness: [0.5, 0.9]
