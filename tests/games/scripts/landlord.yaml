model:
  rules: landlord.py
  record: {first_wins: flag, rounds: number, survivors: number, most_visits: number}
dials:
  salary: [20, 60]
