"""The way in: from sources and edits to revisions."""
