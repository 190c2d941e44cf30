"""Any program as an objective. Workers import this package, so it needs no numerical library."""
