"""A study on disk: Optuna's journal, typed records, the output folder and pandas tables."""
