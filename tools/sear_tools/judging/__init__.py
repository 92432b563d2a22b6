"""The diagnoser and the scorers."""
