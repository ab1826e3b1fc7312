description: Cells that do next to nothing, so that only their overhead shows.
model:
  rules: |
    total = a + b + die(6)
  record:
    total: number
dials:
  a: 1..100
  b: 1..1000
trials: 1
