"""Ways to start flows: the command line, servers and schedules."""
