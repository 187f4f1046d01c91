"""The `exemplar` command."""
