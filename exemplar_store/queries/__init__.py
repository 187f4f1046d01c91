"""The way out: from a revision and a model to results."""
