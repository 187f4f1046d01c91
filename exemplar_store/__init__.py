"""A durable exemplar memory for IB1, Analogical Modeling and Naive Discriminative Learning."""
