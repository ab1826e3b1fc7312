"""The script engine: samples a Python model, by running it afresh from its top for each trial.

`own_modules` does just that, and defines the meaning. `head_start` is only an optimisation: it runs
once the statements that chance can't affect, and `kept` undoes what a trial does to their objects.
"""
