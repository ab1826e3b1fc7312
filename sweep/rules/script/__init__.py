"""Takes a script as it is, and leaves one tree that holds only what a trial does.

1. `settings` drops the constants that the config replaces, in each file.
2. `modules` finds the script's own modules, and `linking` writes them all out as one.
3. `reach` drops what no trial reaches, `command_line` gives an empty one, and `reports` drops what
   only reports.

`whole` runs them in turn.
"""
