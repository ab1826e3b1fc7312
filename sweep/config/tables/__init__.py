"""The `tables` section: from a spreadsheet or a data file to the rows that a model sees."""
