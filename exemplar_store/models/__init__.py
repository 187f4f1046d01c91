"""IB1, AML and NDL over arrays."""
