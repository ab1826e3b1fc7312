model:
  rules: party.py
  record: {cleared: flag, total_rounds: number, lines: number, met: number}
dials:
  spells: [0, 3]
