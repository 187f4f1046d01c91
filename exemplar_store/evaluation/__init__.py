"""Resampling and statistics, over a snapshot."""
