"""What happened to which damage, and what was learned from it. Nothing here touches a tool or a pixel."""
