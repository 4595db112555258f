"""Settings, the workspace and emotion schemes."""
