"""The reasons for a prediction, laid out for a terminal: one module for each kind of score."""
