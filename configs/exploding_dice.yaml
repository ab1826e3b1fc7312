# yaml-language-server: $schema=schema.json
# 1d8.blogspot.com gives 63, 75, 81, 85 and 88% against a target of 4, for a d4 to a d12.
description: Savage Worlds. The better of a trait die and a wild d6, each rolled again and added on its top face.

model:
  rules: |
    # A die "aces" for as long as it shows its top face, so it has no highest total.
    def ace(sides):
        total = 0
        while True:
            face = die(sides)
            total += face
            if face < sides:
                return total

    success = max(ace(trait), ace(6)) >= target
  record:
    success: flag

dials:
  trait: {from: 4, to: 12, step: 2}  # d4 to d12
  target: [4, 6, 8]                  # against 6, see how the d4 beats the d6

method: auto
trials: 100000  # with --method sample
