"""The built-in tools, scorers and diagnoser. They reach the engine through entry points alone."""
