"""The work that is kept beside a table, so that a run can resume or reuse it."""
