"""Tables, transactions, counts, SQL evidence and snapshots: all that knows SQLAlchemy."""
