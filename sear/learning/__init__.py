"""Memory at work on pictures: replaying, guiding a search, reviewing the result, and evolving."""
