"""Results as tables, figures and pages. matplotlib and pandas are imported only when used."""
