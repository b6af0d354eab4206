"""What the planner changes or sums, once the models have spoken."""
