"""The daemon, its configuration and its plugins, through the command."""
