"""`sear bench`: simulated damage, papers' test sets, and the measurement of restorations."""
