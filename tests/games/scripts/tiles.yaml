model:
  rules: tiles.py
  record: {score: number, full_rows: number, rerolls: number}
dials:
  choices: [1, 3]
