"""Whole studies: several models, settings or sizes over one revision of a memory."""
