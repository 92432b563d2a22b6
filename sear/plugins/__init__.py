"""The interfaces that plugins implement, the registry that finds them, and the kit for their authors."""
