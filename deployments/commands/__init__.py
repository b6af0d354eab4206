"""What each command does. Heavy libraries load inside the commands, so `--help` is quick."""
